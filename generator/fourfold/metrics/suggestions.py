"""Suggests the statistic that an unknown name misspells, and never a similar but different one.

General similarity would offer 'mean' for 'median' and 'fpr' for 'fdr'. So names are compared word
by word, and a short word may differ only in the order of its letters.
"""

import re
from collections.abc import Iterable

from fourfold.metrics.definitions import METRICS

_MIN_EDITABLE_LENGTH = 6


def suggest_statistic(name: str, choices: Iterable[str]) -> str:
    """Return a sentence that names the one item of `choices` that `name` misspells, or else "".

    The aliases of a metric among `choices` count too.

    >>> suggest_statistic("sensitivty", ["recall", "specificity"])
    "Did you mean 'sensitivity'?"
    >>> suggest_statistic("normal_pdf", ["normal_cdf"])
    ''
    """
    words = _split_words(name)
    matches: dict[str, str] = {}
    for choice in choices:
        for spelling in (choice, *(METRICS[choice].aliases if choice in METRICS else ())):
            if _is_misspelling(words, expected := _split_words(spelling)):
                matches.setdefault(choice, choice if spelling == choice else "_".join(expected))
    return f"Did you mean '{matches.popitem()[1]}'?" if len(matches) == 1 else ""


def _split_words(name: str) -> list[str]:
    return [word for word in re.split(r"[\s_]+", name.casefold()) if word]


def _is_misspelling(words: list[str], expected_words: list[str]) -> bool:
    if "".join(words) == "".join(expected_words):
        return True
    return len(words) == len(expected_words) and all(
        map(_is_misspelled_word, words, expected_words, strict=True)
    )


def _is_misspelled_word(word: str, expected: str) -> bool:
    """Return whether `word` is `expected`, but for two swapped letters or one edited letter."""
    if word[0] != expected[0] or re.findall(r"\d", word) != re.findall(r"\d", expected):
        return False
    differences = (
        i for i, pair in enumerate(zip(word, expected, strict=False)) if len({*pair}) > 1
    )
    start = next(differences, min(len(word), len(expected)))
    rest, expected_rest = word[start:], expected[start:]
    if rest[:2][::-1] + rest[2:] == expected_rest:
        return True
    is_one_edit = rest[1:] in (expected_rest, expected_rest[1:]) or rest == expected_rest[1:]
    return is_one_edit and len(expected) >= _MIN_EDITABLE_LENGTH
