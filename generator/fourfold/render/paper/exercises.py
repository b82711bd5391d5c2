"""The template variables of an exercise: one view of its questions, and one of its answers.

A student's sheet receives only the `ExerciseView`, so no template can print an answer on it.
Projects override the templates, so the field names of these views are a public interface.
"""

from dataclasses import dataclass, replace
from typing import Literal, assert_never

from markupsafe import Markup

from fourfold.course.model import (
    LEVEL_NAMES,
    ChoiceQuestion,
    GridQuestion,
    MatchingQuestion,
    NumberQuestion,
    Question,
    RocFigure,
    Text,
    TextQuestion,
)
from fourfold.formatting import (
    NumberFormat,
    format_decimal,
    format_letter,
    measure_text_width,
)
from fourfold.render.paper.model import SheetItem
from fourfold.render.paper.texts import TextRenderer
from fourfold.translation import gettext, ngettext

type QuestionKind = Literal["number", "choice", "matching", "grid", "text"]

_MAX_OPTIONS_WIDTH = 70  # in characters, of all the options that share one line
_OPTION_LABEL_WIDTH = 6
_MAX_BRIEF_ANSWER_WIDTH = 26
_HEADING_SHIFT = 1
_MATCHING_AREA = Markup('<div class="matching"><div>{}</div><div>{}</div></div>')
_MATCHING_ITEM = Markup('<p><span class="blank"></span>{}. {}</p>')
_MATCHING_OPTION = Markup('<p><b class="letter">{}</b> {}</p>')


@dataclass(frozen=True)
class QuestionView:
    kind: QuestionKind
    part: str  # 'a'; empty for an exercise's only question
    prompt: Markup
    plain_prompt: str
    points: int
    note: str = ""  # how to answer
    options: tuple[tuple[str, Markup], ...] = ()  # (letter, text)
    multiple: bool = False
    one_line: bool = False  # the options fit on one line
    grid: str = ""  # the answer area of a grid or matching question
    lines: int = 0  # ruled lines for a text answer
    inline_note: str = ""  # `note` as it reads in parentheses after the prompt


@dataclass(frozen=True)
class ExerciseView:
    number: str
    title: str
    level: str
    points: int
    continues: str  # the number of the exercise that it builds on
    statement: Markup
    asks: tuple[QuestionView, ...]
    hints: tuple[Markup, ...]


@dataclass(frozen=True)
class AnswerView:
    ask: QuestionView
    html: Markup
    brief: bool = False  # it fits beside its prompt
    accepted: str = ""  # the range, if more than one rounded number is correct


@dataclass(frozen=True)
class SolutionView:
    posed: ExerciseView
    answers: tuple[AnswerView, ...]
    solution: Markup


def render_exercise(item: SheetItem, renderer: TextRenderer, with_hints: bool) -> ExerciseView:
    """Render the parts of `item` that a student sees."""
    exercise, variant = item.exercise, item.variant
    return ExerciseView(
        item.number,
        exercise.title,
        gettext(LEVEL_NAMES[exercise.level]),
        exercise.points,
        item.parent_number,
        renderer.render_block(variant.statement, _HEADING_SHIFT),
        tuple(
            _render_question(question, item.get_part_letter(index), renderer)
            for index, question in enumerate(variant.questions)
        ),
        tuple(renderer.render_block(hint) for hint in variant.hints) if with_hints else (),
    )


def render_solution(item: SheetItem, view: ExerciseView, renderer: TextRenderer) -> SolutionView:
    """Render the answers and the solution of `item`, whose questions are in `view`."""
    pairs = zip(item.variant.questions, view.asks, strict=True)
    statement = view.statement
    for embed in item.variant.statement.embeds:
        if isinstance(embed, RocFigure) and not (embed.curves or embed.points):
            statement = statement.replace(renderer.render_embed(embed), "")  # blank axes
    return SolutionView(
        replace(view, statement=statement),
        tuple(_render_answer(question, ask, renderer) for question, ask in pairs),
        renderer.render_block(item.variant.solution or Text(""), _HEADING_SHIFT),
    )


