"""A printed form is a record: later runs keep its questions and correct only its keys."""

import csv
import json
import pickle
import re
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

from fourfold.build.course import read_page
from fourfold.build.project import Project
from fourfold.build.targets.worksheets.draws import get_generators
from fourfold.render.paper.documents import Document
from fourfold.render.weasyprint_adapter import PdfUnavailableError
from tests.build.paper_course import read_files

V1 = Path(__file__).parents[1] / "fixtures/v1/forms"
EXAM, OUT = Path("course/exam.md"), Path("output")
DECLARATION = "worksheets: {name: exam, forms: 4, seed: j}"


@pytest.fixture(autouse=True)
def course(cli, monkeypatch):
    """Copy the course to the working directory, and skip PDFs, which these tests do not read."""

    def raise_unavailable(document):
        raise PdfUnavailableError("No PDF was written.")

    monkeypatch.setattr(Document, "render_pdf", raise_unavailable)
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    shutil.copytree(V1 / "course", "course")


@pytest.fixture
def write_forms(cli):
    defaults = "worksheet", "course", "--name", "exam", "--forms", 4, "--seed", "j", "--out", OUT
    return lambda *options: cli(*defaults, *options)


@pytest.fixture(params=["recorded", "v1", "record deleted"])
def printed(request, write_forms):
    """Put four forms in the output directory, and return their text."""
    if request.param == "v1":
        shutil.copytree(V1 / "output", OUT)
    else:
        assert write_forms().status == 0
    if request.param == "record deleted":
        (OUT / "exam-key-record.json").unlink()
    return read_forms()


def edit_exam(old, new):
    assert old in EXAM.read_text()
    EXAM.write_text(EXAM.read_text().replace(old, new))


def read_forms(directory=OUT):
    """Return the text of each form without its points, and with the alt text of formulas."""
    texts = []
    for path in sorted(directory.glob("forms/*.html")):
        html = re.sub(
            r'<img[^>]* alt="([^"]*)"[^>]*>', r"\1", path.read_text().partition("<main>")[2]
        )
        text = re.sub(r"<[^>]*>", " ", html)
        texts.append(
            " ".join(re.sub(r"Student number|\d+ points?|\[\d+\]|Score\s+/ \d+", "", text).split())
        )
    return texts


def parse_form(text):
    """Return the id, TP, FN, FP, price and letter of 'Specificity' that a student reads."""
    pattern = r"Form (\S+).*Positive (\d+) (\d+) Negative (\d+) .*([ABC]) Specificity.*c = (\d+)"
    form_id, tp, fn, fp, letter, price = re.search(pattern, text).groups()
    return form_id, int(tp), int(fn), int(fp), int(price), letter


def read_record(directory=OUT):
    return json.loads((directory / "exam-key-record.json").read_text())


def test_a_corrected_answer_gives_the_same_forms_with_new_keys(printed, write_forms):
    edit_exam("answer: m.recall", "answer: m.ppv, tolerance: 0.01, points: 3")
    EXAM.write_text(EXAM.read_text() + "\n> [!solution]-\n> Multiply by {{ m.fn }}.\n")
    for _ in range(2):
        run = write_forms()
        assert run.status == 0 and "as printed" in run.output
        assert read_forms() == printed
    rows = list(csv.DictReader((OUT / "exam-key.csv").read_text("utf-8-sig").splitlines()))
    for text, form in zip(printed, read_record()["forms"], strict=True):
        form_id, tp, fn, fp, price, letter = parse_form(text)
        ppv, choice, cost = (row for row in rows if row["form"] == form_id)
        assert abs(float(ppv["answer"]) - tp / (tp + fp)) <= 0.00051 and ppv["points"] == "3"
        assert (choice["answer"], int(cost["answer"])) == (letter, price * fn)
        questions = {q["label"]: q for exercise in form["exercises"] for q in exercise["questions"]}
        assert (form["id"], list(questions)) == (form_id, ["1a", "1b", "2"])
        key = questions["1a"]["key"]
        assert (Fraction(key["value"]), key["tolerance"]) == (Fraction(tp, tp + fp), "1/100")
        assert str(Fraction(tp, tp + fn)) in [mistake["value"] for mistake in key["mistakes"]]
        assert questions["1b"]["key"]["correct"] == [letter]
        assert list(questions["1b"]["key"]["feedback"]) == re.findall(r"([ABC]) Recall", text)
        assert form["exercises"][1]["solution"] == f"Multiply by {fn}."


def test_redraw_gives_the_forms_of_a_new_directory(printed, write_forms):
    edit_exam("answer: m.recall", "answer: m.ppv")
    assert write_forms("--redraw").status == write_forms("--out", "new").status == 0
    assert read_forms() == read_forms(Path("new"))
    counts = [[parse_form(text)[1:4] for text in forms] for forms in (printed, read_forms())]
    assert counts[0] != counts[1]


