"""Facts about whole columns, so that row order cannot change a decision.

A profile reads each column once and keeps it for `load`. The first rows choose only the
representation in which a column is read, and never a result.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fourfold.arrays import Floats, Ints
from fourfold.inputs import aliases, cells
from fourfold.inputs.columns import (
    CHUNK_ROWS,
    ColumnNames,
    NumberColumn,
    combine_keys,
    count_codes,
    find_duplicate_keys,
    get_range,
    unify_float_dtypes,
)
from fourfold.inputs.number_parser import convert_to_numbers, parse_numbers
from fourfold.inputs.readers.table import Batch, Request, Table

MIN_EVIDENCE_ROWS = 20  # a pattern in fewer rows may be chance
PROBABILITY_TOLERANCE = 1e-4  # how far a probability may lie outside [0, 1]
_MAX_PROBED_VALUES = 200


@dataclass(frozen=True)
class ColumnProfile:
    """A column's kind and range. It is numeric if at least half of its filled cells are."""

    kind: Literal["empty", "integers", "fractions", "text"]
    null_count: int = 0
    minimum: float = np.nan
    maximum: float = np.nan
    width: int = 1  # numbers in each cell
    has_invalid_cells: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.kind != "text"

    @property
    def has_fractions(self) -> bool:
        return self.kind == "fractions"

    @property
    def is_indicator(self) -> bool:
        """Whether the column holds only 0 and 1, singly or in lists of one length."""
        return self.kind == "integers" and not self.has_invalid_cells and self.is_within(1)

    def is_within(self, limit: float) -> bool:
        """Return whether all values lie between 0 and `limit`."""
        tolerance = PROBABILITY_TOLERANCE * limit
        return not (self.minimum < -tolerance or self.maximum > limit + tolerance)


