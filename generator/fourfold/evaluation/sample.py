"""The rows that one evaluation is computed from, and the partitions that select them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fourfold.arrays import Bools, Floats, Targets
from fourfold.dataset import CaseTable, CategoricalColumn, ModelOutput
from fourfold.evaluation.report import Group, OperatingPoint
from fourfold.metrics.multilabel import binarize_scores
from fourfold.metrics.one_vs_rest import OneVsRest, compute_one_vs_rest
from fourfold.metrics.ranking import ThresholdSweep, build_sweep, cast_threshold
from fourfold.metrics.sampling import Sampling


@dataclass(frozen=True)
class ModelSample:
    """One model's output and the truth, on rows that the model answered."""

    truth: Targets
    output: ModelOutput
    sampling: Sampling
    positive: int | None
    labeled_count: int  # cases with a truth, including the unanswered ones
    labeled_weight: float  # their total weight
    error_costs: Floats | None = None  # each row's cost if it is misclassified, if costs vary

    @property
    def row_count(self) -> int:
        return int(self.truth.shape[0])

    @property
    def is_multilabel(self) -> bool:
        return self.truth.ndim == 2

    @cached_property
    def is_positive(self) -> Bools:
        """The mask of rows whose truth is the positive class."""
        return np.asarray(self.truth == self.positive)

    @cached_property
    def sweep(self) -> ThresholdSweep:
        """The threshold sweep of the binary score."""
        assert self.output.score is not None
        return build_sweep(self.output.score, self.is_positive, self.sampling)

    @cached_property
    def cost_sweep(self) -> ThresholdSweep:
        """`sweep` with each case's weight multiplied by its `error_costs`, if there are any."""
        if self.error_costs is None:
            return self.sweep
        assert self.output.score is not None
        row_weights = self.sampling.row_weights
        weights = self.error_costs if row_weights is None else self.error_costs * row_weights
        return build_sweep(self.output.score, self.is_positive, Sampling(weights=weights))

    @cached_property
    def auc_influence(self) -> Floats:
        """Each row's influence on the AUC of the binary score."""
        assert self.output.score is not None
        return self.sweep.compute_auc_influence(self.output.score, self.is_positive)

    @cached_property
    def one_vs_rest(self) -> OneVsRest:
        """The ranking metrics of the per-class scores."""
        assert self.output.class_scores is not None
        return compute_one_vs_rest(self.output.class_scores, self.truth, self.sampling)

    def compute_predictions(self, point: OperatingPoint) -> Targets:
        """Return the model's own predictions, or its scores thresholded, as `point` specifies."""
        if point.source == "predictions":
            assert self.output.predicted is not None
            return self.output.predicted
        scores = self.output.class_scores if self.is_multilabel else self.output.score
        assert scores is not None
        if point.labels:
            cutoffs = [np.inf if c.threshold is None else c.threshold for c in point.labels]
            return binarize_scores(scores, np.array(cutoffs, scores.dtype))
        cutoff = cast_threshold(np.inf if point.threshold is None else point.threshold, scores)
        if self.is_multilabel:
            return binarize_scores(scores, cutoff)
        is_positive = scores >= cutoff
        return np.asarray(~is_positive if self.positive == 0 else is_positive).view(np.int8)


def build_sample(
    table: CaseTable,
    model_index: int,
    positive: int | None,
    sampling: Sampling,
    mask: Bools | None = None,
) -> ModelSample:
    """Return the sample of one model of `table` on the rows in `mask`, by default those answered.

    `sampling` supplies the confidence level, the seed and the prevalence, and `table` the rest of
    the design.
    """

    def get_design(rows: CaseTable) -> Sampling:
        return replace(
            sampling, counts=rows.counts, cluster=rows.cluster, weights=rows.weights, strata=None
        )

    output = table.models[model_index]
    labeled_count = get_design(table).count_cases(table.row_count)
    labeled_weight = get_design(table).sum_weights(table.row_count)
    mask = output.get_answered_mask() if mask is None else mask
    table = replace(
        table, models=(output,), split=None, breakdowns=(), repeat=None, fold=None, features=()
    )
    if not mask.all():
        table = table.select_rows(mask)
    design, error_costs = get_design(table), None
    if design.prevalence is not None:
        design = design.stratify_by_class(np.asarray(table.truth == positive))
    if table.cost_fn is not None and table.cost_fp is not None:
        error_costs = np.where(np.asarray(table.truth == positive), table.cost_fn, table.cost_fp)
    return ModelSample(
        table.truth, table.models[0], design, positive, labeled_count, labeled_weight, error_costs
    )


def partition_table(
    table: CaseTable, column: CategoricalColumn
) -> Iterator[tuple[tuple[str, ...], CaseTable]]:
    """Yield each level that occurs in `column`, with its rows of `table`."""
    order = np.argsort(column.codes, kind="stable")
    offsets = np.bincount(column.codes, minlength=len(column.levels)).cumsum()
    for level, rows in zip(column.levels, np.split(order, offsets[:-1]), strict=True):
        if len(rows):
            yield level, table.select_rows(rows)


def partition_by_split(table: CaseTable) -> dict[str | None, CaseTable]:
    """Return the rows of `table` by split name. The only key is None if it has no splits."""
    if table.split is None:
        return {None: table}
    partitions = partition_table(replace(table, split=None), table.split)
    return {level[0]: rows for level, rows in partitions}


def partition_by_group(table: CaseTable) -> Iterator[tuple[Group, CaseTable]]:
    """Yield every group of every breakdown of `table`, with its rows."""
    for column in table.breakdowns:
        for level, rows in partition_table(replace(table, breakdowns=()), column):
            yield dict(zip(column.columns, level, strict=True)), rows
