"""latex2mathml's output, validated and reduced to the MathML Core that browsers render."""

import re
import unicodedata
from functools import cache
from xml.etree.ElementTree import Element, SubElement, tostring

from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

from fourfold.markup.math.tex import RESTORE_CHARACTERS, create_formula_error, normalize_tex

_MAX_DEPTH = 60
_MISSING_ARGUMENT = "lacks a part of a fraction, root, subscript or power"
_ARITY = frozendict(
    {
        **dict.fromkeys(("mfrac", "mroot", "msub", "msup", "mover", "munder"), 2),
        **dict.fromkeys(("msubsup", "munderover"), 3),
    }
)
_CHARACTER = re.compile(r"&#x([0-9A-Fa-f]{1,5});")
_SAFE_VALUE = re.compile(r"[\w#%.+ -]*")
_STYLE_NAMES = frozendict(
    {
        "bold": "BOLD",
        "italic": "ITALIC",
        "bold-italic": "BOLD ITALIC",
        "double-struck": "DOUBLE-STRUCK",
        "script": "SCRIPT",
        "fraktur": "FRAKTUR",
        "sans-serif": "SANS-SERIF",
        "monospace": "MONOSPACE",
    }
)
_RELATIONS = frozenset("=≈≠<>≤≥⇒⟹⇔⟺≡∝")
_BEFORE_PREFIX_OPERATOR = _RELATIONS | frozenset("([{,;+−×⋅·/∈→")
_ACCENTS = frozenset("^~¯―˙¨→")
_COMBINING = str.maketrans("ˆ¯―˙¨", "\u0302\u0304\u0305\u0307\u0308")
_FUNCTIONS = re.compile(r"(?:arc)?(?:sin|cos|tan)h?|ln|log|lg|exp|arg|dim|deg")


def parse_tex(tex: str, display: bool) -> Element:
    """Return the MathML Core tree of `tex`. Raises FourfoldError if it is invalid."""
    normalized = normalize_tex(tex)
    try:
        tree = convert_to_element(normalized, display="block" if display else "inline")
    except Exception as error:  # its own errors share no base, and bad input also trips others
        reason = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__.removesuffix("Error"))
        is_descriptive = (
            type(error).__module__.startswith("latex2mathml") and "Tokens" not in reason
        )
        detail = f"cannot be read ({reason.lower()})" if is_descriptive else "is incomplete"
        raise create_formula_error(tex, detail) from None
    del tree.attrib["xmlns"]
    _normalize_element(tree, tex, 0)
    return tree


def serialize_mathml(tree: Element) -> str:
    """Return `tree` as HTML. Each top-level relation starts a row, where a line may wrap."""
    parts = list(tree[0])
    if len(parts) == 1 and parts[0].attrib == {"displaystyle": "true", "scriptlevel": "0"}:
        tree.set("displaystyle", "true")
        parts = list(parts[0])
    if any(part.tag == "mo" and part.text in _RELATIONS for part in parts[2:]):
        tree = Element("math", {**tree.attrib, "class": "wraps"})
        for part in parts:
            if not len(tree) or (part.tag == "mo" and part.text in _RELATIONS):
                row = SubElement(tree, "mrow")
            row.append(part)
    return tostring(tree, encoding="unicode", short_empty_elements=False)


def format_plain_text(element: Element) -> str:
    """Return the formula on one line, for search and as a drawing's alt text."""
    text = unicodedata.normalize("NFKC", _format_element(element).translate(_COMBINING))
    return " ".join(text.split()).replace("( ", "(").replace(" )", ")")


def _format_element(element: Element) -> str:
    """Return `element` as linear text, such as (a + b)/c, before whitespace is collapsed."""
    parts = [_format_element(child) for child in element]
    if element.tag in _ARITY or element.tag == "msqrt":
        parts = [part.strip() for part in parts]
        parts = [part if re.fullmatch(r"[\w.,%]*|\S", part) else f"({part})" for part in parts]
    match element.tag:
        case "mfrac":
            return f" {'/'.join(parts)} "
        case "msub" | "munder":
            return "".join(parts) if parts[1].isdigit() else "_".join(parts) + " "
        case "msup" | "mover":
            return "^".join(parts) if element.get("accent") is None else "".join(parts)
        case "msubsup" | "munderover":
            return "{}_{}^{} ".format(*parts)
        case "msqrt" | "mroot":
            return "√".join(reversed(parts)) if element.tag == "mroot" else "√" + "".join(parts)
        case "mtable" | "mtr":
            return ("; " if element.tag == "mtable" else " ").join(parts)
        case "mspace" | "mphantom":
            return " "
    text = element.text or ""
    is_spaced = (
        element.tag == "mo" and (text in _RELATIONS or text in "+−×±") and not element.attrib
    )
    return f" {text} " if is_spaced or element.get("form") == "infix" else text + "".join(parts)


