"""Numbers that outputs display and that follow from a finished `Report`.

They are computed here, on demand, so that no renderer does arithmetic on results.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median

from fourfold.evaluation.operating_point import parse_target_bound
from fourfold.evaluation.report import Evaluation, Model, Report
from fourfold.metrics.curves import DecisionCurve, Series
from fourfold.metrics.definitions import (
    COUNT_METRICS,
    SPECIALIST_METRICS,
    Cells,
)
from fourfold.metrics.intervals import Estimate

type ThresholdCounts = tuple[float | None, Cells]  # a threshold of None flags no case


@dataclass(frozen=True)
class CostCurve:
    """Cost per case at each of `thresholds`, which flag ever fewer cases."""

    thresholds: tuple[float, ...]
    costs: tuple[float, ...]


def compute_count_metric(key: str, cells: Cells) -> float | None:
    """Return the count metric `key` of `cells`, or None if it is undefined."""
    value = COUNT_METRICS[key].compute_exact(cells)
    return None if value is None else float(value)


def compute_cost_per_case(report: Report, total_cost: float) -> float:
    """Return `total_cost`, which is on the headline rows, per case."""
    return total_cost / report.headline.total_weight


def compute_trivial_costs_per_case(report: Report) -> tuple[float, float]:
    """Return the headline cost per case of predicting all cases positive, and all negative."""
    all_positive, all_negative = report.compute_trivial_costs(report.headline)
    return compute_cost_per_case(report, all_positive), compute_cost_per_case(report, all_negative)


def compute_confusion_cost(report: Report, actual: int, predicted: int) -> float:
    """Return the displayed total cost of one cell of the headline matrix."""
    assert report.prices is not None and report.headline.matrix is not None
    cost = report.headline.matrix[actual, predicted] * report.prices[actual, predicted]
    return report.headline.scale_for_display(float(cost))


def compute_cost_ratio(report: Report) -> float | None:
    """Return the false negative cost over the false positive cost, or None if undefined."""
    return report.costs[0] / report.costs[1] if report.costs and report.costs[1] else None


def compute_iso_cost_slope(report: Report) -> float | None:
    """Return the slope of a line of equal cost in ROC space, or None if it is undefined."""
    if report.positive is None or report.costs is None:
        return None
    (fn_cost, fp_cost), classes = report.costs, report.headline.classes
    denominator = fn_cost * classes[report.positive].support
    return fp_cost * classes[1 - report.positive].support / denominator if denominator else None


def _merge_threshold_grid(model: Model) -> list[tuple[float, Cells, float]]:
    """Return the round and the candidate thresholds, descending, with their counts and costs."""
    assert model.curves
    grid = model.curves.threshold_grid
    results = {
        threshold: (cells, cost)
        for (threshold, cells), cost in zip(grid, model.grid_costs or [0] * len(grid), strict=True)
    } | {
        candidate.rounded_threshold: (candidate.cells, candidate.cost or 0)
        for candidate in model.candidates
        if candidate.rounded_threshold is not None
    }
    return [
        (threshold, cells, cost)
        for threshold, (cells, cost) in sorted(results.items(), reverse=True)
    ]


def compute_cost_curve(report: Report) -> CostCurve:
    """Return the headline model's cost per case at its round and candidate thresholds."""
    thresholds, _, costs = zip(*reversed(_merge_threshold_grid(report.models[0])), strict=True)
    thresholds = tuple(map(report.models[0].point.restore_sign, thresholds))
    return CostCurve(thresholds, tuple(compute_cost_per_case(report, cost) for cost in costs))


def list_threshold_costs(report: Report) -> list[float]:
    """Return the displayed total cost at each threshold of the headline `list_threshold_counts`."""
    costs = [cost for _, _, cost in _merge_threshold_grid(report.models[0])]
    all_negative = report.compute_trivial_costs(report.headline)[1]
    return list(map(report.headline.scale_for_display, [all_negative, *costs]))


def list_threshold_counts(model: Model, positive: int) -> tuple[list[ThresholdCounts], int]:
    """Return displayed counts by descending threshold, and the operating point's nearest index."""
    current, current_threshold = model.overall.classes[positive].cells, model.point.threshold
    all_negative = Cells(0, current.tp + current.fn, 0, current.fp + current.tn)
    rows: list[ThresholdCounts] = [(None, all_negative)]
    rows += [(threshold, cells) for threshold, cells, _ in _merge_threshold_grid(model)]

    def get_distance(index: int) -> tuple[float, float, bool]:
        threshold, cells = rows[index]
        count_distance = abs(cells.tp - current.tp) + abs(cells.fp - current.fp)
        if threshold is None or current_threshold is None:
            return count_distance, 0, threshold is None
        return count_distance, abs(threshold - current_threshold), False

    scale = model.overall.scale_for_display
    scaled = [
        (model.point.restore_threshold(threshold), Cells(*map(scale, cells)))
        for threshold, cells in rows
    ]
    return scaled, min(range(len(rows)), key=get_distance)


