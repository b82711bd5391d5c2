"""Delimited text as a table. DuckDB scans a large, regular file."""

import re
from collections.abc import Sequence
from functools import partial

from fourfold.inputs.columns import TextColumn
from fourfold.inputs.options import InputOptions
from fourfold.inputs.readers.delimited import (
    NO_SEPARATOR,
    TextFile,
    find_separator,
    read_delimited_rows,
)
from fourfold.inputs.readers.engine import Engine, quote_literal, quote_path
from fourfold.inputs.readers.grid_table import GridTable, is_totals_row
from fourfold.inputs.readers.header import find_header, read_head
from fourfold.inputs.readers.sql_fields import ABORT, SqlField
from fourfold.inputs.readers.sql_table import SqlTable
from fourfold.inputs.readers.table import Request, Table

_TAIL_BYTES = 100_000


def open_csv(text: TextFile, options: InputOptions, engine: Engine) -> Table:
    table = CsvTable(text, options)
    is_regular = table.separator != " " and not table.ends_in_totals
    return ScannedCsvTable(table, engine) if is_regular and text.should_use_engine else table


class CsvTable(GridTable):
    def __init__(self, text: TextFile, options: InputOptions) -> None:
        self.text, self.separator = text, find_separator(text)
        read_rows = partial(read_delimited_rows, text, self.separator)
        head, size = read_head(read_rows()), text.path.stat().st_size
        header = find_header(head, text.file, options)
        row_size = sum(len(cell) + 1 for _, row in head for cell in row) / len(head)
        super().__init__(text.file, read_rows, header, round(size / row_size))
        self.cells_per_row = len(head[-1][1])  # with any trailing separators
        self.uses_decimal_commas = self.separator == ";"
        with text.path.open("rb") as stream:
            stream.seek(max(0, size - _TAIL_BYTES))
            tail = stream.read().decode(text.encoding, "replace")
        self.unterminated_cell = tail[max(map(tail.rfind, f"\r\n{self.separator}")) + 1 :].strip()
        last_line = tail.replace('"', "").rstrip(f" \r\n{self.separator}").splitlines()[-1:]
        self.ends_in_totals = any(is_totals_row(line.split(self.separator)) for line in last_line)

    def list_blank_lines(self) -> list[int]:
        if self.separator != NO_SEPARATOR:
            return []
        content = self.text.path.read_text(self.text.encoding, "replace").rstrip()
        if not re.search(r"\n[^\S\n]*\n", content):
            return []
        lines = content.split("\n")[self.header.first_data_line - 1 :]
        return [index for index, line in enumerate(lines) if not line.strip()]


class ScannedCsvTable(SqlTable):
    def __init__(self, rows: CsvTable, engine: Engine) -> None:
        super().__init__(rows.file, rows.header.names, rows.estimated_rows)
        self._rows, self.engine, self.notes = rows, engine, rows.notes
        self.is_header_inferred_absent = rows.is_header_inferred_absent
        self.unterminated_cell = rows.unterminated_cell
        self.uses_decimal_commas = rows.uses_decimal_commas
        self.fields = {name: SqlField(f"c{index}") for index, name in enumerate(self.columns)}
        self._trailing = [f"c{index}" for index in range(len(self.columns), rows.cells_per_row)]
        names = [*(field.expression for field in self.fields.values()), *self._trailing]
        self._reader = (
            f"read_csv({quote_path(rows.text.path)}, "
            f"columns = {{{', '.join(f'{name}: {quote_literal("VARCHAR")}' for name in names)}}}, "
            f"delim = {quote_literal(rows.separator)}, skip = {rows.header.first_data_line - 1}, "
            "header = false, quote = '\"', escape = '\"', auto_detect = false, "
            "allow_quoted_nulls = false, compression = 'none', hive_partitioning = false)"
        )

    def get_row_table(self, columns: Sequence[str]) -> Table:
        return self._rows

    def get_sample(self, column: str) -> Sequence[str]:
        return self._rows.get_sample(column)

    def list_blank_lines(self) -> list[int]:
        return self._rows.list_blank_lines()

    def is_trusted_text(self, column: TextColumn) -> bool:
        """Return False if `column` holds its own heading, or a quote that DuckDB left on."""
        return not any(
            value.strip("\ufeff ") == column.name or value.lstrip("\ufeff ").startswith('"')
            for value in column.values
        )

    def build_source(self, request: Request) -> str | None:
        source = self._reader if request.keep_empty_rows else self._build_filled_rows(request)
        # Both readers must see the same first rows, whatever stands above or around them.
        names = request.columns[:5]
        expected = list(zip(*map(self.get_sample, names), strict=True))
        selected = ", ".join(self.fields[name].build_text() for name in names)
        actual = self.engine.fetch_rows(f"SELECT {selected} FROM {source} LIMIT {len(expected)}")
        stripped = [[[cell.strip() for cell in row] for row in rows] for rows in (expected, actual)]
        return source if stripped[0] == stripped[1] else None

    def _build_filled_rows(self, request: Request) -> str:
        """Return a FROM clause for the file without its blank rows."""
        if len(self.columns) == 1 and not self._trailing:
            return f"(FROM {self._reader} WHERE c0 = '' OR trim(c0) <> '')"
        names = dict.fromkeys([*request.columns[:1], *self.columns])
        cells = [self.fields[name].expression for name in names]
        if len(cells) > 10:  # naming every column would make DuckDB materialise them all
            cells = [self.fields[name].expression for name in request.columns[:10]]
            is_filled = (
                f"CASE WHEN trim(concat({', '.join(cells)})) <> '' THEN true ELSE {ABORT} END"
            )
        else:
            is_filled = f"trim(concat({', '.join(cells)})) <> ''"
        ragged = "".join(f"WHEN trim({cell}) <> '' THEN {ABORT} " for cell in self._trailing)
        return (
            f"(FROM {self._reader} WHERE CASE {ragged}WHEN {cells[0]} >= '!' THEN true "
            f"ELSE {is_filled} END)"
        )
