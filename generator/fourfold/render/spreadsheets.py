"""Writes tables as CSV or xlsx, so that a spreadsheet evaluates none of their text."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from fractions import Fraction

lazy import xlsxwriter

from fourfold.formatting import MINUS, NumberFormat, format_decimal, measure_text_width

type Cell = str | Fraction

_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")
_NUMBER_PLACES = 2
_MIN_COLUMN_WIDTH, _MAX_COLUMN_WIDTH = 10, 40


def escape_formulas(text: str) -> str:
    """Return `escape_multiline_formulas` of `text` on one line."""
    return escape_multiline_formulas(" ".join(text.split()))


def escape_multiline_formulas(text: str) -> str:
    """Return `text` with ' before each piece that a spreadsheet would evaluate as a formula.

    Pieces end at semicolons, commas, tabs and line breaks, since a spreadsheet may guess the
    delimiter wrongly, and then ignores the quotes.
    """
    pieces = re.split(r"(?<=[;\t\r\n])|(?<=,)(?! )", text)
    return "".join(
        f"'{piece}" if re.sub(r'^[\s"\0]+', "", piece).startswith(_FORMULA_PREFIXES) else piece
        for piece in pieces
    )


def format_number_cell(
    value: Fraction, places: int, number_format: NumberFormat, keep_zeros: bool = False
) -> str:
    """Return `value` as a spreadsheet reads it: ungrouped, with an ASCII minus."""
    text = format_decimal(value, places).replace(",", "").replace(MINUS, "-")
    text = text.rstrip("0").rstrip(".") if places and not keep_zeros else text
    return text.replace(".", number_format.decimal_mark)


def serialize_csv(rows: Iterable[Sequence[str]], number_format: NumberFormat) -> bytes:
    """Return the escaped `rows` as CSV, separated by semicolons if the decimal mark is a comma."""
    table = io.StringIO()
    csv.writer(table, delimiter=number_format.list_separator.strip()).writerows(rows)
    return table.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark to detect UTF-8


def serialize_table(
    stem: str,
    rows: Sequence[Sequence[Cell]],
    number_format: NumberFormat,
    frozen_column_count: int,
    shaded_cells: Collection[tuple[int, int]] = (),
) -> dict[str, bytes]:
    """Return `rows`, the first of which is the header, as the files `stem`.csv and `stem`.xlsx.

    `shaded_cells` are zero-based (row, column) pairs.
    """

    def format_cell(cell: Cell) -> str:
        if isinstance(cell, str):
            return escape_formulas(cell)
        return format_number_cell(cell, _NUMBER_PLACES, number_format)

    return {
        f"{stem}.csv": serialize_csv((list(map(format_cell, row)) for row in rows), number_format),
        f"{stem}.xlsx": _serialize_workbook(rows, frozen_column_count, shaded_cells),
    }


def _serialize_workbook(
    rows: Sequence[Sequence[Cell]],
    frozen_column_count: int,
    shaded_cells: Collection[tuple[int, int]],
) -> bytes:
    """Return `rows` as xlsx. Columns have the text format, so a typed 8/9 stays 8/9."""
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})  # for equal bytes
        text, heading, shaded = (
            book.add_format({"num_format": "@", **style})
            for style in ({}, {"bold": True, "bottom": 1}, {"bg_color": "#bfbfbf"})
        )
        general, sheet = book.add_format(), book.add_worksheet()
        sheet.freeze_panes(1, frozen_column_count)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for column, cells in enumerate(zip(*rows, strict=True)):
            widths = (measure_text_width(cell) + 2 for cell in cells if isinstance(cell, str))
            width = min(max(_MIN_COLUMN_WIDTH, *widths), _MAX_COLUMN_WIDTH)
            sheet.set_column(column, column, width, text)
            for row, cell in enumerate(cells):
                if isinstance(cell, Fraction):
                    sheet.write_number(row, column, float(cell), general)
                elif cell:
                    sheet.write_string(row, column, cell, text if row else heading)
                elif (row, column) in shaded_cells:
                    sheet.write_blank(row, column, None, shaded)
    return stream.getvalue()
