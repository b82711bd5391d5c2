"""Columns in memory. Text is dictionary-encoded, and ids are 64-bit keys."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fourfold.arrays import Bools, Floats, Ints
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import cells, limits
from fourfold.inputs.quoting import quote_text

type ColumnNames = tuple[str, ...]

CHUNK_ROWS = 1 << 20  # NumPy widens small index arrays to 8 bytes, so long ones go in chunks
_KEY_MULTIPLIER = 0x5851F42D4C957F2D  # large and odd, so that products overflow and spread evenly


def get_code_dtype(value_count: int) -> type[np.signedinteger[Any]]:
    """Return the smallest signed integer type that can index `value_count` values."""
    return np.int8 if value_count < 2**7 else np.int16 if value_count < 2**15 else np.int32


def remap_codes(codes: Ints, mapping: Sequence[int] | Ints) -> Ints:
    """Return `mapping[code]` for each of `codes`, in the smallest type that holds it."""
    dtype = get_code_dtype(int(max(mapping, default=0)) + 1)
    table, result = np.asarray(mapping, dtype), np.empty(len(codes), dtype)
    for start in range(0, len(codes), CHUNK_ROWS):
        result[start : start + CHUNK_ROWS] = table[codes[start : start + CHUNK_ROWS]]
    return result


def count_codes(codes: Ints, value_count: int, counts: Ints | None = None) -> Ints:
    """Return how many rows have each code, where row i stands for `counts[i]` rows."""
    totals = np.zeros(value_count, np.int64)
    for start in range(0, len(codes), CHUNK_ROWS):
        chunk = slice(start, start + CHUNK_ROWS)
        weights = None if counts is None else counts[chunk]
        totals += np.bincount(codes[chunk], weights, value_count).astype(np.int64)
    return totals


def check_distinct_count(column: str, value_count: int, file: str | None = None) -> None:
    """Raise if `value_count` distinct values are too many to hold `column` as text."""
    if value_count > limits.MAX_DISTINCT_VALUES:
        raise FourfoldError(
            f"column {quote_text(column)} has over {limits.MAX_DISTINCT_VALUES:,} different "
            "values, so it holds ids or measurements rather than classes or groups.",
            t"Name other columns with {Option('truth')}, {Option('prediction')} or "
            t"{Option('by')}, and a score with {Option('score')}.",
            file,
        )


@dataclass(frozen=True)
class TextColumn:
    """Dictionary-encoded text: row i holds `values[codes[i]]`. An empty cell is ""."""

    name: str
    values: tuple[str, ...]
    codes: Ints
    is_string_typed: bool = False  # from a typed array, in which "10" sorts before "2"

    @classmethod
    def encode(cls, name: str, texts: Sequence[str]) -> Self:
        """Return the column with the cells `texts`."""
        indexes = {text: index for index, text in enumerate(dict.fromkeys(texts))}
        dtype = get_code_dtype(len(indexes))
        return cls(name, tuple(indexes), np.fromiter(map(indexes.get, texts), dtype, len(texts)))

    @classmethod
    def repeat(cls, name: str, value: str, row_count: int) -> Self:
        """Return a column that holds `value` in each of `row_count` rows."""
        return cls(name, (value,), np.zeros(row_count, np.int8))

    def take_rows(self, rows: Ints | Bools) -> Self:
        """Return the selected `rows`; index -1 selects an empty cell."""
        values = (*self.values, "")
        codes = self.codes[rows].astype(get_code_dtype(len(values)))
        if rows.dtype != bool:
            codes[rows < 0] = len(self.values)
        return replace(self, values=values, codes=codes).compact_values()

    def compact_values(self) -> Self:
        """Return the column without duplicate or unused entries in `values`."""
        is_used = np.zeros(len(self.values), bool)
        for start in range(0, len(self.codes), CHUNK_ROWS):
            is_used[self.codes[start : start + CHUNK_ROWS]] = True
            if is_used.all():
                break
        kept = tuple(dict.fromkeys(self.values[index] for index in np.flatnonzero(is_used)))
        if kept == self.values:
            return self
        indexes = {value: index for index, value in enumerate(kept)}
        codes = remap_codes(self.codes, [indexes.get(value, 0) for value in self.values])
        return replace(self, values=kept, codes=codes)

    def compute_keys(self) -> Ints:
        """Return `cells.compute_key` of each row."""
        return np.array(list(map(cells.compute_key, self.values)), np.int64)[self.codes]

    def compute_class_codes(self, missing: Iterable[str] = ()) -> tuple[list[str], Ints]:
        """Return one spelling of each class, and each row's index into them or -1 if missing."""
        classes = cells.list_classes(self.values, missing)
        indexes = {cells.get_class_key(label): index for index, label in enumerate(classes)}
        mapping = [indexes.get(cells.get_class_key(value), -1) for value in self.values]
        return classes, remap_codes(self.codes, mapping)


@dataclass(frozen=True)
class CellError:
    """A cell that is no usable number. It is reported only if its column is given a role."""

    text: str
    cause: str
    fix: str


