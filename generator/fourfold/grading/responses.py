"""Reads a responses sheet and marks each row. All problems are collected with their lines."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction

from fourfold.build.targets.worksheets.record import FormRecord, WorksheetRecord
from fourfold.build.targets.worksheets.responses_sheet import (
    FORM_COLUMN,
    NAME_COLUMN,
    STUDENT_COLUMN,
    list_form_columns,
    list_question_columns,
    sort_columns,
)
from fourfold.build.targets.worksheets.roster import check_student_id, normalize_student_id
from fourfold.diagnostics import Diagnostic, DiagnosticCollector, ProjectError
from fourfold.errors import FourfoldError, suggest_closest
from fourfold.formatting import format_list, sanitize_line
from fourfold.grading.marking import BLANK_CELLS, mark_question
from fourfold.grading.model import Mark, Script
from fourfold.grading.number_marking import NumberMarker
from fourfold.inputs.text_table import TextTable, normalize_heading

_FORM_ID = re.compile(r"(?:[^\W\d]+ )?0*([0-9]{1,3})[\s_–-]*([A-Z]*)")


def mark_responses(
    table: TextTable, record: WorksheetRecord
) -> tuple[list[Script], tuple[Diagnostic, ...]]:
    """Return a script for each row of `table`, and warnings. Raise ProjectError on any error."""
    marker = _RowMarker(table, record)
    scripts = []
    for line, row in table.rows if not marker.diagnostics.error_count else ():
        with marker.diagnostics.catch_errors(line):
            scripts.append(marker.mark_row(line, row))
    if not marker.diagnostics.error_count:
        marker.check_class(scripts)
    if marker.diagnostics.error_count:
        raise ProjectError(marker.diagnostics.diagnostics)
    return scripts, marker.diagnostics.get_sorted()


class _RowMarker:
    def __init__(self, table: TextTable, record: WorksheetRecord) -> None:
        self.diagnostics, self._header_line = DiagnosticCollector(table.file), table.header_line
        self._numbers = NumberMarker(record.language)
        self._forms = {form.number: form for form in record.forms}
        self._roster = {normalize_student_id(student.id): student for student in record.students}
        self._columns_by_form = {form.number: list_form_columns(form) for form in record.forms}
        self._columns = sort_columns(c for names in self._columns_by_form.values() for c in names)
        self._lines_by_id: dict[str, int] = {}
        self._indexes = self._find_columns(table)

    def _find_columns(self, table: TextTable) -> dict[str, int]:
        """Return the index of each known column that `table` has."""
        names = (STUDENT_COLUMN, NAME_COLUMN, FORM_COLUMN, *self._columns)
        known = {normalize_heading(name): name for name in names}
        indexes: dict[str, int] = {}
        for index, heading in enumerate(table.headings):
            if name := known.get(normalize_heading(heading)):
                if indexes.setdefault(name, index) != index:
                    self.diagnostics.add(table.header_line, f"column '{name}' is given twice.")
            elif any(row[index] for _, row in table.rows):
                message = f"column {index + 1} ('{heading}') is no question, so it is ignored."
                self.diagnostics.add(table.header_line, message, "warning")
        for name in (name for name in (STUDENT_COLUMN, FORM_COLUMN) if name not in indexes):
            self.diagnostics.add(table.header_line, f"there is no column '{name}'.")
        return indexes

    def mark_row(self, line: int, row: list[str]) -> Script:
        """Return the script in `row`. Raise FourfoldError if its form is unknown."""
        cells = {name: sanitize_line(row[index]) for name, index in self._indexes.items()}
        student_id = cells[STUDENT_COLUMN]
        with self.diagnostics.catch_errors(line):
            check_student_id(student_id, line, self._lines_by_id)
        form = self._find_form(cells[FORM_COLUMN])
        student = self._roster.get(normalize_student_id(student_id))
        name = cells.get(NAME_COLUMN) or (student.name if student else "")
        if self._roster and not (student and student.form == form.number):
            cause = f"was given form {student.form}" if student else "is not on the roster"
            self.diagnostics.add(line, f"student '{student_id}' {cause}.", "warning")
        student_id = student.id if student else student_id
        if not any(map(cells.get, self._columns)):
            message = f"student '{student_id}' has no responses, and so no grade."
            self.diagnostics.add(line, f"{message} For 0 points, enter - in each cell.", "warning")
            return Script(student_id, name, form, (), Fraction(0))
        columns = self._columns_by_form[form.number]
        if missing := [column for column in columns if column not in cells]:
            message = f"there is no column {format_list(missing)}.\nUse the forms' responses sheet."
            self.diagnostics.add(self._header_line, message)
            return Script(student_id, name, form, (), Fraction(0))
        filled = (column for column in self._columns if cells.get(column, "") not in BLANK_CELLS)
        if extra := [column for column in filled if column not in columns]:
            message = f"form {form.id} has no question {format_list(extra)}."
            self.diagnostics.add(line, f"{message}\nCheck the form, and this row's columns.")
        marks = tuple(self._mark_exercises(line, form, cells))
        total = sum((mark.points for exercise in marks for mark in exercise), Fraction(0))
        return Script(student_id, name, form, marks, total)

    def _mark_exercises(
        self, line: int, form: FormRecord, cells: Mapping[str, str]
    ) -> Iterator[tuple[Mark, ...]]:
        for exercise in form.exercises:
            marks = []
            for index, question in enumerate(exercise.marked_questions):
                texts = [cells[column] for column in list_question_columns(question)]
                response = f" ('{' | '.join(texts):.80}')" * any(texts)
                subject = f"question {question.label}{response}"
                try:
                    mark, warning = mark_question(exercise, index, texts, self._numbers)
                except FourfoldError as error:
                    self.diagnostics.add(line, f"{subject} {error.cause}\n{error.fix}")
                    continue
                marks.append(mark)
                if warning:
                    self.diagnostics.add(line, f"{subject} {warning}", "warning")
            yield tuple(marks)

    def _find_form(self, text: str) -> FormRecord:
        """Return the form with the id `text`. Its letters are required, as they catch a typo."""
        match = _FORM_ID.fullmatch(text.upper())
        if match and (form := self._forms.get(int(match[1]))):
            if form.id.endswith(f"-{match[2]}"):
                return form
            fix = f"Enter the whole id on the sheet. Form {form.number} of these is {form.id}."
        else:
            ids = [form.id for form in self._forms.values()]
            fix = suggest_closest(text, ids) or f"Enter the id on the sheet, such as {ids[0]}."
        raise FourfoldError(f"there is no form '{text}'.", fix)

    def check_class(self, scripts: list[Script]) -> None:
        """Report an empty sheet, students without a row, and questions that nobody answered."""
        line = self._header_line
        marks = [mark for script in scripts for exercise in script.marks for mark in exercise]
        if not marks:
            self.diagnostics.add(line, "there are no responses.\nFill in a row for each student.")
        if absent := [
            item.id for key, item in self._roster.items() if key not in self._lines_by_id
        ]:
            self.diagnostics.add(line, f"there is no row for {format_list(absent)}.", "warning")
        answer_counts: Counter[str] = Counter()
        for mark in marks:
            answer_counts[mark.question.label] += bool(mark.cells or mark.is_manual)
        if unanswered := [label for label, count in answer_counts.items() if not count]:
            message = (
                f"question {format_list(unanswered)} is blank for every student, and scores 0."
            )
            self.diagnostics.add(line, message, "warning")
