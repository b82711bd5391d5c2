"""Moodle's cloze syntax: the parts of an exercise as gaps in one question.

Moodle sets a cloze question's mark to the sum of its gaps' weights, which must be integers. So the
weights of a part's gaps always add up to that part's points.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape
from itertools import batched, chain
from math import gcd
from typing import assert_never

from fourfold.export.instructions import (
    describe_answer_format,
    format_number_instruction,
    render_prompt,
)
from fourfold.export.model import ChoicePart, GridPart, NumberPart, WordPart
from fourfold.export.portable_html import escape_text
from fourfold.formatting import NumberFormat, format_letter
from fourfold.translation import escape_message, gettext

type AutoGradedPart = NumberPart | ChoicePart | GridPart | WordPart

_GAP_OPENER = re.compile(r"\{(?=\d*:[A-Z_]+:|#\d+\})")
_NUMBER_WIDTH, _CELL_WIDTH, _WORD_WIDTH = 12, 6, 30
_CELL_SEPARATORS = (" ", ", ", ",", "; ", ";", "  ")


def render_cloze(
    statement: str, parts: Sequence[AutoGradedPart], number_format: NumberFormat
) -> str:
    """Return the question text: `statement`, then the prompt and gaps of each of `parts`."""
    segments = [_escape_outside_gap(statement)]
    if any(isinstance(part, NumberPart | GridPart) for part in parts):
        segments.append(render_prompt("", format_number_instruction(number_format)))
    for part in parts:
        prompt = render_prompt(f"<strong>{part.prompt}</strong>", describe_answer_format(part))
        segments += [_escape_outside_gap(prompt), _render_gaps(part)]
    return "".join(segments)


def count_cells_per_gap(grid: GridPart) -> int:
    """Return the fewest cells of `grid` that are together worth a whole number of points."""
    return len(grid.cells) // gcd(grid.points, len(grid.cells))


def _render_gaps(part: AutoGradedPart) -> str:
    match part:
        case NumberPart():
            return f"<p>{_render_number_gaps([part], int(part.points), _NUMBER_WIDTH)[0]}</p>"
        case GridPart():
            return _render_grid_gaps(part)
        case WordPart():
            return f"<p>{_render_text_gap(part.points, part.spellings)}</p>"
        case ChoicePart():
            return _render_choice_gap(part)
        case _:
            assert_never(part)


def _render_grid_gaps(grid: GridPart) -> str:
    """Return `grid` with a gap in each cell, or with lettered cells and a gap for each group."""
    group_size = count_cells_per_gap(grid)
    weight = grid.points * group_size // len(grid.cells)
    if group_size == 1:
        gaps = [*_render_number_gaps(grid.cells, weight, _CELL_WIDTH), ""]
        pairs = zip(map(_escape_outside_gap, grid.segments), gaps, strict=True)
        return "".join(chain.from_iterable(pairs))
    letters = [f"<em>{format_letter(index).lower()}</em>" for index in range(len(grid.cells))]
    segments = [_escape_outside_gap(grid.fill_cells(letters))]
    for indexes in batched(range(len(grid.cells)), group_size, strict=True):
        correct = tuple(int(grid.cells[index].correct.center) for index in indexes)
        feedback_by_counts: dict[tuple[int, ...], str] = {}
        for counts, feedback in grid.mistakes:
            feedback_by_counts.setdefault(tuple(counts[index] for index in indexes), feedback)
        mistakes = [
            (spelling, feedback)
            for counts, feedback in feedback_by_counts.items()
            if counts != correct
            for spelling in _spell_counts(counts)
        ]
        names = " ".join(letters[index] for index in indexes)
        gap = _render_text_gap(weight, _spell_counts(correct), mistakes)
        message = gettext("Type {names} in that order, separated by spaces:")
        instruction = _escape_outside_gap(escape_message(message, escape_text, names=names))
        segments.append(f"<p>{instruction} {gap}</p>")
    return "".join(segments)


def _spell_counts(counts: Sequence[int]) -> list[str]:
    """Return each accepted way to type `counts` in one field."""
    return [separator.join(map(str, counts)) for separator in _CELL_SEPARATORS]


def _render_number_gaps(parts: Iterable[NumberPart], weight: int, min_width: int) -> list[str]:
    """Return a numerical gap for each of `parts`, all of the same width."""
    answers = [(part.correct, *part.mistakes) for part in parts]
    # Moodle sizes a field by its longest option. A longer wrong option hides the answer's length.
    width = max(min_width, *(len(answer.center) + 1 for row in answers for answer in row))
    padding = _format_option("%0%", f"{'-'.ljust(width, '9')}:0")
    gaps = []
    for correct, *mistakes in answers:
        options = [_format_option("=", f"{correct.center}:{correct.tolerance}")]
        options += [
            _format_option("%0%", f"{mistake.center}:{mistake.tolerance}", mistake.feedback)
            for mistake in mistakes
        ]
        gaps.append(_format_gap(weight, "NUMERICAL", [*options, padding]))
    return gaps


def _render_text_gap(
    weight: int, spellings: Iterable[str], mistakes: Iterable[tuple[str, str]] = ()
) -> str:
    """Return a short-answer gap that accepts `spellings`. `mistakes` are (text, feedback)."""
    # An unescaped * is a wildcard.
    options = ["=" + re.sub(r"[*}#]", r"\\\g<0>", escape(text, quote=False)) for text in spellings]
    padding = _format_option("%0%", "-" * max(_WORD_WIDTH, *map(len, options)))  # as for numbers
    options += [_format_option("%0%", text, feedback) for text, feedback in mistakes]
    return _format_gap(weight, "SHORTANSWER", [*options, padding])


def _render_choice_gap(choice: ChoicePart) -> str:
    """Return a choice gap. Options with images are listed above it, as a gap holds no files."""
    texts, option_list = [option.text for option in choice.options], ""
    if any("<img " in text or not text for text in texts):
        items = "".join(f"<li>{text}</li>" for text in texts)
        option_list = _escape_outside_gap(f"<ol>{items}</ol>")
        texts = [
            escape_text(gettext("Option {number}", number=number))
            for number, _ in enumerate(texts, 1)
        ]
    kind, penalty = ("MULTIRESPONSE", "%-100%") if choice.multiple else ("MULTICHOICE_V", "%0%")
    options = [
        _format_option("=" if option.correct else penalty, text, option.feedback)
        for option, text in zip(choice.options, texts, strict=True)
    ]
    return f"{option_list}<div>{_format_gap(choice.points, kind, options)}</div>"


def _format_gap(weight: int, kind: str, options: Iterable[str]) -> str:
    return f"{{{weight}:{kind}:{'~'.join(options)}}}"


def _format_option(credit: str, html: str, feedback: str = "") -> str:
    return credit + _escape_inside_gap(html) + (feedback and f"#{_escape_inside_gap(feedback)}")


def _escape_inside_gap(html: str) -> str:
    """Escape `html` for a gap, where Moodle decodes entities once and then unescapes } and #."""
    html = re.sub(r"~|\\\Z", lambda match: f"&#{ord(match[0])};", _escape_outside_gap(html))
    return html.replace("&", "&amp;").replace("}", r"\}").replace("#", r"\#")


def _escape_outside_gap(html: str) -> str:
    """Escape each brace in `html` that Moodle would parse as the start of a gap."""
    return _GAP_OPENER.sub("&#123;", html)
