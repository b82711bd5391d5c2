"""Cuts features into the bins that the search combines. No outcome affects a bin."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal
from itertools import combinations, count, pairwise

import numpy as np

from fourfold.arrays import Floats, Ints
from fourfold.dataset import NO_GROUP, SMALL_GROUPS, CategoricalColumn, Feature
from fourfold.evaluation.slices.results import SliceCondition
from fourfold.formatting import format_significant
from fourfold.metrics.slice_search import BinnedFeature

MAX_LEVELS = 200  # the most frequent values of a categorical feature
_MAX_UNBINNED_VALUES = 20
_MAX_INNER_EDGES = 11  # the ranges with two bounds are quadratic in this
# One edge lies between each two of these quantiles: about every 5%, and closer in the tails.
_QUANTILE_LEVELS = (0.01, *(index / 40 for index in range(1, 40, 2)), 0.99)


@dataclass(frozen=True)
class FeatureBins:
    """A `binned` feature, and the condition that each of its ranges of bins stands for."""

    binned: BinnedFeature
    conditions: Mapping[range, SliceCondition]


def bin_feature(feature: Feature, counts: Ints | None) -> FeatureBins:
    """Return the bins of `feature`, whose row i stands for `counts[i]` cases."""
    if isinstance(feature, CategoricalColumn):
        return _bin_levels(feature, counts)
    return _bin_numbers(feature.name, feature.values, counts)


def _bin_levels(column: CategoricalColumn, counts: Ints | None) -> FeatureBins:
    """Return a bin for each frequent level, and a last one, with no condition, for the others."""
    sizes = np.bincount(column.codes, counts, len(column.levels))
    frequent = np.sort(np.argsort(-sizes, kind="stable")[:MAX_LEVELS])
    kept = [code for code in frequent if sizes[code] and column.levels[code] != (SMALL_GROUPS,)]
    bins = np.full(len(column.levels), len(kept), np.int16)
    bins[kept] = np.arange(len(kept))
    conditions = {
        range(index, index + 1): SliceCondition(column.columns[0], column.levels[code][0])
        for index, code in enumerate(kept)
    }
    binned = BinnedFeature(bins[column.codes], len(kept) + 1, tuple(conditions))
    return FeatureBins(binned, conditions)


def _bin_numbers(name: str, values: Floats, counts: Ints | None) -> FeatureBins:
    """Return a bin between each two round edges, and a last one for NaN."""
    is_given = ~np.isnan(values)
    sizes: Ints | Floats
    if counts is None:
        distinct, sizes = np.unique(values[is_given], return_counts=True)
    else:
        distinct, inverse = np.unique(values[is_given], return_inverse=True)
        sizes = np.bincount(inverse, counts[is_given])
    anchors = distinct
    if len(distinct) > _MAX_UNBINNED_VALUES:
        cumulative = sizes.cumsum()
        targets = cumulative[-1] * np.array(_QUANTILE_LEVELS)
        anchors = np.unique(distinct[cumulative.searchsorted(targets)])
    edges = [_find_roundest_number(*map(_to_decimal, pair)) for pair in pairwise(anchors)]
    cutoffs, end = np.array(edges, values.dtype), len(edges) + 1
    codes = cutoffs.searchsorted(values, "right").astype(np.int16)
    codes[~is_given] = end
    offsets = [0, *distinct.searchsorted(cutoffs).tolist(), len(distinct)]
    inner = range(1, end)
    ranges = [*(range(index, end) for index in inner), *(range(index) for index in inner)]
    if len(distinct) <= _MAX_UNBINNED_VALUES:
        ranges += [range(index, index + 1) for index in inner]
    stride = 1 if len(inner) <= _MAX_INNER_EDGES else 2
    ranges += [range(*bounds) for bounds in combinations(inner[::stride], 2)]
    bounds: list[float | None] = [None, *edges, None]
    conditions = {}
    for bins in ranges:
        first, stop = offsets[bins.start], offsets[bins.stop]
        if stop - first == 1:
            value = format_significant(float(_to_decimal(distinct[first])), 15)
            conditions[bins] = SliceCondition(name, value)
        else:
            conditions[bins] = SliceCondition(name, None, bounds[bins.start], bounds[bins.stop])
    conditions[range(end, end + 1)] = SliceCondition(name, NO_GROUP)
    return FeatureBins(BinnedFeature(codes, end + 1, tuple(conditions), end), conditions)


def _to_decimal(value: np.floating) -> Decimal:
    """Return the number that `value` prints as, so that a float32 0.7 stays 0.7."""
    return Decimal(str(value))


def _find_roundest_number(low: Decimal, high: Decimal) -> float:
    """Return a multiple in (`low`, `high`] of the largest step of 1 or 5 times a power of ten."""
    exponents = count(max(abs(low), abs(high)).adjusted() + 1, -1)
    steps = (Decimal(digit).scaleb(exponent) for exponent in exponents for digit in (5, 1))
    multiples = ((high / step).to_integral_value(ROUND_FLOOR) * step for step in steps)
    return float(next(multiple for multiple in multiples if multiple > low)) + 0.0  # not -0.0
