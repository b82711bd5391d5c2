"""Converts drawn values to JSON data and back, so that a printed form can be keyed again."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from fourfold.course.expressions.display import describe_type
from fourfold.course.expressions.values import Matrix, Scores
from fourfold.errors import FourfoldError


def encode_value(value: object) -> Any:
    """Return the drawn `value` as JSON data. Labels and titles stay in the exercise's source."""
    match value:
        case Matrix():
            return {"rows": encode_value(value.counts)}
        case Scores():
            return {
                "positives": encode_value(value.positives),
                "negatives": encode_value(value.negatives),
            }
        case tuple():
            return [encode_value(item) for item in value]
        case Fraction():
            return {"fraction": str(value)}
    return value


def decode_value(data: Any, original: object = None) -> Any:
    """Return the value that `encode_value` turned into `data`, labelled like `original`."""
    match data, original:
        case {"rows": list(rows)}, Matrix() as matrix if _has_size(rows, len(matrix.labels)):
            return replace(matrix, counts=tuple(map(tuple, rows)))
        case {
            "positives": [_, *_] as positives,
            "negatives": [_, *_] as negatives,
        }, Scores() as scores:
            return replace(
                scores, positives=decode_value(positives), negatives=decode_value(negatives)
            )
        case _, Matrix() | Scores():
            pass
        case list(), _:
            return tuple(decode_value(item) for item in data)
        case {"fraction": str(text)}, _ if _is_fraction(text):
            return Fraction(text)
        case int() | str() | None, _:
            return data
    raise FourfoldError(
        f"the stored value does not fit this one, which is {describe_type(original)}.",
        "Undo the change to it, or draw the forms again.",
    )


def _has_size(rows: list[Any], class_count: int) -> bool:
    """Return whether `rows` is a square matrix of counts with `class_count` rows."""
    return len(rows) == class_count and all(
        isinstance(row, list) and [type(count) for count in row] == [int] * class_count
        for row in rows
    )


def _is_fraction(text: str) -> bool:
    numerator, _, denominator = text.removeprefix("-").partition("/")
    return numerator.isdecimal() and (not denominator or denominator.lstrip("0").isdecimal())
