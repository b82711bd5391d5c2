import csv
import re
from decimal import ROUND_HALF_UP, Decimal

import pytest
from pypdf import PdfReader

from fourfold.build.targets.worksheets.command import write_worksheet
from fourfold.render.paper.pdf_merge import merge_pdfs
from tests.build.paper_course import (
    EXAM,
    PRACTICE,
    extract_all_content,
    extract_page_texts,
    read_files,
    write_project,
)

FORMS = 4
REQUEST = {"name": "quiz", "exercises": ["judge", "screening"], "forms": FORMS, "seed": "spring"}


@pytest.fixture(scope="module")
def quiz(tmp_path_factory):
    directory = tmp_path_factory.mktemp("forms")
    write_worksheet(write_project(directory / "course"), REQUEST, directory / "out")
    return directory / "out"


def read_answer_rows(directory):
    with (directory / "quiz-key.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def find_form_ids(pdf):
    return [set(re.findall(r"Form (\d\d-[A-Z]{4})", page)) for page in extract_page_texts(pdf)]


def parse_numbers(pattern, text):
    found = re.search(pattern.replace("#", r"([\d,]+)"), text)
    return [int(number.replace(",", "")) for number in found.groups()]


def format_ratio(part, whole):
    return str((Decimal(part) / whole).quantize(Decimal("0.001"), ROUND_HALF_UP))


@pytest.mark.parametrize("form", range(1, FORMS + 1))
def test_solving_the_printed_sheet_gives_the_keys(quiz, form):
    sheet = " ".join(extract_page_texts(quiz / f"forms/quiz-{form:02}.pdf"))
    total, faulty, tp, fp = parse_numbers(
        r"Of # parts, # are faulty. A camera flags # .*? and #", sheet
    )
    fn, tn = faulty - tp, total - faulty - fp
    a, b, c, d = parse_numbers(r"EXAMgrid.*? Positive # # Negative # #", sheet)
    rates = {
        "Precision": format_ratio(tp, tp + fp),
        "Recall": format_ratio(tp, faulty),
        "Specificity": format_ratio(d, c + d),
        "F1": format_ratio(2 * a, 2 * a + b + c),
    }
    expected_choice = re.search(r"[AB] Misses" if fn > fp else r"[AB] False alarms", sheet)[0]

    [form_id] = find_form_ids(quiz / f"forms/quiz-{form:02}.pdf")[0]
    assert {
        row["question"]: row["answer"] for row in read_answer_rows(quiz) if row["form"] == form_id
    } == {
        "Fill in the matrix.": f"TP {tp} | FN {fn} | FP {fp} | TN {tn}",
        "Which error is commoner?": expected_choice[0],
        "Why?": "SECRETmodel",
        **rates,
    }
    for edition in ("key", "worked-key"):
        key = " ".join(extract_page_texts(quiz / f"keys/quiz-{form:02}-{edition}.pdf"))
        assert (
            dict(re.findall(r"\([ab]\) (\w+)(?: \(accept.*?\))? [\d,/]+ [=≈] ([\d.]+)", key))
            == rates
        )
        assert parse_numbers(r"TP FN Faulty # # FP TN Sound # #", key) == [tp, fn, fp, tn]
        assert f"commoner? {expected_choice}" in key


def test_every_page_of_sheet_and_keys_names_its_form(quiz):
    for form in range(1, FORMS + 1):
        pages = [ids for pdf in quiz.glob(f"*/quiz-{form:02}*.pdf") for ids in find_form_ids(pdf)]
        [form_id] = set.union(*pages)
        assert form_id.startswith(f"{form:02}-")
        assert len(pages) > 3 and all(pages)


@pytest.mark.parametrize(("exercises", "sides"), [(["screening"], 1), (["judge", "screening"], 2)])
def test_each_form_starts_on_a_front_side(tmp_path, exercises, sides):
    request = REQUEST | {"exercises": exercises, "forms": 2}
    write_worksheet(write_project(tmp_path / "course"), request, tmp_path / "out")
    assert len(extract_page_texts(tmp_path / "out/forms/quiz-01.pdf")) == sides
    merged = tmp_path / "out/quiz.pdf"
    assert [ids.pop()[:2] for ids in find_form_ids(merged)] == ["01", "01", "02", "02"]
    assert ["Page 1 of" in page for page in extract_page_texts(merged)] == [
        True,
        False,
        True,
        False,
    ]
    assert len(PdfReader(merged).outline) == 2


def list_answers(directory, title):
    return [row["answer"] for row in read_answer_rows(directory) if row["title"] == title]


def test_forms_differ_but_are_equally_long(quiz):
    assert len(set(list_answers(quiz, "Build the matrix"))) == FORMS
    assert (
        len({(row["exercise"], row["part"], row["points"]) for row in read_answer_rows(quiz)}) == 7
    )


def test_a_form_is_the_same_bytes_whatever_the_count(quiz, tmp_path):
    write_worksheet(write_project(tmp_path / "elsewhere"), REQUEST | {"forms": 2}, tmp_path / "out")
    rebuilt_files = {
        name: data for name, data in read_files(tmp_path / "out").items() if "/" in name
    }
    assert len(rebuilt_files) == 14
    assert rebuilt_files.items() <= read_files(quiz).items()


def test_merging_gives_the_same_bytes_each_time(quiz):
    parts = [(path.stem, path.read_bytes()) for path in sorted(quiz.glob("forms/*.pdf"))]
    assert merge_pdfs("Quiz", parts, duplex=True) == merge_pdfs("Quiz", parts, duplex=True)


def test_editing_one_exercise_leaves_the_others_and_changes_the_form_id(quiz, tmp_path):
    course = write_project(tmp_path / "course", exam=EXAM.replace("[500, 3000]", "[4000, 5000]"))
    write_worksheet(course, REQUEST | {"forms": 1}, edited := tmp_path / "out")
    assert list_answers(edited, "Build the matrix") == list_answers(quiz, "Build the matrix")[:1]
    assert list_answers(edited, "EXAMheading") != list_answers(quiz, "EXAMheading")[:2]
    assert read_answer_rows(edited)[0]["form"] != read_answer_rows(quiz)[0]["form"]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("SECRETmodel", "A better model answer", True),
        ("parts and\n", "parts\nand ", True),
        ("prompt: Recall, answer: m.recall", "prompt: NPV, answer: m.npv", False),
        (
            "{text: Misses, feedback: SECRETfeedback}, False alarms",
            "False alarms, {text: Misses, feedback: SECRETfeedback}",
            False,
        ),
    ],
)
def test_the_form_id_follows_the_printed_questions(quiz, tmp_path, old, new, same):
    assert old in PRACTICE
    course = write_project(tmp_path / "course", practice=PRACTICE.replace(old, new))
    write_worksheet(course, REQUEST | {"forms": 1}, tmp_path / "out")
    assert (
        read_answer_rows(tmp_path / "out")[0]["form"] == read_answer_rows(quiz)[0]["form"]
    ) is same


