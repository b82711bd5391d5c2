"""Downsamples a threshold sweep for plotting. No metric is computed from these curves."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from fourfold.arrays import Floats
from fourfold.metrics.definitions import Cells
from fourfold.metrics.ranking import ThresholdSweep
from fourfold.metrics.thresholds import compute_net_benefit

_MAX_CORNERS = 160
_HISTOGRAM_BIN_COUNT = 25
_RARE_PREVALENCE, _MIN_DECISION_EXPONENT = 0.05, -9

type Series = tuple[float, ...]


@dataclass(frozen=True)
class Histogram:
    """The score distribution of each class, as the fraction of that class in each bin."""

    edges: Series
    positives: Series
    negatives: Series


@dataclass(frozen=True)
class RankingCurves:
    roc: tuple[Series, Series]  # false positive rate, recall
    precision_recall: tuple[Series, Series]  # recall, and precision over the step up to it


@dataclass(frozen=True)
class Curves(RankingCurves):
    """The plot data of one binary score."""

    histogram: Histogram
    threshold_grid: tuple[tuple[float, Cells], ...]  # rounded thresholds, descending


@dataclass(frozen=True)
class DecisionCurve:
    """The net benefit at each threshold, of the model and of predicting all cases positive."""

    thresholds: Series
    model: Series
    treat_all: Series

    def drop_below(self, threshold: float) -> DecisionCurve:
        """Return this curve without its points under `threshold`."""
        start = bisect_left(self.thresholds, threshold)
        return DecisionCurve(self.thresholds[start:], self.model[start:], self.treat_all[start:])


def build_curves(sweep: ThresholdSweep, *, is_probability: bool) -> Curves:
    """Return the plot data of `sweep`, which must have both classes."""
    curves, thresholds = build_ranking_curves(sweep), _build_threshold_grid(sweep, is_probability)
    return Curves(
        curves.roc,
        curves.precision_recall,
        build_histogram(sweep, _get_histogram_edges(sweep, is_probability)),
        tuple((threshold, sweep.count_cells_at(threshold)) for threshold in thresholds),
    )


def build_ranking_curves(sweep: ThresholdSweep) -> RankingCurves:
    """Return the ROC and precision-recall curves of `sweep`, which must have both classes."""
    corners, positives, negatives = sweep.corners, sweep.positives.total, sweep.negatives.total
    path_length = corners.tp / positives + corners.fp / negatives
    indexes = np.arange(len(path_length))
    if len(indexes) > _MAX_CORNERS:
        # Each sampled corner's predecessor is kept too, so that a long flat segment stays flat.
        sampled = path_length.searchsorted(np.linspace(0, path_length[-1], _MAX_CORNERS))
        indexes = np.union1d(sampled, np.maximum(sampled - 1, 0))
    tp, fp = corners.tp[indexes], corners.fp[indexes]
    previous_tp = np.where(indexes > 0, corners.tp[indexes - 1], 0)
    fpr = np.column_stack([corners.fp_above[indexes], fp]).ravel() / negatives
    recall = np.column_stack([previous_tp, tp]).ravel() / positives
    precision = tp / (tp + fp)
    return RankingCurves(
        ((0.0, *fpr.tolist(), 1.0), (0.0, *recall.tolist(), 1.0)),
        ((0.0, *(tp / positives).tolist()), (float(precision[0]), *precision.tolist())),
    )


def _get_class_quantiles(sweep: ThresholdSweep, probabilities: Floats) -> Floats:
    """Return the score quantiles of the positives, followed by those of the negatives."""
    quantiles = [side.get_quantiles(probabilities) for side in (sweep.positives, sweep.negatives)]
    return np.concatenate(quantiles).astype(np.float64)


def _get_histogram_edges(sweep: ThresholdSweep, is_probability: bool) -> Floats:
    """Return equally spaced edges from 0 to 1, or for other scores over all but the outliers."""
    limits: Floats = np.array([0.0, 1.0])
    if not is_probability:
        limits = _get_class_quantiles(sweep, np.array([0.005, 0.995]))
    margin = max(0.5, abs(limits[0]) / 1000) if limits.min() == limits.max() else 0
    return np.linspace(limits.min() - margin, limits.max() + margin, _HISTOGRAM_BIN_COUNT + 1)


def build_histogram(sweep: ThresholdSweep, edges: Floats) -> Histogram:
    """Return the score histogram over `edges`. The first and last bins include any outliers."""
    inner_edges = edges[1:-1].astype(sweep.positives.scores.dtype)
    positives, negatives = (
        tuple(
            (-np.diff([side.total, *side.count_above(inner_edges), 0]) / (side.total or 1)).tolist()
        )
        for side in (sweep.positives, sweep.negatives)
    )
    return Histogram(tuple(edges.tolist()), positives, negatives)


def _build_threshold_grid(sweep: ThresholdSweep, is_probability: bool) -> list[float]:
    """Return descending thresholds that span the scores, rounded to disclose no row's score."""
    quantiles = _get_class_quantiles(sweep, np.linspace(0, 1, 21 if is_probability else 41))
    width = float(quantiles.max() - quantiles.min()) or 1.0
    digits = 2 + int(np.ceil(np.log10(max(float(np.abs(quantiles).max()) / width, 1.0))))
    thresholds = {float(f"{score:.{digits}g}") for score in quantiles}
    if is_probability:
        thresholds |= {step / 50 for step in range(51)}
    return sorted(thresholds, reverse=True)


def build_decision_curve(sweep: ThresholdSweep) -> DecisionCurve:
    """Return the net benefits at 0.01 to 0.99, and for rare events from under the prevalence."""
    thresholds = tuple(step / 100 for step in range(1, 100))
    prevalence = sweep.positives.total / (sweep.positives.total + sweep.negatives.total)
    if prevalence < _RARE_PREVALENCE:
        exponents = range(max(math.floor(math.log10(prevalence / 5)), _MIN_DECISION_EXPONENT), -2)
        steps = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
        thresholds = (*(float(f"{s}e{e}") for e in exponents for s in steps), *thresholds)
    all_positive = sweep.complete_cells(sweep.positives.total, sweep.negatives.total)
    return DecisionCurve(
        thresholds,
        tuple(compute_net_benefit(sweep.count_cells_at(value), value) for value in thresholds),
        tuple(compute_net_benefit(all_positive, value) for value in thresholds),
    )
