"""Assigns drawn variants to a page's exercises, and reports ranges that yield too few."""

from collections.abc import Collection, Iterable

from fourfold.course.lint.hard_coded import check_hard_coded_values
from fourfold.course.model import GradedVariants, Page, Variant
from fourfold.course.variants.generator import PRACTICE_VARIANT_COUNT, VariantGenerator
from fourfold.diagnostics import DiagnosticCollector
from fourfold.formatting import format_count, format_list


def assign_practice_variants(
    generators: Iterable[VariantGenerator], diagnostics: DiagnosticCollector
) -> dict[str, tuple[Variant, ...]]:
    """Return the practice variants of each exercise of `generators`, by id."""
    variants = {}
    for generator in generators:
        draws, failure = generator.generate_practice(diagnostics)
        if failure and (failure.is_permanent or len(draws) == 1):
            diagnostics.add(
                failure.line, failure.message, "warning" if failure.is_repeat else "error"
            )
        for exercise in generator.exercises:
            instances = [draw[exercise.id] for draw in draws]
            check_hard_coded_values(exercise, instances, diagnostics)
            variants[exercise.id] = tuple(instance.variant for instance in instances)
    return variants


def assign_graded_variants(
    page: Page,
    generators: Iterable[VariantGenerator],
    exercise_ids: Collection[str],
    seed: str,
    form_count: int,
) -> GradedVariants:
    """Return a variant for each of `form_count` forms of the exercises `exercise_ids` of `page`."""
    exercises = [exercise for exercise in page.exercises if exercise.id in exercise_ids]
    published_ids = {exercise.id for exercise in page.exercises if not exercise.exam_only}
    diagnostics = DiagnosticCollector(page.path)
    variants: dict[str, tuple[Variant, ...]] = {}
    for generator in generators:
        linked_ids = {exercise.id for exercise in generator.exercises}
        if not linked_ids.isdisjoint(exercise_ids):
            is_published = not linked_ids.isdisjoint(published_ids)
            variants |= _draw_forms(generator, seed, form_count, is_published, diagnostics)
    for exercise in (exercise for exercise in exercises if not exercise.varies):
        variants[exercise.id] = exercise.variants[:1] * form_count
        repeats = ["on every form"] * (form_count > 1)
        repeats += ["as on the site"] * (not exercise.exam_only)
        if repeats:
            message = f"'{exercise.title}' does not vary: it is the same {format_list(repeats)}."
            diagnostics.add(exercise.line, message, "warning")
    selected = {exercise.id: variants[exercise.id] for exercise in exercises}
    return GradedVariants(selected, diagnostics.get_sorted())


def _draw_forms(
    generator: VariantGenerator,
    seed: str,
    form_count: int,
    is_published: bool,
    diagnostics: DiagnosticCollector,
) -> dict[str, tuple[Variant, ...]]:
    """Return `form_count` variants of each exercise of `generator`, repeating them if too few."""
    root = generator.exercises[0].template
    draws, failure = generator.generate_graded(seed, form_count, is_published)
    line = root.key_lines.get_line("vary")
    practice = [] if draws or not is_published else generator.generate_practice(diagnostics).draws
    if failure and failure.is_permanent:
        diagnostics.add(failure.line, failure.message)
    elif len(practice) > 1:  # as an exercise that does not vary is used with the site's numbers
        draws = practice
        message = (
            f"the site shows all {len(draws)} sets of numbers of '{root.source.title}', so the "
            f"forms repeat those. Widen its ranges to {PRACTICE_VARIANT_COUNT + form_count} sets."
        )
        diagnostics.add(line, message, "warning")
    elif failure:
        found = f"only {format_count(len(draws), 'set')}" if draws else "no set"
        outcome = f", so the {form_count} forms repeat them" if draws else ""
        alternative = ", or keep it off the site with 'exam_only: true'" if is_published else ""
        diagnostics.add(
            line,
            f"'{root.source.title}' has {found} of numbers besides those already used{outcome}. "
            f"Widen its ranges{alternative}.",
            "warning" if draws else "error",
        )
    draws = draws or [generator.original]
    return {
        exercise.id: tuple(
            draws[index % len(draws)][exercise.id].variant for index in range(form_count)
        )
        for exercise in generator.exercises
    }
