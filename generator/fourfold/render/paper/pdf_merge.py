"""Concatenates PDFs without laying them out again."""

import io
from collections.abc import Iterable

from pypdf import PdfReader, PdfWriter
from pypdf.generic import NameObject

from fourfold.version import SIGNATURE


def merge_pdfs(title: str, parts: Iterable[tuple[str, bytes]], duplex: bool) -> bytes:
    """Return one PDF of `parts`, which are (bookmark title or "", PDF) pairs."""
    writer = PdfWriter()
    for bookmark, pdf in parts:
        first_page_index = len(writer.pages)
        for page in PdfReader(io.BytesIO(pdf)).pages:
            writer.add_page(page, excluded_keys=("/Annots", "/StructParents"))
        if bookmark:
            writer.add_outline_item(title=bookmark, page_number=first_page_index)
    writer.pdf_header = "%PDF-1.7"
    writer.metadata = {"/Title": title, "/Creator": SIGNATURE}
    if duplex:  # presets the print dialog
        preferences = writer.create_viewer_preferences()
        preferences[NameObject("/Duplex")] = NameObject("/DuplexFlipLongEdge")
    merged = io.BytesIO()
    writer.write(merged)
    return merged.getvalue()
