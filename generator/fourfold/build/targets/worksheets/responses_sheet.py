"""The columns that hold students' responses, and the empty sheet that has them."""

import re
from collections.abc import Iterable, Sequence

from fourfold.build.targets.worksheets.record import FormRecord, GridKey, QuestionRecord, Student
from fourfold.formatting import NumberFormat
from fourfold.render.spreadsheets import serialize_table

STUDENT_COLUMN, NAME_COLUMN, FORM_COLUMN = "student", "name", "form"
MAX_SPLIT_GRID_SIZE = 3  # the cells of a larger grid share one column


def list_question_columns(question: QuestionRecord) -> list[str]:
    """Return the label of `question`, or for a small grid a column per cell, such as '1a r2c1'."""
    if not isinstance(question.key, GridKey) or len(question.key.labels) > MAX_SPLIT_GRID_SIZE:
        return [question.label]
    positions = range(1, len(question.key.labels) + 1)
    return [f"{question.label} r{row}c{column}" for row in positions for column in positions]


def list_form_columns(form: FormRecord) -> list[str]:
    """Return the columns of the questions of `form`, in printed order."""
    return [
        column
        for exercise in form.exercises
        for question in exercise.marked_questions
        for column in list_question_columns(question)
    ]


def sort_columns(columns: Iterable[str]) -> list[str]:
    """Return the distinct `columns` in printed order: 2, 2a, 2a r1c1, 2b, 10."""

    def get_sort_key(column: str) -> tuple[int, int, str]:
        label = column.partition(" ")[0]
        return int(re.sub(r"\D", "", label)), len(label), column

    return sorted(set(columns), key=get_sort_key)


def create_responses_files(
    stem: str, forms: Sequence[FormRecord], students: Sequence[Student], number_format: NumberFormat
) -> dict[str, bytes]:
    """Return the empty responses sheet of `forms` as CSV and xlsx, with a row per student."""
    columns_by_form = [set(list_form_columns(form)) for form in forms]
    columns = sort_columns(column for names in columns_by_form for column in names)
    leading = [STUDENT_COLUMN, *[NAME_COLUMN] * bool(students), FORM_COLUMN]
    rows = [
        [item.id, item.name, forms[item.form - 1].id, *[""] * len(columns)] for item in students
    ]
    unused_cells = {
        (row_index, column_index)
        for row_index, student in enumerate(students, 1)
        for column_index, column in enumerate(columns, len(leading))
        if column not in columns_by_form[student.form - 1]
    }
    return serialize_table(
        stem, [[*leading, *columns], *rows], number_format, len(leading), unused_cells
    )
