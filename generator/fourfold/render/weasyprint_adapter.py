"""HTML to PDF. The only module that imports WeasyPrint or depends on its internals.

Callers get `Document` and `Page`, which expose WeasyPrint's documented attributes only. These have
no public equivalent, and are why pyproject.toml bounds its version: the box tree, the image
interface, the text of one log message and the directory of font copies.
"""

import atexit
import hashlib
import io
import logging
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any, Protocol, cast
from unicodedata import east_asian_width

from fourfold.diagnostics import Diagnostic, create_note
from fourfold.errors import FourfoldError
from fourfold.formatting import format_list
from fourfold.render.fonts import build_pdf_font_css
from fourfold.version import SIGNATURE

_PANGO_COMMANDS = frozendict(
    {
        "apt-get": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
        "dnf": "sudo dnf install pango",
        "pacman": "sudo pacman -S pango",
        "apk": "sudo apk add pango",
        "conda": "conda install -c conda-forge pango",
    }
)
_PANGO_ON_WINDOWS = (
    "install MSYS2 and run this in its UCRT64 shell: pacman -S mingw-w64-ucrt-x86_64-pango\n"
    r"If MSYS2 is not in C:\msys64, set WEASYPRINT_DLL_DIRECTORIES to its ucrt64\bin directory."
)
_PANGO_ON_MACOS = (
    "run: brew install pango\n"
    'If it is installed, run: export DYLD_FALLBACK_LIBRARY_PATH="$(brew --prefix)/lib"'
)
# WeasyPrint declares one standard at a time. PDF/A allows PDF/UA's property only with its schema.
_PDF_UA_METADATA = b"""
<rdf:Description rdf:about="" xmlns:pdfuaid="http://www.aiim.org/pdfua/ns/id/" pdfuaid:part="1"/>
<rdf:Description rdf:about="" xmlns:pdfaExtension="http://www.aiim.org/pdfa/ns/extension/"
 xmlns:pdfaSchema="http://www.aiim.org/pdfa/ns/schema#"
 xmlns:pdfaProperty="http://www.aiim.org/pdfa/ns/property#">
<pdfaExtension:schemas><rdf:Bag><rdf:li rdf:parseType="Resource">
<pdfaSchema:schema>PDF/UA identification</pdfaSchema:schema>
<pdfaSchema:namespaceURI>http://www.aiim.org/pdfua/ns/id/</pdfaSchema:namespaceURI>
<pdfaSchema:prefix>pdfuaid</pdfaSchema:prefix>
<pdfaSchema:property><rdf:Seq><rdf:li rdf:parseType="Resource">
<pdfaProperty:name>part</pdfaProperty:name>
<pdfaProperty:valueType>Integer</pdfaProperty:valueType>
<pdfaProperty:category>internal</pdfaProperty:category>
<pdfaProperty:description>The part of ISO 14289</pdfaProperty:description>
</rdf:li></rdf:Seq></pdfaSchema:property>
</rdf:li></rdf:Bag></pdfaExtension:schemas>
</rdf:Description>
"""


class PdfUnavailableError(FourfoldError):
    """Pango cannot be loaded. Callers still write every other format."""


class Page(Protocol):
    """A laid-out page. Lengths are CSS pixels from its top left corner."""

    height: float
    anchors: Mapping[str, tuple[float, float, float, float]]  # id: (left, top, right, bottom)


class Document(Protocol):
    """The result of `layout_document`."""

    pages: list[Page]


@cache
def load_weasyprint() -> Any:
    """Import and return WeasyPrint. Raise PdfUnavailableError if it cannot load Pango."""
    try:
        with redirect_stdout(io.StringIO()):  # it prints its own advice on failure
            import weasyprint  # not lazy: this is where a missing Pango must raise
    except OSError:
        raise PdfUnavailableError(
            "No PDF was written, because the Pango library is not installed or cannot be loaded.",
            f"To get the PDF, {get_pango_advice(sys.platform)}",
        ) from None
    return weasyprint


def get_pango_advice(platform: str) -> str:
    """Return the steps that install Pango on `platform`, a value of `sys.platform`."""
    if platform == "win32":
        return _PANGO_ON_WINDOWS
    if platform == "darwin":
        return _PANGO_ON_MACOS
    commands = (
        f"run: {command}" for tool, command in _PANGO_COMMANDS.items() if shutil.which(tool)
    )
    return next(commands, "install Pango with your package manager.")


