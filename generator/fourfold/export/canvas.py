"""QTI 1.2 for Canvas: a quiz for each page, with a question group for each part or grid cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from math import ceil
from typing import assert_never

from fourfold.diagnostics import Diagnostic, DiagnosticCollector
from fourfold.export.instructions import (
    render_context,
    render_general_feedback,
    render_prompt,
    render_standalone_prompt,
)
from fourfold.export.model import (
    ChoicePart,
    EssayPart,
    ExportedPage,
    ExportedVariant,
    GridPart,
    MatchingPart,
    NumberPart,
    NumericRange,
    QuestionPool,
    WordPart,
    compute_opaque_id,
)
from fourfold.export.portable_html import (
    compact_tables,
    escape_text,
    resolve_image_urls,
    truncate_html,
    use_dollar_delimiters,
)
from fourfold.export.serialization import create_zip, render_xml
from fourfold.formatting import NumberFormat, format_decimal
from fourfold.translation import escape_message, gettext, use_language

type _ItemPart = NumberPart | ChoicePart | MatchingPart | WordPart | EssayPart

_IMAGE_DIRECTORY = "images/"
_MAX_PLACES = 4  # Classic Quizzes rounds a response to this many decimal places
_MAX_CELL_COUNT = 25  # a larger grid is one essay, not one item per cell
_MAX_TITLE_LENGTH = 200  # Canvas stores 255 characters
# Canvas's limits are 16,384 and 5,120 characters. The margin allows for the URLs that it rewrites.
_MAX_TEXT_LENGTH, _MAX_FEEDBACK_LENGTH = 16_000, 5_000


@dataclass(frozen=True)
class _Item:
    text: str
    part: _ItemPart
    general_feedback: str

    @property
    def kind(self) -> str:
        """Canvas's name for the question type."""
        match self.part:
            case MatchingPart():
                return "matching_question"
            case ChoicePart(is_true_false=True):
                return "true_false_question"
            case ChoicePart(multiple=multiple):
                return "multiple_answers_question" if multiple else "multiple_choice_question"
            case WordPart():
                return "short_answer_question"
            case NumberPart():
                return "numerical_question"
            case EssayPart():
                return "essay_question"
            case _:
                assert_never(self.part)

    @property
    def incorrect_feedback(self) -> str:
        """The known mistakes as a list, since Canvas gives credit for any number in a condition."""
        if isinstance(self.part, MatchingPart):
            return self.part.incorrect_feedback
        if not isinstance(self.part, NumberPart):
            return ""
        correct = self.part.correct
        list_items = "".join(
            f"<li>{_describe_mistake(mistake)}</li>"
            for mistake in self.part.mistakes
            # A near-miss range adjoins the correct one, and has no single number to name.
            if abs(Decimal(mistake.center) - Decimal(correct.center))
            > Decimal(mistake.tolerance) + Decimal(correct.tolerance)
        )
        return list_items and f"<ul>{list_items}</ul>"


def _describe_mistake(mistake: NumericRange) -> str:
    message = gettext("If you answered {answer}: {feedback}")
    return escape_message(message, escape_text, answer=mistake.display, feedback=mistake.feedback)


@dataclass(frozen=True)
class _Group:
    id: str
    title: str
    points: float
    items: list[_Item]


def create_canvas_zip(
    course_title: str, pages: Sequence[ExportedPage]
) -> tuple[bytes, tuple[Diagnostic, ...]]:
    """Return the QTI package of `pages`, and a diagnostic for each text that is too long for it."""
    quizzes = {f"q{compute_opaque_id(course_title, page.path)}": page for page in pages}
    images = {
        _IMAGE_DIRECTORY + name: image for page in pages for name, image in page.quiz_images.items()
    }
    manifest_id = compute_opaque_id(course_title)
    manifest = render_xml("canvas-manifest.xml", id=manifest_id, quizzes=quizzes, images=images)
    files = {"imsmanifest.xml": manifest}
    diagnostics: list[Diagnostic] = []
    for quiz_id, page in quizzes.items():
        collector = DiagnosticCollector(page.path)
        with use_language(page.language):
            files |= _render_quiz(quiz_id, page, collector)
        diagnostics += collector.get_sorted()
    return create_zip(files | images), tuple(diagnostics)


def _render_quiz(
    quiz_id: str, page: ExportedPage, collector: DiagnosticCollector
) -> dict[str, bytes]:
    """Return the two files of the quiz of `page`, by their paths in the package."""
    groups = []
    for pool in page.pools:
        groups += (pool_groups := list(_create_groups(pool, quiz_id)))
        _check_lengths(pool, pool_groups, collector)
    title = page.title[:_MAX_TITLE_LENGTH]
    quiz = render_xml(
        "canvas-quiz.xml",
        id=quiz_id,
        title=title,
        groups=groups,
        convert_text=lambda html: _convert_html(html, _MAX_TEXT_LENGTH),
        convert_feedback=_convert_feedback,
        compute_bounds=_compute_bounds,
    )
    points = round(sum(group.points for group in groups), 2)
    metadata = render_xml("canvas-meta.xml", id=quiz_id, title=title, points=points)
    return {f"{quiz_id}/{quiz_id}.xml": quiz, f"{quiz_id}/assessment_meta.xml": metadata}


def _convert_html(html: str, max_length: int) -> str:
    """Return portable `html` in Canvas's dialect, with compact tables if over `max_length`."""
    html = resolve_image_urls(html, f"%24IMS-CC-FILEBASE%24/{_IMAGE_DIRECTORY}")
    html = use_dollar_delimiters(html)  # \[ alone does not make Canvas load MathJax
    return html if len(html) <= max_length else compact_tables(html)


