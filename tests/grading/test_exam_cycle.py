"""From sources to forms, simulated students, grades and feedback.

The students compute their answers from the printed forms, and never read a key.
"""

import csv
import re
from datetime import date
from fractions import Fraction
from pathlib import Path
from string import Template

import openpyxl
import pytest
from scipy import stats

from fourfold.render.paper.documents import Document
from fourfold.render.paper.printed_text import extract_text
from fourfold.render.weasyprint_adapter import PdfUnavailableError
from tests.build.paper_course import extract_page_texts, read_files

PRODUCT = Template("""
## Product $name {#$name}

```exercise
tags: [product]
given: {a: 101, b: 7}
vary: {a: [102, 900], b: [3, 9]}
ask:
  - prompt: Total
    answer: a * b
    points: 2
    mistakes: [{answer: a + b, feedback: "You added {{ a }} instead."}]
```

There are {{ a }} boxes of {{ b }}.

> [!solution]-
> SOLUTION $${{ a }} \\times {{ b }}$$
""")
EXAM = (
    """---
exam_only: true
---
# Exam

## Matrix {#matrix}

```exercise
layout: negative-first
given: {m: {tp: 30, fn: 10, fp: 20, tn: 140}}
vary: {m: {total: [300, 900], prevalence: [0.1, 0.3], recall: [0.8, 0.9], precision: [0.4, 0.6]}}
ask: [{prompt: Fill it in., answer: m, points: 2, layout: negative-first}]
```

Counts {{ m.tp }} {{ m.fn }} {{ m.fp }} {{ m.tn }}.

## Rates {#rates}

```exercise
builds_on: matrix
ask:
  - {prompt: Precision, answer: m.precision}
  - {prompt: Primes, choices: [two, nine, five, eight], answer: [two, five], points: 2}
  - {prompt: Pair them, match: {cat: mews, dog: barks, cow: lows}}
  - {prompt: Why?, model_answer: Because., points: 2}
```

Continue.
""".replace("layout: negative-first\ngiven", "given")
    + "".join(PRODUCT.substitute(name=name) for name in "xyz")
)
SETTINGS = """worksheets:
  name: exam
  pages: exam
  pools: {tags: product, draw: 2}
  shuffle_exercises: true
  roster: class.csv
  forms: 3
  seed: s
"""
WRITE_FORMS = "worksheet", "course", "--name", "exam", "--out", "forms"
GRADE = "grade", "forms", "forms/exam-responses.csv", "--out", "grades"
RESPONSES = Path("forms/exam-responses.csv")


@pytest.fixture
def restore_pdfs(cli, monkeypatch):
    """Write the forms as HTML only, and return a function that turns PDFs on again."""

    def raise_unavailable(document):
        raise PdfUnavailableError("No PDF was written.")

    render_pdf = Document.render_pdf
    monkeypatch.setattr(Document, "render_pdf", raise_unavailable)
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    Path("course").mkdir()
    Path("course/exam.md").write_text(EXAM)
    Path("course/fourfold.yaml").write_text(SETTINGS)
    roster = "".join(f"00{number};=Student {number}\n" for number in range(1, 7))
    Path("course/class.csv").write_text(f"Student ID;Name\n{roster}")
    assert (run := cli(*WRITE_FORMS)).status == 0, run.output
    return lambda: monkeypatch.setattr(Document, "render_pdf", render_pdf)


