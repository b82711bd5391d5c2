"""Formats values as plain text, Markdown and TeX.

The functions write English numbers. `ValueFormatter` converts them to the page's language.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any, Literal, TypeGuard

from fourfold.course.expressions.values import Matrix, Measure, Number, Scores
from fourfold.course.model import Embed
from fourfold.errors import FourfoldError
from fourfold.formatting import ENGLISH, MINUS, NumberFormat, format_decimal
from fourfold.markup.syntax import escape_markdown
from fourfold.translation import gettext, use_catalog
from fourfold.translation.catalog import ENGLISH_CATALOG

type OutputMode = Literal["plain", "markdown", "math", "math-text"]

MAX_PLACES = 10
MAX_EXACT_FLOAT = 1e15  # from here on, a float no longer holds every digit
_TO_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_FROM_SUPERSCRIPT = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_POWER_OF_TEN = re.compile(" × 10([⁻⁰¹²³⁴-⁹]+)")
# TeX engines disagree about escapes inside \text, so special characters become look-alikes.
_TEX_TEXT_ESCAPES = str.maketrans("\\{}$%#&_^~<>|`", "∖()＄％＃＆‗ˆ˜‹›∣‘")
_TEX_NUMBER_ESCAPES = str.maketrans(
    {",": "{,}", "%": r"\%"}
    | dict.fromkeys("\xa0\u202f", r"\,")
    | dict.fromkeys("'’", r"\text{’}")  # a bare apostrophe would be a prime
)


@dataclass(frozen=True)
class FormattedNumber:
    """A number with the format that a filter such as `percent` chose. Arithmetic uses `value`."""

    value: Number | None
    text: str  # in English
    displayed_value: Number | None  # the number that `text` states, after any rounding
    origin: object  # the filter's argument
    tex: str = ""  # in English, if it differs from `text`
    places: int | None = None  # to which `value` itself was rounded


@dataclass(frozen=True)
class MarkdownBlock:
    """Generated Markdown that forms paragraphs of its own, such as a table."""

    markdown: str
    worked_measure: Measure | None = None  # the metric whose value it derives


BlockValue = Embed | MarkdownBlock  # cannot appear within a line
_TYPE_DESCRIPTIONS: tuple[tuple[Any, str], ...] = (
    (bool, "true or false"),
    (int | Fraction | Measure | FormattedNumber, "a number"),
    (str, "text"),
    (Matrix, "a matrix"),
    (Scores, "a list of scores"),
    (tuple, "a list"),
    (BlockValue, "a figure, table or worked step"),
    (dict, "a record"),
)


def describe_type(value: object) -> str:
    """Return the type of `value` in an author's terms, such as 'a matrix'."""
    return next((name for kind, name in _TYPE_DESCRIPTIONS if isinstance(value, kind)), "undefined")


def unwrap_number(value: Any) -> Any:
    """Return the number inside a Measure or FormattedNumber, and any other `value` unchanged."""
    return value.value if isinstance(value, (Measure, FormattedNumber)) else value


def strip_formatting(value: object) -> object:
    """Return `value` as it was before any filter rounded or formatted it."""
    while isinstance(value, FormattedNumber):
        value = value.origin
    return value


def is_number(value: object) -> TypeGuard[Number]:
    """Return whether `value` is an int or a Fraction. A bool is neither."""
    return type(value) is int or type(value) is Fraction  # isinstance is slow on a Fraction


def to_number(value: object) -> Number | None:
    """Return `value` as a number, or None if it is undefined. Raises for any other type."""
    number = unwrap_number(value)
    if number is None or isinstance(number, (int, Fraction)):
        return number
    fix = "A value that is computed belongs under 'let'." if isinstance(number, str) else ""
    raise FourfoldError(f"expected a number, but this is {describe_type(value)}.", fix)


def to_float(value: Number) -> float:
    """Return `float(value)`, several times faster for a Fraction."""
    numerator, denominator = value.as_integer_ratio()
    return numerator / denominator


@cache
def get_half_unit(places: int) -> Fraction:
    """Return the largest error of rounding to `places` decimals."""
    return Fraction(1, 2 * 10**places)


def is_exact_at(value: Number, places: int) -> bool:
    """Return whether `places` decimals show `value` without rounding."""
    return bool(10**places % value.denominator == 0)


def round_half_up(value: Number, places: int) -> Fraction:
    """Return the number that `format_decimal(value, places)` prints."""
    return _parse_formatted(format_decimal(Fraction(value), places))


def _parse_formatted(text: str) -> Fraction:
    """Return the number that `text`, a result of `format_number`, states."""
    digits = text.replace(",", "").replace(MINUS, "-").replace(" × 10", "e")
    return Fraction(digits.translate(_FROM_SUPERSCRIPT))


def choose_places(value: Number | None) -> int:
    """Return 3, or enough decimals to keep two digits of `value` and distinguish it from 1."""
    size, places = abs(to_float(value)) if value else 0, 3
    while places < MAX_PLACES and (0 < size < 10 / 10**places or 0 < 1 - size < 0.6 / 10**places):
        places += 1
    return places


