"""Code, math, wikilinks, addresses and tags within a text, found ahead of emphasis and links."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape, unescape
from xml.etree.ElementTree import Element

from fourfold.errors import FourfoldError
from fourfold.markup import sanitizer
from fourfold.markup.addresses import Destination, set_image, set_link, split_wikilink
from fourfold.markup.context import RenderContext, Source
from fourfold.markup.elements import BlockElement, RawHtml, escape_ampersands
from fourfold.markup.footnotes import Footnotes
from fourfold.markup.inline import InlineNode, LinkTarget, LiteralText, append_inline
from fourfold.markup.math import render_formula
from fourfold.markup.model import LimitError
from fourfold.markup.roles import is_solution
from fourfold.markup.syntax import (
    COMMENT_OPENER,
    DISPLAY_MATH_GROUPS,
    ESCAPE,
    HTML_TAG,
    MATH_GROUPS,
    MAX_NESTING,
    OPAQUE_SPAN,
    SUMMARY_ELEMENT,
)

type NoteRenderer = Callable[[Destination], Element | None]

MAX_SPANS = 2000  # in one paragraph
_LINK_TARGET = (
    r"\]\(\s*+(?P<address><[^<>\n]*+>|(?:[^\s()\\]|\\.|\([^\s()]*+\))*+"
    r"""|[^()\n"]{1,200}\.[a-zA-Z]{2,4}(?:#[^()\n"]*+)?)"""
    r"""(?:\s++(?P<title>"(?:[^"\\]|\\.)*+"|'[^']*+'))?\s*+\)"""
    # Of an attribute list such as { .button width="300" }, only the width has an effect.
    r"""(?:\{:?(?: *+(?:width="?(?P<width>[0-9]+)(?P<unit>%|px)?"?|[.#][\w-]++"""
    r"""|[\w-]++=(?:"[^"\n]*+"|[^\s"}]++))){1,20} *+\})?"""
)
_SPAN = re.compile(
    r"(?=[`$\\!\[\]<^%{h\n])(?:"
    + "|".join(
        (
            OPAQUE_SPAN,
            r"\[\^(?P<footnote>[^\[\]\s]++)\]",
            r"\^\[(?P<inline_footnote>(?:(?!\^\[)[^\[\]]|\[\[?[^\[\]]*+\]\]?)++)\]",
            _LINK_TARGET,
            r"(?P<invalid_target>\]\()",
            r"<(?P<url>(?:https?://|ftp://|mailto:)[^\s<>]++|[\w.+-]++@[\w-]++\.[\w.-]++)>",
            HTML_TAG,
            r"(?<!\w)(?P<bare_url>https?://(?:[^\s<>()\[\]`|]|\([^\s<>()]*+\))*"
            r"(?:[\w/#=&%+-](?<!_)|\([^\s<>()]*+\)))",
            r"(?P<line_break>(?<=  )\n|\\\n)",
            rf"(?P<comment>{COMMENT_OPENER})",
        )
    )
    + ")"
)
_MAY_HAVE_SPANS = re.compile(r"[`$\\\[\]<]|://|  \n|%%|\{#")
_PUNCTUATION = re.compile(r"[.,;:?)]+")
_ESCAPE = re.compile(ESCAPE)
_CHARACTER_REFERENCE = re.compile(r"&#?\w+;")
_IMAGE_FILE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp)$", re.IGNORECASE)
_ATTACHMENT = re.compile(r"\.(?:pdf|csv|xlsx|zip|mp[34]|wav|webm|canvas)(?:#|$)", re.IGNORECASE)
_SUMMARY = re.compile(SUMMARY_ELEMENT)


