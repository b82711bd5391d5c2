"""Distributes the unused height at the bottom of a page as working space.

An exercise that does not fit moves to the next page whole. The height that it leaves is shared
among the questions of the page, by offsetting the laid-out rows instead of laying them out again.
"""

import re
from collections import Counter
from collections.abc import Callable

from fourfold.render.weasyprint_adapter import Document, Page, find_movable_blocks

_UNBREAKABLE_EXERCISE_ID = re.compile(r"exercise-(?!1$)\d+")  # the first may always be split
_MOVABLE_ROWS_CSS = ".row { transform: translate(0, 0); }"
_PIXELS_PER_MM = 96 / 25.4
_MAX_PIXELS_PER_WEIGHT = 24 * _PIXELS_PER_MM
_MAX_PIXELS_PER_WEIGHT_ON_LAST_PAGE = 10 * _PIXELS_PER_MM
# The relative amount of space after a row, by the row's CSS classes.
_WEIGHTS = frozendict(
    {"working": 1, "number-ask": 2, "grid-ask": 1, "choice-ask": 0.4, "exercise-end": 1}
)


def layout_with_working_space(layout: Callable[[str], Document]) -> Document:
    """Return the document from `layout(extra_css)` with each page's unused height distributed."""
    document = layout(_MOVABLE_ROWS_CSS)
    # An exercise that is split in any case gains nothing by starting on a new page.
    page_counts = Counter(anchor for page in document.pages for anchor in page.anchors)
    if break_rules := "".join(
        f"#{anchor} {{break-inside: auto}}"
        for anchor, page_count in page_counts.items()
        if page_count > 1 and _UNBREAKABLE_EXERCISE_ID.fullmatch(anchor)
    ):
        document = layout(_MOVABLE_ROWS_CSS + break_rules)
    for page in document.pages[:-1]:
        _distribute_space(page, _MAX_PIXELS_PER_WEIGHT)
    _distribute_space(document.pages[-1], _MAX_PIXELS_PER_WEIGHT_ON_LAST_PAGE)
    return document


def _distribute_space(page: Page, max_pixels_per_weight: float) -> None:
    """Offset the rows of `page` so that each is followed by space in proportion to its weight."""
    rows = find_movable_blocks(page, "row")
    weights = [sum(_WEIGHTS.get(name, 0) for name in row.classes) for row in rows]
    if not any(weights):
        return
    pixels_per_weight = min(max(0, rows[-1].space_below) / sum(weights), max_pixels_per_weight)
    offset = 0.0
    for row, weight in zip(rows, weights, strict=True):
        row.set_vertical_offset(offset)
        offset += pixels_per_weight * weight
