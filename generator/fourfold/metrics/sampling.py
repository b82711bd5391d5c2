"""The sampling design of a set of rows, which determines every sum and variance over them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
lazy from scipy.special import stdtrit

from fourfold.arrays import Bools, Floats, Ints, RowSelector, select_rows


@dataclass(frozen=True)
class Sampling:
    """Independent cases or clusters of cases, optionally weighted, with the interval settings.

    A row stands for `counts` identical cases, each of weight `weights`. An estimate uses
    `row_weights`, `sum_weighted` or `compute_mean`. A sample size uses `count_cases`,
    `sum_over_cases` or `compute_effective_size`. Weights have an arbitrary scale.
    """

    level: float = 0.95  # the confidence level
    seed: int = 0
    counts: Ints | None = None  # identical cases per row; None means one each
    cluster: Ints | None = None  # each row's cluster id; ids need not be consecutive
    # Set for a statistic that depends on fewer clusters than there are.
    effective_cluster_count: int | None = None
    weights: Floats | None = None  # the positive sampling weight of one case of each row
    prevalence: float | None = None  # set if `weights` include class weights for this share
    # The mask of positive rows, if the class weights fix these rows' share at `prevalence`.
    strata: Bools | None = None
    repeat_count: int = 1  # how often the rows hold each case, where no cluster links the copies

    def select_rows(self, rows: RowSelector) -> Sampling:
        """Return the design of the subset `rows`, whose class shares are not fixed."""
        return replace(
            self,
            counts=select_rows(self.counts, rows),
            cluster=select_rows(self.cluster, rows),
            weights=select_rows(self.weights, rows),
            strata=None,
        )

    def stratify_by_class(self, is_positive: Bools) -> Sampling:
        """Return this design with `strata`, if the weighted share of `is_positive` is `prevalence`.

        That holds for a whole split, but generally not for a group within it.
        """
        if self.prevalence is None or not len(is_positive) or is_positive.all():
            return self
        is_fixed = math.isclose(self.compute_mean(is_positive), self.prevalence, rel_tol=1e-6)
        return replace(self, strata=is_positive) if is_fixed else self

    def remove_weights(self) -> Sampling:
        """Return the design of the same rows with every case counted once."""
        return replace(self, weights=None, prevalence=None, strata=None)

    @cached_property
    def row_weights(self) -> Floats | Ints | None:
        """The total weight of each row's cases; None if it is 1 for every row."""
        if self.weights is None:
            return self.counts
        return self.weights if self.counts is None else self.weights * self.counts

    @property
    def is_simple(self) -> bool:
        """Whether cases are independent and unweighted, so that exact binomial methods apply."""
        return self.cluster is None and self.weights is None

    def limit_to_rarer_class(self, is_positive: Bools) -> Sampling:
        """Return the design for a statistic that contrasts two classes, such as the AUC.

        Its degrees of freedom come from the class with the fewer effective clusters.
        """
        if not self.cluster_count:
            return self
        effective_counts = []
        for rows in (is_positive, ~is_positive):
            weights = select_rows(self.row_weights, rows)
            sizes = np.bincount(self.cluster_index[rows], weights).astype(float)
            # Kish's effective number, which is lower for clusters of unequal size.
            effective_counts.append(math.ceil(sizes.sum() ** 2 / (sizes @ sizes or 1) - 1e-9))
        return replace(self, effective_cluster_count=min(effective_counts))

    @cached_property
    def cluster_index(self) -> Ints:
        """Each row's cluster, renumbered consecutively from 0."""
        assert self.cluster is not None
        renumbered: Ints = np.cumsum(np.bincount(self.cluster) > 0) - 1
        return renumbered[self.cluster]

    @cached_property
    def cluster_count(self) -> int | None:
        """The number of distinct clusters; None for independent cases."""
        return None if self.cluster is None else int(self.cluster_index.max(initial=-1)) + 1

    @property
    def degrees_of_freedom(self) -> int | None:
        """One less than the effective number of clusters; None for independent cases."""
        if self.cluster_count is None:
            return None
        return (self.effective_cluster_count or self.cluster_count) - 1

    @property
    def can_estimate_variance(self) -> bool:
        """False for a single cluster, which gives no between-cluster variance."""
        return self.degrees_of_freedom is None or self.degrees_of_freedom > 0

    @cached_property
    def z(self) -> float:
        """The two-sided standard normal quantile for `level`."""
        return NormalDist().inv_cdf((1 + self.level) / 2)

    @cached_property
    def critical_value(self) -> float:
        """An interval's half-width in standard errors: Student's t with clusters, else `z`."""
        if self.degrees_of_freedom is None or not self.can_estimate_variance:
            return self.z
        return float(stdtrit(self.degrees_of_freedom, (1 + self.level) / 2))

    def sum_over_cases(self, values: Any) -> float:
        """Return the unweighted sum of the per-row `values`, each taken `counts` times."""
        return _sum_products(values, self.counts)

    def count_cases(self, row_count: int) -> int:
        """Return the unweighted number of cases in this design's `row_count` rows."""
        return row_count if self.counts is None else int(self.counts.sum())

    def sum_weighted(self, values: Any) -> float:
        """Return the weighted sum over cases of the per-row `values`."""
        return _sum_products(values, self.row_weights)

    def sum_weights(self, row_count: int) -> float:
        """Return the total weight of this design's `row_count` rows."""
        return (
            self.count_cases(row_count)
            if self.weights is None
            else self.sum_over_cases(self.weights)
        )

    def compute_mean(self, values: Any) -> float:
        """Return the weighted mean over cases of the per-row `values`, which are not empty."""
        return self.sum_weighted(values) / self.sum_weights(len(values))

    def compute_effective_size(self, row_count: int) -> float:
        """Return Kish's effective number of cases, which ignores clusters."""
        return self.sum_weights(row_count) / self.compute_size_biased_weight(row_count)

    def compute_size_biased_weight(self, row_count: int) -> float:
        """Return the weight of one effective case: the weighted mean of the weights."""
        if self.weights is None or not (total := self.sum_weights(row_count)):
            return 1
        return self.sum_weighted(self.weights) / total

    def compute_variance(self, influence: Floats) -> float:
        """Return the variance of a statistic, given each row's `influence` per unit of weight.

        For a mean, the influence is (value - mean) / `sum_weights`.
        """
        if self.strata is not None:  # variation between the classes' totals is weighted away
            negative_mean, positive_mean = (
                _sum_products(influence, self.row_weights, rows) / self.sum_weighted(rows)
                for rows in (~self.strata, self.strata)
            )
            influence = influence - negative_mean
            influence[self.strata] -= positive_mean - negative_mean
        if self.degrees_of_freedom is None:
            variance = _sum_products(influence, influence, self.row_weights, self.weights)
            return variance * self.repeat_count
        row_totals = influence if self.row_weights is None else influence * self.row_weights
        cluster_totals = np.bincount(self.cluster_index, row_totals)
        return float(cluster_totals @ cluster_totals) * (1 + 1 / max(self.degrees_of_freedom, 1))

    def compute_design_effect(self, outcomes: Bools) -> float:
        """Return the factor, at least 1, by which clustering inflates the variance of a mean.

        The mean is the proportion of true `outcomes`. The effect of the weights is not included.
        """
        if not self.cluster_count:
            return float(self.repeat_count)
        if outcomes.all() or not outcomes.any() or not self.can_estimate_variance:
            return self.count_cases(len(outcomes)) / self.cluster_count  # perfect correlation
        influence = outcomes - self.compute_mean(outcomes)
        clustered = replace(self, strata=None)
        independent = replace(clustered, cluster=None, repeat_count=1)
        return max(
            1.0, clustered.compute_variance(influence) / independent.compute_variance(influence)
        )


def _sum_products(*columns: Any) -> float:
    """Return the sum of the element-wise product of the `columns` that are not None."""
    factors = [column for column in columns if column is not None]
    if len(factors) == 1:
        return float(factors[0].sum())
    return float(np.einsum(",".join("i" * len(factors)), *factors, dtype=np.float64))
