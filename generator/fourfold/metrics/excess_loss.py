"""Whether some rows have more loss than other rows of the same strata, such as actual classes."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fourfold.arrays import Bools, Floats, Ints
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.significance import compute_mcnemar_p_value, compute_wald_p_value


@dataclass(frozen=True)
class StratifiedLoss:
    """Each row's loss, or the difference of two models' losses. Weights and counts may be 0."""

    values: Floats
    strata: Ints
    sampling: Sampling

    @cached_property
    def _row_weights(self) -> Floats:
        weights = self.sampling.row_weights
        return np.ones(len(self.values)) if weights is None else weights.astype(np.float64)

    @cached_property
    def _squared_weights(self) -> Floats:
        """The sum of the squared weights of each row's cases."""
        weights = self.sampling.weights
        return self._row_weights if weights is None else self._row_weights * weights

    def _average_by_stratum(self, values: Floats | Bools, weights: Floats) -> Floats:
        """Return, for each row, the weighted mean of `values` in its stratum; 0 with no weight."""
        totals = np.bincount(self.strata, weights)
        means = np.bincount(self.strata, weights * values) / np.where(totals > 0, totals, 1)
        return means[self.strata]

    def exclude_rows(self, mask: Bools) -> StratifiedLoss:
        """Return this loss with no cases in the rows of `mask`, which keep their positions."""
        counts = self.sampling.counts
        remaining = (~mask).astype(np.int64) if counts is None else counts * ~mask
        return replace(self, sampling=replace(self.sampling, counts=remaining))

    def is_mostly_within(self, mask: Bools, other_mask: Bools) -> bool:
        """Return whether over half of the weight, or of the loss, in `mask` is in `other_mask`."""
        amounts = self._row_weights, self._row_weights * self.values.clip(min=0)
        return any(2 * amount[mask & other_mask].sum() > amount[mask].sum() for amount in amounts)

    def compute_score_terms(self) -> tuple[Floats, Floats]:
        """Return each row's terms of the sums S and V for which S² / V ranks a set of rows.

        S is the loss above the stratum's mean, or above 0 if that mean is negative. V is two
        thirds null and one third observed variance, which approximates the Poisson deviance, so
        a few rare errors do not outrank a real excess.
        """
        residuals = self.values - self._average_by_stratum(self.values, self._row_weights).clip(0)
        null_variances = self._average_by_stratum(residuals**2, self._squared_weights)
        variances = self._squared_weights * (2 * null_variances + residuals**2) / 3
        return self._row_weights * residuals, variances

    def compute_expected_mean(self, mask: Bools) -> float:
        """Return the mean loss that the rows of `mask` would have at the other rows' stratum means.

        A stratum that occurs only in `mask` keeps its own mean.
        """
        outside = self._row_weights * ~mask
        has_outside = np.bincount(self.strata, outside)[self.strata] > 0
        expected = np.where(
            has_outside, self._average_by_stratum(self.values, outside), self.values
        )
        return float(np.average(expected[mask], weights=self._row_weights[mask]))

    def compute_excess_p_value(self, mask: Bools) -> float:
        """Return twice the one-sided p-value that `mask` has a higher mean within strata.

        It is the Mantel-Haenszel score test. The variance is the larger of the null variance and
        the sandwich variance, as each is too small for one direction of skew.
        """
        membership = mask - self._average_by_stratum(mask, self._row_weights)
        residuals = self.values - self._average_by_stratum(self.values, self._row_weights)
        null_variances = self._average_by_stratum(residuals**2, self._squared_weights)
        null_variance = float(self._squared_weights @ (membership**2 * null_variances))
        return self._test_sum(membership * residuals, mask, null_variance)

    def compute_positive_mean_p_value(self, mask: Bools) -> float:
        """Return twice the one-sided p-value that `mask` has more values of 1 than of -1."""
        if not self.sampling.is_simple:
            return self._test_sum(self.values * mask, mask, 0)
        positives, negatives = (
            round(self.sampling.sum_over_cases(mask & (self.values == sign))) for sign in (1, -1)
        )
        return compute_mcnemar_p_value(positives, negatives) if positives > negatives else 1.0

    def _test_sum(self, terms: Floats, mask: Bools, min_variance: float) -> float:
        """Return twice the one-sided p-value that the weighted sum of `terms` exceeds 0."""
        total = float(self._row_weights @ terms)
        sampling = self.sampling.limit_to_rarer_class(mask)
        variance = max(min_variance, sampling.compute_variance(terms))
        if total <= 0 or not sampling.can_estimate_variance:
            return 1.0
        return compute_wald_p_value(total, math.sqrt(variance), sampling)