def test_adding_and_reordering_exercises_leaves_the_numbers(quiz, tmp_path):
    course = write_project(tmp_path / "course")
    request = REQUEST | {"exercises": ["screening", "aside", "build"], "forms": 1}
    write_worksheet(course, request, other := tmp_path / "out")
    assert list_answers(other, "Build the matrix") == list_answers(quiz, "Build the matrix")[:1]
    assert list_answers(other, "EXAMheading") == list_answers(quiz, "EXAMheading")[:2]


def test_a_later_exercise_does_not_print_the_matrix_that_was_asked_for(tmp_path):
    page = PRACTICE.replace("Use the camera", "{{ grid(m) }}\n\nUse the camera")
    course = write_project(tmp_path / "course", practice=page)
    write_worksheet(course, {"name": "quiz", "exercises": "judge"}, tmp_path / "out")
    for extension in ("pdf", "html"):
        sheet, key = (
            extract_all_content(tmp_path / f"out/quiz{e}.{extension}") for e in ("", "-key")
        )
        assert "Use your matrix from exercise 1." in sheet
        true_negatives = r"Sound 20 140|>\s*140</td"
        assert re.search(true_negatives, key) and not re.search(true_negatives, sheet)


def test_too_few_variants_are_said(tmp_path):
    narrow = """## Few
```exercise
given: {n: 1}
vary: {n: [1, 9]}
ask: {prompt: Twice, answer: 2 * n}
```
Take {{ n }}.
"""
    course = write_project(tmp_path / "course", few=narrow)
    result = write_worksheet(course, {"pages": "few", "forms": 9}, tmp_path / "out")
    messages = " ".join(warning.message for warning in result.warnings)
    assert re.search(r"'Few' has only \d sets? of numbers", messages)
    assert re.search(r"the 9 forms of 'few' have only \d distinct", messages)


def test_the_table_runs_nothing_in_a_spreadsheet(tmp_path):
    page = """## =1+1 {#sum}
```exercise
ask:
  - {prompt: "@SUM(A1)", model_answer: "=2+2;=3+3"}
  - {prompt: "Loss, in €", answer: 0 - 1234.5, places: 1, tolerance: 0.25}
  - {prompt: Nothing flagged, answer: 1 / 0, allow_undefined: true}
```
Text.
"""
    course = write_project(tmp_path / "course", sums=page)
    write_worksheet(course, {"name": "quiz", "pages": "sums", "forms": 1}, tmp_path / "out")
    assert [list(row.values())[3:8] for row in read_answer_rows(tmp_path / "out")] == [
        ["'=1+1", "'@SUM(A1)", "'=2+2;'=3+3", "", ""],
        ["'=1+1", "Loss, in €", "-1234.5", "-1234.75", "-1234.25"],
        ["'=1+1", "Nothing flagged", "undefined", "", ""],
    ]
    [key] = extract_page_texts(tmp_path / "out/quiz-key.pdf")
    assert "accept −1,234.7 to −1,234.3" in key
