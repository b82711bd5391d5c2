"""Predictions that are no class of the truth, and that a report must not print."""

import re
from collections.abc import Mapping, Sequence

MIN_NAMED_SHARE = 0.05  # of the rows, for a rare answer that looks like a class
MAX_FEW_CLASSES = 10  # with more, some classes are normally absent from the truth
MAX_WORDS = 3

_PLAIN_WORDS = re.compile(r"[^\W\d]+(?:[ /'-][^\W\d]+)*")


def _get_shape(text: str) -> str:
    """Return `text` with each word as "a" and each number as "9": "a-9" for MRN-445566."""
    shape = re.sub(r"[0-9]+", "9", re.sub(r"[^\W\d_]+", "a", text.removeprefix("-")))
    return re.sub(r"a(?:[ _]a)+", "a a", shape)


def _count_digits(text: str) -> int:
    return sum(map(str.isdigit, text))


def _count_words(text: str) -> int:
    return len(text.split())


def find_stray_answers(
    answers: Sequence[str],
    counts: Mapping[str, int],
    classes: Sequence[str],
    min_count: int,
    has_class_scores: bool,
) -> set[str]:
    """Return the `answers` that could describe one case, such as an address or a sentence.

    An answer is named if it is plain words on at least `min_count` rows. It is also named if it
    is shaped like one of `classes` and is a number, is common, or comes from a closed set.
    """
    shapes, row_count = set(map(_get_shape, classes)), sum(counts.values())
    max_digits = max(map(_count_digits, classes), default=0) + 1
    max_words = max(MAX_WORDS, 2 * max(map(_count_words, classes), default=0))
    is_closed_set = has_class_scores or len(classes) > MAX_FEW_CLASSES

    def is_named(answer: str) -> bool:
        shape, is_frequent = _get_shape(answer), counts[answer] >= min_count
        if _count_words(answer) > max_words or _count_digits(answer) > max_digits:
            return False
        if shape not in shapes:
            return is_frequent and bool(_PLAIN_WORDS.fullmatch(answer) or "a" not in shape)
        is_common = is_frequent or counts[answer] >= MIN_NAMED_SHARE * row_count
        return "a" not in shape or is_common or is_closed_set

    return {answer for answer in answers if not is_named(answer)}
