"""`check --variants`: draws many variants of every exercise that varies."""

from dataclasses import dataclass
from pathlib import Path

from fourfold.build.course import create_review_lookup, read_page_uncached
from fourfold.build.pipeline import open_project
from fourfold.build.project import Project
from fourfold.build.scheduler import Job, ProgressCallback, Scheduler
from fourfold.course.load import load_generators
from fourfold.course.variants.draw_summary import DrawSummary, summarize_draws
from fourfold.diagnostics import Diagnostic, DiagnosticCollector


@dataclass(frozen=True)
class PageDraws:
    path: str
    summaries: tuple[DrawSummary, ...]
    problems: tuple[Diagnostic, ...]


def check_draws(
    project_directory: Path, count: int, progress: ProgressCallback | None = None
) -> list[PageDraws]:
    """Return a summary of `count` draws of each page's exercises. Nothing is written."""
    scheduler = Scheduler(open_project(project_directory), progress=progress)
    jobs = [Job(path, check_page_draws, (path, count)) for path in scheduler.project.pages]
    return [*scheduler.run("Draws", jobs), PageDraws("", (), tuple(scheduler.problems))]


def check_page_draws(project: Project, path: str, count: int) -> PageDraws:
    """Return the summaries of the page at `path`, or none if it is a draft."""
    page, diagnostics = read_page_uncached(project, path), DiagnosticCollector(path)
    generators = [] if page.draft else load_generators(page, create_review_lookup(project))
    summaries = sorted(summarize_draws(generators, count, diagnostics), key=lambda item: item.line)
    return PageDraws(path, tuple(summaries), diagnostics.get_sorted())
