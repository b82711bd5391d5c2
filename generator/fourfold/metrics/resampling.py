"""Seeded Bayesian-bootstrap draws of confusion counts, for intervals with no closed form.

Cases with the same outcome form one unit, whose weight is drawn from a gamma distribution. That
equals Dirichlet(counts + prior), at a cost that does not grow with the rows. With clusters, the
units are the clusters. The prior adds two cases in total, which is 0.5 per cell of a 2×2 table.

With sampling weights, a unit's gamma distribution has the mean and variance of its cases' weighted
sum, and a prior case weighs as much as a case that could have fallen in its cell.

A contribution matrix has a row per unit. For each model it has TP, FN and FP columns per class,
then a column for the case statistic (see `Draws`) and a column of ones for the total.
"""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
lazy from scipy import sparse

from fourfold.arrays import Bools, Floats, Ints, LabelMatrix, find_mismatched_rows
from fourfold.metrics.definitions import Cells
from fourfold.metrics.multilabel import find_distinct_rows, split_outcomes
from fourfold.metrics.parallel import BLOCK_SIZE, map_blocks
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.weights import (
    CELL_PRIOR_CASES,
    WeightSums,
    compute_prior_weights,
    sum_weights_by_bin,
)

MIN_DRAWS, MAX_DRAWS = 400, 4000
MAX_CLUSTER_UNITS = 2000  # more clusters are pooled at random, which preserves their variance
_MAX_DENSE_ELEMENTS = 1 << 21
_DRAW_ELEMENT_BUDGET = 6_000_000  # draws × the larger dimension of the contribution matrix
_PRIOR_CASES = 2
_COST_BIN_COUNT = 32  # each spans a factor of 2, down from the highest cost


@dataclass(frozen=True)
class Draws:
    """A model's resampled counts: a row per draw and, in `cells`, a column per class."""

    cells: Cells
    total: Floats
    case_statistic: Floats  # the total cost, or for multilabel the number of exact matches
    design_effect: float  # the number of cases that one prior case stands for
    prior_weights: Cells  # the sampling weight of a prior case, by cell and class

    def add_per_class_prior(self, seed: int) -> Cells:
        """Return `cells` with the prior raised to 0.5 per cell of each class's own 2×2 table."""
        missing_prior = CELL_PRIOR_CASES - 1 / self.cells.tp.shape[1]
        if missing_prior <= 0:
            return self.cells
        rng = np.random.default_rng([seed, 1])
        # Only marginal distributions are read, so all classes can share the added draws.
        additions = rng.standard_gamma(missing_prior, (4, len(self.total), 1)) * self.design_effect
        terms = zip(self.cells, additions, self.prior_weights, strict=True)
        return Cells(*(cell + added * weight for cell, added, weight in terms))


@dataclass(frozen=True)
class Combinations:
    """The distinct combinations of truth and predictions, sorted, with their cases' weights."""

    truth: Ints
    predictions: Sequence[Ints]
    sums: WeightSums
    # With per-row costs, combinations are also split by the cost's magnitude, and this is the
    # weighted mean cost of an error in each.
    error_costs: Floats | None


@dataclass(frozen=True)
class _Units:
    """Rows of a contribution matrix, each weighted by `scales` × Gamma(`shapes`) in a draw."""

    contributions: Any
    shapes: Any
    scales: Any  # None means 1
    is_first_class: Bools | None = None  # binary truth, for designs with fixed class totals


