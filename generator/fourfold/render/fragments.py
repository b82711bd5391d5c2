"""A course's Markdown, with its grids and figures, as HTML for the web, paper or an export."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import Literal, Protocol
from xml.etree.ElementTree import Element

from markupsafe import Markup, escape

from fourfold.course.model import (
    Embed,
    Exercise,
    Explorer,
    Grid,
    Layout,
    Page,
    RocCurve,
    RocFigure,
    RocPoint,
    Text,
)
from fourfold.diagnostics import Diagnostic
from fourfold.markup import Note, RenderedMarkdown, TrustedHtml, render_markdown
from fourfold.markup.elements import escape_ampersands, extract_text
from fourfold.markup.math import MathMode
from fourfold.markup.syntax import escape_markdown, format_heading_link
from fourfold.metrics.definitions import COUNT_METRICS, Cells
from fourfold.render.explorer import render_explorer
from fourfold.render.grid import CELL_NAMES, GridCell, get_display_order, render_grid
from fourfold.render.links import LinkReference, mark_deferred_links
from fourfold.render.svg import render_inline_svg, render_svg_image
from fourfold.translation import get_catalog, gettext
from fourfold.translation.catalog import Catalog

# These need NumPy, so the first page with a figure imports them.
lazy from fourfold.figures.canvas import render_png, render_svg
lazy from fourfold.figures.chart import Line, Point
lazy from fourfold.figures.roc import RocChart

type Target = Literal["web", "paper", "export"]

_MATH_MODES: frozendict[Target, MathMode] = frozendict(
    {"web": "mathml", "paper": "svg", "export": "tex"}
)
_GIVEN_VALUE = re.compile(r"(?<=[A-Z]) = (?=\d)")  # as in TP = 40
_CELL_DELIMITER = Markup("<cell>")


class ResourceResolver(Protocol):
    """Access to the project. A FourfoldError raised here becomes a problem at the link's line.

    `near` is the page on which `path` or `name` is written.
    """

    def resolve_link(self, reference: LinkReference) -> str: ...

    def resolve_image(self, path: str, near: str) -> str: ...

    def load_note(self, name: str, near: str) -> Page: ...


class FragmentRenderer:
    """Renders the texts of one page, keeping their ids distinct and gathering their problems.

    On paper and in exports nothing folds, and figures are images in data: addresses.
    """

    def __init__(
        self,
        page: str,
        resolver: ResourceResolver,
        target: Target,
        layout: Layout,
        *,
        solutions: bool = True,
        id_prefix: str = "",
        reserved_ids: Iterable[str] = (),
        templates: Path | None = None,
    ) -> None:
        self.page, self.resolver, self.target, self.layout = page, resolver, target, layout
        self.problems: list[Diagnostic] = []
        self.anchors: dict[str, str] = {}  # the id that each anchor, as an author names it, got
        self._solutions, self._id_prefix, self._ids = solutions, id_prefix, set(reserved_ids)
        self._templates, self._prefix_count = templates, 0

    def render_block(self, text: Text, heading_shift: int = 0) -> Markup:
        """Return `text` as block-level HTML, with headings `heading_shift` levels lower."""
        return Markup(self.render_text(text, heading_shift=heading_shift, with_text=False).html)

    def render_inline(self, text: Text) -> Markup:
        """Return `text` as inline HTML."""
        return Markup(self.render_text(text, inline=True).html)

    def render_text(
        self, text: Text, inline: bool = False, heading_shift: int = 0, with_text: bool = True
    ) -> RenderedMarkdown:
        """Render `text`, and record its anchors and problems. See `render_markdown`."""
        embeds = self.render_embeds(text)

        def render_with_prefix(id_prefix: str) -> RenderedMarkdown:
            return render_markdown(
                text.markdown,
                math=_MATH_MODES[self.target],
                resolver=_TextLinkResolver(self, self.page, text),
                embeds=embeds,
                id_prefix=id_prefix,
                inline=inline,
                solutions=self._solutions and text.solutions,
                heading_shift=heading_shift,
                unfolded=self.target != "web",
                with_text=with_text,
                transform=_adapt_to_paper if self.target == "paper" else mark_deferred_links,
            )

        rendered = render_with_prefix(prefix := self._id_prefix)
        if not self._ids.isdisjoint(rendered.anchors):
            rendered = render_with_prefix(prefix := f"{self._create_id_prefix()}-")
        self._ids |= rendered.anchors
        for anchor in sorted(rendered.anchors):
            self.anchors.setdefault(anchor.removeprefix(prefix), anchor)
        for problem in rendered.problems:
            line = text.source_line(problem.line)
            self.problems.append(replace(problem, file=self.page, line=line))
        return rendered

    def render_embeds(self, text: Text) -> list[TrustedHtml]:
        """Return the HTML and search text of each of `text.embeds`."""
        return [
            TrustedHtml(str(self.render_embed(embed)), _get_search_text(embed))
            for embed in text.embeds
        ]

    def render_embed(self, embed: Embed) -> Markup:
        """Return a grid, or a figure or threshold explorer with its caption."""
        if isinstance(embed, Grid):
            return self.render_grid(embed)
        if isinstance(embed, RocFigure):
            drawing = self.render_figure(embed)
        elif self.target == "web":
            drawing = self._render_explorer(embed)
        else:
            drawing = self._render_static_explorer(embed)
        caption = embed.caption and Markup("<figcaption>{}</figcaption>").format(embed.caption)
        return Markup("<figure>{}{}</figure>").format(drawing, caption)

    def render_grid(self, grid: Grid, content: Callable[[int, int], str] | None = None) -> Markup:
        """Return `grid`. `content(actual, predicted)` replaces its cells, as with input boxes."""
        content = content or (lambda actual, predicted: grid.cells[actual][predicted])
        layout = grid.layout or self.layout
        if self._templates:  # an author's template may inspect each cell's text
            return _render_grid_table(grid, layout, content, self._templates)
        first, cells = _render_grid_frame(replace(grid, cells=()), layout, get_catalog())
        parts = (f"{escape(content(actual, predicted))}{tail}" for actual, predicted, tail in cells)
        return Markup(first + "".join(parts))

    def render_figure(self, figure: RocFigure) -> Markup:
        """Return `figure` as inline SVG for the web, or else as an image."""
        chart = _create_roc_chart(figure)
        if self.target == "web":
            return render_inline_svg(
                _render_cached_svg(chart, get_catalog()), chart.alt, self._create_id_prefix()
            )
        if self.target == "paper":
            return render_svg_image(_render_cached_svg(chart, get_catalog()), chart.alt)
        return Markup('<img src="data:image/png;base64,{}" alt="{}" width="360">').format(
            b64encode(_render_cached_png(chart, get_catalog())).decode(), chart.alt
        )

    def _create_id_prefix(self) -> str:
        """Return a prefix for ids that no other text or figure of the page has."""
        self._prefix_count += 1
        return f"{self._id_prefix}ff{self._prefix_count}"

    def _render_explorer(self, embed: Explorer) -> Markup:
        return render_explorer(
            list(zip(embed.thresholds, map(Cells._make, embed.cells), strict=True)),
            embed.start,
            positive=embed.labels[0],
            negative=embed.labels[1],
            costs=embed.costs,
            layout=self.layout,
            id_prefix=self._create_id_prefix(),
            templates=self._templates,
            number_format=embed.number_format,
        )

    def _render_static_explorer(self, embed: Explorer) -> Markup:
        """Return the grid at the starting threshold, and that point on the ROC curve."""
        localize = embed.number_format.localize
        tp, fn, fp, tn = (localize(f"{count:,}") for count in embed.cells[embed.start])
        threshold = embed.thresholds[embed.start]
        label = gettext("No one flagged")
        if threshold is not None:
            threshold_text = localize(f"{threshold:g}")
            label = gettext("Threshold {threshold}", threshold=threshold_text)
        grid = self.render_grid(
            Grid(embed.labels, ((tp, fn), (fp, tn)), 0, names=True, caption=label)
        )
        rates = [
            [COUNT_METRICS[key].compute_exact(Cells(*cells)) for cells in embed.cells]
            for key in ("fpr", "recall")
        ]
        x, y = (tuple(float(rate) for rate in axis if rate is not None) for axis in rates)
        if not (x and y):
            return grid
        start = RocPoint(label, x[embed.start], y[embed.start], chosen=True)
        figure = RocFigure((RocCurve("", x, y),), (start,), number_format=embed.number_format)
        return grid + self.render_figure(figure)


@dataclass(frozen=True)
class _TextLinkResolver:
    """The markup package's LinkResolver for `text`, or for a note at `near` that it embeds."""

    fragments: FragmentRenderer
    near: str
    text: Text

    def resolve_link(self, path: str, anchor: str, line: int) -> str:
        page, line = self.fragments.page, self.text.source_line(line)
        reference = LinkReference(page, line, self.near, path, anchor)
        return self.fragments.resolver.resolve_link(reference)

    def resolve_image(self, path: str) -> str:
        return self.fragments.resolver.resolve_image(path, self.near)

    def load_note(self, name: str) -> Note:
        """Return the note's prose, with a link in place of each public exercise."""
        page = self.fragments.resolver.load_note(name, self.near)
        parts, embeds = [], []
        for block in page.blocks:
            if isinstance(block, Text):
                parts.append(block.markdown)
                embeds += self.fragments.render_embeds(block)
            elif isinstance(block, Exercise) and not block.exam_only:
                label = escape_markdown(gettext("Exercise {number}", number=block.number))
                parts.append(format_heading_link(block.depth, block.id, label))
        return Note(
            page.path, "\n\n".join(parts), replace(self, near=page.path), embeds, page.solutions
        )


