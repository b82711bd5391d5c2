"""Tests the differences between each pair of models, paired where they share cases."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from fourfold.arrays import Bools, Floats, Ints, Targets, find_mismatched_rows
from fourfold.dataset import CaseTable
from fourfold.evaluation.evaluator import Evaluator
from fourfold.evaluation.model_thresholds import THRESHOLD_FREE_METRICS, are_thresholds_alike
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.repeats import average_comparisons, compare_averages
from fourfold.evaluation.report import Comparison, Model
from fourfold.evaluation.runs import RunEvaluator, compare_folds, list_repeat_tables
from fourfold.evaluation.sample import ModelSample, build_sample
from fourfold.metrics.counts import ConfusionCounts, estimate_from_draws
from fourfold.metrics.definitions import METRICS, ORDINAL_METRICS
from fourfold.metrics.intervals import Estimate, estimate_difference, estimate_on_linear_scale
from fourfold.metrics.ordinal import OrdinalCounts
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.significance import (
    apply_holm_correction,
    compute_mcnemar_p_value,
    compute_normal_p_value,
    compute_wald_p_value,
)
from fourfold.metrics.unseen_cases import widen_for_unseen_cases

# Proportions of correct cases whose denominator does not depend on the model.
_MCNEMAR_METRICS = ("accuracy", "recall", "specificity", "exact_match")

type TestResult = tuple[Estimate, float | None]  # a difference and its unadjusted p-value


@dataclass(frozen=True)
class EvaluatedModel:
    """A model's results on the judged split, with the row data that comparisons need."""

    model: Model
    table: CaseTable
    index: int  # in `table.models`
    sample: ModelSample
    counts: ConfusionCounts


def compare_models(
    models: Sequence[EvaluatedModel], evaluator: Evaluator, options: ReviewOptions
) -> tuple[Comparison, ...]:
    """Return the comparisons of all pairs of `models`, Holm-adjusted within each metric."""
    comparisons = [
        replace(
            comparison,
            unlike_thresholds=comparison.metric not in THRESHOLD_FREE_METRICS
            and not are_thresholds_alike(a.model, b.model, options),
        )
        for a, b in combinations(models, 2)
        for comparison in _compare_pair(a, b, evaluator)
    ]
    for metric in {comparison.metric for comparison in comparisons}:
        p_values = {
            index: comparison.p
            for index, comparison in enumerate(comparisons)
            if comparison.metric == metric and comparison.p is not None
        }
        for index, p in zip(p_values, apply_holm_correction(list(p_values.values())), strict=True):
            comparisons[index] = decide_winner(replace(comparisons[index], p=p), options.interval)
    return tuple(comparisons)


def _get_compared_metrics(counts: ConfusionCounts) -> list[str]:
    """Return the keys of the count metrics on which models of this task are compared."""
    if counts.is_multilabel:
        return ["exact_match", "micro_f1", "macro_f1", "hamming_loss"]
    cost = ["cost_per_case"] if counts.has_costs else []
    if isinstance(counts, OrdinalCounts):
        return [*ORDINAL_METRICS, "accuracy", *cost]
    if counts.positive is None:
        return ["accuracy", "macro_f1", "macro_recall", *cost]
    return ["accuracy", "recall", "specificity", "precision", "f1", *cost]


def decide_winner(comparison: Comparison, level: float) -> Comparison:
    """Return `comparison` with a winner if it is like for like, and test and interval reject 0."""
    difference, p, winner = comparison.difference, comparison.p, None
    is_significant = p is not None and p < 1 - level and difference.excludes(0)
    if difference.value is not None and is_significant and not comparison.unlike_thresholds:
        is_a_better = (difference.value > 0) == (METRICS[comparison.metric].better == "higher")
        winner = comparison.a if is_a_better else comparison.b
    return replace(comparison, winner=winner)


