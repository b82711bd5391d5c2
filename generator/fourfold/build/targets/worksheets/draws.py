"""Draws graded forms, and rebuilds a form's exercises from its draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from fourfold.build.course import create_review_lookup, read_page
from fourfold.build.project import Project
from fourfold.build.scheduler import JobResult
from fourfold.build.targets.selection import ExerciseKey
from fourfold.build.targets.worksheets.model import Worksheet
from fourfold.build.targets.worksheets.record import ExerciseDraw, FormDraw
from fourfold.course.model import Exercise, Page, Variant
from fourfold.diagnostics import Diagnostic, DiagnosticCollector
from fourfold.formatting import format_count, format_list
from fourfold.render.paper.model import SheetItem
from fourfold.translation import get_catalog
from fourfold.translation.catalog import Catalog, get_untranslated_catalog, load_catalog
lazy from fourfold.course.lint.restated_answers import find_restated_answers
lazy from fourfold.course.load import load_generators
lazy from fourfold.course.questions.choice_order import (
    check_position_references,
    draw_choice_orders,
    reorder_choices,
)
lazy from fourfold.course.variants.assignment import assign_graded_variants
lazy from fourfold.course.variants.generator import VariantGenerator
lazy from fourfold.course.variants.instances import get_question_places


@dataclass(frozen=True)
class DrawResult(JobResult):
    directory: str = ""  # of the worksheet, which identifies it
    draws: tuple[FormDraw, ...] = ()


def draw_worksheet(project: Project, worksheet: Worksheet) -> DrawResult:
    """Check the exercises of `worksheet`, and draw its forms from its seed, if it has any."""
    settings, pages = worksheet.settings, read_pages(project, worksheet)
    problems = [problem for page in pages.values() for problem in page.problems]
    if any(problem.is_error for problem in problems):
        return DrawResult(problems=tuple(problems), directory=worksheet.directory)
    if settings.form_count and len({page.number_format for page in pages.values()}) > 1:
        languages = format_list(sorted({page.language for page in pages.values()}))
        message = (
            f"the pages of '{settings.stem}' write numbers differently ({languages}), so an answer "
            "such as 1,250 would be ambiguous.\nSelect pages of one language."
        )
        problems.append(worksheet.create_diagnostic(message))
    variants: dict[tuple[str, str], Sequence[Variant]] = {}
    for path, page in pages.items():
        ids = worksheet.selection.get_ids(path)
        problems += find_restated_answers(page, ids, settings.hints)
        if settings.form_count:
            generators = get_generators(project, page)
            graded = assign_graded_variants(
                page, generators, ids, settings.seed, settings.form_count
            )
            variants |= {(path, name): value for name, value in graded.variants.items()}
            problems += graded.problems
    draws = tuple(
        FormDraw(
            number,
            keys,
            tuple(
                _draw_exercise(
                    item.exercise,
                    variants[item.page_path, item.exercise.id][number - 1],
                    f"{settings.seed} {number}" if settings.shuffle else None,
                )
                for item in create_items(keys, pages)
            ),
        )
        for number, keys in enumerate(worksheet.list_form_exercises(settings.form_count), 1)
    )
    items = create_items(worksheet.selection.exercises, pages)
    for item in items if draws and settings.shuffle else ():
        problems += check_position_references(item.page_path, item.exercise)
    problems += _check_distinct(worksheet, draws)
    for message in worksheet.arrangement.describe_unused() if worksheet.arrangement else ():
        problems.append(worksheet.create_diagnostic(f"in '{settings.stem}', {message}", "warning"))
    return DrawResult(problems=tuple(problems), directory=worksheet.directory, draws=draws)


def _draw_exercise(exercise: Exercise, variant: Variant, shuffle_seed: str | None) -> ExerciseDraw:
    orders = draw_choice_orders(exercise, shuffle_seed)
    return ExerciseDraw(dict(variant.drawn_values), orders, list_printed_places(variant))


def list_printed_places(variant: Variant) -> tuple[int, ...]:
    """Return the decimal places that each question's box asks for, or 0 if it asks for none."""
    return tuple(places or 0 for places in get_question_places(variant))