def format_number(value: Number | Measure | FormattedNumber | None) -> str:
    """Return `value` in English: exactly if its decimals end, or else to `choose_places`.

    A metric always has `choose_places` decimals, so that metrics line up.
    """
    if isinstance(value, FormattedNumber):
        return value.text
    if isinstance(value, Measure):
        if isinstance(value.value, Fraction) and value.key != "cost":
            return format_decimal(value.value, choose_places(value.value))
        value = value.value
    if value is None:
        return gettext("undefined")
    if not isinstance(value, int) and value and not 1e-6 <= abs(to_float(value)) < MAX_EXACT_FLOAT:
        exponent = (Decimal(value.numerator) / value.denominator).adjusted()
        mantissa = format_number(value / Fraction(10) ** exponent)
        return f"{mantissa} × 10{str(exponent).translate(_TO_SUPERSCRIPT)}"
    if value.denominator == 1:
        return f"{value.numerator:,}".replace("-", MINUS)
    exact_places = (places for places in range(1, MAX_PLACES + 1) if is_exact_at(value, places))
    return format_decimal(value, next(exact_places, None) or choose_places(value))


def escape_tex_text(text: str) -> str:
    """Return plain `text` for the argument of a TeX text command."""
    return text.translate(_TEX_TEXT_ESCAPES)


def format_number_as_tex(value: Number | Measure | FormattedNumber | None) -> str:
    """Return `format_number(value)` as TeX, with commas and percent signs not yet escaped."""
    if isinstance(value, FormattedNumber) and value.tex:
        return value.tex
    text = format_number(value)
    if unwrap_number(value) is None:
        return rf"\text{{{escape_tex_text(text)}}}"
    if "×" in text:
        text = _POWER_OF_TEN.sub(
            lambda power: rf" \times 10^{{{power[1].translate(_FROM_SUPERSCRIPT)}}}", text
        )
    return text.replace(MINUS, "-")


def get_displayed_value(value: Number | Measure | FormattedNumber | None) -> Number | None:
    """Return the number that a reader sees where `value` is printed."""
    if isinstance(value, FormattedNumber):
        return value.displayed_value
    number: Number | None = unwrap_number(value)
    if number is None or isinstance(number, int):
        return number
    return _parse_formatted(format_number(value))


def needs_parentheses(value: Any) -> bool:
    """Return whether `value` needs parentheses before an exponent: −3² is not (−3)²."""
    return is_number(unwrap_number(value)) and bool(
        re.match(r"−\S|[\d,.]+ ?[/×]", format_number(value))
    )


@dataclass
class ValueFormatter:
    """Formats values in `number_format`, and logs every number that it prints."""

    number_format: NumberFormat = ENGLISH
    printed_numbers: list[Number | Measure | FormattedNumber | None] = field(default_factory=list)

    def format(self, value: object, mode: OutputMode) -> str:
        """Return `value` escaped for the context `mode`."""
        if mode == "math":
            # The braces keep x^{{ n }} and \frac{{ a }}{{ b }} right for numbers of several digits.
            return f"{{{self.to_tex(value)}}}"
        text = self.to_text(value)
        if mode == "math-text":
            return escape_tex_text(text)
        return escape_markdown(text) if mode == "markdown" else text

    def to_text(self, value: object) -> str:
        """Return `value` as one line of plain text. Raises if it has no such form."""
        if isinstance(value, str):
            return " ".join(value.splitlines())
        if isinstance(value, bool):
            return gettext("yes") if value else gettext("no")
        if value is None or isinstance(value, (int, Measure, FormattedNumber, Fraction)):
            self.printed_numbers.append(value)
            return self.number_format.localize(format_number(value))
        if isinstance(value, tuple):
            texts = [self.to_text(item) for item in value]
            return self.choose_separator(texts).join(texts)
        if isinstance(value, Matrix | Scores):
            fix = "Show it with grid(m) or ranking(s), or take a part of it, such as m.total."
        else:
            fix = "Figures, tables and worked steps go on a line of their own in the Markdown."
        raise FourfoldError(f"{describe_type(value)} cannot be written here.", fix)

    def to_tex(self, value: object) -> str:
        """Return `value` as TeX for math mode."""
        if isinstance(value, tuple):
            texts = [self.to_tex(item) for item in value]
            return self.choose_separator(texts).join(texts)
        if type(value) is not bool and isinstance(value, (int, Measure, FormattedNumber, Fraction)):
            self.printed_numbers.append(value)
            return self.localize_tex(format_number_as_tex(value))
        return rf"\text{{{escape_tex_text(self.to_text(value))}}}"

    def localize_tex(self, tex: str) -> str:
        """Convert the English numbers in `tex` to `number_format`, and escape their marks."""
        return self.number_format.localize(tex).translate(_TEX_NUMBER_ESCAPES)

    def choose_separator(self, items: Sequence[str]) -> str:
        """Return a list separator that cannot be mistaken for a decimal mark in `items`."""
        return self.number_format.list_separator if any("," in item for item in items) else ", "


def describe_value(value: object) -> str:
    """Return `value` as English text, for error messages and option names."""
    with use_catalog(ENGLISH_CATALOG):
        return ValueFormatter().to_text(value)
