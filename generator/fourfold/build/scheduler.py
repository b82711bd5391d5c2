"""Runs the jobs of a build: each is looked up in the cache, or else run in a worker process."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from fourfold import workers
from fourfold.build.cache import JobCache, compute_base_cache_key, compute_fingerprint
from fourfold.build.project import Dependencies, Project
from fourfold.diagnostics import Diagnostic, convert_error
from fourfold.errors import FourfoldError
from fourfold.render.templating import get_environment
lazy from fourfold.render.templating import locate_template_errors

type ProgressCallback = Callable[[str, int, int], None]  # label, completed count, total count


@dataclass(frozen=True)
class Listing:
    """A document's entry on an index page: its title and its output paths."""

    title: str
    files: tuple[str, ...]
    note: str = ""


@dataclass(frozen=True)
class JobResult:
    """The output of a job that builds a document. No path in `files` may be under site/."""

    files: Mapping[str, bytes] = field(default_factory=dict)
    listings: tuple[Listing, ...] = ()  # for the overview page
    problems: tuple[Diagnostic, ...] = ()
    notices: tuple[Diagnostic, ...] = ()  # a result that has any is not cached
    failed_gates: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job[Result]:
    """A call of `function(project, *arguments)`, whose result must depend on nothing else.

    `function` is module-level, takes plain data, and reads files only through the project. Its
    result consists of Fourfold's dataclasses, tuples, dicts and scalars.
    """

    source: str  # the location of an error that names no file
    function: Callable[..., Result]
    arguments: tuple[object, ...] = ()


class Scheduler:
    """Runs a project's jobs, and collects their FourfoldErrors in `problems`."""

    def __init__(
        self,
        project: Project,
        cache: JobCache | None = None,
        progress: ProgressCallback | None = None,
        max_workers: int | None = None,
    ) -> None:
        self.project = project
        self.problems: list[Diagnostic] = []
        self._cache = cache or JobCache()
        self._progress = progress
        self._max_workers = max_workers or os.process_cpu_count() or 1
        self._base_cache_key = compute_base_cache_key(project)
        if project.template_overrides:
            _invalidate_templates_on_change(project.root, self._base_cache_key)

    def run[Result](self, label: str, jobs: Sequence[Job[Result]]) -> list[Result]:
        """Return the results of `jobs` in order, omitting failures. `label` names the progress."""
        keys = [self._compute_cache_key(job) for job in jobs]
        results = [self._cache.get(key, self.project) for key in keys]
        pending_indices = [index for index, result in enumerate(results) if result is None]
        self._report_progress(label, 0, len(pending_indices))
        completed = workers.map_parallel(
            _run_job, self.project, [jobs[index] for index in pending_indices], self._max_workers
        )
        for completed_count, (pending_index, (dependencies, result)) in enumerate(completed, 1):
            if isinstance(result, Diagnostic):
                self.problems.append(result)
            else:
                results[pending_indices[pending_index]] = result
                if not (isinstance(result, JobResult) and result.notices):
                    self._cache.put(keys[pending_indices[pending_index]], dependencies, result)
            self._report_progress(label, completed_count, len(pending_indices))
        return [result for result in results if result is not None]

    def _compute_cache_key(self, job: Job[Any]) -> str:
        """Return a digest of the base cache key and of the function and arguments of `job`."""
        function = job.function.__module__, job.function.__qualname__
        return compute_fingerprint(self._base_cache_key, function, job.arguments)

    def _report_progress(self, label: str, completed_count: int, total: int) -> None:
        """Call the progress callback, if there is one and `total` is not zero."""
        if self._progress and total:
            self._progress(label, completed_count, total)


type TargetBuilder = Callable[[Scheduler], list[JobResult]]


@dataclass(frozen=True)
class TargetPlan:
    """How to build one kind of document, and the diagnostics of its settings."""

    build: TargetBuilder = lambda scheduler: []
    problems: tuple[Diagnostic, ...] = ()
    # The only files that are copied to the site, each with a builder of only that listing.
    downloads: Mapping[Listing, TargetBuilder] = field(default_factory=dict)
    checks: tuple[Job[JobResult], ...] = ()  # find the problems of `build` without laying out PDFs


@lru_cache(maxsize=1)
def _invalidate_templates_on_change(root: Path, base_cache_key: str) -> None:
    """Discard the cached Jinja environments if the arguments differ from the last call's.

    Jinja compares modification times, so it does not notice that an override was added.
    """
    get_environment.cache_clear()


def _run_job[Result](
    project: Project, job: Job[Result]
) -> tuple[Dependencies, Result | Diagnostic]:
    """Return the files that `job` read, and its result or its FourfoldError as a diagnostic."""
    with project.track_dependencies() as dependencies:
        try:
            with translate_template_errors(project), project.use_language():
                return dependencies, job.function(project, *job.arguments)
        except FourfoldError as error:
            return dependencies, convert_error(error, job.source, project.root)
        except Exception as error:
            error.add_note(f"Fourfold was working on {job.source}.")
            raise


@contextmanager
def translate_template_errors(project: Project) -> Iterator[None]:
    """Convert an exception in a project's template to a FourfoldError with its file and line."""
    with locate_template_errors(project.template_directory):
        yield