@dataclass(slots=True)
class SpanParser:
    """Parses inline Markdown of `source` that starts on the line `line_index`."""

    context: RenderContext
    footnotes: Footnotes
    source: Source
    line_index: int
    render_note: NoteRenderer | None = None  # None where a note cannot be embedded

    def parse_text(self, text: str) -> list[InlineNode]:
        """Return `text` as its spans and the strings between them."""
        if not _MAY_HAVE_SPANS.search(text):
            return [text]
        spans = []
        for span in _SPAN.finditer(text):
            spans.append(span)
            if len(spans) > MAX_SPANS:
                raise self._create_limit_error(f"this paragraph has over {MAX_SPANS:,} spans.")
        closers = _pair_tags(spans) if "</" in text else {}
        return [*self._parse_range(text, spans, closers, range(len(spans)), 0, len(text), 0)]

    def _parse_range(
        self,
        text: str,
        spans: list[re.Match[str]],
        closers: dict[int, int],
        indexes: range,
        position: int,
        end: int,
        depth: int,
    ) -> Iterator[InlineNode]:
        """Yield the nodes of `text[position:end]`, which holds the `spans` at `indexes`."""
        if depth > MAX_NESTING:
            raise self._create_limit_error(f"tags are nested more than {MAX_NESTING} deep here.")
        index, counted_to = indexes.start, position
        while index < indexes.stop:
            span = spans[index]
            self.line_index += text.count("\n", counted_to, span.start())
            if position < span.start():
                yield text[position : span.start()]
            counted_to, position = span.span()
            if (last := closers.get(index)) is not None:
                first_line, closer = self.line_index, spans[last]
                inside = range(index + 1, last)
                yield from self._parse_element(
                    span,
                    self._parse_range(
                        text, spans, closers, inside, position, closer.start(), depth + 1
                    ),
                )
                index, position, self.line_index = last, closer.end(), first_line
            elif (group := span.lastgroup or "") in MATH_GROUPS:
                is_display = group in DISPLAY_MATH_GROUPS
                formula = self.render_math(span[group], is_display)
                marks = _PUNCTUATION.match(text, position)
                if marks and not is_display and self.context.math != "tex":
                    # Or a line could break between the formula and the full stop after it.
                    formula.html = f'<span class="unbroken">{formula.html}{marks[0]}</span>'
                    formula.plain_text, position = formula.plain_text + marks[0], marks.end()
                yield formula
            else:
                yield from self._parse_span(span)
            index += 1
        if position < end:
            yield text[position:end]

    def _parse_element(
        self, opening: re.Match[str], content: Iterator[InlineNode]
    ) -> Iterator[Element]:
        """Yield the element that the tag `opening` starts, unless it has to be left out."""
        tag = opening["tag"].lower()
        attributes = sanitizer.parse_attributes(opening["attributes"]) or {}
        summary = _SUMMARY.match(opening.string, opening.end()) if tag == "details" else None
        holds_solution = is_solution(attributes.get("class", ""), summary[1] if summary else "")
        if sanitizer.is_hidden(attributes) or (holds_solution and not self.context.solutions):
            return
        element = append_inline(Element(tag), [*content], self.source, self.line_index)
        if holds_solution:
            self.context.solution_elements.add(element)
        yield self.set_attributes(element, attributes)

    def _parse_span(self, span: re.Match[str]) -> Iterator[InlineNode]:
        """Yield the nodes for a span other than a formula or a pair of tags."""
        match span.lastgroup:
            case "code":
                yield _render_code_span(span["code"])
            case "escaped":
                yield LiteralText(span["escaped"])
            case "wiki":
                yield self._render_wikilink(span["wiki"], bool(span["bang"]))
            case "footnote" | "inline_footnote":
                label, text = span["footnote"] or "", span["inline_footnote"]
                mark = self.footnotes.create_mark(self.source, self.line_index, label, text)
                yield LiteralText(span[0]) if mark is None else mark
            case "address" | "title" | "width" | "unit":
                yield from ("](", self._parse_link_target(span), ")")
            case "invalid_target":
                yield from ("]", LiteralText("("))
            case "url" | "bare_url" as group:
                address = span[group]
                yield _create_link(address if ":" in address else f"mailto:{address}", address)
            case "attributes":
                yield self._render_unpaired_tag(span)
            case "line_break":
                yield RawHtml("<br>\n", " ")
            case group:
                if group == "comment":
                    message = "this comment would be shown. Close any code above it."
                    self.source.report(self.line_index, message, "error")
                yield span[0]

    def render_math(self, tex: str, is_display: bool) -> RawHtml:
        """Return the typeset formula, or report it and return `tex` as code."""
        try:
            return RawHtml(*render_formula(tex, self.context.math, is_display))
        except FourfoldError as error:
            self.source.report_error(self.line_index, error)
            return RawHtml(f'<code class="bad-math">{escape(tex.strip())}</code>')

    def set_attributes(self, element: Element, attributes: dict[str, str]) -> Element:
        """Give `element`, an author's own tag, those of `attributes` that are harmless."""
        for name in attributes:
            if name.startswith("on"):
                message = f"'{name}' is left out, because a page cannot hold scripts."
                self.source.report(self.line_index, message)
        allowed = sanitizer.sanitize_attributes(attributes)
        href, src, name = allowed.pop("href", None), allowed.pop("src", ""), allowed.pop("id", "")
        element.attrib = {key: escape_ampersands(value) for key, value in allowed.items()}
        if name := name or (attributes.get("name", "") if element.tag == "a" else ""):
            element.set("id", self.context.create_id(name))
        if element.tag == "img":
            set_image(element, self._create_destination(src), allowed.get("alt", ""))
        elif element.tag == "a" and href is not None:
            set_link(element, self._create_destination(href).resolve_link())
        return element

    def _create_destination(self, address: str, title: str = "", width: str = "") -> Destination:
        return Destination(self.source, self.line_index, address.strip(), title.strip(), width)

    def _parse_link_target(self, span: re.Match[str]) -> LinkTarget:
        address, title = span["address"], (span["title"] or "")[1:-1]
        address = address[1:-1] if address.startswith("<") and address.endswith(">") else address
        width = span["width"] + (span["unit"] or "px") if span["width"] else ""
        destination = self._create_destination(_unescape(address), _unescape(title), width)
        return LinkTarget(destination, span[0][2:].rpartition(")")[0])

    def _render_wikilink(self, content: str, is_embed: bool) -> Element:
        """Return the link, image or note for `[[content]]` or `![[content]]`."""
        address, _, label = (part.strip() for part in content.replace("\\|", "|").partition("|"))
        destination = self._create_destination(address)
        if is_embed and _IMAGE_FILE.search(address):
            return set_image(Element("img"), destination, label, is_wikilink=True)
        text = " › ".join(filter(None, address.replace("#^", "#").split("#")))
        if _IMAGE_FILE.search(address) or _ATTACHMENT.search(address):
            href = destination.resolve_project_link(address.partition("#")[0], "")
            return _create_link(href, label or text)
        if is_embed and self.render_note:
            note = self.render_note(destination)
            return _create_link(None, text) if note is None else note
        nodes = self.parse_text(label) if label else [LiteralText(text)]
        link = append_inline(Element("a"), nodes, self.source, self.line_index)
        return set_link(link, destination.resolve_project_link(*split_wikilink(address)))

    def _render_unpaired_tag(self, span: re.Match[str]) -> InlineNode:
        """Return a void element such as <br>, or any other tag as text."""
        tag, attributes = span["tag"].lower(), sanitizer.parse_attributes(span["attributes"])
        if tag in sanitizer.VOID_TAGS and attributes is not None:
            if sanitizer.is_hidden(attributes):
                return LiteralText("")
            return self.set_attributes((BlockElement if tag == "hr" else Element)(tag), attributes)
        if tag in sanitizer.REFUSED_TAGS and (
            span["attributes"] or f"</{tag}" in span.string.lower()
        ):
            self.source.report(self.line_index, f"<{tag}> is not allowed, so it is shown as text.")
        elif (tag == "details" and (span["slash"] or span["attributes"])) or (
            attributes
            and (is_solution(attributes.get("class", "")) or sanitizer.is_hidden(attributes))
        ):
            message = f"{span[0][:60]} has no matching tag, so what it should hide would be shown."
            self.source.report(self.line_index, message, "error")
        return LiteralText(span[0])

    def _create_limit_error(self, message: str) -> LimitError:
        return LimitError(self.source.get_page_line(self.line_index), message)


