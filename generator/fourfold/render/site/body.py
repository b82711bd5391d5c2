"""Renders a page's own content, and collects its table of contents and search sections."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple, assert_never

from jinja2 import Environment
from markupsafe import Markup, escape

from fourfold.course.model import LEVEL_NAMES, Block, Card, Exercise, Page, Text, Variant
from fourfold.markup import slugify
from fourfold.render.fragments import FragmentRenderer
from fourfold.render.site.questions import QuestionRenderer, QuestionView
from fourfold.render.site.search_index import SearchSection, serialize_sections, split_sections
from fourfold.translation import gettext

_MAX_CONTENTS_LEVEL = 3


@dataclass(frozen=True)
class PageBody:
    """The rendered content of a page, without the site's layout."""

    html: str
    contents: str = ""  # the HTML of its table of contents
    anchors: dict[str, str] = field(default_factory=dict)  # element ids, by the name in a link
    search_sections: str = "[]"  # from `serialize_sections`


class _ContentsEntry(NamedTuple):
    """An item of `entries` in site/contents.html."""

    id: str
    level: int
    html: Markup
    heading: str


class _VariantView(NamedTuple):
    """An item of `variants` in site/exercise.html, which unpacks it by position."""

    statement: Markup
    questions: list[tuple[Markup, QuestionView]]  # with their prompts
    answers: list[tuple[int, Markup]]  # with their questions' 1-based numbers
    hints: list[Markup]
    solution: Markup | None


def render_page_body(page: Page, fragments: FragmentRenderer, templates: Environment) -> PageBody:
    """Render every block of `page`. The caller must first remove what is not public."""
    metadata_text = " ".join((page.description, *page.aliases, *page.tags))
    renderer = _BlockRenderer(
        fragments,
        QuestionRenderer(fragments),
        templates,
        [SearchSection("", "", metadata_text, page.aliases)],
    )
    parts = []
    for are_cards, blocks in groupby(page.blocks, lambda block: isinstance(block, Card)):
        html = "\n".join(map(renderer.render_block, blocks))
        parts.append(f'<div class="cards">\n{html}</div>' if are_cards else html)
    return PageBody(
        "\n".join(parts) + renderer.questions.render_text_table(),
        renderer.render_contents(),
        _map_anchors(page, fragments.anchors),
        serialize_sections(renderer.search_sections),
    )


def _map_anchors(page: Page, text_anchors: dict[str, str]) -> dict[str, str]:
    """Return the element id for each anchor of `page`: its titles, `text_anchors` and block ids."""
    title_anchors = {slugify(page.title): ""}
    title_anchors |= {slugify(exercise.title): exercise.id for exercise in page.exercises}
    block_ids = [block.id for block in page.blocks if not isinstance(block, Text)]
    id_anchors = {slugify(block_id): block_id for block_id in block_ids}
    return title_anchors | text_anchors | id_anchors | {name: name for name in block_ids}


@dataclass
class _BlockRenderer:
    """Renders one page's blocks in order, recording their headings and search sections."""

    fragments: FragmentRenderer
    questions: QuestionRenderer
    templates: Environment
    search_sections: list[SearchSection]
    headings: list[_ContentsEntry] = field(default_factory=list)

    def render_block(self, block: Block) -> str:
        """Return the HTML of `block`."""
        match block:
            case Text():
                return self._render_prose(block)
            case Card():
                return self._render_card(block)
            case Exercise():
                return self._render_exercise(block)
            case _:
                assert_never(block)

    def render_contents(self) -> str:
        """Return the table of contents of the blocks so far, or "" if it has under two entries."""
        entries = [entry for entry in self.headings if entry.level <= _MAX_CONTENTS_LEVEL]
        template = self.templates.get_template("site/contents.html")
        top_level = min((entry.level for entry in entries), default=0)
        return str(template.render(entries=entries, top=top_level)) if len(entries) > 1 else ""

    def _render_prose(self, text: Text) -> str:
        prose = self.fragments.render_text(text)
        self.search_sections[-1:] = split_sections(prose, self.search_sections[-1])
        self.headings += [
            _ContentsEntry(heading.id, heading.level, Markup(heading.html), heading.text)
            for heading in prose.headings
        ]
        return prose.html

    def _render_card(self, card: Card) -> str:
        front = self.fragments.render_text(card.front, inline=True)
        self.search_sections.append(SearchSection(card.id, front.text, ""))
        return self.templates.get_template("site/card.html").render(
            id=card.id, front=Markup(front.html), back=self.fragments.render_block(card.back)
        )

    def _render_exercise(self, exercise: Exercise) -> str:
        rendered = (self._render_variant(v, exercise.solutions) for v in exercise.variants)
        views, search_texts = zip(*rendered, strict=True)
        heading = f"{exercise.number} {exercise.title}"
        self.search_sections.append(SearchSection(exercise.id, heading, search_texts[0]))
        self.headings.append(_ContentsEntry(exercise.id, exercise.depth, escape(heading), heading))
        return self.templates.get_template("site/exercise.html").render(
            exercise=exercise,
            depth=max(exercise.depth, 2),
            level=gettext(LEVEL_NAMES[exercise.level]),
            variants=views,
        )

    def _render_variant(self, variant: Variant, with_keys: bool) -> tuple[_VariantView, str]:
        """Return the template data of `variant`, and the text of its statement and prompts."""
        fragments = self.fragments
        statement = fragments.render_text(variant.statement)
        prompts = [
            fragments.render_text(question.prompt, inline=True) for question in variant.questions
        ]
        render = self.questions.render_question if with_keys else self.questions.render_without_key
        views = list(map(render, variant.questions))
        variant_view = _VariantView(
            Markup(statement.html),
            [(Markup(prompt.html), view) for prompt, view in zip(prompts, views, strict=True)],
            [(number, view.answer) for number, view in enumerate(views, 1) if view.key],
            [fragments.render_block(hint) for hint in variant.hints],
            fragments.render_block(variant.solution) if variant.solution else None,
        )
        return variant_view, " ".join(part.text for part in (statement, *prompts))
