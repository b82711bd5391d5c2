"""Finding the header among the first rows of a CSV file or worksheet."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases, cells
from fourfold.inputs.options import InputOptions
from fourfold.inputs.readers.row_table import Row

MAX_TITLE_ROWS = 30
_HEAD_ROWS, _HEAD_CELLS = 200, 100_000
_NEVER_A_CLASS = ("label", "pred", "prediction", "score", "ytrue", "ypred")


@dataclass(frozen=True)
class Header:
    names: list[str]  # all "" if the table has no header row
    first_data_line: int
    title_row_count: int
    is_inferred_absent: bool = False


def is_blank_row(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def is_rule_row(row: Sequence[str]) -> bool:
    """Return whether `row` is the line of dashes under a header in Markdown or a SQL shell."""
    return "---" in "".join(row) and not "".join(row).strip("-:+| ")


def is_never_a_class(name: str) -> bool:
    return aliases.slugify_name(name) in _NEVER_A_CLASS


def get_filled_width(row: Sequence[str]) -> int:
    """Return the number of cells in `row` up to its last non-blank one."""
    return next((index + 1 for index in reversed(range(len(row))) if row[index].strip()), 0)


def read_head(rows: Iterable[Row]) -> list[Row]:
    """Return the first non-blank rows of `rows`."""
    head: list[Row] = []
    cell_count = 0
    for line, row in islice((row for row in rows if not is_blank_row(row[1])), _HEAD_ROWS):
        head.append((line, row))
        if (cell_count := cell_count + len(row)) > _HEAD_CELLS:
            break
    return head


def find_header(head: list[Row], file: str, options: InputOptions) -> Header:
    """Return the column names and the first line of data, given the first rows `head`."""
    if not head:
        raise FourfoldError("the file is empty.", "Check the step that wrote it.", file)
    start, is_header = _find_first_row(head, file, options)
    line, names = head[start]
    if not is_header:
        return Header([""] * get_filled_width(names), line, start, options.header_row is None)
    rule_lines = [number for number, row in head[start + 1 : start + 2] if is_rule_row(row)]
    body = [row for _, row in head[start + 1 + len(rule_lines) :]]
    if _has_unheaded_row_names(names, body):
        names = ["", *names]
    width = max([get_filled_width(names), *(min(get_filled_width(r), len(names)) for r in body)])
    return Header(names[:width], max([line, *rule_lines]) + 1, start)


def _find_first_row(head: list[Row], file: str, options: InputOptions) -> tuple[int, bool]:
    """Return the index in `head` of the table's first row, and whether that is a header."""
    if options.header_row:
        for index, (line, _) in enumerate(head):
            if line == options.header_row:
                return index, True
        raise FourfoldError(
            f"there is no header on line {options.header_row}.",
            t"Give {Option('header_row')} the line that names the columns, or 0 if none does.",
            file,
        )
    if options.header_row == 0:
        return 0, False
    rows = [row for _, row in head]
    width = Counter(map(get_filled_width, rows[len(rows) // 2 :])).most_common(1)[0][0]
    starts = [i for i, row in enumerate(rows[:MAX_TITLE_ROWS]) if _can_start_table(row, width)]
    named = {aliases.slugify_name(name) for name in options.named_columns if not name.isdigit()}
    heading_count, _, negated_index = max(
        (_count_headings(index, rows, named), not rows[index][0].startswith("#"), -index)
        for index in starts or [0]
    )
    if heading_count:
        return -negated_index, True
    wide = [index for index in starts if 2 * get_filled_width(rows[index]) > width]
    first = (wide or starts or [0])[0]
    return first, _is_header(rows[first], rows[first + 1 :])


def _count_headings(index: int, rows: list[list[str]], named: set[str]) -> int:
    """Count the cells of `rows[index]` that are known column names and not classes like 'real'."""
    row = rows[index]
    # Alone on its line, a word that recurs is a class, such as 'real', or a repeated header.
    is_lone_word = len(row) == 1 and not is_never_a_class(row[0])
    others = [other for other in rows if other != row or (is_lone_word and other is not row)]
    headings = [
        cell.strip().casefold()
        for position, cell in enumerate(row)
        if cell.strip(" +-.0123456789") and len(cell) < 200
        if aliases.slugify_name(cell) in named or aliases.is_known_heading(cell)
        if not any(other[position : position + 1] == [cell] for other in others[index:])
    ]
    has_decimals = any("." in cell and cells.is_number(cell) for cell in row[:50])
    return 0 if set(headings) == {"true"} or (has_decimals and len(headings) < 2) else len(headings)


def _can_start_table(row: Sequence[str], width: int) -> bool:
    """Return whether `row` could be the first of a table of `width` columns, and not a title."""
    filled_count = sum(1 for cell in row if cell.strip())
    if row[0].lstrip().startswith("#") and row[0].strip() != "#":
        return filled_count == width > 1 and aliases.is_known_heading(row[0])
    return filled_count > 1 or width == 1 or (width == 2 and not row[0].strip())


def _recurs_below(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Return whether a cell of `row` is also a value of its column in `body`."""
    for index, cell in enumerate(row[:50]):
        column = [other[index] for other in body if index < len(other)]
        # Class 0 may head probabilities, some of which are 0.
        heads_scores = cells.is_number(cell) and cells.has_fractions(column)
        if cell.strip().casefold() == "false" or (cell and cell in column and not heads_scores):
            return True
    return False


def _is_header(row: list[str], body: list[list[str]]) -> bool:
    """Return whether `row`, which holds no known heading, names the columns of `body`."""
    texts = [cell.strip() for cell in row[: get_filled_width(row)]]
    if not texts[0]:
        return True
    is_body_numeric = all(
        cells.is_number(cell) or cells.is_missing(cell) or cells.parse_list(cell) is not None
        for other in body[:20]
        for cell in other[:20]
    )
    if texts == [str(index) for index in range(len(texts))]:  # as pandas numbers its columns
        has_decimals = all("." in "".join(other) for other in body)
        return bool(body) and (not is_body_numeric or len(texts) > 2 or has_decimals)
    numbers = list(filter(cells.is_number, texts))
    if any("." in text for text in numbers):
        return False
    if all(text in numbers or cells.is_missing(text) for text in texts):
        return False
    if _recurs_below(row, body) or cells.parse_list(texts[0]) is not None:
        return False
    if len(texts) > 1 or is_body_numeric:
        return True
    return min(Counter(other[0] for other in body).values(), default=0) >= 5


def _has_unheaded_row_names(names: list[str], body: list[list[str]]) -> bool:
    """Return whether `body` starts with row names that have no heading, as R writes them."""
    return (
        len(body) > 2
        and all(len(row) == len(names) + 1 for row in body)
        and any(row[-1].strip() for row in body)
        and len({row[0] for row in body}) == len(body)
    )