def _normalize_element(element: Element, tex: str, depth: int) -> None:
    """Validate `element` and its descendants, and rewrite them in place as MathML Core."""
    if depth > _MAX_DEPTH:
        raise create_formula_error(tex, "is nested too deeply")
    if len(element) != _ARITY.get(element.tag, len(element)):
        raise create_formula_error(tex, _MISSING_ARGUMENT)
    if not all(map(_SAFE_VALUE.fullmatch, element.attrib.values())):
        raise create_formula_error(tex, "has a colour or size that cannot be read")
    if element.text:
        _normalize_text(element, tex)
    elif len(element) and element.tag in ("mi", "mo", "mtext"):  # as \mathop makes; paper drops it
        element.tag = "mrow"
    for child in element:
        _normalize_element(child, tex, depth + 1)
    if element.tag == "mtable":
        _normalize_table(element)
    elif element.tag == "mover" and element[1].text in _ACCENTS:
        element.set("accent", "true")
        if element[1].text == "^":  # the caret is too big for a hat
            element[1].text = "ˆ" if element[1].get("stretchy") == "false" else "\u0302"
    elif len(element) > 1 and element.tag not in _ARITY and element.tag != "mtr":
        _normalize_row(element)


def _normalize_text(element: Element, tex: str) -> None:
    """Decode the text of the token `element`, and correct its tag and font style."""
    text = element.text or ""
    if text == "}":  # the end of a group, taken for a missing argument
        raise create_formula_error(tex, _MISSING_ARGUMENT)
    if "\\" in text:
        if element.tag == "mtext" or not (symbol := convert_symbol(text)):
            command = re.search(r"\\[a-zA-Z]*", text)
            where = " inside text" if element.tag == "mtext" else ""
            raise create_formula_error(
                tex, f"uses the unknown command {command and command[0]}{where}"
            )
        text = f"&#x{symbol};"
    if text == "\ue000":
        element.tag = "mn"
    text = _CHARACTER.sub(lambda code: chr(int(code[1], 16)), text).translate(RESTORE_CHARACTERS)
    if element.tag == "mi" and len(text) == 1 and not text.isalnum() and text not in "∞%$#&∂∇∅°":
        element.tag = "mo" if unicodedata.category(text)[0] in "SP" else "mi"
        if unicodedata.category(text) in ("Ps", "Pe"):
            element.set("stretchy", "false")
    elif element.tag == "mo" and text in ("∞", "∂", "∇", "∅"):
        element.tag = "mi"
    if element.tag == "mo" and text in ("|", "‖", "/", ".") and "fence" not in element.attrib:
        element.attrib |= {"lspace": "0em", "rspace": "0em"}
    if (style := element.get("mathvariant", "")) in _STYLE_NAMES:  # Core has only "normal"
        del element.attrib["mathvariant"]
        text = "".join(_get_styled_character(character, style) for character in text)
    elif element.tag == "mi" and "Α" <= text <= "Ω":
        element.set("mathvariant", "normal")
    element.text = text


@cache
def _get_styled_character(character: str, style: str) -> str:
    """Return the Unicode form of `character` in the font `style`, such as ℝ, if it has one."""
    plain = re.sub(r"LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
    name = f"{_STYLE_NAMES[style]} {plain}"
    # A few, such as ℝ, were in Unicode before the mathematical alphabets.
    for candidate in (f"MATHEMATICAL {name}", name, name.replace("FRAKTUR", "BLACK-LETTER")):
        try:
            return unicodedata.lookup(candidate)
        except KeyError:
            continue
    return "ℎ" if (character, style) == ("h", "italic") else character


def _normalize_row(row: Element) -> None:
    """Space `row` as TeX would, and join upright letters into words."""
    normalized: list[Element] = []
    for element in row:
        previous = normalized[-1] if normalized else None
        if previous is not None and _is_upright(previous) and _is_upright(element):
            previous.text = f"{previous.text}{element.text}"
            continue
        if element.tag == "mo" and element.text in ("−", "+", "±"):
            if previous is None or (
                previous.tag == "mo" and previous.text in _BEFORE_PREFIX_OPERATOR
            ):
                element.set("form", "prefix")
        elif element.tag == "mo" and element.text in _RELATIONS:
            element.set("form", "infix")
        elif element.tag == "mo" and element.text == ":":
            element.attrib = {"lspace": "0.278em", "rspace": "0.278em"}
        elif element.tag == "mo" and (element.text or "").isalpha() and not element.attrib:
            element.attrib = {"lspace": "0em", "rspace": "0.167em"}
        elif previous is not None and _needs_thin_space(previous, element):
            normalized.append(Element("mspace", width="0.167em"))
        normalized.append(element)
    row[:] = normalized


def _is_upright(element: Element) -> bool:
    return element.tag == "mi" and element.attrib == {"mathvariant": "normal"}


def _needs_thin_space(left: Element, right: Element) -> bool:
    return "mo" not in (left.tag, right.tag) and (_is_function(left) or _is_function(right))


def _is_function(element: Element) -> bool:
    """Return whether `element` is a function name such as log, with or without a script."""
    base = element[0] if element.tag in ("msub", "msup") else element
    return base.tag == "mi" and bool(_FUNCTIONS.fullmatch(base.text or ""))


def _normalize_table(table: Element) -> None:
    """Express alignment and rules as classes for prose.css: Core has no table attributes."""
    if table.get("displaystyle") == "true":
        table.set("class", "aligned")
    rules = table.get("rowlines", "").split(), table.get("columnlines", "").split()
    for row_index, row in enumerate(table):
        for column_index, cell in enumerate(row):
            sides = [
                side
                for side, lines, index in zip(
                    ("under", "beside"), rules, (row_index, column_index), strict=True
                )
                if lines[index : index + 1] in (["solid"], ["dashed"])
            ]
            if sides:
                cell.set("class", " ".join(f"rule-{side}" for side in sides))
