"""Builds a `Report` from a `Dataset`: evaluations, comparisons, gaps, gates, then findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from fourfold.arrays import Floats
from fourfold.dataset import CaseTable, Dataset
from fourfold.errors import FourfoldError, Option
from fourfold.evaluation.baseline import BaselineReport
from fourfold.evaluation.comparison import EvaluatedModel, compare_models
from fourfold.evaluation.compatibility import check_compatibility
from fourfold.evaluation.evaluator import Evaluator
from fourfold.evaluation.findings.collect import collect_findings
from fourfold.evaluation.gaps import compute_group_gaps, compute_training_gaps
from fourfold.evaluation.gates import evaluate_gates
from fourfold.evaluation.history import build_history
from fourfold.evaluation.labels import build_worst_label_curves
from fourfold.evaluation.model_thresholds import apply_model_threshold
from fourfold.evaluation.operating_point import (
    Costs,
    compute_threshold_cost,
    list_threshold_candidates,
    select_operating_point,
)
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.parity import add_parity_ratios
from fourfold.evaluation.reliability import compute_calibration_curve
from fourfold.evaluation.repeats import average_threshold_analysis
from fourfold.evaluation.report import (
    Evaluation,
    Group,
    Model,
    Report,
    RowCounts,
    Splits,
    get_error_costs,
)
from fourfold.evaluation.rules import parse_gate_rules
from fourfold.evaluation.runs import RunEvaluator, check_fold_counts, treat_folds_as_repeats
from fourfold.evaluation.sample import (
    ModelSample,
    build_sample,
    partition_by_group,
    partition_by_split,
)
from fourfold.evaluation.score_gaps import compute_score_gaps
from fourfold.evaluation.slices.analysis import search_slices
from fourfold.evaluation.splits import resolve_splits
from fourfold.evaluation.terms import build_terms, key_by_class_index
from fourfold.evaluation.timeline import add_timeline
from fourfold.evaluation.weighting import (
    count_zero_weight_cases,
    drop_zero_weights,
    fill_constant_costs,
    finalize_weights,
)
from fourfold.metrics.curves import build_curves, build_decision_curve
from fourfold.metrics.gains import tabulate_deciles
from fourfold.metrics.one_vs_rest import build_class_curves
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.thresholds import find_optimal_cost_ratios

type SplitTables = Mapping[str | None, CaseTable]  # the rows of one table, by split name


def build_report(
    dataset: Dataset,
    options: ReviewOptions,
    date: str,
    baseline: BaselineReport | None = None,
    history: Sequence[BaselineReport] = (),
) -> Report:
    """Evaluate every model of `dataset` under `options`, and return the report dated `date`."""
    names = [output.name for table in dataset.tables for output in table.models]
    rules = parse_gate_rules(options.require, names, has_baseline=baseline is not None)
    check_compatibility(dataset, options)
    tables = [fill_constant_costs(drop_zero_weights(table), options) for table in dataset.tables]
    partitions = [partition_by_split(table) for table in tables]
    splits = resolve_splits(list(dict.fromkeys(chain.from_iterable(partitions))), options)
    for partition in partitions:
        for split, rows in partition.items():
            is_training = split == splits.training != splits.judged and split is not None
            partition[split] = finalize_weights(
                treat_folds_as_repeats(rows) if is_training else rows,
                dataset.positive,
                options.prevalence,
                is_judged=split == splits.judged,
            )
    has_row_costs = tables[0].cost_fn is not None
    cost_matrix = 1 - np.eye(2) if has_row_costs else _build_cost_matrix(dataset, options)
    evaluator = Evaluator(
        build_terms(dataset.labels, options),
        dataset.positive,
        cost_matrix,
        is_ordinal=options.ordinal,
        label_costs=_get_label_costs(dataset, options),
    )
    sampling = Sampling(options.interval, options.seed, prevalence=options.prevalence)
    runner = _EvaluationRunner(options, splits, evaluator, sampling)
    evaluated: list[EvaluatedModel] = []
    subset_evaluations: list[Evaluation] = []
    for table, partition in zip(dataset.tables, partitions, strict=True):
        results = [runner.evaluate_model(partition, index) for index in range(len(table.models))]
        evaluated += results
        subset_evaluations += runner.evaluate_subsets(partition, results)
    models = (_add_class_curves(evaluated[0]), *(result.model for result in evaluated[1:]))
    excluded = (
        dataset.rows_without_truth,
        dataset.rows_without_output,
        sum(map(count_zero_weight_cases, dataset.tables)),
    )
    report = Report(
        task=dataset.task,
        labels=dataset.labels,
        positive=dataset.positive,
        rows=RowCounts(dataset.rows_read, dataset.rows_read - sum(excluded), *excluded),
        counted=dataset.counted,
        splits=splits,
        models=models,
        evaluations=(*(model.overall for model in models), *subset_evaluations),
        comparisons=compare_models(evaluated, evaluator, options),
        group_gaps=(),
        training_gaps=(),
        prices=None if has_row_costs else cost_matrix,
        ids=tuple(dict.fromkeys(overlap for table in dataset.tables for overlap in table.ids)),
        terms=evaluator.terms,
        options=options,
        sources=dataset.sources,
        readings=dataset.readings,
        date=date,
        slice_search=search_slices(evaluated, evaluator, options.min_group_size),
        input_schema=dataset.input_schema,
        weight_column=dataset.weight_column,
    )
    report = add_parity_ratios(add_timeline(report, partitions, sampling), sampling)
    report = replace(
        report,
        score_gaps=compute_score_gaps(report, sampling),
        group_gaps=compute_group_gaps(report, sampling),
        training_gaps=compute_training_gaps(report, sampling),
        baseline=baseline.summarize(report) if baseline else None,
        history=build_history(report, history),
        gates=evaluate_gates(rules, report, baseline),
    )
    return replace(report, findings=collect_findings(report))


def _get_label_costs(dataset: Dataset, options: ReviewOptions) -> Costs | None:
    """Return the costs of a missed and of a wrongly given label, if multilabel data has them."""
    if dataset.task != "multilabel" or options.cost_fn is None or options.cost_fp is None:
        return None
    return float(options.cost_fn), float(options.cost_fp)


def _add_class_curves(result: EvaluatedModel) -> Model:
    """Return the model of `result` with its per-class curves, if it is multiclass with scores."""
    sample, model = result.sample, result.model
    scores = sample.output.class_scores
    if scores is None or sample.positive is not None or sample.is_multilabel:
        return model
    curves = build_class_curves(scores, sample.truth, sample.sampling, sample.one_vs_rest)
    return replace(model, class_curves=curves)


def _build_cost_matrix(dataset: Dataset, options: ReviewOptions) -> Floats | None:
    """Return the cost of each (actual, predicted) cell, or None if `options` give no costs.

    An error that `options.cost_matrix` omits costs 1.
    """
    labels, positive = dataset.labels, dataset.positive
    if options.cost_fn is not None and positive is not None:
        matrix = np.zeros((2, 2))
        matrix[positive, 1 - positive] = options.cost_fn
        matrix[1 - positive, positive] = options.cost_fp
        return matrix
    if not options.cost_matrix:
        return None
    costs, option = 1 - np.eye(len(labels)), Option("cost_matrix")
    for actual, row in key_by_class_index(options.cost_matrix, labels, option).items():
        for predicted, cost in key_by_class_index(row, labels, option).items():
            costs[actual, predicted] = cost
    if positive is not None and costs.diagonal().any():
        raise FourfoldError(
            t"{option}: with two classes, correct predictions must cost 0.",
            "Subtract each row's diagonal cost from that row; the best threshold does not change.",
        )
    return costs


@dataclass(frozen=True)
class _EvaluationRunner:
    """Evaluates the models of one report on its splits and groups."""

    options: ReviewOptions
    splits: Splits
    evaluator: Evaluator
    sampling: Sampling  # only the confidence level, the seed and the prevalence

    @property
    def _costs(self) -> Costs | None:
        evaluator = self.evaluator
        return evaluator.label_costs or get_error_costs(evaluator.cost_matrix, evaluator.positive)

    def _build_sample(self, table: CaseTable, model_index: int) -> ModelSample:
        return build_sample(table, model_index, self.evaluator.positive, self.sampling)

    def evaluate_model(self, tables: SplitTables, model_index: int) -> EvaluatedModel:
        """Select the operating point of one model, and evaluate it on the judged split."""
        split = self.splits.judged
        judged = self._build_sample(tables[split], model_index) if split in tables else None
        if judged is None or not judged.row_count:
            name = next(iter(tables.values())).models[model_index].name
            rows = f"the '{split}' rows" if split else "the rows that have a truth"
            raise FourfoldError(
                f"'{name}' has no output for any of {rows}.",
                t"Check that column, or evaluate another split with {Option('judge_on', 'NAME')}.",
            )
        tuning, tuning_split = judged, split
        if self.splits.tuning in tables and self.splits.tuning != split:
            tuning_split = self.splits.tuning
            tuning = self._build_sample(tables[tuning_split], model_index)
        options = apply_model_threshold(self.options, judged.output)
        point = select_operating_point(judged, tuning, tuning_split, options, self._costs)
        evaluator = RunEvaluator(self.evaluator, self.sampling, model_index, point)
        runs = evaluator.evaluate_runs(tables[split])
        check_fold_counts(runs)
        overall, counts = evaluator.evaluate_table(tables[split], split, {}, judged)
        output, unweighted = judged.output, evaluator.evaluate_without_weights(tables[split])
        model = Model(output.name, output.score_kind, point, overall, runs, unweighted=unweighted)
        if output.score is not None and judged.sweep.has_both_classes:
            model = average_threshold_analysis(self._add_threshold_analysis(model, judged, tuning))
        if overall.calibration:
            curve = compute_calibration_curve(judged, overall.repeats or 1)
            model = replace(model, calibration_curve=curve)
        if judged.is_multilabel and output.class_scores is not None:
            model = replace(model, label_curves=build_worst_label_curves(judged, overall))
        return EvaluatedModel(model, tables[split], model_index, judged, counts)

    def _add_threshold_analysis(
        self, model: Model, judged: ModelSample, tuning: ModelSample
    ) -> Model:
        """Return `model` with the curves, candidate thresholds and cost ratios of its score."""
        point, is_probability = model.point, model.score_kind == "probability"
        cells = model.overall.classes[judged.positive or 0].cells
        if judged.error_costs is not None:
            cost_ratios = None  # no single ratio describes costs that differ by row
        elif point.source == "chosen":
            tuning_cells = tuning.sweep.count_cells_at(point.threshold)
            cost_ratios = find_optimal_cost_ratios(tuning.sweep, tuning_cells)
        else:
            if model.overall.repeats:  # `cells` are means, and the sweep pools the repeats
                predicted = judged.compute_predictions(point)
                (counts,) = self.evaluator.count_confusions(judged, [predicted])
                cells = counts.get_class_cells(judged.positive or 0)
            cost_ratios = find_optimal_cost_ratios(judged.sweep, cells)
        curves, costs = build_curves(judged.sweep, is_probability=is_probability), self._costs
        return replace(
            model,
            curves=curves,
            grid_costs=tuple(
                compute_threshold_cost(judged, threshold, costs)
                for threshold, _ in curves.threshold_grid
            )
            if costs
            else None,
            decision_curve=build_decision_curve(judged.sweep) if is_probability else None,
            candidates=list_threshold_candidates(
                point,
                model.overall,
                judged,
                tuning,
                apply_model_threshold(self.options, judged.output),
                costs,
            ),
            cost_ratios=cost_ratios,
            deciles=tabulate_deciles(judged.sweep),
        )

    def evaluate_subsets(
        self, tables: SplitTables, models: Sequence[EvaluatedModel]
    ) -> Iterator[Evaluation]:
        """Yield the evaluations of `models` on the other splits, and on each split's groups."""
        for split in (name for name in self.splits.names if name in tables):
            ungrouped: list[tuple[Group, CaseTable]] = (
                [] if split == self.splits.judged else [({}, tables[split])]
            )
            for group, table in chain(ungrouped, partition_by_group(tables[split])):
                for result in models:
                    point = result.model.point
                    evaluator = RunEvaluator(self.evaluator, self.sampling, result.index, point)
                    yield evaluator.evaluate_table(table, split, group)[0]
