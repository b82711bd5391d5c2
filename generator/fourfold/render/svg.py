"""Embeds a chart's SVG in a web page or a PDF."""

import re
from base64 import b64encode

from markupsafe import Markup, escape

from fourfold.figures.chart import PALETTE


def render_inline_svg(svg: str, alt: str, id_prefix: str) -> Markup:
    """Return `svg` as inline HTML, with `id_prefix` on its ids and theme variables as colours."""

    def rewrite_tag(match: re.Match[str]) -> str:
        tag = re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{id_prefix}-", match[0])
        for name, color in PALETTE.items():
            tag = tag.replace(f": {color}", f": var(--{name})")
        return tag

    # matplotlib's one style rule would apply to the whole page; the page's CSS has its equal.
    body = re.sub(r"<[^>]+>", rewrite_tag, re.sub(r"<style.*?</style>", "", svg, count=1))
    return Markup(
        body.replace("<svg", f'<svg class="chart" role="img" aria-label="{escape(alt)}"', 1)
    )


def render_svg_image(svg: str, alt: str) -> Markup:
    """Return `svg` as an <img> for a PDF, where it stays vector and is tagged with `alt`."""
    data = b64encode(svg.encode()).decode()
    return Markup('<img class="chart" src="data:image/svg+xml;base64,{}" alt="{}">').format(
        data, alt
    )
