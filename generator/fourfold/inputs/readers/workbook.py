"""Spreadsheets: the cells of one sheet as rows of text."""

import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
lazy from xml.etree import ElementTree

lazy import python_calamine

from fourfold.errors import FourfoldError
from fourfold.inputs import aliases, cells
from fourfold.inputs.options import InputOptions
from fourfold.inputs.questions import Choice, InputQuestion
from fourfold.inputs.quoting import quote_list, quote_text
from fourfold.inputs.readers.grid_table import GridTable
from fourfold.inputs.readers.header import MAX_TITLE_ROWS, find_header, is_blank_row, read_head
from fourfold.inputs.readers.row_table import Row
from fourfold.inputs.readers.table import Batch, Request

type CellFormatter = Callable[[object], str]

_UNSAVED_FORMULA = "=(no saved value)"
# A formula cell with no value. One of type "str" has the empty string as its saved value.
_UNSAVED_FORMULA_XML = re.compile(
    rb'<c r="([A-Z]+)([0-9]+)"(?![^>]*t="str")[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)'
    rb"(?:<v ?/>|<v></v>)?</c>"
)


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[Row]
    has_siblings: bool


class SheetTable(GridTable):
    def __init__(self, sheet: Sheet, file: str, options: InputOptions) -> None:
        header = find_header(read_head(sheet.rows), file, options)
        super().__init__(file, sheet.rows.__iter__, header, len(sheet.rows))
        if sheet.has_siblings:
            self.add_note(f"sheet {quote_text(sheet.name)}")

    def fetch_batch(self, request: Request) -> Batch:
        for column in request.columns:
            if cell := self.find_cell(column, _UNSAVED_FORMULA.__eq__):
                self.unreadable_columns[column] = FourfoldError(
                    f"column {quote_text(column)} holds formulas with no saved value.",
                    "Open the workbook in a spreadsheet program and save it, which computes them.",
                    self.file,
                    cell.line,
                )
        return super().fetch_batch(request)


def format_cell(value: object) -> str:
    """Return the text of a cell that holds `value`."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(getattr(value, "value", value))  # an error cell gives its text, such as #DIV/0!


def read_sheet(
    path: Path, file: str, options: InputOptions, formatter: CellFormatter = format_cell
) -> Sheet:
    """Return the sheet that `options` names, or else the only one that holds a table."""
    sheets, names = _load_sheets(path, file, options.sheet, formatter)
    if not sheets and len(names) == 1 and options.truth_file:  # `sheet` is for the other file
        sheets, names = _load_sheets(path, file, names[0], formatter)
    if options.sheet is not None and not sheets:
        raise FourfoldError(
            f"there is no sheet {quote_text(options.sheet)}.",
            f"The sheets are {quote_list(names, max_items=20)}.",
            file,
        )
    if len(sheets) > 1:
        sheets = {n: rows for n, rows in sheets.items() if _has_headings(rows, options)} or sheets
    if len(sheets) > 1:
        cause = f"the sheets {quote_list(sheets)} could each be the table."
        raise InputQuestion(cause, (Choice({"sheet": name}) for name in sheets), file)
    name, rows = next(iter(sheets.items()), ("", []))
    return Sheet(name, rows, len(names) > 1)


def _load_sheets(
    path: Path, file: str, requested: str | None, formatter: CellFormatter
) -> tuple[dict[str, list[Row]], list[str]]:
    """Return the rows of the `requested` sheet or of all visible ones, and all sheet names."""
    try:
        with (
            path.open("rb") as stream,
            python_calamine.CalamineWorkbook.from_filelike(stream) as book,
        ):
            names, visible = book.sheet_names, python_calamine.SheetVisibleEnum.Visible
            selected = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
            if requested is not None:
                selected = _match_sheet_name(requested, names)
            sheets = {
                n: _read_rows(book, n, _find_unsaved_formulas(path, n), formatter) for n in selected
            }
    except KeyboardInterrupt, SystemExit, MemoryError:
        raise
    except BaseException as error:  # a panic in the Rust library is no Exception
        raise FourfoldError(
            f"this cannot be read as a workbook ({str(error)[:100]}).",
            "It may be damaged, cut short or locked with a password: save it again.",
            file,
        ) from None
    return {name: rows for name, rows in sheets.items() if rows or requested is not None}, names


def _match_sheet_name(requested: str, names: list[str]) -> list[str]:
    """Return the sheet that `requested` gives by name or one-based position, if any."""
    folded = cells.clean_text(requested).casefold()
    matches = [name for name in names if cells.clean_text(name).casefold() == folded]
    position = cells.parse_integer(requested) or 0
    return matches[:1] or (names[position - 1 : position] if position > 0 else [])


def _find_unsaved_formulas(path: Path, sheet_name: str) -> list[tuple[int, int]]:
    """Return the zero-based (row, column) of each xlsx formula that has no saved value."""
    found = []
    with suppress(zipfile.BadZipFile, LookupError), zipfile.ZipFile(path) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[sheet_name]
        link_id = [value for key, value in attributes.items() if key.endswith("}id")].pop()
        target = {link.get("Id"): link.attrib["Target"] for link in links}[link_id]
        content = archive.read(str(PurePosixPath("/xl", target)).lstrip("/"))
        for letters, row in _UNSAVED_FORMULA_XML.findall(content):
            column = sum((code - 64) * 26**power for power, code in enumerate(reversed(letters)))
            found.append((int(row) - 1, column - 1))
    return found


def _read_rows(
    book: Any, name: str, unsaved_formulas: list[tuple[int, int]], formatter: CellFormatter
) -> list[Row]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged_ranges = sheet.merged_cell_ranges
    except python_calamine.MergedCellsNotSupported:  # in OpenDocument files
        sheet, merged_ranges = book.get_sheet_by_name(name, load_merged_cells=False), []
    top, left = sheet.start or (0, 0)
    grid = [list(map(formatter, row)) for row in sheet.to_python(preserve_errors=True)]
    for row, column in unsaved_formulas:
        if 0 <= row - top < len(grid) and 0 <= column - left < sheet.width:
            grid[row - top][column - left] = _UNSAVED_FORMULA
    # A cell merged down a column stands for each of its rows, as in pandas' two-level index.
    for (first_row, column), (last_row, last_column) in merged_ranges:
        if column == last_column and first_row >= top and 0 <= column - left < sheet.width:
            merged_rows = grid[first_row - top : last_row - top + 1]
            for merged_row in merged_rows:
                merged_row[column - left] = merged_rows[0][column - left]
    # In a sheet of one column, an empty cell between others is a missing value.
    rows = enumerate(grid, top + 1)
    return [(line, row) for line, row in rows if sheet.width == 1 or not is_blank_row(row)]


def _has_headings(rows: list[Row], options: InputOptions) -> bool:
    named = set(map(aliases.slugify_name, options.named_columns))
    return any(
        sum(aliases.is_known_heading(c) or aliases.slugify_name(c) in named for c in row if c) > 1
        for _, row in rows[:MAX_TITLE_ROWS]
    )
