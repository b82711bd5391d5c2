"""The functions that choose how a number or a list is printed."""

from fractions import Fraction
from typing import Any

from fourfold.course.expressions.arguments import (
    require_defined,
    require_list,
    require_whole_number,
)
from fourfold.course.expressions.display import (
    MAX_PLACES,
    FormattedNumber,
    format_number,
    format_number_as_tex,
    get_displayed_value,
    is_exact_at,
    round_half_up,
    to_number,
)
from fourfold.course.expressions.scope import Scope
from fourfold.formatting import MINUS, format_decimal, format_percent
from fourfold.translation import join_items


def round_number(value: object, places: object = 0) -> FormattedNumber | None:
    """Return `value` rounded half up to `places` decimals, all of which are printed."""
    if (number := to_number(value)) is None:
        return None
    place_count = require_whole_number(places, "places", MAX_PLACES)
    rounded = round_half_up(number, place_count)
    text = format_decimal(rounded, place_count)
    result = rounded if place_count else int(rounded)
    return FormattedNumber(result, text, rounded, value, places=place_count)


def format_as_percent(value: object, places: object = None) -> FormattedNumber | None:
    """Format `value` as a percentage: by default exactly if two decimals suffice, else to one."""
    if (number := to_number(value)) is None:
        return None
    if places is None:
        places = next((count for count in range(3) if is_exact_at(number * 100, count)), 1)
    place_count = require_whole_number(places, "places", MAX_PLACES)
    text = format_percent(Fraction(number), place_count)
    return FormattedNumber(number, text, round_half_up(number, place_count + 2), value)


def format_as_fraction(value: object) -> FormattedNumber | None:
    """Format `value` as a fraction in lowest terms."""
    if (number := to_number(value)) is None:
        return None
    if number.denominator == 1:
        return FormattedNumber(number, format_number(number), get_displayed_value(number), value)
    parts = number.as_integer_ratio()
    tex = r"\frac{{{}}}{{{}}}".format(*map(format_number_as_tex, parts))
    return FormattedNumber(number, "/".join(map(format_number, parts)), number, value, tex)


def format_with_relation(value: Any) -> FormattedNumber:
    """Format `value` after '=' if it is printed exactly, and after '≈' if it is rounded."""
    number, displayed = to_number(value), get_displayed_value(value)
    sign, command = ("=", "=") if displayed == number else ("≈", r"\approx")
    # The empty group gives the sign a left operand, and so its usual spacing.
    tex = f"{{}}{command} {format_number_as_tex(value)}"
    return FormattedNumber(number, f"{sign} {format_number(value)}", displayed, value, tex)


def format_with_sign(value: Any) -> FormattedNumber:
    """Format `value` as '+ 3' or '− 3', for a term that follows another."""
    number = require_defined(value)
    text = f"{MINUS if number < 0 else '+'} {format_number(value).removeprefix(MINUS)}"
    tex = f"{{}}{'-' if number < 0 else '+'}{format_number_as_tex(value).removeprefix('-')}"
    return FormattedNumber(number, text, get_displayed_value(value), value, tex)


def format_without_grouping(value: Any) -> FormattedNumber:
    """Format `value` without group marks, as a year is written."""
    number = to_number(value)
    text = format_number(value).replace(",", "")
    return FormattedNumber(number, text, get_displayed_value(value), value)


def format_as_list(scope: Scope, items: object) -> str:
    """Return `items` as 'a, b and c'."""
    texts = [scope.formatter.to_text(item) for item in require_list(items)]
    if len(texts) > 2:
        texts = [scope.formatter.choose_separator(texts).join(texts[:-1]), texts[-1]]
    return join_items(texts)


def format_with_noun(scope: Scope, count: object, noun: str, plural: str | None = None) -> str:
    """Return `count` followed by `noun`, or by its plural unless `count` is 1."""
    word = noun if require_defined(count) == 1 else plural or noun + "s"
    return f"{scope.formatter.to_text(count)} {word}"