def layout_document(
    html: str, css: str = "", images: Mapping[str, VectorImage] | None = None
) -> Document:
    """Lay out `html` with the style sheet `css`. A URL other than a data: URL is an error.

    `images` maps URLs in `html` to images that are drawn without being fetched.
    """
    weasyprint = load_weasyprint()
    try:
        with _suppress_log():
            font_css, font_config = _load_fonts()
            document = weasyprint.HTML(string=html, url_fetcher=_create_url_fetcher()).render(
                font_config=font_config,
                stylesheets=[font_css, _parse_css(css)],
                cache=dict(images or {}),
                pdf_tags=True,
            )
    except weasyprint.urls.FatalURLFetchingError as error:
        raise FourfoldError(
            f"a PDF cannot load an external file or URL ({error}).",
            "Put the image in the project and refer to it by a relative path.",
        ) from None
    return cast(Document, document)


def write_pdf(
    document: Document,
    identity: str,
    attachments: Mapping[str, bytes] | None = None,
    tagged: bool = True,
    declares_conformance: bool = False,
) -> bytes:
    """Return `document` as a PDF whose identifier is a hash of `identity`.

    Equal arguments give equal bytes. `tagged` adds the structure tree for screen readers.
    `declares_conformance` writes PDF/A-3a and PDF/UA-1, unless a character has no glyph.
    """
    epoch = datetime.fromtimestamp(0, UTC)
    files = [
        load_weasyprint().Attachment(
            string=content, name=name, created=epoch, modified=epoch, relationship="Data"
        )
        for name, content in (attachments or {}).items()
    ]
    # The identifier is the one part of a PDF that is never compressed, so it holds the signature.
    identifier = f"{SIGNATURE} {hashlib.sha256(identity.encode()).hexdigest()[:24]}"
    with collect_missing_characters() as missing, _suppress_log():

        def finish_declaration(_: Any, pdf: Any) -> None:
            """Add PDF/UA-1 to the PDF/A metadata. Both standards forbid a missing glyph."""
            metadata = pdf.objects[int(pdf.catalog["Metadata"].split()[0])]
            end_tag = b"</rdf:RDF>"
            metadata.stream = [metadata.stream[0].replace(end_tag, _PDF_UA_METADATA + end_tag)]
            for item in pdf.objects:  # PDF/A forbids asking a viewer to smooth an image
                getattr(item, "extra", {}).pop("Interpolate", None)
            if missing:
                del pdf.catalog["Metadata"]

        pdf: bytes = cast(Any, document).write_pdf(
            pdf_tags=tagged,
            pdf_identifier=identifier.encode(),
            attachments=files,
            pdf_variant="pdf/a-3a" if declares_conformance else None,
            finisher=finish_declaration if declares_conformance else None,
        )
    return pdf


@cache
def _load_fonts() -> tuple[Any, Any]:
    """Return the bundled fonts' style sheet and FontConfiguration, which all documents share."""
    weasyprint = load_weasyprint()
    font_config = weasyprint.text.fonts.FontConfiguration()
    font_css = weasyprint.CSS(string=build_pdf_font_css(), font_config=font_config)
    # WeasyPrint deletes its font copies in __del__, which a cached object may never reach.
    atexit.register(shutil.rmtree, font_config._folder, ignore_errors=True)
    return font_css, font_config


def _create_url_fetcher() -> Any:
    """Return a fetcher that accepts only data: URLs and raises on any failure."""
    return load_weasyprint().URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)


@lru_cache(maxsize=4)
def _parse_css(css: str) -> Any:
    """Return `css` as a WeasyPrint style sheet, parsed once for the documents that share it."""
    return load_weasyprint().CSS(
        string=css, font_config=_load_fonts()[1], url_fetcher=_create_url_fetcher()
    )


# The log


