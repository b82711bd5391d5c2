"""The array types that pass between layers, and row operations that work on all of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.signedinteger[Any]]
type Bools = NDArray[np.bool_]
# Shape (rows, labels). It stores only ones, with no duplicate entries.
type LabelMatrix = csr_array[np.int8, tuple[int, int]]
# A class index per row, or a `LabelMatrix` for multilabel data.
type Targets = Ints | LabelMatrix
type RowSelector = Bools | Ints | slice


def select_rows(column: Any, rows: RowSelector) -> Any:
    """Return `column[rows]`, or None if `column` is None."""
    return None if column is None else column[rows]


def find_mismatched_rows(left: Targets, right: Targets) -> Bools:
    """Return the mask of rows on which `left` and `right` differ in class or in any label."""
    mismatches: Any = left != right
    return mismatches if isinstance(mismatches, np.ndarray) else np.diff(mismatches.indptr) > 0
