"""The misclassified rows of the judged split. They are never part of a `Report`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fourfold.arrays import Bools, Floats, Ints, Targets, find_mismatched_rows
from fourfold.dataset import CaseTable
from fourfold.evaluation.report import OperatingPoint, Report
from fourfold.evaluation.sample import ModelSample, build_sample, partition_by_split
from fourfold.evaluation.weighting import drop_zero_weights
from fourfold.metrics.sampling import Sampling

type Change = Literal["broken", "fixed", "both wrong", "both right"]

# By whether the headline model is wrong, and whether the rival is.
_CHANGES: Mapping[tuple[bool, bool], Change] = frozendict({
    (True, False): "broken", (False, True): "fixed",
    (True, True): "both wrong", (False, False): "both right",
})  # fmt: skip


@dataclass(frozen=True)
class Misclassified:
    """Rows that the headline model got wrong, most confident first, and then those it fixed."""

    source_rows: Ints
    actual: list[str]
    predicted: list[str]
    confidence: list[float] | None
    changes: Mapping[str, list[Change | None]]  # by rival; None where it gave no answer
    error_count: int  # in cases


def find_misclassified(report: Report, table: CaseTable) -> Misclassified:
    """Return the errors in `table`, the traced table of the headline model of `report`."""
    table = partition_by_split(drop_zero_weights(table))[report.splits.judged]
    table = table.select_rows(table.models[0].get_answered_mask())
    points = {model.name: model.point for model in report.models}
    sample, point = build_sample(table, 0, report.positive, Sampling()), report.models[0].point
    predicted = sample.compute_predictions(point)
    is_wrong = find_mismatched_rows(sample.truth, predicted)
    rivals: dict[str, tuple[Bools, Bools]] = {}
    for index, output in enumerate(table.models[1:], 1):
        rival = build_sample(table, index, report.positive, Sampling())
        is_answered, is_rival_wrong = output.get_answered_mask(), np.zeros(table.row_count, bool)
        rival_predicted = rival.compute_predictions(points[output.name])
        is_rival_wrong[is_answered] = find_mismatched_rows(rival.truth, rival_predicted)
        rivals[output.name] = is_answered, is_rival_wrong
    rows = np.flatnonzero(np.logical_or.reduce([is_wrong, *(mask for _, mask in rivals.values())]))
    assert table.source_rows is not None
    confidence = _compute_confidence(sample, point, predicted, rows)
    certainty = np.zeros(len(rows)) if confidence is None else confidence
    order = np.lexsort([table.source_rows[rows, 0], -certainty, ~is_wrong[rows]])
    rows = rows[order]
    return Misclassified(
        table.source_rows[rows],
        _format_targets(sample.truth[rows], report.labels),
        _format_targets(predicted[rows], report.labels),
        None if confidence is None else confidence[order].tolist(),
        {
            name: [
                _CHANGES[bool(is_wrong[row]), bool(is_rival_wrong[row])] if answered[row] else None
                for row in rows
            ]
            for name, (answered, is_rival_wrong) in rivals.items()
        },
        round(sample.sampling.sum_over_cases(is_wrong)),
    )


def _compute_confidence(
    sample: ModelSample, point: OperatingPoint, predicted: Any, rows: Ints
) -> Floats | None:
    """Return the model's confidence in its prediction for each of `rows`, or None without scores.

    It is the probability or the score of the predicted class, or else the margin by which a score
    is past the threshold. For multilabel data it is that of the most confident wrong label, or
    with no wrong label of the least confident one.
    """
    output = sample.output

    def orient_scores(scores: Floats, is_flagged: Bools) -> Floats:
        if output.score_kind == "probability":
            return np.where(is_flagged, scores, 1 - scores)
        margins = scores - (point.threshold or 0)
        return np.where(is_flagged, margins, -margins)

    if output.score is not None:
        values = orient_scores(output.score[rows], predicted[rows] == sample.positive)
    elif output.class_scores is None:
        if output.confidence is None:
            return None
        values = output.confidence[rows]
    elif isinstance(sample.truth, np.ndarray):
        values = output.class_scores[rows, predicted[rows]]
    else:
        is_flagged = predicted[rows].toarray() > 0
        is_wrong = is_flagged != (sample.truth[rows].toarray() > 0)
        by_label = orient_scores(output.class_scores[rows], is_flagged)
        worst = np.where(is_wrong, by_label, -np.inf).max(axis=1)
        values = np.where(is_wrong.any(axis=1), worst, by_label.min(axis=1))
    return np.round(values.astype(np.float64), 7 if values.dtype == np.float32 else 15)


def _format_targets(targets: Targets, labels: tuple[str, ...]) -> list[str]:
    """Return each row's label, or for multilabel data its labels joined by "|"."""
    if isinstance(targets, np.ndarray):
        return [labels[index] for index in targets.tolist()]
    label_lists = np.split(targets.indices, targets.indptr[1:-1])[: targets.shape[0]]
    return ["|".join(labels[index] for index in sorted(indexes)) for indexes in label_lists]