def _compare_pair(
    a: EvaluatedModel, b: EvaluatedModel, evaluator: Evaluator
) -> Iterable[Comparison]:
    """Return the comparisons of `a` and `b`, by the method that their runs and cases allow."""
    table, sampling, is_paired = a.table, a.sample.sampling, a.table is b.table
    if not (a.model.runs or b.model.runs):
        return _compare_paired(a, b, evaluator) if is_paired else _compare_unpaired(a, b)
    if is_paired and min(a.sample.row_count, b.sample.row_count) < table.row_count:
        mask = table.models[a.index].get_answered_mask() & table.models[b.index].get_answered_mask()
        table, is_paired = table.select_rows(mask), bool(mask.any())
    metrics = [*_get_compared_metrics(a.counts), "roc_auc"]
    if a.table.fold and b.table.fold:
        models = [side.model for side in (a, b)]
        if is_paired and table is not a.table:
            evaluators = (RunEvaluator(evaluator, sampling, s.index, s.model.point) for s in (a, b))
            models = [
                replace(model, runs=run_evaluator.evaluate_runs(table))
                for model, run_evaluator in zip(models, evaluators, strict=True)
            ]
        return compare_folds(models[0], models[1], metrics, sampling.level, is_paired=is_paired)
    if not is_paired:
        return compare_averages(a.model, b.model, metrics, sampling.level)
    comparisons: list[Comparison] = []
    for rows in list_repeat_tables(table):
        repeat_a, repeat_b = (
            replace(s, table=rows, sample=build_sample(rows, s.index, evaluator.positive, sampling))
            for s in (a, b)
        )
        comparisons += _compare_paired(repeat_a, repeat_b, evaluator)
    return average_comparisons(comparisons, sampling.level)


def _compare_paired(
    a: EvaluatedModel, b: EvaluatedModel, evaluator: Evaluator
) -> Iterator[Comparison]:
    """Yield paired comparisons on the rows that both answered; unpaired ones if there are none."""
    table, sample_a, sample_b = a.table, a.sample, b.sample
    if min(sample_a.row_count, sample_b.row_count) < table.row_count:
        mask = table.models[a.index].get_answered_mask() & table.models[b.index].get_answered_mask()
        if not mask.any():
            yield from _compare_unpaired(a, b)
            return
        sample_a, sample_b = (
            build_sample(table, index, evaluator.positive, a.sample.sampling, mask)
            for index in (a.index, b.index)
        )
    sampling = sample_a.sampling
    predictions = (
        sample_a.compute_predictions(a.model.point),
        sample_b.compute_predictions(b.model.point),
    )
    counts_a, counts_b = evaluator.count_confusions(sample_a, predictions)

    def build_comparison(
        metric: str, method: str, difference: Estimate, p: float | None
    ) -> Comparison:
        names = a.model.name, b.model.name
        return Comparison(*names, metric, method, True, counts_a.case_count, difference, p, p)

    is_discordant = find_mismatched_rows(*predictions)
    for metric in _get_compared_metrics(counts_a):
        if result := _test_by_resampling(metric, counts_a, counts_b, sampling, is_paired=True):
            difference, p = result
            rows = _get_metric_mask(metric, sample_a)
            if metric in _MCNEMAR_METRICS and _are_cases_exchangeable(sampling, rows):
                method, p = "mcnemar", _run_mcnemar_test(rows, sample_a, predictions)
            else:
                # No p-value is below a sign test's when every discordant case favors one model.
                # Unweighted reports of 0.1.0 count all rows here, and must still verify.
                counted = is_discordant if sampling.weights is None else is_discordant & rows
                min_p = 2.0 ** (1 - max(1, sampling.sum_over_cases(counted)))
                method, p = difference.method or "", None if p is None else max(p, min_p)
            yield build_comparison(metric, method, difference, p)
    if result := _run_paired_delong_test(sample_a, sample_b):
        yield build_comparison("roc_auc", "delong", *result)


def _get_metric_mask(metric: str, sample: ModelSample) -> Bools:
    """Return the mask of the rows of `sample` on which `metric` depends."""
    if metric in ("recall", "specificity"):
        mask: Bools = sample.is_positive == (metric == "recall")
        return mask
    return np.ones(sample.row_count, bool)


def _are_cases_exchangeable(sampling: Sampling, rows: Bools) -> bool:
    """Return whether the cases of `rows`, which are not empty, are independent and weigh alike."""
    weights = sampling.weights
    return sampling.cluster is None and (weights is None or not np.ptp(weights[rows]))


def _run_mcnemar_test(
    rows: Bools, sample: ModelSample, predictions: tuple[Targets, Targets]
) -> float:
    """Return McNemar's p-value for two `predictions`, on the mask `rows` of `sample`."""
    a_errors, b_errors = (find_mismatched_rows(sample.truth, side) for side in predictions)
    discordant = [rows & ~a_errors & b_errors, rows & a_errors & ~b_errors]
    return compute_mcnemar_p_value(*(int(sample.sampling.sum_over_cases(m)) for m in discordant))


