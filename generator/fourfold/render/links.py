"""Links whose targets are known only once every page of a site or document is rendered.

Such a link is written as an <ff-link> element, which an author cannot imitate: the sanitizer
escapes unknown tags and refuses unknown address schemes.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

_SCHEME = "deferred:"
_OPENING, _CLOSING = '<ff-link address="', "</ff-link>"


@dataclass(frozen=True)  # the job cache stores it, and loads only dataclasses
class LinkReference:
    """A link as its author wrote it."""

    page: str  # the page being rendered
    line: int  # on that page
    near: str  # the page that holds the link: another, where one note embeds a second
    target: str  # empty for that page itself
    anchor: str


class DeferredLink(NamedTuple):
    reference: LinkReference
    attributes: str  # as HTML, each with a leading space
    content: str  # as HTML


def defer_link(reference: LinkReference) -> str:
    """Return an address that leaves `reference` to `resolve_deferred_links`."""
    return _SCHEME + json.dumps([*vars(reference).values()]).encode().hex()


def mark_deferred_links(root: Element) -> None:
    """Turn each link under `root` whose address came from `defer_link` into an <ff-link>."""
    for link in root.iter("a"):
        if link.get("href", "").startswith(_SCHEME):
            link.tag = "ff-link"
            # Attributes are written in alphabetical order, so this one comes first.
            link.set("address", link.attrib.pop("href").removeprefix(_SCHEME))


def resolve_deferred_links(html: str, render_link: Callable[[DeferredLink], str]) -> str:
    """Return `html` with the result of `render_link` in place of each <ff-link>."""
    first, *segments = html.split(_OPENING)
    parts = [first]
    for segment in segments:
        element, _, tail = segment.partition(_CLOSING)
        opening, _, content = element.partition(">")
        address, _, attributes = opening.partition('"')
        reference = LinkReference(*json.loads(bytes.fromhex(address)))
        parts += (render_link(DeferredLink(reference, attributes, content)), tail)
    return "".join(parts)
