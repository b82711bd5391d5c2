"""The element tree of rendered Markdown, and its serialization to HTML and to text.

As in Python-Markdown, the text and attributes of an element may hold character references.
"""

from collections.abc import Container, Iterator
from html import unescape
from xml.etree.ElementTree import Comment, Element

from markdown.serializers import to_html_string

_INLINE_TAGS = frozenset({"a", "b", "del", "em", "i", "mark", "span", "strong", "sub", "sup", "u"})


class RawHtml(Element):
    """A leaf that is written as `html`, such as a formula, highlighted code or a grid."""

    def __init__(self, html: str, plain_text: str = "") -> None:
        super().__init__(Comment)  # type: ignore[arg-type]
        self.text, self.html, self.plain_text = "", html, plain_text


class FootnoteMark(RawHtml):
    """The link from a text to its footnote."""


class BlockElement(Element):
    """An element that inline syntax produces but a paragraph cannot contain."""


def serialize_html(parent: Element) -> str:
    """Return the content of `parent` as HTML."""
    wrapper = Element("x")
    wrapper.text = parent.text
    wrapper.extend(parent)
    # Each RawHtml is written as an empty comment, which escaped text cannot imitate.
    first, *segments = to_html_string(wrapper)[3:-4].split("<!---->")
    leaves = (node.html for node in wrapper.iter() if isinstance(node, RawHtml))
    return first + "".join(html + text for html, text in zip(leaves, segments, strict=True))


def extract_text(parent: Element, excluded: Container[Element] = ()) -> str:
    """Return the text of `parent` on one line, without that of the `excluded` elements."""
    return " ".join("".join(_iterate_text(parent, excluded)).split())


def _iterate_text(element: Element, excluded: Container[Element]) -> Iterator[str]:
    if isinstance(element, RawHtml):
        yield element.plain_text
    elif element not in excluded:
        separator = "" if element.tag in _INLINE_TAGS else " "
        yield separator + unescape(element.text or "")
        for child in element:
            yield from _iterate_text(child, excluded)
            yield unescape(child.tail or "")
        yield separator


def escape_ampersands(value: str) -> str:
    """Return plain `value` as element text. The serializer escapes the other characters."""
    return value.replace("&", "&amp;")


def append_text(parent: Element, text: str) -> None:
    """Add `text` after the last content of `parent`."""
    if len(parent):
        parent[-1].tail = (parent[-1].tail or "") + text
    else:
        parent.text = (parent.text or "") + text


def unwrap_paragraphs(parent: Element) -> None:
    """Replace each plain <p> child of `parent` with its content."""
    children = list(parent)
    del parent[:]
    for child in children:
        if child.tag == "p" and not child.attrib:
            append_text(parent, child.text or "")
            parent.extend(child)
            append_text(parent, child.tail or "")
        else:
            parent.append(child)


def copy_without_links(source: Element, target: Element) -> Element:
    """Append the content of `source` to `target` without links, ids or footnote marks."""
    append_text(target, source.text or "")
    for child in source:
        if isinstance(child, RawHtml):
            if not isinstance(child, FootnoteMark):
                target.append(RawHtml(child.html))
        elif child.tag == "a":
            copy_without_links(child, target)
        else:
            attributes = {name: value for name, value in child.items() if name != "id"}
            target.append(copy_without_links(child, Element(child.tag, attributes)))
        append_text(target, child.tail or "")
    return target
