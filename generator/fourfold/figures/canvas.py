"""Rendering of charts with matplotlib. This module is slow to import, so import it lazily."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from fourfold.figures.chart import GREY, INK, Chart
from fourfold.resources import FONTS

_RC_PARAMS: frozendict[Any, Any] = frozendict(
    {
        "font.family": "Fourfold Sans",
        "font.size": 8.5,
        "text.color": INK,
        "text.parse_math": False,  # a label such as $10_$20 is text
        "svg.fonttype": "none",
        "svg.hashsalt": "fourfold",
        "lines.linewidth": 1.3,
        "axes.edgecolor": GREY,
        "axes.labelcolor": INK,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.facecolor": "none",
        **{f"{axis}tick.color": GREY for axis in "xy"},
        **{f"{axis}tick.labelcolor": INK for axis in "xy"},
        **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
        **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    }
)
_FALLBACK_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei")
# Without dates, so that equal charts give equal bytes.
_EXPORT_METADATA: frozendict[str, dict[str, Any]] = frozendict(
    svg={"Date": None}, png={"Software": None}, pdf={"CreationDate": None}
)
_EXPORT_DPI = 300


@cache
def _register_font() -> None:
    """Add the bundled font to matplotlib's font manager, once per process."""
    fontManager.addfont(FONTS / "sans.ttf")


@contextmanager
def _apply_style(overrides: Mapping[Any, Any] = frozendict()) -> Iterator[None]:
    """Apply `_RC_PARAMS` and `overrides` over the defaults, in place of any matplotlibrc."""
    _register_font()
    with matplotlib.rc_context(), warnings.catch_warnings():
        # Text stays text in the SVG, so the page's fallback fonts supply missing glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        overridden_defaults: dict[Any, Any] = {
            name: default
            for name, default in dict.items(matplotlib.rcParamsDefault)
            if name != "backend" and matplotlib.rcParams[name] != default
        }
        matplotlib.rcParams.update({**overridden_defaults, **_RC_PARAMS, **overrides})
        yield


def create_figure(chart: Chart) -> Figure:
    """Return a new matplotlib figure with `chart` drawn on it."""
    with _apply_style():
        figure = Figure(figsize=chart.size)
        chart.draw(figure)
    return figure


def render_svg(chart: Chart) -> str:
    """Return `chart` as an <svg> element whose text uses the page's Fourfold Sans."""
    figure, buffer = create_figure(chart), io.StringIO()
    figure.patch.set_visible(False)
    with _apply_style():
        FigureCanvasSVG(figure).print_svg(  # type: ignore[no-untyped-call]
            buffer, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    svg = buffer.getvalue()
    return re.sub(r"<[^>]+>\s*", _minify_tag, svg[svg.index("<svg") :])


def _minify_tag(match: re.Match[str]) -> str:
    """Return the matched SVG tag with three decimal places, no group id and a fallback font."""
    tag = re.sub(r"(\.\d{3})\d+", r"\1", " ".join(match[0].split()))
    return re.sub(r'^<g id="[^"]*"', "<g", tag).replace(
        "'Fourfold Sans'", "'Fourfold Sans', sans-serif"
    )


def render_png(chart: Chart, dpi: int = 160) -> bytes:
    """Return `chart` as a PNG, for targets that cannot load the font, such as a quiz system."""
    figure, buffer = create_figure(chart), io.BytesIO()
    with _apply_style():
        figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()


def export_chart(chart: Chart) -> tuple[dict[str, bytes], bool]:
    """Return `chart` as self-contained files by suffix, and whether a character had no glyph."""
    installed = {font.name for font in fontManager.ttflist}
    style = {
        "font.family": ["Fourfold Sans", *filter(installed.__contains__, _FALLBACK_FONTS)],
        "svg.fonttype": "path",
        "pdf.fonttype": 42,  # TrueType: publishers reject matplotlib's default, Type 3
    }
    files = {}
    with _apply_style(style), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure(figsize=chart.size)
        chart.draw(figure)
        for suffix, metadata in _EXPORT_METADATA.items():
            buffer = io.BytesIO()
            figure.savefig(buffer, format=suffix, dpi=_EXPORT_DPI, metadata=dict(metadata))
            files[suffix] = buffer.getvalue()
    return files, any("missing from font" in str(warning.message) for warning in caught)
