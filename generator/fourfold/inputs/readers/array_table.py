"""Columns that are already in memory."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourfold.arrays import Ints
from fourfold.errors import FourfoldError
from fourfold.inputs import cells
from fourfold.inputs.columns import (
    CHUNK_ROWS,
    ColumnNames,
    NumberColumn,
    TextColumn,
    check_distinct_count,
    concatenate_text,
    get_code_dtype,
    widen_floats,
)
from fourfold.inputs.number_parser import parse_numbers
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.readers.table import SAMPLE_ROWS, Batch, Request, Table

type Array = NDArray[Any]

NUMERIC_KINDS = "biuf"


def format_cell(value: Any) -> str:
    """Return a Python or NumPy `value` as a text file would hold it."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return json.dumps(list(map(format_cell, value)), ensure_ascii=False)
    text = "" if value is None else str(value)
    return "" if text in ("nan", "NaT", "<NA>") else text


def squeeze_column(array: Array) -> Array:
    """Return `array` as one dimension if it has a single column."""
    return array[:, 0] if array.shape[1:] == (1,) else array


class ArrayColumn:
    """One column, held as `data` and converted only as far as a request needs."""

    def __init__(self, data: Any) -> None:
        self.data = data

    def to_array(self, row_count: int | None = None) -> Array:
        """Return the first `row_count` rows, or all of them."""
        return squeeze_column(self.data[:row_count])

    def strip_time_of_day(self) -> ArrayColumn:
        """Return this column with typed timestamps reduced to their dates."""
        is_timestamp = self.data.dtype.kind == "M" and np.can_cast("M8[D]", self.data.dtype)
        return ArrayColumn(self.data.astype("M8[D]")) if is_timestamp else self

    def encode_text(self, name: str) -> TextColumn:
        array = self.to_array()
        if array.ndim == 1 and array.dtype.kind in f"{NUMERIC_KINDS}US":
            return _encode_typed_array(name, array)
        items: list[Any] = array.tolist() if array.dtype == object else list(array)
        try:
            column = TextColumn.encode(name, items)
        except TypeError:  # lists cannot be hashed
            column = TextColumn.encode(name, list(map(format_cell, items)))
        check_distinct_count(name, len(column.values))
        is_typed = all(isinstance(value, str) for value in column.values if format_cell(value))
        values = tuple(map(format_cell, column.values))
        return TextColumn(name, values, column.codes, is_typed).compact_values()


class ArrayTable(Table):
    def __init__(
        self, file: str | None, columns: Mapping[str, ArrayColumn], classes: ColumnNames = ()
    ) -> None:
        """`classes` names the items of any two-dimensional column of that width."""
        lengths = {name: len(column.data) for name, column in columns.items()}
        if len(set(lengths.values())) > 1:
            sizes = ", ".join(f"{quote_text(n)} has {size:,}" for n, size in [*lengths.items()][:8])
            cause = f"the columns differ in length: {sizes}."
            raise FourfoldError(cause, "Give one value for each case in every column.", file)
        super().__init__(file, columns, max(lengths.values(), default=0))
        self._columns = dict(zip(self.columns, columns.values(), strict=True))
        self._classes = classes

    def get_sample(self, column: str) -> Sequence[str]:
        return list(map(format_cell, self._columns[column].to_array(SAMPLE_ROWS)))

    def get_class_names(self, column: str) -> ColumnNames:
        width = self._columns[column].to_array(1).shape[1:]
        return self._classes if width == (len(self._classes),) else ()

    def fetch_cells(self, rows: Ints, keep_empty_rows: bool) -> Sequence[Sequence[Any]]:
        columns = (column.to_array()[rows] for column in self._columns.values())
        return list(zip(*columns, strict=True))

    def fetch_batch(self, request: Request) -> Batch:
        columns = self._columns | {n: self._columns[n].strip_time_of_day() for n in request.dates}
        return Batch(
            self.estimated_rows,
            {name: columns[name].encode_text(name) for name in request.text},
            {name: _convert_to_numbers(name, columns[name].to_array()) for name in request.numbers},
            {name: _convert_to_keys(columns[name].to_array()) for name in request.keys},
        )


def _encode_typed_array(name: str, array: Array) -> TextColumn:
    parts, known = [], np.unique(array[:1000])
    for start in range(0, len(array), CHUNK_ROWS):
        chunk = array[start : start + CHUNK_ROWS]
        indexes = np.searchsorted(known, chunk).clip(max=len(known) - 1)
        if (is_new := known[indexes] != chunk).any():
            known = np.union1d(known, chunk[is_new])
            check_distinct_count(name, len(known))
            indexes = np.searchsorted(known, chunk)
        codes = indexes.astype(get_code_dtype(len(known)))
        parts.append(TextColumn(name, tuple(map(format_cell, known)), codes))
    column = concatenate_text(parts).compact_values()
    return replace(column, is_string_typed=array.dtype.kind in "US")


def _convert_to_numbers(name: str, array: Array) -> NumberColumn:
    if array.dtype == object and not isinstance(array.flat[0], str):
        with suppress(ValueError):  # the items are lists of different lengths
            unboxed = np.array(array.tolist())
            array = unboxed if unboxed.dtype.kind in NUMERIC_KINDS and unboxed.ndim < 3 else array
    if array.dtype.kind not in NUMERIC_KINDS:
        return parse_numbers(name, list(map(format_cell, array)))
    if array.dtype == np.float16:
        array = widen_floats(array)
    is_single = array.dtype.kind == "f" and array.itemsize == 4
    values = np.asarray(array, np.float32) if is_single else np.asarray(array, np.float64)
    return NumberColumn(values.reshape(len(array), -1))


def _convert_to_keys(array: Array) -> Ints:
    if array.ndim == 1 and array.dtype.kind in "iu" and -1e17 < array.min() <= array.max() < 1e17:
        return array.astype(np.int64)
    keys = map(cells.compute_key, map(format_cell, array.tolist()))
    return np.fromiter(keys, np.int64, len(array))
