"""The cells of a matrix file: the class of each row and column, and which axis is the truth."""

import re
from dataclasses import dataclass, replace

from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases, cells
from fourfold.inputs.limits import MAX_CLASSES
from fourfold.inputs.options import InputOptions
from fourfold.inputs.readers.array_table import format_cell
from fourfold.inputs.readers.delimited import find_separator, read_delimited_rows
from fourfold.inputs.readers.header import (
    MAX_TITLE_ROWS,
    get_filled_width,
    is_blank_row,
    is_rule_row,
)
from fourfold.inputs.readers.row_table import Row
from fourfold.inputs.sources import SourceOpener, open_text
lazy from fourfold.inputs.readers.json_file import load_json
lazy from fourfold.inputs.readers.numpy_file import load_arrays
lazy from fourfold.inputs.readers.workbook import read_sheet

TOTAL_HEADING = re.compile(r"(?:grand |row |column )?totals?|sum|all|__all__|support|Σ", re.I)
SHAPE_ADVICE = "Give a row and a column of numbers for each class, with or without headings."


@dataclass(frozen=True)
class MatrixGrid:
    file: str
    row_labels: list[str]
    column_labels: list[str]
    body: list[Row]
    # What the headings say, if anything, about whether rows are the actual classes.
    rows_are_actual: frozenset[bool] = frozenset()
    has_row_headings: bool = True
    has_column_headings: bool = True


def read_grid(opener: SourceOpener, argument: str, options: InputOptions) -> MatrixGrid:
    """Return the matrix in the file `argument`, with its headings taken off."""
    rows, file = _read_cells(opener, argument, options)
    width = max(len(row) for _, row in rows)
    top = next((index for index, (_, row) in enumerate(rows) if _fills_width(row, width)), 0)
    header, body = rows[top][1], rows[top + 1 :]
    if len(header) == width == len(body) + 1 and _are_numbers(header):
        labels = list(options.labels) or [str(index) for index in range(width)]
        if len(labels) != width:
            cause = (
                t"{Option('labels')} lists {len(labels):,} classes, and the matrix has {width:,}."
            )
            raise FourfoldError(cause, "List one for each row, in order.", file)
        return MatrixGrid(file, labels, labels, rows[top:], frozenset(), False, False)
    grid = _split_row_headings(file, [""] * (width - len(header)) + header, body)
    row_labels, row_words = _strip_axis_words(grid.row_labels)
    column_labels, column_words = _strip_axis_words(grid.column_labels)
    titles = [cell for _, row in rows[:top] for cell in row[1:] if cell]
    votes = grid.rows_are_actual | _collect_votes(row_words, [*column_words, *titles])
    return replace(grid, row_labels=row_labels, column_labels=column_labels, rows_are_actual=votes)


def _read_cells(
    opener: SourceOpener, argument: str, options: InputOptions
) -> tuple[list[Row], str]:
    """Return the non-blank rows of the file `argument` without margins, and the file's name."""
    local, *others = opener.list_files(argument)
    file, rows = local.file, list[Row]()
    if others or local.format == "parquet":
        raise FourfoldError("a matrix is one CSV, xlsx, JSON or .npy file.", SHAPE_ADVICE, argument)
    if local.format == "text":
        text = open_text(local, options)
        rows = list(read_delimited_rows(text, find_separator(text)))
    elif local.format == "workbook":
        rows = read_sheet(local.path, file, options).rows
    elif local.format != "empty":
        if local.format == "json":
            arrays = [load_json(open_text(local, options))]
        else:
            arrays = [array.tolist() for array in load_arrays(local.path, file, options).values()]
        if len(arrays) == 1 and isinstance(arrays[0], list):
            rows = [(0, list(map(format_cell, row))) for row in arrays[0] if isinstance(row, list)]
    rows = [(line, list(map(cells.clean_text, row))) for line, row in rows]
    if rows and "".join(rows[0][1]).startswith("[["):  # as NumPy prints it
        rows = [(line, re.findall(r"[^][\s,]+", " ".join(row))) for line, row in rows]
    rows = [(line, row) for line, row in rows if not (is_blank_row(row) or is_rule_row(row))]
    width = max((get_filled_width(row) for _, row in rows), default=0)
    if len(rows) < 2 or width < 2:
        raise FourfoldError("there is no matrix here.", SHAPE_ADVICE, file)
    if max(len(rows) - MAX_TITLE_ROWS, width - 3) > MAX_CLASSES:
        cause = f"the matrix is past the limit of {MAX_CLASSES:,} classes."
        raise FourfoldError(cause, t"For a row for each case, leave out {Option('matrix')}.", file)
    margin = min(next(index for index, cell in enumerate(row) if cell) for _, row in rows)
    return [(line, row[margin:width]) for line, row in rows], file


