"""A table that is read as rows of text. It defines what every faster reader must return."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import batched, islice

from fourfold.arrays import Ints
from fourfold.inputs.columns import TextColumn
from fourfold.inputs.number_parser import NumberParser
from fourfold.inputs.readers.table import (
    SAMPLE_ROWS,
    Batch,
    Cell,
    Request,
    Table,
    concatenate_batches,
)

type Row = tuple[int, list[str]]  # a line number, or 0, and the cells

_CHUNK_CELLS = 200_000


class RowTable(Table):
    def __init__(
        self,
        file: str | None,
        names: Sequence[str],
        read_rows: Callable[[], Iterator[Row]],
        estimated_rows: int,
    ) -> None:
        """Each call of `read_rows` starts again from the first row of data."""
        super().__init__(file, names, estimated_rows)
        self._read_rows = read_rows
        self.column_indexes = {name: index for index, name in enumerate(self.columns)}

    def iter_rows(self, keep_empty_rows: bool = False) -> Iterator[Row]:
        """Yield the rows of data. Only a grid of cells has empty rows to keep or skip."""
        return self._read_rows()

    @cached_property
    def _sample_rows(self) -> list[list[str]]:
        return [row for _, row in islice(self.iter_rows(), SAMPLE_ROWS)]

    def get_sample(self, column: str) -> Sequence[str]:
        index = self.column_indexes[column]
        return [row[index] for row in self._sample_rows]

    def find_cell(self, column: str, predicate: Callable[[str], bool]) -> Cell | None:
        index = self.column_indexes[column]
        found = (Cell(row[index], line or None) for line, row in self.iter_rows())
        return next((cell for cell in found if predicate(cell.text)), None)

    def fetch_cells(self, rows: Ints, keep_empty_rows: bool) -> Sequence[Sequence[str]]:
        selected = set(rows.tolist())
        numbered = enumerate(self.iter_rows(keep_empty_rows))
        return [row[: len(self.columns)] for index, (_, row) in numbered if index in selected]

    def fetch_batch(self, request: Request) -> Batch:
        parsers = {name: NumberParser(name, self.uses_decimal_commas) for name in request.numbers}
        chunk_rows = max(SAMPLE_ROWS, _CHUNK_CELLS // len(self.columns))
        indexes, parts = {name: self.column_indexes[name] for name in request.columns}, []
        for chunk in batched(self.iter_rows(request.keep_empty_rows), chunk_rows, strict=False):
            texts = {name: [row[index] for _, row in chunk] for name, index in indexes.items()}
            for name, parser in parsers.items():
                parser.add_chunk(texts[name])
            text = {name: TextColumn.encode(name, texts[name]) for name in request.text}
            keys = {n: TextColumn.encode(n, texts[n]).compute_keys() for n in request.keys}
            parts.append(Batch(len(chunk), text, {}, keys))
        numbers = {name: parser.build_column() for name, parser in parsers.items()}
        return replace(concatenate_batches(parts), numbers=numbers)
