"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import tokenize
import zipfile
import zlib
from collections import Counter
from pathlib import Path

import numpy as np

from fourfold.errors import FourfoldError
from fourfold.inputs import aliases, cells
from fourfold.inputs.options import InputOptions
from fourfold.inputs.readers.array_table import Array, ArrayColumn, ArrayTable, format_cell

# What np.load raises on a damaged file. A damaged shape may ask for any amount of memory.
_CORRUPTION_ERRORS = (
    ValueError, EOFError, OSError, MemoryError, OverflowError, RuntimeError, SyntaxError,
    TypeError, tokenize.TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip
_CLASS_LIST_NAMES = ("classes", "classnames", "labelnames", "targetnames")


def create_pickle_error(file: str) -> FourfoldError:
    return FourfoldError(
        "this holds pickled Python objects, which are never loaded because that can run code.",
        "Save plain arrays, with labels as array.astype(str), or a CSV or Parquet file.",
        file,
    )


def _may_have_role(name: str, options: InputOptions) -> bool:
    return aliases.is_known_heading(name) or name in options.named_columns


def load_arrays(path: Path, file: str, options: InputOptions) -> dict[str, Array]:
    """Return the arrays in the file at `path`, skipping pickled ones that can have no role."""
    try:
        with path.open("rb") as stream:
            loaded = np.load(stream, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                fields = loaded.dtype.names
                return {name: loaded[name] for name in fields} if fields else {"array": loaded}
            arrays = {}
            for name in loaded.files:
                try:
                    arrays[name] = np.asarray(loaded[name])
                except ValueError as error:
                    if _may_have_role(name, options) or "pickle" not in str(error):
                        raise
            return arrays
    except _CORRUPTION_ERRORS as error:
        if "pickle" in str(error):
            raise create_pickle_error(file) from None
        fix = "The file may be damaged or cut short, or too large for memory: save it again."
        raise FourfoldError("this cannot be read as a NumPy file.", fix, file) from None


def open_numpy(path: Path, file: str, options: InputOptions) -> ArrayTable:
    arrays = load_arrays(path, file, options)
    class_lists = [name for name in arrays if aliases.slugify_name(name) in _CLASS_LIST_NAMES]
    classes: tuple[str, ...] = ()
    if class_lists and len(arrays) > 1:
        classes = tuple(map(format_cell, arrays.pop(class_lists[0]).ravel()))
    # Models that run one case at a time, or all in one batch, leave axes of length 1.
    arrays = {name: array.squeeze() if array.ndim > 1 else array for name, array in arrays.items()}
    tabular = {name: array for name, array in arrays.items() if array.ndim in (1, 2) and array.size}
    if not tabular:
        shapes = ", ".join(str(array.shape) for array in arrays.values()) or "none"
        raise FourfoldError(
            f"no array has a row for each case (shapes: {shapes}).",
            "Save arrays of shape (cases,) or (cases, classes).",
            file,
        )
    lengths = Counter(map(len, tabular.values()))
    row_count = max(lengths, key=lambda length: (lengths[length], length))
    columns = {
        cells.clean_text(name): ArrayColumn(array)
        for name, array in tabular.items()
        if len(array) == row_count or _may_have_role(name, options)
    }
    return ArrayTable(file, columns, classes)