def list_named_metrics(report: Report) -> set[str]:
    """Return the keys of the metrics that the gates or the target of `report` bound."""
    target = parse_target_bound(report.options.target)
    return {gate.metric for gate in report.gates} | ({target.metric.key} if target else set())


def is_metric_listed(report: Report, key: str) -> bool:
    """Return whether the general tables of `report` list the metric `key`."""
    return key not in SPECIALIST_METRICS or key in list_named_metrics(report)


def compute_gain_curve(model: Model) -> tuple[Series, Series]:
    """Return the selection rate and the recall at each point of the ROC curve of `model`."""
    assert model.curves
    prevalence, (fpr, recall) = model.overall.metrics["prevalence"].value or 0, model.curves.roc
    shares = (prevalence * y + (1 - prevalence) * x for x, y in zip(fpr, recall, strict=True))
    return tuple(shares), recall


def sort_by_upper_bound(evaluations: Sequence[Evaluation], key: str) -> list[Evaluation]:
    """Return `evaluations`, those whose metric `key` is most surely low first."""
    return sorted(evaluations, key=lambda e: (key in e.metrics and e.metrics[key].high) or 1)


def find_decision_range(curves: Sequence[DecisionCurve], prevalence: float) -> tuple[float, float]:
    """Return the thresholds to plot, up to a little past where all of `curves` stop helping.

    The range starts above 0, for a log scale, if the first curve has thresholds for rare events.
    """
    useful = (
        threshold
        for curve in curves
        for threshold, benefit in zip(curve.thresholds, curve.model, strict=True)
        if benefit > 0.02 * prevalence
    )
    first, last = curves[0].thresholds[0], max(prevalence, max(useful, default=0))
    return (
        (first, min(1, 3 * max(last, first))) if first < 0.01 else (0, min(1, 1.25 * last + 0.05))
    )


def find_beneficial_ranges(curve: DecisionCurve) -> list[list[float]]:
    """Return the runs of thresholds at which net benefit exceeds both trivial policies'."""
    is_beneficial = {
        threshold: benefit > max(treat_all, 0) + 1e-12
        for threshold, benefit, treat_all in zip(
            curve.thresholds, curve.model, curve.treat_all, strict=True
        )
    }
    runs = groupby(curve.thresholds, is_beneficial.__getitem__)
    return [list(thresholds) for beneficial, thresholds in runs if beneficial]


def compute_row_share_gap(
    first: Evaluation, second: Evaluation, actual: int, predicted: int
) -> float | None:
    """Return a cell's row share in `first` minus that in `second`, in percentage points."""
    a, b = first.get_cell_share(actual, predicted), second.get_cell_share(actual, predicted)
    return None if a is None or b is None else 100 * (a - b)


def subtract_estimates(first: Estimate, second: Estimate) -> float | None:
    """Return the value of `first` minus that of `second`, or None if either is undefined."""
    return None if first.value is None or second.value is None else first.value - second.value


def compute_baseline_change(report: Report, key: str) -> float | None:
    """Return the headline value of metric `key` minus the baseline's, or None if one is missing."""
    baseline = report.baseline.metrics.get(key) if report.baseline else None
    return subtract_estimates(report.headline.metrics[key], baseline) if baseline else None


def find_strongest_rival(report: Report) -> Model | None:
    """Return the other model with the best record of wins and losses against the headline model.

    Ties go to the higher ROC AUC if all have one, and otherwise to the higher F1.
    """
    name, rivals = report.headline.model, report.models[1:]
    key = "roc_auc" if all("roc_auc" in m.overall.metrics for m in rivals) else report.f1_key

    def get_strength(rival: Model) -> tuple[int, int, float]:
        return (
            len(report.get_winning_metrics(rival.name, name)),
            -len(report.get_winning_metrics(name, rival.name)),
            rival.overall.metrics[key].value or 0,
        )

    return max(rivals, key=get_strength, default=None)


def _get_defined_recalls(evaluation: Evaluation) -> dict[int, float]:
    """Return recall by class index, for the classes that occur."""
    return {
        index: recall
        for index, result in enumerate(evaluation.classes)
        if (recall := result.metrics["recall"].value) is not None
    }


def compute_median_recall(evaluation: Evaluation) -> float:
    """Return the median recall of the classes that occur."""
    return median(_get_defined_recalls(evaluation).values())


def find_lowest_recall_classes(evaluation: Evaluation) -> list[int]:
    """Return the indexes of the classes tied for the lowest recall under 1, largest class first."""
    recalls = _get_defined_recalls(evaluation)
    lowest = min(recalls.values(), default=1)
    tied = [index for index, recall in recalls.items() if recall == lowest < 1]
    return sorted(tied, key=lambda index: -evaluation.classes[index].support)


def find_winner(report: Report, key: str) -> str | None:
    """Return the model that is significantly better than every other on metric `key`, or None."""
    winners = [test.winner for test in report.comparisons if test.metric == key]
    names = [
        model.name
        for model in report.models
        if (estimate := model.overall.metrics.get(key)) and estimate.value is not None
    ]
    return next((name for name in names if winners.count(name) == len(names) - 1 > 0), None)
