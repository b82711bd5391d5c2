"""The site that `serve` shows: built in memory, and rebuilt whenever a source changes."""

import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from fourfold.build.cache import JobCache
from fourfold.build.pipeline import open_project, plan_build
from fourfold.build.project import Project
from fourfold.build.scheduler import Job, ProgressCallback, Scheduler, TargetBuilder
from fourfold.build.site_pages import render_page
from fourfold.build.targets.reports import check_review
from fourfold.diagnostics import Diagnostic, ProjectError, convert_error, sort_diagnostics
from fourfold.errors import FourfoldError


@dataclass(frozen=True)
class Snapshot:
    """The last site that built, and the diagnostics of the latest attempt."""

    files: Mapping[str, bytes] = field(default_factory=dict)
    downloads: Mapping[str, TargetBuilder] = field(default_factory=dict)
    project: Project | None = None
    site_problems: tuple[Diagnostic, ...] = ()
    review_problems: tuple[Diagnostic, ...] = ()
    site_version: str = ""  # changes with `files` and `problems`
    # Changes on every rebuild: a download is built on request, so its content cannot be compared.
    download_version: str = ""

    @property
    def problems(self) -> tuple[Diagnostic, ...]:
        """The diagnostics of both the site and the reviews."""
        return sort_diagnostics((*self.site_problems, *self.review_problems))

    @property
    def is_stale(self) -> bool:
        """Whether the latest attempt failed, so that `files` comes from an earlier one."""
        return any(problem.is_error for problem in self.site_problems)


class Preview:
    """Holds the current `snapshot` of the project in `directory`, for several server threads."""

    def __init__(self, directory: Path, progress: ProgressCallback | None = None) -> None:
        self.directory = directory
        self.snapshot = Snapshot()
        self._page_cache, self._review_cache = JobCache(), JobCache()
        self._download_cache = JobCache()
        self._snapshot_changed = threading.Condition()
        self._project_lock = threading.Lock()  # a project tracks one job's dependencies at a time
        _preload_renderers(directory)
        self._publish_snapshot(self._build_site(progress, max_workers=None))

    def refresh(self) -> None:
        """Rebuild the site, then evaluate the changed reviews, publishing after each step."""
        # One core keeps the jobs in this process, where the renderers are already imported.
        self._publish_snapshot(self._build_site(None, max_workers=1))
        if (review_problems := self._check_reviews()) != self.snapshot.review_problems:
            self._publish_snapshot(replace(self.snapshot, review_problems=review_problems))

    def wait_until_outdated(self, version: str, timeout_seconds: float) -> bool:
        """Return True once `version` is no version of the current snapshot, or False on timeout."""
        with self._snapshot_changed:
            return self._snapshot_changed.wait_for(
                lambda: version not in (self.snapshot.site_version, self.snapshot.download_version),
                timeout_seconds,
            )

    def build_download(self, snapshot: Snapshot, path: str) -> bytes:
        """Build and return the file `path` of `snapshot.downloads`, or raise its first error."""
        assert snapshot.project
        with self._project_lock:
            scheduler = Scheduler(snapshot.project, self._download_cache, max_workers=1)
            results = snapshot.downloads[path](scheduler)
        problems = [*scheduler.problems, *(item for result in results for item in result.problems)]
        if error := next((problem for problem in problems if problem.is_error), None):
            raise FourfoldError(error.message, "", error.file, error.line)
        if path not in results[0].files:
            raise FourfoldError("\n".join(note.message for note in results[0].notices))
        return results[0].files[path]

    def _publish_snapshot(self, snapshot: Snapshot) -> None:
        """Make `snapshot` current under new versions, and wake the threads that wait for one."""
        current = self.snapshot
        is_unchanged = (snapshot.files, snapshot.problems) == (current.files, current.problems)
        with self._snapshot_changed:
            self.snapshot = replace(
                snapshot,
                site_version=current.site_version if is_unchanged else uuid.uuid4().hex,
                download_version=uuid.uuid4().hex,
            )
            self._snapshot_changed.notify_all()

    def _build_site(self, progress: ProgressCallback | None, max_workers: int | None) -> Snapshot:
        """Return a snapshot of the sources. After an error it keeps the current one's files."""
        try:
            project = open_project(self.directory)
            build_plan = plan_build(Scheduler(project, self._page_cache, progress, max_workers))
        except ProjectError as error:
            return replace(self.snapshot, site_problems=error.problems)
        except FourfoldError as error:
            return replace(self.snapshot, site_problems=(convert_error(error),))
        self._page_cache.evict_unused()
        snapshot = replace(self.snapshot, site_problems=build_plan.problems)
        if snapshot.is_stale:
            return snapshot
        downloads = {
            path: builder
            for target in build_plan.plans
            for listing, builder in target.downloads.items()
            for path in listing.files
        }
        return replace(snapshot, files=build_plan.site.files, downloads=downloads, project=project)

    def _check_reviews(self) -> tuple[Diagnostic, ...]:
        """Return the errors from evaluating the current snapshot's reviews; none if it is stale."""
        project = self.snapshot.project
        if project is None or self.snapshot.is_stale:
            return ()
        with self._project_lock:
            scheduler = Scheduler(project, self._review_cache, max_workers=1)
            scheduler.run("Reviews", [Job(path, check_review, (path,)) for path in project.reviews])
        self._review_cache.evict_unused()
        return tuple(scheduler.problems)


def _preload_renderers(directory: Path) -> None:
    """Render the most recently modified page, so that the first edit does not wait for imports."""
    with suppress(FourfoldError, OSError):  # the build that follows reports any error
        project = Project(directory)
        pages = sorted(project.pages, key=lambda page: (project.root / page).stat().st_mtime)
        Scheduler(project).run("Pages", [Job(page, render_page, (page,)) for page in pages[-1:]])
