"""Recomputes `models[].deployment` for a release in which `prevalence` changed nothing else."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fourfold.evaluation.record import DEPLOYMENT_METRICS, dump_estimates
from fourfold.evaluation.report import Model, Report
from fourfold.metrics.counts import count_class_confusions, estimate_from_draws
from fourfold.metrics.definitions import COUNT_METRICS, METRICS, Cells, compute_total_cost
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.thresholds import compute_rate
from fourfold.reports.verify.releases import Release


def restore_deployment(
    record: dict[str, Any], report: Report, prevalence: float, release: Release
) -> Release:
    """Fill `deployment` in `record`, that of the unweighted `report`, at `prevalence`.

    Cluster draws need rows that a report lacks, so with clusters the result is `release` with
    that field unchecked.
    """
    unchecked = dict(release.unchecked_fields)
    for index, model in enumerate(report.models):
        if model.overall.clusters:
            unchecked[f"models[{index}].deployment"] = "the metrics at the prevalence in use"
        elif report.positive is not None and model.overall.majority_share < 1:
            estimates = _estimate_at_prevalence(report, model, prevalence)
            record["models"][index]["deployment"] = dump_estimates(estimates)
    return replace(release, unchecked_fields=unchecked)


def _estimate_at_prevalence(report: Report, model: Model, prevalence: float) -> dict[str, Estimate]:
    """Return the defined `DEPLOYMENT_METRICS` of `model`, with its draws reweighted by class."""
    matrix, positive = model.overall.matrix, report.positive
    assert matrix is not None and positive is not None
    truth, predicted = matrix.nonzero()
    counts = matrix[truth, predicted].astype(np.int64)
    sampling = Sampling(report.options.interval, report.options.seed, counts)
    (result,) = count_class_confusions(
        truth, [predicted], 2, sampling, positive=positive, costs=None
    )
    observed, draws = (
        _reweight_cells(Cells(*(cell[..., positive] for cell in cells)), prevalence)
        for cells in (result.cells, result.draws.cells)
    )
    formulas: dict[str, Callable[[Cells], Any]] = {
        key: partial(compute_rate, key)
        for key in DEPLOYMENT_METRICS
        if key in COUNT_METRICS and result.compute_value(key) is not None
    }
    if costs := report.costs:
        formulas["cost_per_case"] = lambda cells: compute_total_cost(cells, *costs)
    return {
        key: estimate_from_draws(
            float(formula(observed)), formula(draws), sampling, METRICS[key].bounds
        )
        for key, formula in formulas.items()
    }


def _reweight_cells(cells: Cells, prevalence: float) -> Cells:
    """Return cells that sum to 1, with `prevalence` and the recall and specificity of `cells`."""
    tp, fn, fp, tn = cells
    positive_weight, negative_weight = prevalence / (tp + fn), (1 - prevalence) / (fp + tn)
    return Cells(
        tp * positive_weight, fn * positive_weight, fp * negative_weight, tn * negative_weight
    )
