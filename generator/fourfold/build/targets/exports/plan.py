"""Schedules a project's exports: a job for each page, and then a job for each format."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from fourfold.build.project import Project
from fourfold.build.scheduler import Job, JobResult, Scheduler
from fourfold.build.settings import SETTINGS_FILE
from fourfold.build.targets.exports.jobs import (
    export_anki,
    export_canvas,
    export_moodle,
    export_page,
)
from fourfold.build.targets.exports.settings import ExportFormat, ExportSettings
from fourfold.build.targets.selection import ExerciseSelection, select_exercises, select_pages
from fourfold.course.model import Page
from fourfold.errors import FourfoldError
from fourfold.export.model import ExportedPage

EXPORTS_DIRECTORY = "exports/"
_QUIZ_EXPORTERS = frozendict(moodle=export_moodle, canvas=export_canvas)


class ExportContent(NamedTuple):
    formats: list[ExportFormat]
    selection: ExerciseSelection  # for the quizzes
    card_paths: set[str]  # the pages whose cards go into the deck


def build_exports(
    scheduler: Scheduler,
    pages: Sequence[Page],
    settings: ExportSettings,
    directory: str = EXPORTS_DIRECTORY,
) -> list[JobResult]:
    """Run the export jobs for the outlines `pages`. Output paths start with `directory`."""
    formats, selection, card_paths = select_export_content(settings, pages)
    page_jobs = []
    for page in pages:
        ids, include_cards = selection.get_ids(page.path), page.path in card_paths
        if ids or include_cards:
            arguments = (
                page.path,
                ids,
                include_cards,
                settings.quiz_seed,
                settings.variants,
                settings.shuffle,
            )
            page_jobs.append(Job(page.path, export_page, arguments))
    exported = scheduler.run("Questions and cards", page_jobs)
    problems = tuple(problem for page in exported for problem in page.problems)
    if len(exported) < len(page_jobs) or any(problem.is_error for problem in problems):
        return [JobResult(problems=problems)]
    format_jobs = [
        _create_format_job(scheduler.project, settings, name, exported, selection.note, directory)
        for name in formats
    ]
    return [JobResult(problems=problems), *scheduler.run("Exports", format_jobs)]


def select_export_content(settings: ExportSettings, pages: Sequence[Page]) -> ExportContent:
    """Return what `settings` export from `pages`. Raise FourfoldError if a format is empty."""
    selected_pages = select_pages(settings, pages)
    # Students get the deck, so it takes no exam-only page and no withheld answer.
    card_paths = {
        page.path for page in selected_pages if page.cards and page.solutions and not page.exam_only
    }
    filters_exercises = settings.exercises or settings.levels or settings.tags
    formats = list(dict.fromkeys(settings.formats))
    if not formats:
        if filters_exercises or any(page.exercises for page in selected_pages):
            formats += ["moodle", "canvas"]
        if card_paths and not filters_exercises:
            formats.append("anki")
    if not formats:
        fix = "Quizzes are made from exercises, and a deck from recap cards."
        raise FourfoldError("there is nothing to export.", fix)
    if "anki" in formats and not card_paths:
        raise FourfoldError("there are no recap cards for Anki.", "Add some, or leave anki out.")
    has_quiz = _QUIZ_EXPORTERS.keys() & formats
    selection = select_exercises(settings, pages) if has_quiz else ExerciseSelection(())
    return ExportContent(formats, selection, card_paths if "anki" in formats else set())


def _create_format_job(
    project: Project,
    settings: ExportSettings,
    export_format: ExportFormat,
    pages: Sequence[ExportedPage],
    note: str,
    directory: str,
) -> Job[JobResult]:
    """Return the job that writes `pages` as one file in `export_format`."""
    title = project.settings.title or project.root.name
    if export_format in _QUIZ_EXPORTERS:
        quiz_pages = [page for page in pages if page.pools]
        exporter = _QUIZ_EXPORTERS[export_format]
        return Job(SETTINGS_FILE, exporter, (directory, title, quiz_pages, note))
    card_pages = [replace(page, pools=(), quiz_images={}) for page in pages if page.cards]
    arguments = directory, title, card_pages, settings.id or title, _get_deck_timestamp(project)
    return Job(SETTINGS_FILE, export_anki, arguments)


def _get_deck_timestamp(project: Project) -> int:
    """Return SOURCE_DATE_EPOCH if it is set, and else the time of the project's latest change."""
    if epoch := os.environ.get("SOURCE_DATE_EPOCH", "").strip():
        if not (epoch.isdecimal() and len(epoch) <= 11):
            raise FourfoldError(
                f"SOURCE_DATE_EPOCH is '{epoch}'.", "Set it to the seconds since 1970, or unset it."
            )
        return int(epoch)
    now, timestamps = time.time(), []
    for name in project.files:
        with suppress(OSError):  # deleted since the build began
            status = (project.root / name).stat()
            # A restored copy keeps its old mtime, and a future one would outrank every later edit.
            timestamps += [value for value in (status.st_mtime, status.st_ctime) if value <= now]
    return int(max(timestamps, default=now))
