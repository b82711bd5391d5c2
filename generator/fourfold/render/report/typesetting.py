"""PDF layout: page one fitted to one page, and no large gap before a figure.

Lengths are CSS pixels. Pages are measured by their anchors, which report.html names
`end-of-summary` and `block-SECTION-INDEX`. An anchor's box is (left, top, right, bottom).
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from fourfold.figures.chart import Chart
from fourfold.render import weasyprint_adapter
from fourfold.render.bidi import isolate_rtl_in_markup
from fourfold.render.report.blocks import Figure, Paragraph, Table
from fourfold.render.report.document import Document, render_template
from fourfold.render.svg import render_svg_image
from fourfold.render.templating import get_environment

_PAGE_ONE_FONT_SCALES = (1, 0.92, 0.84, 0.74, 0.62, 0.5)  # tried in order until page one fits
# Free space on page one is divided among the uses of `fit.air` in report.html.
_PAGE_ONE_BOTTOM_SPACE, _PADDING_UNIT_COUNT, _MAX_PADDING = 100, 42, 7
_MAX_GAP_FRACTION = 0.27  # of the page height, including the bottom margin
_PAGE_MARGIN, _FIGURE_MARGIN = 75, 28
_MIN_CHART_SCALE = 0.78  # chart labels are then 6.6 points
_MIN_LAST_PAGE_FRACTION = 0.25  # below this, a tighter layout is tried to save the page
_MAX_GAP_FIXES = 3  # each one repeats the layout
_PIXELS_PER_INCH = 96
_MARKUP_TEMPLATES = ("report/report.html", "report/blocks.html", "shared/grid.html")


def render_pdf(
    document: Document,
    chart_svgs: Mapping[Chart, str],
    record: bytes,
    templates: Path | None = None,
) -> bytes:
    """Return `document` as a PDF, with `record` attached as report.json."""
    css = get_environment(templates).get_template("report/style.css").render(report=document.report)

    def run_layout(document: Document, **fit: float) -> tuple[str, Any]:
        """Return the HTML of `document` with the template variable `fit`, and its layout."""
        html = render_template(
            document,
            lambda chart: render_svg_image(isolate_rtl_in_markup(chart_svgs[chart]), chart.alt),
            templates,
            web=False,
            fit=fit,
        )
        return html, weasyprint_adapter.layout_document(html, css)

    for font_scale in _PAGE_ONE_FONT_SCALES:
        first_page, *overflow = run_layout(document, size=font_scale, air=0, whole=False)[1].pages
        if not overflow:
            break
    summary_bottom = first_page.anchors.get("end-of-summary", (0, first_page.height))[1]
    free_height = max(0, first_page.height - _PAGE_ONE_BOTTOM_SPACE - summary_bottom)
    padding = min(_MAX_PADDING, free_height / _PADDING_UNIT_COUNT)
    fit = {"size": font_scale, "air": padding, "whole": True}
    html, layout = run_layout(document, **fit)
    for _ in range(_MAX_GAP_FIXES):
        if not (adjusted := _close_first_gap(document, layout.pages)):
            break
        document = adjusted
        html, layout = run_layout(document, **fit)
    if _measure_filled_fraction(layout.pages[-1]) < _MIN_LAST_PAGE_FRACTION:
        tight_html, tight_layout = run_layout(document, **fit, tight=True)
        if len(tight_layout.pages) < len(layout.pages):
            html, layout = tight_html, tight_layout
    # `verify` needs the images as files, to render the pages again.
    images = {
        f"{asset.role}-{asset.name}": asset.content
        for asset in document.report.assets
        if asset.role != "css"
    }
    # Only the bundled templates have been validated.
    has_own_markup = templates is not None and any(
        (templates / name).exists() for name in _MARKUP_TEMPLATES
    )
    return weasyprint_adapter.write_pdf(
        layout, html, {"report.json": record, **images}, declares_conformance=not has_own_markup
    )


def _measure_filled_fraction(page: Any) -> float:
    """Return the bottom of the last block on `page`, as a fraction of the page height."""
    bottoms = (box[3] for name, box in page.anchors.items() if name.startswith("block-"))
    return float(max(bottoms, default=page.height) / page.height)


def _close_first_gap(document: Document, pages: Sequence[Any]) -> Document | None:
    """Return `document` with the first large gap before a figure filled, or None if none can be.

    The figure is scaled down to fit the gap, or else a later block of its section is moved up.
    """
    boxes = {name: box for page in reversed(pages) for name, box in page.anchors.items()}
    for page, next_page in pairwise(pages[1:]):
        anchor = next((name for name in next_page.anchors if name.startswith("block-")), None)
        filled_fraction = _measure_filled_fraction(page)
        if not anchor or filled_fraction > 1 - _MAX_GAP_FRACTION:
            continue
        section_index, figure_index = map(int, anchor.split("-")[1:])
        blocks = list(document.sections[section_index].blocks)
        if not isinstance(figure := blocks[figure_index], Figure):
            continue
        gap_height = page.height * (1 - filled_fraction) - _PAGE_MARGIN - _FIGURE_MARGIN
        scale = _compute_chart_scale(figure, boxes[anchor][3] - _PAGE_MARGIN - gap_height)
        movable_indexes = [
            index
            for index, block in enumerate(blocks[figure_index + 1 :], figure_index + 1)
            if isinstance(block, Table | Paragraph)
            or (
                isinstance(block, Figure)
                and _get_box_height(boxes[f"block-{section_index}-{index}"]) < gap_height
            )
        ]
        if scale >= _MIN_CHART_SCALE:
            blocks[figure_index] = replace(figure, scale=scale)
        elif movable_indexes:
            blocks.insert(figure_index, blocks.pop(movable_indexes[0]))
        else:
            continue
        sections = list(document.sections)
        sections[section_index] = replace(sections[section_index], blocks=blocks)
        return replace(document, sections=sections)
    return None


def _get_box_height(box: Sequence[float]) -> float:
    return box[3] - box[1]


def _compute_chart_scale(figure: Figure, excess_height: float) -> float:
    """Return the scale that shortens the charts of `figure` by `excess_height`, or 0 if none."""
    heights = [chart.size[1] * _PIXELS_PER_INCH for chart in figure.charts]
    if not heights or figure.scale < 1 or excess_height <= 0:
        return 0
    return round(1 - excess_height / max(heights), 2)
