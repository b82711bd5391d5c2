"""The content and layout of a report's HTML, PDF and Markdown files."""

import html
import io
import json
import re

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pypdf import PdfReader

from fourfold import evaluate
from fourfold.render.report.blocks import Figure
from fourfold.render.report.brief import render_markdown, render_text
from fourfold.render.report.document import compose_document
from fourfold.resources import CONTENT
from tests import simulated
from tests.render.report.pdf_text import find_overflowing_words, read_pdf_pages, run_command

SPECIAL_LABELS = [
    "$10_$20",
    "_other",
    "<b>x</b>",
    "Пневмония",
    "{{ 7*7 }}",
    r"\frac{1}{2} | *a* @b",
    "w" * 60,
]


@pytest.fixture(scope="module")
def report_directory(tmp_path_factory):
    """A directory with every file of a report that has every section."""
    rng, directory = np.random.default_rng(0), tmp_path_factory.mktemp("full")
    cases = simulated.generate_binary_table(rng, 30_000, 0.2, 0.85, models=2)
    frame = {
        "label": cases.truth,
        "new": cases.models[0].score,
        "old": cases.models[1].score,
        "split": rng.choice(["train", "val", "test"], 30_000),
        "site": rng.choice(SPECIAL_LABELS, 30_000),
        "patient": [f"PATIENT-{index // 3}" for index in range(30_000)],
    }
    report = evaluate(
        frame,
        score=["new", "old"],
        split="split",
        by="site",
        cluster="patient",
        cost_fn=4,
        cost_fp=1,
        prevalence=0.05,
        require=["recall[site=*]>=0.99", "roc_auc>=0.5"],
        title="A <i>title</i> " * 12,
        sign_off=True,
        paper="letter",
        sections={"Intended use": "Triage, with $F_1$ in **mind**."},
    )
    for suffix in ("html", "pdf", "md", "json"):
        report.save(directory / f"report.{suffix}")
    return directory


def test_page_one_has_the_counts_and_key_metrics(tmp_path):
    report = evaluate(
        counts="tp=15,fn=5,fp=10,tn=90",
        cases="patients",
        phrases={"positive": "who were readmitted"},
    )
    first, *rest = read_pdf_pages(report.save(tmp_path / "r.pdf"))
    assert "Of the 20 patients who were readmitted, the model caught 15 and missed 5." in first
    assert "0.750 (0.531–0.888)" in first
    assert all(
        words in " ".join(rest) for words in ("Type II error", "Type I error", "15 + 5", "no curve")
    )


def test_a_short_last_page_is_merged_into_the_previous_one(tmp_path):
    path = evaluate(CONTENT / "reviews/readmission.yaml").save(tmp_path / "r.pdf")
    assert "Methods" in read_pdf_pages(path)[-1]


def test_a_crowded_summary_still_takes_one_page(report_directory):
    first, second, *_ = read_pdf_pages(report_directory / "report.pdf")
    assert "Fails 7 of 8 gates" in first and "Provenance" in first
    assert "Contents" not in second
    assert not find_overflowing_words(report_directory / "report.pdf")


def test_the_contents_give_each_sections_page(report_directory):
    reader = PdfReader(report_directory / "report.pdf")
    first_page = run_command(
        "pdftotext", "-layout", "-l", "1", report_directory / "report.pdf", "-"
    )
    contents = " ".join(first_page.rpartition("Contents")[2].split()) + " "
    sections = [entry for entry in reader.outline[1] if re.match(r"\d+ |Appendix ", entry.title)]
    assert len(sections) > 10
    for entry in sections:
        page = reader.get_destination_page_number(entry) + 1
        assert f"{entry.title.removeprefix('Appendix ')} {page} " in contents


def test_the_pdf_has_bookmarks_tags_vector_figures_and_embedded_fonts(report_directory):
    reader = PdfReader(report_directory / "report.pdf")
    assert [round(float(side)) for side in reader.pages[0].mediabox[2:]] == [612, 792]
    assert reader.attachments["report.json"] == [(report_directory / "report.json").read_bytes()]
    assert {"Subgroups", "Calibration", "Methods"} <= {
        entry.title.split()[-1] for entry in reader.outline[1]
    }
    assert not any(page.images for page in reader.pages)
    assert "Page 2" in reader.pages[1].extract_text()
    structure = run_command("pdfinfo", "-struct", report_directory / "report.pdf")
    assert "Figure" in structure and "Table" in structure
    fonts = run_command("pdffonts", report_directory / "report.pdf").splitlines()[2:]
    assert fonts and all("Fourfold" in line and line.split()[-5] == "yes" for line in fonts)


def test_no_row_and_no_path_is_in_any_file(report_directory):
    texts = [
        (report_directory / f"report.{suffix}").read_text() for suffix in ("html", "md", "json")
    ]
    for text in (*texts, *read_pdf_pages(report_directory / "report.pdf")):
        assert (
            "PATIENT-" not in text
            and str(report_directory.parent) not in text
            and "file:" not in text
        )
    assert (report_directory / "report.html").stat().st_size < 400_000


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (375, "dark")])
def test_the_page_works_offline_and_is_accessible(report_directory, browser, width, scheme):
    page, errors = (
        browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme),
        [],
    )
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("data:", report_directory.as_uri()))
            or errors.append(request.url)
        ),
    )
    page.on("pageerror", errors.append)
    page.goto((report_directory / "report.html").as_uri())
    tp_cell = page.locator('[data-shows="TP"]').first
    before = tp_cell.inner_text()
    page.locator("input[type=range]").press("Home")
    assert tp_cell.inner_text() != before
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not errors
    assert [entry["id"] for entry in Axe().run(page).response["violations"]] == []
    page.close()


