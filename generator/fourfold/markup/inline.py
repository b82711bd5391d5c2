"""Emphasis, marks, links and images, parsed by Python-Markdown."""

import re
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

lazy from markdown import Markdown

from fourfold.markup.addresses import Destination, set_image, set_link
from fourfold.markup.context import Source
from fourfold.markup.elements import append_text, escape_ampersands, extract_text
from fourfold.markup.model import LimitError

MAX_DELIMITERS = 1000  # in one paragraph


class LiteralText(NamedTuple):
    """Text that is not Markdown, such as an escaped character."""

    text: str


class LinkTarget(NamedTuple):
    """The `address "title"` in the parentheses of a link or image."""

    destination: Destination
    text: str  # shown if no opening bracket makes it a link


# A string is Markdown that may hold emphasis and the brackets of links.
type InlineNode = str | LiteralText | LinkTarget | Element

_DELIMITER = re.compile(r"[*_\[]|==|~~")
# Python-Markdown parses only strings, so it sees every other node as one private-use character.
_FIRST_NODE_CHARACTER = 0xF0000
_NODE_CHARACTER = re.compile("([\U000f0000-\U000fffff])")
# Stars around whole words with no markup in them: the commonest case, and an unambiguous one.
_SIMPLE_EMPHASIS = re.compile(
    r"(?<![^ \n(])(\*\*?)([^\W_][^*_\[=~]*+)(?<![\s\U000f0000-\U000fffff])\1(?![^ \n.,;:!?)])"
)
_PATTERNS_OF_SPANS = ("backtick", "escape", "autolink", "automail", "linebreak", "html", "entity")
_REFERENCE_PATTERNS = ("reference", "image_reference", "short_reference", "short_image_ref")


def append_inline(
    parent: Element, nodes: Sequence[InlineNode], source: Source, line_index: int
) -> Element:
    """Append `nodes` to `parent`, with the emphasis and links that their strings mark."""
    if not any(isinstance(node, str) and _DELIMITER.search(node) for node in nodes):
        for node in nodes:
            _append_node(parent, node)
        return parent
    text = "".join(
        node if isinstance(node, str) else chr(_FIRST_NODE_CHARACTER + index)
        for index, node in enumerate(nodes)
    )
    if len(text) > MAX_DELIMITERS and len(_DELIMITER.findall(text)) > MAX_DELIMITERS:
        message = f"this paragraph has over {MAX_DELIMITERS:,} brackets and stars."
        raise LimitError(source.get_page_line(line_index), message)
    _copy_content(_parse_markdown(text, source), parent, nodes, source)
    return parent


def _append_node(parent: Element, node: InlineNode) -> None:
    if isinstance(node, Element):
        parent.append(node)
    else:
        append_text(parent, node if isinstance(node, str) else escape_ampersands(node.text))


def _parse_markdown(text: str, source: Source) -> Element:
    """Return an element with the parsed `text`. A reference link's address is its label."""
    paragraph = Element("p")
    parts = _SIMPLE_EMPHASIS.split(text)
    if not any(map(_DELIMITER.search, parts[::3])):
        paragraph.text = parts[0]
        for stars, content, tail in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            emphasis = SubElement(paragraph, "em" if stars == "*" else "strong")
            emphasis.text, emphasis.tail = content, tail
        return paragraph
    labels = source.document.link_definitions
    engine = _get_engine(threading.get_ident(), bool(labels))
    engine.references.update({label: (label, None) for label in labels})
    paragraph.text = text
    (root := Element("div")).append(paragraph)
    try:
        engine.treeprocessors["inline"].run(root)
        engine.treeprocessors["unescape"].run(root)
    except BaseException:
        _get_engine.cache_clear()  # an engine that failed half way keeps stale state
        raise
    engine.reset()
    return paragraph


@lru_cache(maxsize=16)
def _get_engine(thread_id: int, has_references: bool) -> Markdown:
    """Return the engine of one thread, without the patterns that spans.py has handled."""
    engine = Markdown(
        extensions=["pymdownx.mark", "pymdownx.tilde"],
        extension_configs={"pymdownx.tilde": {"subscript": False}},
    )
    for name in _PATTERNS_OF_SPANS + (() if has_references else _REFERENCE_PATTERNS):
        engine.inlinePatterns.deregister(name)
    return engine


def _copy_content(
    parsed: Element, parent: Element, nodes: Sequence[InlineNode], source: Source
) -> Element:
    """Append the content of `parsed` to `parent`, with `nodes` in place of their characters."""
    _append_with_nodes(parent, parsed.text, nodes)
    for child in parsed:
        element = _copy_content(child, SubElement(parent, child.tag), nodes, source)
        if child.tag in ("a", "img"):
            destination = _find_destination(
                child.get("href") or child.get("src", ""), nodes, source
            )
            if destination and child.tag == "img":
                _append_with_nodes(alt := Element("span"), child.get("alt"), nodes)
                set_image(element, destination, extract_text(alt))
            elif destination:
                set_link(element, destination.resolve_link(), destination.title)
            else:
                set_link(element, None)
        _append_with_nodes(parent, child.tail, nodes)
    return parent


def _append_with_nodes(parent: Element, text: str | None, nodes: Sequence[InlineNode]) -> None:
    for index, part in enumerate(_NODE_CHARACTER.split(text) if text else ()):
        _append_node(parent, nodes[ord(part) - _FIRST_NODE_CHARACTER] if index % 2 else part)


def _find_destination(
    address: str, nodes: Sequence[InlineNode], source: Source
) -> Destination | None:
    """Return the destination behind `address`: a node's character, or a definition's label."""
    if _NODE_CHARACTER.fullmatch(address):
        node = nodes[ord(address) - _FIRST_NODE_CHARACTER]
        return node.destination if isinstance(node, LinkTarget) else None
    link = source.document.link_definitions.get(address)
    return Destination(source, link.start, link.address, link.title) if link else None
