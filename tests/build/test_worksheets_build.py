"""What a build puts on paper, and what it keeps off a student's sheet and off the site."""

import re
import sys

import pytest
from pypdf import PdfReader

from fourfold.cli import main
from tests.build.paper_course import (
    extract_all_content,
    extract_page_texts,
    find_markers,
    read_files,
    write_project,
)

SETTINGS = """
handbook: true
worksheets:
  - {name: open, levels: [1, 2], download: true}
  - {name: hinted, levels: 1, hints: true, paper: Letter}
  - {name: final, exercises: [judge, aside, screening], forms: 1, seed: SECRETseed}
"""
IN_SOLUTIONS = {"solution", "alt", "math", "footnote", "model"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("paper")
    course = write_project(directory / "course", SETTINGS)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(
            sys, "argv", ["fourfold", "build", str(course), "--out", str(directory / "out")]
        )
        main()
    assert not stop.value.code
    return directory / "out"


def test_only_files_named_key_hold_secrets(built):
    files = list((built / "worksheets").glob("*/**/*.*"))
    assert {path.suffix for path in files} == {".pdf", ".html", ".csv", ".json", ".xlsx"}
    for path in files:
        assert bool(find_markers(extract_all_content(path))) <= ("key" in path.name), path.name


@pytest.mark.parametrize("extension", ["pdf", "html"])
def test_the_search_for_secrets_finds_them_in_a_worked_key(built, extension):
    found = find_markers(
        extract_all_content(built / f"worksheets/open/open-worked-key.{extension}")
    )
    assert found == IN_SOLUTIONS | {"svg"}


@pytest.mark.parametrize("extension", ["pdf", "html"])
def test_a_sheet_holds_no_computed_answer(built, extension):
    sheet, key = (
        extract_all_content(built / f"worksheets/open/open{edition}.{extension}")
        for edition in ("", "-key")
    )
    for answer in (r"0\.600\b", r"0\.750\b", r"30/50", r"[ >]140[ <]+(?:2|/td)"):
        assert re.search(answer, key) and not re.search(answer, sheet)


def test_hints_are_printed_only_when_asked_for(built):
    assert "HINTMARK" in extract_all_content(built / "worksheets/hinted/hinted.pdf")
    assert "HINTMARK" not in extract_all_content(built / "worksheets/open/open.html")


def test_the_site_has_the_one_download_and_nothing_of_the_exam(built):
    site = read_files(built / "site")
    [download] = [name for name in site if name.endswith((".pdf", ".csv", "record.json"))]
    assert site[download] == (built / "worksheets/open/open.pdf").read_bytes()
    assert any(b"open.pdf" in site[name] for name in site if name.endswith(".html"))
    assert not [name for name in site if "key" in name or "exam" in name]
    for name in site:
        text = extract_all_content(built / "site" / name)
        assert not find_markers(text, "EXAM") and "SECRETseed" not in text, name
    index = " ".join(site[name].decode() for name in site if re.search(r"search.*\.js", name))
    assert "PROSEMARK" in index and not find_markers(index)
    assert find_markers(extract_all_content(built / "worksheets/final/final.pdf"), "EXAM")


def test_paper_sizes(built):
    for name, size in (("open", (595, 842)), ("hinted", (612, 792))):
        for pdf in (built / "worksheets" / name).glob("*.pdf"):
            box = PdfReader(pdf).pages[0].mediabox
            assert (round(box.width), round(box.height)) == size


def test_a_link_on_a_sheet_gives_the_number_there(built):
    page = " ".join(extract_page_texts(built / "worksheets/open/open.pdf"))
    assert "Use the camera of the matrix above (exercise 1 here)." in page


def test_the_handbook_keeps_solutions_for_its_appendix(built):
    text = " ".join(extract_page_texts(built / "worksheets/handbook.pdf"))
    contents_end = text.index("PROSEMARK")
    body, _, appendix = text[contents_end:].partition("Appendix: hints and solutions")
    assert "CARDMARK" in body and not find_markers(body) and "HINTMARK" not in body
    assert find_markers(appendix) >= {"solution", "model", "prose", "nested", "card"}
    for extension in ("pdf", "html"):
        assert not find_markers(
            extract_all_content(built / f"worksheets/handbook.{extension}"), "EXAM"
        )


def test_every_link_in_the_handbook_has_its_target(built):
    html = (built / "worksheets/handbook.html").read_text()
    ids, targets = re.findall(r' id="([^"]+)"', html), re.findall(r'href="#([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert len(targets) > 10 and set(targets) <= set(ids)


def test_a_bad_choice_is_reported_at_its_line(cli, tmp_path):
    settings = "worksheets:\n- {name: a}\n- {name: b, tags: exam, download: true}\n- {name: A}\n"
    run = cli("build", write_project(tmp_path / "course", settings))
    assert run.status == 2
    assert re.search(r"fourfold.yaml:4: .*'b'.*exam-only", run.output)
    assert re.search(r"fourfold.yaml:5: .*another worksheet has this name", run.output)
    assert not (tmp_path / "build/site").exists()


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ("{exercises: aside, download: true}", "error: .*exam-only: aside"),
        ("{levels: 1, seed: x, download: true}", "error: .*graded forms are never put on the site"),
        ("{pages: exam, forms: 2}", "error: .*graded forms need a seed"),
        (
            "{name: mock, levels: 1, seed: x}, {name: final, exercises: judge, seed: x}",
            "warning: 'final' and 'mock' have the same seed",
        ),
    ],
)
def test_settings_that_would_give_answers_away(cli, tmp_path, sheets, message):
    run = cli("check", write_project(tmp_path / "course", f"worksheets: [{sheets}]"))
    assert run.status == 2 and re.search(f"fourfold.yaml:2: {message}", run.output)


def test_sheets_with_no_exercise_in_common_may_share_a_seed(cli, tmp_path):
    settings = "worksheets: [{name: a, levels: 1, seed: x}, {name: b, pages: exam, seed: x}]"
    assert cli("check", write_project(tmp_path / "course", settings)).status == 0


def test_check_says_when_there_are_too_few_variants(cli, tmp_path):
    page = "## Few\n```exercise\ngiven: {n: 1}\nvary: {n: [1, 9]}\n```\nTake {{ n }}.\n"
    settings = "worksheets: {pages: few, forms: 30, seed: a}"
    run = cli("check", write_project(tmp_path / "course", settings, few=page))
    assert run.status == 2 and "so the 30 forms repeat them" in run.output
