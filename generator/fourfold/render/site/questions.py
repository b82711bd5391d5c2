"""Renders questions for the site, with the keys that site/answers.js grades against."""

import json
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, assert_never

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup, escape

from fourfold.course.expressions.display import to_float
from fourfold.course.model import (
    ChoiceQuestion,
    Counts,
    GridQuestion,
    MatchingQuestion,
    NumberQuestion,
    Question,
    TextQuestion,
)
from fourfold.formatting import capitalize_first, format_letter
from fourfold.render.fragments import FragmentRenderer
from fourfold.translation import gettext, ngettext

_CELL_INPUT = Markup('<input name="{}" inputmode="numeric" autocomplete="off" aria-label="{}">')
_MATCHING_FIELDS = Markup('<div class="matching"><div>{}</div><ol type="A">{}</ol></div>')
_MATCHING_ITEM = Markup(
    '<label><select name="answer"><option value=""></option>{}</select> <span>{}</span></label>'
)
_UNDEFINED_RATIO = 0, 0
_KEY_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class QuestionView(NamedTuple):
    """A question in site/exercise.html, which unpacks it by position."""

    kind: Literal["number", "words", "radio", "checkbox", "matching", "grid", "text"]
    answer: Markup
    key: Markup = Markup()  # JSON, for a single-quoted attribute; empty if ungraded
    advice: str = ""
    options: tuple[Markup, ...] = ()
    grid: str = ""  # the inputs of a grid or matching question


@dataclass
class QuestionRenderer:
    """Renders one page's questions. Feedback repeats, so keys refer to it by index in a table."""

    fragments: FragmentRenderer
    _text_indexes: dict[str, int] = field(default_factory=dict)

    def render_question(self, question: Question) -> QuestionView:
        """Return the template data of `question`."""
        match question:
            case NumberQuestion():
                return self._render_number_question(question)
            case ChoiceQuestion():
                return self._render_choice_question(question)
            case MatchingQuestion():
                return self._render_matching_question(question)
            case GridQuestion():
                return self._render_grid_question(question)
            case TextQuestion():
                return self._render_text_question(question)
            case _:
                assert_never(question)

    def render_without_key(self, question: Question) -> QuestionView:
        """Return the template data of `question` with no answer, and add no text to the table."""
        view = QuestionRenderer(self.fragments).render_question(question)
        return view._replace(answer=Markup(), key=Markup())

    def render_text_table(self) -> str:
        """Return a JSON script element with the texts that the keys refer to, or "" if none."""
        if not self._text_indexes:
            return ""
        texts = htmlsafe_json_dumps(list(self._text_indexes))
        return f'\n<script type="application/json" id="ff-feedback">{texts}</script>'

    def _intern_text(self, text: str) -> int:
        """Return the index of `text` in the page's table, adding it if it is new."""
        return self._text_indexes.setdefault(text, len(self._text_indexes))

    def _render_number_question(self, question: NumberQuestion) -> QuestionView:
        value, tolerance = question.value, question.tolerance
        mistakes = [  # text index, numerator, denominator, and tolerance if it is not the answer's
            (
                self._intern_text(feedback),
                *(_UNDEFINED_RATIO if mistaken is None else mistaken.as_integer_ratio()),
                *(() if own_tolerance is tolerance else (to_float(own_tolerance),)),
            )
            for mistaken, own_tolerance, feedback in question.mistakes
        ]
        expected = None if value is None else to_float(value), to_float(tolerance)
        key = _encode_key(right=expected, places=question.places, mistakes=mistakes)
        advice = (
            ngettext("to {count} decimal place", "to {count} decimal places", question.places)
            if question.places
            else ""
        )
        return QuestionView("number", escape(question.display), key, advice)

    def _render_choice_question(self, question: ChoiceQuestion) -> QuestionView:
        options = question.options
        labels = [self.fragments.render_inline(option.text) for option in options]
        correct_labels = (
            label for label, option in zip(labels, options, strict=True) if option.correct
        )
        option_keys = [(self._intern_text(option.feedback), option.correct) for option in options]
        return QuestionView(
            "checkbox" if question.multiple else "radio",
            Markup("; ").join(correct_labels),
            _encode_key(options=option_keys),
            gettext("tick all that apply") if question.multiple else "",
            tuple(labels),
        )

    def _render_matching_question(self, question: MatchingQuestion) -> QuestionView:
        options = [self.fragments.render_inline(option) for option in question.options]
        letters = Markup().join(
            Markup('<option value="{}">{}</option>').format(index, format_letter(index))
            for index in range(len(options))
        )
        texts = [self.fragments.render_inline(item.text) for item in question.items]
        fields = _MATCHING_FIELDS.format(
            Markup().join(_MATCHING_ITEM.format(letters, text) for text in texts),
            Markup().join(map(Markup("<li>{}</li>").format, options)),
        )
        pairs = (
            Markup("{} → {}").format(text, options[item.option_index])
            for text, item in zip(texts, question.items, strict=True)
        )
        keys = [(self._intern_text(item.feedback), item.option_index) for item in question.items]
        answer = Markup("<br>").join(pairs)
        return QuestionView("matching", answer, _encode_key(items=keys), grid=fields)

    def _render_grid_question(self, question: GridQuestion) -> QuestionView:
        labels = question.blank.labels

        def render_cell(actual: int, predicted: int) -> str:
            """Return the cell's given text, or else an input named by its row-major index."""
            return question.blank.cells[actual][predicted] or _CELL_INPUT.format(
                actual * len(labels) + predicted,
                capitalize_first(question.blank.describe_cell(actual, predicted)),
            )

        mistakes = [
            (self._intern_text(mistake.feedback), _flatten_counts(mistake.counts))
            for mistake in question.mistakes
        ]
        return QuestionView(
            "grid",
            self.fragments.render_grid(question.solved),
            _encode_key(counts=_flatten_counts(question.counts), mistakes=mistakes),
            grid=self.fragments.render_grid(question.blank, render_cell),
        )

    def _render_text_question(self, question: TextQuestion) -> QuestionView:
        if not question.accepted:
            return QuestionView("text", self.fragments.render_block(question.model_answer))
        key = _encode_key(accepted=[*map(self._intern_text, question.accepted)])
        return QuestionView("words", self.fragments.render_inline(question.model_answer), key)


def _encode_key(**fields: object) -> Markup:
    """Return `fields` as compact JSON. They must hold no strings, which would need escaping."""
    return Markup(_KEY_ENCODER.encode(fields))


def _flatten_counts(counts: Counts) -> list[int]:
    """Return `counts` in row-major order."""
    return [count for row in counts for count in row]
