"""Counting on sparse label matrices. Nothing here allocates a dense (rows, labels) array."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
lazy from scipy import sparse

from fourfold.arrays import Floats, Ints, LabelMatrix
from fourfold.metrics.definitions import Cells
from fourfold.metrics.parallel import BLOCK_SIZE, map_blocks
from fourfold.metrics.sampling import Sampling


def binarize_scores(scores: Floats, threshold: float | Floats) -> LabelMatrix:
    """Return the labels whose `scores`, of shape (rows, labels), reach their `threshold`."""

    def binarize_block(block: slice) -> LabelMatrix:
        return sparse.csr_array((scores[block] >= threshold).view(np.int8))

    blocks = map_blocks(binarize_block, len(scores), 1 + 16 * BLOCK_SIZE // scores.shape[1])
    predicted: LabelMatrix = sparse.vstack(blocks, format="csr")
    return predicted


def split_outcomes(
    truth: LabelMatrix, predicted: LabelMatrix
) -> tuple[LabelMatrix, LabelMatrix, LabelMatrix]:
    """Return the indicator matrices of true positives, false negatives and false positives."""
    tp = truth * predicted
    return tp, truth - tp, predicted - tp


def count_label_cells(truth: LabelMatrix, predicted: LabelMatrix, sampling: Sampling) -> Cells:
    """Return the weighted `Cells` of every label, in label order; integers without weights."""
    row_count, label_count = truth.shape

    def count_per_label(matrix: LabelMatrix) -> Any:
        if (weights := sampling.row_weights) is None:
            return np.bincount(matrix.indices, minlength=label_count)
        return np.asarray(weights.astype(np.promote_types(weights.dtype, np.int64)) @ matrix)

    tp, actual, positive = map(count_per_label, (truth * predicted, truth, predicted))
    tn = sampling.sum_weights(row_count) - actual - positive + tp
    return Cells(tp, actual - tp, positive - tp, tn)


def find_distinct_rows(matrices: Sequence[LabelMatrix]) -> tuple[Ints, Ints]:
    """Group the rows that are equal in all `matrices`.

    Return one row index per group, and each row's group. Groups are in the lexicographic order of
    their dense rows, so seeded draws over them do not depend on row order.
    """
    joined = sparse.hstack(matrices, format="csr")
    joined.sort_indices()
    # As big-endian distances from the right edge, the stored columns sort like the dense rows.
    width = joined.shape[1]
    dtype = np.min_scalar_type(width).newbyteorder(">")
    buffer = (width - joined.indices).astype(dtype).tobytes()
    offsets = (joined.indptr.astype(np.int64) * dtype.itemsize).tolist()
    keys = [buffer[start:stop] for start, stop in pairwise(offsets)]
    group_by_key = {key: group for group, key in enumerate(sorted(set(keys)))}
    groups = np.fromiter(map(group_by_key.__getitem__, keys), np.intp, len(keys))
    representatives = np.empty(len(group_by_key), np.intp)
    representatives[groups] = np.arange(len(keys))
    return representatives, groups
