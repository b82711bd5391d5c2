"""Code shared by `fourfold worksheet` and `fourfold export`, which write documents but no site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fourfold.build.course import read_outline, sort_pages
from fourfold.build.project import normalize_name
from fourfold.build.scheduler import Job, JobResult, Listing, Scheduler
from fourfold.build.targets.selection import select_pages
from fourfold.build.targets.worksheets.settings import SelectionSettings
from fourfold.course.model import Page
from fourfold.diagnostics import Diagnostic, ProjectError, sort_diagnostics
from fourfold.errors import FourfoldError
from fourfold.output_writer import STATE_DIRECTORY


@dataclass(frozen=True)
class CommandResult:
    """What a command wrote. The paths in `files` and `listings` are under `output_directory`."""

    output_directory: Path
    files: Mapping[str, bytes]
    listings: tuple[Listing, ...]
    warnings: tuple[Diagnostic, ...]
    notices: tuple[Diagnostic, ...]


def collect_results(
    results: Sequence[JobResult], scheduler: Scheduler, output_directory: Path
) -> CommandResult:
    """Merge the job `results`. Raise ProjectError if they or `scheduler` contain an error."""
    problems = sort_diagnostics(
        [*scheduler.problems, *(problem for result in results for problem in result.problems)]
    )
    if any(problem.is_error for problem in problems):
        raise ProjectError(problems)
    return CommandResult(
        output_directory,
        {name: content for result in results for name, content in result.files.items()},
        tuple(listing for result in results for listing in result.listings),
        problems,
        tuple(dict.fromkeys(notice for result in results for notice in result.notices)),
    )


def format_flag(key: str) -> str:
    """Return the command-line flag of the setting `key`. A list's flag is singular."""
    name, _, inner_key = key.partition(".")
    is_list = name in (*SelectionSettings.model_fields, "formats", "pools")
    return f"--{name.removesuffix('s') if is_list else name} {inner_key}".rstrip()


def check_outside_site(output_directory: Path) -> None:
    """Raise FourfoldError if `output_directory` is inside the site/ directory of a build."""
    resolved = output_directory.resolve()
    for directory in (resolved, *resolved.parents):
        parent = directory.parent
        is_in_build = parent.name == "build" or (parent / STATE_DIRECTORY).is_dir()
        if normalize_name(directory.name) == "site" and is_in_build:
            cause = (
                "this directory is in the public site, where no answer key or student data may go."
            )
            raise FourfoldError(cause, "Choose another with --out.", str(output_directory))


def load_outlines(scheduler: Scheduler, settings: SelectionSettings) -> Sequence[Page]:
    """Return the outlines of the pages that `settings` selects from, in reading order.

    Raise ProjectError if one has an error, because it may then lack exercises.
    """
    project = scheduler.project
    stubs = select_pages(settings, [Page(path, "", ()) for path in project.pages])
    jobs = [Job(page.path, read_outline, (page.path,)) for page in dict.fromkeys(stubs)]
    pages = sort_pages(scheduler.run("Pages", jobs), project.settings.nav)
    problems = [*project.problems, *scheduler.problems]
    problems += [problem for page in pages if not page.draft for problem in page.problems]
    if errors := [problem for problem in problems if problem.is_error]:
        raise ProjectError(errors)
    return pages