def count_combinations(
    truth: Ints,
    predictions: Sequence[Ints],
    class_count: int,
    sampling: Sampling,
    error_costs: Floats | None,
) -> Combinations:
    """Aggregate the rows of `sampling` by `truth`, `predictions` and the size of `error_costs`."""
    columns, shape = [truth, *predictions], [class_count] * (1 + len(predictions))
    if error_costs is not None:
        magnitudes = np.frexp(error_costs / (error_costs.max(initial=0) or 1) + 2.0**-64)[1]
        columns.append(np.clip(-magnitudes, 0, _COST_BIN_COUNT - 1))
        shape.append(_COST_BIN_COUNT)

    def sum_rows(rows: slice, bins: Ints, bin_count: int) -> tuple[WeightSums, Any]:
        design = sampling.select_rows(rows)
        sums = sum_weights_by_bin(bins, bin_count, design)
        if error_costs is None:
            return sums, 0
        row_weights = 1 if design.row_weights is None else design.row_weights
        return sums, np.bincount(bins, error_costs[rows] * row_weights, bin_count)

    size = math.prod(shape)
    if size <= _MAX_DENSE_ELEMENTS:

        def sum_block(block: slice) -> tuple[WeightSums, Any]:
            return sum_rows(block, np.ravel_multi_index([c[block] for c in columns], shape), size)

        blocks = map_blocks(sum_block, len(truth), max(BLOCK_SIZE, 8 * size))
        sums, cost_totals = (reduce(operator.add, parts) for parts in zip(*blocks, strict=True))
        codes = bins = np.flatnonzero(sums.cases)
    else:
        codes, inverse = np.unique(np.ravel_multi_index(columns, shape), return_inverse=True)
        (sums, cost_totals), bins = (
            sum_rows(slice(None), inverse, len(codes)),
            np.arange(len(codes)),
        )
    sums = sums.select_bins(bins)
    distinct_truth, *distinct_predictions = np.unravel_index(codes, shape)[: 1 + len(predictions)]
    mean_costs = None if error_costs is None else cost_totals[bins] / sums.totals
    return Combinations(distinct_truth, distinct_predictions, sums, mean_costs)


def resample_classes(
    truth: Ints,
    predictions: Sequence[Ints],
    combinations: Combinations,
    class_count: int,
    sampling: Sampling,
    costs: Floats | None,
) -> list[Draws]:
    """Return `Draws` for each model in `predictions`, paired by sharing the case weights.

    `combinations` aggregates the same rows. `costs` is a cost matrix, or each row's error cost.
    """
    design_effect = 1.0
    unit_costs, (shapes, scales) = costs, _get_row_distribution(sampling, len(truth))
    if sampling.cluster is None:
        truth, predictions = combinations.truth, combinations.predictions
        shapes, scales = _match_gamma_distribution(combinations.sums, sampling)
        if combinations.error_costs is not None:
            unit_costs = combinations.error_costs
    else:
        design_effect = sampling.compute_design_effect(truth != predictions[0])
    contributions = _build_class_contributions(truth, predictions, class_count, unit_costs)
    prior, prior_weights = _build_class_prior(combinations, class_count, sampling, costs)
    data = _Units(contributions, shapes, scales, truth == 0)
    return _resample_units(data, prior, prior_weights, design_effect, sampling)


def _get_row_distribution(sampling: Sampling, row_count: int) -> tuple[Any, Any]:
    """Return the gamma shape and scale of each row of `sampling`."""
    shapes = np.broadcast_to(1.0, row_count) if sampling.counts is None else sampling.counts
    return shapes, sampling.weights


def _match_gamma_distribution(sums: WeightSums, sampling: Sampling) -> tuple[Any, Any]:
    """Return the gamma shape and scale of each bin of `sums`."""
    if sampling.weights is None:
        return sums.cases, None
    # Rounded, because NumPy's sampler changes at shape 1, which rounding error could straddle.
    shapes = np.round(sums.totals**2 / sums.squares, 6)
    return shapes, sums.totals / shapes


def _build_class_prior(
    observed: Combinations, class_count: int, sampling: Sampling, costs: Floats | None
) -> tuple[_Units, list[Cells]]:
    """Return the prior's units, and each model's prior weights by cell and class."""
    if class_count == 2 or not len(observed.truth):
        actual = present = np.arange(class_count)
    else:
        actual = np.unique(observed.truth)
        present = np.unique(np.concatenate([observed.truth, *observed.predictions]))
    incorrect = present[(np.searchsorted(present, actual) + 1) % len(present)]
    if len(present) == 1:
        incorrect = (actual + 1) % class_count
    # The prior has each model correct or incorrect on each class, in every combination.
    outcomes = list(product((actual, incorrect), repeat=len(observed.predictions)))
    predictions = [np.concatenate(parts) for parts in zip(*outcomes, strict=True)]
    truth = np.tile(actual, len(outcomes))
    if observed.error_costs is not None:
        # The size-biased mean, because the errors that a sample lacks are the rare, costly ones.
        totals = observed.sums.totals * observed.error_costs
        first, second = (
            np.bincount(observed.truth, x, class_count)
            for x in (totals, totals * observed.error_costs)
        )
        costs = (second / np.where(first > 0, first, 1))[truth]
    shape = class_count, class_count
    margins = [
        compute_prior_weights(observed.sums, observed.truth, predicted, shape, sampling)
        for predicted in observed.predictions
    ]
    prior = _Units(
        _build_class_contributions(truth, predictions, class_count, costs),
        np.full(len(truth), _PRIOR_CASES / len(truth)),
        _get_prior_scales(margins, truth, predictions),
        truth == 0,
    )
    return prior, [
        Cells(*(np.minimum(a, p) for a, p in product((rows, rows.max()), (columns, columns.max()))))
        for rows, columns in margins
    ]


