"""A table that DuckDB scans: text comes back as codes, and equal rows merged where that pays."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

lazy import duckdb

from fourfold.arrays import Ints
from fourfold.inputs.columns import IdCounts, NumberColumn, TextColumn, check_distinct_count
from fourfold.inputs.readers.engine import Engine
from fourfold.inputs.readers.sql_fields import SqlField
from fourfold.inputs.readers.table import Batch, Cell, Request, Table

MIN_ROWS_TO_MERGE = 500_000  # below this, one plain pass beats any trial or second pass
_TRIAL_ROWS = 200_000
_FIRST_ROWS = 30_000
_MAX_MERGED_COLUMNS = 20
_MAX_ENUM_VALUES = 20_000


class SqlTable(Table):
    """Returns what its row table would, and uses that table for anything that SQL cannot read."""

    engine: Engine
    fields: Mapping[str, SqlField]

    @abstractmethod
    def build_source(self, request: Request) -> str | None:
        """Return the FROM clause for `request`, or None if only the row table can read it."""

    @abstractmethod
    def get_row_table(self, columns: Sequence[str]) -> Table:
        """Return a table that reads `columns` row by row."""

    def is_trusted_text(self, column: TextColumn) -> bool:
        """Return whether the row table would have read the same values as `column`."""
        return True

    def find_cell(self, column: str, predicate: Callable[[str], bool]) -> Cell | None:
        return self.get_row_table([column]).find_cell(column, predicate)

    def fetch_cells(self, rows: Ints, keep_empty_rows: bool) -> Sequence[Sequence[Any]]:
        return self.get_row_table(self.columns).fetch_cells(rows, keep_empty_rows)

    def fetch_batch(self, request: Request) -> Batch:
        with suppress(duckdb.Error):
            if source := self.build_source(request):
                batch = self._scan_source(source, request)
                if all(map(self.is_trusted_text, batch.text.values())):
                    return batch
        return self.get_row_table(request.columns).fetch_batch(request)

    def count_ids(self, column: str, split: str | None) -> IdCounts:
        request = Request(text=(split,) if split else (), keys=(column,))
        with suppress(duckdb.Error):
            if source := self.build_source(request):
                name = f"lower(trim({self.fields[split].build_text()}))" if split else "''"
                # Within one column the text can stand for the key, which is slower to compute.
                ids = f"SELECT trim({self.fields[column].build_text()}) AS id, {name} AS split"
                ((distinct, repeated, shared),) = self.engine.fetch_rows(
                    "SELECT count(*), count_if(most > 1), count_if(splits > 1) FROM ("
                    "SELECT max(n) AS most, count(*) AS splits FROM (SELECT hash(id) AS k, "
                    f"hash(split) AS s, count(*) AS n FROM ({ids} FROM {source}) WHERE id <> '' "
                    "GROUP BY k, s) GROUP BY k)"
                )
                return IdCounts(distinct, repeated or 0, shared or 0)
        return super().count_ids(column, split)

    def _scan_source(self, source: str, request: Request) -> Batch:
        dates = {name: self.fields[name].strip_time_of_day() for name in request.dates}
        fields, commas = {**self.fields, **dates}, self.uses_decimal_commas
        selected = [
            *(f"{fields[name].expression} AS t{i}" for i, name in enumerate(request.text)),
            *(f"{fields[n].build_number(commas)} AS n{i}" for i, n in enumerate(request.numbers)),
            *(f"{fields[name].build_key()} AS k{i}" for i, name in enumerate(request.keys)),
        ]
        query = f"SELECT {', '.join(selected)} FROM {source}"
        text = {n: SqlField(f"t{i}", fields[n].type_name) for i, n in enumerate(request.text)}
        values: dict[str, list[str]] = {}
        if self.estimated_rows > MIN_ROWS_TO_MERGE:
            can_merge = not request.keep_order and len(selected) < _MAX_MERGED_COLUMNS
            if can_merge and self._has_repeating_rows(query):
                self.engine.fetch_rows(
                    "CREATE OR REPLACE TEMP TABLE merged AS "
                    f"SELECT *, count(*) AS counts FROM ({query}) GROUP BY ALL ORDER BY ALL"
                )
                query = "SELECT * FROM merged"
            # One pass is enough if the first rows hold every value.
            values = self._list_values(f"{query} LIMIT {_FIRST_ROWS}", text)
        arrays = self._fetch_encoded(query, text, values)
        if incomplete := {
            n: text[n] for n in values if arrays[text[n].expression].min(initial=0) < 0
        }:
            arrays.clear()
            values = {name: found for name, found in values.items() if name not in incomplete}
            values |= self._list_values(query, incomplete)
            arrays = self._fetch_encoded(query, text, values)
        row_count, columns = len(next(iter(arrays.values()))), {}
        for name, field in text.items():
            array = arrays.pop(field.expression)
            if name in values:
                columns[name] = TextColumn(name, tuple(values[name]), array).compact_values()
            else:
                columns[name] = TextColumn.encode(name, array.tolist())
                check_distinct_count(name, len(columns[name].values), self.file)
        return Batch(
            row_count,
            columns,
            {n: NumberColumn(arrays[f"n{i}"][:, None]) for i, n in enumerate(request.numbers)},
            {name: arrays[f"k{index}"] for index, name in enumerate(request.keys)},
            arrays.get("counts"),
        )

    def _has_repeating_rows(self, query: str) -> bool:
        """Return whether merging would shrink `query` fourfold, by Chao's estimator."""
        ((distinct, singletons, doubletons),) = self.engine.fetch_rows(
            "SELECT count(*), count_if(n = 1), count_if(n = 2) FROM "
            f"(SELECT *, count(*) AS n FROM ({query} LIMIT {_TRIAL_ROWS}) GROUP BY ALL)"
        )
        if not distinct:
            return False
        unseen = singletons * (singletons - 1) / (2 * (doubletons + 1))
        return bool(4 * (distinct + unseen) < self.estimated_rows)

    def _list_values(self, query: str, text: Mapping[str, SqlField]) -> dict[str, list[str]]:
        """Return the distinct values of each `text` field that has few enough for an enum."""
        values = {}
        for name, field in text.items():
            distinct = f"SELECT DISTINCT {field.expression} FROM ({query}) LIMIT {_MAX_ENUM_VALUES}"
            rows = self.engine.fetch_rows(f"SELECT {field.build_text()} FROM ({distinct})")
            if len(rows) < _MAX_ENUM_VALUES:
                values[name] = sorted({value for (value,) in rows}) or [""]
        return values

    def _fetch_encoded(
        self, query: str, text: Mapping[str, SqlField], values: Mapping[str, list[str]]
    ) -> dict[str, Any]:
        """Run `query`, with each `text` field as an index into its `values` if it has any."""
        replaced = ", ".join(
            f"{field.build_code(values[name]) if name in values else field.build_text()} "
            f"AS {field.expression}"
            for name, field in text.items()
        )
        replacement = f"REPLACE ({replaced})" if replaced else ""
        return self.engine.fetch_arrays(f"SELECT * {replacement} FROM ({query})")