@pytest.mark.parametrize(
    ("old", "new", "options"),
    [
        ("a miss costs", "a false alarm costs", ()),
        ("prompt: PPV", "prompt: NPV", ()),
        ("Precision,", "Accuracy,", ()),
        ("price * m.fn}", "price * m.fn}\n  - {prompt: Total, answer: m.total}", ()),
        ("", "", ("--exercise", "screening")),
        ("", "", ("--seed", "k")),
    ],
)
def test_other_questions_are_refused(printed, write_forms, old, new, options):
    edit_exam(old, new)
    files = read_files(OUT)
    run = write_forms(*options)
    assert run.status == 2 and "may be in print" in run.output and "--redraw" in run.output
    assert read_files(OUT) == files


def test_a_practice_sheet_does_not_replace_forms(printed, cli):
    run = cli("worksheet", "course", "--name", "exam", "--out", OUT)
    assert run.status == 2 and "practice sheet" in run.output and read_forms() == printed


def test_a_new_range_and_another_count_keep_the_printed_forms(printed, write_forms):
    assert write_forms("--forms", 2).status == 0 and read_forms() == printed[:2]
    edit_exam("price: [20, 90]", "price: [200, 900]")
    assert write_forms("--forms", 5).status == 0
    *kept, added = read_forms()
    assert kept == printed and parse_form(added)[4] >= 200


def test_the_key_keeps_the_decimal_places_that_the_box_asked_for(printed, write_forms):
    edit_exam("answer: m.recall", "answer: m.recall, places: 5")
    assert write_forms().status == 0 and read_forms() == printed
    assert re.search(r"PPV,0\.\d{3},", (OUT / "exam-key.csv").read_text())


def test_v1_forms_are_recovered_although_their_numbers_were_not_localized(write_forms):
    shutil.copytree(V1 / "output", OUT)
    printed = read_forms()
    assert re.search(r"\d,\d{3}", "".join(printed))
    Path("course/fourfold.yaml").write_text("language: de")
    assert write_forms().status == 0
    assert read_forms() == [re.sub(r"(?<=\d),(?=\d)", ".", text) for text in printed]


def test_forms_that_cannot_be_read_are_not_replaced(write_forms):
    shutil.copytree(V1 / "output", OUT)
    (OUT / "forms/exam-02.html").unlink()
    run = write_forms()
    assert run.status == 2 and "exam-02.html cannot be read" in run.output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "Upgrade Fourfold"),
        ('"forms": [', '"forms": {', "is invalid"),
        ('"choice_orders"', '"orders"', "choice_orders"),
    ],
)
def test_a_damaged_or_newer_record_stops_the_run(write_forms, old, new, message):
    write_forms()
    path = OUT / "exam-key-record.json"
    path.write_text(path.read_text().replace(old, new))
    run = write_forms()
    assert run.status == 2 and message in run.output and "exam-key-record.json" in run.output


def test_a_solution_cannot_name_a_letter_that_the_forms_shuffled(write_forms):
    write_forms()
    edit_exam("names=false) }}", "names=false) }}\n\n> [!solution]-\n> Option A is right.")
    run = write_forms()
    assert run.status == 2 and "Name the choice by its text" in run.output


def test_build_keeps_forms_even_while_their_worksheet_is_undeclared(cli):
    def build(settings, *options):
        Path("course/fourfold.yaml").write_text(settings)
        return cli("build", "course", "--out", OUT, *options)

    Path("course/index.md").write_text("# Home")
    directory = OUT / "worksheets/exam"
    assert build(DECLARATION).status == 0
    printed = read_forms(directory)
    assert build("title: Course").status == 0 and not read_forms(directory)
    edit_exam("answer: m.recall", "answer: m.ppv")
    assert build(DECLARATION).status == 0 and read_forms(directory) == printed
    assert not [name for name in read_files(OUT / "site") if "record" in name]
    run = build(other_seed := DECLARATION.replace("seed: j", "seed: k"))
    assert run.status == 2 and "fourfold.yaml:1: error" in run.output
    assert build(other_seed, "--redraw").status == 0 and read_record(directory)["seed"] == "k"


def test_a_project_can_be_sent_to_a_spawned_worker_after_a_draw():
    project = Project(Path("course"))
    assert get_generators(project, read_page(project, "exam.md"))
    copy = pickle.loads(pickle.dumps(project))
    assert get_generators(copy, read_page(copy, "exam.md"))


def test_the_worksheet_setting_keeps_the_order_of_choices(write_forms):
    write_forms("--forms", 8)
    write_forms("--forms", 8, "--no-shuffle", "--out", "plain")
    assert len({parse_form(text)[5] for text in read_forms()}) > 1
    assert {parse_form(text)[5] for text in read_forms(Path("plain"))} == {"A"}


def test_the_key_and_the_table_follow_the_language(write_forms):
    Path("course/fourfold.yaml").write_text("language: de")
    edit_exam("answer: m.recall", "answer: m.recall, tolerance: 1/100")
    assert write_forms().status == 0
    assert re.search(
        r"0,\d{3} bis 0,\d{3} gelten lassen", (OUT / "keys/exam-01-key.html").read_text()
    )
    assert re.search(r";PPV;0,\d{3};0,\d+;0,\d+;1\n", (OUT / "exam-key.csv").read_text())
