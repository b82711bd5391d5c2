"""Results over time: the drift of a model's output (PSI), and tests for a decline."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.arrays import Ints, select_rows
from fourfold.dataset import PERIOD_KEY, CaseTable, PeriodColumn
from fourfold.evaluation.drift import MetricSeries, get_drift_metrics, run_drift_tests
from fourfold.evaluation.report import DriftTest, Evaluation, Report, Timeline
from fourfold.evaluation.sample import ModelSample, build_sample
from fourfold.evaluation.strata import select_strata
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.stability import assign_score_bins, compute_psi, find_score_edges

_MIN_REFERENCE_CASES = 100

type SplitTables = Mapping[str | None, CaseTable]


def get_period_column(table: CaseTable) -> PeriodColumn | None:
    """Return the breakdown of `table` by period, or None."""
    return next((column for column in table.breakdowns if isinstance(column, PeriodColumn)), None)


def add_timeline(report: Report, partitions: Sequence[SplitTables], sampling: Sampling) -> Report:
    """Return `report` with its `Timeline` and PSI, if `partitions` have a column of periods.

    `partitions` has the rows of each table of the dataset, by split.
    """
    judged = report.splits.judged
    column = get_period_column(partitions[0][judged])
    if column is None:
        return report
    report = replace(report, timeline=Timeline(column.source, column.unit, column.indexes))
    psi_by_model: dict[str, dict[str, Estimate]] = defaultdict(dict)
    descriptions = []
    for tables in partitions:
        for index, output in enumerate(tables[judged].models):
            psi_by_model[output.name], *description = _compute_psi(report, tables, index, sampling)
            descriptions.append(description)
    assert report.timeline
    reference, subject = descriptions[0]
    timeline = replace(report.timeline, psi_reference=reference, psi_subject=subject)

    def get_psi(evaluation: Evaluation) -> dict[str, Estimate]:
        values = psi_by_model[evaluation.model]
        if evaluation.split != judged or not values:
            return {}
        if not evaluation.group:
            dated = [period for period in values if period in timeline.indexes]
            return {"psi": values[dated[-1]]} if dated else {}
        period = report.get_period(evaluation)
        return {"psi": values[period]} if period in values else {}

    report = report.add_metrics(get_psi)
    return replace(report, timeline=replace(timeline, tests=_test_decline(report, sampling)))


def _compute_psi(
    report: Report, tables: SplitTables, model_index: int, sampling: Sampling
) -> tuple[dict[str, Estimate], str, str]:
    """Return a model's PSI by period, and display text for its reference and for what is binned.

    The reference is the training split, or else the earliest periods that have enough cases.
    """
    splits, table = report.splits, tables[report.splits.judged]
    column = get_period_column(table)
    if column is None or report.task == "multilabel":
        return {}, "", ""
    sample = build_sample(table, model_index, report.positive, sampling)
    codes = column.codes[table.models[model_index].get_answered_mask()]
    repeat_count = report.models[0].overall.repeats or 1  # the samples pool the repeats
    case_counts = np.bincount(codes, sample.sampling.counts, len(column.levels)) / repeat_count
    present = np.flatnonzero(case_counts)
    training = None
    if splits.training in tables and splits.training != splits.judged:
        training = build_sample(tables[splits.training], model_index, report.positive, sampling)
    if training and training.row_count:
        reference, rows, description = training, None, f"the ‘{splits.training}’ split"
    else:
        last = min(
            int(case_counts[present].cumsum().searchsorted(_MIN_REFERENCE_CASES)), len(present) - 1
        )
        reference, rows = sample, codes <= present[last]
        names = dict.fromkeys(column.levels[present[index]][0] for index in (0, last))
        description = " to ".join(names)

    def select_reference(values: Any) -> Any:
        return values if rows is None else select_rows(values, rows)

    reference_weights = select_reference(reference.sampling.row_weights)
    if (scores := select_reference(reference.output.score)) is None:
        subject, bin_count = "predicted classes", len(report.labels)
        bins, reference_bins = (
            _get_predicted_classes(sample),
            select_reference(_get_predicted_classes(reference)),
        )
    else:
        assert sample.output.score is not None
        edges = find_score_edges(scores, reference_weights)
        subject, bin_count = "scores", len(edges) + 1
        bins, reference_bins = (assign_score_bins(s, edges) for s in (sample.output.score, scores))
    assert reference_bins is not None
    expected = np.bincount(reference_bins, reference_weights, bin_count)
    reference_counts = select_reference(reference.sampling.counts)
    reference_size: float = (
        len(reference_bins) if reference_counts is None else reference_counts.sum()
    )
    reference_size /= repeat_count
    cell_codes = codes.astype(np.intp) * bin_count + bins
    totals = np.bincount(cell_codes, sample.sampling.row_weights, len(column.levels) * bin_count)
    values = {
        column.levels[code][0]: Estimate(
            compute_psi(
                totals.reshape(-1, bin_count)[code],
                float(case_counts[code]),
                expected,
                reference_size,
            )
        )
        for code in present
    }
    return values, description, subject


def _get_predicted_classes(sample: ModelSample) -> Ints:
    """Return `sample.output.predicted`, which must be a single-label array of class indexes."""
    assert isinstance(sample.output.predicted, np.ndarray)
    return sample.output.predicted


def _test_decline(report: Report, sampling: Sampling) -> tuple[DriftTest, ...]:
    """Return the tests of the headline model's metrics over the dated periods."""
    assert report.timeline
    indexes, model = report.timeline.indexes, report.headline.model
    dated = [e for e in report.get_periods(model) if e.group[PERIOD_KEY] in indexes]
    series = {}
    for key in get_drift_metrics(report):
        evaluations, strata = select_strata(dated, key, report.positive)
        names = [evaluation.group[PERIOD_KEY] for evaluation in evaluations]
        series[key] = MetricSeries(names, [indexes[name] for name in names], strata)
    return run_drift_tests(model, series, sampling)
