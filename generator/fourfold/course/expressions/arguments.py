"""Validates the values that authors pass to functions."""

from collections.abc import Sequence
from typing import Any

from fourfold.course.expressions.display import describe_type, describe_value, to_number
from fourfold.course.expressions.scope import Scope
from fourfold.course.expressions.values import (
    Matrix,
    Measure,
    Number,
    Scores,
    UnsuitableValuesError,
)
from fourfold.errors import FourfoldError
from fourfold.formatting import format_list

MAX_COUNT = 10**15
_TYPE_NAMES = frozendict(
    {Matrix: "a matrix", Scores: "a list of scores", Measure: "a metric, such as m.recall"}
)


def require_type[T: (Matrix, Scores, Measure)](expected_type: type[T], value: object) -> T:
    """Return `value`, or raise if it is not an `expected_type`."""
    if not isinstance(value, expected_type):
        expected = _TYPE_NAMES[expected_type]
        raise FourfoldError(f"expected {expected}, but this is {describe_type(value)}.")
    return value


def require_list(value: object) -> tuple[Any, ...]:
    """Return `value`, or raise if it is not a list."""
    if not isinstance(value, tuple):
        raise FourfoldError(f"expected a list, but this is {describe_type(value)}.")
    return value


def require_defined(value: object) -> Number:
    """Return `value` as a number, or raise if it is undefined."""
    if (number := to_number(value)) is None:
        raise UnsuitableValuesError("a value that is needed here is undefined.")
    return number


def require_whole_number(value: object, name: str, maximum: int = MAX_COUNT) -> int:
    """Return `value` as an int from 0 to `maximum`, or raise an error that calls it `name`."""
    number = to_number(value)
    if number is not None and number.denominator == 1 and 0 <= number <= maximum:
        return int(number)
    if maximum < MAX_COUNT:
        bounds = f"from 0 to {maximum:,}"
    else:
        bounds = "from 0 up, of at most 15 digits" if number and number > maximum else "from 0 up"
    cause = f"{name} must be a whole number {bounds}, not {describe_value(number)}."
    raise UnsuitableValuesError(cause)


def require_count(value: object, name: str, scope: Scope) -> Any:
    """Return `value` as a cell of a matrix: a whole number, unless `scope.is_perturbed`."""
    if scope.is_perturbed:
        return require_defined(value)
    return require_whole_number(value, name)


def require_one_of(option: str, value: Any, choices: Sequence[str]) -> Any:
    """Return the `value` of `option`, or raise if it is not among `choices`."""
    if value not in choices:
        expected = format_list([f"'{choice}'" for choice in choices], "or")
        raise FourfoldError(f"{option} must be {expected}, not '{describe_value(value)}'.")
    return value


def require_prices(costs: object) -> tuple[Number, Number]:
    """Return `costs` as the prices of a false negative and of a false positive."""
    prices = [require_defined(price) for price in wrap_in_list(costs)]
    if len(prices) != 2 or min(prices) < 0:
        raise FourfoldError("costs must be [price of a miss, price of a false alarm], from 0 up.")
    return prices[0], prices[1]


def wrap_in_list(value: object) -> tuple[Any, ...]:
    """Return `value` if it is a list, and otherwise a list that holds only `value`."""
    return value if isinstance(value, tuple) else (value,)
