"""Threshold selection, and the cost ratios under which a threshold or a model is best."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.metrics.definitions import COUNT_METRICS, Cells, compute_total_cost
from fourfold.metrics.multiclass import divide_safely
from fourfold.metrics.ranking import ThresholdSweep

type Objective = Callable[[Cells], Any]  # higher is better; NaN marks an infeasible threshold

_RELATIVE_TOLERANCE = 1e-12  # for rounding error between mathematically equal values
_WEIGHTED_TOLERANCE = 1e-9  # for the larger error of `quantize_weights`
_COMPARISONS = frozendict(
    {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
)
# The metric that is maximized under a constraint on each key.
MAXIMIZED_METRIC = frozendict(
    recall="precision",
    fnr="precision",
    npv="specificity",
    precision="recall",
    specificity="recall",
    fpr="recall",
    selection_rate="recall",
)


def satisfies_bound(value: Any, comparison: str, limit: float) -> Any:
    """Evaluate `value <comparison> limit`, treating values within rounding error as equal."""
    is_at_limit = np.abs(value - limit) <= _RELATIVE_TOLERANCE * abs(limit)
    return _COMPARISONS[comparison](np.where(is_at_limit, limit, value), limit)


def compute_rate(key: str, cells: Cells) -> Any:
    """Return the count metric `key` of `cells` element-wise, with NaN where it is undefined."""
    metric, symbols = COUNT_METRICS[key], cells.to_symbols()
    return divide_safely(metric.numerator.evaluate(symbols), metric.denominator.evaluate(symbols))


def compute_youden_index(cells: Cells) -> Any:
    """Return Youden's J: recall minus the false positive rate."""
    return compute_rate("recall", cells) - compute_rate("fpr", cells)


@dataclass(frozen=True)
class CostObjective:
    """An `Objective` that minimizes the total cost."""

    cost_fn: float
    cost_fp: float

    def __call__(self, cells: Cells) -> Any:
        return -compute_total_cost(cells, self.cost_fn, self.cost_fp)


@dataclass(frozen=True)
class ConstrainedObjective:
    """An `Objective` that maximizes `MAXIMIZED_METRIC[metric]` under a bound on `metric`."""

    metric: str
    comparison: str
    limit: float

    def __call__(self, cells: Cells) -> Any:
        is_feasible = satisfies_bound(compute_rate(self.metric, cells), self.comparison, self.limit)
        values = np.nan_to_num(compute_rate(MAXIMIZED_METRIC[self.metric], cells))
        return np.where(is_feasible, values, np.nan)


def get_candidate_cells(sweep: ThresholdSweep) -> Cells:
    """Return the cells with no predicted positives, then at each corner of `sweep`.

    Any other threshold only adds false positives to one of these.
    """
    return sweep.complete_cells(np.append(0, sweep.corners.tp), np.append(0, sweep.corners.fp))


def find_best_threshold(sweep: ThresholdSweep, objective: Objective) -> float | None:
    """Return the highest threshold that maximizes `objective`.

    The result is None if predicting no positives is best, and NaN if no threshold is feasible.
    """
    values = objective(get_candidate_cells(sweep))
    if np.isnan(values).all():
        return math.nan
    best = np.nanmax(values)
    tolerance = _WEIGHTED_TOLERANCE if sweep.positives.is_weighted else _RELATIVE_TOLERANCE
    index = int(np.argmax(values >= best - tolerance * abs(best)))
    # Conversion through str turns a float32 0.7 into 0.7, not 0.699999988.
    return float(str(sweep.corners.thresholds[index - 1])) if index else None


def find_optimal_cost_ratios(sweep: ThresholdSweep, chosen: Cells) -> tuple[float, float] | None:
    """Return the range of cost_fn / cost_fp in which no threshold costs less than `chosen`.

    The result is None if that range is empty.
    """
    candidates = get_candidate_cells(sweep)
    tp_changes, fp_changes = candidates.tp - chosen.tp, candidates.fp - chosen.fp
    if ((tp_changes == 0) & (fp_changes < 0)).any():
        return None
    ratios = divide_safely(fp_changes, tp_changes)
    low = float(ratios[tp_changes < 0].max(initial=0))
    high = float(ratios[tp_changes > 0].min(initial=np.inf))
    return (low, high) if low <= high and high > 0 else None


def compute_break_even_ratio(a: Cells, b: Cells) -> float | None:
    """Return the cost_fn / cost_fp at which `a` and `b` cost the same per case, or None."""
    fn_difference = a.fn / sum(a) - b.fn / sum(b)
    fp_difference = b.fp / sum(b) - a.fp / sum(a)
    return float(fp_difference / fn_difference) if fn_difference * fp_difference > 0 else None


def compute_net_benefit(cells: Cells, threshold: float) -> float:
    """Return (TP - FP × the odds of the probability `threshold`) per case."""
    return float((cells.tp - cells.fp * threshold / (1 - threshold)) / sum(cells))