def _run_paired_delong_test(a: ModelSample, b: ModelSample) -> TestResult | None:
    """Test the AUC difference of two samples of the same rows; None if either has no AUC."""
    auc_a, auc_b, sampling = _get_auc_with_influence(a), _get_auc_with_influence(b), a.sampling
    if not auc_a or not auc_b:
        return None
    if a.output.score is not None:
        sampling = sampling.limit_to_rarer_class(a.is_positive)
    difference = auc_a[0] - auc_b[0]
    se = math.sqrt(sampling.compute_variance(auc_a[1] - auc_b[1]))
    if se > 1e-15 and sampling.can_estimate_variance:
        estimate = estimate_on_linear_scale(difference, se, sampling, "delong", limit=1)
        if a.output.score is not None and b.output.score is not None:
            estimate = _widen_auc_difference(estimate, a, b)
        return estimate, compute_wald_p_value(difference, estimate.se or se, sampling)
    note = "the difference does not vary between these cases, so it has no interval"
    return Estimate(difference, note=note), None


def _widen_auc_difference(difference: Estimate, a: ModelSample, b: ModelSample) -> Estimate:
    """Apply `widen_for_unseen_cases` to the AUC of the binary score of `a` minus that of `b`."""

    def compute_influence(rows: Ints, outcomes: Bools) -> Floats:
        assert a.output.score is not None and b.output.score is not None
        influence_a = a.sweep.compute_auc_influence(a.output.score[rows], outcomes)
        return influence_a - b.sweep.compute_auc_influence(b.output.score[rows], outcomes)

    return widen_for_unseen_cases(difference, a.is_positive, a.sampling, compute_influence, (-1, 1))


def _get_auc_with_influence(sample: ModelSample) -> tuple[float, Floats] | None:
    """Return the binary or mean one-vs-rest AUC with each row's influence, or None."""
    if sample.output.score is not None and sample.sweep.has_both_classes:
        return sample.sweep.auc, sample.auc_influence
    if sample.output.class_scores is not None and (mean := sample.one_vs_rest.mean_auc):
        return mean.value or 0.0, sample.one_vs_rest.influence
    return None


def _compare_unpaired(a: EvaluatedModel, b: EvaluatedModel) -> Iterator[Comparison]:
    """Yield comparisons that treat the cases of `a` and `b` as independent samples."""

    def build_comparison(
        metric: str, method: str, difference: Estimate, p: float | None
    ) -> Comparison:
        return Comparison(a.model.name, b.model.name, metric, method, False, None, difference, p, p)

    sampling = a.sample.sampling
    for metric in _get_compared_metrics(a.counts):
        if result := _test_by_resampling(metric, a.counts, b.counts, sampling, is_paired=False):
            yield build_comparison(metric, f"unpaired-{result[0].method}", *result)
    auc_a, auc_b = (side.model.overall.metrics.get("roc_auc") for side in (a, b))
    if auc_a and auc_b and auc_a.value is not None and auc_b.value is not None:
        p = None
        if auc_a.se and auc_b.se:
            p = compute_normal_p_value((auc_a.value - auc_b.value) / math.hypot(auc_a.se, auc_b.se))
        yield build_comparison("roc_auc", "unpaired-delong", estimate_difference(auc_a, auc_b), p)


def _test_by_resampling(
    metric: str, a: ConfusionCounts, b: ConfusionCounts, sampling: Sampling, *, is_paired: bool
) -> TestResult | None:
    """Test `a` minus `b` in `metric` on their draws; None if either value is undefined."""
    value_a, value_b = a.compute_value(metric), b.compute_value(metric)
    if value_a is None or value_b is None:
        return None
    draws_a, draws_b = a.compute_draws(metric, value_a), b.compute_draws(metric, value_b)
    draw_count = min(len(draws_a), len(draws_b))
    # Unpaired draws still come from one seed, so rotating one side makes them independent.
    rotation = 0 if is_paired else draw_count // 2
    draws = draws_a[:draw_count] - np.roll(draws_b[:draw_count], rotation)
    low, high = METRICS[metric].bounds
    difference = estimate_from_draws(value_a - value_b, draws, sampling, (low - high, high - low))
    if difference.low is None:
        return difference, None
    tail_count = int(min((draws <= 0).sum(), (draws >= 0).sum()))
    p = min(1.0, 2 * (tail_count + 1) / (draw_count + 1))
    # Draws cannot give a p under 2 / draw_count, which Holm's factor for many models would raise
    # above any level. With an empty tail, a Wald test on their spread extrapolates.
    if not tail_count and np.isfinite(draws).all() and (se := float(draws.std())):
        p = min(p, compute_wald_p_value(value_a - value_b, se, sampling))
    return difference, p
