"""Converts a page's exercises and cards to the model that every export format starts from."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache
from html import unescape
from math import ceil
from typing import assert_never

from markupsafe import Markup

from fourfold.course.model import (
    Card,
    ChoiceQuestion,
    Embed,
    Exercise,
    Grid,
    GridQuestion,
    MatchingQuestion,
    NumberQuestion,
    Page,
    Question,
    Text,
    TextQuestion,
    Variant,
)
from fourfold.course.questions.mistakes import find_near_misses
from fourfold.diagnostics import Diagnostic
from fourfold.export.model import (
    UNDEFINED_CODE,
    ChoiceOption,
    ChoicePart,
    EssayPart,
    ExportedPage,
    ExportedVariant,
    Flashcard,
    GridPart,
    MatchingPart,
    NumberPart,
    NumericRange,
    Part,
    QuestionPool,
    WordPart,
)
from fourfold.export.portable_html import Images, escape_text, make_portable
from fourfold.formatting import NumberFormat, format_decimal, format_letter
from fourfold.markup.syntax import escape_markdown
from fourfold.render.fragments import FragmentRenderer
from fourfold.translation import gettext

_EXTRA_PLACES = 5  # written to the export beyond those that the question asks for
_BLANK_CELL = "<input>"
_DEFAULT_ESSAY_LINES = 10
_UNESCAPABLE_IN_GAP = re.compile(r"[~\\]|&$")  # a Moodle cloze gap cannot contain these
_NOT_PLAIN_TEXT = re.compile(r"[<\\]|&lt;|^$")  # a tag, TeX, or what a quiz would take for a tag
_COMPOUND_HYPHEN = re.compile(r"(?<=[^\W\d]{2})-(?=[^\W\d]{2})")
_TO_KEYBOARD_CHARACTERS = str.maketrans("−–’", "--'")


def convert_page(
    page: Page,
    variants: Mapping[str, Sequence[Variant]],
    cards: Sequence[Card],
    renderer: FragmentRenderer,
    number_format: NumberFormat,
) -> ExportedPage:
    """Convert `cards` and the exercises of `page` whose ids are keys of `variants`.

    `variants` must include every exercise that one of them builds on.
    """
    quiz, deck = _Converter(renderer, number_format), _Converter(renderer, number_format)
    pools = tuple(
        quiz.create_pool(exercise, page.list_ancestors(exercise), variants)
        for exercise in page.exercises
        if exercise.id in variants
    )
    flashcards = tuple(
        Flashcard(card.id, deck.render_inline(card.front), deck.render_block(card.back))
        for card in cards
    )
    problems = tuple(dict.fromkeys((*renderer.problems, *_check_card_ids(page, cards))))
    return ExportedPage(
        page.path, page.title, pools, flashcards, quiz.images, deck.images, problems, page.language
    )


def _check_card_ids(page: Page, cards: Sequence[Card]) -> Iterator[Diagnostic]:
    """Yield a warning for each of `cards` whose id is derived from its question text."""
    lines = re.split(r"\r\n?|\n", page.source)
    for card in cards:
        if f"#{card.id}" not in lines[card.line - 1]:
            message = (
                "this card has no id, so rewording its question would add a second card in Anki.\n"
                f"End the line with {{#{card.id}}}."
            )
            yield Diagnostic(page.path, card.line, message, severity="warning")


class _Converter:
    """Renders texts as portable HTML, and collects their images in `images`."""

    def __init__(self, renderer: FragmentRenderer, number_format: NumberFormat) -> None:
        self.images: Images = {}
        self._renderer, self._number_format = renderer, number_format
        # Most prompts, hints and options are the same in every variant.
        self.render_block = cache(
            lambda text: self._make_portable(renderer.render_block(text, heading_shift=1))
        )
        self.render_inline = cache(lambda text: self._make_portable(renderer.render_inline(text)))

    def create_pool(
        self,
        exercise: Exercise,
        ancestors: Sequence[Exercise],
        variants: Mapping[str, Sequence[Variant]],
    ) -> QuestionPool:
        """Return the distinct variants of `exercise`, each with the statements of `ancestors`."""
        essay_indexes = _find_unescapable_words(variants[exercise.id])
        converted = (
            self._convert_variant(
                exercise,
                variant,
                [(parent, variants[parent.id][index * parent.varies]) for parent in ancestors],
                essay_indexes,
            )
            for index, variant in enumerate(variants[exercise.id])
        )
        return QuestionPool(
            exercise.id,
            exercise.line,
            title=f"{exercise.number} {exercise.title}",
            tags=tuple(dict.fromkeys((f"level-{exercise.level}", *exercise.tags))),
            variants=tuple(dict.fromkeys(converted)),
            is_published=exercise.solutions and not (exercise.varies or exercise.exam_only),
        )

    def _convert_variant(
        self,
        exercise: Exercise,
        variant: Variant,
        ancestors: Sequence[tuple[Exercise, Variant]],
        essay_indexes: Collection[int],
    ) -> ExportedVariant:
        statement, shown_embeds = self.render_block(variant.statement), variant.statement.embeds
        for ancestor, ancestor_variant in reversed(ancestors):
            text = _remove_repeated_embeds(ancestor_variant.statement, shown_embeds)
            html = self._renderer.render_block(text, heading_shift=1)
            statement = self._make_portable(_render_ancestor_callout(ancestor, html)) + statement
            shown_embeds += ancestor_variant.statement.embeds
        parts = tuple(
            self._convert_question(question, as_essay=index in essay_indexes)
            for index, question in enumerate(variant.questions)
        )
        return ExportedVariant(
            statement,
            parts or (EssayPart("", exercise.points or 1, _DEFAULT_ESSAY_LINES, ""),),
            tuple(map(self.render_block, variant.hints)),
            self.render_block(variant.solution or Text("")),
            self._number_format,
        )

    def _convert_question(self, question: Question, as_essay: bool) -> Part:
        """Return `question` as a part. With `as_essay`, a word answer is graded manually."""
        prompt, points = self.render_inline(question.prompt), question.points
        match question:
            case NumberQuestion():
                return self._convert_number(prompt, question)
            case GridQuestion():
                return self._convert_grid(prompt, question)
            case ChoiceQuestion():
                options = tuple(
                    ChoiceOption(
                        self.render_inline(option.text),
                        option.correct,
                        escape_text(option.feedback),
                    )
                    for option in question.options
                )
                key = "; ".join(option.text for option in options if option.correct)
                return ChoicePart(
                    prompt,
                    points,
                    options,
                    question.multiple,
                    f"<p>{key}</p>",
                    question.is_true_false,
                )
            case MatchingQuestion():
                return self._convert_matching(prompt, question)
            case TextQuestion():
                key = self.render_block(question.model_answer)
                if question.accepted and not as_essay:
                    spellings = tuple(dict.fromkeys(_expand_spellings(question.accepted)))
                    return WordPart(prompt, points, spellings, key)
                return EssayPart(prompt, points, question.space, key)
            case _:
                assert_never(question)

    def _convert_matching(self, prompt: str, question: MatchingQuestion) -> MatchingPart:
        options = [self.render_inline(option) for option in question.options]
        items = tuple((self.render_inline(item.text), item.option_index) for item in question.items)
        labels, legend = tuple(map(unescape, options)), ""
        if any(map(_NOT_PLAIN_TEXT.search, options)):
            labels = tuple(map(format_letter, range(len(options))))
            rows = map("<strong>{}</strong> {}".format, labels, options, strict=True)
            legend = f"<p>{'<br>'.join(rows)}</p>"
        feedback = "".join(
            f"<li>{text}: {escape_text(item.feedback)}</li>"
            for (text, _), item in zip(items, question.items, strict=True)
            if item.feedback
        )
        key = "<br>".join(f"{text} → {options[index]}" for text, index in items)
        feedback = feedback and f"<ul>{feedback}</ul>"
        return MatchingPart(
            prompt, question.points, items, labels, legend, feedback, f"<p>{key}</p>"
        )

    def _convert_number(self, prompt: str, question: NumberQuestion) -> NumberPart:
        places = question.places
        mistakes = tuple(
            create_range(
                mistake.value, mistake.tolerance, places, self._number_format, mistake.feedback
            )
            for mistake in (*question.mistakes, *find_near_misses(question))
        )
        correct = create_range(question.value, question.tolerance, places, self._number_format)
        key = f"<p>{escape_text(question.display)}</p>"
        return NumberPart(prompt, question.points, places, correct, mistakes, key)

    def _convert_grid(self, prompt: str, question: GridQuestion) -> GridPart:
        blanks = []  # (actual, predicted) in reading order, which depends on the layout

        def render_cell(actual: int, predicted: int) -> str:
            if given := question.blank.cells[actual][predicted]:
                return given
            blanks.append((actual, predicted))
            return Markup(_BLANK_CELL)

        html = self._make_portable(self._renderer.render_grid(question.blank, render_cell))
        cell_points = question.points / len(blanks)
        cells = tuple(self._convert_cell(question, *blank, cell_points) for blank in blanks)
        mistakes = tuple(
            (
                tuple(mistake.counts[actual][predicted] for actual, predicted in blanks),
                escape_text(mistake.feedback),
            )
            for mistake in question.mistakes
        )
        key = self._make_portable(self._renderer.render_grid(question.solved))
        segments = tuple(html.split(_BLANK_CELL))
        return GridPart(prompt, question.points, segments, cells, mistakes, key)

    def _convert_cell(
        self, question: GridQuestion, actual: int, predicted: int, points: float
    ) -> NumberPart:
        """Return the cell of `question` in row `actual` and column `predicted` as a number."""
        count = question.counts[actual][predicted]
        feedback_by_count = {count: ""}
        for mistake in question.mistakes:
            feedback_by_count.setdefault(mistake.counts[actual][predicted], mistake.feedback)
        correct, *mistakes = (
            create_range(Fraction(value), Fraction(0), 0, self._number_format, feedback)
            for value, feedback in feedback_by_count.items()
        )
        prompt = escape_text(question.blank.describe_cell(actual, predicted))
        return NumberPart(prompt, points, 0, correct, tuple(mistakes), f"<p>{correct.display}</p>")

    def _make_portable(self, html: str) -> str:
        return make_portable(str(html), self.images)


def _find_unescapable_words(variants: Sequence[Variant]) -> set[int]:
    """Return the index of each question with a spelling that no cloze gap holds, in any variant."""
    return {
        index
        for variant in variants
        for index, question in enumerate(variant.questions)
        if isinstance(question, TextQuestion)
        and any(map(_UNESCAPABLE_IN_GAP.search, question.accepted))
    }


def _expand_spellings(accepted: Sequence[str]) -> Iterator[str]:
    """Yield `accepted` and their keyboard equivalents, since quiz systems ignore only case."""
    for spelling in accepted:
        yield spelling
        typed = " ".join(spelling.translate(_TO_KEYBOARD_CHARACTERS).split())
        for form in (typed, _COMPOUND_HYPHEN.sub(" ", typed)):
            yield from filter(None, (form, form.replace("'", "’"), form.rstrip(".")))


def _remove_repeated_embeds(text: Text, shown_later: Sequence[Embed]) -> Text:
    """Return `text` with a cross-reference in place of each embed that is in `shown_later`."""

    def replace_embed(embed: Embed) -> str | None:
        if embed not in shown_later:
            return None
        if isinstance(embed, Grid):
            return escape_markdown(gettext("(The matrix is below.)"))
        return escape_markdown(gettext("(The figure is below.)"))

    return text.replace_embeds(replace_embed)


def _render_ancestor_callout(ancestor: Exercise, statement: Markup) -> Markup:
    title = gettext("From exercise {number}: {title}", number=ancestor.number, title=ancestor.title)
    return Markup('<div class="callout"><p class="callout-title">{}</p>{}</div>').format(
        title, statement
    )


def create_range(
    value: Fraction | None,
    tolerance: Fraction,
    places: int,
    number_format: NumberFormat,
    feedback: str = "",
) -> NumericRange:
    """Return a decimal range that covers `value` ± `tolerance`. None is the undefined answer."""
    if value is None:
        return NumericRange(
            UNDEFINED_CODE, "0", escape_text(gettext("undefined")), escape_text(feedback)
        )
    digits = places + _EXTRA_PLACES
    center = round(value * 10**digits)
    # The rounding error of the center is added, so that both bounds stay inside the range.
    radius = ceil(tolerance * 10**digits + abs(value * 10**digits - center))
    center_text, radius_text = (
        f"{Decimal(f'{scaled}e-{digits}'):f}".rstrip("0").rstrip(".") for scaled in (center, radius)
    )
    display = number_format.localize(format_decimal(value, places))
    return NumericRange(center_text, radius_text, display, escape_text(feedback))
