"""Widens the linearized intervals of weighted metrics for heavy cases that a sample may lack.

A variance of observed influences is too small when a stratum of heavy rows has few errors, as
they are then often all unseen. Count metrics allow for that with their prior. Here the prior is
half a case of each outcome, with the scores of a random case of the other outcome.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.arrays import Bools, Ints
from fourfold.metrics.intervals import Estimate
from fourfold.metrics.sampling import Sampling
from fourfold.metrics.weights import CELL_PRIOR_CASES

_MAX_ROWS = 1 << 18  # of each outcome; a larger one is subsampled

# The influence per unit of weight of cases with the scores of these rows and these outcomes.
type InfluenceFunction = Callable[[Ints, Bools], Any]


def widen_for_unseen_cases(
    estimate: Estimate,
    outcomes: Bools,
    sampling: Sampling,
    compute_influence: InfluenceFunction,
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> Estimate:
    """Return `estimate` with each end moved out, within `bounds`, as far as the prior could pull.

    Only the prior's excess over the lowest weight counts, so equal weights change nothing.
    """
    value, low, high, weights = estimate.value, estimate.low, estimate.high, sampling.weights
    if weights is None or value is None or low is None or high is None:
        return estimate
    class_rows = [_subsample_rows(mask) for mask in (~outcomes, outcomes)]
    if not all(map(len, class_rows)):
        return estimate
    minima = [weights[rows].min() for rows in class_rows]
    designs = [sampling.select_rows(rows) for rows in class_rows]
    max_weight = max(
        design.compute_size_biased_weight(len(rows))
        for design, rows in zip(designs, class_rows, strict=True)
    )
    variance_below = variance_above = 0.0
    for outcome, (rows, design) in enumerate(zip(class_rows, designs, strict=True)):
        # A case keeps its stratum, and takes the sampling rate of its new outcome.
        unseen = np.minimum(weights[rows] * (minima[1 - outcome] / minima[outcome]), max_weight)
        influence = compute_influence(rows, np.full(len(rows), not outcome))
        squares = CELL_PRIOR_CASES * np.maximum(unseen**2 - min(minima) ** 2, 0) * influence**2
        variance_below += design.compute_mean(squares * (influence < 0))
        variance_above += design.compute_mean(squares * (influence > 0))
    below = math.hypot(value - low, sampling.z * math.sqrt(variance_below))
    above = math.hypot(high - value, sampling.z * math.sqrt(variance_above))
    return replace(
        estimate,
        low=max(bounds[0], value - below),
        high=min(bounds[1], value + above),
        se=estimate.se and math.sqrt(estimate.se**2 + max(variance_below, variance_above)),
    )


def _subsample_rows(mask: Bools) -> Ints:
    """Return the indexes where `mask` is true, among every n-th row.

    The stride n is 1 for fewer than `_MAX_ROWS` true rows, and otherwise leaves about that many
    at most.
    """
    stride = 1 + np.count_nonzero(mask) // _MAX_ROWS
    return np.flatnonzero(mask[::stride]) * stride
