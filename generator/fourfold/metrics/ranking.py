"""Rank-based results of a binary score: counts at any threshold, AUC and average precision.

Each class's scores are sorted separately, once. The curves have corners only at positives' scores,
so the work after the sort is proportional to the number of distinct positive scores.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from fourfold.arrays import Bools, Floats, Ints, select_rows
from fourfold.metrics.definitions import Cells
from fourfold.metrics.intervals import (
    SINGLE_CLUSTER_NOTE,
    Estimate,
    compute_wilson_interval,
    estimate_on_logit_scale,
)
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.unseen_cases import widen_for_unseen_cases


@dataclass(frozen=True)
class SortedScores:
    """The scores of one class, in ascending order."""

    scores: Floats
    # The weight before each index: None if each row is one case, integers without weights.
    cumulative_weights: Ints | Floats | None
    case_count: int
    size_biased_weight: float = 1  # the weight of one effective case
    counts: Ints | None = None  # cases per row, kept only beside weights

    @property
    def total(self) -> float:
        """The total weight, which is `case_count` without weights."""
        if self.cumulative_weights is None:
            return len(self.scores)
        total: float = self.cumulative_weights[-1].item()
        return total

    @property
    def effective_size(self) -> float:
        """Kish's effective number of cases."""
        return self.total / self.size_biased_weight

    @property
    def is_weighted(self) -> bool:
        return self.cumulative_weights is not None and self.cumulative_weights.dtype.kind == "f"

    def count_above(self, thresholds: Any, *, inclusive: bool = True) -> Any:
        """Return the weight of cases above each of `thresholds`, with ties if `inclusive`."""
        indexes = np.searchsorted(self.scores, thresholds, "left" if inclusive else "right")
        below = indexes if self.cumulative_weights is None else self.cumulative_weights[indexes]
        return self.total - below

    def get_quantiles(self, probabilities: Floats) -> Floats:
        """Return the quantiles at `probabilities`, not interpolated; empty if there is no case."""
        if not self.total:
            return self.scores
        ranks = (probabilities * (self.case_count - 1)).astype(np.int64)
        if self.cumulative_weights is None:
            return self.scores[ranks]
        positions = (ranks + 0.5) * (self.total / self.case_count) if self.is_weighted else ranks
        indexes: Ints = self.cumulative_weights.searchsorted(positions, "right") - 1
        return self.scores[indexes]

    def square_weights(self) -> SortedScores:
        """Return the same scores with each case's weight squared."""
        if self.cumulative_weights is None or not self.is_weighted:
            return self
        squares = np.zeros(len(self.cumulative_weights))
        np.subtract(self.cumulative_weights[1:], self.cumulative_weights[:-1], out=squares[1:])
        squares *= squares
        if self.counts is not None:
            squares[1:] /= self.counts
        return SortedScores(self.scores, squares.cumsum(out=squares), self.case_count)


def _sort_scores(scores: Floats, rows: Bools, sampling: Sampling) -> SortedScores:
    """Return the `scores` of the mask `rows` sorted, with their weights accumulated."""
    scores, design = scores[rows], replace(sampling, cluster=None).select_rows(rows)
    case_count, weights = design.count_cases(len(scores)), design.row_weights
    if weights is None:
        scores.sort()
        return SortedScores(scores, None, case_count)
    size_biased_weight, counts = design.compute_size_biased_weight(len(scores)), None
    cumulative = np.zeros(len(scores) + 1, np.promote_types(weights.dtype, np.int64))
    if design.counts is None and (weights == weights[:1]).all():  # class weights need no order
        cumulative[1:] = weights
    else:
        order = scores.argsort()
        np.take(
            weights.astype(cumulative.dtype, copy=False), order, out=cumulative[1:], mode="clip"
        )
        counts = None if design.weights is None else select_rows(design.counts, order)
    scores.sort()
    cumulative.cumsum(out=cumulative)
    return SortedScores(scores, cumulative, case_count, size_biased_weight, counts)


