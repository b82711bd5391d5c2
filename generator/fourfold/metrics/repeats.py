"""Estimates and tests over several training runs: repeats of one sample, and folds."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, mode, variance

lazy from scipy.special import stdtr, stdtrit

from fourfold.metrics.intervals import Estimate
from fourfold.metrics.sampling import Sampling

type Bounds = tuple[float, float]


def average_estimates(estimates: Sequence[Estimate], level: float, bounds: Bounds) -> Estimate:
    """Return the mean of one metric's `estimates` from repeats over the same cases.

    The interval has the mean width of one repeat's, plus the variance of the mean between repeats.
    Repeats in which the metric is undefined are left out, with a note.
    """
    defined = [estimate for estimate in estimates if estimate.value is not None]
    if not defined:
        return estimates[0]
    mean = fmean(estimate.value or 0 for estimate in defined)
    note = next((estimate.note for estimate in defined if estimate.note), None)
    if omitted_count := len(estimates) - len(defined):
        note = f"it is undefined in {omitted_count} of {len(estimates)} repeats, which are left out"
    if (half_widths := _get_mean_half_widths(defined)) is None:
        return Estimate(mean, note=note)
    z, between_se = Sampling(level).z, _compute_between_se(defined)

    def widen(half_width: float) -> float:
        freedom = _compute_welch_freedom(half_width / z, between_se, len(defined))
        return float(stdtrit(freedom, (1 + level) / 2)) * math.hypot(half_width / z, between_se)

    errors = [estimate.se for estimate in defined if estimate.se is not None]
    return Estimate(
        mean,
        max(bounds[0], mean - widen(half_widths[0])),
        min(bounds[1], mean + widen(half_widths[1])),
        mode(estimate.method for estimate in defined if estimate.method),
        widen(fmean(errors) * z) / z if errors else None,
        note=note,
    )


def _get_mean_half_widths(estimates: Sequence[Estimate]) -> tuple[float, float] | None:
    """Return the mean distances from value to `low` and to `high`; None if none has an interval."""
    widths = [
        (e.value - e.low, e.high - e.value)
        for e in estimates
        if e.value is not None and e.low is not None and e.high is not None
    ]
    return (fmean(w[0] for w in widths), fmean(w[1] for w in widths)) if widths else None


def _compute_between_se(estimates: Sequence[Estimate]) -> float:
    """Return the standard error of the mean of `estimates` that their own spread implies."""
    values = [estimate.value or 0.0 for estimate in estimates]
    return math.sqrt(variance(values) / len(values)) if len(values) > 1 else 0.0


def _compute_welch_freedom(within_se: float, between_se: float, repeat_count: int) -> float:
    """Return Satterthwaite's degrees of freedom, taking `within_se` as known."""
    if between_se <= 1e-9 * within_se:
        return math.inf
    return (repeat_count - 1) * (1 + (within_se / between_se) ** 2) ** 2


def compute_interval_p_value(difference: Estimate, level: float) -> float | None:
    """Return the normal p-value that the side of the interval of `difference` nearer 0 implies."""
    if difference.value is None or difference.low is None or difference.high is None:
        return None
    bound = difference.low if difference.value > 0 else difference.high
    se = abs(difference.value - bound) / Sampling(level).z
    return float(2 * stdtr(math.inf, -abs(difference.value / se))) if se else None


def run_corrected_t_test(
    samples: Sequence[Sequence[float]], fold_count: float, level: float, bounds: Bounds
) -> tuple[Estimate, float | None]:
    """Return Nadeau and Bengio's estimate of a mean over folds, and its p-value against 0.

    The mean is the sum of the means of the independent `samples`: one sample of paired differences,
    or one model's values and the negated values of another. `fold_count` is per repeat.
    """
    estimate = Estimate(sum(map(fmean, samples)))
    mean, size = estimate.value or 0.0, min(map(len, samples))
    if size < 2:
        return replace(estimate, note="it is defined in one fold only, so it has no interval"), None
    # Training sets overlap, so the term 1 / (fold_count - 1) does not shrink with more repeats.
    se = math.sqrt(sum(variance(s) * (1 / len(s) + 1 / (fold_count - 1)) for s in samples))
    if se < 1e-13:
        return replace(estimate, note="it is the same in every fold, so it has no interval"), None
    half_width = float(stdtrit(size - 1, (1 + level) / 2)) * se
    low, high = max(bounds[0], mean - half_width), min(bounds[1], mean + half_width)
    return Estimate(mean, low, high, "corrected-t", se), float(2 * stdtr(size - 1, -abs(mean / se)))