def _adapt_to_paper(root: Element) -> None:
    """Print each web link's address after it, and keep a value such as TP = 40 on one line."""
    for parent in [*root.iter()]:
        for index, link in reversed([*enumerate(parent)]):
            href = link.get("href", "")
            scheme, _, location = href.partition("://")
            text = escape_ampersands(extract_text(link)) if location else ""
            if scheme in ("http", "https") and location.rstrip("/") not in text:
                address = Element("span", {"class": "address"})
                address.text, address.tail, link.tail = f"({href})", link.tail, " "
                parent.insert(index + 1, address)
    for element in root.iter():
        element.text = element.text and _GIVEN_VALUE.sub("\xa0=\xa0", element.text)
        element.tail = element.tail and _GIVEN_VALUE.sub("\xa0=\xa0", element.tail)
    mark_deferred_links(root)


def _get_search_text(embed: Embed) -> str:
    """Return the words by which search finds `embed`: its caption and its labels."""
    if isinstance(embed, RocFigure):
        return embed.caption
    axes = embed.axes if isinstance(embed, Grid) else None
    axis_words = (axes.rows, axes.columns, *axes.column_labels) if axes else ()
    return " ".join((embed.caption, *embed.labels, *axis_words))


def _render_grid_table(
    grid: Grid, layout: Layout, content: Callable[[int, int], str], templates: Path | None = None
) -> Markup:
    """Return `grid` as HTML, with `content(actual, predicted)` in each cell."""

    def create_cell(actual: int, predicted: int) -> GridCell:
        name = CELL_NAMES[actual == grid.positive, predicted == grid.positive]
        return GridCell(
            content(actual, predicted),
            gettext(name) if grid.names and grid.positive is not None else "",
            red=grid.red and name == "TP",
            marked=(actual, predicted) in grid.marked,
        )

    order = get_display_order(len(grid.labels), grid.positive, layout)
    axes, column_labels = (grid.axes[:2], grid.axes.column_labels) if grid.axes else (None, None)
    table = render_grid(
        grid.labels, order, create_cell, grid.caption, column_labels, templates, axes
    )
    return Markup('<div class="grid-box">{}</div>').format(table)


