"""A student's sheet and its two keys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from markupsafe import Markup

from fourfold.markup import slugify
from fourfold.render.paper.answer_table import AnswerRow, create_answer_rows
from fourfold.render.paper.answered_grids import hide_answered_grids
from fourfold.render.paper.documents import Document
from fourfold.render.paper.exercises import (
    ExerciseView,
    SolutionView,
    render_exercise,
    render_solution,
)
from fourfold.render.paper.model import PageSettings, PrintedExercise, Sheet, SheetItem
from fourfold.render.paper.printed_text import (
    compute_chart_digests,
    compute_form_id,
    describe_exercise,
)
from fourfold.render.paper.solutions import TypesetForm, create_typeset_form
from fourfold.render.paper.texts import RenderContext, TextRenderer
from fourfold.render.templating import get_environment
from fourfold.translation import gettext


@dataclass(frozen=True)
class SheetDocuments:
    sheet: Document
    create_named_sheet: Callable[[str, str], Document]  # from a name and a student number
    blank_page: Document  # follows a sheet with an odd page count, for duplex printing
    key: Document
    worked_key: Document
    form_id: str  # empty for a practice sheet
    printed: tuple[PrintedExercise, ...]  # empty for a practice sheet
    solutions: tuple[SolutionView, ...]
    answer_rows: tuple[AnswerRow, ...]
    typeset_form: TypesetForm


def create_sheet_documents(
    sheet: Sheet, page_settings: PageSettings, context: RenderContext, instructions_file: str
) -> SheetDocuments:
    """Render `sheet`. Diagnostics about its instructions are located in `instructions_file`."""
    items = list(hide_answered_grids(sheet.items))
    resolve_links = _create_link_resolver(items, context)
    views = [_render_item(item, context, sheet.with_hints) for item in items]
    printed: tuple[PrintedExercise, ...] = ()
    form_id = ""
    if sheet.form_number:
        printed = tuple(
            describe_exercise(item.variant, view, resolve_links)
            for item, view in zip(items, views, strict=True)
        )
        form_id = sheet.form_id or compute_form_id(sheet.form_number, printed)
    solutions = []
    rows: list[AnswerRow] = []
    for item, view in zip(items, views, strict=True):
        renderer = TextRenderer(context, item.page_path, f"k{item.number}", with_solutions=True)
        solutions.append(render_solution(item, view, renderer))
        rows += create_answer_rows(form_id, item, view, renderer)

    def create_document(
        kind: str, label: str = "", inline_label: str = "", **variables: object
    ) -> Document:
        template = get_environment(page_settings.templates).get_template(f"paper/{kind}.html")
        body = template.render(
            course=page_settings.course,
            title=sheet.title,
            form=form_id,
            points=sheet.points,
            label=label,
            **variables,
        )
        return Document(
            kind,
            sheet.title,
            resolve_links(body),
            page_settings,
            label,
            form_id,
            inline_label=inline_label,
        )

    renderer = TextRenderer(context, instructions_file, "top", with_solutions=False)
    instructions = renderer.render_block(sheet.instructions)
    create_key = partial(create_document, "key", exercises=solutions, seed=sheet.seed)

    def create_named_sheet(name: str, number: str) -> Document:
        document = create_document(
            "sheet",
            "",
            instructions=instructions,
            exercises=views,
            name=name,
            student_number=number,
        )
        return replace(document, student=name or number)

    return SheetDocuments(
        create_named_sheet("", ""),
        create_named_sheet,
        replace(create_document("spare", ""), numbered=False),
        create_key(gettext("Answer key"), gettext("answer key"), worked=False),
        create_key(gettext("Worked answer key"), gettext("worked answer key"), worked=True),
        form_id,
        printed,
        tuple(solutions),
        tuple(rows),
        create_typeset_form(form_id, solutions, resolve_links),
    )


def describe_item(
    items: Sequence[SheetItem], index: int, context: RenderContext
) -> tuple[PrintedExercise, frozenset[str]]:
    """Return the text that `items[index]` prints on a sheet of `items`, and its charts' digests."""
    item = list(hide_answered_grids(items))[index]
    view = _render_item(item, context, with_hints=False)
    printed = describe_exercise(item.variant, view, _create_link_resolver(items, context))
    return printed, compute_chart_digests(view.statement)


def _render_item(item: SheetItem, context: RenderContext, with_hints: bool) -> ExerciseView:
    renderer = TextRenderer(context, item.page_path, f"e{item.number}", with_solutions=False)
    return render_exercise(item, renderer, with_hints)


def _create_link_resolver(
    items: Sequence[SheetItem], context: RenderContext
) -> Callable[[str], Markup]:
    """Return an HTML filter that adds the exercise number after each link to one of `items`."""
    numbers = {
        (item.page_path, anchor): item.number
        for item in items
        for anchor in (slugify(item.exercise.title), item.exercise.id)
    }

    def format_link(page_path: str, anchor: str, text: Markup) -> Markup | None:
        if not (number := numbers.get((page_path, anchor))):
            return None
        return Markup(gettext("{link} (exercise {number} here)", link=text, number=number))

    return partial(context.resolve_links, format_link=format_link)
