"""The building blocks of a section. Templates read their attributes and compute nothing."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from markupsafe import Markup

from fourfold.figures.chart import Chart
from fourfold.formatting import format_count
from fourfold.metrics.intervals import Estimate

_MAX_NOTES = 5
_MAX_UNBROKEN_LENGTH = 16  # characters
_PHONE_WIDTH, _BAR_WIDTH = 52, 8  # characters


@dataclass(frozen=True)
class Value:
    """A table cell with a formatted estimate, and a footnote if it lacks a value or interval."""

    kind: ClassVar[str] = "value"
    text: str
    interval: str = ""
    note: str = ""
    outcome: str = ""  # of the test of a difference: better or worse


@dataclass(frozen=True)
class Bar:
    """A table cell that plots an estimate. Positions are percentages of the column's width."""

    kind: ClassVar[str] = "bar"
    value: float | None
    low: float | None
    high: float | None
    reference: float | None
    hollow: bool


@dataclass(frozen=True)
class Scale:
    """The header of a column of `Bar`s: the axis of a forest plot."""

    kind: ClassVar[str] = "scale"
    low: float = 0
    high: float = 1
    reference: float | None = None

    @classmethod
    def from_estimates(cls, estimates: Iterable[Estimate], reference: float | None) -> Scale:
        """Return the narrowest scale with round ends that contains all intervals of `estimates`."""
        values = [
            value
            for estimate in estimates
            for value in (estimate.low, estimate.value, estimate.high)
            if value is not None
        ]
        low, high = min(values, default=0), max(values, default=1)
        ticks_per_unit = 10 ** max(1, -math.floor(math.log10(high - low))) if low < high else 10
        low = math.floor(low * ticks_per_unit) / ticks_per_unit
        high = math.ceil(high * ticks_per_unit) / ticks_per_unit
        return cls(low, high, reference) if low < high else cls(reference=reference)

    def _get_position(self, value: float) -> float:
        """Return `value` as a percentage of the axis, clamped to its ends."""
        return round(100 * min(1, max(0, (value - self.low) / (self.high - self.low))), 1)

    def build_bar(self, estimate: Estimate, hollow: bool = False) -> Bar:
        """Return the cell that plots `estimate` on this scale."""
        value, low, high, reference = (
            None if number is None else self._get_position(number)
            for number in (estimate.value, estimate.low, estimate.high, self.reference)
        )
        return Bar(value, low, high, reference, hollow)


type Cell = str | Value | Bar


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]  # the first is the row header
    style: str = ""  # a CSS class: chosen, failed or total


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar[str] = "paragraph"
    text: str
    lead: str = ""  # a run-in heading


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    caption: str
    head: Sequence[str | Scale]
    rows: Sequence[Row]
    text_columns: Sequence[int] = ()  # indexes of the non-numeric columns, besides the first
    style: str = ""  # CSS classes
    note: str = ""  # shown below it, before the footnotes of its cells

    @property
    def is_wide(self) -> bool:
        """Whether the columns, with their text wrapped, need more width than a phone has."""
        rows = [self.head, *(row.cells for row in self.rows)] if self.head else []
        widths = (max(map(_measure_min_width, column)) + 2 for column in zip(*rows, strict=False))
        return len(self.head) > 3 and sum(widths) > _PHONE_WIDTH

    @property
    def flush_left(self) -> set[int]:
        """The indexes of the left-aligned columns: text, and estimates with intervals."""
        interval_columns = (
            index
            for row in self.rows
            for index, cell in enumerate(row.cells)
            if isinstance(cell, Value) and cell.interval
        )
        return {0, *self.text_columns, *interval_columns}

    @property
    def notes(self) -> list[str]:
        """The distinct footnotes of the cells, truncated to `_MAX_NOTES`."""
        cells = (cell for row in self.rows for cell in row.cells if isinstance(cell, Value))
        notes = list(dict.fromkeys(cell.note for cell in cells if cell.note))
        if omitted := notes[_MAX_NOTES:]:
            notes[_MAX_NOTES:] = [f"report.json has {format_count(len(omitted), 'more reason')}."]
        return [self.note, *notes] if self.note else notes


def _measure_min_width(cell: Cell | Scale) -> int:
    """Return the width of the longest part of `cell` that cannot wrap, in characters."""
    if isinstance(cell, str):
        text = cell.striptags() if isinstance(cell, Markup) else cell
        return min(_MAX_UNBROKEN_LENGTH, max(map(len, text.split()), default=0))
    return max(len(cell.text), len(cell.interval) + 1) if isinstance(cell, Value) else _BAR_WIDTH


class DeferredMarkup:
    """Markup that is rendered later, by `render(templates=...)`, with a project's templates."""

    def __init__(self, render: Callable[..., Markup]) -> None:
        self.render = cache(render)  # a PDF is laid out several times


@dataclass(frozen=True)
class Figure:
    kind: ClassVar[str] = "figure"
    caption: str
    panels: Sequence[Chart | DeferredMarkup]  # side by side where they fit
    scale: float = 1  # applied to its charts in print

    @property
    def charts(self) -> list[Chart]:
        return [panel for panel in self.panels if not isinstance(panel, DeferredMarkup)]


@dataclass(frozen=True)
class Html:
    kind: ClassVar[str] = "html"
    markup: Markup


@dataclass(frozen=True)
class Explorer:
    """The interactive threshold explorer, which the PDF omits."""

    kind: ClassVar[str] = "explorer"
    content: DeferredMarkup


type Block = Paragraph | Table | Figure | Html | Explorer


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    key: str = "authored"  # that of its `SectionSpec`, if it is built in
    label: str = ""  # its number, or the letter of an appendix
    is_appendix: bool = False


def allow_word_breaks(text: str) -> str:
    """Return `text`, marked to wrap anywhere if a long word would make its table overflow."""
    if isinstance(text, Markup) or max(map(len, text.split()), default=0) <= _MAX_UNBROKEN_LENGTH:
        return text
    return Markup('<span class="long">{}</span>').format(text)
