"""Detects an answer that is printed in its question, as when a solution has lost its marker.

A count or a given value may be both stated and asked for: finding it in the text is a task.
"""

import re
from collections.abc import Container

from fourfold.course.expressions.display import MarkdownBlock, ValueFormatter, strip_formatting
from fourfold.course.expressions.scope import Interpolation
from fourfold.course.expressions.values import (
    TALLIES,
    Matrix,
    Measure,
    UnsuitableValuesError,
)
from fourfold.course.model import Grid
from fourfold.course.spec import QuestionSpec
from fourfold.formatting import NumberFormat

_ANY_FILTERS = re.compile(r"(?:\|(?:round|percent|fraction|equals|plain)(?:\(\d*\))?)+$")
_DECIMAL_FILTERS = re.compile(r"(?:\|(?:round|equals|plain)(?:\(\d*\))?)+$")
_ITEM_OR_LITERAL = re.compile(r"\w+\[.*\]|\(?[-\d.]+\)?")


def check_answer_not_shown(
    question: QuestionSpec,
    answer: object,
    shown: Interpolation,
    given_names: Container[str],
    number_format: NumberFormat,
) -> None:
    """Raise if `shown`, a part of the statement or of a prompt, reveals `answer` to `question`."""
    answer, value = strip_formatting(answer), shown.value
    if isinstance(value, MarkdownBlock):
        if value.worked_measure is None or value.worked_measure != answer:
            return
        alternative = ""
    elif isinstance(answer, Matrix):
        if not (
            isinstance(value, Grid) and _is_solved_grid(value, answer, question, number_format)
        ):
            return
        alternative = "The question draws a blank grid of its own."
    elif strip_formatting(value) == answer and _is_answer_expression(
        shown.source, question.answer[0], answer, given_names
    ):
        expression, pipe, filters = shown.source.partition("|")
        deliberate_form = f"({expression.strip()}) {pipe}{filters}".strip()
        alternative = f"If they are meant to see it, write {{{{ {deliberate_form} }}}}."
    else:
        return
    raise UnsuitableValuesError(
        f"this shows students the answer to “{question.prompt}”.",
        f"If it is part of the solution, put it in a '> [!solution]-' callout. {alternative}",
    )


def _normalize_expression(source: str) -> str:
    """Return `source` without whitespace or braces. Aliases stay: knowing one is a task."""
    return "".join(source.split()).removeprefix("{{").removesuffix("}}")


def _is_solved_grid(
    grid: Grid, matrix: Matrix, question: QuestionSpec, number_format: NumberFormat
) -> bool:
    """Return whether `grid` shows `matrix` in the layout asked for. Another layout is a task."""
    to_text = ValueFormatter(number_format).to_text
    cells = tuple(tuple(map(to_text, row)) for row in matrix.counts)
    return (grid.cells, grid.labels, grid.layout) == (cells, matrix.labels, question.layout)


def _is_answer_expression(
    shown: str, asked: str, answer: object, given_names: Container[str]
) -> bool:
    """Return whether the expression `shown` is `asked`, the answer's own, perhaps filtered."""
    shown, asked = _normalize_expression(shown), _normalize_expression(asked)
    if isinstance(answer, Measure):
        is_same = _ANY_FILTERS.sub("", shown) == _ANY_FILTERS.sub("", asked)
        return is_same and answer.key not in TALLIES
    # Rounding a number, or converting its fraction or percentage to a decimal, is a task too.
    if asked not in (shown, _DECIMAL_FILTERS.sub("", shown)):
        return False
    return not (asked in given_names or _ITEM_OR_LITERAL.fullmatch(asked))
