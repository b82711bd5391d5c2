"""The metrics of ordered classes, where an error's size is the distance between class indexes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, override

import numpy as np

from fourfold.arrays import Floats, Ints
from fourfold.metrics.counts import ConfusionCounts, Statistic, count_class_confusions
from fourfold.metrics.definitions import COUNT_METRICS, ORDINAL_METRICS, Cells
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.multiclass import compute_class_cells, divide_safely
from fourfold.metrics.sampling import Sampling


def build_penalty_matrix(class_count: int, power: int) -> Floats:
    """Return |actual − predicted| ** `power` for each pair of class indexes."""
    indexes = np.arange(class_count, dtype=np.float64)
    return np.abs(indexes[:, None] - indexes) ** power


def _compute_weighted_kappa(cells: Cells, total_penalty: Any, penalties: Floats) -> Any:
    """Return 1 − `total_penalty` over its expected value under independent margins of `cells`."""
    actual, predicted = cells.tp + cells.fn, cells.tp + cells.fp
    expected = ((actual @ penalties) * predicted).sum(axis=-1)
    return 1 - divide_safely(total_penalty * actual.sum(axis=-1), expected)


def compute_quadratic_kappa(matrix: Any) -> float:
    """Return the quadratic kappa of the confusion `matrix`, or NaN if it is undefined."""
    penalties, cells = build_penalty_matrix(len(matrix), 2), compute_class_cells(matrix * 1.0)
    return float(_compute_weighted_kappa(cells, (matrix * penalties).sum(), penalties))


@dataclass(frozen=True)
class _PenaltyCounts(ConfusionCounts):
    """Counts whose costs are `penalties`, and whose kappa is weighted by them."""

    penalties: Floats = field(kw_only=True)

    @cached_property
    @override
    def statistics(self) -> dict[str, Statistic]:
        return {
            "kappa": Statistic(
                lambda draws: _compute_weighted_kappa(
                    draws.cells, draws.case_statistic, self.penalties
                ),
                COUNT_METRICS["kappa"].preconditions[0].reason,
            ),
            "cost_per_case": super().statistics["cost_per_case"],
        }


@dataclass(frozen=True)
class OrdinalCounts(ConfusionCounts):
    """Confusion counts that also support `ORDINAL_METRICS`."""

    # For each ordinal metric, the counts that give it and its key among their statistics.
    delegates: Mapping[str, tuple[ConfusionCounts, str]] = field(kw_only=True)

    @override
    def compute_value(self, key: str) -> float | None:
        if key not in self.delegates:
            return super().compute_value(key)
        counts, delegate_key = self.delegates[key]
        return counts.compute_value(delegate_key)

    @override
    def compute_draws(self, key: str, value: float) -> Any:
        if key not in self.delegates:
            return super().compute_draws(key, value)
        counts, delegate_key = self.delegates[key]
        return counts.compute_draws(delegate_key, value)

    @override
    def estimate_metrics(self, cases: str, positive_name: str) -> dict[str, Estimate]:
        ordinal = {
            key: counts.estimate_metrics(cases, positive_name)[delegate_key]
            for key, (counts, delegate_key) in self.delegates.items()
        }
        return ordinal | super().estimate_metrics(cases, positive_name)


def _get_fields(counts: ConfusionCounts) -> dict[str, Any]:
    return {item.name: getattr(counts, item.name) for item in fields(counts)}


def add_ordinal_metrics(
    counts: Sequence[ConfusionCounts], truth: Ints, predictions: Sequence[Ints], sampling: Sampling
) -> list[ConfusionCounts]:
    """Return the `counts` of each of `predictions` as `OrdinalCounts`, with paired draws."""
    class_count = len(counts[0].cells.tp)

    def count_penalties(power: int) -> list[_PenaltyCounts]:
        penalties = build_penalty_matrix(class_count, power)
        results = count_class_confusions(
            truth, predictions, class_count, sampling, positive=None, costs=penalties
        )
        return [_PenaltyCounts(**_get_fields(result), penalties=penalties) for result in results]

    # Within-one accuracy is the accuracy of a two-class problem whose truth is always "near".
    is_far = [
        (np.abs(truth.astype(np.int32) - predicted) > 1).view(np.int8) for predicted in predictions
    ]
    near_counts = count_class_confusions(
        np.zeros(len(truth), np.int8), is_far, 2, sampling, positive=None, costs=None
    )
    results: list[ConfusionCounts] = []
    for nominal, linear, quadratic, near in zip(
        counts, count_penalties(1), count_penalties(2), near_counts, strict=True
    ):
        sources = (
            (quadratic, "kappa"),
            (linear, "kappa"),
            (linear, "cost_per_case"),
            (near, "accuracy"),
        )
        delegates = dict(zip(ORDINAL_METRICS, sources, strict=True))
        results.append(OrdinalCounts(**_get_fields(nominal), delegates=delegates))
    return results
