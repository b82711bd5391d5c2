"""Evaluates a table by training run: each repeat, and each cross-validation fold within it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

import numpy as np

from fourfold.dataset import CaseTable
from fourfold.errors import FourfoldError, Option
from fourfold.evaluation.evaluator import Evaluator, compute_calibration
from fourfold.evaluation.repeats import average_evaluations, average_metrics, get_difference_bounds
from fourfold.evaluation.report import (
    Comparison,
    Evaluation,
    Group,
    Model,
    OperatingPoint,
    Run,
    UnweightedResult,
)
from fourfold.evaluation.sample import ModelSample, build_sample, partition_table
from fourfold.inputs.groups import cross_levels
from fourfold.inputs.limits import MAX_RUNS
from fourfold.metrics.counts import ConfusionCounts
from fourfold.metrics.definitions import METRICS
from fourfold.metrics.repeats import run_corrected_t_test
from fourfold.metrics.sampling import Sampling


@dataclass(frozen=True)
class Spread:
    """The distribution of one metric over the `count` runs in which it is defined."""

    mean: float
    sd: float | None  # None for one run
    min: float
    max: float
    count: int


def summarize_runs(runs: Sequence[Run], key: str) -> Spread | None:
    """Return the spread of metric `key` over `runs`, or None if it is defined in none."""
    values = [value for run in runs if (value := run.values.get(key)) is not None]
    if not values:
        return None
    sd = stdev(values) if len(values) > 1 else None
    return Spread(fmean(values), sd, min(values), max(values), len(values))


def list_repeat_tables(table: CaseTable) -> list[CaseTable]:
    """Return the rows of each repeat that occurs in `table`; `table` itself if it has none."""
    if table.repeat is None:
        return [table]
    return [rows for _, rows in partition_table(replace(table, breakdowns=()), table.repeat)]


def treat_folds_as_repeats(table: CaseTable) -> CaseTable:
    """Return training rows with a repeat for each fold, since folds share their training cases."""
    if table.fold is None:
        return table
    return replace(table, repeat=cross_levels([*filter(None, [table.repeat]), table.fold]))


@dataclass(frozen=True)
class RunEvaluator:
    """Evaluates one model on tables that may have repeats and folds."""

    evaluator: Evaluator
    sampling: Sampling
    model_index: int
    point: OperatingPoint

    def _build_sample(self, table: CaseTable) -> ModelSample:
        return build_sample(table, self.model_index, self.evaluator.positive, self.sampling)

    def evaluate_table(
        self, table: CaseTable, split: str | None, group: Group, pooled: ModelSample | None = None
    ) -> tuple[Evaluation, ConfusionCounts]:
        """Return the mean evaluation over the repeats of `table`, and the counts of the first.

        `pooled` is the sample of all of `table`, if the caller has built it.
        """
        pooled = pooled or self._build_sample(table)
        if len(repeats := list_repeat_tables(table)) == 1:
            return self.evaluator.evaluate_sample(pooled, self.point, split, group)
        evaluations, counts = [], None
        for rows in repeats:
            evaluation, repeat_counts = self.evaluator.evaluate_sample(
                self._build_sample(rows), self.point, split, group
            )
            evaluations.append(evaluation)
            counts = counts or repeat_counts
        assert counts is not None
        sampling = replace(pooled.sampling, repeat_count=len(repeats))
        calibration = (
            compute_calibration(replace(pooled, sampling=sampling)) if pooled.row_count else None
        )
        return average_evaluations(evaluations, calibration, sampling.level), counts

    def evaluate_without_weights(self, table: CaseTable) -> UnweightedResult | None:
        """Return the mean unweighted result over the repeats of `table`; None without weights."""
        if table.weights is None:
            return None
        samples = map(self._build_sample, list_repeat_tables(table))
        results = [
            r for s in samples if (r := self.evaluator.evaluate_without_weights(s, self.point))
        ]
        if len(results) == 1:
            return results[0]
        matrices = [result.matrix for result in results if result.matrix is not None]
        metrics = average_metrics([result.metrics for result in results], self.sampling.level)
        return UnweightedResult(np.mean(matrices, axis=0) if matrices else None, metrics)

    def evaluate_runs(self, table: CaseTable) -> tuple[Run, ...]:
        """Return the values of each fold of `table`, or else of each of several repeats."""
        columns = [column for column in (table.repeat, table.fold) if column]
        if not columns:
            return ()
        crossed = cross_levels(columns)
        if len(crossed.levels) > MAX_RUNS:
            raise FourfoldError(
                t"{Option('fold')} makes {len(crossed.levels):,} folds over all repeats, and the"
                t" limit is {MAX_RUNS:,}.",
                "Keep fewer repeats.",
            )
        runs = []
        for level, rows in partition_table(replace(table, breakdowns=()), crossed):
            sample = self._build_sample(rows)
            evaluation, _ = self.evaluator.evaluate_sample(sample, self.point, None, {})
            values = {key: estimate.value for key, estimate in evaluation.metrics.items()}
            repeat, fold = level[0] if table.repeat else None, level[-1] if table.fold else None
            runs.append(Run(repeat, fold, evaluation.n, values))
        return tuple(runs) if table.fold or len(runs) > 1 else ()


def check_fold_counts(runs: Sequence[Run]) -> None:
    """Raise FourfoldError if `runs` are folds and a repeat has only one."""
    if runs and runs[0].fold and min(Counter(run.repeat for run in runs).values()) < 2:
        where = "a repeat" if runs[0].repeat else "the judged rows"
        raise FourfoldError(
            t"{Option('fold')}: there is only one fold in {where}.",
            t"Name a column that divides the cases. For runs over the same cases, use"
            t" {Option('repeat', 'COL')}.",
        )


def count_folds_per_repeat(runs: Sequence[Run]) -> float:
    """Return the mean number of `runs` in a repeat."""
    return len(runs) / len({run.repeat for run in runs})


def compare_folds(
    a: Model, b: Model, metrics: Sequence[str], level: float, *, is_paired: bool
) -> list[Comparison]:
    """Return corrected t-tests of `metrics` on the folds of `a` and `b`.

    If `is_paired`, their `runs` are the same folds of the same cases.
    """
    fold_count = min(count_folds_per_repeat(model.runs) for model in (a, b))
    case_count = round(fmean(run.n for run in a.runs) * fold_count) if is_paired else None
    method, comparisons = "corrected-t" if is_paired else "unpaired-corrected-t", []
    for metric in metrics:
        values_a, values_b = ([run.values.get(metric) for run in model.runs] for model in (a, b))
        if is_paired:
            pairs = zip(values_a, values_b, strict=True)
            samples = [[x - y for x, y in pairs if x is not None and y is not None]]
        else:
            samples = [
                [x for x in values_a if x is not None],
                [-y for y in values_b if y is not None],
            ]
        if not all(samples):
            continue
        difference, p = run_corrected_t_test(
            samples, fold_count, level, get_difference_bounds(metric)
        )
        if p is not None and (len(samples[0]), len(samples[-1])) != (len(values_a), len(values_b)):
            note = f"folds in which {METRICS[metric].name} is undefined are left out"
            difference = replace(difference, note=note)
        comparisons.append(
            Comparison(a.name, b.name, metric, method, is_paired, case_count, difference, p, p)
        )
    return comparisons
