"""The distribution functions of the expression language. Undefined arguments give undefined.

Each tail is computed by itself, so that `1 - normal_cdf(9)` keeps its digits.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from functools import wraps
from inspect import signature
from typing import Any, SupportsFloat

lazy from scipy import special

from fourfold.course.expressions.arguments import require_whole_number
from fourfold.course.expressions.display import describe_value, to_number
from fourfold.course.expressions.values import Number, UnsuitableValuesError

_SIGNIFICANT_DIGITS = 14  # few enough to drop a float's error from an exact result, such as 5/16
_MIN_MAGNITUDE = 1e-100  # a smaller result is 0, which keeps fractions within the digit limit
_MAX_TRIAL_COUNT = 10**7
_POSITIVE_PARAMETERS = ("sd", "df", "df1", "df2")
_PROBABILITY_PARAMETERS = ("p", "q")


def _validate_arguments(function: Callable[..., Number | None]) -> Callable[..., Number | None]:
    """Adapt `function` to take an author's values, and check each by its parameter's name."""
    parameters = signature(function)

    @wraps(function)
    def apply(*arguments: object, **options: object) -> Number | None:
        bound = parameters.bind(*arguments, **options).arguments
        numbers: dict[str, Any] = {name: to_number(value) for name, value in bound.items()}
        if None in numbers.values():
            return None
        for name, number in numbers.items():
            if name in _POSITIVE_PARAMETERS and number <= 0:
                cause = f"{name} must be above 0, not {describe_value(number)}."
                raise UnsuitableValuesError(cause)
            if name in _PROBABILITY_PARAMETERS and not 0 <= number <= 1:
                cause = f"{name} must be a probability from 0 to 1, not {describe_value(number)}."
                raise UnsuitableValuesError(cause)
        if "n" in numbers:
            numbers["n"] = require_whole_number(numbers["n"], "n", _MAX_TRIAL_COUNT)
        return function(**numbers)

    return apply


def _round_result(result: SupportsFloat) -> Fraction:
    """Return `result` as a fraction. Raises ValueError if it is not finite."""
    value = float(result)
    return Fraction(0 if abs(value) < _MIN_MAGNITUDE else f"{value:.{_SIGNIFICANT_DIGITS}g}")


def _combine_tails(lower: SupportsFloat, upper: SupportsFloat) -> Fraction:
    """Return the probability `lower`, taken from whichever of the two tails is smaller."""
    return _round_result(lower) if float(lower) <= float(upper) else 1 - _round_result(upper)


def _invert_symmetric(invert_lower: Callable[[float], SupportsFloat], p: Number) -> Fraction | None:
    """Return the `p` quantile of a distribution that is symmetric about 0, or None if infinite."""
    if p in (0, 1):
        return None
    if 2 * p == 1:
        return Fraction(0)
    magnitude = -_round_result(invert_lower(float(min(p, 1 - p))))
    return magnitude if 2 * p > 1 else -magnitude


@_validate_arguments
def compute_normal_cdf(x: Number, mean: Number = 0, sd: Number = 1) -> Fraction:
    z = float(Fraction(x - mean) / sd)
    return _combine_tails(special.ndtr(z), special.ndtr(-z))


@_validate_arguments
def compute_normal_quantile(p: Number, mean: Number = 0, sd: Number = 1) -> Fraction | None:
    z = _invert_symmetric(special.ndtri, p)
    return None if z is None else mean + sd * z


@_validate_arguments
def compute_t_cdf(x: Number, df: Number) -> Fraction:
    return _combine_tails(special.stdtr(float(df), float(x)), special.stdtr(float(df), -float(x)))


@_validate_arguments
def compute_t_quantile(p: Number, df: Number) -> Fraction | None:
    return _invert_symmetric(lambda tail: special.stdtrit(float(df), tail), p)


@_validate_arguments
def compute_chi2_cdf(x: Number, df: Number) -> Fraction:
    arguments = float(df), float(max(x, 0))
    return _combine_tails(special.chdtr(*arguments), special.chdtrc(*arguments))


@_validate_arguments
def compute_chi2_quantile(p: Number, df: Number) -> Fraction | None:
    if 2 * p <= 1:
        return _round_result(2 * special.gammaincinv(float(df) / 2, float(p)))
    return _round_result(special.chdtri(float(df), float(1 - p))) if p < 1 else None


@_validate_arguments
def compute_f_cdf(x: Number, df1: Number, df2: Number) -> Fraction:
    arguments = float(df1), float(df2), float(max(x, 0))
    return _combine_tails(special.fdtr(*arguments), special.fdtrc(*arguments))


@_validate_arguments
def compute_f_quantile(p: Number, df1: Number, df2: Number) -> Fraction | None:
    if 2 * p <= 1:
        return _round_result(special.fdtri(float(df1), float(df2), float(p)))
    # The reciprocal of an F variable is one with the degrees of freedom swapped.
    return _round_result(1 / special.fdtri(float(df2), float(df1), float(1 - p))) if p < 1 else None


def _sum_binomial_terms(k: int, n: Number, p: Number) -> Fraction:
    """Return the probability of at most `k` successes in `n` trials."""
    if not 0 <= k < n:
        return Fraction(k >= 0)
    arguments = float(k + 1), float(n - k), float(p)
    return _combine_tails(special.betaincc(*arguments), special.betainc(*arguments))


@_validate_arguments
def compute_binomial_cdf(k: Number, n: Number, p: Number) -> Fraction:
    return _sum_binomial_terms(math.floor(k), n, p)


@_validate_arguments
def compute_binomial_pmf(k: Number, n: Number, p: Number) -> Fraction:
    return _sum_binomial_terms(math.floor(k), n, p) - _sum_binomial_terms(math.ceil(k) - 1, n, p)


@_validate_arguments
def compute_binomial_quantile(q: Number, n: int, p: Number) -> int:
    """Return the least count of successes whose cumulative probability is at least `q`."""
    if q == 1 and p:  # the upper tail may have been rounded to 0
        return n
    return bisect_left(range(n + 1), q, key=lambda k: _sum_binomial_terms(k, n, p))
