"""The text that a quiz adds around the author's. Instructions never depend on the answer."""

from collections.abc import Iterable
from typing import assert_never

from fourfold.export.model import (
    UNDEFINED_CODE,
    ChoicePart,
    EssayPart,
    ExportedVariant,
    GridPart,
    MatchingPart,
    NumberPart,
    Part,
    WordPart,
)
from fourfold.export.portable_html import escape_text
from fourfold.formatting import NumberFormat
from fourfold.translation import escape_message, gettext, ngettext


def format_number_instruction(number_format: NumberFormat) -> str:
    """Return how to type a number in `number_format`.

    Moodle drops its language's thousands separator, so in English 0,889 is read as 889. It also
    ignores text after a number, so 8/10 is read as 8.
    """
    mark = number_format.decimal_mark
    example = f"1234{mark}5"
    if mark == ",":
        syntax = gettext(
            "Type only a number, with a comma as the decimal mark ({example}) and no fraction, "
            "percent sign, unit or thousands separator.",
            example=example,
        )
    else:
        syntax = gettext(
            "Type only a number, with a point as the decimal mark ({example}) and no fraction, "
            "percent sign, unit or thousands separator.",
            example=example,
        )
    undefined = gettext("If a value is undefined, type {code}.", code=UNDEFINED_CODE)
    return escape_text(f"{syntax} {undefined}")


def describe_answer_format(part: Part) -> str:
    """Return a sentence on the form that an answer to `part` takes, as HTML, or else ""."""
    return escape_text(_describe_answer_format(part))


def _describe_answer_format(part: Part) -> str:
    match part:
        case NumberPart(places=0):
            return gettext("A whole number.")
        case NumberPart(places=places):
            return ngettext("To {count} decimal place.", "To {count} decimal places.", places)
        case GridPart():
            return gettext("Whole numbers.")
        case WordPart():
            return gettext("Type only the word or phrase.")
        case ChoicePart():
            return gettext("Tick all that apply.") if part.multiple else ""
        case EssayPart() | MatchingPart():
            return ""
        case _:
            assert_never(part)


def render_prompt(prompt: str, instruction: str = "") -> str:
    """Return a paragraph of `prompt` above `instruction` in small type, or "" if both are empty."""
    lines = [line for line in (prompt, instruction and f"<small>{instruction}</small>") if line]
    return f"<p>{'<br>'.join(lines)}</p>" if lines else ""


def render_standalone_prompt(part: Part, number_format: NumberFormat) -> str:
    """Return the prompt and all instructions of a `part` that is a quiz question by itself."""
    instruction = describe_answer_format(part)
    if isinstance(part, NumberPart):
        instruction += f" {format_number_instruction(number_format)}"
    prompt = render_prompt(part.prompt and f"<strong>{part.prompt}</strong>", instruction)
    return prompt + part.legend if isinstance(part, MatchingPart) else prompt


def render_context(variant: ExportedVariant, part_index: int) -> str:
    """Return the statement and the prompts before `part_index`, which may contain data."""
    prompts = " · ".join(part.prompt for part in variant.parts[:part_index])
    note = prompts and escape_message(
        gettext("Earlier parts, asked separately: {prompts}"), escape_text, prompts=prompts
    )
    return variant.statement + render_prompt("", note)


def render_general_feedback(variant: ExportedVariant, parts: Iterable[Part]) -> str:
    """Return the keys of `parts` and the worked solution, shown after any response."""
    keys = (
        render_prompt(f"<strong>{part.prompt or escape_text(gettext('Answer'))}</strong>")
        + part.key
        for part in parts
        if part.key and not (isinstance(part, GridPart) and part.key in variant.solution)
    )
    return "".join(keys) + (variant.solution and f"<hr>{variant.solution}")