def _get_prior_scales(
    margins: Sequence[tuple[Floats, Floats]], truth: Ints, predictions: Sequence[Ints]
) -> Any:
    """Return the weight of each prior row, from each model's `compute_prior_weights`."""
    weights = [
        np.minimum(by_actual[truth], by_predicted[predicted])
        for (by_actual, by_predicted), predicted in zip(margins, predictions, strict=True)
    ]
    return np.min(weights, axis=0)


def _compute_row_costs(truth: Ints, predicted: Ints, costs: Floats) -> Any:
    """Return each row's cost, where `costs` is a cost matrix or each row's cost of an error."""
    return costs[truth, predicted] if costs.ndim == 2 else costs * (truth != predicted)


def _build_class_contributions(
    truth: Ints, predictions: Sequence[Ints], class_count: int, costs: Floats | None
) -> Any:
    """Return the contribution matrix of single-label rows: dense if small, else sparse."""
    model_width, row_count = 3 * class_count + 2, len(truth)
    truth = truth.astype(np.int64)
    entries: list[tuple[Any, Any]] = []  # (column, value), each a scalar or one per row
    for model_index, predicted in enumerate(predictions):
        offset, is_error = model_index * model_width, truth != predicted
        entries += [
            (offset + truth + class_count * is_error, 1),
            (offset + 2 * class_count + predicted.astype(np.int64), is_error),
            (
                offset + model_width - 2,
                0 if costs is None else _compute_row_costs(truth, predicted, costs),
            ),
            (offset + model_width - 1, 1),
        ]
    columns, values = (
        np.column_stack([np.broadcast_to(part, row_count) for part in parts])
        for parts in zip(*entries, strict=True)
    )
    shape = row_count, model_width * len(predictions)
    if math.prod(shape) <= _MAX_DENSE_ELEMENTS:
        contributions = np.zeros(shape)
        np.put_along_axis(contributions, columns, values, axis=1)
        return contributions
    row_offsets = np.arange(row_count + 1) * len(entries)
    return sparse.csr_array((values.ravel().astype(float), columns.ravel(), row_offsets), shape)


def resample_labels(
    truth: LabelMatrix, predictions: Sequence[LabelMatrix], sampling: Sampling
) -> list[Draws]:
    """Return paired `Draws` for multilabel `predictions`. A case's labels share one weight."""
    label_count = truth.shape[1]
    design_effect = sampling.compute_design_effect(find_mismatched_rows(truth, predictions[0]))
    if sampling.cluster is None:
        rows, groups = find_distinct_rows([truth, *predictions])
        truth, predictions = truth[rows], [predicted[rows] for predicted in predictions]
        sums = sum_weights_by_bin(groups, len(rows), sampling)
        shapes, scales = _match_gamma_distribution(sums, sampling)
    else:
        sums = sum_weights_by_bin(np.arange(truth.shape[0]), truth.shape[0], sampling)
        shapes, scales = _get_row_distribution(sampling, truth.shape[0])
    # The prior has each label present or absent in the truth and each model, in every combination.
    present = sparse.eye_array(label_count, dtype=np.int8, format="csr")
    absent = sparse.csr_array((label_count, label_count), dtype=np.int8)
    outcomes = product((present, absent), repeat=1 + len(predictions))
    prior_truth, *prior_predictions = (
        sparse.vstack(parts, format="csr") for parts in zip(*outcomes, strict=True)
    )
    # Sampling is taken to depend at most on whether a case has, or was given, any label.
    margins = [
        compute_prior_weights(
            sums, _flag_labeled_rows(truth), _flag_labeled_rows(predicted), (2, 2), sampling
        )
        for predicted in predictions
    ]
    prior = _Units(
        _build_label_contributions(prior_truth, prior_predictions),
        np.full(prior_truth.shape[0], _PRIOR_CASES / prior_truth.shape[0]),
        _get_prior_scales(
            margins,
            _flag_labeled_rows(prior_truth),
            list(map(_flag_labeled_rows, prior_predictions)),
        ),
    )
    prior_weights = [
        Cells(*np.minimum.outer(rows[::-1], columns[::-1]).ravel()) for rows, columns in margins
    ]
    data = _Units(_build_label_contributions(truth, predictions), shapes, scales)
    return _resample_units(data, prior, prior_weights, design_effect, sampling)


