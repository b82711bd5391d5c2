"""The numeric functions of the expression language. Undefined arguments give undefined results."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any
lazy import statistics

from fourfold.course.expressions.arguments import (
    require_list,
    require_prices,
    require_type,
)
from fourfold.course.expressions.display import to_number
from fourfold.course.expressions.values import (
    Matrix,
    Measure,
    Number,
    UnsuitableValuesError,
    check_same_cases,
)
from fourfold.errors import FourfoldError
from fourfold.metrics.definitions import compute_total_cost
from fourfold.translation import gettext

MAX_BITS = 900  # of a numerator or denominator
_TOO_MANY_DIGITS = "a number here has over 270 digits. Use smaller numbers."


def check_digit_limit(number: Number, exponent: int = 1) -> None:
    """Raise if `number ** exponent` would have more than `MAX_BITS` bits."""
    bit_count = max(number.numerator.bit_length(), number.denominator.bit_length()) - 1
    if bit_count * exponent > MAX_BITS:
        raise FourfoldError(_TOO_MANY_DIGITS)


def remove_solver_error(value: Any) -> Any:
    """Return `value`, as a decimal of 8 digits if it is a number that very nearly equals one.

    The error of a value that was solved for must not decide a comparison, a floor or a tie.
    """
    if isinstance(value, Measure):
        return replace(value, value=remove_solver_error(value.value))
    if type(value) is not Fraction or value.denominator == 1:
        return value
    rounded = Fraction(f"{value:.8g}")
    return rounded if abs(rounded - value) * 10**9 < abs(value) else value


def compute_power(base: Number, exponent: Number) -> Number | None:
    """Return `base ** exponent`, exactly if `exponent` is an integer."""
    if exponent.denominator != 1:
        return wrap_float_function(math.pow)(base, exponent)
    check_digit_limit(base, abs(int(exponent)))
    result: Number = (base if exponent >= 0 else Fraction(base)) ** int(exponent)
    return result


def add_matrices(first: Matrix, second: Matrix) -> Matrix:
    """Return the cell-wise sum of two matrices that have the same classes."""
    if (first.labels, first.positive, first.axes) != (second.labels, second.positive, second.axes):
        raise FourfoldError("only matrices with the same labels can be added.")
    row_pairs = zip(first.counts, second.counts, strict=True)
    counts = tuple(tuple(map(sum, zip(*pair, strict=True))) for pair in row_pairs)
    return Matrix(
        counts,
        first.labels,
        first.positive,
        gettext("All"),
        f"{first.data}+{second.data}",
        first.axes,
    )


def wrap_float_function(function: Callable[..., float]) -> Callable[..., Fraction | None]:
    """Adapt `function` to return 15 significant digits, or undefined outside its domain."""

    def apply(*values: object) -> Fraction | None:
        numbers = [to_number(value) for value in values]
        try:
            return None if None in numbers else Fraction(f"{function(*numbers):.15g}")
        except ValueError:
            return None
        except OverflowError:
            raise FourfoldError(_TOO_MANY_DIGITS) from None

    return apply


def wrap_trigonometric(function: Callable[[float], float]) -> Callable[..., Fraction | None]:
    """Adapt `function`, rounding so that sin(pi) is exactly 0 and cos(pi / 3) exactly 1/2."""
    return wrap_float_function(lambda angle: round(function(angle), 14))


def wrap_exact_function(function: Callable[[Any], Number]) -> Callable[[object], Number | None]:
    """Adapt `function` of one exact number to pass undefined through."""
    return lambda value: None if (number := to_number(value)) is None else function(number)


def wrap_aggregate(function: Callable[[list[Any]], Any]) -> Callable[..., Any]:
    """Adapt `function` of a list of numbers to take one list or several arguments."""

    def apply(*values: object) -> Any:
        items = require_list(values[0]) if len(values) == 1 else values
        numbers = [to_number(item) for item in items]
        return None if None in numbers else function(numbers)

    return apply


def wrap_extremum(function: Callable[[list[Any]], Any]) -> Callable[..., Any]:
    """Adapt `min` or `max`. Values of one metric must come from the same cases."""

    def apply(*values: object) -> Any:
        measures = [value for value in values if isinstance(value, Measure)]
        if len({measure.key for measure in measures}) == 1:
            check_same_cases(measure.source for measure in measures)
        return wrap_aggregate(function)(*values)

    return apply


def compute_mean(numbers: list[Number]) -> Fraction | None:
    """Return the arithmetic mean of `numbers`, or None if there are none."""
    return Fraction(sum(numbers), len(numbers)) if numbers else None


def compute_median(numbers: list[Number]) -> Fraction | None:
    """Return the median of `numbers`, or None if there are none."""
    return statistics.median(map(Fraction, numbers)) if numbers else None


def compute_variance(*values: object, population: object = False) -> Fraction | None:
    """Return the variance of a list: with the divisor n if `population`, and otherwise n - 1."""
    if not isinstance(population, bool):
        raise FourfoldError("population must be true or false.")

    def compute(numbers: list[Number]) -> Fraction | None:
        if len(numbers) < (1 if population else 2):
            return None
        function = statistics.pvariance if population else statistics.variance
        return function(list(map(Fraction, numbers)))

    variance: Fraction | None = wrap_aggregate(compute)(*values)
    return variance


def compute_standard_deviation(*values: object, population: object = False) -> Fraction | None:
    """Return the square root of `compute_variance`."""
    return wrap_float_function(math.sqrt)(compute_variance(*values, population=population))


def compute_product(numbers: list[Number]) -> Number:
    """Return the product of `numbers`. Raises as soon as it passes the digit limit."""
    product: Number = 1
    for number in numbers:
        check_digit_limit(product := product * number)
    return product


def compute_entropy(weights: list[Number]) -> Fraction | None:
    """Return the Shannon entropy in bits of the counts or probabilities `weights`.

    A weight of 0 contributes 0, the limit of p log p. The result is None if all are 0.
    """
    if any(weight < 0 for weight in weights):
        raise UnsuitableValuesError("entropy(…) takes counts or probabilities from 0 up.")
    if not (total := sum(weights)):
        return None
    shares = [Fraction(weight, total) for weight in weights if weight]
    return Fraction(f"{-math.fsum(share * math.log2(share) for share in shares):.15g}")


def compute_cost(matrix: object, miss: object, false_alarm: object) -> Measure:
    """Return the total cost of the errors of `matrix` at the two prices."""
    source, prices = require_type(Matrix, matrix), require_prices((miss, false_alarm))
    return Measure(compute_total_cost(source.cells, *prices), "cost", source, prices)


def compute_iso_cost_slope(matrix: object, miss: object, false_alarm: object) -> Fraction | None:
    """Return the slope in ROC space of the lines of equal cost for the cases of `matrix`."""
    tp, fn, fp, tn = require_type(Matrix, matrix).cells
    miss, false_alarm = require_prices((miss, false_alarm))
    return Fraction(false_alarm * (fp + tn), miss * (tp + fn)) if miss * (tp + fn) else None