@dataclass(frozen=True)
class Corners:
    """The distinct scores of positives, descending, with the counts at each as a threshold."""

    thresholds: Floats
    tp: Ints | Floats
    fp: Ints | Floats
    fp_above: Ints | Floats  # `fp` without the negatives that equal the threshold

    @property
    def tp_increments(self) -> Any:
        """The number of positives that equal each threshold."""
        return np.diff(self.tp, prepend=0)


@dataclass(frozen=True)
class ThresholdSweep:
    """The sorted scores of both classes, which give the confusion matrix at every threshold."""

    positives: SortedScores
    negatives: SortedScores

    @property
    def has_both_classes(self) -> bool:
        return bool(self.positives.case_count and self.negatives.case_count)

    def complete_cells(self, tp: Any, fp: Any) -> Cells:
        """Return the `Cells` with these `tp` and `fp`; the class totals give FN and TN."""
        return Cells(tp, self.positives.total - tp, fp, self.negatives.total - fp)

    def count_cells_at(self, threshold: float | None) -> Cells:
        """Return the `Cells` when score >= `threshold` is positive. None predicts no positives."""
        if threshold is None:
            return self.complete_cells(0, 0)
        cutoff = cast_threshold(threshold, self.positives.scores)
        return self.complete_cells(
            self.positives.count_above(cutoff).item(), self.negatives.count_above(cutoff).item()
        )

    @cached_property
    def corners(self) -> Corners:
        """The corners of the ROC and precision-recall curves."""
        scores = self.positives.scores
        distinct = scores[np.diff(scores, prepend=-np.inf) > 0]
        return Corners(
            distinct[::-1],
            self.positives.count_above(distinct)[::-1],
            self.negatives.count_above(distinct)[::-1],
            self.negatives.count_above(distinct, inclusive=False)[::-1],
        )

    @cached_property
    def _squared_corners(self) -> tuple[Corners, float]:
        """`corners` and the negatives' total under squared weights, from which variances follow."""
        if not self.positives.is_weighted:
            return self.corners, self.negatives.total
        squared = ThresholdSweep(self.positives.square_weights(), self.negatives.square_weights())
        return squared.corners, squared.negatives.total

    @cached_property
    def auc(self) -> float:
        """The area under the ROC curve. It requires both classes."""
        pair_count = self.positives.total * self.negatives.total
        return float(self._compute_doubled_u_statistic(np.float64)) / (2 * pair_count)

    def compute_exact_auc(self) -> Fraction | None:
        """Return the AUC as a Fraction, or None if a class has no cases."""
        if not self.has_both_classes:
            return None
        pair_count = self.positives.total * self.negatives.total
        return Fraction(self._compute_doubled_u_statistic(object)) / Fraction(2 * pair_count)

    def _compute_doubled_u_statistic(self, dtype: Any) -> Any:
        """Return twice the Mann-Whitney U, which is an integer even with ties, as `dtype`."""
        doubled_below = 2 * self.negatives.total - self.corners.fp - self.corners.fp_above
        return np.multiply(self.corners.tp_increments, doubled_below, dtype=dtype).sum()

    @cached_property
    def average_precision(self) -> float:
        """The step-wise area under the precision-recall curve. It requires a positive."""
        corners = self.corners
        steps = corners.tp_increments * (corners.tp / (corners.tp + corners.fp))
        return float(steps.sum() / self.positives.total)

    def _convert_rank_to_influence(self, doubled_rank: Any, *, is_positive: bool) -> Any:
        """Return a case's influence on the AUC, scaled so that squares sum to DeLong's variance.

        `doubled_rank` counts the other class's higher scores twice and its equal scores once.
        """
        own, other = self.positives, self.negatives
        if not is_positive:
            own, other = other, own
        fraction_above, unit = doubled_rank / (2 * other.total), own.size_biased_weight
        placement = 1 - fraction_above if is_positive else fraction_above
        return (placement - self.auc) / math.sqrt(own.total * max(own.total - unit, unit))

    def compute_auc_variance(self) -> float:
        """Return DeLong's variance of the AUC for independent cases."""
        corners, (squared, squared_total) = self.corners, self._squared_corners

        def sum_squares(counts: Any, doubled_rank: Any, *, is_positive: bool) -> Any:
            influence = self._convert_rank_to_influence(doubled_rank, is_positive=is_positive)
            return (counts * influence**2).sum()

        tied_negatives = squared.fp - squared.fp_above
        untied_negatives = np.append(squared.fp_above, squared_total) - np.append(0, squared.fp)
        return float(
            sum_squares(squared.tp_increments, corners.fp + corners.fp_above, is_positive=True)
            + sum_squares(untied_negatives, 2 * np.append(0, corners.tp), is_positive=False)
            + sum_squares(tied_negatives, 2 * corners.tp - corners.tp_increments, is_positive=False)
        )

    def compute_auc_influence(self, scores: Floats, is_positive: Bools) -> Floats:
        """Return each row's influence on the AUC. The arguments are those of `build_sweep`."""
        # Most negatives of a good model lie below every positive, and need no search.
        lowest = self._convert_rank_to_influence(2 * self.positives.total, is_positive=False)
        influence = np.full(len(scores), lowest)
        overlapping_negatives = ~is_positive & (scores >= self.positives.scores[0])
        for mask, positive in ((overlapping_negatives, False), (is_positive, True)):
            rows = np.flatnonzero(mask)
            rows = rows[scores[rows].argsort()]  # a search for sorted keys is several times faster
            other, keys = self.negatives if positive else self.positives, scores[rows]
            doubled_rank = other.count_above(keys) + other.count_above(keys, inclusive=False)
            influence[rows] = self._convert_rank_to_influence(doubled_rank, is_positive=positive)
        return influence

    def _compute_corner_influence(self) -> tuple[Floats, Floats]:
        """Return the influence of a positive and of a negative on average precision.

        Both arrays are indexed by the number of corners at or below the case's score.
        """
        corners, total = self.corners, self.positives.total
        predicted = (corners.tp + corners.fp)[::-1]
        precision, weight = corners.tp[::-1] / predicted, corners.tp_increments[::-1] / predicted
        gain = (weight * (1 - precision)).cumsum() + precision - self.average_precision
        loss = (weight * precision).cumsum()
        lowest_gain = total / (total + self.negatives.total) - self.average_precision
        return np.append(lowest_gain, gain) / total, np.append(0, -loss / total)

    def compute_average_precision_variance(self, *, has_fixed_totals: bool = False) -> float:
        """Return the linearized variance of average precision for independent cases.

        With `has_fixed_totals`, the ratio of the two classes' weights does not vary.
        """
        gain, loss = (influence[:0:-1] for influence in self._compute_corner_influence())
        (squared, squared_total), mean_loss = self._squared_corners, 0.0
        if has_fixed_totals:
            gain = gain - self.corners.tp_increments @ gain / self.positives.total
            mean_loss = np.diff(self.corners.fp, prepend=0) @ loss / self.negatives.total
        return float(
            (squared.tp_increments * gain**2).sum()
            + (np.diff(squared.fp, prepend=0) * (loss - mean_loss) ** 2).sum()
            + (squared_total - squared.fp[-1]) * mean_loss**2
        )

    def compute_average_precision_influence(self, scores: Floats, is_positive: Bools) -> Floats:
        """Return each row's influence on average precision."""
        gain, loss = self._compute_corner_influence()
        indexes = np.searchsorted(self.corners.thresholds[::-1], scores, "right")
        return np.where(is_positive, gain[indexes], loss[indexes])


