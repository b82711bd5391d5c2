"""Formats numbers and lists for display. Every output rounds here, half up."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache
from unicodedata import combining, east_asian_width

lazy from babel import Locale, UnknownLocaleError
lazy from babel.numbers import get_decimal_symbol, get_group_symbol

MINUS = "−"
_CONTROL_REPLACEMENTS = frozendict.fromkeys(
    [*range(0x20), *range(0x7F, 0xA0), 0xFFFE, 0xFFFF], "\ufffd"
)
_ENGLISH_NUMBER = re.compile(r"(?P<whole>\d+(?:,\d{3})*)(?:\.(?P<decimals>\d+))?(?P<percent>%)?")


@dataclass(frozen=True)
class NumberFormat:
    """How a language writes numbers. The defaults are those of English."""

    decimal_mark: str = "."
    group_mark: str = ","
    group_sizes: tuple[int, int] = (3, 3)  # of the last group, and of each group before it
    percent_template: str = "{}%"

    @property
    def list_separator(self) -> str:
        """The text between the numbers of a list, which must not look like a decimal mark."""
        return "; " if self.decimal_mark == "," else ", "

    def localize(self, text: str) -> str:
        """Rewrite the English numbers in `text`, as this module formats them, in this format.

        >>> get_number_format("de").localize("1,250/3 ≈ 416.667")
        '1.250/3 ≈ 416,667'
        """
        return text if self == ENGLISH else _ENGLISH_NUMBER.sub(self._localize_match, text)

    def group_digits(self, digits: str) -> str:
        """Return the integer `digits` with group marks inserted."""
        last_size, size = self.group_sizes
        ends = range(len(digits) - last_size, 0, -size)
        groups = [digits[max(0, end - size) : end] for end in reversed(ends)]
        return self.group_mark.join([*groups, digits[-last_size:]])

    def _localize_match(self, match: re.Match[str]) -> str:
        whole = match["whole"]
        text = self.group_digits(whole.replace(",", "")) if "," in whole else whole
        if match["decimals"]:
            text += self.decimal_mark + match["decimals"]
        return self.percent_template.format(text) if match["percent"] else text


ENGLISH = NumberFormat()


@cache
def get_number_format(language: str) -> NumberFormat:
    """Return the number format of the BCP 47 tag `language`, with Latin digits.

    A tag that Babel does not know falls back to its parent, and finally to English.
    """
    if language in ("en", ""):  # the default must not pay for loading Babel
        return ENGLISH
    try:
        locale = Locale.parse(language, sep="-")
    except UnknownLocaleError, ValueError:
        return get_number_format(language.rpartition("-")[0])
    percent = locale.percent_formats[None]
    return NumberFormat(
        get_decimal_symbol(locale),
        get_group_symbol(locale),
        locale.decimal_formats[None].grouping,
        f"{percent.prefix[0]}{{}}{percent.suffix[0]}",
    )


def format_decimal(value: float | Fraction, places: int = 3) -> str:
    """Return `value` rounded half up to `places` decimals, with thousands separated."""
    # A float stands for its shortest decimal: 0.0625 and 0.1235 both round up.
    exact = value if isinstance(value, Fraction) else Decimal(repr(float(value)))
    numerator, denominator = exact.as_integer_ratio()
    scaled = (2 * abs(numerator) * 10**places + denominator) // (2 * denominator)
    whole, part = divmod(scaled, 10**places)
    digits = f"{whole:,}.{part:0{places}}" if places else f"{whole:,}"
    return MINUS + digits if numerator < 0 and scaled else digits


def format_rate(value: float, places: int = 3) -> str:
    """Apply `format_decimal`, adding places where rounding would show a false 0 or 1."""
    while (
        places < 9
        and value not in (0, 1)
        and 0 < min(abs(value), abs(1 - value)) <= 0.5 / 10**places * 1.000001
    ):
        places += 1
    return format_decimal(value, places)


def format_signed(value: float, places: int = 3) -> str:
    """Apply `format_decimal`, with a plus sign on a positive value that does not round to 0."""
    text = format_decimal(value, places)
    return f"+{text}" if value > 0 and text.strip("0.") else text


def format_percent(share: float | Fraction, places: int = 1) -> str:
    """Return the proportion `share` as a percentage that is 0% or 100% only when exactly so."""
    text = format_decimal(Fraction(str(share)) * 100, places)
    step = Fraction(1, 10**places)
    if 0 < share < 1 and text == format_decimal(0, places):
        return f"<{format_decimal(step, places)}%"
    if 0 < share < 1 and text == format_decimal(100, places):
        return f">{format_decimal(100 - step, places)}%"
    return f"{text}%"


def format_share(share: float) -> str:
    """Return the proportion `share` as a percentage of 3 significant digits, such as '0.025%'."""
    percent = Decimal(format_significant(100 * share, 3))
    return format_percent(share, 3) if percent == 100 else f"{percent:f}%"


def format_number(value: float, digits: int = 4) -> str:
    """Return `value` to `digits` significant digits, or as an integer if it is whole or large."""
    if abs(value) >= 1e18:
        return f"{value:.{digits}g}".replace("-", MINUS)
    if value == int(value) or abs(value) >= 10 ** (digits - 1):
        return format_decimal(value, 0)
    return f"{value:,.{digits}g}".replace("-", MINUS)


def format_integer(value: float) -> str:
    """Return `value` as the nearest whole number, with thousands separated."""
    return f"{round(value):,}"


def format_significant(value: float, digits: int = 6) -> str:
    """Return `value` to at most `digits` significant digits, without trailing zeros."""
    return f"{value:.{digits}g}"


def format_exact(value: float) -> str:
    """Return the shortest text that identifies the float `value`."""
    return repr(float(value)).removesuffix(".0").replace("-", MINUS)


def count_distinguishing_digits(values: Collection[float]) -> int:
    """Return the fewest significant digits, from 4, at which unequal `values` print unequally."""
    return next(
        digits
        for digits in range(4, 18)
        if len({format_significant(value, digits) for value in values}) == len(set(values))
    )


def format_p_value(p: float, *, labelled: bool = True) -> str:
    """Return 'p = 0.042' or 'p < 0.001'; unless `labelled`, '0.042' or '< 0.001'."""
    if p < 0.001:
        return "p < 0.001" if labelled else "<\N{NO-BREAK SPACE}0.001"
    return f"p = {format_decimal(p)}" if labelled else format_decimal(p)


def format_count(count: int, singular: str, plural: str | None = None) -> str:
    """Return `count` with its noun: '1 row', '1,200 rows'."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def format_occurrences(count: int) -> str:
    """Return 'once', 'twice' or 'N times'."""
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def format_list(items: Sequence[str], conjunction: str = "and", max_items: int = 8) -> str:
    """Return 'a, b and c', truncated to 'a, b and 5 more' beyond `max_items` items."""
    visible_items = (
        [*items[: max_items - 1], f"{len(items) - max_items + 1:,} more"]
        if len(items) > max_items
        else items
    )
    if len(visible_items) < 2:
        return "".join(visible_items)
    return f"{', '.join(visible_items[:-1])} {conjunction} {visible_items[-1]}"


def format_letter(index: int) -> str:
    """Return the label of the zero-based `index` in the sequence A to Z, AA, AB and so on."""
    prefix, last = divmod(index, 26)
    return (format_letter(prefix - 1) if prefix else "") + chr(ord("A") + last)


def capitalize_first(text: str) -> str:
    """Return `text` with its first character in upper case and the rest unchanged."""
    return text[:1].upper() + text[1:]


def measure_text_width(text: str) -> int:
    """Return the width of `text` in columns: 2 for a wide character, 0 for a combining one."""
    return sum(0 if combining(char) else 1 + (east_asian_width(char) in "WF") for char in text)


def replace_control_characters(text: str) -> str:
    """Replace the control characters of `text`, except line feeds, with U+FFFD."""
    return "\n".join(line.translate(_CONTROL_REPLACEMENTS) for line in text.split("\n"))


def sanitize_line(text: str) -> str:
    """Collapse the whitespace of `text` to single spaces, and replace its control characters."""
    return replace_control_characters(" ".join(text.split()))
