"""Divides cases between a search half and a confirming half, whatever the order of their rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fourfold.arrays import Floats, Ints, Targets, select_rows
from fourfold.metrics.sampling import Sampling

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Half:
    """The indexes of `rows`, in canonical order, and how many of each one's cases it has."""

    rows: Ints
    counts: Ints


def split_cases(columns: Iterable[Ints], sampling: Sampling) -> tuple[Half, Half]:
    """Return two random halves of the cases, or of the clusters, of `sampling`.

    Rows that are equal in `columns` and in the design are merged and sorted by hash before the
    draw. So neither their order nor their aggregation into counts affects the result.
    """
    cluster = None if sampling.cluster is None else sampling.cluster_index
    design = (column for column in (cluster, rank_values(sampling.weights)) if column is not None)
    hashes = _hash_rows([*columns, *design])
    order = np.argsort(hashes)
    hashes = hashes[order]
    starts = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1]]))
    rows, row_counts = order[starts], select_rows(sampling.counts, order)
    counts = np.diff(starts, append=len(order))
    if row_counts is not None:
        counts = np.add.reduceat(row_counts, starts)
    rng = np.random.default_rng(sampling.seed)
    if cluster is None:
        search_counts = rng.binomial(counts, 0.5)
    else:
        search_counts = counts * (rng.permutation(sampling.cluster_count or 0) % 2)[cluster[rows]]
    search, confirming = (
        Half(rows[n > 0], n[n > 0]) for n in (search_counts, counts - search_counts)
    )
    return search, confirming


def rank_values(values: Floats | None) -> Ints | None:
    """Return the dense rank of each of `values`, which does not depend on their scale."""
    return None if values is None else np.unique(values, return_inverse=True)[1]


def encode_targets(targets: Targets) -> Ints:
    """Return each row's class index, or for multilabel data a hash of its set of labels."""
    if isinstance(targets, np.ndarray):
        return targets
    label_hashes = _hash_rows([np.arange(1, targets.shape[1] + 1)] * 2)
    return np.asarray(targets @ label_hashes)


def _hash_rows(columns: list[Ints]) -> Ints:
    """Return a 64-bit hash of each row of the integer `columns`."""
    hashes = np.ones(len(columns[0]), np.uint64)
    for column in columns:
        hashes += column.astype(np.uint64)
        hashes *= _MULTIPLIER
        hashes ^= hashes >> np.uint64(29)
    return hashes.view(np.int64)