def _render_question(question: Question, part: str, renderer: TextRenderer) -> QuestionView:
    prompt = renderer.render_text(question.prompt, inline=True)
    common = part, Markup(prompt.html), prompt.text, question.points
    match question:
        case NumberQuestion(places=places):
            note = (
                ngettext("{count} decimal place", "{count} decimal places", places)
                if places
                else ""
            )
            return QuestionView("number", *common, note, inline_note=note)
        case GridQuestion():
            return QuestionView("grid", *common, grid=renderer.render_embed(question.blank))
        case ChoiceQuestion():
            texts = [option.text for option in question.options]
            note, inline_note = (
                (gettext("Tick all that apply."), gettext("tick all that apply"))
                if question.multiple
                else (gettext("Tick one."), gettext("tick one"))
            )
            width = sum(measure_text_width(text.markdown) + _OPTION_LABEL_WIDTH for text in texts)
            return QuestionView(
                "choice",
                *common,
                note="" if note in prompt.text else note,
                inline_note=inline_note,
                options=tuple(
                    (format_letter(index), renderer.render_inline(text))
                    for index, text in enumerate(texts)
                ),
                multiple=question.multiple,
                one_line=width <= _MAX_OPTIONS_WIDTH,
            )
        case MatchingQuestion():
            area = _render_matching_area(question, renderer)
            return QuestionView(
                "matching",
                *common,
                gettext("Write a letter in each box."),
                grid=area,
                inline_note=gettext("write a letter in each box"),
            )
        case TextQuestion():
            return QuestionView("text", *common, lines=question.space)
        case _:
            assert_never(question)


def _render_matching_area(question: MatchingQuestion, renderer: TextRenderer) -> Markup:
    """Return the numbered items, each with a box, beside the lettered options."""
    items = (
        _MATCHING_ITEM.format(number, renderer.render_inline(item.text))
        for number, item in enumerate(question.items, 1)
    )
    options = (
        _MATCHING_OPTION.format(format_letter(index), renderer.render_inline(option))
        for index, option in enumerate(question.options)
    )
    return _MATCHING_AREA.format(Markup().join(items), Markup().join(options))


def _render_answer(question: Question, view: QuestionView, renderer: TextRenderer) -> AnswerView:
    match question:
        case NumberQuestion(display=display):
            accepted = _format_accepted_range(question, renderer.context.number_format)
            is_brief = len(display) <= _MAX_BRIEF_ANSWER_WIDTH
            return AnswerView(view, Markup.escape(display), is_brief, accepted)
        case GridQuestion():
            return AnswerView(view, renderer.render_embed(question.solved))
        case ChoiceQuestion():
            correct = [
                Markup("<b>{}</b>\u2002{}").format(letter, text)
                for option, (letter, text) in zip(question.options, view.options, strict=True)
                if option.correct
            ]
            html = Markup("<br>").join(correct) or Markup.escape(gettext("None of them"))
            width = measure_text_width(html) - len("<b></b>")
            return AnswerView(view, html, len(correct) < 2 and width <= _MAX_BRIEF_ANSWER_WIDTH)
        case MatchingQuestion():
            rows = (
                Markup("{}.\u2002<b>{}</b>\u2002{} → {}").format(
                    number,
                    format_letter(item.option_index),
                    renderer.render_inline(item.text),
                    renderer.render_inline(question.options[item.option_index]),
                )
                for number, item in enumerate(question.items, 1)
            )
            return AnswerView(view, Markup("<br>").join(rows))
        case TextQuestion():
            return AnswerView(view, renderer.render_block(question.model_answer))
        case _:
            assert_never(question)


def _format_accepted_range(question: NumberQuestion, number_format: NumberFormat) -> str:
    """Return 'accept LOW to HIGH', or "" if only one rounded number is correct."""
    bounds = question.compute_accepted_range(question.places)
    if bounds is None or bounds[0] >= bounds[1]:
        return ""
    low, high = (number_format.localize(format_decimal(bound, question.places)) for bound in bounds)
    return gettext("accept {low} to {high}", low=low, high=high)
