"""`fourfold verify` accepts each honest report, and no edited one."""

import io
import json
import re
import shutil
import sys
from dataclasses import replace
from functools import cache
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from PIL import Image
from pypdf import PdfReader, PdfWriter
from pypdf.annotations import FreeText
from pypdf.generic import ContentStream

from fourfold import evaluate
from fourfold.reports import verify
from fourfold.reports.files import render_report_files
from fourfold.reports.verify import documents, releases
from fourfold.version import VERSION

V1 = Path(__file__).parents[1] / "fixtures/v1/reports"
DATA = V1 / "binary.csv"
JSON_ONLY = ("--format", "json", "--out", "o")
# Any value of these is that of an honest report. `verify` says that it takes them as stated.
STATED_FIELDS = {("provenance", "date"), ("provenance", "settings")}
reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    """A directory with a report of DATA in each format, written by this version."""
    directory = tmp_path_factory.mktemp("current")
    report = evaluate(DATA, score=["score", "old_score"], by="site", require="recall>=0.95")
    for suffix in ("json", "html", "pdf"):
        report.save(directory / f"report.{suffix}")
    return directory


@pytest.fixture(scope="module")
def renderings():
    return {}


@pytest.fixture
def cached_rendering(monkeypatch, renderings):
    """Render each recomputed report once, as most of a verification's time is spent there."""

    def render_once(report, formats, templates):
        key = (verify.serialize_report(report), *formats)
        if key not in renderings:
            renderings[key] = render_report_files(report, formats, templates)
        return renderings[key]

    monkeypatch.setattr(documents, "render_report_files", render_once)
    monkeypatch.setattr(documents, "extract_pages", cache(documents.extract_pages))


def load_json(path):
    return json.loads(Path(path).read_bytes())


def save_json(record):
    Path("edited.json").write_text(json.dumps(record))
    return "edited.json"


