"""Metrics of per-class scores: one-vs-rest AUC and average precision, and top-5 accuracy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fourfold.arrays import Bools, Floats, Ints, Targets
from fourfold.metrics.curves import RankingCurves, build_ranking_curves
from fourfold.metrics.intervals import SINGLE_CLUSTER_NOTE, Estimate, compute_wilson_interval
from fourfold.metrics.parallel import BLOCK_SIZE, map_blocks
from fourfold.metrics.ranking import (
    build_auc_estimate,
    build_sweep,
    estimate_average_precision,
    widen_auc_interval,
)
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.weights import compute_weighted_interval, sum_weights_by_bin

_MAX_CLASS_CURVES = 30
_MIN_COLUMNS_PER_BLOCK = 16  # one or two cache lines of each row


@dataclass(frozen=True)
class OneVsRest:
    """Ranking metrics of the classes that have both positive and negative cases."""

    classes: dict[int, dict[str, Estimate]]  # by class index, then metric key
    mean_auc: Estimate | None
    mean_average_precision: Estimate | None
    influence: Floats  # of each row on `mean_auc`


class _ClassRanking(NamedTuple):
    metrics: dict[str, Estimate]
    auc: float
    average_precision: float
    minority_size: float  # the smaller effective size of the positives and the negatives
    singleton_row: int | None  # the row of the class's case, if it has only one


def create_class_mask_getter(truth: Targets) -> Callable[[int], Bools]:
    """Return the function from a class index to the mask of the rows of `truth` that have it."""
    label_columns = None if isinstance(truth, np.ndarray) else truth.tocsc()

    def get_class_mask(index: int) -> Bools:
        if label_columns is None:
            return np.asarray(truth == index)
        start, stop = label_columns.indptr[index : index + 2]
        mask = np.zeros(truth.shape[0], bool)
        mask[label_columns.indices[start:stop]] = True
        return mask

    return get_class_mask


def build_class_curves(
    scores: Floats, truth: Targets, sampling: Sampling, ranking: OneVsRest
) -> dict[int, RankingCurves]:
    """Return the curves of up to `_MAX_CLASS_CURVES` classes by index, lowest AUC first."""
    aucs = {index: metrics["roc_auc"].value or 0 for index, metrics in ranking.classes.items()}
    get_class_mask = create_class_mask_getter(truth)
    return {
        index: build_ranking_curves(build_sweep(scores[:, index], get_class_mask(index), sampling))
        for index in sorted(aucs, key=aucs.__getitem__)[:_MAX_CLASS_CURVES]
    }


def compute_one_vs_rest(scores: Floats, truth: Targets, sampling: Sampling) -> OneVsRest:
    """Rank each column of `scores`, of shape (rows, classes), against that class in `truth`."""
    row_count, class_count = scores.shape
    get_class_mask = create_class_mask_getter(truth)

    def rank_block(block: slice) -> tuple[dict[int, _ClassRanking], Floats]:
        """Return the rankings of the classes in `block`, and their summed AUC influence."""
        rankings, total_influence = {}, np.zeros(row_count)
        for index, column in enumerate(np.ascontiguousarray(scores[:, block].T), block.start):
            if result := _rank_class(column, get_class_mask(index), sampling):
                rankings[index], influence = result
                total_influence += influence
        return rankings, total_influence

    blocks = map_blocks(rank_block, class_count, max(_MIN_COLUMNS_PER_BLOCK, class_count // 32))
    rankings = {index: ranking for block, _ in blocks for index, ranking in block.items()}
    if not rankings:
        return OneVsRest({}, None, None, np.zeros(row_count))
    influence = np.sum([total for _, total in blocks], axis=0) / len(rankings)
    mean_auc = float(np.mean([ranking.auc for ranking in rankings.values()]))
    # A single case gives no within-class variance, so its deviation from the mean replaces it.
    for ranking in rankings.values():
        if ranking.singleton_row is not None:
            weight = 1 if sampling.weights is None else sampling.weights[ranking.singleton_row]
            influence[ranking.singleton_row] += (ranking.auc - mean_auc) / len(rankings) / weight
    minority_total = sum(ranking.minority_size for ranking in rankings.values())
    size = max(1, min(sampling.count_cases(row_count), round(minority_total)) // 2)
    return OneVsRest(
        {index: ranking.metrics for index, ranking in rankings.items()},
        build_auc_estimate(mean_auc, sampling.compute_variance(influence), (size, size), sampling),
        Estimate(float(np.mean([ranking.average_precision for ranking in rankings.values()]))),
        influence,
    )


def _rank_class(
    scores: Floats, is_positive: Bools, sampling: Sampling
) -> tuple[_ClassRanking, Floats] | None:
    """Return one class's ranking and per-row AUC influence; None if `is_positive` is constant."""
    sweep = build_sweep(scores, is_positive, sampling)
    if not sweep.has_both_classes:
        return None
    influence = sweep.compute_auc_influence(scores, is_positive)
    sizes = sweep.positives.effective_size, sweep.negatives.effective_size
    auc_sampling = sampling.limit_to_rarer_class(is_positive)
    variance = auc_sampling.compute_variance(influence)
    auc = build_auc_estimate(sweep.auc, variance, sizes, auc_sampling)
    metrics = {
        "roc_auc": widen_auc_interval(auc, sweep, scores, is_positive, sampling),
        "average_precision": estimate_average_precision(sweep, scores, is_positive, sampling),
    }
    singleton_row = int(is_positive.argmax()) if sweep.positives.case_count == 1 else None
    ranking = _ClassRanking(metrics, sweep.auc, sweep.average_precision, min(sizes), singleton_row)
    return ranking, influence


def estimate_top5_accuracy(
    scores: Floats, truth: Ints, predicted: Ints, sampling: Sampling
) -> Estimate:
    """Return the fraction of cases whose `truth` is among the model's first five classes.

    The first is `predicted`, so the result is never below accuracy. The other four follow `scores`,
    and a tie counts against the model: otherwise one that scores most classes 0 would always hit.
    """

    def find_hits(block: slice) -> Bools:
        block_scores, actual, first = scores[block], truth[block], predicted[block]
        rows = np.arange(len(actual))
        is_not_behind = block_scores >= block_scores[rows, actual][:, None]
        is_not_behind[rows, first] = True
        return np.asarray((first == actual) | (np.count_nonzero(is_not_behind, axis=1) <= 5))

    hits = np.concatenate(map_blocks(find_hits, len(truth), 1 + 16 * BLOCK_SIZE // scores.shape[1]))
    rate = sampling.compute_mean(hits)
    if not sampling.can_estimate_variance:
        return Estimate(rate, note=SINGLE_CLUSTER_NOTE)
    design_effect = sampling.compute_design_effect(hits)
    if sampling.weights is not None:
        sums = sum_weights_by_bin(hits.view(np.int8), 2, sampling)
        prior_weights = np.full(2, sampling.compute_size_biased_weight(len(hits)))
        bounds = compute_weighted_interval(
            sums, prior_weights, sampling.critical_value, design_effect
        )
        return Estimate(rate, *bounds, "weighted-beta")
    size = sampling.count_cases(len(hits)) / design_effect
    interval = compute_wilson_interval(rate * size, size, sampling.critical_value)
    return Estimate(rate, *interval, "wilson")
