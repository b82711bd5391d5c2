"""TeX formulas as MathML for the web, as drawings for paper, or as TeX for course systems."""

import re
from base64 import b64encode
from functools import lru_cache
from html import escape
from typing import Literal, NamedTuple

from fourfold.errors import FourfoldError
from fourfold.markup.math.mathml import format_plain_text, parse_tex, serialize_mathml
from fourfold.resources import FONTS
lazy from fourfold.markup.math.drawing import render_image

type MathMode = Literal["mathml", "svg", "tex"]
MAX_LENGTH = 4000
# Not those whose digits TeX takes one at a time, as in x^23.
_NUMBER = re.compile(r"([0-9](?<![\w^.].)[0-9]*(?:\.[0-9]+)?)")
_PROBE_NUMBER = re.compile(r"97([0-9]{4})31")
_NARROW_COLUMN_WIDTH = 28  # characters that a phone's column is sure to hold


class Formula(NamedTuple):
    html: str
    text: str  # on one line, such as "TP/(TP + FP)"


@lru_cache(maxsize=8192)
def render_formula(tex: str, mode: MathMode, display: bool = False) -> Formula:
    """Return `tex` typeset in `mode`. Raises FourfoldError for invalid TeX in every mode."""
    tex = tex.strip()
    if len(tex) > MAX_LENGTH:
        raise FourfoldError(f"this formula has over {MAX_LENGTH:,} characters.", "Split it.")
    markup, text = _convert_with_template(tex, display)
    if mode == "tex":
        opening, closing = (r"\[", r"\]") if display else (r"\(", r"\)")
        return Formula(f"{opening}{escape(' '.join(tex.split()), quote=False)}{closing}", text)
    if mode == "svg":
        return Formula(render_image(tex, display, text or "space"), text)
    if display or max(map(len, text.split("="))) > _NARROW_COLUMN_WIDTH:
        kind = "math-display" if display else "math-wide"
        markup = f'<span class="{kind}" tabindex="0">{markup}</span>'  # it may have to scroll
    return Formula(markup, text)


def build_math_font_css(font_directory: str | None = None) -> str:
    """Return the math font's @font-face rule. Without `font_directory`, it embeds the font."""
    if font_directory is None:
        data = b64encode((FONTS / "math.woff2").read_bytes()).decode()
        address = f"data:font/woff2;base64,{data}"
    else:
        address = f"{font_directory}/math.woff2"
    return f'@font-face{{font-family:"Fourfold Math";src:url("{address}")}}\n'


def _convert_with_template(tex: str, display: bool) -> Formula:
    """Return `tex` as MathML. Formulas that differ only in numbers share one conversion."""
    parts = _NUMBER.split(tex)
    template, numbers = _build_template(tuple(parts[::2]), display), parts[1::2]
    if template is None or _PROBE_NUMBER.search(tex):
        return _convert_tex(tex, display)
    return Formula(template.html.format(*numbers), template.text.format(*numbers))


@lru_cache(maxsize=2048)
def _build_template(segments: tuple[str, ...], display: bool) -> Formula | None:
    """Return format strings for the TeX around the numbers, or None if it alters numbers."""
    count = len(segments) - 1
    shape = (
        "".join(f"{tex}97{index:04}31" for index, tex in enumerate(segments[:-1])) + segments[-1]
    )
    try:
        converted = _convert_tex(shape, display)
    except FourfoldError:
        return None
    if any(sorted(map(int, _PROBE_NUMBER.findall(part))) != [*range(count)] for part in converted):
        return None
    doubled = (part.replace("{", "{{").replace("}", "}}") for part in converted)
    return Formula(*(_PROBE_NUMBER.sub(r"{\1}", part) for part in doubled))


def _convert_tex(tex: str, display: bool) -> Formula:
    """Return `tex` as MathML and as plain text."""
    tree = parse_tex(tex, display)
    text = format_plain_text(tree)
    return Formula(serialize_mathml(tree), text)