def _check_distinct(worksheet: Worksheet, draws: Sequence[FormDraw]) -> list[Diagnostic]:
    """Return a warning if two of `draws` have the same values."""
    values = {
        frozenset(zip(draw.exercise_keys, (repr(e.values) for e in draw.exercises), strict=True))
        for draw in draws
    }
    if len(values) == len(draws):
        return []
    message = (
        f"the {len(draws)} forms of '{worksheet.settings.stem}' have only "
        f"{format_count(len(values), 'distinct set')} of numbers among them.\n"
        "Add exercises that vary, or widen their ranges."
    )
    return [worksheet.create_diagnostic(message, "warning")]


def read_pages(project: Project, worksheet: Worksheet) -> dict[str, Page]:
    """Return the pages that `worksheet` takes exercises from, by path."""
    return {path: read_page(project, path) for path in worksheet.selection.page_paths}


def get_sheet_catalog(
    project: Project, worksheet: Worksheet, is_recovered: bool = False
) -> Catalog:
    """Return the catalog of the language that the pages of `worksheet` share, or the project's."""
    if is_recovered:
        return get_untranslated_catalog(project.settings.language)
    languages = {page.language for page in read_pages(project, worksheet).values()}
    language = languages.pop() if len(languages) == 1 else project.settings.language
    return load_catalog(language, project.catalog_files)


def get_generators(project: Project, page: Page) -> list[VariantGenerator]:
    """Return the variant generators of `page`, which are loaded once per process."""
    load = partial(load_generators, page, create_review_lookup(project))
    return project.memoize_result(("generators", page.path, get_catalog().is_untranslated), load)


def create_items(keys: Sequence[ExerciseKey], pages: Mapping[str, Page]) -> list[SheetItem]:
    """Return the exercises `keys`, numbered from 1, with the author's own values."""
    numbers = {key: str(number) for number, key in enumerate(keys, 1)}
    items = []
    for (path, exercise_id), number in numbers.items():
        exercise = next(item for item in pages[path].exercises if item.id == exercise_id)
        parent_number = numbers[path, exercise.builds_on] if exercise.builds_on else ""
        items.append(SheetItem(path, exercise, exercise.variants[0], number, parent_number))
    return items


def restore_items(
    project: Project, pages: Mapping[str, Page], draw: FormDraw
) -> tuple[list[SheetItem], list[Diagnostic]]:
    """Return the exercises of the form `draw`, keyed by the current sources, and any errors."""
    items = create_items(draw.exercise_keys, pages)
    draws = dict(zip(draw.exercise_keys, draw.exercises, strict=True))
    variants: dict[tuple[str, str], Variant] = {}
    errors = []
    for path, page in pages.items():
        page_draws = {
            name: value for (page_path, name), value in draws.items() if page_path == path
        }
        collector = DiagnosticCollector(path)
        for generator in get_generators(project, page):
            restored = _restore_variants(generator, page_draws, collector)
            variants |= {(path, name): variant for name, variant in restored.items()}
        errors += [
            replace(problem, message=f"with the numbers of form {draw.number}, {problem.message}")
            for problem in collector.diagnostics
            if problem.is_error
        ]
    for index, (item, exercise_draw) in enumerate(zip(items, draw.exercises, strict=True)):
        variant = variants.get((item.page_path, item.exercise.id), item.variant)
        items[index] = replace(item, variant=reorder_choices(variant, exercise_draw.choice_orders))
        errors += check_position_references(
            item.page_path, item.exercise, exercise_draw.choice_orders
        )
    return items, errors


def _restore_variants(
    generator: VariantGenerator, draws: Mapping[str, ExerciseDraw], collector: DiagnosticCollector
) -> dict[str, Variant]:
    """Return the variant of each exercise of `generator` that has an entry in `draws`."""
    exercises = [exercise for exercise in generator.exercises if exercise.id in draws]
    places = {}
    for exercise in exercises:
        printed = dict(enumerate(draws[exercise.id].places))
        places[exercise.id] = tuple(
            None if default is None else printed.get(index) or default
            for index, default in enumerate(generator.places[exercise.id])
        )
    values = {name: draw.values for name, draw in draws.items()}
    # An exercise that is not on the form has no recorded values, so it is left out.
    subset = (
        generator if exercises == generator.exercises else replace(generator, exercises=exercises)
    )
    instances = (subset.restore(values, collector, places) if exercises else None) or {}
    return {name: instance.variant for name, instance in instances.items()}
