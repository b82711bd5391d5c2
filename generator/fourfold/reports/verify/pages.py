"""Extracting the comparable content of a PDF's pages."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

lazy from pypdf import PdfReader

from fourfold.errors import FourfoldError

_PAGE_GEOMETRY_KEYS = ("/MediaBox", "/CropBox", "/Rotate", "/UserUnit")


@dataclass(frozen=True)
class Page:
    """The content of one PDF page."""

    text: str
    drawing: str  # the page's geometry and its decoded content streams
    annotations: tuple[str, ...]  # the type of each, and a link's address
    image_count: int


def extract_pages(pdf: bytes, name: str) -> list[Page]:
    """Return the pages of `pdf`, the content of the file `name`."""
    try:
        return [_extract_page(page) for page in PdfReader(io.BytesIO(pdf)).pages]
    except Exception:  # pypdf raises many types on a damaged file
        fix = "Use the PDF as Fourfold wrote it, or its report.json."
        raise FourfoldError("the pages of this PDF cannot be read.", fix, name) from None


def _extract_page(page: Any) -> Page:
    """Return the content of the pypdf `page`."""
    objects = list(_walk_xobjects(page, set()))
    streams = filter(lambda stream: stream is not None, [page.get_contents(), *objects])
    geometry = [str(page[key]) for key in _PAGE_GEOMETRY_KEYS if key in page]
    annotations = [annotation.get_object() for annotation in page.annotations or ()]
    return Page(
        page.extract_text(),
        "\n".join([*geometry, *(stream.get_data().decode("latin-1") for stream in streams)]),
        tuple(
            f"{item['/Subtype']} {item['/A'].get('/URI', '') if '/A' in item else ''}".strip()
            for item in annotations
        ),
        sum(xobject["/Subtype"] == "/Image" for xobject in objects),
    )


def _walk_xobjects(owner: Any, seen: set[int]) -> Iterator[Any]:
    """Yield each form or image that `owner` paints, at any depth, unless its id is in `seen`."""
    if "/Resources" not in owner or "/XObject" not in owner["/Resources"]:
        return
    xobjects = owner["/Resources"]["/XObject"]
    # All pages share one dictionary of resources, so only the content says which are painted.
    content = owner.get_data() if hasattr(owner, "get_data") else owner.get_contents().get_data()
    for token in content.split():
        name = token.decode("latin-1")
        if name in xobjects and id(xobject := xobjects[name]) not in seen:
            seen.add(id(xobject))
            yield xobject
            if xobject["/Subtype"] == "/Form":
                yield from _walk_xobjects(xobject, seen)