def test_labels_are_escaped_in_every_format(tmp_path):
    truth = SPECIAL_LABELS * 3
    report = evaluate(truth, truth[1:] + truth[:1], label_separator="none")
    page = report.save(tmp_path / "r.html").read_text()
    markdown_html = MarkdownIt("gfm-like", {"linkify": False}).render(
        report.save(tmp_path / "r.md").read_text()
    )
    pdf_text = "".join("".join(read_pdf_pages(report.save(tmp_path / "r.pdf"))).split())
    for label in SPECIAL_LABELS:
        assert label in html.unescape(page)
        assert label in html.unescape(re.sub("<[^>]*>", "", markdown_html))
        assert "".join(label.split())[:20] in pdf_text
    assert "<b>x" not in page + markdown_html
    assert not find_overflowing_words(tmp_path / "r.pdf")


def test_labels_stay_text_in_figures(tmp_path):
    report = evaluate(["$10_$20", "<b>x</b>"] * 9, scores=np.linspace(0, 1, 18), positive="$10_$20")
    page = report.save(tmp_path / "r.html").read_text()
    assert "Actually “$10_$20”</text>" in page and "Actually “&lt;b&gt;x&lt;/b&gt;”</text>" in page


def test_a_missing_font_is_named(tmp_path):
    with pytest.warns(UserWarning, match="No installed font has \U00013460"):
        evaluate(["\U00013460", "b"], ["b", "b"]).save(tmp_path / "r.pdf")


@pytest.mark.parametrize("classes", [14, 56, 1000])
def test_many_classes_fit_the_page_and_stay_whole_in_the_json(tmp_path, classes):
    rng = np.random.default_rng(classes)
    names = np.array([f"a rather long name for class {index}" for index in range(classes)])
    truth = np.arange(classes).repeat(12)
    predicted = np.where(
        rng.random(len(truth)) < 0.8, truth, rng.integers(classes, size=len(truth))
    )
    path = evaluate(names[truth], names[predicted]).save(tmp_path / "r.pdf")
    assert len(read_pdf_pages(path)) <= 6 and not find_overflowing_words(path)
    record = json.load(io.BytesIO(PdfReader(path).attachments["report.json"][0]))
    assert len(record["evaluations"][0]["classes"]) == classes


@pytest.mark.parametrize(
    ("layout", "first"),
    [("positive-first", "| 1 | 2 TP | 0 FN |"), ("negative-first", "| 0 | 0 TN | 1 FP |")],
)
def test_layout_sets_the_class_order(tmp_path, layout, first):
    lines = (
        evaluate([1, 1, 0], [1, 1, 1], layout=layout)
        .save(tmp_path / "r.md")
        .read_text()
        .splitlines()
    )
    assert next(line for line in lines if re.search(" T[PN] ", line)) == first


@settings(max_examples=150)
@given(st.integers(0, 2**32 - 1))
def test_any_tiny_input_renders_well_formed_sentences(seed):
    rng = np.random.default_rng(seed)
    n, classes = int(rng.integers(1, 9)), int(rng.choice([2, 2, 4]))
    truth, options = (
        rng.integers(classes, size=n),
        {"labels": range(classes), "by": rng.integers(2, size=n), "min_group_size": 1},
    )
    if rng.random() < 0.3:
        options["cluster"] = rng.integers(3, size=n)
    if rng.random() < 0.3:
        options["split"] = ["test", *rng.choice(["train", "test"], n - 1)]
    if classes == 2:
        splits = np.array(options.get("split", ["test"] * n))
        has_both_classes = all(len(set(truth[splits == split])) == 2 for split in splits)
        options |= {
            "scores": {
                name: rng.choice([0, 0.3, 0.5, 1], n) * rng.choice([1, 1, 9])
                for name in "ab"[: rng.integers(1, 3)]
            },
            "prevalence": 0.1 if has_both_classes else None,
        }
        options |= (
            {"cost_fn": int(rng.integers(3)), "cost_fp": 1, "threshold": 0.5}
            if rng.random() < 0.5
            else {}
        )
    else:
        options["scores"] = rng.dirichlet(np.ones(classes), n)
    result = evaluate(truth, **options)
    report = result._report
    blocks = compose_document(report).blocks
    alts = [chart.alt for block in blocks if isinstance(block, Figure) for chart in block.charts]
    prose = [getattr(block, "caption", getattr(block, "text", "")) for block in blocks]
    text = " ".join([render_text(report), render_markdown(report), *alts, *prose])
    assert not re.search(
        r"\bnan\b|\binf\b|[{}]|(?<![\d.,])1 (cases|rows|clusters|gaps)\b|\.\.| None[,.]", text
    )
    assert result.to_dict()["evaluations"][0]["n"] > 0
