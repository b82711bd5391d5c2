"""Operations on sampling weights: exact sums, class weights, and the weight of a prior case."""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
lazy from scipy.special import betaincinv

from fourfold.arrays import Bools, Floats, Ints
from fourfold.metrics.sampling import Sampling

_EXACT_INTEGER_BITS = 52
_MAX_EXPONENT = 100  # of the total weight; MCC multiplies four totals
CELL_PRIOR_CASES = 0.5


def quantize_weights(weights: Floats, counts: Ints | None) -> Floats:
    """Return the positive `weights` rounded to multiples of 2⁻⁵² of their total.

    Every sum and difference of them is then exact in float64, so an empty cell is exactly 0
    and row order has no effect. A total beyond 2^±100 is rescaled to about 1.
    """
    total = Sampling(counts=counts).sum_over_cases(weights)
    exponent = math.frexp(total)[1]
    units: Floats = np.ldexp(weights.astype(np.float64, copy=False), _EXACT_INTEGER_BITS - exponent)
    np.maximum(np.rint(units, out=units), 1, out=units)
    scale = exponent if abs(exponent) <= _MAX_EXPONENT else 0
    units *= 2.0 ** (scale - _EXACT_INTEGER_BITS)
    return units


def apply_class_weights(is_positive: Bools, sampling: Sampling, prevalence: float) -> Floats:
    """Return weights with the same total as those of `sampling`, and `prevalence` of it positive.

    Both classes must occur.
    """
    positive_share = sampling.compute_mean(is_positive)
    factors = np.where(
        is_positive, prevalence / positive_share, (1 - prevalence) / (1 - positive_share)
    )
    if sampling.weights is not None:
        factors *= sampling.weights
    return factors


@dataclass(frozen=True)
class WeightSums:
    """Sufficient statistics of the case weights in each of several bins."""

    cases: Ints
    totals: Any  # the sum of the weights; integers if the design is unweighted
    squares: Any  # the sum of the squared weights
    minima: Any  # the lowest weight; infinite for an empty bin of a weighted design

    def select_bins(self, bins: Any) -> WeightSums:
        """Return the statistics of the bins that the index array or mask `bins` selects."""
        return WeightSums(*(getattr(self, field.name)[bins] for field in fields(self)))

    def merge_bins(self, codes: Ints, size: int) -> WeightSums:
        """Return the statistics of `size` bins, where bin i is added to bin `codes[i]`."""
        minima = np.full(size, np.inf)
        np.minimum.at(minima, codes, self.minima)
        cases, totals, squares = (
            np.bincount(codes, values, size) for values in (self.cases, self.totals, self.squares)
        )
        return WeightSums(cases.astype(np.int64), totals, squares, minima)

    def __add__(self, other: WeightSums) -> WeightSums:
        return WeightSums(
            self.cases + other.cases,
            self.totals + other.totals,
            self.squares + other.squares,
            np.minimum(self.minima, other.minima),
        )


def sum_weights_by_bin(codes: Ints, size: int, sampling: Sampling) -> WeightSums:
    """Return the statistics of `size` bins, given the bin of each row of `sampling` in `codes`."""
    cases = np.bincount(codes, sampling.counts, size).astype(np.int64)
    weights, row_weights = sampling.weights, sampling.row_weights
    if weights is None or row_weights is None:
        return WeightSums(cases, cases, cases, np.ones(size))
    minima = np.full(size, np.inf)
    np.minimum.at(minima, codes, weights)
    totals, squares = (np.bincount(codes, x, size) for x in (row_weights, row_weights * weights))
    return WeightSums(cases, totals, squares, minima)


def compute_prior_weights(
    sums: WeightSums, actual: Ints, columns: Ints, shape: tuple[int, int], sampling: Sampling
) -> tuple[Floats, Floats]:
    """Return the weight that an unseen case could have, by actual class and by column.

    `sums` describes the non-empty bins of a table of `shape`, at the indexes `actual` and
    `columns`. A prior case in a cell takes the lower of its row's and its column's weight, as
    sampling may have depended on the truth or on the model's output.
    """
    if sampling.weights is None or not len(actual):
        return np.ones(shape[0]), np.ones(shape[1])
    by_actual = _bound_unseen_weights(sums.merge_bins(actual, shape[0]))
    by_column = _bound_unseen_weights(sums.merge_bins(columns, shape[1]))
    # If each column has one class only, nothing shows which of the two the weights depend on.
    if len(np.unique(columns * shape[0] + actual)) == len(np.unique(columns)):
        by_column = np.full(shape[1], by_actual.max())
        if sampling.prevalence is None:
            by_actual = np.full(shape[0], by_actual.max())
    return by_actual, by_column


def _bound_unseen_weights(sums: WeightSums) -> Floats:
    """Return the weight that an unseen case of each bin could have.

    Weights that vary within one bin show strata that cut across the bins, so every bin could have
    a case that exceeds its lowest weight by the same factor.
    """
    present = sums.select_bins(sums.cases > 0)
    size_biased_means = present.squares / present.totals
    max_ratio = (size_biased_means / present.minima).max()
    bounds: Floats = np.minimum(sums.minima * max_ratio, size_biased_means.max())
    return bounds


def compute_weighted_interval(
    sums: WeightSums, prior_weights: Floats, z: float, design_effect: float = 1
) -> tuple[float, float]:
    """Return the interval, at the normal quantile `z`, of bin 1's share of two bins' weight.

    It is the closed form of the weighted Bayesian bootstrap: each bin's weight, with half a
    case of its `prior_weights`, is taken as gamma-distributed with the same mean and variance.
    """
    prior = prior_weights * design_effect
    means = sums.totals + CELL_PRIOR_CASES * prior
    scales = (sums.squares * design_effect + CELL_PRIOR_CASES * prior**2) / means
    tail = math.erfc(z / math.sqrt(2)) / 2
    quantiles = betaincinv(means[1] / scales[1], means[0] / scales[0], np.array([tail, 1 - tail]))
    low, high = quantiles * scales[1] / (quantiles * scales[1] + (1 - quantiles) * scales[0])
    share = float(sums.totals[1] / sums.totals.sum())
    return min(float(low), share), max(float(high), share)
