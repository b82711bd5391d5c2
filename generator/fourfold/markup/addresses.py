"""Links and images: from the address that an author wrote to one that is safe to publish."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from fourfold.errors import FourfoldError
from fourfold.markup.context import Source
from fourfold.markup.elements import escape_ampersands
from fourfold.markup.model import LinkResolver
from fourfold.markup.slugs import slugify

_REMOTE = re.compile(r"https?://|ftp://|mailto:|tel:|//", re.IGNORECASE)
_SCHEME = re.compile(r"[^/?#]*:|[\\/]{2}")
_DATA_IMAGE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
_IMAGE_SIZE = re.compile(r"(?:^|\|) *([0-9]{1,4})(?:x([0-9]{1,4}))? *$")


def get_block_anchor(block_id: str) -> str:
    """Return the anchor of the block that ends in `^block_id`."""
    return f"block-{block_id.lower()}"


def split_wikilink(target: str) -> tuple[str, str]:
    """Return the note name and the anchor of `Note#Part#Heading` or `Note#^id`."""
    note, *parts = (part.strip() for part in target.split("#"))
    last = parts[-1] if parts else ""
    return note, get_block_anchor(last[1:]) if last.startswith("^") else last and slugify(last)


@dataclass(frozen=True, slots=True)
class Destination:
    """An address as written. Its methods report a problem and return None if it is unusable."""

    source: Source
    line_index: int
    address: str
    title: str = ""
    width: str = ""

    def resolve_link(self) -> str | None:
        """Return the `href` for a Markdown or HTML link."""
        if _REMOTE.match(self.address):
            return f"https:{self.address}" if self.address.startswith("//") else self.address
        path, _, anchor = self.address.partition("#")
        if _SCHEME.match(path):
            self._report("is not a web, mail or project address, so it is not a link.")
            return None
        path, anchor = unquote(path.partition("?")[0]), unquote(anchor)
        if anchor.startswith("^") or " " in anchor:  # as Obsidian writes them
            anchor = split_wikilink(f"#{anchor}")[1]
        if not path and not self.source.resolver:
            return f"#{anchor}"
        return self.resolve_project_link(path, anchor)

    def resolve_project_link(self, path: str, anchor: str) -> str | None:
        """Return the `href` of `anchor` in the project's page or file `path`."""
        line = self.source.get_page_line(self.line_index)
        return self.call_resolver(lambda resolver: resolver.resolve_link(path, anchor, line))

    def resolve_image(self, is_url_encoded: bool) -> str | None:
        """Return the `src` for an image."""
        if _DATA_IMAGE.fullmatch(self.address):
            return self.address
        if _SCHEME.match(self.address):
            self._report("is outside the project, so it is not shown. Save a copy in the project.")
            return None
        path = re.split("[?#]", self.address)[0]
        path = unquote(path) if is_url_encoded else path
        return self.call_resolver(lambda resolver: resolver.resolve_image(path))

    def call_resolver[T](self, request: Callable[[LinkResolver], T]) -> T | None:
        """Return `request(resolver)`, or None if there is no resolver or it raises."""
        if not self.source.resolver:
            self._report("cannot be used: this text has no pages or files to refer to.")
            return None
        try:
            return request(self.source.resolver)
        except FourfoldError as error:
            self.source.report_error(self.line_index, error)
            return None

    def _report(self, reason: str) -> None:
        self.source.report(self.line_index, f"'{self.address[:80]}' {reason}")


def set_link(element: Element, href: str | None, title: str = "") -> Element:
    """Turn `element`, which has its content, into a link, or into plain text if `href` is None."""
    if href is None:
        element.tag = "span"
        element.set("class", "dead-link")
        return element
    for nested in element.findall(".//a") if len(element) else ():  # links cannot nest
        nested.tag, nested.attrib = "span", {}
    element.tag = "a"
    element.set("href", escape_ampersands(href))
    if title:
        element.set("title", escape_ampersands(title))
    return element


def set_image(
    element: Element, destination: Destination, alt: str, is_wikilink: bool = False
) -> Element:
    """Turn `element` into an image, a link to a remote one, or else its `alt` text."""
    size = _IMAGE_SIZE.search(alt) if "|" in alt or is_wikilink else None
    alt = alt[: size.start()] if size else alt
    if (address := destination.resolve_image(is_url_encoded=not is_wikilink)) is None:
        element.attrib, element.text = {}, escape_ampersands(alt or destination.address[:80])
        is_remote = _REMOTE.match(destination.address)
        return set_link(element, destination.resolve_link() if is_remote else None)
    element.attrib |= {"src": escape_ampersands(address), "alt": escape_ampersands(alt)}
    if destination.title:
        element.set("title", escape_ampersands(destination.title))
    if width := f"{size[1]}px" if size else destination.width:
        height = f";height:{size[2]}px;object-fit:contain" if size and size[2] else ""
        element.set("style", f"width:{width}{height}")
    return element
