"""Several files that are the parts of one table."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from fourfold.arrays import Ints
from fourfold.errors import FourfoldError
from fourfold.inputs import aliases
from fourfold.inputs.columns import TextColumn
from fourfold.inputs.number_parser import convert_to_numbers
from fourfold.inputs.quoting import quote_list
from fourfold.inputs.readers.table import (
    Batch,
    Cell,
    Request,
    Table,
    concatenate_batches,
)

_MIN_ROWS_TO_COMPARE = 20


@dataclass(frozen=True)
class Part:
    table: Table
    partition: Mapping[str, str]  # columns that its path gives, as in split=test/part-0.csv

    @property
    def columns(self) -> list[str]:
        return [*self.table.columns, *self.partition]

    def fetch_batch(self, request: Request) -> Batch:
        text, numbers, keys = (
            tuple(name for name in names if name not in self.partition)
            for names in (request.text, request.numbers, request.keys)
        )
        text = text if text or numbers or keys else self.table.columns[:1]
        batch = self.table.fetch_batch(replace(request, text=text, numbers=numbers, keys=keys))
        constants = {n: TextColumn.repeat(n, v, batch.row_count) for n, v in self.partition.items()}
        return replace(
            batch,
            text={name: constants.get(name) or batch.text[name] for name in request.text},
            numbers=batch.numbers
            | {
                n: convert_to_numbers(c, False)
                for n, c in constants.items()
                if n in request.numbers
            },
            keys=batch.keys
            | {name: c.compute_keys() for name, c in constants.items() if name in request.keys},
        )


class PartsTable(Table):
    def __init__(self, file: str, parts: Sequence[Part]) -> None:
        first = parts[0]
        for part in parts:
            if unshared := sorted(set(first.columns) ^ set(part.columns)):
                raise FourfoldError(
                    f"{first.table.file} and {part.table.file} are not parts of one table: only "
                    f"one has {quote_list(unshared, max_items=4)}.",
                    "Name the files one by one, or use a quoted pattern such as 'part-*.csv'.",
                    file,
                )
        super().__init__(file, first.columns, sum(part.table.estimated_rows for part in parts))
        self._parts, self.duplicate_names = parts, first.table.duplicate_names
        self.uses_decimal_commas = any(part.table.uses_decimal_commas for part in parts)

    def get_sample(self, column: str) -> Sequence[str]:
        first = self._parts[0]
        if column in first.partition:
            return [first.partition[column]]
        return first.table.get_sample(column)

    def find_cell(self, column: str, predicate: Callable[[str], bool]) -> Cell | None:
        tables = (part.table for part in self._parts if column not in part.partition)
        cell = next(filter(None, (table.find_cell(column, predicate) for table in tables)), None)
        return cell and Cell(cell.text)

    def fetch_cells(self, rows: Ints, keep_empty_rows: bool) -> Sequence[Sequence[Any]]:
        selected = []
        for part in self._parts:
            request = Request(
                keys=part.table.columns[:1], keep_order=True, keep_empty_rows=keep_empty_rows
            )
            row_count = part.table.fetch_batch(request).row_count
            for row in part.table.fetch_cells(rows[rows < row_count], keep_empty_rows):
                record = dict(zip(part.columns, (*row, *part.partition.values()), strict=True))
                selected.append([record[name] for name in self.columns])
            rows = rows[rows >= row_count] - row_count
        return selected

    def fetch_batch(self, request: Request) -> Batch:
        batch = concatenate_batches([part.fetch_batch(request) for part in self._parts])
        for part in self._parts:
            self.notes |= part.table.notes
            self.unreadable_columns |= part.table.unreadable_columns
        return batch


def check_distinct_cases(file: str, first: Table, second: Table) -> None:
    """Raise if two files of the directory `file` hold the same cases, as files of models do."""
    files = [first.file or "", second.file or ""]
    shared = [column for column in first.columns if column in second.columns]
    equal = [c for c in shared if list(first.get_sample(c)) == list(second.get_sample(c))]
    samples = {column: first.get_sample(column) for column in equal}
    varied = [c for c, s in samples.items() if len(s) >= _MIN_ROWS_TO_COMPARE and len(set(s)) > 1]
    # Numbered folds that are sorted by class also have the same truth, but not the same ids.
    is_numbered = all(any(map(str.isdigit, PurePath(name).name)) for name in files)
    has_same_cases = any(map(aliases.is_id_name, varied)) or not is_numbered
    if has_same_cases and equal != shared and any(aliases.parse_name(c).is_truth for c in varied):
        raise FourfoldError(
            f"{files[0]} and {files[1]} hold the same cases, so they are not parts of one table.",
            f"To compare them as models, name each file: {shlex.join(files)}",
            file,
        )
