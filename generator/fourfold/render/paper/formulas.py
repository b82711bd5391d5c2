"""Converts formula SVGs to PDF operators.

WeasyPrint parses an SVG's paths at every use, which would be most of the cost of a worked
key. Here each glyph becomes PDF operators once. A formula with any other feature, such as a
colour, is left to WeasyPrint.
"""

import re
from base64 import b64decode
from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring

from fontTools.pens.basePen import BasePen
from fontTools.svgLib.path import parse_path

from fourfold.render.weasyprint_adapter import VectorImage

_FORMULA = re.compile(r'(<img class="math"[^>]*? src=")data:image/svg\+xml;base64,([^"]+)"')
_MATRIX = re.compile(r"matrix\(((?:-?[0-9.]+ ){5}-?[0-9.]+)\)")
_RECT_ATTRIBUTES = ("x", "y", "width", "height")
_SET_FILL_COLOR = "0.1 0.1 0.1 rg"


def extract_formula_images(html: str) -> tuple[str, dict[str, VectorImage]]:
    """Return `html` with a short URL for each convertible formula, and the image for each URL."""
    images: dict[str, VectorImage] = {}

    def replace_url(match: re.Match[str]) -> str:
        if not (image := _convert_formula(match[2])):
            return match[0]
        images[url := f"data:,formula-{len(images)}"] = image
        return f'{match[1]}{url}"'

    return _FORMULA.sub(replace_url, html), images


@lru_cache(maxsize=256)
def _convert_formula(base64_svg: str) -> VectorImage | None:
    """Return the SVG as PDF operators, or None if it is empty or has an unsupported element."""
    svg = fromstring(b64decode(base64_svg))
    shapes = [_convert_shape(element) for element in svg]
    left, top, width, height = map(float, svg.attrib["viewBox"].split())
    if not (all(shapes) and width and height):
        return None
    return VectorImage(left, top, width, height, "\n".join([_SET_FILL_COLOR, *shapes]).encode())


def _convert_shape(element: Element) -> str:
    """Return the PDF operators for a black SVG rectangle or glyph, or "" for any other element."""
    attributes = dict(element.attrib)
    if attributes.pop("fill", "black") != "black":
        return ""
    if element.tag.endswith("}rect") and attributes.keys() == set(_RECT_ATTRIBUTES):
        return " ".join(f"{float(attributes[key]):.1f}" for key in _RECT_ATTRIBUTES) + " re f"
    matrix = _MATRIX.fullmatch(attributes.get("transform", ""))
    if matrix and attributes.keys() == {"transform", "d"}:
        return f"q {matrix[1]} cm {_convert_path(attributes['d'])} Q"
    return ""


@lru_cache(maxsize=2048)
def _convert_path(path_data: str) -> str:
    """Return the PDF operators that fill the SVG path `path_data`."""
    pen = _OperatorPen()
    parse_path(path_data, pen)
    return " ".join([*pen.operators, "f"]) if pen.operators else ""


class _OperatorPen(BasePen):  # type: ignore[misc]
    """Records a path as PDF operators. BasePen converts quadratic curves to cubic ones."""

    def __init__(self) -> None:
        super().__init__()
        self.operators: list[str] = []

    def _add_operator(self, operator: str, *points: tuple[float, float]) -> None:
        self.operators += [*(f"{round(x)} {round(y)}" for x, y in points), operator]

    def _moveTo(self, point: tuple[float, float]) -> None:
        self._add_operator("m", point)

    def _lineTo(self, point: tuple[float, float]) -> None:
        self._add_operator("l", point)

    def _curveToOne(self, *points: tuple[float, float]) -> None:
        self._add_operator("c", *points)

    def _closePath(self) -> None:
        self._add_operator("h")