def _pair_tags(spans: list[re.Match[str]]) -> dict[int, int]:
    """Return the index in `spans` of each allowed opening tag, mapped to its closing tag's."""
    closers: dict[int, int] = {}
    open_tags: list[tuple[str, int]] = []
    for index, span in enumerate(spans):
        name = (span["tag"] or "").lower()
        if name not in sanitizer.ALLOWED_TAGS or name in sanitizer.VOID_TAGS:
            continue
        if not span["slash"]:
            if sanitizer.parse_attributes(span["attributes"]) is not None:
                open_tags.append((name, index))
        elif depths := [depth for depth, (tag, _) in enumerate(open_tags) if tag == name]:
            closers[open_tags[depths[-1]][1]] = index
            del open_tags[depths[-1] :]
    return closers


def _create_link(href: str | None, text: str) -> Element:
    link = Element("a")
    link.text = escape_ampersands(text)
    return set_link(link, href)


def _render_code_span(code: str) -> RawHtml:
    code = code.replace("\n", " ")
    if code.startswith(" ") and code.endswith(" ") and code.strip():
        code = code[1:-1]
    return RawHtml(f"<code>{escape(code, quote=False)}</code>", code)


def _unescape(text: str) -> str:
    """Decode backslash escapes and references that end in ";", so `?a=1&copy=2` is kept."""
    return _CHARACTER_REFERENCE.sub(lambda match: unescape(match[0]), _ESCAPE.sub(r"\1", text))
