"""The reports target: one job for each review file of a project."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from fourfold.build.project import FILE_LISTING, Project, normalize_name
from fourfold.build.scheduler import Job, JobResult, Listing, Scheduler, TargetPlan
from fourfold.course.model import Page
from fourfold.diagnostics import Diagnostic, convert_errors
from fourfold.errors import FourfoldError
from fourfold.translation import gettext
lazy from fourfold.evaluation.report import Report
lazy from fourfold.reports.error_table import read_file_errors
lazy from fourfold.reports.files import render_review_files
lazy from fourfold.reports.review_file import Review, evaluate_review, get_report_date, load_review

_PUBLISHED_FORMATS = ("html", "pdf")


def plan_reports(project: Project, _outlines: Sequence[Page]) -> TargetPlan:
    """Return a plan with one job per review, and a download for each that sets `publish`."""
    jobs: dict[str, Job[JobResult]] = {}
    problems, downloads = [], {}
    for path in project.reviews:
        try:
            review = _load_project_review(project, path)
        except FourfoldError as error:
            problems += convert_errors(error, path, project.root)
            continue
        if duplicate := jobs.get(normalize_name(review.name)):
            problems.append(
                Diagnostic(path, 0, f"{duplicate.source} has the same name.\nRename one.")
            )
        job = jobs[normalize_name(review.name)] = Job(path, build_report, (path, get_report_date()))
        formats = [suffix for suffix in _PUBLISHED_FORMATS if suffix in review.options.format]
        if review.publish and formats:
            files = tuple(f"reports/{review.name}/report.{suffix}" for suffix in formats)
            title = review.options.title or review.name
            with project.use_language():
                note = gettext("An evaluation report")
            downloads[Listing(title, files, note)] = partial(_run_report_jobs, [job])
    return TargetPlan(partial(_run_report_jobs, list(jobs.values())), tuple(problems), downloads)


def _run_report_jobs(jobs: Sequence[Job[JobResult]], scheduler: Scheduler) -> list[JobResult]:
    """Run `jobs` under the progress label 'Reports'."""
    return scheduler.run("Reports", jobs)


def build_report(project: Project, path: str, _date: str) -> JobResult:
    """Return the report files for the review at `path`. `_date` only varies the cache key."""
    review, report = _load_project_review(project, path), evaluate_project_review(project, path)
    rendered = render_review_files(
        review, report, review.options.format, project.template_directory
    )
    directory = f"reports/{review.name}"
    files = {f"{directory}/{name}": content for name, content in rendered.files.items()}
    listing = Listing(
        report.title, tuple(f"{directory}/{name}" for name in rendered.files if "/" not in name)
    )
    if review.options.errors:  # beside the report, in no listing, and so never on the site
        name = f"{Path(review.options.errors).stem}.csv"
        files[f"{directory}/{name}"] = read_file_errors(review, report)[1].serialize()
    return JobResult(
        files,
        (listing if report.passed else replace(listing, note="A gate failed"),),
        notices=tuple(rendered.notices),
        failed_gates=() if report.passed else (path,),
    )


def check_review(project: Project, path: str) -> JobResult:
    """Evaluate the review at `path` to raise its errors, without rendering it."""
    evaluate_project_review(project, path)
    return JobResult()


def evaluate_project_review(project: Project, path: str) -> Report:
    """Return the evaluated report of the review at `path`, computed once per process."""
    return project.memoize_result(
        ("report", path), lambda: evaluate_review(_load_review_with_dependencies(project, path))
    )


def _load_review_with_dependencies(project: Project, path: str) -> Review:
    """Return the review at `path`, and record its input files as dependencies."""
    review = _load_project_review(project, path)
    project.add_dependency(FILE_LISTING)  # a pattern such as *.csv may come to match another file
    for source in review.input_paths:
        project.add_dependency(Path(os.path.relpath(source, project.root)).as_posix())
    return review


def _load_project_review(project: Project, path: str) -> Review:
    """Parse the review file at `path`, and record it as a dependency."""
    project.add_dependency(path)
    return load_review(project.root / path, project.root, defaults=_get_review_defaults(project))


def _get_review_defaults(project: Project) -> dict[str, object]:
    """Return the project's settings that its reviews inherit. The site reports a missing file."""
    settings = project.settings

    def find_paths(targets: Iterable[str]) -> list[str]:
        names = (project.find_file(target) for target in targets if target)
        return [str(project.root / name) for name in names if name]

    defaults = {
        "logo": next(iter(find_paths([settings.logo])), None),
        "accent": settings.accent if "accent" in settings.model_fields_set else None,
        "css": find_paths(settings.css),
        "footer": settings.footer,
    }
    return {key: value for key, value in defaults.items() if value}
