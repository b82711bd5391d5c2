"""A formula laid out by ziamath, as an image that sits on the baseline of its text.

Layout is slow, and digits all have one width. So a formula is laid out with zeros for its digits,
once for all that share that shape, and the real digits are drawn at the positions of the zeros.
"""

import re
import unicodedata
from base64 import b64encode
from collections.abc import Iterator
from functools import cache, lru_cache
from html import escape
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring, tostring

from ziamath.drawable import Glyph
from ziamath.nodes.mnode import Mnode
from ziamath.nodes.nodetools import subglyph
from ziamath.zmath import Math, loadedfonts

from fourfold.markup.math.mathml import parse_tex
from fourfold.markup.math.tex import create_formula_error

_EM = 1000  # drawing units, and the font's own
_MARGIN = 30
_SCALE = 1.04 / _EM  # evens the height of STIX's small letters with the text's
_RULE_THICKNESS = 50
_RECTANGLE = '<rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}"/>'
_MAX_LAYOUT_COST = 20_000  # about two seconds
_FONT = loadedfonts["default"]
_WIDE_LETTER = "W"  # keeps room for a character that the font lacks
_ACCENTS = frozendict({"ˆ": "\u0302", "~": "\u0303"})


class _MaskedGlyph(NamedTuple):
    """The position of a character that `_mask_characters` replaced for layout."""

    token: int
    position: int
    in_script: bool
    attributes: str


class _Layout(NamedTuple):
    box: tuple[int, int, int, int]  # left, top, width and height; the baseline is at 0
    shapes: tuple[str | _MaskedGlyph, ...]


def render_image(tex: str, display: bool, alt: str) -> str:
    """Return an <img> of `tex` as SVG. Raises FourfoldError if it cannot be laid out."""
    tree = parse_tex(tex, display)
    if _estimate_layout_cost(tree) > _MAX_LAYOUT_COST:
        raise create_formula_error(tex, "is too intricate to draw for paper", "Split it.")
    _adapt_to_ziamath(tree)
    tokens = _mask_characters(tree)
    try:
        (left, top, width, height), shapes = _compute_layout(tostring(tree, encoding="unicode"))
    except Exception:  # ziamath has no errors of its own
        raise create_formula_error(
            tex, "cannot be drawn for paper", "Write it more simply."
        ) from None
    body = "".join(
        shape if isinstance(shape, str) else _draw_masked_glyph(shape, tokens) for shape in shapes
    )
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="{left} {top} {width} {height}">{body}</svg>'
    )
    style = f"width:{width * _SCALE:.3f}em"
    if not display:
        style += f";vertical-align:{(-top - height) * _SCALE:.3f}em"
    address = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    tag = f'<img class="math" style="{style}" alt="{escape(alt)}" src="{address}">'
    return f'<span class="math-display">{tag}</span>' if display else tag


def _estimate_layout_cost(element: Element) -> int:
    """Return the relative layout time. ziamath lays out character row twice, at every level."""
    inner = sum(map(_estimate_layout_cost, element))
    return 1 + inner * (2 if element.tag in ("mrow", "mstyle", "mtd") else 1)


def _adapt_to_ziamath(tree: Element) -> None:
    """Rewrite in place the elements of `tree` that ziamath would draw wrongly."""
    for element in tree.iter():
        if element.tag == "mover" and element[1].text in _ACCENTS:
            element[1].text = _ACCENTS[element[1].text]
        elif element.tag == "mstyle":  # ziamath would spill its content into the element around it
            element.tag = "mrow"
        elif element.tag == "mtable":
            aligned = element.get("class") == "aligned"
            element.set("columnspacing", "0em 1.5em" if aligned else "1em")
            element.set("rowspacing", "0.6em" if aligned else "0.4em")
        elif element.tag == "mi" and len(element.text or "") > 1:  # or it is padded with spaces
            element.tag = "mtext"
        if element.tag == "mtext":  # it would draw a hyphen as a rule
            element.text = (element.text or "").replace("-", "\u2010")
        if element.tag in ("mrow", "mtext", "mi") and not (element.text or len(element)):
            element.tag, element.attrib = "mspace", {"width": "0em"}


def _mask_characters(tree: Element) -> list[str]:
    """Replace digits with 0 and missing glyphs with W. Return the original token texts."""
    tokens: list[str] = []
    for element in tree.iter():
        if element.tag in ("mn", "mtext", "mi") and element.text:
            text = "".join(map(_get_drawable_character, element.text))
            element.text = "".join(
                character if _is_in_font(character) else _WIDE_LETTER for character in text
            )
            if element.tag == "mn":
                element.text = re.sub("[0-9]", "0", element.text)
            if element.tag == "mn" or element.text != text:
                element.set("token", str(len(tokens)))
                tokens.append(text)
    return tokens


