"""Reads a class list, and assigns its students to forms."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from fourfold.build.targets.worksheets.record import Student
from fourfold.build.targets.worksheets.settings import create_file_stem
from fourfold.errors import FourfoldError, find_options
from fourfold.formatting import sanitize_line
lazy from fourfold.inputs.options import InputOptions
lazy from fourfold.inputs.questions import InputQuestion
lazy from fourfold.inputs.text_table import TextTable, normalize_heading, read_text_table

MAX_STUDENTS = 5000
# In order of preference. 'student' is the name if another column holds the number.
_NUMBER_HEADINGS = ("student number", "student id", "id number", "id", "number", "student")
_NAME_HEADINGS = ("name", "full name", "student name", "student")
_NAME_PART_HEADINGS = (("first name", "given name"), ("last name", "surname", "family name"))
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?e\+\d+", re.IGNORECASE)


def normalize_student_id(student_id: str) -> str:
    """Return `student_id` without letter case or leading zeros, which a spreadsheet may drop."""
    return sanitize_line(student_id).casefold().lstrip("0")


def check_student_id(student_id: str, line: int, lines_by_id: dict[str, int]) -> None:
    """Add `student_id` to `lines_by_id`. Raise FourfoldError if it is empty, rounded or there."""
    if not student_id:
        raise FourfoldError("this row has no student.", "Enter a student number or a name.")
    if _ROUNDED_NUMBER.fullmatch(student_id):
        cause = f"a spreadsheet has rounded the student number to {student_id}."
        raise FourfoldError(cause, "Format the column as text, and enter the number again.")
    if (first_line := lines_by_id.setdefault(normalize_student_id(student_id), line)) != line:
        cause = f"student '{student_id}' is also on line {first_line}."
        raise FourfoldError(cause, "Keep one row for each student.")


def read_roster(path: Path) -> tuple[Student, ...]:
    """Return the students in the CSV file or workbook `path`, with no forms assigned."""
    table = _read_roster_table(path)
    headings = list(map(normalize_heading, table.headings))

    def find_column(names: Iterable[str], excluded: Sequence[int] = ()) -> list[int]:
        indexes = (headings.index(key) for key in map(normalize_heading, names) if key in headings)
        return [index for index in indexes if index not in excluded][:1]

    number_columns = find_column(_NUMBER_HEADINGS)
    first, last = map(find_column, _NAME_PART_HEADINGS)
    # Beside a first name, 'name' is the surname.
    name_columns = first + (last or find_column(_NAME_HEADINGS, number_columns))
    students: list[Student] = []
    lines_by_id: dict[str, int] = {}
    for line, row in table.rows:
        number, name = (
            sanitize_line(" ".join(row[index] for index in columns))
            for columns in (number_columns, name_columns)
        )
        students.append(Student(number if number_columns else name, name))
        try:
            check_student_id(students[-1].id, line, lines_by_id)
        except FourfoldError as error:
            raise FourfoldError(error.cause, error.fix, table.file, line) from None
    if not 0 < len(students) <= MAX_STUDENTS:
        cause = f"the roster has {len(students):,} students."
        raise FourfoldError(cause, f"List from 1 to {MAX_STUDENTS:,}.", table.file)
    return tuple(students)


def _read_roster_table(path: Path) -> TextTable:
    """Read the roster file `path` as text cells.

    An error whose fix names an input option is given another fix, as a roster takes no options.
    """
    first, last = _NAME_PART_HEADINGS
    headings = dict.fromkeys(("student", *_NUMBER_HEADINGS, *_NAME_HEADINGS, *first, *last))
    try:
        return read_text_table(path, headings, InputOptions())
    except FourfoldError as error:
        if not (isinstance(error, InputQuestion) or find_options(error.fix_message)):
            raise
        fix = "Save the roster as CSV in UTF-8, or as a workbook of one sheet."
        raise FourfoldError(error.cause, fix, error.file, error.line) from None


def assign_forms(
    students: Sequence[Student], recorded: Sequence[Student], form_count: int
) -> tuple[Student, ...]:
    """Return `students`, each with its form in `recorded`, or else with the least used form."""
    recorded_forms = {normalize_student_id(student.id): student.form for student in recorded}
    forms = [recorded_forms.get(normalize_student_id(student.id), 0) for student in students]
    use_counts = Counter(forms)
    for index in (index for index, form in enumerate(forms) if not form):
        forms[index] = min(range(1, form_count + 1), key=use_counts.__getitem__)
        use_counts[forms[index]] += 1
    return tuple(replace(item, form=form) for item, form in zip(students, forms, strict=True))


def create_student_stems(student_ids: Iterable[str]) -> list[str]:
    """Return a file stem for each of `student_ids`. They are distinct on any file system."""
    stems: dict[str, None] = {}
    for student_id in student_ids:
        stem = base = create_file_stem(student_id)[:50] or "student"
        suffix = 1
        while stem in stems:
            stem = f"{base}-{(suffix := suffix + 1)}"
        stems[stem] = None
    return list(stems)
