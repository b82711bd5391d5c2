"""The stages of a build:

1. Render every page, one job each.
2. Plan the other targets: reports, worksheets and exports (`targets.planners`).
3. Assemble the site and check its links (`targets.site`). Stop here on any error.
4. Build the other targets.
5. Write the output directory (`output_writer`), and only then the cache.
"""

import glob
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fourfold.build.cache import JobCache
from fourfold.build.course import sort_pages
from fourfold.build.project import Project
from fourfold.build.scheduler import (
    Job,
    JobResult,
    Listing,
    ProgressCallback,
    Scheduler,
    TargetPlan,
    translate_template_errors,
)
from fourfold.build.settings import SETTINGS_FILE
from fourfold.build.site_links import map_site_paths
from fourfold.build.site_pages import RenderedPage, render_page
from fourfold.build.targets.planners import plan_targets
from fourfold.build.targets.reports import check_review
from fourfold.build.targets.site import assemble_site, get_site_title
from fourfold.diagnostics import (
    Diagnostic,
    ProjectError,
    convert_errors,
    create_note,
    sort_diagnostics,
)
from fourfold.errors import FourfoldError
from fourfold.formatting import format_list
from fourfold.output_writer import (
    BACKUP_DIRECTORY,
    BUILD_OWNER,
    SITE_PREFIX,
    has_signature,
    read_manifest,
    write_outputs,
)
from fourfold.render.site.overview import render_overview
from fourfold.render.templating import get_environment


@dataclass(frozen=True)
class BuildPlan:
    """The assembled site, and the plans of the targets that are still to be built."""

    pages: Sequence[RenderedPage]
    plans: Sequence[TargetPlan]
    site: JobResult
    problems: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class BuildResult:
    """The summary of a build that was written."""

    page_count: int  # published pages only
    listings: tuple[Listing, ...]
    warnings: tuple[Diagnostic, ...]
    notices: tuple[Diagnostic, ...]
    failed_gates: tuple[str, ...]  # the paths of the reviews in which a gate failed


def build_project(
    project_directory: Path,
    output_directory: Path,
    strict: bool = False,
    progress: ProgressCallback | None = None,
    redraw: bool = False,
) -> BuildResult:
    """Build every target of a project into `output_directory`.

    Raises ProjectError, with nothing written, on any error, or on any warning if `strict`.
    Unless `redraw`, graded forms that are already there keep their questions.
    """
    project = open_project(project_directory, output_directory)
    cache = JobCache(output_directory)
    scheduler = Scheduler(project, cache, progress)
    build_plan = plan_build(scheduler, None if redraw else output_directory)
    _raise_on_errors(build_plan.problems, strict)
    results = [result for plan in build_plan.plans for result in plan.build(scheduler)]
    problems = [*build_plan.problems, *scheduler.problems]
    problems += [problem for result in results for problem in result.problems]
    _raise_on_errors(problems, strict)
    listings = tuple(listing for result in results for listing in result.listings)
    files = _add_site_files(project, build_plan, _merge_files(results))
    with translate_template_errors(project):
        title = get_site_title(project, build_plan.pages)
        environment = get_environment(project.template_directory)
        files["index.html"] = render_overview(title, listings, environment).encode()
    backed_up = write_outputs(
        output_directory,
        files,
        BUILD_OWNER,
        inputs=_find_sources_under(output_directory, project),
        forbidden=_find_withdrawn_pages(output_directory, build_plan.pages, files),
    ).backed_up
    cache.save()
    notices = [notice for result in results for notice in result.notices]
    if backed_up:
        message = (
            f"{format_list(backed_up, max_items=3)} had changed since the last build. "
            f"The changed content is kept in {output_directory / BACKUP_DIRECTORY}."
        )
        notices.append(create_note(message))
    return BuildResult(
        sum(page.is_public for page in build_plan.pages),
        listings,
        sort_diagnostics(problems),
        tuple(dict.fromkeys(notices)),
        tuple(review for result in results for review in result.failed_gates),
    )


def check_project(
    project_directory: Path, progress: ProgressCallback | None = None
) -> tuple[Diagnostic, ...]:
    """Return every diagnostic that can be found without laying out a PDF. Nothing is written."""
    try:
        scheduler = Scheduler(open_project(project_directory), progress=progress)
    except ProjectError as error:
        return error.problems
    build_plan = plan_build(scheduler)
    review_jobs = [Job(path, check_review, (path,)) for path in scheduler.project.reviews]
    scheduler.run("Reviews", review_jobs)
    results = scheduler.run("Documents", [job for plan in build_plan.plans for job in plan.checks])
    target_problems = [problem for result in results for problem in result.problems]
    return sort_diagnostics([*build_plan.problems, *scheduler.problems, *target_problems])