def build_sweep(
    scores: Floats, is_positive: Bools, sampling: Sampling | None = None
) -> ThresholdSweep:
    """Return the sweep of `scores`, with the counts and weights of `sampling`, if any."""
    design = sampling or Sampling()
    return ThresholdSweep(
        _sort_scores(scores, is_positive, design), _sort_scores(scores, ~is_positive, design)
    )


def cast_threshold(threshold: float, scores: Floats) -> Any:
    """Return `threshold` in the dtype of `scores`, so that a float32 score of 0.7 reaches 0.7."""
    with np.errstate(over="ignore"):
        return scores.dtype.type(threshold)


def estimate_auc(
    sweep: ThresholdSweep, scores: Floats, is_positive: Bools, sampling: Sampling
) -> Estimate:
    """Return the AUC of `sweep`, built from `scores` and `is_positive`, with its interval."""
    sampling = sampling.limit_to_rarer_class(is_positive)
    if sampling.cluster is None:
        variance = sweep.compute_auc_variance()
    else:
        variance = sampling.compute_variance(sweep.compute_auc_influence(scores, is_positive))
    class_sizes = sweep.positives.effective_size, sweep.negatives.effective_size
    estimate = build_auc_estimate(sweep.auc, variance, class_sizes, sampling)
    return widen_auc_interval(estimate, sweep, scores, is_positive, sampling)