def list_paths(value, path=()):
    """Yield the key path of every node below the JSON `value`, except STATED_FIELDS."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if (*path, key) not in STATED_FIELDS:
                yield (*path, key)
                yield from list_paths(item, (*path, key))


def apply_random_edit(record, data, skipped_prefixes=()):
    """Delete, change or add one node of `record`, drawn from the Hypothesis `data`."""
    paths = [path for path in list_paths(record) if path[:2] not in skipped_prefixes]
    section = data.draw(st.sampled_from(sorted({path[0] for path in paths})))
    *parents, key = data.draw(st.sampled_from([path for path in paths if path[0] == section]))
    parent = record
    for step in parents:
        parent = parent[step]
    match data.draw(st.sampled_from(["change", "delete", "add"])), parent[key]:
        case "delete", _:
            del parent[key]
        case "add", value if isinstance(parent, list):
            parent.append(value)
        case "add", value:
            parent["approved"] = value
        case _, bool() as value:
            parent[key] = data.draw(st.sampled_from([not value, int(value)]))
        case _, int() as value:
            parent[key] = value + 1
        case _, float() as value:
            parent[key] = value + 1e-5 * (1 + abs(value))
        case _, str() as value:
            parent[key] = f"{value}!"
        case _, value:
            parent[key] = 0 if value is None else None


def replace_content(writer, page_index, edit):
    """Replace the content stream of a page of `writer` with `edit` of its bytes."""
    page = writer.pages[page_index]
    stream = ContentStream(None, writer)
    stream.set_data(edit(page.get_contents().get_data()))
    page.replace_contents(stream)


def swap_glyphs(content, index):
    """Return `content` with its text run at `index` replaced by the next that differs."""
    runs = list(re.finditer(rb"\[<[^\]]*\] *TJ", content))
    run = runs[index % len(runs)]
    other = next(r[0] for r in [*runs[index % len(runs) :], *runs] if r[0] != run[0])
    return content[: run.start()] + other + content[run.end() :]


@pytest.mark.parametrize("suffix", ["json", "html", "pdf"])
def test_an_honest_report_verifies_on_a_later_day(cli, current, monkeypatch, suffix):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "4000000000")
    shutil.copy(DATA, "renamed.csv")
    run = cli("verify", current / f"report.{suffix}", "renamed.csv")
    assert run.status == 0 and run.output.endswith("\nVerified.\n"), run.output
    assert "binary.csv (given as renamed.csv)" in run.output
    assert ("Numbers match" in run.output) == (suffix != "html")
    assert ("byte for byte" in run.output) == (suffix != "json")


@settings(reusing_fixtures, max_examples=80)
@given(st.data())
def test_any_edit_to_the_record_is_rejected(cli, current, data):
    record = load_json(current / "report.json")
    apply_random_edit(record, data)
    run = cli("verify", save_json(record), DATA)
    assert run.status in (2, 3) and "Verified" not in run.output


@settings(reusing_fixtures, max_examples=40)
@given(st.data())
def test_any_edit_to_the_page_is_rejected(cli, current, cached_rendering, data):
    page = (current / "report.html").read_text()
    # The data block holds the stated fields, and a coordinate's last digit is within tolerance.
    masked = re.sub(
        r'(?<=id="fourfold-provenance">)[^<]*|(?<= [dxy]=")[^"]*|(?<= transform=")[^"]*',
        lambda match: "\0" * len(match[0]),
        page,
    )
    start = data.draw(st.sampled_from([0, page.index("<body")]))
    index = data.draw(st.randoms(use_true_random=False)).randrange(start, len(page))
    assume(masked[index] != "\0")
    replacement = data.draw(st.sampled_from(["", "7", "<b>", page[index] * 2]))
    assume(replacement != page[index])
    Path("edited.html").write_text(page[:index] + replacement + page[index + 1 :])
    assert cli("verify", "edited.html", DATA).status in (2, 3)


@pytest.mark.parametrize("edit", ["text", "remove", "repeat", "cover", "annotate"])
@settings(reusing_fixtures, max_examples=2)
@given(number=st.integers(0, 999))
def test_any_edit_to_the_pdf_is_rejected(cli, current, cached_rendering, edit, number):
    writer = PdfWriter(clone_from=current / "report.pdf")
    index = number % len(writer.pages)
    match edit:
        case "text":
            replace_content(writer, index, lambda content: swap_glyphs(content, number))
        case "remove":
            writer.remove_page(index)
        case "repeat":
            writer.add_page(writer.pages[index])
        case "cover":
            replace_content(writer, index, lambda content: content + b"\n1 g 50 50 300 300 re f")
        case "annotate":
            writer.add_annotation(index, FreeText(text="Passes", rect=(50, 50, 300, 300)))
    writer.write("edited.pdf")
    run = cli("verify", "edited.pdf", DATA)
    assert run.status == 3 and "Pages differ" in run.output


@pytest.mark.parametrize("is_earlier_release", [False, True])
def test_a_pasted_image_is_rejected(cli, current, cached_rendering, is_earlier_release):
    Image.new("RGB", (200, 200), "white").save("patch.pdf")
    source = V1 / "binary.pdf" if is_earlier_release else current / "report.pdf"
    writer = PdfWriter(clone_from=source)
    writer.pages[0].merge_page(PdfReader("patch.pdf").pages[0])
    writer.write("edited.pdf")
    run = cli("verify", "edited.pdf", DATA)
    assert run.status == 3 and re.search("page 1.*(an image|not the graphics)", run.output)


def test_a_copy_with_other_bytes_and_the_same_content_verifies(cli, current, cached_rendering):
    PdfWriter(clone_from=current / "report.pdf").write("copy.pdf")
    run = cli("verify", "copy.pdf", DATA)
    assert run.status == 0 and "Not checked:\n  the PDF's fonts" in run.output
    Path("copy.html").write_bytes((current / "report.html").read_bytes().replace(b"\n", b"\r\n"))
    assert cli("verify", "copy.html", DATA).status == 0


@pytest.mark.parametrize(("factor", "status"), [(1.004, 0), (1.006, 3)])
def test_a_chart_may_move_only_within_tolerance(cli, current, cached_rendering, factor, status):
    page = (current / "report.html").read_text()
    moved = re.sub(r'(?<= d="M )\d\d+', lambda x: str(int(x[0]) * factor), page, count=1)
    assert moved != page
    Path("moved.html").write_text(moved)
    assert cli("verify", "moved.html", DATA).status == status


def test_a_difference_is_quoted_with_its_location(cli, current):
    record = load_json(current / "report.json")
    record["comparisons"][0]["winner"] = "old_score"
    del record["rows"]["used"]
    assert cli("verify", save_json(record), DATA).output.splitlines()[1:] == [
        "Numbers differ:",
        "  rows.used: missing from the report",
        '  comparisons[0].winner: the report has "old_score"; the data give "score"',
        "Not verified.",
    ]


def test_a_repeated_key_is_rejected(cli, current):
    text = (current / "report.json").read_text()
    Path("edited.json").write_text(text.replace("{", '{"passed": true,', 1))
    assert cli("verify", "edited.json", DATA).status == 2


def test_changed_missing_and_extra_inputs_are_named(cli, current):
    Path("binary.csv").write_bytes(DATA.read_bytes().replace(b"North", b"South", 1))
    run = cli("verify", current / "report.json", "binary.csv")
    assert run.status == 3 and "no file has the SHA-256 of binary.csv" in run.output
    run = cli("verify", current / "report.json", DATA, V1 / "multiclass.csv")
    assert run.status == 3 and "multiclass.csv as it is now" in run.output
    assert cli("verify", current / "report.json").status == 2
    assert cli("verify", DATA, DATA).status == 2


def test_inputs_are_matched_in_any_order_and_under_any_name(cli):
    Path("truth").mkdir()
    Path("new.csv").write_text("id,score\na,0.9\nb,0.2\nc,0.6\n")
    Path("test.csv").write_text("id,score\na,0.4\nb,0.3\nc,0.7\n")
    Path("truth/test.csv").write_text("id,label\nb,0\na,1\nc,0\n")
    cli("report", DATA, "--format", "json", "--out", "old")
    roles = ("--truth-file", "truth/test.csv", "--baseline", "old/report.json")
    assert cli("report", "test.csv", "new.csv", *roles, *JSON_ONLY).status == 0
    files = ["new.csv", "test.csv", "truth/test.csv", "old/report.json"]
    for order in list(permutations(files))[::5]:
        assert cli("verify", "o/report.json", *order).status == 0, order
    copies = [shutil.copy(file, f"copy{index}") for index, file in enumerate(files)]
    assert cli("verify", "o/report.json", *copies).status == 0


def test_a_directory_of_parts_and_standard_input(cli, monkeypatch):
    Path("parts").mkdir()
    Path("parts/part-0.csv").write_text("label,prediction\n1,1\n0,1\n")
    Path("parts/part-1.csv").write_text("label,prediction\n1,0\n0,0\n1,1\n")
    cli("report", "parts", *JSON_ONLY)
    assert cli("verify", "o/report.json", "parts").status == 0
    for command in (("report", "-", *JSON_ONLY), ("verify", "o/report.json", "-")):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(DATA.read_bytes())))
        assert cli(*command).status == 0
    assert cli("verify", "o/report.json", DATA).status == 0


@pytest.mark.parametrize("name", ["../escaped.csv", "..", "x" * 300])
def test_a_recorded_name_must_be_a_file_name(cli, current, name):
    record = load_json(current / "report.json")
    record["provenance"]["inputs"][0]["name"] = name
    run = cli("verify", save_json(record), DATA)
    assert run.status == 2 and "provenance.inputs.0.name" in run.output


def test_a_report_of_arrays_cannot_be_verified(cli):
    evaluate([1, 0], [1, 0]).save("report.json")
    run = cli("verify", "report.json")
    assert run.status == 2 and "arrays" in run.output


def test_a_page_from_other_templates_needs_them(cli):
    Path("custom/report").mkdir(parents=True)
    Path("custom/report/screen.css").write_text("main { color: navy; }")
    report = evaluate(counts="tp=4,fn=1,fp=1,tn=4", title="</script> & co")._report
    page = render_report_files(report, ["html"], Path("custom").absolute()).files["report.html"]
    Path("report.html").write_bytes(page)
    assert cli("verify", "report.html").status == 3
    assert cli("verify", "report.html", "--templates", "custom").status == 0


@pytest.mark.parametrize(
    "files",
    [("binary.pdf", "binary.csv"), ("multiclass.json", "multiclass.csv"), ("counts.json",)],
)
def test_a_report_of_0_1_0_verifies_in_part(cli, cached_rendering, files):
    run = cli("verify", *(V1 / file for file in files))
    assert run.status == 0 and run.output.endswith("Verified in part.\n"), run.output
    assert "from Fourfold 0.1.0" in run.output and "Not checked:" in run.output


@settings(reusing_fixtures, max_examples=40)
@given(st.data())
def test_any_edit_to_a_record_of_0_1_0_is_rejected(cli, data):
    record = load_json(V1 / "multiclass.json")
    apply_random_edit(record, data, [("provenance", "readings"), ("provenance", "inputs")])
    assert cli("verify", save_json(record), V1 / "multiclass.csv").status in (2, 3)


@pytest.mark.parametrize("page_index", [0, 3, -1])
def test_a_page_removed_from_a_pdf_of_0_1_0_is_noticed(cli, cached_rendering, page_index):
    writer = PdfWriter(clone_from=V1 / "binary.pdf")
    writer.remove_page(page_index % len(writer.pages))
    writer.write("edited.pdf")
    assert cli("verify", "edited.pdf", DATA).status == 3


def test_the_grid_of_a_pdf_of_0_1_0_cannot_be_edited(cli, cached_rendering):
    writer = PdfWriter(clone_from=V1 / "binary.pdf")
    three, four = b"<023b>0", b"<023c>0"  # the glyphs of these digits
    replace_content(writer, 0, lambda page: page.replace(b"[" + 2 * three, b"[" + three + four, 1))
    writer.write("edited.pdf")
    run = cli("verify", "edited.pdf", DATA)
    assert run.status == 3
    assert "page 1: the report has 1 TP 34 FN 1; the data give 1 TP 33 FN 1" in run.output


@pytest.mark.parametrize(("version", "status"), [("0.1.0", 3), ("0.0.1", 2), ("9.0.0", 2)])
def test_editing_the_version_does_not_relax_the_checks(cli, current, version, status):
    Path("edited.json").write_text((current / "report.json").read_text().replace(VERSION, version))
    run = cli("verify", "edited.json", DATA)
    assert run.status == status and version in run.output


def test_only_a_finding_listed_as_reworded_may_read_differently(cli, monkeypatch):
    record = load_json(V1 / "multiclass.json")
    finding = record["findings"][0]
    original, finding["message"] = finding["message"], "An earlier wording."
    arguments = ("verify", save_json(record), V1 / "multiclass.csv")
    assert cli(*arguments).status == 3
    release = replace(releases.RELEASES["0.1.0"], reworded_findings=frozenset([finding["code"]]))
    monkeypatch.setattr(releases, "RELEASES", {"0.1.0": release})
    run = cli(*arguments)
    assert (
        run.status == 0
        and f"findings[0].message in report.json (it now reads: {original})" in run.output
    )


def test_a_review_file_supplies_options_that_0_1_0_did_not_record(cli):
    record = load_json(V1 / "multiclass.json")
    record["provenance"]["settings"] = {"judge_on": "validation"}
    Path("options.yaml").write_text("truth: no_such_column\n")
    run = cli("verify", save_json(record), V1 / "multiclass.csv", "options.yaml")
    assert run.status == 2 and "no_such_column" in run.output and "review file" in run.output
    Path("options.yaml").write_text("truth: label\n")
    assert cli("verify", "edited.json", V1 / "multiclass.csv", "options.yaml").status == 0


@pytest.mark.parametrize("name", ["repeated", "ratings"])
def test_a_report_of_0_1_0_verifies_where_the_advice_has_changed(cli, name):
    assert cli("verify", V1 / f"{name}.json", V1 / f"{name}.csv").status == 0


def test_a_report_of_0_1_0_verifies_where_the_reader_now_asks(cli):
    report, data = V1 / "guessed.json", V1 / "guessed.csv"
    assert cli("report", data, *JSON_ONLY).status == 2
    run = cli("verify", report, data)
    assert run.status == 0, run.output
