"""Resolution of the deferred links of rendered pages, once every page and its anchors are known."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from fourfold.build.course import is_front_page
from fourfold.build.links import PageFinder, find_asset
from fourfold.build.project import PathIndex, Project
from fourfold.build.site_pages import RenderedPage
from fourfold.diagnostics import Diagnostic
from fourfold.errors import FourfoldError, suggest_closest
from fourfold.markup import slugify
from fourfold.render.links import DeferredLink, LinkReference, resolve_deferred_links
from fourfold.render.site.body import PageBody
from fourfold.render.site.navigation import get_relative_url

_MAX_SUGGESTIONS = 100  # each compares a name with every page's


def map_site_paths(pages: Sequence[str]) -> dict[str, str]:
    """Return each page's path in site/. A README is its directory's index unless there is one."""
    paths = {page: f"{posixpath.splitext(page)[0]}.html" for page in pages}
    for page in sorted(filter(is_front_page, pages), key=str.lower):
        index = posixpath.join(posixpath.dirname(page), "index.html")
        if index not in paths.values():
            paths[page] = index
    return paths


class _LinkTarget(NamedTuple):
    path: str  # in site/
    anchor: str
    is_asset: bool = False  # a file of the project, to be copied


class Linker:
    """Resolves the site's links. A dead link is a warning, and is published as plain text."""

    def __init__(self, project: Project, pages: Sequence[RenderedPage], generated: Iterable[str]):
        """`generated` are the site's files that come from no page, such as downloads."""
        self.problems: list[Diagnostic] = []
        self.assets: set[str] = set()  # the project's files that published pages link to
        self._project = project
        self._pages = {page.outline.path: page for page in pages}
        self._paths = map_site_paths([page.outline.path for page in pages if page.is_public])
        self._finder = PageFinder(page.outline for page in pages)
        self._generated = PathIndex(generated)

    def resolve_links(self, page: RenderedPage) -> PageBody:
        """Return the body of `page` with its links resolved, and record problems and assets."""
        for reference in page.withheld_links:
            self._find_target(reference, is_public=False)
        targets = {link: self._find_target(link, page.is_public) for link in page.links}

        def render_link(link: DeferredLink) -> str:
            attribute = "data-dead-link"
            if page.is_public and (target := targets.get(link.reference)):
                if target.is_asset:
                    self.assets.add(target.path)
                url = get_relative_url(self._paths[page.outline.path], target.path, target.anchor)
                attribute = f'href="{url}"'
            return f"<a {attribute}{link.attributes}>{link.content}</a>"

        return replace(page.body, html=resolve_deferred_links(page.body.html, render_link))

    def _find_target(self, reference: LinkReference, is_public: bool) -> _LinkTarget | None:
        """Return where `reference` leads, or warn. `is_public` says if the link is published."""
        name, near = reference.target, reference.near
        if outline := self._finder.find(reference):
            page = self._pages[outline.path]
            if page.is_public or not is_public:
                element_id = self._find_element_id(reference, page, is_public)
                return _LinkTarget(self._paths.get(outline.path, ""), element_id)
            self._warn(reference, f"'{name}' is a draft or exam-only, so it is not linked.")
        elif path := self._generated.find(name, near):
            return _LinkTarget(path, reference.anchor)
        elif self._project.find_file(name, near):
            try:
                return _LinkTarget(find_asset(self._project, name, near), reference.anchor, True)
            except FourfoldError as error:
                self._warn(reference, str(error))
        else:
            fix = self._finder.suggest_page(name) if len(self.problems) < _MAX_SUGGESTIONS else ""
            self._warn(reference, f"there is no page or file named '{name}'.", fix)
        return None

    def _find_element_id(
        self, reference: LinkReference, page: RenderedPage, is_public: bool
    ) -> str:
        """Return the id on `page` that the anchor of `reference` names, or warn and return ""."""
        anchor, anchors = reference.anchor, page.body.anchors
        for spelling in (anchor, slugify(anchor)) if anchor else ():
            if spelling in anchors:
                return anchors[spelling]
        is_withheld = any(
            anchor in (exercise.id, slugify(exercise.title)) for exercise in page.outline.exercises
        )
        if is_withheld and is_public:
            self._warn(reference, f"'{anchor}' is exam-only, so the link leads to its page.")
        elif anchor and not is_withheld:
            message = f"{page.outline.path} has no heading or exercise '{anchor}'."
            self._warn(reference, message, suggest_closest(anchor, anchors))
        return ""

    def _warn(self, reference: LinkReference, cause: str, fix: str = "") -> None:
        message = f"{cause}\n{fix}".strip()
        self.problems.append(
            Diagnostic(reference.page, reference.line, message, severity="warning")
        )
