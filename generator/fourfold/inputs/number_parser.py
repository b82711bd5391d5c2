"""The one parser from a column's cells to numbers."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from fourfold.arrays import Floats
from fourfold.inputs import cells
from fourfold.inputs.columns import (
    CellError,
    NumberColumn,
    TextColumn,
    concatenate_numbers,
    create_ragged_error,
)
from fourfold.inputs.quoting import quote_text

_AMBIGUOUS_COMMA = re.compile(r"\s*[+-]?[1-9][0-9]{0,2},[0-9]{3}\s*")
_GROUPED_DIGITS = re.compile(
    r"\s*[+-]?[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+\.[0-9]+|(?:,[0-9]{3}){2,})\s*"
)


class NumberParser:
    """Parses the column `name` chunk by chunk, and judges its commas over all chunks."""

    def __init__(self, name: str, uses_decimal_commas: bool = False) -> None:
        self._name, self._uses_decimal_commas = name, uses_decimal_commas
        self._chunks: list[NumberColumn] = []
        self._error: CellError | None = None
        self._ambiguous_text: str | None = None
        self._has_decimal_comma = self._has_point = False

    def add_chunk(self, texts: Sequence[str]) -> None:
        """Parse `texts`, each a number, a boolean, a list of numbers or a missing value."""
        joined = "".join(texts)
        self._has_point |= "." in joined
        if "_" not in joined:  # float() reads 1_0 as ten
            with suppress(ValueError):
                values = np.fromiter(map(float, texts), np.float64, len(texts))
                self._chunks.append(NumberColumn(values[:, None]))
                return
        first = next((text for text in texts if not cells.is_missing(text)), "")
        if cells.parse_list(first) is None:
            values = np.fromiter(map(self._parse_cell, texts), np.float64, len(texts))
            self._chunks.append(NumberColumn(values[:, None]))
        else:
            self._chunks.append(NumberColumn(self._parse_lists(texts)))

    def build_column(self) -> NumberColumn:
        """Return the numbers of all chunks, with the first error among them."""
        column = concatenate_numbers(self._name, self._chunks)
        error = self._error or column.error
        is_comma_decimal = self._has_decimal_comma or (
            self._uses_decimal_commas and not self._has_point
        )
        if not error and self._ambiguous_text and not is_comma_decimal:
            error = CellError(
                self._ambiguous_text,
                f"the comma in {quote_text(self._ambiguous_text)} (column "
                f"{quote_text(self._name)}) could mark decimals or thousands.",
                "Save the column with decimal points and no thousands separator.",
            )
        return NumberColumn(column.values, error)

    def _parse_cell(self, text: str) -> float:
        is_grouped = "," in text and _GROUPED_DIGITS.fullmatch(text)
        value = cells.parse_number(text.replace(",", "") if is_grouped else text)
        if value is not None:
            if _AMBIGUOUS_COMMA.fullmatch(text):
                self._ambiguous_text = self._ambiguous_text or text
            elif "," in text and not is_grouped:
                self._has_decimal_comma = True
            return value
        if cells.is_missing(text):
            return math.nan
        value = cells.BOOLEANS.get(cells.normalize_value(text).casefold(), math.inf)
        if value == math.inf and not self._error:
            self._error = CellError(
                text,
                f"column {quote_text(self._name)} holds {quote_text(text)}, which is not a number.",
                "Correct the cell, or empty it if the model gave no answer.",
            )
        return value

    def _parse_lists(self, texts: Sequence[str]) -> Floats:
        values: Floats | None = None
        for row, text in enumerate(texts):
            items = [] if cells.is_missing(text) else cells.parse_list(text)
            if items == []:
                continue
            if items and values is None:
                values = np.full((len(texts), len(items)), np.nan)
            if items is None or values is None or len(items) != values.shape[1]:
                self._error = self._error or create_ragged_error(self._name, text)
                continue
            try:
                values[row] = list(map(float, items))
            except ValueError:
                values[row] = list(map(self._parse_cell, items))
        return np.full((len(texts), 1), np.nan) if values is None else values


def parse_numbers(
    name: str, texts: Sequence[str], uses_decimal_commas: bool = False
) -> NumberColumn:
    """Return the cells `texts` of the column `name` as numbers."""
    parser = NumberParser(name, uses_decimal_commas)
    parser.add_chunk(texts)
    return parser.build_column()


def convert_to_numbers(column: TextColumn, uses_decimal_commas: bool) -> NumberColumn:
    """Return `column` as numbers, parsing each distinct value once."""
    distinct = parse_numbers(column.name, column.values, uses_decimal_commas)
    return NumberColumn(distinct.values[column.codes], distinct.error)
