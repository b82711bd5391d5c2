"""`Estimate`, and the confidence intervals that have a closed form."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.arrays import Floats
from fourfold.metrics.sampling import Sampling

Z_95 = Sampling().z
SINGLE_CLUSTER_NOTE = "the rows that it rests on are all from one cluster, so there is no interval"


@dataclass(frozen=True)
class Estimate:
    """A value with its confidence interval, or no value and the reason."""

    value: float | None
    low: float | None = None
    high: float | None = None
    method: str | None = None  # of the interval
    se: float | None = None  # the standard error, where the method has one
    reason: str | None = None  # display text: why `value` is None
    note: str | None = None  # display text: why the interval is missing or unusual

    @classmethod
    def undefined(cls, reason: str) -> Estimate:
        """Return an estimate that has no value because of `reason`."""
        return cls(None, reason=reason)

    def excludes(self, point: float) -> bool:
        """Return whether there is an interval and `point` lies outside it."""
        return self.low is not None and self.high is not None and not self.low <= point <= self.high


def compute_wilson_interval(
    successes: float, trials: float, z: float = Z_95
) -> tuple[float, float]:
    """Return Wilson's score interval for `successes / trials` at the normal quantile `z`."""
    rate = successes / trials
    center = (successes + z * z / 2) / (trials + z * z)
    half_width = z * math.sqrt(trials * rate * (1 - rate) + z * z / 4) / (trials + z * z)
    return 0.0 if rate == 0 else center - half_width, 1.0 if rate == 1 else center + half_width


def invert_wilson_width(rate: float, width: float, z: float) -> float:
    """Return the number of trials at which Wilson's interval of `rate` has the positive `width`."""
    linear = 2 * rate * (1 - rate) / width**2 - 1
    return z * z * (linear + math.sqrt(linear**2 - 1 + 1 / width**2))


def estimate_proportion(successes: float, trials: float, z: float = Z_95) -> Estimate:
    """Return `successes / trials` with its Wilson interval."""
    return Estimate(successes / trials, *compute_wilson_interval(successes, trials, z), "wilson")


def estimate_difference(a: Estimate, b: Estimate) -> Estimate:
    """Return `a` minus `b` for independent samples, with the square-and-add interval."""
    assert a.value is not None and b.value is not None
    difference = a.value - b.value
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return Estimate(difference, note=a.note or b.note)
    below = math.hypot(a.value - a.low, b.high - b.value)
    above = math.hypot(a.high - a.value, b.value - b.low)
    return Estimate(difference, difference - below, difference + above, "square-and-add")


def invert_logit(logit: Any) -> Any:
    """Return the logistic function of `logit`, without overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logit)


def estimate_on_logit_scale(value: float, se: float, sampling: Sampling, method: str) -> Estimate:
    """Return `value`, which is strictly between 0 and 1, with a logit-scale Wald interval."""
    center = math.log(value / (1 - value))
    half_width = sampling.critical_value * se / (value * (1 - value))
    low, high = float(invert_logit(center - half_width)), float(invert_logit(center + half_width))
    return Estimate(value, low, high, method, se)


def estimate_on_linear_scale(
    value: float, se: float, sampling: Sampling, method: str, limit: float = math.inf
) -> Estimate:
    """Return `value` with a Wald interval, clipped to ±`limit`."""
    if not sampling.can_estimate_variance:
        return Estimate(value, note=SINGLE_CLUSTER_NOTE)
    half_width = sampling.critical_value * se
    low, high = max(value - half_width, -limit), min(value + half_width, limit)
    return Estimate(value, low, high, method, se)


def estimate_mean_loss(losses: Floats, sampling: Sampling, max_loss: float = math.inf) -> Estimate:
    """Return the mean of `losses` with a log-scale interval, as their distribution is skewed.

    `losses` is overwritten, to avoid a copy as long as the input.
    """
    total, unit = (
        sampling.sum_weights(len(losses)),
        sampling.compute_size_biased_weight(len(losses)),
    )
    mean = sampling.sum_weighted(losses) / total
    losses -= mean
    se = math.sqrt(sampling.compute_variance(losses) / (total * max(total - unit, unit)))
    if not sampling.can_estimate_variance:
        return Estimate(mean, note=SINGLE_CLUSTER_NOTE)
    if se <= 1e-12 * mean:
        return Estimate(mean, note="every case has the same loss, so its spread is unknown")
    factor = math.exp(sampling.critical_value * se / mean)
    return Estimate(mean, mean / factor, min(mean * factor, max_loss), "log-normal", se)
