"""Renders a document's body as a self-contained HTML page or as a PDF."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from fourfold.render.fonts import build_embedded_font_css
from fourfold.render.paper.formulas import extract_formula_images
from fourfold.render.paper.model import PageSettings
from fourfold.render.paper.page_numbers import escape_css_string, layout_with_page_numbers
from fourfold.render.paper.spacing import layout_with_working_space
from fourfold.render.paper.table_fitting import add_table_ids, wrap_with_table_fitting
from fourfold.render.templating import get_environment
from fourfold.render.weasyprint_adapter import layout_document, write_pdf
from fourfold.translation import escape_message, gettext

_STYLES = ("shared/base.css", "shared/prose.css", "shared/grid.css", "paper/paper.css")
_LAYOUT_FUNCTIONS = frozendict(sheet=layout_with_working_space, handbook=layout_with_page_numbers)


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Disable the cyclic collector, since layout allocates many objects that all stay alive."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@dataclass(frozen=True)
class RenderedPdf:
    pdf: bytes
    page_count: int


@dataclass(frozen=True)
class Document:
    """The `document` variable of templates/paper/page.html."""

    kind: str  # sheet, spare, key, handbook, feedback or class-report
    title: str
    body: Markup
    stationery: PageSettings
    label: str = ""  # in the header of every page, to distinguish a key from a sheet
    form: str = ""  # the form id, in the footer of every page
    numbered: bool = True
    student: str = ""  # in the header of every page of a named copy
    inline_label: str = ""  # `label` as it reads inside the title

    def render_html(self) -> bytes:
        """Return the page with its styles and fonts embedded."""
        fonts = build_embedded_font_css(f"{self.title}{self.body}")
        styles = _load_styles(self.stationery.templates, (*self._style_names, "paper/screen.css"))
        return self._render_page(fonts + styles).encode()

    @_pause_garbage_collection()
    def render_pdf(self) -> RenderedPdf:
        """Lay out the document. Raise PdfUnavailableError without Pango."""
        html = self._render_page("")
        styles = _load_styles(self.stationery.templates, self._style_names)
        html_without_formulas, formulas = extract_formula_images(add_table_ids(html))
        apply_layout = _LAYOUT_FUNCTIONS.get(self.kind, lambda layout: layout(""))
        pages = apply_layout(
            wrap_with_table_fitting(
                lambda css: layout_document(html_without_formulas, styles + css, formulas)
            )
        )
        # Tags for screen readers cost a fifth of the time, so the keys of graded forms omit them.
        tagged = self.kind in ("sheet", "feedback") or not self.form
        return RenderedPdf(write_pdf(pages, html, tagged=tagged), len(pages.pages))

    @property
    def _style_names(self) -> tuple[str, ...]:
        has_own_style = self.kind in ("handbook", "feedback", "class-report")
        return (*_STYLES, f"paper/{self.kind}.css") if has_own_style else _STYLES

    def _render_page(self, styles: str) -> str:
        template = get_environment(self.stationery.templates).get_template("paper/page.html")
        page_counter = escape_message(
            gettext("Page {page} of {total}"),
            _quote_css_text,
            page="counter(page)",
            total="counter(pages)",
        )
        return template.render(
            document=self,
            styles=Markup(styles),
            css_string=_quote_css_string,
            page_counter=Markup(page_counter.strip()),
        )


def _load_styles(overrides: Path | None, names: tuple[str, ...]) -> str:
    """Return the style sheets `names` concatenated, without comments."""
    templates = get_environment(overrides)
    assert templates.loader
    css = "".join(templates.loader.get_source(templates, name)[0] for name in names)
    return re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL)


def _quote_css_string(text: str) -> Markup:
    return Markup(f'"{escape_css_string(" ".join(text.split()))}"')


def _quote_css_text(text: str) -> str:
    """Return `text` as an item of a CSS `content` list, with its whitespace kept."""
    return text and f' "{escape_css_string(text)}" '
