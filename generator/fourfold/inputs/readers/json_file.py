"""JSON and JSON Lines as a table. Numbers stay as they were written, like the cells of a CSV."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

lazy import duckdb

from fourfold.errors import FourfoldError
from fourfold.inputs.readers.delimited import TextFile
from fourfold.inputs.readers.engine import Engine, quote_identifier, quote_literal, quote_path
from fourfold.inputs.readers.json_records import CLASS_SCORE_KEY, extract_records, flatten_record
from fourfold.inputs.readers.row_table import Row, RowTable
from fourfold.inputs.readers.sql_fields import ABORT, SqlField
from fourfold.inputs.readers.sql_table import SqlTable
from fourfold.inputs.readers.table import SAMPLE_ROWS, Request, Table

type FlatRecords = Callable[[], Iterator[tuple[int, dict[str, str]]]]  # each with its line, or 0

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)


def open_json(text: TextFile, engine: Engine) -> Table:
    if not _is_json_lines(text):
        records = [(0, flatten_record(r)) for r in extract_records(load_json(text), text.file)]
        return _create_table(text.file, records.__iter__, (r for _, r in records), len(records))

    def read_records() -> Iterator[tuple[int, dict[str, str]]]:
        for line, content in enumerate(text.iter_lines(), 1):
            if content.strip():
                yield line, flatten_record(_parse_json(content, text.file, line))

    if text.should_use_engine:
        with suppress(duckdb.Error):
            return ScannedJsonLinesTable(text, read_records, engine)
        return _create_table(text.file, read_records, (record for _, record in read_records()), 0)
    records = list(read_records())
    return _create_table(text.file, records.__iter__, (r for _, r in records), len(records))


def load_json(text: TextFile) -> Any:
    return _parse_json("".join(text.iter_lines()), text.file, None)


def _parse_json(content: str, file: str, line: int | None) -> Any:
    try:
        value = _DECODER.decode(content)
        if "\\ud" in content or "\\uD" in content:
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg.removesuffix(' at').lower()})."
        fix = "Correct it there. If that is the end, the file may have been cut short."
        raise FourfoldError(cause, fix, file, line or error.lineno) from None
    except RecursionError, UnicodeError:
        cause = "this JSON is nested too deeply or holds an unpaired surrogate."
        raise FourfoldError(cause, "Save one plain record for each case.", file, line) from None
    return value


def _is_json_lines(text: TextFile) -> bool:
    """Return whether the first line of `text` is a whole JSON value, and more lines follow."""
    lines = list(islice(filter(str.strip, text.iter_lines()), 2))
    try:
        _DECODER.decode(lines[0] if len(lines) == 2 else "")
    except json.JSONDecodeError, RecursionError:
        return False
    return True


def _create_table(
    file: str, read_records: FlatRecords, examples: Iterable[dict[str, str]], row_count: int
) -> RowTable:
    """Return the table of `read_records`, whose columns are all the keys in `examples`."""
    keys: dict[str, None] = {}
    max_scored_classes = 0
    for record in examples:
        keys |= dict.fromkeys(record)
        max_scored_classes = max(max_scored_classes, sum(CLASS_SCORE_KEY in key for key in record))
    # Where records list only their best few classes, the other classes' scores are unknown.
    has_all_scores = 1 < max_scored_classes == sum(CLASS_SCORE_KEY in key for key in keys)
    columns = [key for key in keys if has_all_scores or CLASS_SCORE_KEY not in key]

    def read_rows() -> Iterator[Row]:
        for line, record in read_records():
            yield line, [record.get(column, "") for column in columns]

    return RowTable(file, columns, read_rows, row_count)


class ScannedJsonLinesTable(SqlTable):
    """A large JSON Lines file, whose top-level scalar keys DuckDB reads."""

    def __init__(self, text: TextFile, read_records: FlatRecords, engine: Engine) -> None:
        self.engine, self._path = engine, quote_path(text.path)
        # One record of each structure shows every key, however late it first appears.
        structures = engine.fetch_rows(
            f"SELECT min(json::VARCHAR), count(*) FROM read_ndjson_objects({self._path}, "
            "compression = 'uncompressed') GROUP BY json_structure(json) ORDER BY 1"
        )
        examples = [_parse_json(content or "null", text.file, None) for content, _ in structures]
        first_records = (record for _, record in islice(read_records(), 20 * SAMPLE_ROWS))
        self._rows = _create_table(
            text.file,
            read_records,
            chain(first_records, map(flatten_record, examples)),
            sum(count for _, count in structures),
        )
        super().__init__(text.file, self._rows.columns, self._rows.estimated_rows)
        keys = {key for example in examples if isinstance(example, dict) for key in example}
        self.fields = {n: SqlField(f"c{i}") for i, n in enumerate(self.columns) if n in keys}

    def get_row_table(self, columns: Sequence[str]) -> Table:
        return self._rows

    def get_sample(self, column: str) -> Sequence[str]:
        return self._rows.get_sample(column)

    def build_source(self, request: Request) -> str | None:
        if not self.fields.keys() >= set(request.columns):
            return None
        types = ", ".join(f"{quote_literal(name)}: 'JSON'" for name in request.columns)
        selected = ", ".join(
            f"{_build_cell(name, name not in request.numbers)} AS {self.fields[name].expression}"
            for name in request.columns
        )
        return (
            f"(SELECT {selected} FROM read_json({self._path}, columns = {{{types}}}, "
            "format = 'newline_delimited', records = true, compression = 'uncompressed', "
            "hive_partitioning = false))"
        )


def _build_cell(key: str, keeps_spelling: bool) -> str:
    """Return SQL for the value of `key` as `flatten_record` spells it."""
    value = quote_identifier(key)
    text = f"{value}::VARCHAR"
    is_unsupported = f"({text})[1] IN ('[', '{{')"
    if keeps_spelling:  # DuckDB prints the code 1.10 as 1.1
        is_fraction = f"contains({text}, '.') AND NOT ends_with({text}, '.0')"
        is_unsupported += f" OR ({is_fraction} AND ({text})[1] <> '\"')"
    return (
        f"CASE WHEN {text} = 'true' THEN 'True' WHEN {text} = 'false' THEN 'False' "
        f"WHEN {text} = 'NaN' THEN NULL WHEN {is_unsupported} THEN {ABORT} ELSE {value} ->> '$' END"
    )
