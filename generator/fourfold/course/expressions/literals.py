"""Parses the numbers that authors type, in English or in the project's language."""

import re
from fractions import Fraction
from functools import cache
from typing import Any

from fourfold.course.expressions.display import format_number
from fourfold.course.expressions.values import Number
from fourfold.errors import FourfoldError
from fourfold.formatting import ENGLISH, NumberFormat

CONSTANTS = frozendict(true=True, false=False, undefined=None)
_INTERCHANGEABLE_GROUP_MARKS = (" \xa0\u202f", "'’")  # keyboards have only the first of each


def build_grouped_integer_pattern(number_format: NumberFormat) -> str:
    """Return a regular expression for an integer that has at least one group mark."""
    mark, (last_size, size) = number_format.group_mark, number_format.group_sizes
    marks = next((marks for marks in _INTERCHANGEABLE_GROUP_MARKS if mark in marks), mark)
    group = f"[{re.escape(marks)}]"
    return rf"[1-9]\d{{0,{size - 1}}}(?:{group}\d{{{size}}}){{0,8}}{group}\d{{{last_size}}}"


@cache
def _compile_number_pattern(number_format: NumberFormat) -> re.Pattern[str]:
    point = re.escape(number_format.decimal_mark)
    return re.compile(
        rf"(?P<sign>[-+]?)(?:(?P<ratio>\d{{1,30}}/[1-9]\d{{0,29}})"
        rf"|(?P<whole>{build_grouped_integer_pattern(number_format)}|\d{{1,30}}|(?={point}\d))"
        rf"(?:{point}(?P<decimals>\d{{1,30}}))?(?P<exponent>[eE][-+]?\d{{1,2}})?)\s?(?P<percent>%?)"
    )


def _parse_in_format(text: str, number_format: NumberFormat) -> Number | None:
    if not (match := _compile_number_pattern(number_format).fullmatch(text.strip())):
        return None
    digits = match["ratio"] or re.sub(r"\D", "", match["whole"])
    digits += f".{match['decimals']}" if match["decimals"] else ""
    digits += match["exponent"] or ""
    if match["percent"]:
        return Fraction(match["sign"] + digits) / 100
    return int(match["sign"] + digits) if digits.isdigit() else Fraction(match["sign"] + digits)


def list_readings(text: str, number_format: NumberFormat) -> list[Number]:
    """Return the distinct numbers that `text` means in `number_format` and in English."""
    formats = (ENGLISH,) if number_format is ENGLISH else (number_format, ENGLISH)
    readings = (_parse_in_format(text, candidate) for candidate in formats)
    return list(dict.fromkeys(reading for reading in readings if reading is not None))


def parse_number(text: object, number_format: NumberFormat) -> Number | None:
    """Return the exact value of a number such as 1,200, 0.85, 85% or 1/3, or else None.

    Raises if `text` means one number in `number_format` and another in English.
    """
    readings = list_readings(text, number_format) if isinstance(text, str) else []
    if len(readings) > 1:
        local, english = map(_spell_unambiguously, readings)
        raise FourfoldError(
            f"'{text}' is ambiguous: it is {local} in this project's language, and {english} in "
            "English.",
            f"Write {local} or {english}.",
        )
    return readings[0] if readings else None


def _spell_unambiguously(number: Number) -> str:
    """Return `number` without group marks, and never with exactly three decimals."""
    text = format_number(number).replace(",", "")
    return f"{text}0" if len(text.partition(".")[2]) == 3 else text


def parse_scalar(text: str, number_format: NumberFormat) -> Any:
    """Return `text` as a number or one of `CONSTANTS` if it is one, and otherwise unchanged."""
    number = parse_number(text, number_format)
    return CONSTANTS.get(text.lower(), text) if number is None else number
