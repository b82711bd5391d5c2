"""The data rows of a CSV file or worksheet, without titles, blank rows and totals."""

import re
from collections.abc import Callable, Iterator, Sequence

from fourfold.errors import FourfoldError
from fourfold.formatting import format_count
from fourfold.inputs import cells
from fourfold.inputs.readers.header import Header, is_blank_row, is_never_a_class
from fourfold.inputs.readers.row_table import Row, RowTable

_MAX_CACHED_VALUES = 10_000
_TOTAL_HEADING = re.compile(
    r"(?:grand |column |row )?(?:totals?|sum|mean|average|overall|accuracy)\b"
    r"(?: (?:of |no\. of |number of )?[a-z]+)?(?:[^a-z ].{0,19}| [^a-z].{0,18})?",
    re.I,
)


def is_totals_row(row: Sequence[str]) -> bool:
    """Return whether `row` is a word such as Total, followed only by numbers."""
    first, *others = [cell.strip() for cell in row if cell.strip()] or [""]
    is_numeric = all(cell == "-" or cells.is_number(cell) for cell in others)
    return bool(_TOTAL_HEADING.fullmatch(first)) and is_numeric


class GridTable(RowTable):
    """The table that `header` locates in the raw rows of `read_rows`."""

    def __init__(
        self, file: str, read_rows: Callable[[], Iterator[Row]], header: Header, estimated_rows: int
    ) -> None:
        super().__init__(file, header.names, read_rows, estimated_rows)
        self.header, self.is_header_inferred_absent = header, header.is_inferred_absent
        if header.title_row_count:
            titles = format_count(header.title_row_count, "title row")
            self.add_note(f"{titles} above the table skipped")
        if header.is_inferred_absent:
            self.add_note("no header row, so the first row is a case", affects_result=True)

    def iter_rows(self, keep_empty_rows: bool = False) -> Iterator[Row]:
        names, width = self.header.names, len(self.columns)
        # In a single column, 'spam' may head both spam and ham.
        can_repeat = any(names) and (width > 1 or is_never_a_class(names[0]))
        first_name = names[0].strip() if can_repeat else None
        # A lone "" is how a file of one column writes a missing value.
        empty_case = [""] * width if width == 1 or keep_empty_rows else None
        pending: list[Row] = []  # rows that are totals if no other row follows them
        first_values: set[str] = set()
        for line, row in super().iter_rows():
            first = row[0].strip() if row else ""
            if line < self.header.first_data_line:
                continue
            if not first and is_blank_row(row) and row != empty_case:
                continue
            if not first[:1].isdigit():
                if first == first_name and row[1:width] == names[1:]:
                    self.add_note("repeated header rows skipped")
                    continue
                if first not in first_values:
                    is_total = (not first or _TOTAL_HEADING.match(first)) and is_totals_row(row)
                    if is_total and not any(first == other[0].strip() for _, other in pending):
                        pending.append((line, row))
                        continue
                    if first and len(first_values) < _MAX_CACHED_VALUES:
                        first_values.add(first)
            if pending:
                yield from (self._fit_row(*earlier) for earlier in pending)
                first_values.update(filter(None, (earlier[0].strip() for _, earlier in pending)))
                pending.clear()
            yield (line, row) if len(row) == width else self._fit_row(line, row)
        if pending:
            totals = format_count(len(pending), "row")
            self.add_note(f"{totals} of totals below the table skipped", affects_result=True)

    def _fit_row(self, line: int, row: list[str]) -> Row:
        """Return `row` without trailing empty cells, or raise if its width is wrong."""
        width = len(self.columns)
        if len(row) >= width and is_blank_row(row[width:]):
            return line, row[:width]
        raise FourfoldError(
            f"this row has {format_count(len(row), 'cell')} where the table has "
            f"{format_count(width, 'column')}.",
            "Quote values that hold the separator, such as decimal commas."
            if len(row) > width
            else "Complete or remove the row. If it is the last, the file may have been cut short.",
            self.file,
            line,
        )
