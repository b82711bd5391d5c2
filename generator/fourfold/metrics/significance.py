"""Two-sided hypothesis tests, and Holm's correction for multiple tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import betainc, stdtr

from fourfold.metrics.intervals import Estimate, estimate_difference, estimate_proportion
from fourfold.metrics.sampling import Sampling

# Above this standard deviation a hypergeometric count is effectively normal, and slow to sum.
_MAX_EXACT_DEVIATION = 2000


@dataclass(frozen=True)
class Proportion:
    """A number of successes (`hits`) out of `trials`; weighted sums under sampling weights."""

    hits: float
    trials: float

    def compute_design_effect(self, estimate: Estimate) -> float:
        """Return the variance of `estimate` over the binomial variance, and at least 1."""
        smoothed = (self.hits + 0.5) / (self.trials + 1)
        binomial_variance = smoothed * (1 - smoothed) / self.trials
        return max(1.0, (estimate.se or 0) ** 2 / binomial_variance)


def compute_normal_p_value(z: float) -> float:
    """Return the two-sided p-value of the standard normal statistic `z`."""
    return math.erfc(abs(z) / math.sqrt(2))


def compute_wald_p_value(difference: float, se: float, sampling: Sampling) -> float:
    """Return the p-value of `difference / se`: Student's t with clusters, else normal."""
    if sampling.degrees_of_freedom is None:
        return compute_normal_p_value(difference / se)
    return float(2 * stdtr(sampling.degrees_of_freedom, -abs(difference / se)))


def compute_mcnemar_p_value(only_a_correct: int, only_b_correct: int) -> float:
    """Return McNemar's exact p-value from the two counts of discordant cases."""
    smaller, larger = sorted((only_a_correct, only_b_correct))
    return 1.0 if smaller == larger else min(1.0, 2 * float(betainc(larger, smaller + 1, 0.5)))


def compute_fisher_p_value(a: Proportion, b: Proportion) -> float:
    """Return Fisher's exact p-value for `a` against `b`, as twice the smaller tail."""
    hits, trials = a.hits + b.hits, a.trials + b.trials
    expected = hits * a.trials / trials
    deviation = math.sqrt(expected * (1 - hits / trials) * b.trials / trials)
    if deviation > _MAX_EXACT_DEVIATION:
        return compute_normal_p_value(max(0, abs(a.hits - expected) - 0.5) / deviation)
    radius = 40 * deviation + 200  # terms further from `expected` underflow
    first = max(0, hits - b.trials, int(expected - radius))
    last = min(a.trials, hits, int(expected + radius))
    x = np.arange(first, last, dtype=np.float64)
    log_ratios = np.log((a.trials - x) * (hits - x) / ((x + 1) * (b.trials - hits + x + 1)))
    log_masses = np.concatenate([[0], log_ratios.cumsum()])
    masses, support = np.exp(log_masses - log_masses.max()), np.arange(first, last + 1)
    tail = min(masses[support <= a.hits].sum(), masses[support >= a.hits].sum())
    return min(1.0, float(2 * tail / masses.sum()))


def apply_holm_correction(p_values: Sequence[float]) -> list[float]:
    """Return the Holm-adjusted `p_values`, in the same order."""
    adjusted, running_max = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        running_max = max(running_max, min(1.0, p_values[index] * (len(p_values) - rank)))
        adjusted[index] = running_max
    return adjusted


def compare_proportions(
    a: Proportion, b: Proportion, z: float, design_effects: tuple[float, float] = (1, 1)
) -> tuple[Estimate, float]:
    """Return `a` minus `b` and its p-value, for independent samples.

    Each sample's size is divided by its element of `design_effects`.
    """
    estimates, counts = [], []
    for sample, effect in zip((a, b), design_effects, strict=True):
        estimates.append(estimate_proportion(sample.hits / effect, sample.trials / effect, z))
        trials = max(1, round(sample.trials / effect))
        counts.append(Proportion(round(sample.hits / sample.trials * trials), trials))
    return estimate_difference(*estimates), compute_fisher_p_value(*counts)
