"""Recovers the draws of forms that have no record, such as those of Fourfold 0.1, from their HTML.

Each form's values are somewhere in the random stream of its seed. Which candidate was taken
depended on the answers at the time, so this takes the first one that prints the form's text.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from fourfold.build.project import Project
from fourfold.build.targets.selection import ExerciseKey
from fourfold.build.targets.worksheets.draws import (
    create_items,
    get_generators,
    get_sheet_catalog,
    read_pages,
)
from fourfold.build.targets.worksheets.jobs import create_render_context
from fourfold.build.targets.worksheets.model import Worksheet
from fourfold.build.targets.worksheets.record import ExerciseDraw, FormDraw
from fourfold.course.model import Variant
from fourfold.render.paper.model import PrintedExercise, SheetItem
from fourfold.render.paper.printed_text import ParsedForm, normalize_number_format
from fourfold.render.paper.sheets import describe_item
from fourfold.render.paper.texts import RenderContext
from fourfold.translation import use_catalog


@dataclass(frozen=True)
class RecoveryResult:
    draws: tuple[FormDraw, ...]


def recover_draws(
    project: Project, worksheet: Worksheet, forms: Sequence[ParsedForm]
) -> RecoveryResult:
    """Return the draws of `forms`, which are forms 1 to N with the exercises of `worksheet`.

    An exercise for which no candidate matches gets other values. The caller detects that when it
    compares the rendered forms with `forms`.
    """
    with use_catalog(get_sheet_catalog(project, worksheet, is_recovered=True)):
        return _match_forms(project, worksheet, forms)


def _match_forms(
    project: Project, worksheet: Worksheet, forms: Sequence[ParsedForm]
) -> RecoveryResult:
    pages = read_pages(project, worksheet)
    context = create_render_context(project, pages.values())
    keys_by_form = worksheet.list_form_exercises(len(forms))
    items_by_form = [create_items(keys, pages) for keys in keys_by_form]
    matcher = _Matcher(keys_by_form, forms, items_by_form, context)
    for path, page in pages.items():
        public_ids = {exercise.id for exercise in page.exercises if not exercise.exam_only}
        for generator in get_generators(project, page):
            ids = {exercise.id for exercise in generator.exercises}
            if ids.isdisjoint(worksheet.selection.get_ids(path)):
                continue
            accept = partial(matcher.accept_candidate, path)
            seed, is_published = worksheet.settings.seed, bool(ids & public_ids)
            draws = generator.generate_graded(seed, len(forms), is_published, accept).draws
            # Ranges with too few values were repeated in a cycle.
            for form_index in range(len(forms)) if draws else ():
                for name, instance in draws[form_index % len(draws)].items():
                    matcher.set_variant(form_index, (path, name), instance.variant)
    return RecoveryResult(tuple(map(matcher.create_draw, range(len(forms)))))


@dataclass(frozen=True)
class _Matcher:
    """Compares candidates with `forms`, and keeps each form's latest ones in `items_by_form`."""

    keys_by_form: Sequence[tuple[ExerciseKey, ...]]
    forms: Sequence[ParsedForm]
    items_by_form: Sequence[list[SheetItem]]
    context: RenderContext

    def set_variant(self, form_index: int, key: ExerciseKey, variant: Variant) -> int | None:
        """Give the exercise `key` this `variant`. Return its index on the form, if it has one."""
        if key not in self.keys_by_form[form_index]:
            return None
        items, index = self.items_by_form[form_index], self.keys_by_form[form_index].index(key)
        items[index] = replace(items[index], variant=variant)
        return index

    def accept_candidate(
        self, page_path: str, form_index: int, exercise_id: str, variant: Variant
    ) -> bool:
        """Return whether `variant` prints what the form has, apart from the order of choices."""
        if (index := self.set_variant(form_index, (page_path, exercise_id), variant)) is None:
            return True
        form, items = self.forms[form_index], self.items_by_form[form_index]
        candidate, chart_digests = describe_item(items, index, self.context)
        printed = _sort_choices(form.exercises[index])
        # No text describes a curve, so it is compared as an image.
        is_same_curve = not candidate.curve_digest or chart_digests <= form.chart_digests
        return is_same_curve and _sort_choices(normalize_number_format(candidate)) == printed

    def create_draw(self, form_index: int) -> FormDraw:
        """Return the draw of a form from its accepted variants and its printed choices."""
        form, items = self.forms[form_index], self.items_by_form[form_index]
        exercises = []
        for index, (item, printed) in enumerate(zip(items, form.exercises, strict=True)):
            described, _ = describe_item(items, index, self.context)
            in_source_order = normalize_number_format(described).questions
            orders = tuple(
                tuple(source.choices.index(c) for c in question.choices if c in source.choices)
                for source, question in zip(in_source_order, printed.questions, strict=False)
            )
            exercises.append(
                ExerciseDraw(dict(item.variant.drawn_values), orders, form.places[index])
            )
        return FormDraw(form_index + 1, self.keys_by_form[form_index], tuple(exercises), form.id)


def _sort_choices(exercise: PrintedExercise) -> PrintedExercise:
    questions = (replace(q, choices=tuple(sorted(q.choices))) for q in exercise.questions)
    return replace(exercise, questions=tuple(questions))
