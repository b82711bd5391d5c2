"""SQL expressions for a column as text, numbers, codes or keys.

They accept only plain spellings. Any other cell aborts the query, and `RowTable` then reads the
columns, so that `cells` stays the only parser.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fourfold.inputs import cells
from fourfold.inputs.columns import get_code_dtype
from fourfold.inputs.readers.engine import quote_literal

ABORT = "error('unsupported cell')"

_CODE_TYPES = frozendict({1: "TINYINT", 2: "SMALLINT", 4: "INTEGER"})
_INTEGER_TYPES = frozenset(
    sign + size for sign in ("", "U") for size in (*_CODE_TYPES.values(), "BIGINT")
)
_MAX_COMPARISONS = 6  # up to this many, comparisons are faster than an enum lookup
# Printable ASCII that `cells.normalize_value` leaves as it is, unless it spells a number.
_PLAIN_ID = r"[!-\"$-'*-~]([ -'*-~]*[!-'*-~])?"
_RESPELLED_NUMBER = r"-0|\+[0-9]+|[+-]?[0-9]+[.,][0-9]*([eE][+-][0-9]+)?"


@dataclass(frozen=True)
class SqlField:
    """A column: its SQL `expression` and its DuckDB type."""

    expression: str
    type_name: str = "VARCHAR"

    @property
    def is_list(self) -> bool:
        return self.type_name.endswith("]")

    def strip_time_of_day(self) -> SqlField:
        """Return this field with each ISO 8601 timestamp reduced to its date."""
        if self.type_name == "TIMESTAMP WITH TIME ZONE":  # in UTC, not in this machine's zone
            return SqlField(f"make_timestamp(epoch_us({self.expression}))::DATE::VARCHAR")
        text = self.build_text()
        is_timestamp = f"{text} LIKE '____-__-__%' AND {text}[11:11] IN ('T', ' ')"
        return SqlField(f"(CASE WHEN {is_timestamp} THEN {text}[:10] ELSE {text} END)")

    def build_text(self) -> str:
        """Return SQL for the cell as text, with "" for NULL."""
        value = f"to_json({self.expression})" if self.is_list else self.expression
        if self.type_name == "BOOLEAN":
            value = f"(CASE WHEN {value} THEN 'True' WHEN NOT {value} THEN 'False' END)"
        elif self.type_name == "BLOB":
            value = f"coalesce(try(decode({value})), {value}::VARCHAR)"
        return f"coalesce({value}::VARCHAR, '')"

    def build_number(self, uses_decimal_commas: bool = False) -> str:
        """Return SQL for the cell as a float, with NaN for a missing value."""
        if self.type_name in _INTEGER_TYPES or self.type_name in ("FLOAT", "DOUBLE", "BOOLEAN"):
            float_type = "FLOAT" if self.type_name == "FLOAT" else "DOUBLE"
            return f"coalesce({self.expression}::{float_type}, 'nan'::{float_type})"
        text = f"{self.expression}::VARCHAR"
        is_plain, digits = f"NOT contains({text}, '_')", text
        if uses_decimal_commas:
            is_plain += f" AND NOT contains({text}, '.')"
            digits = f"replace({text}, ',', '.')"
        missing = sorted({"", *cells.NULL_SPELLINGS, *cells.SPREADSHEET_ERRORS})
        return (
            f"coalesce(CASE WHEN {is_plain} THEN try_cast({digits} AS DOUBLE) END, CASE WHEN "
            f"lower(trim({self.build_text()})) IN ({', '.join(map(quote_literal, missing))}) "
            f"THEN 'nan'::DOUBLE ELSE {ABORT} END)"
        )

    def build_code(self, values: Sequence[str]) -> str:
        """Return SQL for the index of the cell's text in `values`, or -1."""
        code_type = _CODE_TYPES[np.dtype(get_code_dtype(len(values))).itemsize]
        text = self.build_text()
        if len(values) > _MAX_COMPARISONS:
            member = f"try_cast({text} AS ENUM({', '.join(map(quote_literal, values))}))"
            return f"coalesce(enum_code({member})::{code_type}, -1)::{code_type}"
        tests = [f"{text} = {quote_literal(value)}" for value in values]
        if self.type_name in _INTEGER_TYPES:
            tests = [f"{self.expression} IS NOT DISTINCT FROM {v or 'NULL'}" for v in values]
        branches = " ".join(f"WHEN {test} THEN {index}" for index, test in enumerate(tests))
        return f"(CASE {branches} ELSE -1 END)::{code_type}"

    def build_key(self) -> str:
        """Return SQL for `cells.compute_key` of the cell."""
        text = self.build_text()
        integer = f"try_cast({text} AS BIGINT)"
        is_integer = f"{integer}::VARCHAR = {text}"
        if self.type_name in _INTEGER_TYPES:
            integer, is_integer = f"try_cast({self.expression} AS BIGINT)", "true"
        return (
            f"CASE WHEN {is_integer} AND {integer} BETWEEN {1 - 10**18} AND {10**18 - 1} "
            f"THEN {integer} WHEN {text} = '' THEN '{cells.NULL_KEY}'::BIGINT "
            f"WHEN regexp_full_match({text}, {quote_literal(_PLAIN_ID)}) "
            f"AND NOT regexp_full_match({text}, {quote_literal(_RESPELLED_NUMBER)}) "
            f"THEN (md5_number_lower({text}) >> 1)::BIGINT ELSE {ABORT} END"
        )
