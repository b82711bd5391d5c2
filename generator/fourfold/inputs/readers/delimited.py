"""CSV, TSV and similar text: the separator, and the raw rows."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases, cells
from fourfold.inputs.readers.row_table import Row

NO_SEPARATOR = "\x1f"  # stands for the separator of a file with one column
MIN_ENGINE_BYTES = 1_000_000  # Python reads less than this faster than DuckDB starts

_SEPARATORS = "\t;,|"
_SEPARATOR_DECLARATION = re.compile(r'"?sep=(.)"?[\s,;]*', re.I)
_TRIAL_LINES, _TRIAL_CHARACTERS = 60, 500_000
_MAX_CELL_LENGTH = 2**31 - 1
_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+(?:[eE][+-]?[0-9]+)?%?")


@dataclass(frozen=True)
class TextFile:
    path: Path
    file: str  # as the user typed it
    encoding: str

    @property
    def should_use_engine(self) -> bool:
        """Whether DuckDB can read the file, and would read it faster than Python."""
        is_utf8 = codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")
        return is_utf8 and self.path.stat().st_size >= MIN_ENGINE_BYTES

    def iter_lines(self) -> Iterator[str]:
        try:
            with self.path.open(encoding=self.encoding, newline="") as stream:
                if "\0" in (first := stream.readline()):
                    raise UnicodeError
                # Files that were concatenated each bring their own BOM.
                for line in chain([first], stream):
                    yield line.removeprefix("\ufeff")
        except UnicodeError:
            raise FourfoldError(
                f"the file is not {self.encoding} text.",
                t"Save it as UTF-8, or name its encoding, such as {Option('encoding', 'cp1252')} "
                t"or {Option('encoding', 'utf-16')}.",
                self.file,
            ) from None


def _create_reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(_MAX_CELL_LENGTH)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def read_delimited_rows(text: TextFile, separator: str) -> Iterator[Row]:
    """Yield each raw row of `text` with the number of the line that it starts on."""
    lines: Iterable[str] = text.iter_lines()
    if separator in (" ", NO_SEPARATOR):
        lines = (line.strip() + "\n" for line in lines)
    row_lines: list[str] = []  # the lines of the current row; "" marks the end of the file

    def record_lines() -> Iterator[str]:
        for line in lines:
            row_lines.append(line)
            yield line
        row_lines.append("")

    # Strict parsing would refuse a space after a closing quote, so open quotes are caught here.
    line_number = 1
    try:
        for row in _create_reader(record_lines(), separator):
            if len(row_lines) > 1 and (
                not row_lines[-1] or _spans_whole_rows(row, row_lines, separator)
            ):
                raise csv.Error
            if line_number == 1 and separator == " " and row[:1] == ["#"]:  # NumPy's header
                del row[0]
            if line_number > 1 or not _SEPARATOR_DECLARATION.fullmatch(separator.join(row)):
                yield line_number, row
            line_number += len(row_lines)
            row_lines.clear()
    except csv.Error:
        raise FourfoldError(
            "a quotation mark opens here and is not closed in this row.",
            'Close it, or write a quotation mark inside a value as "". The file may be cut short.',
            text.file,
            line_number,
        ) from None


def _spans_whole_rows(row: list[str], lines: list[str], separator: str) -> bool:
    """Return whether the multi-line `row` is really whole rows between two stray quotes."""
    if any(line.count(separator) != len(row) - 1 for line in lines):
        return False
    # A stray quote opens a cell, whereas a true closing quote ends one.
    escaped = re.escape(separator)
    opens_cell = re.search(rf'(?:^|{escaped})"[^"{escaped}\r\n]', lines[-1])
    return opens_cell is not None or (len(row) > 2 and len(lines) > 3)


def find_separator(text: TextFile) -> str:
    """Return the separator that splits the first lines of `text` most evenly."""
    lines: list[str] = []
    for line in islice(filter(str.strip, text.iter_lines()), _TRIAL_LINES):
        lines.append(line)
        if len(lines) > 5 and sum(map(len, lines)) > _TRIAL_CHARACTERS:
            break
    if lines and (declared := _SEPARATOR_DECLARATION.fullmatch(lines[0].rstrip("\r\n"))):
        return declared[1] if declared[1] != '"' else ","
    if _has_commas_inside_values(lines):
        return NO_SEPARATOR
    ratings = {separator: _rate_separator(lines, separator) for separator in _SEPARATORS}
    best = max(ratings, key=ratings.__getitem__)
    if ratings[best][1] > 0:
        return best
    rows = [line.split() for line in lines]
    # A word may start each line, unless the numbers are part of labels such as "class 1".
    start = any(len(row) > 2 or cells.has_fractions(row) for row in rows[1:2])
    is_numeric = all(cells.is_number(cell) for row in rows[1:] for cell in row[start:20])
    has_headings = bool(rows) and sum(map(aliases.is_known_heading, rows[0])) > 1
    is_even = len({len(row) for row in rows[1:]}) == 1 and len(rows[-1]) > 1
    return " " if is_even and (is_numeric or has_headings) else NO_SEPARATOR


def _has_commas_inside_values(lines: list[str]) -> bool:
    """Return whether `lines` are one column of values such as 0,25 or [1, 2]."""
    body = [line.strip() for line in lines[1:]]
    if not body or any(separator in lines[0] for separator in "\t;|"):
        return False
    if all(cells.parse_list(line) is not None and "],[" not in line for line in body):
        return True
    decimals = [line for line in body if _DECIMAL_COMMA.fullmatch(line)]
    if len(decimals) + sum(line.isdigit() for line in body) < len(body):
        return False
    if "," not in lines[0]:
        return True
    return bool(_DECIMAL_COMMA.fullmatch(lines[0].strip())) and any(
        re.fullmatch(r"0,[0-9]{4,}|-?[0-9]+,0[0-9]+", line) for line in decimals
    )


def _rate_separator(lines: list[str], separator: str) -> tuple[int, float]:
    """Return how many known headings `separator` yields, and the share of `lines` split alike."""
    try:
        rows = list(_create_reader(lines, separator))
    except csv.Error:
        return 0, 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    heading_count = max(
        (
            sum(len(cell) < 200 and aliases.is_known_heading(cell) for cell in row[:50])
            for row in rows[:10]
            if len(row) > 1
        ),
        default=0,
    )
    share = max(widths.values(), default=0) / max(1, len(rows))
    # In one column of label lists such as a|b, only some lines hold the separator.
    is_uneven = separator != "," and len({len(row) for row in rows[len(rows) // 2 :]}) > 1
    if heading_count < 2 and (share < 0.5 or (is_uneven and len(rows[0]) == 1)):
        return 0, 0
    return min(heading_count, 2), share
