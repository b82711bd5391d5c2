"""The index page of the output directory, which links to everything that was built."""

from collections.abc import Sequence
from itertools import groupby
from typing import Protocol

from jinja2 import Environment
from markupsafe import Markup

from fourfold.render.fonts import build_linked_font_css
from fourfold.render.site.theme import BASE_STYLESHEETS, STATIC_DIRECTORY, concatenate_sources


class DocumentListing(Protocol):
    """A document, with the paths of its files in the output directory."""

    @property
    def files(self) -> Sequence[str]: ...


def render_overview(title: str, listings: Sequence[DocumentListing], templates: Environment) -> str:
    """Return the overview page's HTML, with `listings` grouped by top-level directory."""
    groups = groupby(listings, lambda listing: listing.files[0].partition("/")[0])
    font_css = build_linked_font_css(f"site/{STATIC_DIRECTORY}/fonts")
    return templates.get_template("overview.html").render(
        title=title,
        sections=[(directory, list(group)) for directory, group in groups],
        styles=Markup(font_css + concatenate_sources(templates, BASE_STYLESHEETS)),
    )
