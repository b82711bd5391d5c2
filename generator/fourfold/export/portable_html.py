"""Portable HTML: inline styles in place of classes, and images as separate files."""

import hashlib
import re
from base64 import b64decode
from html import escape
from html.parser import HTMLParser
from typing import NamedTuple

type Images = dict[str, bytes]  # by file name

_IMAGE_SCHEME = "fourfold-image:"
_IMAGE_URL = re.compile(f'(?<=<img src="){_IMAGE_SCHEME}([^"]+)')
_BASE64 = "(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?"
_DATA_URL = re.compile(rf"data:image/(?P<kind>[a-z]+)[a-z.+-]*;base64,(?P<content>{_BASE64})")
_TEX = r"(?:[^\\]|\\[^(\[])*?"
_MATH = re.compile(rf"(\\\({_TEX}\\\)|\\\[{_TEX}\\\])")
_DISPLAY_MATH_START = '<span style="display:block;overflow:auto hidden">'
_DISPLAY_MATH = re.compile(rf"(?<={_DISPLAY_MATH_START})\\\[({_TEX})\\\]")
# These match the first character of a sequence that the host would interpret in ordinary text.
_ANKI_TAG = r"\[(?=sound:|anki:|latex]|\$+]|\[type:)"
_MOODLE_EMOTICON = (
    r"\((?=(?i:[hny ]|heart|grr|martin)\))|:(?=[()]|o\))|[:;8BPVx^|}](?=-[()/.|\[\]DIOPXop])"
)
_MATH_OPENER = r"\\(?=[(\[]|begin\{)|\$(?=\$)"
_TRIGGER_IN_CODE = re.compile(f"({_ANKI_TAG}|{_MOODLE_EMOTICON})")
_TRIGGER_IN_TEXT = re.compile(f"({_ANKI_TAG}|{_MOODLE_EMOTICON}|{_MATH_OPENER})")
_VOID_TAGS = frozenset(
    {"area", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"}
)
_CODE_TAGS = frozenset({"code", "pre"})  # MathJax skips these
# Text and attribute values are escaped in portable HTML, so < and > only delimit tags.
_TAG = re.compile(r"<(/?)(\w+)[^>]*>")
_STYLED_CELL = re.compile(r'(<t[dh]\b[^>]*?) style="([^"]*)"')
_CELL_DECORATION = re.compile(
    r"border:(?:0|1px .*)|(?:padding|min-width|height):.*|text-align:center|font-weight:normal"
)

# Colours are left to the host, which may have a dark theme, unless both sides are set.
_BORDER = "1px solid #888"
_STYLES = frozendict(
    {
        "table": "border-collapse:collapse;margin:0.8em 0",
        "td": f"border:{_BORDER};padding:0.3em 0.6em",
        "th": f"border:{_BORDER};padding:0.3em 0.6em;text-align:left",
        "figure": "margin:0.8em 0",
        "img": "max-width:100%;height:auto",
        "blockquote": "border-left:3px solid #888;margin:0.8em 0;padding-left:0.8em",
        ".callout": f"border:{_BORDER};border-left-width:4px;margin:0.8em 0;padding:0 0.8em",
        ".callout-title": "font-weight:bold;margin:0.6em 0",
        ".footnote-back": "display:none",
        ".task": "list-style:none",
        ".checkbox": f"display:inline-block;width:1em;height:1em;line-height:1;border:{_BORDER}",
        ".table-frame": "overflow-x:auto",
        ".grid-box": "overflow-x:auto",
        ".grid": "width:auto",
        ".grid caption": "caption-side:top;font-weight:bold;text-align:center;padding:0 0 0.3em",
        ".grid th": "border:0;font-weight:normal;text-align:center",
        ".grid td": "border:0;text-align:center",
        ".axis": "font-weight:bold",
        ".corner": "vertical-align:bottom",
        ".cell": f"border:{_BORDER};min-width:3em;height:2em",
        ".cell-name": "display:block;font-size:0.75em",
        ".red": "color:#b3201b;background-color:#fbeceb;font-weight:bold",
        ".marked": "border:3px solid;font-weight:bold",
    }
)


def make_portable(html: str, images: Images) -> str:
    """Return `html` with inline styles, and move its data: images into `images`.

    Pass the result through `resolve_image_urls` before writing it.
    """
    rewriter = _PortableHtmlRewriter(images)
    rewriter.feed(html)
    rewriter.close()
    return "".join(rewriter.segments).strip()


def escape_text(text: str, trigger: re.Pattern[str] = _TRIGGER_IN_TEXT) -> str:
    """Return plain `text` as HTML, with a span around each `trigger` so that no filter sees it."""
    segments = (escape(segment, quote=False) for segment in trigger.split(text))
    return "".join(f"<span>{html}</span>" if i % 2 else html for i, html in enumerate(segments))


def resolve_image_urls(html: str, url_prefix: str) -> str:
    """Return portable `html` with each image's URL set to `url_prefix` and its file name."""
    return _IMAGE_URL.sub(lambda match: url_prefix + match[1], html)


def find_image_names(html: str) -> list[str]:
    """Return the file name of each image in portable `html`."""
    return _IMAGE_URL.findall(html)


def use_dollar_delimiters(html: str) -> str:
    """Return portable `html` with $$ as the delimiter of display math."""
    return _DISPLAY_MATH.sub(r"$$\1$$", html)


def compact_tables(html: str) -> str:
    """Return portable `html` with cell borders and padding set once per table, not per cell."""

    def strip_decoration(cell: re.Match[str]) -> str:
        kept = [rule for rule in cell[2].split(";") if not _CELL_DECORATION.fullmatch(rule)]
        return f'{cell[1]} style="{";".join(kept)}"' if kept else cell[1]

    table_start = '<table border="1" cellpadding="6" style="text-align:center;'
    return _STYLED_CELL.sub(strip_decoration, html).replace('<table style="', table_start)


def truncate_html(html: str, max_length: int) -> str:
    """Return the leading top-level elements of portable `html` that fit in `max_length`."""
    depth = end = 0
    for tag in _TAG.finditer(html, 0, max_length):
        depth += -1 if tag[1] else tag[2] not in _VOID_TAGS
        if not depth:
            end = tag.end()
    return html[:end]


class _OpenElement(NamedTuple):
    source_tag: str
    output_tag: str
    classes: list[str]


class _PortableHtmlRewriter(HTMLParser):
    def __init__(self, images: Images) -> None:
        super().__init__()
        self.segments: list[str] = []
        self._images = images
        self._stack: list[_OpenElement] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        classes = attributes.pop("class", "").split()
        attributes.pop("id", None)  # many questions share a page
        output_tag = tag
        if tag == "a" and not re.match(r"https?:|mailto:", attributes.get("href", ""), re.I):
            output_tag, attributes = "span", {}  # the site's URL is unknown
        if tag == "img":
            attributes = {"src": self._extract_image(attributes.pop("src", "")), **attributes}
        if style := self._compute_style(tag, classes, attributes.pop("style", "")):
            attributes["style"] = style
        pairs = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
        self.segments.append(f"<{output_tag}{pairs}>")
        if tag not in _VOID_TAGS:
            self._stack.append(_OpenElement(tag, output_tag, classes))

    def handle_endtag(self, tag: str) -> None:
        while any(element.source_tag == tag for element in self._stack):
            closed = self._stack.pop()
            self.segments.append(f"</{closed.output_tag}>")
            if closed.source_tag == tag:
                return

    def handle_data(self, data: str) -> None:
        """Append `data`, escaped as code, math or text. Display math is wrapped in a span."""
        if any(element.source_tag in _CODE_TAGS for element in self._stack):
            self.segments.append(escape_text(data, _TRIGGER_IN_CODE))
            return
        for index, segment in enumerate(_MATH.split(data)):
            html = escape(segment, quote=False) if index % 2 else escape_text(segment)
            is_display_math = html.startswith("\\[")
            self.segments.append(f"{_DISPLAY_MATH_START}{html}</span>" if is_display_math else html)

    def close(self) -> None:
        super().close()
        self.segments += [f"</{element.output_tag}>" for element in reversed(self._stack)]

    def _compute_style(self, tag: str, classes: list[str], own_style: str) -> str:
        """Return the declarations of `_STYLES` that match the element, then `own_style`."""
        nested = [f".{name} {tag}" for element in self._stack for name in element.classes]
        selectors = {tag, *nested, *(f".{name}" for name in classes)}
        rules = [rule for selector, rule in _STYLES.items() if selector in selectors]
        # One declaration per property, since a host's sanitizer may reorder them.
        by_property = {item.partition(":")[0]: item for rule in rules for item in rule.split(";")}
        return ";".join(filter(None, (*by_property.values(), own_style)))

    def _extract_image(self, url: str) -> str:
        """Store the image in a data: `url` and return its placeholder URL. Return others as is."""
        if not (match := _DATA_URL.fullmatch(url)):
            return url.replace(_IMAGE_SCHEME, "")
        content = b64decode(match["content"])
        # Named by content: the author's file name may be unsafe in a URL, or reveal the answer.
        name = f"fourfold-{hashlib.sha256(content).hexdigest()[:16]}.{match['kind']}"
        self._images[name] = content
        return _IMAGE_SCHEME + name