def read_csv(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def write_responses(rows):
    with RESPONSES.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def answer_sheet(student, is_careless):
    """Return the cells that `student` enters, and the points that each question should earn."""
    html = Path(f"forms/named/exam-{student}.html").read_text()
    assert f"<b>{student}</b>" in html
    cells, points = {}, {}
    for number, section in enumerate(html.split('<section class="exercise"')[1:], 1):
        text = extract_text(section)
        if match := re.search(r"(\d+) boxes of (\d+)", text):
            a, b = map(int, match.groups())
            cells[f"{number}"] = str(a + b) if is_careless else f"{a} × {b} = {a * b:,} items"
            points[f"{number}"] = 0 if is_careless else 2
        elif match := re.search(r"Counts (\d+) (\d+) (\d+) (\d+)", text):
            tp, fn, fp, tn = map(int, match.groups())
            counts = (tn, fn, fp, tp) if is_careless else (tn, fp, fn, tp)
            names = (f"{number} r{row}c{column}" for row in "12" for column in "12")
            cells |= zip(names, counts, strict=True)
            points[f"{number}"] = 1 if is_careless else 2
        else:
            words = "two|nine|five|mews|barks|lows"
            letters = {word: x for x, word in re.findall(rf"([A-D])\W*({words})", text)}
            ticks = ("two", "five", "nine") if is_careless else ("two", "five")
            sounds = {"cat": "mews", "dog": "barks", "cow": "lows"}
            pairs = [letters[sounds[animal]] for animal in re.findall("cat|dog|cow", text)]
            answers = (
                f"{tp}/{tp + fn}" if is_careless else f"{tp / (tp + fp):.1%}",
                " ".join(letters[word].lower() for word in ticks),
                f"{pairs[0]} - -" if is_careless else "".join(pairs),
                "0,5" if is_careless else "2",
            )
            labels = [f"{number}{part}" for part in "abcd"]
            cells |= zip(labels, answers, strict=True)
            points |= zip(labels, (0, 1, 0.33, 0.5) if is_careless else (1, 2, 1, 2), strict=True)
    return cells, points


def simulate_class(careless=("002", "005", "006")):
    rows, expected = read_csv(RESPONSES), {}
    for row in rows:
        cells, expected[row["student"]] = answer_sheet(row["student"], row["student"] in careless)
        row |= cells
    write_responses(rows)
    return rows, expected


def find_column(row, pattern):
    return next(name for name, cell in row.items() if re.fullmatch(pattern, name) and cell)


def test_every_mark_and_diagnosis_is_right(cli, restore_pdfs):
    _, expected = simulate_class()
    restore_pdfs()
    run = cli(*GRADE, "--scale", "pass=50,fail=0")
    assert run.status == 0 and "warning" not in run.output, run.output
    shares_by_form = {}
    for row in (grades := read_csv("grades/grades.csv")):
        points = expected[row["student"]]
        assert {
            name: float(cell) for name, cell in row.items() if name[0].isdigit() and cell
        } == points
        is_careless = 0 in points.values()
        summary = ("2.83", "12", "fail") if is_careless else ("12", "12", "pass")
        assert (row["total"], row["out of"], row["grade"]) == summary
        assert row["name"].startswith("'=Student")
        shares_by_form.setdefault(row["form"], []).append(float(row["total"]))
        text = " ".join(extract_page_texts(f"grades/feedback/{row['student']}.pdf"))
        assert text.count("SOLUTION") == 2 and "\\times" not in text
        assert text.count("You added") == 2 * is_careless
        for diagnosis in ("“nine” is not right", "recall", "swapped"):
            assert (diagnosis in text) == is_careless, text
    assert len(grades) == 6
    report = extract_text(Path("grades/class-report.html").read_text().partition("<main>")[2])
    assert f"p = {stats.f_oneway(*shares_by_form.values()).pvalue:.3f}" in report
    assert "Rates (a) Precision | 6 | 50% | 1.00 |" in report
    assert "“nine” is not right. | 3 / 6" in report and "Student 1" not in report


def test_a_corrected_key_and_an_edited_roster_keep_forms_and_responses(cli, restore_pdfs):
    simulate_class()
    assert cli(*GRADE).status == 0
    forms, copies, responses = (
        read_files(Path("forms/forms")),
        read_files(Path("forms/named")),
        RESPONSES.read_bytes(),
    )
    corrected = EXAM.replace("answer: m.precision", "answer: m.recall")
    Path("course/exam.md").write_text(corrected + PRODUCT.substitute(name="w"))
    roster = Path("course/class.csv")
    roster.write_text(roster.read_text().replace("Name\n", "Name\n009;Late\n"))
    assert cli(*WRITE_FORMS).status == 0
    assert (read_files(Path("forms/forms")), RESPONSES.read_bytes()) == (forms, responses)
    assert copies.items() < read_files(Path("forms/named")).items()
    run = cli(*GRADE)
    assert run.status == 0 and "no row for 009" in run.output
    assert [row["total"] for row in read_csv("grades/grades.csv")[:2]] == ["11", "3.83"]
    Path("course/fourfold.yaml").write_text(SETTINGS.replace("draw: 2", "draw: 1"))
    assert "draws 2 from pool 1, not 1" in cli(*WRITE_FORMS).output


def test_each_problem_is_listed_with_its_line(cli, restore_pdfs):
    rows, _ = simulate_class()
    rows[0]["form"] = "01-AAAA"
    rows[2]["student"] = "2"
    rows[3][find_column(rows[3], r"\da")] = "9-Aug"
    rows[4][find_column(rows[4], r"\da")] = "about half"
    rows[5][find_column(rows[5], r"\dd")] = ""
    write_responses(rows)
    run = cli(*GRADE)
    assert run.status == 2 and not Path("grades").exists()
    causes = {2: "no form", 4: "also on line 3", 5: "a date", 6: "not a number", 7: "by hand"}
    errors = dict(re.findall(r"responses.csv:(\d): error: (.*)", run.output))
    assert errors.keys() == set(map(str, causes))
    assert all(cause in errors[str(line)] for line, cause in causes.items())
    assert "public site" in cli(*GRADE, "--out", "build/site/grades").output


def test_a_workbook_is_read_with_its_numbers_dates_and_absent_students(cli, restore_pdfs):
    rows, _ = simulate_class()
    book = openpyxl.load_workbook("forms/exam-responses.xlsx")
    sheet, columns = book.active, list(rows[0])
    assert (sheet["A2"].value, sheet["B2"].data_type) == ("001", "s")
    assert sheet.column_dimensions["A"].number_format == "@"
    for line, row in enumerate(rows[:2], 2):
        for index, column in enumerate(columns[3:], 4):
            sheet.cell(line, index, row[column])
    label = find_column(rows[0], r"\da")
    cell = sheet.cell(2, columns.index(label) + 1, float(Fraction(rows[0][label][:-1]) / 100))
    sheet.cell(3, columns.index(find_column(rows[1], r"\da")) + 1, "[0.5]")
    book.create_sheet("Notes")["A1"] = "Room 4"
    book.save("filled.xlsx")
    run = cli("grade", "forms", "filled.xlsx", "--out", "grades", "--no-feedback")
    assert run.status == 0 and run.output.count("has no responses") == 4, run.output
    assert [row["total"] for row in read_csv("grades/grades.csv")] == ["12", "3.33", *[""] * 4]
    cell.value = date(2027, 8, 9)
    book.save("filled.xlsx")
    assert "filled.xlsx:2: error" in cli("grade", "forms", "filled.xlsx").output


def test_a_build_publishes_no_student_data(cli, restore_pdfs):
    Path("course/index.md").write_text("# Home\n")
    assert cli("build", "course").status == 0
    assert not any(b"=Student" in content for content in read_files(Path("build/site")).values())
    Path("course/index.md").write_text("# Home\n\n[The class](class.csv)\n")
    assert "never published" in cli("build", "course").output
    assert not list(Path("build/site").rglob("*.csv"))