@lru_cache(maxsize=256)
def _render_grid_frame(
    shape: Grid, layout: Layout, catalog: Catalog
) -> tuple[str, tuple[tuple[int, int, str], ...]]:
    """Return the HTML before the first cell, and each cell's indexes with the HTML after it.

    Many grids differ only in their cells, so the template runs once for each `shape` and
    active `catalog`.
    """
    html = _render_grid_table(shape, layout, (_CELL_DELIMITER + "{} {}" + _CELL_DELIMITER).format)
    first, *segments = str(html).split(_CELL_DELIMITER)
    cells = ((*indexes.split(), tail) for indexes, tail in batched(segments, 2, strict=True))
    return first, tuple((int(actual), int(predicted), tail) for actual, predicted, tail in cells)


def _create_roc_chart(figure: RocFigure) -> RocChart:
    return RocChart(
        tuple(Line(curve.label, curve.x, curve.y) for curve in figure.curves),
        tuple(Point(point.label, point.x, point.y, point.chosen) for point in figure.points),
        figure.iso_cost_slope,
        figure.number_format,
        is_monochrome=True,
    )


@lru_cache(maxsize=512)
def _render_cached_svg(chart: RocChart, catalog: Catalog) -> str:
    return render_svg(chart)


@lru_cache(maxsize=64)
def _render_cached_png(chart: RocChart, catalog: Catalog) -> bytes:
    return render_png(chart)
