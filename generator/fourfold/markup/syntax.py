"""The one definition of code spans, math, comments, tags and role marks, as pattern strings."""

import re

MAX_NESTING = 40
# U+FFFC OBJECT REPLACEMENT CHARACTER. A line that holds only this is parsed as an EmbedBlock.
EMBED_CHARACTER = "\ufffc"
# Control characters, and private-use plane 15, which inline.py reserves.
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufeff\ud800-\udfff\U000f0000-\U000fffff]")

CODE_SPAN = r"(?P<ticks>`++)(?:(?P<code>(?s:.){1,2000}?)(?<!`)(?P=ticks)(?!`))?"
_DISPLAY_MATH = r"\$\$(?!\$)(?P<display>(?:[^$\\`]|\\(?s:.)|\$(?!\$))++)\$\$"
# Within a line, \[ and \] are escaped brackets unless a TeX command stands between them.
_BRACKET_MATH = r"\\\[(?P<brackets>[^\\]*+(?=\\[a-zA-Z]{2})(?:[^\\]|\\[^\[\]])++)\\\]"
# As in Pandoc, a formula touches both dollars and no digit is outside them; so prices stay text.
_DOLLAR_MATH = (
    r"(?<![\d$])\$(?![\s)\]/,;:])"
    r"(?!\d[\d,.]*+[kKM]?[;:)]?\s\(?[a-z]{2}[^$\\=^_+<>]*+\$)"  # "$5 each (in US$)"
    r"(?P<math>(?:[^$\\`]|\\(?s:.))++)(?<![\s(])\$(?!\d)"
)
_PADDED_MATH = r"(?<![\w$])\$ (?=[^$\\`]*+\\[a-zA-Z]{2})(?P<padded>(?:[^$\\`]|\\.)++)(?<= )\$(?!\w)"
_PARENTHESIS_MATH = r"\\\((?P<parentheses>(?:[^\\]|\\[^()])++)\\\)"
DISPLAY_MATH_GROUPS = frozenset({"display", "brackets"})
MATH_GROUPS = DISPLAY_MATH_GROUPS | {"math", "padded", "parentheses"}
MATH_BLOCK_OPENER = r"\$\$(?!\$)|\\\[(?=\s*$|.*\\\]\s*$)|\\begin\{(?P<environment>[a-zA-Z]+\*?)\}"

_WIKILINK = r"(?P<bang>!)?\[\[(?P<wiki>[^\[\]\n]++)\]\](?!\()"
ESCAPE = r"\\(?P<escaped>[!-/:-@\[-`{-~])"
# Spans whose content is not Markdown. Any code that splits a line has to skip them.
OPAQUE_SPAN = "|".join(
    (
        CODE_SPAN,
        _DISPLAY_MATH,
        _DOLLAR_MATH,
        _PADDED_MATH,
        _PARENTHESIS_MATH,
        _BRACKET_MATH,
        _WIKILINK,
        ESCAPE,
    )
)
HTML_TAG = (
    r"<(?P<slash>/)?(?P<tag>[a-zA-Z][a-zA-Z0-9]*+)"
    r"""(?P<attributes>(?:\s++[\w:.-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>`]++))?)*+)\s*+/?>"""
)
SUMMARY_ELEMENT = r"(?is:\s*+<summary[^<>]*+>(?P<summary>.{0,1000}?)</summary>)"

# "{# " opens neither TeX's \text{# of cases} nor an id such as {# top }.
COMMENT_OPENER = (
    r"%%|<!--|\{# (?=(?:(?!\{# ).)*?#\})"
    r"|(?<!\S)\{# (?=(?:[^}\n]++|(?<=%)\}|\}\})*+(?:\n|\Z))"
)
COMMENT_CLOSERS = frozendict({"%%": "%%", "<!--": "-->", "{# ": "#}"})

ROLE_MARK = r"\{:? *+\.(?P<role>statement|hint|solution) *+\}"
# Emphasized words at the start of a line, such as **Given:** or <b>Given</b>.
LABEL = (
    r"(?P<delimiter>\*{1,3}+|_{1,3}+|<(?:b|strong|i|em|u)>)(?P<label>[^\s*_].{0,200}?)"
    r"(?:(?P=delimiter)|</(?:b|strong|i|em|u)>)(?P<colon> ?[:：])?"
)
_LINE_PREFIX = re.compile(r"[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?")
_OPAQUE_SPAN = re.compile(OPAQUE_SPAN)
_SYNTAX_CHARACTER = re.compile(
    r"[\\`*_{}\[\]<>#|$~^&\ufffc]|=(?==)|%(?=%)|^[-+!?:=]|(?<=\d)[.)](?= )|:(?=/)"
)


def escape_markdown(text: str) -> str:
    """Return plain `text` as one line of Markdown, with character references for any syntax."""
    return _SYNTAX_CHARACTER.sub(lambda match: f"&#{ord(match[0])};", " ".join(text.splitlines()))


def get_line_prefix(line: str) -> str:
    """Return the indentation, quote markers and list marker at the start of `line`."""
    return match[0] if (match := _LINE_PREFIX.match(line)) else ""


def format_heading_link(level: int, anchor: str, text: str) -> str:
    """Return the Markdown for a heading whose `text` links to `anchor` on its own page."""
    return f"{'#' * level} [[#{anchor}|{text}]]"


def find_inline_formulas(text: str) -> list[str]:
    """Return the TeX of each formula in the inline Markdown `text`."""
    spans = _OPAQUE_SPAN.finditer(text)
    return [span[span.lastgroup] for span in spans if span.lastgroup in MATH_GROUPS]


def remove_code_spans(text: str) -> str:
    """Return the inline Markdown `text` with each code span reduced to its line breaks and a `."""
    if "`" not in text:
        return text
    return _OPAQUE_SPAN.sub(
        lambda span: "`" + "\n" * span[0].count("\n") if span["code"] else span[0], text
    )
