"""The population stability index (PSI) between two binned distributions."""

from typing import Any

import numpy as np

from fourfold.arrays import Floats, Ints

BIN_COUNT = 10


def find_score_edges(scores: Floats, weights: Any) -> Floats:
    """Return the distinct inner deciles of `scores`. A bin includes its upper edge."""
    shares = np.arange(1, BIN_COUNT) / BIN_COUNT
    return np.unique(np.quantile(scores, shares, method="inverted_cdf", weights=weights))


def assign_score_bins(scores: Floats, edges: Floats) -> Ints:
    """Return the index of the bin of each of `scores`."""
    return np.searchsorted(edges, scores, "left")


def compute_psi(actual: Any, actual_size: float, expected: Any, expected_size: float) -> float:
    """Return the PSI between the bin totals `actual` and `expected`, of so many cases each.

    A bin that is empty on one side gets half a case there, so that the logarithm is finite.
    """
    is_used = (actual > 0) | (expected > 0)
    a, b = (
        np.where(totals > 0, totals / totals.sum(), 0.5 / size)[is_used]
        for totals, size in ((actual, actual_size), (expected, expected_size))
    )
    return float(((a - b) * np.log(a / b)).sum())