@contextmanager
def _filter_log(accept: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
    """Pass WeasyPrint's log records through the filter `accept` inside the block."""
    logger = logging.getLogger("weasyprint")
    logger.addFilter(accept)
    try:
        yield
    finally:
        logger.removeFilter(accept)


@contextmanager
def _suppress_log() -> Iterator[None]:
    """Drop WeasyPrint's log records inside the block: it warns of every screen-only CSS rule."""
    with _filter_log(lambda record: False):
        yield


@contextmanager
def collect_missing_characters() -> Iterator[set[str]]:
    """Yield a set that receives the characters that no font has, from PDFs written in the block."""
    missing: set[str] = set()

    def record_character(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith(".notdef glyph") and isinstance(record.args, tuple):
            missing.add(str(record.args[0]))
        return True

    with _filter_log(record_character):
        yield missing


def describe_missing_characters(missing: Collection[str]) -> list[Diagnostic]:
    """Return a note that names a font for the characters in `missing`, or [] if it is empty."""
    if not missing:
        return []
    has_cjk = any(east_asian_width(char) == "W" and char.isalpha() for char in missing)
    font = (
        "Noto Sans CJK (on Debian or Ubuntu, the package fonts-noto-cjk)"
        if has_cjk
        else "a font that has them, such as Noto Sans"
    )
    characters = format_list(sorted(missing))
    message = f"No installed font has {characters}, so the PDF lacks them. Install {font}."
    return [create_note(message)]


# The image cache


@dataclass(frozen=True)
class VectorImage:
    """PDF content-stream `operators` and their view box, with WeasyPrint's image interface."""

    left: float
    top: float
    width: float
    height: float
    operators: bytes

    def get_intrinsic_size(self, resolution: float, font_size: float) -> tuple[float, float, float]:
        """Return the width, the height and their ratio."""
        return self.width, self.height, self.width / self.height

    def draw(self, stream: Any, width: float, height: float, style: object) -> None:
        """Append the operators to `stream`, scaled to `width` by `height`."""
        stream.transform(a=width / self.width, d=height / self.height)
        stream.transform(e=-self.left, f=-self.top)
        stream.stream.append(self.operators)


# The box tree


@dataclass(frozen=True)
class TableOverflow:
    """A table that extends past the right margin. Lengths are CSS pixels."""

    attributes: Mapping[str, str]  # of the <table> element
    width: float
    available_width: float
    font_size: float


@dataclass(frozen=True)
class MovableBlock:
    """A laid-out element that has a CSS transform, and so can be moved without a new layout."""

    classes: Sequence[str]
    space_below: float  # CSS pixels from its bottom margin edge to the page's bottom margin
    _box: Any

    def set_vertical_offset(self, pixels: float) -> None:
        """Draw the element `pixels` below its laid-out position."""
        self._box.transformation_matrix[2][1] = pixels


def find_overflowing_tables(document: Document) -> Iterator[TableOverflow]:
    """Yield each table of `document` that is more than a pixel too wide for its page."""
    for page_box in map(_get_page_box, document.pages):
        right_edge = page_box.content_box_x() + page_box.width
        for box in page_box.descendants():
            if getattr(box, "is_table_wrapper", False):
                table = box.get_wrapped_table()
                available_width = right_edge - table.position_x
                if 0 < available_width < table.width - 1:
                    yield TableOverflow(
                        box.element.attrib, table.width, available_width, table.style["font_size"]
                    )


def find_movable_blocks(page: Page, class_name: str) -> list[MovableBlock]:
    """Return the outermost elements of `page` that have `class_name` and a CSS transform."""
    page_box = _get_page_box(page)
    bottom_edge = page_box.content_box_y() + page_box.height

    def find_blocks(parent: Any) -> Iterator[MovableBlock]:
        for box in getattr(parent, "children", ()):
            if box.transformation_matrix and class_name in (classes := _get_classes(box)):
                yield MovableBlock(
                    classes, bottom_edge - (box.position_y + box.margin_height()), box
                )
            else:
                yield from find_blocks(box)

    return list(find_blocks(page_box))


def rewrite_link_suffixes(
    document: Document, placeholder: str, rewrite: Callable[[str, str], str]
) -> None:
    """Replace each `a::after` text that contains `placeholder` with `rewrite(text, href)`.

    The document is not laid out again, so the new text must be as wide as the old.
    """
    for page_box in map(_get_page_box, document.pages):
        for box in page_box.descendants(placeholders=True):
            if box.element_tag == "a::after" and placeholder in getattr(box, "text", ""):
                box.text = box.pango_layout.text = rewrite(box.text, box.element.get("href"))


def _get_page_box(page: Page) -> Any:
    """Return the root of the box tree of `page`."""
    return cast(Any, page)._page_box


def _get_classes(box: Any) -> list[str]:
    """Return the CSS classes of the element that generated `box`."""
    return [] if box.element is None else str(box.element.get("class", "")).split()
