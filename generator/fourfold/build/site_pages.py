"""The job that renders one page.

It knows nothing of the other pages, so an edit redoes that page alone. Its links are deferred,
and `site_links` resolves them once every page is known.
"""

from dataclasses import dataclass, field, replace
from itertools import filterfalse

from fourfold.build.course import get_page_outline, read_page_uncached
from fourfold.build.links import find_image, find_note
from fourfold.build.project import Project
from fourfold.course.homework import is_withheld, withhold_solutions
from fourfold.course.model import Block, Exercise, Page, Text
from fourfold.diagnostics import Diagnostic
from fourfold.render.fragments import FragmentRenderer
from fourfold.render.links import LinkReference, defer_link
from fourfold.render.site.body import PageBody, render_page_body
from fourfold.render.site.navigation import get_relative_url
from fourfold.render.templating import get_environment


@dataclass(frozen=True)
class RenderedPage:
    outline: Page
    body: PageBody
    links: tuple[LinkReference, ...]
    withheld_links: tuple[
        LinkReference, ...
    ]  # in exam-only exercises: checked, but never public_blocks
    images: tuple[str, ...]
    problems: tuple[Diagnostic, ...]

    @property
    def is_public(self) -> bool:
        return not (self.outline.draft or self.outline.exam_only)


@dataclass
class _SiteResolver:
    """The ResourceResolver of one page of the site. It records the links and images used."""

    project: Project
    page: str
    links: list[LinkReference] = field(default_factory=list)
    images: set[str] = field(default_factory=set)

    def resolve_link(self, reference: LinkReference) -> str:
        self.links.append(reference)
        return defer_link(reference)

    def resolve_image(self, path: str, near: str) -> str:
        name = find_image(self.project, path, near)
        self.images.add(name)
        return get_relative_url(self.page, name)

    def load_note(self, name: str, near: str) -> Page:
        return find_note(self.project, name, near)


def render_page(project: Project, path: str) -> RenderedPage:
    """Render the page at `path` without its exam-only exercises and withheld solutions.

    Those are only checked.
    """
    page = read_page_uncached(project, path)

    def is_hidden(block: Block) -> bool:
        return isinstance(block, Exercise) and block.exam_only and not page.exam_only

    withheld = tuple(block for block in page.blocks if is_hidden(block) or is_withheld(block, page))
    with project.use_language(page.language):
        public_blocks = tuple(filterfalse(is_hidden, withhold_solutions(page).blocks))
    body, resolver, problems = _render_body(project, replace(page, blocks=public_blocks))
    withheld_links: list[LinkReference] = []
    if withheld:  # rendered only to find their problems
        _, withheld_resolver, withheld_problems = _render_body(
            project, replace(page, blocks=withheld)
        )
        withheld_links, problems = withheld_resolver.links, problems + withheld_problems
    # An image may occur only in a part that the template leaves out.
    images = (name for name in resolver.images if get_relative_url(path, name) in body.html)
    problems = [*page.problems, *dict.fromkeys(problems)]
    if page.draft:  # it has no output, so its errors do not stop the build
        problems = [replace(problem, severity="warning") for problem in problems]
    return RenderedPage(
        get_page_outline(page),
        body,
        tuple(resolver.links),
        tuple(withheld_links),
        tuple(sorted(images)),
        tuple(problems),
    )


def _render_body(project: Project, page: Page) -> tuple[PageBody, _SiteResolver, list[Diagnostic]]:
    """Return the body of `page`, the resolver that recorded its links, and its problems."""
    resolver = _SiteResolver(project, page.path)
    ids = [block.id for block in page.blocks if not isinstance(block, Text)]
    fragments = FragmentRenderer(
        page.path,
        resolver,
        "web",
        project.settings.layout,
        reserved_ids=ids,
        templates=project.template_directory,
    )
    with project.use_language(page.language):
        body = render_page_body(page, fragments, get_environment(project.template_directory))
    return body, resolver, fragments.problems