@cache
def _is_in_font(character: str) -> bool:
    return bool(_FONT.glyphindex(character))


def _get_drawable_character(character: str) -> str:
    """Return `character`, or its compatibility form if the font lacks it."""
    return character if _is_in_font(character) else unicodedata.normalize("NFKC", character)


@lru_cache(maxsize=2048)
def _compute_layout(markup: str) -> _Layout:
    """Return the bounding box and shapes of the MathML `markup`."""
    root = Math(fromstring(markup), size=_EM).node
    left, right = min(root.bbox.xmin, 0), max(root.bbox.xmax, root.xadvance())
    top, bottom = -max(root.bbox.ymax, 0) - _MARGIN, -min(root.bbox.ymin, 0) + _MARGIN
    box = round(left), round(top), round(right - left) + _MARGIN, round(bottom - top)
    return _Layout(box, tuple(_draw_node(root, 0, 0)))


def _draw_node(node: Any, x: float, y: float) -> Iterator[str | _MaskedGlyph]:
    """Yield the SVG shapes of the ziamath `node` whose origin is at `x`, `y`."""
    token = node.element.get("token")
    for position, ((right, down), child) in enumerate(zip(node.nodexy, node.nodes, strict=False)):
        if isinstance(child, Mnode):
            yield from _draw_node(child, x + right, y + down)
        elif not isinstance(child, Glyph):
            child.draw(x + right, y + down, group := Element("g"))
            yield from (tostring(shape, encoding="unicode") for shape in group)
        elif not child.phantom:
            scale = f"{child.size / _EM:.3f}"
            attributes = f'transform="matrix({scale} 0 0 {scale} {x + right:.0f} {y + down:.0f})"'
            if child.style.mathcolor not in ("", None, "black"):
                attributes += f' fill="{escape(child.style.mathcolor)}"'
            if token and child.char in ("0", _WIDE_LETTER):
                in_script = child.glyph.index != _FONT.glyphindex(child.char)
                yield _MaskedGlyph(int(token), position, in_script, attributes)
            elif outline := _get_glyph_path(child.glyph):
                yield f'<path {attributes} d="{outline}"/>'
    if node.mtag == "mtable":
        yield from _draw_table_rules(node, x, y)


def _draw_table_rules(table: Any, x: float, y: float) -> Iterator[str]:
    """Yield the rules of an array as SVG rectangles, which ziamath leaves out."""
    top, height = y - table.bbox.ymax, table.bbox.ymax - table.bbox.ymin
    positioned_cells = iter(zip(table.nodexy, table.nodes, strict=True))
    rows = [[next(positioned_cells) for _ in row] for row in table.element]
    for row, cells in zip(table.element, rows, strict=True):
        if any("under" in cell.get("class", "") for cell in row):
            below = y + max(down - node.bbox.ymin for (_, down), node in cells) + 0.18 * _EM
            yield _RECTANGLE.format(x, below, table.bbox.xmax, _RULE_THICKNESS)
    for column, cell in enumerate(table.element[0]):
        if "beside" in cell.get("class", ""):
            cells = [row[column] for row in rows if column < len(row)]
            beside = x + max(right + node.bbox.xmax for (right, _), node in cells) + 0.48 * _EM
            yield _RECTANGLE.format(beside, top, _RULE_THICKNESS, height)


def _draw_masked_glyph(glyph: _MaskedGlyph, tokens: list[str]) -> str:
    """Return the SVG for the original character at `glyph`."""
    character = tokens[glyph.token][glyph.position]
    if not _is_in_font(character):
        return f'<text {glyph.attributes} font-size="{_EM * 0.95:.0f}">{escape(character)}</text>'
    return f'<path {glyph.attributes} d="{_get_character_path(character, glyph.in_script)}"/>'


@cache
def _get_character_path(character: str, in_script: bool) -> str:
    """Return the SVG path data of `character`, in its script form if `in_script`."""
    glyph = _FONT.glyph(character)
    return _get_glyph_path(subglyph(glyph, _FONT) if in_script else glyph)


@lru_cache(maxsize=2048)
def _get_glyph_path(glyph: Any) -> str:
    """Return the SVG path data of a ziamath `glyph`; empty for a space."""
    path = glyph.svgpath(scale_factor=_EM / glyph.DFLT_SIZE_PT)
    return "" if path is None else "".join(part.get("d") for part in path.iter("path"))
