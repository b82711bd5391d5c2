"""The grade scale, and the table of grades."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from fourfold.build.targets.worksheets.responses_sheet import (
    FORM_COLUMN,
    NAME_COLUMN,
    STUDENT_COLUMN,
    sort_columns,
)
from fourfold.errors import FourfoldError
from fourfold.formatting import NumberFormat
from fourfold.grading.model import Script
from fourfold.render.spreadsheets import Cell, serialize_table

_SCALE_STEP = re.compile(r"\s*([^=]*[^=\s])\s*=\s*([0-9]{1,3}(?:[.,][0-9]{1,6})?)\s*%?\s*")


@dataclass(frozen=True)
class GradeScale:
    steps: tuple[tuple[Fraction, str], ...] = ()  # (lowest share, grade), highest first

    def get_grade(self, share: Fraction) -> str:
        """Return the grade for `share` of the points, or "" if there is no scale."""
        return next((grade for minimum, grade in self.steps if share >= minimum), "")


def parse_grade_scale(text: str) -> GradeScale:
    """Return the scale `text`, such as 'A=90,B=80,F=0', whose numbers are lowest percentages."""
    parts = text.split(";" if ";" in text else ",") if text else []
    matches = filter(None, map(_SCALE_STEP.fullmatch, parts))
    grades = {Fraction(match[2].replace(",", ".")) / 100: match[1] for match in matches}
    if parts and (len(grades) < len(parts) or min(grades) > 0 or max(grades) > 1):
        raise FourfoldError(
            f"'{text}' is not a grade scale.",
            "Give each grade its own lowest percentage, down to 0: --scale 'A=90,B=75,C=50,F=0'.",
        )
    return GradeScale(tuple(sorted(grades.items(), reverse=True)))


def create_grades_files(
    scripts: Sequence[Script], scale: GradeScale, number_format: NumberFormat
) -> dict[str, bytes]:
    """Return grades.csv and grades.xlsx. A cell is empty where a student has no such result."""
    rows: list[dict[str, Cell]] = []
    labels: set[str] = set()
    for script in scripts:
        points = {mark.question.label: mark.points for marks in script.marks for mark in marks}
        labels.update(points)
        row: dict[str, Cell] = {STUDENT_COLUMN: script.student, NAME_COLUMN: script.name}
        rows.append(row | {FORM_COLUMN: script.form.id} | points)
        if script.marks:
            rows[-1] |= {"total": script.total, "out of": Fraction(script.form.points)}
            rows[-1] |= {"percent": script.share * 100, "grade": scale.get_grade(script.share)}
    leading = [STUDENT_COLUMN, *[NAME_COLUMN] * any(script.name for script in scripts), FORM_COLUMN]
    results = ["total", "out of", "percent", *["grade"] * bool(scale.steps)]
    columns = [*leading, *results, *sort_columns(labels)]
    body = [[row.get(column, "") for column in columns] for row in rows]
    return serialize_table("grades", [columns, *body], number_format, len(leading))
