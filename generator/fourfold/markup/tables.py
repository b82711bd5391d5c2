"""Splitting the rows of a pipe table."""

import re

from fourfold.markup.syntax import OPAQUE_SPAN

MAX_COLUMNS = 200
_DELIMITER_CELL = re.compile(r":?-+:?")
_BAR = re.compile(r"\\.|(?P<bar>\|)")
_BAR_OUTSIDE_SPANS = re.compile(rf"{OPAQUE_SPAN}|(?P<bar>\|)")
_ALIGNMENTS = frozendict({"::": "center", "-:": "right", ":-": "left"})


def parse_alignments(line: str) -> list[str]:
    """Return each column's alignment, or [] if `line` is not a table's delimiter row."""
    delimiters = _split_row(line, _BAR) if "|" in line else []
    if len(delimiters) > MAX_COLUMNS or not all(map(_DELIMITER_CELL.fullmatch, delimiters)):
        return []
    return [_ALIGNMENTS.get(cell[0] + cell[-1], "") for cell in delimiters]


def split_cells(line: str, column_count: int) -> list[str]:
    """Return the cells of a row. A bar in math or code splits only if `column_count` needs it."""
    cells = _split_row(line, _BAR)
    if len(cells) > column_count or "[[" in line:
        cells = _split_row(line, _BAR_OUTSIDE_SPANS)
    return [cell.replace("\\|", "|") for cell in cells]


def _split_row(line: str, pattern: re.Pattern[str]) -> list[str]:
    """Split `line` at each match of the group `bar` in `pattern`."""
    line = line.strip().removeprefix("|")
    bars = [match.start() for match in pattern.finditer(line) if match["bar"]]
    ends = bars if bars and bars[-1] == len(line) - 1 else [*bars, len(line)]
    return [line[start + 1 : end].strip() for start, end in zip([-1, *bars], ends, strict=False)]
