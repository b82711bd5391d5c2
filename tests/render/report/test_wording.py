"""The completeness and precision of a report's text."""

import re

import numpy as np
import pytest
from markdown_it import MarkdownIt

from fourfold import evaluate
from fourfold.metrics.intervals import Estimate
from fourfold.render.report.blocks import Table
from fourfold.render.report.brief import render_markdown
from fourfold.render.report.document import compose_document
from fourfold.render.report.estimates import format_estimate
from fourfold.reports.files import render_report_files
from tests.render.report.pdf_text import find_overflowing_words


@pytest.fixture(scope="module")
def seven_model_report():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=500)
    logits = {
        f"m{i}": rng.normal(size=500) + (2 * truth - 1) * (2 if i == 6 else 0.5) for i in range(7)
    }
    return evaluate(truth, scores={name: 1 / (1 + np.exp(-z)) for name, z in logits.items()})


def test_the_summary_names_the_strongest_rival_at_any_position(seven_model_report):
    for text in (repr(seven_model_report), render_markdown(seven_model_report._report)):
        assert "m0 is worse than m6" in " ".join(text.split())


def test_model_tables_list_every_model(seven_model_report):
    blocks = compose_document(seven_model_report._report).blocks
    tables = [block for block in blocks if isinstance(block, Table) and block.head[:1] == ["Model"]]
    assert len(tables) == 3
    assert all("m6" in [row.cells[0] for row in table.rows] for table in tables)


def test_a_models_name_is_text_in_markdown_and_links_nothing():
    name = "<b>*x* www.example.org https://example.org"
    report = evaluate([1, 0, 1], {name: [1, 0, 0], "other": [1, 1, 0]})
    page = MarkdownIt("gfm-like", {"linkify": False}).render(render_markdown(report._report))
    assert not re.search(r"<b>|<em>|www\.|https:/", page)


@pytest.mark.parametrize(
    ("key", "numbers", "expected"),
    [
        ("recall", (0.981354, 0.981351, 0.981357), "0.981354 (0.981351–0.981357)"),
        ("cost_per_case", (0.357, 0.24, 0.5621), "0.357 (0.240–0.562)"),
        ("lr_plus", (5, 0.38, 45.21), "5.00 (0.38–45.21)"),
        ("cost", (2030, 1571.2, 2544.9), "2,030 (1,571–2,545)"),
    ],
)
def test_an_intervals_ends_differ_and_have_the_same_places(key, numbers, expected):
    assert format_estimate(key, Estimate(*numbers)) == expected


@pytest.mark.parametrize(
    ("cases", "singular"),
    [("movies", "movie"), ("biopsies", "biopsy"), ("older women", "older woman")],
)
def test_the_singular_is_derived_from_the_plural(cases, singular):
    assert f"1 {singular}," in repr(evaluate([1, 0], [1, 0], cases=cases))


def test_long_names_do_not_wrap_the_terminals_grid():
    names = [letter * 60 for letter in "abc"]
    assert max(map(len, repr(evaluate(names, names)).splitlines())) <= 88


def test_huge_counts_get_the_width_of_the_page(tmp_path, browser):
    report = evaluate(counts="tp=123456789012,fn=2345678901,fp=98765432109,tn=98765432109876")
    page = browser.new_page(viewport={"width": 800, "height": 800})
    page.goto(report.save(tmp_path / "r.html").as_uri())
    grid, numbers = (page.locator(selector).bounding_box() for selector in (".lead .grid", ".key"))
    page.close()
    assert grid["y"] + grid["height"] < numbers["y"]
    assert not find_overflowing_words(report.save(tmp_path / "r.pdf"))


def test_a_projects_own_grid_template_is_used(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/grid.html").write_text("<p>OUR GRID</p>")
    report = evaluate([1, 0, 1], scores=[0.9, 0.2, 0.4])._report
    page = render_report_files(report, ["html"], tmp_path).files["report.html"].decode()
    assert page.count("OUR GRID") == 4 and '<table class="grid' not in page


def test_page_one_says_where_the_predictions_come_from():
    truth, scores = [0, 1, 2], np.eye(3)
    assert "The class with the highest score" in repr(evaluate(truth, scores=scores))
    assert "The model’s own predictions" in repr(evaluate(truth, truth, scores=scores))


def test_each_group_is_shown_under_each_model():
    truth, site = [1, 1, 0, 0] * 2, list("nnnnssss")
    report = evaluate(
        truth, {"new": truth[:4] + [0] * 4, "old": truth}, by={"site": site}, min_group_size=1
    )._report
    (section,) = (
        section for section in compose_document(report).sections if section.title == "Subgroups"
    )
    expected_head = ["site", "Recall: new", "Recall: old"]
    (table,) = (b for b in section.blocks if b.kind == "table" and b.head[:3] == expected_head)
    assert [[cell.text for cell in row.cells[1:3]] for row in table.rows] == [
        ["1.000", "1.000"],
        ["0.000", "1.000"],
    ]


def test_a_finding_that_models_share_is_stated_once():
    counts = [f"{name}:tp=180,fn=20,fp=300,tn=9500" for name in "ab"]
    text = " ".join(repr(evaluate(counts=counts)).split())
    assert (text.count("no better than"), text.count("judge it by")) == (1, 1)


@pytest.mark.parametrize(("size", "allowed"), [(20, True), (400, False)])
def test_the_methods_name_the_small_class_allowance_only_where_it_was_made(size, allowed):
    truth = np.arange(3).repeat(size)
    sections = compose_document(evaluate(truth, np.roll(truth, 5))._report).sections
    (methods,) = (section for section in sections if section.title == "Methods")
    assert ("small classes" in methods.blocks[0].text) == allowed
