"""Marks a typed number, and detects one that a spreadsheet may have converted."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, partial

lazy from babel import Locale, UnknownLocaleError

from fourfold.build.targets.worksheets.record import NumberKey
from fourfold.errors import FourfoldError
from fourfold.grading.model import RIGHT, WRONG, Verdict
from fourfold.grading.typed_numbers import (
    NumberSyntaxError,
    TypedNumber,
    UnequalSidesError,
    Value,
    parse_typed_number,
)
from fourfold.render.site.number_syntax import NumberSyntax, build_number_syntax
from fourfold.translation import gettext, ngettext

_NUMERIC_DATE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d|\d{4}))(?:[ T]\d.*)?"
)
_DATE_SERIALS = range(10_959, 73_051)  # 1930 to 2099, as a spreadsheet counts days
_DATE_FIX = "Format the column as text, and enter the answer again."


@dataclass(frozen=True)
class NumberMarker:
    """Marks numbers that are typed in `language`, whose catalog must be active."""

    language: str

    @cached_property
    def syntax(self) -> NumberSyntax:
        return build_number_syntax(self.language)

    @cached_property
    def _parse_number(self) -> Callable[[str], TypedNumber]:
        """`parse_typed_number`, memoized because many students give the same answer."""
        return cache(partial(parse_typed_number, syntax=self.syntax))

    def try_parse(self, text: str) -> TypedNumber | None:
        """Return the number in `text`, or None if it holds none."""
        try:
            return self._parse_number(text)
        except NumberSyntaxError:
            return None

    def parse_count(self, text: str) -> int:
        """Return the whole number in a grid's cell `text`, or raise FourfoldError."""
        number = None if _is_date(text, self.language) else self.try_parse(text)
        if not number or number.value is None or number.value.denominator != 1:
            raise FourfoldError(f"has '{text}', which is not a count.", "Correct it.")
        return int(number.value)

    def mark_number(self, text: str, key: NumberKey, places: int, prompt: str) -> Verdict:
        """Return the verdict on `text`. Raise FourfoldError if it is unreadable or in doubt."""
        expected, tolerance = _parse_value(key.value), _parse_fraction(key.tolerance)
        is_date = _is_date(text, self.language)
        try:
            answer = self._parse_number(text)
        except UnequalSidesError:
            raise FourfoldError("has unequal sides.", "Enter the final answer alone.") from None
        except NumberSyntaxError:
            if not is_date:
                raise FourfoldError("is not a number.", "Correct it.") from None
            answer = None
        # 40/5/20 is arithmetic if it gives the answer. A date with a month's name never is.
        is_arithmetic = not is_date or _NUMERIC_DATE.fullmatch(text)
        if answer and is_arithmetic and _is_within(answer.value, expected, tolerance):
            return RIGHT
        if is_date or not answer:
            raise FourfoldError("looks like a fraction that became a date.", _DATE_FIX)
        value = answer.value
        if value is not None and expected and _is_within(value * 100, expected, tolerance):
            words = ("%", *self.syntax["percentWords"])
            if answer.is_percent and abs(expected) > 1 and any(w in prompt.lower() for w in words):
                return RIGHT
            if answer.is_percent or 1 < abs(expected) <= 100:
                cause = f"would be right as a percentage: the key is {key.display}."
                fix = "A spreadsheet turns 80% into 0.8. If it is right, enter the key's number."
                raise FourfoldError(cause, fix)
        # Before the mistakes: a rounded right value can coincide with the result of a wrong method.
        if _has_too_few_places(answer, expected, places):
            message = ngettext(
                "That is close: give {count} decimal place, or a fraction.",
                "That is close: give {count} decimal places, or a fraction.",
                places,
            )
            return Verdict(Fraction(0), (message,))
        for mistake in key.mistakes:
            if _is_within(value, _parse_value(mistake.value), _parse_fraction(mistake.tolerance)):
                return Verdict(Fraction(0), (mistake.feedback,))
        swapped = self.try_parse(text.translate(str.maketrans(".,", ",.")))
        if swapped and _is_within(swapped.value, expected, tolerance):
            cause = "would be right with the other decimal mark."
            raise FourfoldError(cause, f"If it is right, enter it with '{self.syntax['decimal']}'.")
        is_small_fraction = places and expected is not None and abs(expected) < 100
        if is_small_fraction and re.fullmatch("[0-9]{5}", text) and int(text) in _DATE_SERIALS:
            raise FourfoldError("looks like the serial number of a date.", _DATE_FIX)
        message = _describe_near_miss(answer, expected, tolerance, places)
        return Verdict(Fraction(0), (message,)) if message else WRONG


@cache  # students who share a form share its keys
def _parse_fraction(text: str) -> Fraction:
    return Fraction(text)


def _parse_value(text: str | None) -> Value:
    return None if text is None else _parse_fraction(text)


def _is_within(value: Value, expected: Value, tolerance: Fraction) -> bool:
    if value is None or expected is None:
        return value is expected
    return abs(value - expected) <= tolerance


def _has_too_few_places(answer: TypedNumber, expected: Value, required_places: int) -> bool:
    """Return whether `answer` is `expected` rounded to fewer decimals than `required_places`."""
    places = answer.places
    if not answer.value or expected is None or places is None or places >= required_places:
        return False
    # A bare 1 is a claim of certainty more often than it is a rounded rate.
    is_rounded = _is_within(answer.value, expected, Fraction(10) ** -places / 2)
    return is_rounded and (places > 0 or abs(expected) > 1)


def _describe_near_miss(
    answer: TypedNumber, expected: Value, tolerance: Fraction, places: int
) -> str:
    """Return the diagnosis of a wrong `answer` that matches no known mistake, or ""."""
    if answer.value is None:
        return gettext("It does have a value here.")
    if not places or not expected or answer.places is None:
        return ""
    if not answer.is_percent and _is_within(answer.value / 100, expected, tolerance):
        return gettext("If that is a percentage, add the % sign.")
    if _is_within(answer.value, expected, min(Fraction(11, 2 * 10**places), abs(expected) / 10)):
        return gettext("That is close: check the last digit, and round only at the end.")
    return ""


def _is_date(text: str, language: str) -> bool:
    """Return whether `text` is a date as spreadsheets write one: 2027-08-09, 9-Aug or Aug-45."""
    if _NUMERIC_DATE.fullmatch(text):
        return True
    words = re.findall(r"[^\W\d_]+", text.casefold())
    return len(words) == 1 and "=" not in text and words[0] in _list_month_names(language)


@cache
def _list_month_names(language: str) -> frozenset[str]:
    """Return the months in English and in `language`, in full and abbreviated."""
    locales = [Locale("en")]
    with suppress(UnknownLocaleError, ValueError):
        locales.append(Locale.parse(language.partition("-")[0]))
    names = (
        name.casefold().rstrip(".")
        for locale in locales
        for width in ("abbreviated", "wide")
        for name in locale.months["format"][width].values()
    )
    return frozenset(form for name in names for form in (name, name[:3]))
