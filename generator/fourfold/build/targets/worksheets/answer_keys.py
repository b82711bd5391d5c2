"""Converts a rendered form to its entry in the record."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import assert_never

from fourfold.build.targets.worksheets.draws import list_printed_places
from fourfold.build.targets.worksheets.record import (
    AnswerKey,
    ChoiceKey,
    ExerciseDraw,
    ExerciseRecord,
    FormDraw,
    FormRecord,
    GridKey,
    MatchingKey,
    MatrixMistake,
    NumberKey,
    NumberMistake,
    QuestionRecord,
    TextKey,
)
from fourfold.course.model import (
    ChoiceQuestion,
    GridQuestion,
    Layout,
    MatchingQuestion,
    NumberQuestion,
    Question,
    TextQuestion,
)
from fourfold.formatting import format_letter
from fourfold.render.grid import get_display_order
from fourfold.render.paper.exercises import AnswerView, SolutionView
from fourfold.render.paper.model import PrintedExercise, SheetItem
from fourfold.render.paper.printed_text import extract_text
from fourfold.render.paper.sheets import SheetDocuments


def create_form_record(
    draw: FormDraw, items: Sequence[SheetItem], documents: SheetDocuments, layout: Layout
) -> FormRecord:
    """Return the record of the form `draw`, whose `items` were rendered as `documents`."""
    rows = zip(items, draw.exercises, documents.printed, documents.solutions, strict=True)
    exercises = tuple(_create_exercise_record(*row, layout) for row in rows)
    return FormRecord(draw.number, documents.form_id, bool(draw.recovered_id), exercises)


def _create_exercise_record(
    item: SheetItem,
    draw: ExerciseDraw,
    printed: PrintedExercise,
    view: SolutionView,
    layout: Layout,
) -> ExerciseRecord:
    exercise = item.exercise
    questions = tuple(
        QuestionRecord(
            item.number + answer.ask.part, question.points, _create_key(question, answer, layout)
        )
        for question, answer in zip(item.variant.questions, view.answers, strict=True)
    )
    return ExerciseRecord(
        item.number,
        item.page_path,
        exercise.id,
        exercise.title,
        exercise.points,
        replace(draw, places=list_printed_places(item.variant)),
        printed,
        questions,
        extract_text(view.solution),
    )


def _create_key(question: Question, answer: AnswerView, layout: Layout) -> AnswerKey:
    match question:
        case NumberQuestion():
            mistakes = tuple(
                NumberMistake(
                    _format_exact(mistake.value), str(mistake.tolerance), mistake.feedback
                )
                for mistake in question.mistakes
            )
            value, tolerance = _format_exact(question.value), str(question.tolerance)
            return NumberKey("number", value, tolerance, question.display, mistakes)
        case ChoiceQuestion():
            options = {format_letter(i): option for i, option in enumerate(question.options)}
            return ChoiceKey(
                "choice",
                tuple(letter for letter, option in options.items() if option.correct),
                question.multiple,
                {letter: option.feedback for letter, option in options.items() if option.feedback},
                question.is_true_false,
            )
        case MatchingQuestion(items=items):
            return MatchingKey(
                "matching",
                tuple(format_letter(item.option_index) for item in items),
                len(question.options),
                tuple(item.feedback for item in items),
            )
        case GridQuestion(solved=grid):
            wrong = tuple(MatrixMistake(m.counts, m.feedback) for m in question.mistakes)
            order = get_display_order(len(grid.labels), grid.positive, grid.layout or layout)
            return GridKey("grid", grid.labels, grid.positive, question.counts, wrong, tuple(order))
        case TextQuestion():
            return TextKey("text", question.accepted, extract_text(answer.html))
        case _:
            assert_never(question)


def _format_exact(value: Fraction | None) -> str | None:
    return None if value is None else str(value)
