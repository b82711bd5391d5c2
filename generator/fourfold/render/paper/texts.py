"""Renders an author's Markdown as HTML for paper. Text that many forms share is rendered once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup

from fourfold.course.model import Embed, Layout, Page, Text
from fourfold.diagnostics import Diagnostic
from fourfold.formatting import NumberFormat
from fourfold.markup import RenderedMarkdown
from fourfold.render.fragments import FragmentRenderer, ResourceResolver
from fourfold.render.links import DeferredLink, LinkReference, resolve_deferred_links
from fourfold.translation import get_catalog


@dataclass(frozen=True)
class RenderContext:
    """What the `TextRenderer`s of one document share. Their diagnostics collect in `problems`."""

    resolver: ResourceResolver  # must resolve links with `defer_link`
    layout: Layout
    number_format: NumberFormat
    memoize_result: Callable[[Hashable, Callable[[], Any]], Any]
    find_page: Callable[[LinkReference], Page | None]
    templates: Path | None = None  # the project's overrides
    problems: list[Diagnostic] = field(default_factory=list)

    def resolve_links(
        self, html: str, format_link: Callable[[str, str, Markup], Markup | None]
    ) -> Markup:
        """Replace each link with `format_link(path, anchor, text)`, or if None with its text."""

        def render_link(link: DeferredLink) -> str:
            page, content = self.find_page(link.reference), Markup(link.content)
            return (page and format_link(page.path, link.reference.anchor, content)) or content

        return Markup(resolve_deferred_links(str(html), render_link))


class TextRenderer:
    """Renders the texts of one part of a document. `id_prefix` must be unique in the document."""

    def __init__(
        self, context: RenderContext, page_path: str, id_prefix: str, with_solutions: bool
    ) -> None:
        self.context, self._page_path, self._with_solutions = context, page_path, with_solutions
        self._id_prefix, self._text_count = id_prefix, 0
        self.anchors: dict[str, str] = {}  # HTML ids by the author's anchor names

    def render_block(self, text: Text, heading_shift: int = 0) -> Markup:
        return Markup(self.render_text(text, heading_shift=heading_shift).html)

    def render_inline(self, text: Text) -> Markup:
        return Markup(self.render_text(text, inline=True).html)

    def render_embed(self, embed: Embed) -> Markup:
        return self._create_fragment_renderer("").render_embed(embed)

    def render_text(
        self, text: Text, inline: bool = False, heading_shift: int = 0
    ) -> RenderedMarkdown:
        """Render `text` with ids that are unique in the document, and record its anchors."""
        self._text_count += 1
        prefix = f"{self._id_prefix}-{self._text_count}-"

        def render_once() -> tuple[RenderedMarkdown, list[Diagnostic]]:
            fragments = self._create_fragment_renderer(prefix)
            return fragments.render_text(text, inline, heading_shift), fragments.problems

        options = inline, heading_shift, prefix, self._with_solutions, get_catalog()
        key = "paper", self._page_path, text, options
        result: tuple[RenderedMarkdown, list[Diagnostic]] = self.context.memoize_result(
            key, render_once
        )
        rendered, problems = result
        self.context.problems.extend(problems)
        for anchor in sorted(rendered.anchors):
            self.anchors.setdefault(anchor.removeprefix(prefix), anchor)
        return rendered

    def _create_fragment_renderer(self, prefix: str) -> FragmentRenderer:
        return FragmentRenderer(
            self._page_path,
            self.context.resolver,
            "paper",
            self.context.layout,
            solutions=self._with_solutions,
            id_prefix=prefix,
            templates=self.context.templates,
        )
