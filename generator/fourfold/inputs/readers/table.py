"""The interface that every reader implements."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.arrays import Ints
from fourfold.dataset import Reading
from fourfold.errors import FourfoldError
from fourfold.inputs import cells
from fourfold.inputs.columns import (
    ColumnNames,
    IdCounts,
    NumberColumn,
    TextColumn,
    concatenate_numbers,
    concatenate_text,
    count_ids,
)
from fourfold.inputs.limits import MAX_COLUMNS

SAMPLE_ROWS = 50


@dataclass(frozen=True)
class Request:
    """The columns to read, by the representation that each is needed in."""

    text: ColumnNames = ()
    numbers: ColumnNames = ()
    keys: ColumnNames = ()
    keep_order: bool = False  # row positions matter, so equal rows may not be merged
    keep_empty_rows: bool = False  # a row of empty cells is a case
    # Decimal places for some of `numbers`. An engine may round before it merges rows.
    rounding: Mapping[str, int] = frozendict()
    dates: ColumnNames = ()  # some of `text`, from which an engine may drop the time of day

    @property
    def columns(self) -> ColumnNames:
        return tuple(dict.fromkeys((*self.text, *self.numbers, *self.keys)))


@dataclass(frozen=True)
class Batch:
    """Whole columns with aligned rows."""

    row_count: int
    text: dict[str, TextColumn]
    numbers: dict[str, NumberColumn]
    keys: dict[str, Ints]
    counts: Ints | None = None  # how many equal rows each row stands for, if rows were merged


@dataclass(frozen=True)
class Cell:
    text: str
    line: int | None = None  # None in a format that has no lines


class Table(ABC):
    """Named columns that can be sampled cheaply and read whole."""

    uses_decimal_commas = False
    unterminated_cell = ""  # the last cell of a text file that does not end in a line break
    is_header_inferred_absent = False  # the first row was taken for a case, with no option

    def __init__(self, file: str | None, names: Iterable[str], estimated_rows: int) -> None:
        self.file = file  # as the user typed it; for messages only
        self.columns, self.duplicate_names = _make_names_unique(list(names), file)
        self.estimated_rows = estimated_rows
        self.notes: dict[Reading, None] = {}  # what was skipped or assumed, as an ordered set
        # Errors that are raised only if the column is given a role.
        self.unreadable_columns: dict[str, FourfoldError] = {}

    @property
    def is_empty(self) -> bool:
        return not self.columns or not self.get_sample(self.columns[0])

    @abstractmethod
    def get_sample(self, column: str) -> Sequence[str]:
        """Return the first SAMPLE_ROWS cells of `column`, as text."""

    @abstractmethod
    def fetch_batch(self, request: Request) -> Batch:
        """Read the whole columns of `request` in one pass."""

    @abstractmethod
    def fetch_cells(self, rows: Ints, keep_empty_rows: bool) -> Sequence[Sequence[Any]]:
        """Return every cell of `rows`, which are ascending indexes into an unmerged batch."""

    def find_cell(self, column: str, predicate: Callable[[str], bool]) -> Cell | None:
        """Return the first cell of `column` that satisfies `predicate`, for an error message."""
        return next(map(Cell, filter(predicate, self.list_distinct_cells(column))), None)

    def list_distinct_cells(self, column: str) -> Sequence[str]:
        return self.fetch_batch(Request(text=(column,))).text[column].values

    def count_ids(self, column: str, split: str | None) -> IdCounts:
        """Count the ids in `column` that recur within and between the values of `split`."""
        batch = self.fetch_batch(Request(text=(split,) if split else (), keys=(column,)))
        return count_ids(batch.keys[column], batch.text.get(split or ""), batch.counts)

    def may_hold_words(self, column: str) -> bool:
        """Return False if the type of `column` rules out text."""
        return True

    def list_blank_lines(self) -> list[int]:
        """Return the row indexes of the skipped blank lines in a text file of one column."""
        return []

    def get_class_names(self, column: str) -> ColumnNames:
        """Return the classes that the file itself gives for the list items of `column`."""
        return ()

    def add_note(self, description: str, affects_result: bool = False) -> None:
        """Record something that was skipped or assumed, for the report."""
        self.notes[Reading("Table", description, affects_result)] = None


def get_default_name(index: int) -> str:
    """Return the name of the column at zero-based `index` when the file gives it none."""
    return f"column{index + 1}"


def normalize_name(name: str) -> str:
    """Return the column name `name` with each run of whitespace as one space."""
    return " ".join(cells.clean_text(name).split())


def _make_names_unique(names: list[str], file: str | None) -> tuple[ColumnNames, frozenset[str]]:
    """Return a unique name for each column, and the names that occur more than once."""
    if len(names) > MAX_COLUMNS:
        raise FourfoldError(
            f"the table has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}.",
            "Save one row for each case, with only the truth and the model's output.",
            file,
        )
    given = [normalize_name(name) or get_default_name(index) for index, name in enumerate(names)]
    unique: dict[str, None] = {}
    for index, name in enumerate(given):
        while name in unique:
            name = f"{name}#{index + 1}"
        unique[name] = None
    return tuple(unique), frozenset(name for name, count in Counter(given).items() if count > 1)


def concatenate_batches(parts: Sequence[Batch]) -> Batch:
    """Return the rows of `parts`, which answer the same request, as one batch."""
    first, counts = parts[0], None
    if any(part.counts is not None for part in parts):
        counts = np.concatenate(
            [np.ones(p.row_count, np.int64) if p.counts is None else p.counts for p in parts]
        )
    return Batch(
        sum(part.row_count for part in parts),
        {name: concatenate_text([part.text[name] for part in parts]) for name in first.text},
        {n: concatenate_numbers(n, [part.numbers[n] for part in parts]) for n in first.numbers},
        {name: np.concatenate([part.keys[name] for part in parts]) for name in first.keys},
        counts,
    )
