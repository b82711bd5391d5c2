"""Averages the results of repeats over the same cases, so that each case counts once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from fourfold.evaluation.report import ClassResult, Comparison, Evaluation, Model
from fourfold.metrics.calibration import Calibration
from fourfold.metrics.definitions import METRICS, Cells
from fourfold.metrics.intervals import Estimate, estimate_difference
from fourfold.metrics.repeats import average_estimates, compute_interval_p_value


def average_metrics(metrics: Sequence[Mapping[str, Estimate]], level: float) -> dict[str, Estimate]:
    """Return the mean of each estimate in `metrics`, which has a mapping for each repeat."""
    keys = dict.fromkeys(key for repeat in metrics for key in repeat)
    return {
        key: average_estimates([m[key] for m in metrics if key in m], level, METRICS[key].bounds)
        for key in keys
    }


def _average_class_results(results: Sequence[ClassResult], level: float) -> ClassResult:
    """Return one class's mean result. `case_cells` are rounded so that they keep their margins."""
    cells = Cells(*map(fmean, zip(*(result.cells for result in results), strict=True)))
    tp, fn, fp, tn = map(fmean, zip(*(result.case_cells for result in results), strict=True))
    return replace(
        results[0],
        cells=cells,
        case_cells=Cells(
            round(tp), round(tp + fn) - round(tp), round(fp), round(fp + tn) - round(fp)
        ),
        metrics=average_metrics([result.metrics for result in results], level),
    )


def average_evaluations(
    repeats: Sequence[Evaluation], pooled_calibration: Calibration | None, level: float
) -> Evaluation:
    """Return the mean of `repeats`, with the reliability diagram of `pooled_calibration`."""
    first, metrics = repeats[0], average_metrics([repeat.metrics for repeat in repeats], level)
    calibration = pooled_calibration and replace(
        pooled_calibration,
        metrics={key: metrics[key] for key in pooled_calibration.metrics},
        bins=tuple(
            replace(bin_, cases=max(1, round(bin_.cases / len(repeats))))
            for bin_ in pooled_calibration.bins
        ),
        clipped=round(pooled_calibration.clipped / len(repeats)),
    )
    costs = [repeat.constant_costs for repeat in repeats if repeat.constant_costs]
    matrices = [repeat.matrix for repeat in repeats if repeat.matrix is not None]
    return replace(
        first,
        n=round(fmean(repeat.n for repeat in repeats)),
        repeats=len(repeats),
        effective_n=first.effective_n and fmean(repeat.effective_n or 0 for repeat in repeats),
        total_weight=fmean(repeat.total_weight for repeat in repeats),
        labeled_count=round(fmean(repeat.labeled_count for repeat in repeats)),
        clusters=first.clusters and round(fmean(repeat.clusters or 0 for repeat in repeats)),
        matrix=np.mean(matrices, axis=0) if matrices else None,
        constant_costs=tuple(map(fmean, zip(*costs, strict=True))) or None,
        metrics=metrics,
        classes=tuple(
            _average_class_results(results, level)
            for results in zip(*(repeat.classes for repeat in repeats), strict=True)
        ),
        calibration=calibration,
        small=any(repeat.small for repeat in repeats),
        small_classes=any(repeat.small_classes for repeat in repeats),
    )


def average_threshold_analysis(model: Model) -> Model:
    """Return `model` with the totals that its pooled rows gave divided by the number of repeats."""
    repeat_count = model.overall.repeats
    if repeat_count is None or model.curves is None:
        return model

    def divide_cells(cells: Cells) -> Cells:
        return Cells(*(count / repeat_count for count in cells))

    grid = tuple((t, divide_cells(cells)) for t, cells in model.curves.threshold_grid)
    return replace(
        model,
        curves=replace(model.curves, threshold_grid=grid),
        grid_costs=model.grid_costs and tuple(cost / repeat_count for cost in model.grid_costs),
        candidates=tuple(
            candidate
            if candidate.chosen and model.point.source == "predictions"  # already a mean
            else replace(
                candidate,
                cells=divide_cells(candidate.cells),
                cost=candidate.cost and candidate.cost / repeat_count,
            )
            for candidate in model.candidates
        ),
        deciles=tuple(
            replace(band, cases=band.cases / repeat_count, positives=band.positives / repeat_count)
            for band in model.deciles
        ),
    )


def get_difference_bounds(metric: str) -> tuple[float, float]:
    """Return the range of a difference between two values of `metric`."""
    low, high = METRICS[metric].bounds
    return low - high, high - low


def average_comparisons(comparisons: Sequence[Comparison], level: float) -> list[Comparison]:
    """Return one comparison for each metric in `comparisons`, which are from several repeats."""
    averages = []
    for metric in dict.fromkeys(test.metric for test in comparisons):
        tests = [test for test in comparisons if test.metric == metric]
        differences = [test.difference for test in tests]
        difference = average_estimates(differences, level, get_difference_bounds(metric))
        if (p := compute_interval_p_value(difference, level)) is not None:
            # Repeats add no cases, so the mean is no surer than the surest exact test of one.
            p = max(p, min((test.p for test in tests if test.p is not None), default=1))
        case_count = round(fmean(test.n or 0 for test in tests))
        averages.append(
            replace(
                tests[0],
                method="mean-of-repeats",
                n=case_count,
                difference=difference,
                p=p,
                p_unadjusted=p,
            )
        )
    return averages


def compare_averages(a: Model, b: Model, metrics: Sequence[str], level: float) -> list[Comparison]:
    """Return unpaired comparisons of `a` and `b` on `metrics`, from their own intervals."""
    comparisons = []
    for metric in metrics:
        estimate_a, estimate_b = (model.overall.metrics.get(metric) for model in (a, b))
        if (
            estimate_a
            and estimate_b
            and estimate_a.value is not None
            and estimate_b.value is not None
        ):
            difference = estimate_difference(estimate_a, estimate_b)
            p, method = compute_interval_p_value(difference, level), "unpaired-mean-of-repeats"
            comparisons.append(
                Comparison(a.name, b.name, metric, method, False, None, difference, p, p)
            )
    return comparisons