def _flag_labeled_rows(labels: LabelMatrix) -> Ints:
    """Return 1 for each row that has any label, and 0 for the others."""
    return (np.diff(labels.indptr) > 0).astype(np.intp)


def _build_label_contributions(truth: LabelMatrix, predictions: Sequence[LabelMatrix]) -> Any:
    """Return the sparse contribution matrix of multilabel rows."""
    blocks: list[LabelMatrix] = []
    for predicted in predictions:
        is_exact = ~find_mismatched_rows(truth, predicted)
        case_columns = np.column_stack([is_exact, np.ones_like(is_exact)]).view(np.int8)
        blocks += [*split_outcomes(truth, predicted), sparse.csr_array(case_columns)]
    return sparse.hstack(blocks, format="csr", dtype=np.float64)


def _resample_units(
    data: _Units,
    prior: _Units,
    prior_weights: Sequence[Cells],
    design_effect: float,
    sampling: Sampling,
) -> list[Draws]:
    """Return the `Draws` of each model, which has an element in `prior_weights`."""
    if sampling.strata is None:
        sums = _draw_sums(data, prior, design_effect, sampling)
    else:
        # Both passes use the same seed, so a cluster's two classes keep one draw between them.
        sums = 0
        for is_first_class in (True, False):
            class_data, class_prior = (
                replace(units, scales=units.scales * (units.is_first_class == is_first_class))
                for units in (data, prior)
            )
            class_sums = _draw_sums(class_data, class_prior, design_effect, sampling)
            sums += class_sums * (class_data.shapes @ class_data.scales / class_sums[:, -1:])
    draws = []
    for model_sums, weights in zip(
        np.split(sums, len(prior_weights), axis=1), prior_weights, strict=True
    ):
        tp, fn, fp = np.split(model_sums[:, :-2], 3, axis=1)
        case_statistic, total = model_sums[:, -2], model_sums[:, -1]
        tn = np.maximum(total[:, None] - tp - fn - fp, 1e-12 * weights.tn)
        draws.append(Draws(Cells(tp, fn, fp, tn), total, case_statistic, design_effect, weights))
    return draws


def _draw_sums(data: _Units, prior: _Units, design_effect: float, sampling: Sampling) -> Any:
    """Return the column sums of the data's and the prior's contributions, with a row per draw."""
    rng = np.random.default_rng(sampling.seed)
    if sampling.cluster_count:
        unit_count = min(sampling.cluster_count, MAX_CLUSTER_UNITS)
        units = (rng.permutation(sampling.cluster_count) % unit_count)[sampling.cluster_index]
        row_weights = data.shapes * (1 if data.scales is None else data.scales)
        membership = sparse.csr_array((row_weights, (units, np.arange(len(units)))))
        data = _Units(membership @ data.contributions, np.ones(unit_count), None)
    size = max(data.contributions.shape[0], 3 * data.contributions.shape[1])
    draw_count = max(MIN_DRAWS, min(MAX_DRAWS, _DRAW_ELEMENT_BUDGET // size))
    sums = _draw_weighted_sums(data, draw_count, rng)
    return sums + design_effect * _draw_weighted_sums(prior, draw_count, rng)


def _draw_weighted_sums(units: _Units, draw_count: int, rng: np.random.Generator) -> Any:
    """Return `draw_count` column sums of the contributions of `units`, under random weights."""
    unit_count = len(units.shapes)
    batch_size = max(1, _MAX_DENSE_ELEMENTS // max(1, unit_count))
    batches = []
    for start in range(0, draw_count, batch_size):
        weights = rng.standard_gamma(
            units.shapes, (min(batch_size, draw_count - start), unit_count)
        )
        if units.scales is not None:
            weights *= units.scales
        batches.append(weights @ units.contributions)
    return np.vstack(batches)
