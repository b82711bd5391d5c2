"""Page numbers for the table of contents and the cross-references of a PDF.

WeasyPrint's target-counter() lays pages out repeatedly, and leaves stale numbers when that moves
a page break. So zeros reserve the width of each number, which is filled in after layout.
"""

import gc
import re
from collections.abc import Callable
from urllib.parse import unquote

from fourfold.render.weasyprint_adapter import Document, rewrite_link_suffixes
from fourfold.translation import gettext

_PLACEHOLDER_CSS = r"""
.see::after { content: "\a0 PAGE_REFERENCE"; color: #555; }
.entry a::after { content: leader(" .") " ZEROS"; font-weight: 400; }
.sections a::after { content: "\a0 ZEROS"; font-weight: 600; }
"""
_HALF_DIGIT_SPACE = "\xa0"


def escape_css_string(text: str) -> str:
    """Return plain `text` for use between the quotes of a CSS string."""
    return re.sub(r"[^\w ,.:()-]", lambda match: f"\\{ord(match[0]):06x} ", text)


def _build_placeholder_css(placeholder: str) -> str:
    """Return the rules that print `placeholder` wherever a page number goes."""
    reference = gettext("(p. {page})", page=placeholder).replace(" ", "\xa0")
    css = _PLACEHOLDER_CSS.replace("ZEROS", placeholder)
    return css.replace("PAGE_REFERENCE", escape_css_string(reference))


def layout_with_page_numbers(layout: Callable[[str], Document]) -> Document:
    """Return the document from `layout(extra_css)` with a page number after each link."""
    placeholder = "00"
    document = layout(_build_placeholder_css(placeholder))
    while len(str(len(document.pages))) > len(placeholder):
        placeholder += "0"
        del document
        gc.collect()  # a long book's layout takes gigabytes, and the collector is disabled
        document = layout(_build_placeholder_css(placeholder))
    pages = list(enumerate(document.pages, 1))
    first_pages = {anchor: str(number) for number, page in pages[::-1] for anchor in page.anchors}

    def insert_page_number(text: str, href: str) -> str:
        number = first_pages.get(unquote(href)[1:], "?")
        padding = _HALF_DIGIT_SPACE * (len(placeholder) - len(number))
        return padding + text.replace(placeholder, padding + number)

    rewrite_link_suffixes(document, placeholder, insert_page_number)
    return document
