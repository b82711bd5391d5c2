"""A small CSV file or workbook as rows of text with line numbers, such as a class list."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fourfold.errors import FourfoldError
from fourfold.inputs.cells import clean_text
from fourfold.inputs.options import InputOptions
from fourfold.inputs.readers.delimited import find_separator, read_delimited_rows
from fourfold.inputs.readers.grid_table import GridTable
from fourfold.inputs.readers.header import MAX_TITLE_ROWS, Header, is_blank_row, is_rule_row
from fourfold.inputs.readers.row_table import Row
from fourfold.inputs.sources import create_opener, open_text
lazy from fourfold.inputs.readers.workbook import format_cell, read_sheet

MAX_BYTES = 20_000_000


@dataclass(frozen=True)
class TextTable:
    file: str
    header_line: int
    headings: list[str]
    rows: list[Row]  # each as wide as `headings`


def normalize_heading(heading: str) -> str:
    """Return the letters and digits of `heading`, case-folded: '1 (a)' gives '1a'."""
    return "".join(filter(str.isalnum, heading.casefold()))


def read_text_table(
    path: Path, key_headings: Collection[str], options: InputOptions, decimal_mark: str = "."
) -> TextTable:
    """Return the table in `path`. Its header is the first row with most of `key_headings`.

    A workbook's numeric cells are written with `decimal_mark`, as the text cells around them are.
    """
    file = str(path)
    # A workbook's sheet is chosen by the columns that the options name.
    options = options.model_copy(update={"by": tuple(key_headings)})
    raw_rows = [row for row in _read_rows(path, options, decimal_mark) if not is_blank_row(row[1])]
    rows = [(line, list(map(_unquote_cell, row))) for line, row in raw_rows if not is_rule_row(row)]
    keys = set(map(normalize_heading, key_headings))
    counts = [len(keys & set(map(normalize_heading, row))) for _, row in rows[:MAX_TITLE_ROWS]]
    if not any(counts):
        cause = f"no row has the heading '{next(iter(key_headings))}'."
        raise FourfoldError(cause, "Name the columns in a row above the students.", file)
    index = counts.index(max(counts))
    line, headings = rows[index]
    table = GridTable(file, rows.__iter__, Header(headings, line + 1, index), len(rows))
    return TextTable(file, line, headings, list(table.iter_rows()))


def _read_rows(path: Path, options: InputOptions, decimal_mark: str) -> list[Row]:
    with create_opener(Path()) as opener:
        local, *others = opener.list_files(str(path))
        if others or local.format not in ("text", "workbook", "empty"):
            raise FourfoldError("this is not one CSV file or workbook.", "", str(path))
        if local.path.stat().st_size > MAX_BYTES:
            cause = f"this file is over {MAX_BYTES // 10**6} MB."
            raise FourfoldError(cause, "Keep only one row for each student.", str(path))
        if local.format == "workbook":
            formatter = partial(_format_localized_cell, decimal_mark)
            return read_sheet(local.path, local.file, options, formatter).rows
        text = open_text(local, options)
        return list(read_delimited_rows(text, find_separator(text)))


def _format_localized_cell(decimal_mark: str, value: object) -> str:
    if isinstance(value, float) and not value.is_integer():
        return f"{value:.15g}".replace(".", decimal_mark)
    return format_cell(value)


def _unquote_cell(cell: str) -> str:
    """Return `cell` without the markup that keeps it as text in a spreadsheet: 'x or ="x"."""
    text = clean_text(cell)
    is_formula = text.startswith('="') and text.endswith('"')
    return text[2:-1] if is_formula else text.removeprefix("'")
