"""Parquet files, through DuckDB."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
lazy import duckdb

from fourfold.errors import FourfoldError
from fourfold.inputs.columns import NumberColumn
from fourfold.inputs.readers.engine import Engine, quote_identifier, quote_literal, quote_path
from fourfold.inputs.readers.row_table import Row, RowTable
from fourfold.inputs.readers.sql_fields import SqlField
from fourfold.inputs.readers.sql_table import SqlTable
from fourfold.inputs.readers.table import SAMPLE_ROWS, Batch, Request, Table

_SPARK_VECTOR_MEMBERS = ["type", "size", "indices", "values"]
_PATH_COLUMN = "path of this Parquet file"


def open_parquet(
    paths: Sequence[Path], partitions: Sequence[Mapping[str, str]], file: str, engine: Engine
) -> list[Table]:
    """Return a table for each run of `paths` with one schema, with `partitions` as columns."""
    with _translate_errors(file):
        rows = engine.fetch_rows(
            "SELECT file_name, string_agg(concat_ws(' ', name, type, logical_type, scale), ',') "
            f"FROM parquet_schema({_quote_paths(paths)}) GROUP BY 1"
        )
    schemas = {Path(name): schema for name, schema in rows}
    parts = zip(paths, partitions, strict=True)
    runs = groupby(parts, lambda part: (schemas[part[0].absolute()], list(part[1])))
    return [ParquetTable(dict(run), file, engine) for _, run in runs]


def _quote_paths(paths: Iterable[Path]) -> str:
    return f"[{', '.join(map(quote_path, paths))}]"


@contextmanager
def _translate_errors(file: str | None) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, UnicodeError) as error:
        detail = str(error).partition("\n")[0].partition(": ")[2][:200]
        raise FourfoldError(
            f"this cannot be read as Parquet ({detail}).",
            "The file may be damaged or cut short: write it again.",
            file,
        ) from None


class ParquetTable(SqlTable):
    def __init__(self, parts: Mapping[Path, Mapping[str, str]], file: str, engine: Engine) -> None:
        """`parts` maps each file to the partition columns that its path gives."""
        self.engine, partition_names = engine, next(iter(parts.values()))
        path_option = f", filename = {quote_literal(_PATH_COLUMN)}" if partition_names else ""
        self._source = f"read_parquet({_quote_paths(parts)}, hive_partitioning = 0{path_option})"
        with _translate_errors(file):
            relation = engine.connection.sql(f"FROM {self._source}")
            fields = [
                field
                for name, column_type in zip(relation.columns, relation.types, strict=True)
                if name != _PATH_COLUMN
                for field in _flatten_struct(name, quote_identifier(name), column_type)
            ]
            ((row_count,),) = engine.fetch_rows(f"SELECT count(*) FROM {self._source}")
        paths = ", ".join(quote_literal(str(path.absolute())) for path in parts)
        index = f"list_position([{paths}], {quote_identifier(_PATH_COLUMN)})"
        for name in partition_names:
            if name not in relation.columns:
                values = ", ".join(quote_literal(partition[name]) for partition in parts.values())
                fields.append((name, SqlField(f"[{values}][{index}]")))
        super().__init__(file, [name for name, _ in fields], row_count)
        self.fields = dict(zip(self.columns, (field for _, field in fields), strict=True))
        self._samples: dict[str, list[str]] = {}

    @property
    def is_empty(self) -> bool:
        return not self.estimated_rows

    def build_source(self, request: Request) -> str:
        return self._source

    def _build_text_query(self, columns: Sequence[str]) -> str:
        selected = ", ".join(self.fields[name].build_text() for name in columns)
        return f"SELECT {selected} FROM {self._source}"

    def get_sample(self, column: str) -> Sequence[str]:
        if column not in self._samples:
            # Lists and binary values may be large, so they are read only on request.
            small = [n for n, f in self.fields.items() if not (f.is_list or f.type_name == "BLOB")]
            columns = small if column in small else [column]
            with _translate_errors(self.file):
                query = f"{self._build_text_query(columns)} LIMIT {SAMPLE_ROWS}"
                rows = self.engine.fetch_rows(query)
            self._samples |= {name: [row[i] for row in rows] for i, name in enumerate(columns)}
        return self._samples[column]

    def may_hold_words(self, column: str) -> bool:
        field = self.fields[column]
        return field.type_name == "VARCHAR" or field.type_name.startswith("ENUM")

    def get_row_table(self, columns: Sequence[str]) -> Table:
        def read_rows() -> Iterator[Row]:
            with _translate_errors(self.file):
                for row in self.engine.stream_rows(self._build_text_query(columns)):
                    yield 0, list(row)

        return RowTable(self.file, columns, read_rows, self.estimated_rows)

    def fetch_batch(self, request: Request) -> Batch:
        lists = [name for name in request.numbers if self.fields[name].is_list]
        scalars = replace(
            request,
            numbers=tuple(name for name in request.numbers if name not in lists),
            keep_order=request.keep_order or bool(lists),
        )
        batch = Batch(self.estimated_rows, {}, {}, {})
        if scalars.columns:
            batch = super().fetch_batch(scalars)
        batch.numbers.update({name: self._fetch_list_column(name) for name in lists})
        return batch

    def _fetch_list_column(self, name: str) -> NumberColumn:
        field = self.fields[name]
        length = f"nullif(len({field.expression}), 0)"
        try:
            ((min_width, width),) = self.engine.fetch_rows(
                f"SELECT min({length}), max({length}) FROM {self._source}"
            )
            if min_width == width:
                padded = f"CASE WHEN {length} > 0 THEN {field.expression} "
                padded += f"ELSE list_resize([NULL], {width or 1}) END"
                item = SqlField("item", field.type_name.rpartition("[")[0]).build_number()
                items = f"SELECT unnest({padded}) AS item FROM {self._source}"
                values = self.engine.fetch_arrays(f"SELECT {item} AS item FROM ({items})")["item"]
                return NumberColumn(np.reshape(values, (-1, width or 1)))
        except duckdb.Error:
            pass
        return self.get_row_table([name]).fetch_batch(Request(numbers=(name,))).numbers[name]


def _flatten_struct(name: str, expression: str, column_type: Any) -> Iterator[tuple[str, SqlField]]:
    """Yield a column, or the members of a struct as columns named outer.inner."""
    if column_type.id != "struct":
        yield name, SqlField(expression, str(column_type))
    elif [member for member, _ in column_type.children] == _SPARK_VECTOR_MEMBERS:
        yield name, SqlField(f'{expression}."values"', "DOUBLE[]")
    else:
        for member, member_type in column_type.children:
            inner = f"{expression}.{quote_identifier(member)}"
            yield from _flatten_struct(f"{name}.{member}", inner, member_type)
