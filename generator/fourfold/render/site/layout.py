"""Renders complete pages: the header, menu and previous/next links around each body."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from jinja2 import Environment, Template
from markupsafe import Markup

from fourfold.render.site.body import PageBody
from fourfold.render.site.navigation import (
    SitePage,
    build_navigation_tree,
    format_directory_title,
    get_root_url,
)
from fourfold.render.site.theme import STATIC_DIRECTORY
from fourfold.translation import get_catalog, use_language
from fourfold.translation.catalog import Catalog

# A larger site lists only nearby pages, or its size would be quadratic in its page count.
MAX_MENU_PAGES = 250
ALL_PAGES_PATH = "all-pages.html"
_MAX_EXPANDED_MENU_PAGES = 30


@dataclass(frozen=True)
class SiteMetadata:
    """The `site` variable of page templates."""

    title: str
    description: str
    language: str  # of the page that is being rendered
    accent: str
    logo: str  # this and `css` are URLs relative to the site's root
    css: tuple[str, ...]


def render_pages(
    site: SiteMetadata, bodies: Mapping[SitePage, PageBody], templates: Environment
) -> Iterator[tuple[str, bytes]]:
    """Yield the path and HTML document of each page of `bodies`, which is in reading order."""
    pages = list(bodies)
    template = templates.get_template("site/page.html")

    @cache
    def render_menu(start_index: int, directory: str, catalog: Catalog) -> str:
        """Render the menu of the pages from `start_index` on, for a page in `directory`."""
        return templates.get_template("site/menu.html").render(
            children=build_navigation_tree(pages[start_index : start_index + MAX_MENU_PAGES]),
            folder=directory,
            root=get_root_url(f"{directory}/" if directory else ""),
            unfolded=len(pages) <= _MAX_EXPANDED_MENU_PAGES,
            all_pages=ALL_PAGES_PATH if len(pages) > MAX_MENU_PAGES else "",
        )

    for index, (page, body) in enumerate(bodies.items()):
        adjacent_pages = (
            pages[index - 1] if index else None,
            pages[index + 1] if index + 1 < len(pages) else None,
        )
        with use_language(page.language):
            catalog = get_catalog()
            menu = render_menu(index - index % MAX_MENU_PAGES, page.folder, catalog)
            html = _render_page(
                template, site, page, adjacent_pages, menu, body.html, body.contents, catalog
            )
        yield page.path, html


@lru_cache(maxsize=1024)  # under `serve`, an edit leaves nearly every page unchanged
def _render_page(
    template: Template,
    site: SiteMetadata,
    page: SitePage,
    adjacent_pages: tuple[SitePage | None, SitePage | None],
    menu_html: str,
    body_html: str,
    contents_html: str,
    catalog: Catalog,
) -> bytes:
    """Render `template` for `page`, with the page's own link in `menu_html` marked as current."""
    root_url = get_root_url(page.path)
    href = f'href="{root_url}{page.url}"'
    return template.render(
        site=replace(site, language=catalog.language),
        page=page,
        section=format_directory_title(page.folder),
        root=root_url,
        static=root_url + STATIC_DIRECTORY,
        menu=Markup(menu_html.replace(href, f'{href} aria-current="page"', 1)),
        body=Markup(body_html),
        contents=Markup(contents_html),
        previous=adjacent_pages[0],
        next=adjacent_pages[1],
    ).encode()


def render_page_list(pages: Sequence[SitePage], templates: Environment) -> PageBody:
    """Return the body of a page at the site's root that links to all `pages`."""
    template = templates.get_template("site/all-pages.html")
    return PageBody(str(template.render(children=build_navigation_tree(pages))))
