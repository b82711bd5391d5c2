"""Reduces the font size of tables that are wider than the page."""

import re
from collections.abc import Callable
from itertools import count

from fourfold.render.weasyprint_adapter import Document, find_overflowing_tables

_MAX_PASSES = 4  # borders keep their width, so one reduction may not be enough
_TARGET_WIDTH_RATIO = 0.98


def add_table_ids(html: str) -> str:
    """Return `html` with a distinct `data-table` attribute on each table."""
    table_ids = count()
    return re.sub(r"<table\b", lambda _: f'<table data-table="{next(table_ids)}"', html)


def wrap_with_table_fitting(layout: Callable[[str], Document]) -> Callable[[str], Document]:
    """Return a function like `layout(extra_css)` that repeats it until every table fits.

    `layout` must lay out HTML from `add_table_ids`.
    """
    font_sizes: dict[str, float] = {}

    def layout_and_fit(extra_css: str) -> Document:
        for _ in range(_MAX_PASSES):
            rules = (
                f'[data-table="{table_id}"] {{ font-size: {font_size:.2f}px !important; }}'
                for table_id, font_size in font_sizes.items()
            )
            document = layout(extra_css + "".join(rules))
            if not (reduced_sizes := _compute_reduced_font_sizes(document)):
                break
            font_sizes.update(reduced_sizes)
        return document

    return layout_and_fit


def _compute_reduced_font_sizes(document: Document) -> dict[str, float]:
    """Return the font size at which each overflowing table should fit, by its table id."""
    return {
        table_id: _TARGET_WIDTH_RATIO * table.available_width / table.width * table.font_size
        for table in find_overflowing_tables(document)
        if (table_id := table.attributes.get("data-table"))
    }
