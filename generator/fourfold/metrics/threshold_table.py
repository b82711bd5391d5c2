"""Exact metrics and cost at each of a list of thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from fourfold.metrics.definitions import COUNT_METRICS, Cells, compute_total_cost


@dataclass(frozen=True)
class ThresholdResult:
    threshold: float | None  # None flags no case
    cells: Cells
    metrics: Mapping[str, Fraction | float | None]  # None where undefined
    cost: Fraction


def tabulate_thresholds(
    counts: Sequence[tuple[float | None, Cells]],
    metric_keys: Sequence[str],
    costs: tuple[float, float] | None,
) -> list[ThresholdResult]:
    """Return a result for each (threshold, cells) pair of `counts`.

    `costs` are those of a false negative and a false positive. Without them, every cost is 0.
    """
    exact_costs = [Fraction(str(cost)) for cost in costs or (0, 0)]
    return [
        ThresholdResult(
            threshold,
            cells,
            {key: COUNT_METRICS[key].compute_exact(cells) for key in metric_keys},
            Fraction(compute_total_cost(cells.to_fractions(), *exact_costs)),
        )
        for threshold, cells in counts
    ]