class TableProfile:
    """Lazily computed, cached facts about the columns of `table`."""

    def __init__(
        self,
        table: Table,
        keep_order: bool,
        round_to: int | None,
        exact_columns: Collection[str] = (),
    ) -> None:
        """`keep_order` forbids merging equal rows.

        Numbers are rounded to `round_to` places, except in `exact_columns`, which are numeric.
        """
        self._exact_columns = exact_columns
        self.table, self.file, self.columns = table, table.file, table.columns
        self._keep_order, self._round_to = keep_order, round_to
        self.date_columns: ColumnNames = ()  # those whose time of day is not needed
        self._batches: list[Batch] = []
        self._blocks: dict[tuple[int, ColumnNames], Floats] = {}
        self._profiles: dict[str, ColumnProfile] = {}
        self._value_counts: dict[str, dict[str, int]] = {}

    def prefetch_columns(
        self, columns: Iterable[str], text: Iterable[str] = (), keys: Iterable[str] = ()
    ) -> None:
        """Read `columns` in the representation that suits each, and `text` and `keys`, at once."""
        text = tuple(text)
        others = dict.fromkeys(name for name in columns if name not in text)
        numbers = tuple(filter(self._should_read_as_numbers, others))
        text += tuple(others.keys() - set(numbers))
        if text or numbers:
            self.read_columns(sorted(set(text), key=self.columns.index), numbers, tuple(keys))

    def _should_read_as_numbers(self, column: str) -> bool:
        """Guess from the first rows whether `column` is cheaper to read as numbers than as text."""
        if column in self._exact_columns:
            return True
        sample = list(self.table.get_sample(column)[:12])
        parsed = parse_numbers(column, sample, uses_decimal_commas=True)
        finite = parsed.values[np.isfinite(parsed.values)]
        is_list = parsed.values.shape[1] > 1 and set(finite) <= {0, 1}
        is_score = aliases.parse_name(column).role == "score"
        return not parsed.error and (is_score or is_list or bool((finite % 1).any()))

    def read_columns(
        self, text: Sequence[str] = (), numbers: Sequence[str] = (), keys: Sequence[str] = ()
    ) -> Batch:
        """Return a batch that holds at least these columns, with aligned rows."""

        def list_missing(batch: Batch) -> Request:
            return Request(
                tuple(dict.fromkeys(name for name in text if name not in batch.text)),
                tuple({n: None for n in numbers if not (n in batch.numbers or n in batch.text)}),
                tuple({n: None for n in keys if not (n in batch.keys or n in batch.text)}),
                keep_order=True,
            )

        batch = next((batch for batch in self._batches if not list_missing(batch).columns), None)
        if batch is None:
            if batch := next((batch for batch in self._batches if batch.counts is None), None):
                added = self.fetch_batch(list_missing(batch))
                batch.text.update(added.text)
                batch.numbers.update(added.numbers)
                batch.keys.update(added.keys)
            else:
                request = list_missing(Batch(0, {}, {}, {}))
                batch = self.fetch_batch(replace(request, keep_order=self._keep_order))
                self._batches.append(batch)
        for name in set(numbers) - batch.numbers.keys():
            column = convert_to_numbers(batch.text[name], self.table.uses_decimal_commas)
            batch.numbers[name] = self._round_numbers(name, column)
        for name in set(keys) - batch.keys.keys():
            batch.keys[name] = batch.text[name].compute_keys()
        return batch

    def fetch_batch(self, request: Request) -> Batch:
        """Read `request` from the table, bypassing the cache."""
        if self._round_to is not None:
            rounded = (name for name in request.numbers if name not in self._exact_columns)
            request = replace(request, rounding=dict.fromkeys(rounded, self._round_to))
        dates = tuple(name for name in self.date_columns if name in request.text)
        batch = self.table.fetch_batch(replace(request, dates=dates))
        batch.numbers.update({n: self._round_numbers(n, c) for n, c in batch.numbers.items()})
        return batch

    def is_exact(self, column: str) -> bool:
        """Return whether the numbers of `column` are read without rounding."""
        return self._round_to is None or column in self._exact_columns

    def _round_numbers(self, name: str, column: NumberColumn) -> NumberColumn:
        """Round half up, with the arithmetic that a lazy frame's engine is given."""
        if self._round_to is None or name in self._exact_columns:
            return column
        values, scale = column.values.astype(np.float64), 10.0**self._round_to
        is_small = np.abs(values) < 2**52 / scale
        values[is_small] = np.floor(values[is_small] * scale + 0.5) / scale
        return replace(column, values=values)

    @property
    def row_count(self) -> int:
        batch = self._batches[0] if self._batches else self.read_columns(text=self.columns[:1])
        return batch.row_count if batch.counts is None else int(batch.counts.sum())

    def profile_column(self, column: str) -> ColumnProfile:
        if column not in self._profiles:
            self._profiles[column] = self._compute_profile(column)
        return self._profiles[column]

    def _compute_profile(self, column: str) -> ColumnProfile:
        if not any(column in batch.text or column in batch.numbers for batch in self._batches):
            self.prefetch_columns([column])
        batch = next(b for b in self._batches if column in b.text or column in b.numbers)
        if column in batch.numbers:
            return _summarize_numbers(batch.numbers[column], batch.counts)
        text = batch.text[column]
        if len(text.values) > 10 * _MAX_PROBED_VALUES:  # parsing many words would be slow
            probe = sorted(text.values)[:: len(text.values) // _MAX_PROBED_VALUES]
            if _summarize_numbers(parse_numbers(column, probe, True), None).kind == "text":
                return ColumnProfile("text")
        distinct = parse_numbers(column, text.values, self.table.uses_decimal_commas)
        counts = count_codes(text.codes, len(text.values), batch.counts)
        return _summarize_numbers(self._round_numbers(column, distinct), counts)

    def count_values(self, column: str) -> dict[str, int]:
        """Return the number of rows with each normalised value of `column`, sorted by value."""
        if column not in self._value_counts:
            batch = self.read_columns(text=[column])
            text, totals = batch.text[column], Counter[str]()
            counts = count_codes(text.codes, len(text.values), batch.counts).tolist()
            for value, count in zip(text.values, counts, strict=True):
                totals[cells.normalize_value(value)] += count
            self._value_counts[column] = dict(sorted(totals.items()))
        return self._value_counts[column]

    def count_distinct(self, column: str) -> int:
        """Return the number of distinct cells in `column`, without parsing them."""
        return len(self.read_columns(text=[column]).text[column].values)

    def stack_numbers(self, batch: Batch, columns: ColumnNames) -> Floats:
        """Return the numbers in `columns` of `batch` side by side, as (rows, width)."""
        if len(columns) == 1:
            return batch.numbers[columns[0]].values
        if (key := (id(batch), columns)) not in self._blocks:
            arrays = unify_float_dtypes([batch.numbers[name].values for name in columns])
            block = np.empty((batch.row_count, len(columns)), arrays[0].dtype, order="F")
            for index, name in enumerate(columns):
                block[:, index] = arrays[index][:, 0]
                if arrays[index].shape[1] == 1:  # a view, so that the data is held once
                    arrays[index] = block[:, index : index + 1]
                    batch.numbers[name] = replace(batch.numbers[name], values=arrays[index])
            self._blocks[key] = block
        return self._blocks[key]

    def read_numbers(self, columns: ColumnNames) -> Floats:
        """Return the numbers in `columns` side by side, as (rows, width)."""
        return self.stack_numbers(self.read_columns(numbers=columns), columns)

    def read_keys(self, columns: ColumnNames) -> Ints:
        """Return one key for each row, from the id `columns`."""
        batch = self.read_columns(keys=columns)
        return combine_keys(batch.keys[name] for name in columns)

    def sums_to_total(self, columns: Sequence[str], totals: Sequence[int] = (1, 100)) -> bool:
        """Return whether each complete row of `columns` adds up to the same one of `totals`."""
        values = self.read_numbers(tuple(columns))
        with np.errstate(over="ignore", invalid="ignore"):
            sums = values.sum(axis=1, dtype=np.float64)
        low, high = get_range(sums[np.isfinite(sums)])
        tolerance = 0.021 if values.shape[1] <= 20 else 0.05
        return any((1 - tolerance) * t <= low and high <= (1 + tolerance) * t for t in totals)

    def is_unique(self, columns: ColumnNames) -> bool:
        """Return whether no two rows have the same values in `columns`."""
        if len(columns) == 1:
            sample = [cell for cell in self.table.get_sample(columns[0]) if cell.strip()]
            if len(set(sample)) < len(sample):  # a repeat anywhere settles it
                return False
        counts = self.read_columns(keys=columns).counts
        is_merged = counts is not None and counts.max() > 1
        return not is_merged and not len(find_duplicate_keys(self.read_keys(columns)))


def _summarize_numbers(column: NumberColumn, counts: Ints | None) -> ColumnProfile:
    """Return the profile of `column`, whose row i stands for `counts[i]` rows."""

    def count_rows(mask: np.ndarray) -> int:
        return int(np.count_nonzero(mask) if counts is None else counts[mask].sum())

    values = column.values
    low, high = get_range(values)
    null_count = count_rows(np.isnan(values[:, 0]))
    if np.isnan(low):
        return ColumnProfile("text" if column.error else "empty", null_count)
    if np.isinf(low) or np.isinf(high):
        invalid_count = count_rows(np.isinf(values).any(axis=1))
        if column.error and 2 * invalid_count > count_rows(~np.isnan(values[:, 0])):
            return ColumnProfile("text", null_count)
        values = np.where(np.isinf(values), np.nan, values)
        low, high = get_range(values)
    step = max(1, CHUNK_ROWS // 64 // values.shape[1])
    chunks = (values[start : start + step] for start in range(0, len(values), step))
    has_fractions = any((chunk > np.floor(chunk)).any() for chunk in chunks)
    if column.error and values.shape[1] > 1 and not has_fractions:  # lists of labels
        return ColumnProfile("text", null_count)
    kind: Literal["fractions", "integers"] = "fractions" if has_fractions else "integers"
    return ColumnProfile(kind, null_count, low, high, values.shape[1], column.error is not None)