def widen_auc_interval(
    estimate: Estimate,
    sweep: ThresholdSweep,
    scores: Floats,
    is_positive: Bools,
    sampling: Sampling,
) -> Estimate:
    """Apply `widen_for_unseen_cases` to `estimate`, the AUC of `sweep`."""

    def compute_influence(rows: Ints, outcomes: Bools) -> Floats:
        return sweep.compute_auc_influence(scores[rows], outcomes)

    return widen_for_unseen_cases(estimate, is_positive, sampling, compute_influence, (0, 1))


def build_auc_estimate(
    auc: float, variance: float, class_sizes: tuple[float, float], sampling: Sampling
) -> Estimate:
    """Return `auc` with DeLong's interval, or with Newcombe's where `variance` is degenerate."""
    if not sampling.can_estimate_variance:
        return Estimate(auc, note=SINGLE_CLUSTER_NOTE)
    if 0 < auc < 1 and variance > 1e-30 and min(class_sizes) > 1 + 1e-9:
        return estimate_on_logit_scale(auc, math.sqrt(variance), sampling, "delong")
    cluster_count = sampling.effective_cluster_count or sampling.cluster_count
    positives, negatives = (min(size, cluster_count or size) for size in class_sizes)
    low, high = (
        _find_newcombe_bound(auc, limit, positives, negatives, sampling.z) for limit in (0.0, 1.0)
    )
    note = "DeLong’s interval collapses on these cases, so this one is from the class sizes alone"
    return Estimate(auc, low, high, "newcombe", note=note)


def _find_newcombe_bound(
    auc: float, limit: float, positive_count: float, negative_count: float, z: float
) -> float:
    """Return the true AUC closest to `limit` that is within `z` standard errors of `auc`."""
    inside, outside = auc, limit
    mean_size = (positive_count + negative_count) / 2
    for _ in range(50):
        midpoint = (inside + outside) / 2
        shape = (1 - midpoint) / (2 - midpoint) + midpoint / (1 + midpoint)
        variance = midpoint * (1 - midpoint) * (1 + (mean_size - 1) * shape)
        if (midpoint - auc) ** 2 * positive_count * negative_count <= z * z * variance:
            inside = midpoint
        else:
            outside = midpoint
    return inside


def estimate_average_precision(
    sweep: ThresholdSweep, scores: Floats, is_positive: Bools, sampling: Sampling
) -> Estimate:
    """Return the average precision of `sweep` with a Wilson interval.

    The sample size is the effective number of positives, or less if the variance implies so.
    """
    value, size = sweep.average_precision, sweep.positives.effective_size
    if not sampling.can_estimate_variance:
        return Estimate(value, note=SINGLE_CLUSTER_NOTE)
    variance = unclustered_variance = sweep.compute_average_precision_variance(
        has_fixed_totals=sampling.strata is not None
    )
    if sampling.cluster is not None:
        influence = sweep.compute_average_precision_influence(scores, is_positive)
        variance = sampling.compute_variance(influence)
    if variance > 1e-30 and value < 1:
        size = min(size, size * unclustered_variance / variance, value * (1 - value) / variance)
    else:
        size = min(size, sampling.cluster_count or size)
    interval = compute_wilson_interval(value * size, size, sampling.critical_value)

    def compute_influence(rows: Ints, outcomes: Bools) -> Floats:
        return sweep.compute_average_precision_influence(scores[rows], outcomes)

    estimate = Estimate(value, *interval, "wilson-positives")
    return widen_for_unseen_cases(estimate, is_positive, sampling, compute_influence, (0, 1))
