"""Tests of one metric between independent strata, such as sites or months."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from fourfold.arrays import Bools, Floats
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.significance import compute_normal_p_value


class Stratum(NamedTuple):
    """An `estimate` that has an interval, and the data that it rests on."""

    estimate: Estimate
    size: float  # unweighted; the variance is about inversely proportional to it
    cluster_count: int | None


class Contrast(NamedTuple):
    """A weighted sum of the strata's values, with its two-sided p-value against 0."""

    estimate: Estimate
    p: float


@dataclass(frozen=True)
class Strata:
    """The values of one metric in several strata, with an array element for each."""

    values: Floats
    sizes: Floats
    variances: Floats
    degrees_of_freedom: Floats | None  # None for independent cases
    sampling: Sampling  # only the confidence level

    @classmethod
    def from_estimates(cls, strata: Sequence[Stratum], sampling: Sampling) -> Strata:
        """Collect `strata`. An estimate without a standard error takes one from its interval."""
        values, lows, highs, errors = np.array(
            [(e.value, e.low, e.high, e.se) for e, _, _ in strata], np.float64
        ).T
        errors = np.where(np.isnan(errors), (highs - lows) / (2 * sampling.z), errors)
        sizes = np.array([stratum.size for stratum in strata], np.float64)
        degrees = None
        if strata[0].cluster_count:
            degrees = np.array([max(1, (s.cluster_count or 0) - 1) for s in strata], np.float64)
        return cls(values, sizes, errors**2, degrees, sampling)

    def compute_mean(self, mask: Bools) -> float:
        """Return the mean of the values in `mask`, weighted by size."""
        return float(np.average(self.values[mask], weights=self.sizes[mask]))

    def compare_means(self, mask: Bools) -> Contrast:
        """Return the mean of the strata in `mask` minus the mean of the others."""
        inside, outside = self.sizes * mask, self.sizes * ~mask
        return self._test_contrast(inside / inside.sum() - outside / outside.sum())

    def fit_trend(self, positions: Floats) -> Contrast:
        """Return the change, from the first of `positions` to the last, of a least-squares line."""
        centered = positions - np.average(positions, weights=self.sizes)
        weights = self.sizes * centered
        return self._test_contrast(weights / (weights @ centered) * np.ptp(positions))

    def _test_contrast(self, coefficients: Floats) -> Contrast:
        # A small stratum that looks good by chance also looks precise, so no variance is taken
        # to be under what the strata together suggest for that size.
        unit_variance = np.average(self.variances * self.sizes, weights=self.sizes)
        terms = coefficients**2 * np.maximum(self.variances, unit_variance / self.sizes)
        value, se = float(coefficients @ self.values), math.sqrt(terms.sum())
        if se < 1e-12:
            return Contrast(Estimate(value, note="these cases show no variation"), 1.0)
        if self.degrees_of_freedom is None:
            critical_value, p = self.sampling.z, compute_normal_p_value(value / se)
        else:
            degrees = se**4 / (terms**2 / self.degrees_of_freedom).sum()  # Satterthwaite's
            critical_value = float(stdtrit(degrees, (1 + self.sampling.level) / 2))
            p = float(2 * stdtr(degrees, -abs(value / se)))
        half_width = critical_value * se
        return Contrast(Estimate(value, value - half_width, value + half_width, "wald", se), p)