def _convert_feedback(html: str) -> str:
    """Return `html` as by `_convert_html`, cut between elements if it is still too long."""
    html = _convert_html(html, _MAX_FEEDBACK_LENGTH)
    if len(html) <= _MAX_FEEDBACK_LENGTH:
        return html
    note = _render_truncation_note()
    return truncate_html(html, _MAX_FEEDBACK_LENGTH - len(note)) + note


def _render_truncation_note() -> str:
    note = gettext("The rest is too long to show here. Ask your instructor for it.")
    return f"<p>{escape_text(note)}</p>"


def _check_lengths(
    pool: QuestionPool, groups: Sequence[_Group], collector: DiagnosticCollector
) -> None:
    """Add an error if a question of `pool` is too long, and a warning if its feedback is cut."""
    for item in (item for group in groups for item in group.items):
        if len(_convert_html(item.text, _MAX_TEXT_LENGTH)) > _MAX_TEXT_LENGTH:
            collector.add(
                pool.line,
                f"'{pool.title}' has over {_MAX_TEXT_LENGTH:,} characters of HTML, and Canvas "
                "would replace it with an error message.\nShorten it, or do not export it.",
            )
        options = item.part.options if isinstance(item.part, ChoicePart) else ()
        texts = item.general_feedback, item.incorrect_feedback, *(o.feedback for o in options)
        if any(_convert_feedback(text).endswith(_render_truncation_note()) for text in texts):
            collector.add(
                pool.line,
                f"the feedback of '{pool.title}' has over {_MAX_FEEDBACK_LENGTH:,} characters of "
                "HTML, so Canvas gets only its beginning.\nShorten the solution.",
                "warning",
            )


def _compute_bounds(accepted: NumericRange) -> tuple[str, str]:
    """Return the lower and upper bound of `accepted` as decimals."""
    center, tolerance = Decimal(accepted.center), Decimal(accepted.tolerance)
    return f"{center - tolerance:f}", f"{center + tolerance:f}"


def _create_groups(pool: QuestionPool, quiz_id: str) -> Iterator[_Group]:
    """Yield a group for each part or grid cell of `pool`, with one item per distinct variant."""
    for part_index in range(len(pool.variants[0].parts)):
        title = pool.format_part_title(part_index)[:_MAX_TITLE_LENGTH]
        items_by_variant = [_create_items(variant, part_index) for variant in pool.variants]
        for cell_index, items in enumerate(zip(*items_by_variant, strict=True)):
            yield _Group(
                f"g{compute_opaque_id(quiz_id, pool.id, part_index, cell_index)}",
                gettext("{title}, cell {number}", title=title, number=cell_index + 1)
                if len(items_by_variant[0]) > 1
                else title,
                items[0].part.points,
                list(dict.fromkeys(items)),
            )


def _create_items(variant: ExportedVariant, part_index: int) -> list[_Item]:
    """Return the items of one part. A grid has one per cell, as an item takes a single number.

    Canvas draws from each group independently, so every item repeats the statement.
    """
    part, context = variant.parts[part_index], render_context(variant, part_index)
    feedback = render_general_feedback(variant, [part])
    if isinstance(part, GridPart) and len(part.cells) > _MAX_CELL_COUNT:
        context += part.fill_cells([""] * len(part.cells))
        part = part.convert_to_essay()
    if isinstance(part, NumberPart) and part.places > _MAX_PLACES:
        part = _scale_number(part, variant.number_format)
    if not isinstance(part, GridPart):
        return [
            _Item(context + render_standalone_prompt(part, variant.number_format), part, feedback)
        ]
    items = []
    for index, cell in enumerate(part.cells):
        grid = part.fill_cells("<strong>?</strong>" * (i == index) for i in range(len(part.cells)))
        # Hundredths of a point that add up to the grid's points.
        points = round(round(cell.points * (index + 1), 2) - round(cell.points * index, 2), 2)
        message = gettext("Give only the cell marked ? ({cell}).")
        asked = replace(
            cell, prompt=escape_message(message, escape_text, cell=cell.prompt), points=points
        )
        prompt = render_standalone_prompt(asked, variant.number_format)
        items.append(_Item(context + render_prompt(part.prompt) + grid + prompt, asked, feedback))
    return items


def _scale_number(part: NumberPart, number_format: NumberFormat) -> NumberPart:
    """Return `part` multiplied by the power of 1,000 that brings it within `_MAX_PLACES`."""
    exponent = 3 * ceil((part.places - _MAX_PLACES) / 3)

    def scale_range(answer: NumericRange) -> NumericRange:
        if answer.display == escape_text(gettext("undefined")):
            return answer
        center = Decimal(answer.center).scaleb(exponent)
        tolerance = Decimal(answer.tolerance).scaleb(exponent)
        display = number_format.localize(format_decimal(Fraction(center), part.places - exponent))
        return NumericRange(f"{center:f}", f"{tolerance:f}", display, answer.feedback)

    factor = number_format.localize(format_decimal(10**exponent, 0))
    instruction = gettext("Multiply your answer by {factor}, and type the result.", factor=factor)
    return replace(
        part,
        prompt=f"{part.prompt}<br>{escape_text(instruction)}",
        places=part.places - exponent,
        correct=scale_range(part.correct),
        mistakes=tuple(map(scale_range, part.mistakes)),
    )
