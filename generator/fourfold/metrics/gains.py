"""Ranking summaries for credit and fraud models: Gini, KS, and lift and gain by decile."""

from dataclasses import dataclass, replace

import numpy as np

from fourfold.arrays import Floats
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.ranking import ThresholdSweep

DECILE_COUNT = 10


@dataclass(frozen=True)
class Decile:
    """The cases in a band of scores. Tied scores stay together, so a band may span deciles."""

    first: int  # the deciles that the band covers, from 1 for the highest scores
    last: int
    cutoff: float  # the lowest score; rounded, so that it discloses no row's score
    cases: float  # weighted sums, if the sweep has weights
    positives: float
    share: float  # of all cases
    positive_rate: float
    lift: float  # `positive_rate` over the prevalence
    cumulative_share: float  # this and the remaining fields include all higher bands
    gain: float  # the share of all positives
    cumulative_lift: float


def convert_auc_to_gini(auc: Estimate) -> Estimate:
    """Return 2 × `auc` - 1, with the interval and standard error transformed alike."""
    value, low, high = (
        None if number is None else 2 * number - 1 for number in (auc.value, auc.low, auc.high)
    )
    return replace(auc, value=value, low=low, high=high, se=auc.se and 2 * auc.se)


def compute_ks_statistic(sweep: ThresholdSweep) -> float:
    """Return the largest distance between the two classes' cumulative score distributions."""
    corners, positives, negatives = sweep.corners, sweep.positives.total, sweep.negatives.total
    recall = corners.tp / positives
    d_plus = (recall - corners.fp / negatives).max()
    d_minus = (corners.fp_above / negatives - np.append(0, recall[:-1])).max()
    return float(max(d_plus, d_minus))


def _find_selection_thresholds(sweep: ThresholdSweep, shares: Floats) -> Floats:
    """Return, for each of `shares`, the highest score that at least that share of cases reach."""
    sides = sweep.positives, sweep.negatives
    targets = shares * sum(side.total for side in sides) * (1 - 1e-12)
    thresholds = np.full(len(shares), -np.inf, sweep.positives.scores.dtype)
    for side in sides:
        # Bisection: the scores before `low` select enough cases, and those from `high` do not.
        low, high = np.zeros(len(shares), np.intp), np.full(len(shares), len(side.scores))
        while (is_open := low < high).any():
            middle = np.minimum((low + high) // 2, len(side.scores) - 1)
            reaches_target = (
                sum(other.count_above(side.scores[middle]) for other in sides) >= targets
            )
            low = np.where(is_open & reaches_target, middle + 1, low)
            high = np.where(is_open & ~reaches_target, middle, high)
        thresholds = np.where(low > 0, np.maximum(thresholds, side.scores[low - 1]), thresholds)
    return thresholds


def tabulate_deciles(sweep: ThresholdSweep) -> tuple[Decile, ...]:
    """Return the deciles of `sweep`, which must have both classes, highest scores first."""
    shares = np.arange(1, DECILE_COUNT + 1) / DECILE_COUNT
    thresholds = _find_selection_thresholds(sweep, shares)
    positives = sweep.positives.count_above(thresholds).tolist()
    cases = (sweep.negatives.count_above(thresholds) + positives).tolist()
    total, prevalence = cases[-1], positives[-1] / cases[-1]
    bands: list[Decile] = []
    earlier_cases = earlier_positives = 0
    for index, threshold in enumerate(thresholds):
        if index and threshold == thresholds[index - 1]:
            bands[-1] = replace(bands[-1], last=index + 1)
            continue
        size, hits = cases[index] - earlier_cases, positives[index] - earlier_positives
        earlier_cases, earlier_positives = cases[index], positives[index]
        bands.append(
            Decile(
                first=index + 1,
                last=index + 1,
                cutoff=float(f"{threshold:.4g}"),
                cases=size,
                positives=hits,
                share=size / total,
                positive_rate=hits / size,
                lift=hits / size / prevalence,
                cumulative_share=cases[index] / total,
                gain=positives[index] / positives[-1],
                cumulative_lift=positives[index] / cases[index] / prevalence,
            )
        )
    return tuple(bands)
