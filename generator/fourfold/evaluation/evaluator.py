"""Computes every metric that one model's output supports on one set of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fourfold.arrays import Floats, Targets
from fourfold.evaluation.report import (
    SMALL_CLASS_SIZE,
    SMALL_GROUP_SIZE,
    ClassResult,
    Evaluation,
    Group,
    OperatingPoint,
    UnweightedResult,
)
from fourfold.evaluation.sample import ModelSample
from fourfold.evaluation.terms import Terms
from fourfold.metrics.calibration import (
    Calibration,
    compute_binary_calibration,
    compute_multiclass_calibration,
    compute_top_label_calibration,
)
from fourfold.metrics.counts import ConfusionCounts, count_class_confusions, count_label_confusions
from fourfold.metrics.definitions import COUNT_METRICS
from fourfold.metrics.gains import compute_ks_statistic, convert_auc_to_gini
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.observed_expected import estimate_observed_expected_ratio
from fourfold.metrics.one_vs_rest import estimate_top5_accuracy
from fourfold.metrics.ordinal import add_ordinal_metrics
from fourfold.metrics.ranking import estimate_auc, estimate_average_precision

MIN_TOP5_CLASSES = 11  # with fewer classes, top-5 accuracy is uninformative


@dataclass(frozen=True)
class Evaluator:
    """Evaluates samples under the settings that all evaluations of one report share."""

    terms: Terms
    positive: int | None
    cost_matrix: Floats | None  # a sample's `error_costs` replace it
    is_ordinal: bool = False
    label_costs: tuple[float, float] | None = None  # multilabel: of a false negative and positive

    def count_confusions(
        self, sample: ModelSample, predictions: Sequence[Any]
    ) -> list[ConfusionCounts]:
        """Return the counts, with paired draws, of `predictions` for the rows of `sample`."""
        truth, sampling = sample.truth, sample.sampling
        if not isinstance(truth, np.ndarray):
            counts = count_label_confusions(truth, predictions, sampling)
            return [replace(model, label_costs=self.label_costs) for model in counts]
        counts = count_class_confusions(
            truth,
            predictions,
            len(self.terms.names),
            sampling,
            positive=self.positive,
            costs=self.cost_matrix if sample.error_costs is None else sample.error_costs,
        )
        if self.is_ordinal:
            return add_ordinal_metrics(counts, truth, predictions, sampling)
        return counts

    def evaluate_without_weights(
        self, sample: ModelSample, point: OperatingPoint
    ) -> UnweightedResult | None:
        """Return the unweighted count metrics of `sample`, or None if it has no weights."""
        if sample.sampling.weights is None:
            return None
        unweighted = replace(sample, sampling=sample.sampling.remove_weights())
        (counts,) = self.count_confusions(unweighted, [sample.compute_predictions(point)])
        terms = self.terms
        metrics = counts.estimate_metrics(terms.cases, terms.quote_class(self.positive or 0))
        matrix = None if counts.matrix is None else counts.matrix.astype(np.int64, copy=False)
        return UnweightedResult(matrix, metrics)

    def evaluate_sample(
        self, sample: ModelSample, point: OperatingPoint, split: str | None, group: Group
    ) -> tuple[Evaluation, ConfusionCounts]:
        """Return the evaluation of `sample` at `point`, and its counts for later comparisons.

        `split` and `group` identify the rows of `sample`.
        """
        terms, predicted = self.terms, sample.compute_predictions(point)
        (counts,) = self.count_confusions(sample, [predicted])
        metrics = counts.estimate_metrics(terms.cases, terms.quote_class(self.positive or 0))
        metrics["coverage"] = Estimate(counts.total_weight / sample.labeled_weight)
        if sample.output.score is not None:
            metrics |= self._estimate_binary_ranking(sample, counts)
        elif sample.output.class_scores is not None:
            metrics |= self._estimate_multiclass_ranking(sample, predicted)
        calibration = compute_calibration(sample) if counts.case_count else None
        classes = tuple(
            self._evaluate_class(sample, counts, index) for index in range(len(terms.names))
        )
        has_rare_class = self.positive is not None and any(
            result.case_count < SMALL_CLASS_SIZE for result in classes
        )
        evaluation = Evaluation(
            model=sample.output.name,
            split=split,
            group=group,
            n=counts.case_count,
            effective_n=None
            if sample.sampling.weights is None
            else sample.sampling.compute_effective_size(sample.row_count),
            total_weight=counts.total_weight,
            labeled_count=sample.labeled_count,
            clusters=sample.sampling.cluster_count,
            threshold=point.restore_threshold(point.threshold),
            optimistic=point.source == "chosen" and split == point.tuned_on,
            matrix=counts.matrix,
            constant_costs=counts.constant_costs,
            metrics=metrics | (calibration.metrics if calibration else {}),
            classes=classes,
            calibration=calibration,
            small=counts.case_count < SMALL_GROUP_SIZE or has_rare_class,
            small_classes=counts.small_class_bootstrap is not None,
        )
        return evaluation, counts

    def _evaluate_class(
        self, sample: ModelSample, counts: ConfusionCounts, index: int
    ) -> ClassResult:
        """Return the one-vs-rest result of class `index`, with ranking metrics if it has scores."""
        metrics = counts.estimate_class_metrics(
            index, self.terms.cases, self.terms.quote_class(index)
        )
        if sample.output.score is None and sample.output.class_scores is not None:
            if undefined := self._check_defined("balanced_accuracy", counts, index):
                metrics |= dict.fromkeys(("roc_auc", "average_precision"), undefined)
            else:
                metrics |= sample.one_vs_rest.classes[index]
        return ClassResult(
            counts.get_class_cells(index), metrics, counts.get_class_case_cells(index)
        )

    def _check_defined(self, key: str, counts: ConfusionCounts, index: int) -> Estimate | None:
        """Return an undefined `Estimate` if class `index` fails a precondition of metric `key`.

        Balanced accuracy has the preconditions of the AUC, and recall those of average precision.
        """
        unmet = COUNT_METRICS[key].find_unmet_precondition(counts.get_class_cells(index))
        if unmet is None:
            return None
        return Estimate.undefined(
            unmet.format_reason(self.terms.cases, self.terms.quote_class(index))
        )

    def _estimate_binary_ranking(
        self, sample: ModelSample, counts: ConfusionCounts
    ) -> dict[str, Estimate]:
        """Return the binary score's ranking metrics, and a probability's observed/expected."""
        assert sample.output.score is not None and self.positive is not None
        arguments = sample.sweep, sample.output.score, sample.is_positive, sample.sampling
        undefined_auc = self._check_defined("balanced_accuracy", counts, self.positive)
        undefined_precision = self._check_defined("recall", counts, self.positive)
        auc = undefined_auc or estimate_auc(*arguments)
        metrics = {
            "roc_auc": auc,
            "average_precision": undefined_precision or estimate_average_precision(*arguments),
            "gini": convert_auc_to_gini(auc),
            "ks": undefined_auc or Estimate(compute_ks_statistic(sample.sweep)),
        }
        if sample.output.score_kind == "probability" and sample.row_count:
            metrics["observed_expected_ratio"] = estimate_observed_expected_ratio(*arguments[1:])
        return metrics

    def _estimate_multiclass_ranking(
        self, sample: ModelSample, predicted: Targets
    ) -> dict[str, Estimate]:
        """Return the mean one-vs-rest metrics and, with enough classes, top-5 accuracy."""
        undefined = Estimate.undefined(f"no class has {self.terms.cases} both in it and outside it")
        metrics = {
            "roc_auc": sample.one_vs_rest.mean_auc or undefined,
            "average_precision": sample.one_vs_rest.mean_average_precision or undefined,
        }
        truth, scores = sample.truth, sample.output.class_scores
        if (
            isinstance(truth, np.ndarray)
            and len(truth)
            and len(self.terms.names) >= MIN_TOP5_CLASSES
        ):
            assert scores is not None and isinstance(predicted, np.ndarray)
            metrics["top5_accuracy"] = estimate_top5_accuracy(
                scores, truth, predicted, sample.sampling
            )
        return metrics


def compute_calibration(sample: ModelSample) -> Calibration | None:
    """Return the calibration of `sample`, or None if it is multilabel or has no probabilities."""
    output, truth, sampling = sample.output, sample.truth, sample.sampling
    if not isinstance(truth, np.ndarray):
        return None
    if output.confidence is not None:
        return compute_top_label_calibration(output.confidence, truth == output.predicted, sampling)
    if output.score_kind != "probability":
        return None
    if output.score is not None:
        return compute_binary_calibration(output.score, sample.is_positive, sampling)
    assert output.class_scores is not None and isinstance(output.predicted, np.ndarray)
    return compute_multiclass_calibration(output.class_scores, truth, output.predicted, sampling)
