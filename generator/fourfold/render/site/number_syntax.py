"""The language-dependent parameters with which site/numbers.js parses a typed number."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import TypedDict

lazy from babel import Locale, UnknownLocaleError
lazy from babel.units import format_unit

from fourfold.formatting import get_number_format
from fourfold.translation import gettext, use_language

# English words count in every language, because a catalog may leave messages in English.
_PERCENT_WORDS = ("percent", "per cent", "pct")
_SCALE_WORDS = (
    "dozen hundred thousand million billion trillion lakh crore k m b bn half third quarter tenth "
    "hundredth thousandth squared cubed pi permille and or not plus minus"
)


class NumberSyntax(TypedDict):
    """The value of `fourfold.numberSyntax` in the site's script."""

    decimal: str
    group: str
    groupSize: int  # of each digit group before the last
    percentWords: list[str]
    scaleWords: list[str]  # these change a number's value, so they cannot be ignored as a unit
    undefinedWords: list[str]  # besides the English ones


def build_number_syntax(language: str) -> NumberSyntax:
    """Return the separators and words for reading numbers in the BCP 47 tag `language`."""
    with use_language(language):
        return _build_number_syntax(language, gettext("undefined"))


@cache
def _build_number_syntax(language: str, undefined_word: str) -> NumberSyntax:
    number_format = get_number_format(language)
    word = " ".join(unicodedata.normalize("NFKC", undefined_word).lower().split())
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    percent_patterns, scale_patterns = _load_word_patterns(language.partition("-")[0])
    scale_words = (word for phrase in _extract_phrases(scale_patterns) for word in phrase.split())
    return NumberSyntax(
        decimal=number_format.decimal_mark,
        group=number_format.group_mark,
        groupSize=number_format.group_sizes[1],
        percentWords=sorted({*_PERCENT_WORDS, *_extract_phrases(percent_patterns)}),
        scaleWords=sorted({*_SCALE_WORDS.split(), *scale_words}),
        undefinedWords=sorted({word, unaccented}),
    )


def _load_word_patterns(language_code: str) -> tuple[list[str], list[str]]:
    """Return the CLDR patterns for percentages ('1 Prozent') and large numbers ('0 Mio.').

    Both lists are empty for English, and for a `language_code` that Babel does not know.
    """
    if language_code == "en":  # avoids importing Babel
        return [], []
    try:
        locale = Locale.parse(language_code)
    except UnknownLocaleError, ValueError:
        return [], []
    return [format_unit(count, "concentr-percent", locale=locale) for count in (1, 2, 5, 0.5)], [
        pattern.pattern
        for patterns_by_plural in locale.compact_decimal_formats.values()
        for patterns in patterns_by_plural.values()
        for pattern in patterns.values()
    ]


def _extract_phrases(patterns: Iterable[str]) -> set[str]:
    """Return the words of each of `patterns`, normalized as numbers.js normalizes an answer."""
    texts = (unicodedata.normalize("NFKC", pattern).lower() for pattern in patterns)
    return {re.sub(r"[\d.,'%]", "", text).strip() for text in texts} - {""}
