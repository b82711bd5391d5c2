"""The whole course as one document, with its contents first and its solutions last."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from markupsafe import Markup

from fourfold.course.homework import withhold_solutions
from fourfold.course.model import Card, Exercise, Page, Text
from fourfold.markup import slugify
from fourfold.render.paper.documents import Document
from fourfold.render.paper.exercises import SolutionView, render_exercise, render_solution
from fourfold.render.paper.model import PageSettings, SheetItem
from fourfold.render.paper.texts import RenderContext, TextRenderer
from fourfold.render.templating import get_environment
from fourfold.translation import gettext, use_language

_SOLUTION_START = re.compile(r'<div class="callout solution"')
_DIV_TAG = re.compile(r"<(/?)div\b[^>]*>")


@dataclass(frozen=True)
class ChapterPart:
    """A block of a chapter. Every kind but prose also has an entry in the appendix."""

    kind: str  # prose, exercise, card or solution
    id: str = ""
    html: str = ""
    answer: str = ""
    number: int = 0  # of a card, or of a solution that stood in the prose
    depth: int = 2
    solved: SolutionView | None = None


@dataclass(frozen=True)
class Chapter:
    id: str
    title: str
    parts: list[ChapterPart] = field(default_factory=list)
    sections: list[tuple[str, str]] = field(default_factory=list)  # id and title, for the contents
    anchors: dict[str, str] = field(default_factory=dict)
    answers: list[ChapterPart] = field(default_factory=list)


def create_handbook(
    pages: Sequence[Page], description: str, page_settings: PageSettings, context: RenderContext
) -> Document:
    """Return the handbook, with a chapter for each of `pages` and no exam-only exercise."""
    chapters = {}
    for index, page in enumerate(pages, 1):
        with use_language(page.language):
            page_context = replace(context, number_format=page.number_format)
            chapters[page.path] = _create_chapter(
                withhold_solutions(page), f"c{index}", page_context
            )

    def format_link(page_path: str, anchor: str, text: Markup) -> Markup | None:
        if not (chapter := chapters.get(page_path)):
            return None
        target = chapter.anchors.get(anchor, chapter.id)
        return Markup('<a class="see" href="#{}">{}</a>').format(target, text)

    template = get_environment(page_settings.templates).get_template("paper/handbook.html")
    body = template.render(
        title=page_settings.course, description=description, chapters=list(chapters.values())
    )
    return Document(
        "handbook", page_settings.course, context.resolve_links(body, format_link), page_settings
    )


def _create_chapter(page: Page, chapter_id: str, context: RenderContext) -> Chapter:
    """Render `page` as a chapter whose HTML ids start with `chapter_id`."""
    chapter, renderer = (
        Chapter(chapter_id, page.title),
        TextRenderer(context, page.path, chapter_id, with_solutions=True),
    )
    for block in page.blocks:
        if isinstance(block, Text):
            _add_prose(chapter, block, renderer)
        elif isinstance(block, Card):
            front, back = renderer.render_inline(block.front), renderer.render_block(block.back)
            chapter.parts.append(card := _add_to_appendix(chapter, "card", front, back))
            chapter.anchors[block.id] = card.id
        elif not block.exam_only:
            _add_exercise(chapter, page, block, renderer)
    for anchor, html_id in renderer.anchors.items():
        chapter.anchors.setdefault(anchor, html_id)
    return chapter


def _add_prose(chapter: Chapter, text: Text, renderer: TextRenderer) -> None:
    """Append `text` to `chapter`, and move its solution callouts to the appendix."""
    rendered = renderer.render_text(text)
    chapter.sections.extend(
        (heading.id, heading.text) for heading in rendered.headings if heading.level <= 2
    )
    html = rendered.html
    while opening := _SOLUTION_START.search(html):
        start, end = opening.start(), _find_div_end(html, opening.start())
        moved = _add_to_appendix(chapter, "solution", Markup(), Markup(html[start:end]))
        label = Markup.escape(gettext("Solution {number}", number=moved.number))
        reference = (
            f'<p class="aside" id="{moved.id}">'
            f'<a class="see" href="#{moved.id}-answer">{label}</a></p>'
        )
        html = html[:start] + reference + html[end:]
    chapter.parts.append(ChapterPart("prose", html=Markup(html)))


def _find_div_end(html: str, start: int) -> int:
    """Return the offset after the end tag of the div that opens at `start`."""
    depth = 0
    for tag in _DIV_TAG.finditer(html, start):
        depth += -1 if tag[1] else 1
        if not depth:
            return tag.end()
    return len(html)


def _add_to_appendix(chapter: Chapter, kind: str, html: Markup, answer: Markup) -> ChapterPart:
    """Append `answer` to the appendix of `chapter`, numbered within its `kind`."""
    number = 1 + sum(part.kind == kind for part in chapter.answers)
    chapter.answers.append(ChapterPart(kind, f"{chapter.id}-{kind}{number}", html, answer, number))
    return chapter.answers[-1]


def _add_exercise(chapter: Chapter, page: Page, exercise: Exercise, renderer: TextRenderer) -> None:
    """Append `exercise`, with the author's values, to `chapter` and to its appendix."""
    ancestors = page.list_ancestors(exercise)
    parent_number = ancestors[-1].number if ancestors else ""
    item = SheetItem(page.path, exercise, exercise.variants[0], exercise.number, parent_number)
    view = render_exercise(item, renderer, with_hints=True)
    if exercise.solutions:
        solved = replace(render_solution(item, view, renderer), posed=view)
    else:
        notice = Markup("<p>{}</p>").format(gettext("The solution has not been released yet."))
        solved = SolutionView(view, (), notice)
    part_id = f"{chapter.id}-exercise{len(chapter.parts)}"
    part = ChapterPart("exercise", part_id, depth=max(2, exercise.depth), solved=solved)
    chapter.parts.append(part)
    chapter.answers.append(part)
    chapter.anchors.setdefault(slugify(exercise.title), part_id)
    chapter.anchors[exercise.id] = part_id
    if part.depth == 2:
        chapter.sections.append((part_id, f"{exercise.number} {exercise.title}"))
