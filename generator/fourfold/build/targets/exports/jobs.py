"""The jobs that convert one page for export, and that write all pages in one format."""

from collections.abc import Sequence
from dataclasses import replace

from fourfold.build.course import create_review_lookup, read_page
from fourfold.build.project import Project
from fourfold.build.scheduler import JobResult, Listing
from fourfold.course.model import GradedVariants, Page
from fourfold.diagnostics import Diagnostic
from fourfold.export.model import ExportedPage
from fourfold.formatting import format_count
lazy from fourfold.build.links import StandaloneResolver
lazy from fourfold.course.load import draw_forms
lazy from fourfold.course.questions.choice_order import (
    check_position_references,
    draw_choice_orders,
    reorder_choices,
)
lazy from fourfold.export.anki import create_anki_deck
lazy from fourfold.export.canvas import create_canvas_zip
lazy from fourfold.export.conversion import convert_page
lazy from fourfold.export.moodle import create_moodle_xml
lazy from fourfold.render.fragments import FragmentRenderer


def export_page(
    project: Project,
    path: str,
    exercise_ids: Sequence[str],
    include_cards: bool,
    seed: str,
    variant_count: int,
    shuffle: bool,
) -> ExportedPage:
    """Convert the page at `path`. `exercise_ids` must include each exercise's ancestors."""
    page = read_page(project, path)
    if errors := tuple(problem for problem in page.problems if problem.is_error):
        return ExportedPage(path, page.title, problems=errors)
    graded = _draw_quiz_variants(project, page, exercise_ids, seed, variant_count)
    if any(problem.is_error for problem in graded.problems):
        return ExportedPage(path, page.title, problems=graded.problems)
    if shuffle:
        graded = _shuffle_choices(page, graded, seed)
    resolver = StandaloneResolver(project, resolve_link=lambda _: "")
    renderer = FragmentRenderer(
        path, resolver, "export", project.settings.layout, templates=project.template_directory
    )
    cards = page.cards if include_cards else ()
    with project.use_language(page.language):
        exported = convert_page(page, graded.variants, cards, renderer, page.number_format)
    return replace(exported, problems=(*graded.problems, *exported.problems))


def _draw_quiz_variants(
    project: Project, page: Page, exercise_ids: Sequence[str], seed: str, count: int
) -> GradedVariants:
    """Return `count` variants of each exercise that varies, and the only one of each other."""
    exercises = [exercise for exercise in page.exercises if exercise.id in exercise_ids]
    drawn = GradedVariants({})
    if varying_ids := [exercise.id for exercise in exercises if exercise.varies]:
        drawn = draw_forms(page, varying_ids, seed, count, create_review_lookup(project))
    variants = {
        exercise.id: drawn.variants.get(exercise.id, exercise.variants[:1])
        for exercise in exercises
    }
    return GradedVariants(variants, drawn.problems)


def _shuffle_choices(page: Page, graded: GradedVariants, seed: str) -> GradedVariants:
    """Return `graded` with shuffled choices. Equal variants get equal orders."""
    shuffled, problems = {}, list(graded.problems)
    for exercise in page.exercises:
        if variants := graded.variants.get(exercise.id):
            shuffled[exercise.id] = tuple(
                reorder_choices(
                    variant, draw_choice_orders(exercise, f"{seed} {variants.index(variant)}")
                )
                for variant in variants
            )
            problems += check_position_references(page.path, exercise)
    return GradedVariants(shuffled, tuple(problems))


def export_moodle(
    project: Project, directory: str, title: str, pages: list[ExportedPage], note: str
) -> JobResult:
    """Return moodle.xml under `directory`. `note` is appended to its listing."""
    content, summary = create_moodle_xml(title, pages), _summarize_quiz(pages, note)
    return _create_result("Moodle", f"{directory}moodle.xml", content, summary)


def export_canvas(
    project: Project, directory: str, title: str, pages: list[ExportedPage], note: str
) -> JobResult:
    """Return canvas.zip under `directory`. `note` is appended to its listing."""
    (content, problems), summary = create_canvas_zip(title, pages), _summarize_quiz(pages, note)
    return _create_result("Canvas", f"{directory}canvas.zip", content, summary, problems)


def export_anki(
    project: Project,
    directory: str,
    title: str,
    pages: list[ExportedPage],
    course_id: str,
    timestamp: int,
) -> JobResult:
    """Return anki.apkg under `directory`, with its cards dated `timestamp`."""
    content = create_anki_deck(course_id, title, pages, timestamp)
    summary = f"{format_count(sum(len(page.cards) for page in pages), 'recap card')}."
    return _create_result("Anki", f"{directory}anki.apkg", content, summary)


def _create_result(
    title: str, path: str, content: bytes, summary: str, problems: tuple[Diagnostic, ...] = ()
) -> JobResult:
    return JobResult({path: content}, (Listing(title, (path,), summary),), problems)


def _summarize_quiz(pages: Sequence[ExportedPage], note: str) -> str:
    """Return the counts of exercises, variants and published answers, followed by `note`."""
    pools = [pool for page in pages for pool in page.pools]
    variants = format_count(sum(len(pool.variants) for pool in pools), "variant")
    sentences = [f"{format_count(len(pools), 'exercise')} in {variants}."]
    if published_count := sum(pool.is_published for pool in pools):
        sentences.append(f"The site shows the answers to {published_count:,} with fixed numbers.")
    return " ".join([*sentences, note]).strip()