def plan_build(scheduler: Scheduler, protected_directory: Path | None = None) -> BuildPlan:
    """Render the pages, assemble the site and plan the other targets: stages 1 to 3.

    Graded forms in the output directory `protected_directory` will keep their questions.
    """
    project = scheduler.project
    rendered = scheduler.run("Pages", [Job(path, render_page, (path,)) for path in project.pages])
    pages_by_path = {page.outline.path: page for page in rendered}
    outlines = sort_pages((page.outline for page in rendered), project.settings.nav)
    pages = [pages_by_path[outline.path] for outline in outlines]
    plans = plan_targets(project, outlines, protected_directory)
    site = assemble_site(project, pages, [listing for plan in plans for listing in plan.downloads])
    problems = [*scheduler.problems, *(problem for page in pages for problem in page.problems)]
    # A page with an error lacks some exercises, so the settings' selections cannot be checked yet.
    has_page_errors = any(problem.is_error for problem in problems)
    problems += [
        problem
        for plan in plans
        for problem in plan.problems
        if not (has_page_errors and problem.file == SETTINGS_FILE)
    ]
    return BuildPlan(
        pages, plans, site, sort_diagnostics([*project.problems, *site.problems, *problems])
    )


def open_project(project_directory: Path, output_directory: Path | None = None) -> Project:
    """Return the project. Raise if it is empty, or if `output_directory` contains its sources."""
    try:
        project = Project(project_directory, output_directory)
    except FourfoldError as error:
        if error.file == SETTINGS_FILE:
            raise ProjectError(convert_errors(error)) from None
        raise
    if output_directory:
        sources = {*project.pages, *project.reviews, *project.template_overrides}
        if project.root.is_relative_to(output_directory.resolve()) or any(
            path.relative_to(project.root).as_posix() in sources
            for path in _find_sources_under(output_directory, project)
        ):
            raise FourfoldError(
                "the output directory contains the project's sources.",
                "Choose a separate directory with --out.",
                str(output_directory),
            )
    if not (project.pages or project.reviews):
        raise FourfoldError(
            "this directory contains no page and no review.",
            "Add a Markdown file, or start a project with: fourfold init DIR",
            str(project_directory),
        )
    return project


def _raise_on_errors(problems: Sequence[Diagnostic], strict: bool) -> None:
    """Raise ProjectError if `problems` has an error, or has a warning and `strict` is set."""
    if any(problem.is_error for problem in problems):
        raise ProjectError(problems)
    if strict and problems:
        raise ProjectError(problems, "With --strict, a warning stops the build too.")


def _merge_files(results: Iterable[JobResult]) -> dict[str, bytes]:
    """Return the files of all `results`. Raise if a path is repeated or is in the site."""
    files: dict[str, bytes] = {}
    for result in results:
        for name in result.files:
            if name in files or name.startswith(SITE_PREFIX):
                raise FourfoldError(
                    f"two documents would both be written as {name}.", "Rename one."
                )
        files |= result.files
    return files


def _add_site_files(
    project: Project, build_plan: BuildPlan, documents: dict[str, bytes]
) -> dict[str, bytes]:
    """Return `documents` plus the site, which gets a copy of only those declared as downloads."""
    declared = [listing for plan in build_plan.plans for listing in plan.downloads]
    available = [
        replace(listing, files=tuple(name for name in listing.files if name in documents))
        for listing in declared
    ]
    site = build_plan.site
    if available != declared:  # without Pango there are no PDFs to link to
        nonempty = [listing for listing in available if listing.files]
        site = assemble_site(project, build_plan.pages, nonempty)
    downloads = {name: documents[name] for listing in available for name in listing.files}
    site_files = {**site.files, **downloads}
    return documents | {SITE_PREFIX + name: content for name, content in site_files.items()}


def _find_withdrawn_pages(
    output_directory: Path, pages: Iterable[RenderedPage], files: Collection[str]
) -> set[str]:
    """Return the files on disk that hold a page which this build's `files` no longer publish.

    These are a draft or exam-only page's HTML and its derivatives, such as `page.html.gz`, and,
    if the manifest is missing, any other generated HTML page.
    """
    paths: list[Path] = []
    private_pages = [page.outline.path for page in pages if not page.is_public]
    for site_path in map_site_paths(private_pages).values():
        if (name := SITE_PREFIX + site_path) not in files:
            paths += output_directory.glob(f"{glob.escape(name)}*")
    if not read_manifest(output_directory):
        paths += [
            path
            for path in output_directory.glob(f"{SITE_PREFIX}**/*.html")
            if path.is_file() and has_signature(path.read_bytes())
        ]
    return {path.relative_to(output_directory).as_posix() for path in paths}.difference(files)


def _find_sources_under(directory: Path, project: Project) -> list[Path]:
    """Return the paths of the project's files that are inside `directory`."""
    if not (resolved := directory.resolve()).is_relative_to(project.root):
        return []
    prefix = f"{resolved.relative_to(project.root).as_posix()}/"
    return [project.root / name for name in project.files if name.startswith(prefix)]