@dataclass(frozen=True)
class NumberColumn:
    """Numbers of shape (rows, width): NaN for a missing cell and infinity for an invalid one."""

    values: Floats
    error: CellError | None = None


def concatenate_text(parts: Sequence[TextColumn]) -> TextColumn:
    """Return the rows of all `parts` as one column."""
    if len(parts) == 1:
        return parts[0]
    values = tuple(dict.fromkeys(value for part in parts for value in part.values))
    check_distinct_count(parts[0].name, len(values))
    indexes = {value: index for index, value in enumerate(values)}
    codes = [remap_codes(part.codes, [indexes[value] for value in part.values]) for part in parts]
    return replace(parts[0], values=values, codes=np.concatenate(codes))


def concatenate_numbers(name: str, parts: Sequence[NumberColumn]) -> NumberColumn:
    """Return the rows of all `parts` as one column. A part with no number takes any width."""
    if len(parts) == 1:
        return parts[0]
    width = max(part.values.shape[1] for part in parts)
    error = next(filter(None, (part.error for part in parts)), None)
    arrays = unify_float_dtypes([part.values for part in parts])
    for index, array in enumerate(arrays):
        if array.shape[1] != width:
            error = error or (None if np.isnan(array).all() else create_ragged_error(name, ""))
            arrays[index] = np.full((len(array), width), np.nan, array.dtype)
    return NumberColumn(np.concatenate(arrays), error)


def create_ragged_error(name: str, text: str) -> CellError:
    """Return the error for the cell `text`, whose list has another length than the others."""
    cause = f"the lists in column {quote_text(name)} are not all of one length."
    return CellError(text, cause, "Give each row one number for each class.")


def unify_float_dtypes(arrays: list[Floats]) -> list[Floats]:
    """Return `arrays` unchanged if they share a dtype, else each as float64."""
    if len({array.dtype for array in arrays}) == 1:
        return arrays
    return list(map(widen_floats, arrays))


def widen_floats(values: Floats) -> Floats:
    """Return the float64 numbers that `values` print as, so that a float32 0.7 stays 0.7."""
    if values.dtype == np.float64:
        return values
    distinct, indexes = np.unique(values, return_inverse=True)
    return distinct.astype(str).astype(np.float64)[indexes].reshape(values.shape)


def get_range(values: Floats) -> tuple[float, float]:
    """Return the minimum and maximum of `values` ignoring NaN, or two NaNs if there is none."""
    if not values.size:
        return np.nan, np.nan
    return float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))


def combine_keys(columns: Iterable[Ints]) -> Ints:
    """Return one key for each row of `columns`; NULL_KEY where any of them is NULL_KEY."""
    combined, *others = columns
    for keys in others:
        is_null = (combined == cells.NULL_KEY) | (keys == cells.NULL_KEY)
        combined = np.where(is_null, cells.NULL_KEY, combined * _KEY_MULTIPLIER + keys)
    return combined


def find_duplicate_keys(keys: Ints) -> Ints:
    """Return the distinct non-null keys that occur more than once in `keys`, sorted."""
    ordered = np.sort(keys[keys != cells.NULL_KEY])
    return np.unique(ordered[1:][ordered[1:] == ordered[:-1]])


def find_key_rows(query_keys: Ints, keys: Ints) -> Ints:
    """Return, for each of `query_keys`, the index of a row of `keys` that holds it, or -1."""
    # Sorted queries keep the search in the CPU cache, which makes it 5x faster than np.isin.
    order, query_order = np.argsort(keys), np.argsort(query_keys)
    rows = np.empty(len(query_keys), np.intp)
    found = np.searchsorted(keys[order], query_keys[query_order])
    rows[query_order] = order[found.clip(max=len(keys) - 1)]
    return np.where((keys[rows] == query_keys) & (query_keys != cells.NULL_KEY), rows, -1)


@dataclass(frozen=True)
class IdCounts:
    """How often the ids of one column recur."""

    distinct: int
    repeated: int  # ids on more than one row of one split
    shared: int  # ids in more than one split


def count_ids(keys: Ints, split: TextColumn | None, counts: Ints | None) -> IdCounts:
    """Count the distinct, repeated and shared `keys`. Row i stands for `counts[i]` rows."""
    is_given = keys != cells.NULL_KEY
    codes = np.zeros(len(keys), np.int8) if split is None else split.compute_class_codes()[1]
    repeated = [] if counts is None else [keys[is_given & (counts > 1)]]
    distinct = []
    for code in np.unique(codes):
        ordered = np.sort(keys[is_given & (codes == code)])
        is_repeat = ordered[1:] == ordered[:-1]
        repeated.append(ordered[1:][is_repeat])
        distinct += [ordered[:1], ordered[1:][~is_repeat]]
    every = np.concatenate(distinct)
    return IdCounts(
        len(np.unique(every)),
        len(np.unique(np.concatenate(repeated))),
        len(find_duplicate_keys(every)),
    )