def _are_numbers(texts: list[str]) -> bool:
    return all(cells.is_number(text) or cells.parse_count(text) is not None for text in texts)


def _split_row_headings(file: str, header: list[str], body: list[Row]) -> MatrixGrid:
    """Return the grid under `header`, whose rows start with up to two cells of headings."""
    first_cells = [row[0] for _, row in body]
    has_corner = not header[0] or _parse_axis(header[0]) not in (None, _parse_axis(header[1]))
    if not has_corner and len(body) == len(header) and _are_numbers(first_cells):
        return MatrixGrid(file, _strip_axis_words(header)[0], header, body, has_row_headings=False)
    is_axis_column = "" in first_cells and all(
        not c or _parse_axis(c) is not None for c in first_cells
    )
    stub = 2 if len(header) > 3 and (is_axis_column or not header[1]) else 1
    row_word, *column_words = re.split(r"\\+|/|\||\bvs\b", " ".join(header[:stub]), maxsplit=1)
    # pandas names the columns in the corner, and the rows on a line of their own.
    if body and is_blank_row(body[0][1][1:]) and _parse_axis(first_cells[0]) is not None:
        row_word, column_words, body = first_cells[0], [row_word], body[1:]
    labels = ["".join(row[stub - 1 : stub]) for _, row in body]
    votes = _collect_votes([row_word, *(first_cells if stub == 2 else ())], column_words)
    return MatrixGrid(
        file, labels, header[stub:], [(line, row[stub:]) for line, row in body], votes
    )


def _parse_axis(text: str) -> bool | None:
    """Return True if `text` announces the actual classes, False for predicted ones, else None."""
    kinds = aliases.parse_name(text).kinds
    is_actual = "truth" in kinds or aliases.slugify_name(text) in ("target", "label")
    is_predicted = "prediction" in kinds or "classified" in aliases.split_words(text)
    return is_actual if is_actual != is_predicted else None


def _fills_width(row: list[str], width: int) -> bool:
    """Return whether `row` reaches the right edge, unlike a title or a heading over the columns."""
    last = row[-2:] if width > 2 else row[-1:]
    is_merged = len(set(last)) < len(last) and _parse_axis(row[-1]) is not None
    return len(row) >= max(2, width - 1) and all(last) and not is_merged


def _collect_votes(row_words: list[str], column_words: list[str]) -> frozenset[bool]:
    """Return what the words beside the rows and above the columns say: are the rows actual?"""
    rows, columns = set(map(_parse_axis, row_words)), set(map(_parse_axis, column_words))
    return frozenset(
        [*(v for v in rows if v is not None), *(not v for v in columns if v is not None)]
    )


def _strip_axis_words(headings: list[str]) -> tuple[list[str], list[str]]:
    """Return the classes in 'Actual cat' and 'Actual dog', and the pattern around them."""
    affixes = {h: dict(aliases.iter_affixes(h)) for h in headings if not TOTAL_HEADING.fullmatch(h)}
    for pattern in next(iter(affixes.values()), ()):
        if _parse_axis(pattern) is not None and all(pattern in parts for parts in affixes.values()):
            labels = [affixes[h][pattern].lstrip(":= ") if h in affixes else h for h in headings]
            return labels, [pattern]
    return headings, []
