"""Turns a table's weight and cost columns, and the `prevalence` option, into final row values."""

from dataclasses import replace

import numpy as np

from fourfold.arrays import Floats
from fourfold.dataset import CaseTable
from fourfold.errors import FourfoldError, Option
from fourfold.evaluation.options import ReviewOptions
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.weights import apply_class_weights, quantize_weights


def count_zero_weight_cases(table: CaseTable) -> int:
    """Return the number of cases that `drop_zero_weights` removes from `table`."""
    if table.weights is None:
        return 0
    return int(Sampling(counts=table.counts).sum_over_cases(table.weights == 0))


def drop_zero_weights(table: CaseTable) -> CaseTable:
    """Return `table` without its rows of weight 0, which are not part of the sample."""
    if table.weights is None or table.weights.all():
        return table
    if not table.weights.any():
        raise FourfoldError(
            t"{Option('sample_weight')}: every row that has a truth has weight 0.",
            t"Name another column, or use {Option('sample_weight', 'none')}.",
        )
    return table.select_rows(table.weights > 0)


def finalize_weights(
    table: CaseTable, positive: int | None, prevalence: float | None, *, is_judged: bool
) -> CaseTable:
    """Return `table`, the rows of one split, with class weights applied and weights quantized.

    A split of one class takes no class weights, which is an error if it `is_judged`.
    """
    weights = table.weights
    if prevalence is not None:
        is_positive = np.asarray(table.truth == positive)
        if is_positive.any() and not is_positive.all():
            sampling = Sampling(counts=table.counts, weights=weights)
            weights = apply_class_weights(is_positive, sampling, prevalence)
        elif is_judged:
            raise FourfoldError(
                t"{Option('prevalence')} needs cases of both classes, and these are all of one.",
                "Remove it, or evaluate rows that hold both classes.",
            )
        elif weights is None:
            weights = np.ones(table.row_count)
    if weights is None:
        return table
    return replace(table, weights=quantize_weights(weights, table.counts))


def fill_constant_costs(table: CaseTable, options: ReviewOptions) -> CaseTable:
    """Return `table` with both cost columns, if it has one and the other cost is a number."""
    if table.cost_fn is None and table.cost_fp is None:
        return table

    def get_column(column: Floats | None, cost: float | str | None) -> Floats:
        return np.broadcast_to(float(cost or 0), table.row_count) if column is None else column

    return replace(
        table,
        cost_fn=get_column(table.cost_fn, options.cost_fn),
        cost_fp=get_column(table.cost_fp, options.cost_fp),
    )
