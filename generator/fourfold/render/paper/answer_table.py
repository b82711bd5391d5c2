"""The answers of all forms as a CSV table that is safe to open in a spreadsheet."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from fourfold.course.model import (
    ChoiceQuestion,
    GridQuestion,
    MatchingQuestion,
    NumberQuestion,
    Question,
    TextQuestion,
)
from fourfold.formatting import NumberFormat, format_letter
from fourfold.render.grid import CELL_NAMES
from fourfold.render.paper.exercises import ExerciseView
from fourfold.render.paper.model import SheetItem
from fourfold.render.paper.texts import TextRenderer
from fourfold.render.spreadsheets import escape_formulas, format_number_cell, serialize_csv
from fourfold.translation import gettext

type AnswerRow = tuple[str, ...]

_COLUMNS = (
    "form",
    "exercise",
    "part",
    "title",
    "question",
    "answer",
    "accept from",
    "accept to",
    "points",
)
_EXTRA_PLACES = 4  # in the bounds, so that they also decide a response with more decimals


def create_answer_rows(
    form_id: str, item: SheetItem, view: ExerciseView, renderer: TextRenderer
) -> Iterator[AnswerRow]:
    """Yield a row for each question of `item`, or a single row if it has no questions."""
    title = escape_formulas(view.title)
    for question, ask in zip(item.variant.questions, view.asks, strict=True):
        prompt, answer = escape_formulas(ask.plain_prompt), _format_answer(question, renderer)
        yield form_id, view.number, ask.part, title, prompt, *answer, str(ask.points)
    if not view.asks:
        note = escape_formulas(gettext("See the worked key."))
        yield form_id, view.number, "", title, "", note, "", "", str(view.points)


def serialize_answer_table(rows: Iterable[AnswerRow], number_format: NumberFormat) -> bytes:
    """Return `rows` as CSV, under their header."""
    return serialize_csv([_COLUMNS, *rows], number_format)


def _format_answer(question: Question, renderer: TextRenderer) -> tuple[str, str, str]:
    """Return the cells 'answer', 'accept from' and 'accept to'."""
    match question:
        case NumberQuestion():
            return _format_number_answer(question, renderer.context.number_format)
        case ChoiceQuestion(options=options):
            text = " ".join(format_letter(i) for i, option in enumerate(options) if option.correct)
        case MatchingQuestion(items=items):
            text = " ".join(format_letter(item.option_index) for item in items)
        case GridQuestion():
            text = _format_grid_answer(question)
        case TextQuestion():
            text = renderer.render_text(question.model_answer).text
        case _:
            assert_never(question)
    return escape_formulas(text), "", ""


def _format_number_answer(
    question: NumberQuestion, number_format: NumberFormat
) -> tuple[str, str, str]:
    """Return the value and its bounds."""
    if question.value is None or (bounds := question.compute_accepted_range()) is None:
        return escape_formulas(gettext("undefined")), "", ""
    places = question.places
    low, high = (format_number_cell(x, places + _EXTRA_PLACES, number_format) for x in bounds)
    return format_number_cell(question.value, places, number_format, keep_zeros=True), low, high


def _format_grid_answer(question: GridQuestion) -> str:
    """Return the counts by cell name for a binary matrix, and by row for any other."""
    labels, positive, counts = question.solved.labels, question.solved.positive, question.counts
    if positive is None or len(labels) != 2:
        rows = zip(labels, counts, strict=True)
        axis = question.solved.axes.rows if question.solved.axes else gettext("actual")
        return " | ".join(f"{axis} {label}: {' '.join(map(str, row))}" for label, row in rows)
    index = {True: positive, False: 1 - positive}
    return " | ".join(
        f"{gettext(name)} {counts[index[actual]][index[predicted]]}"
        for (actual, predicted), name in CELL_NAMES.items()
    )
