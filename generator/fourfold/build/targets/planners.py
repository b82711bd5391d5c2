"""The registry of build targets other than the site. To add a target, add its planner."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fourfold.build.project import Project, normalize_name
from fourfold.build.scheduler import JobResult, TargetPlan
from fourfold.build.settings import SETTINGS_FILE
from fourfold.build.targets.reports import plan_reports
from fourfold.build.targets.worksheets.settings import RECORD_SUFFIX, WORKSHEETS_DIRECTORY
from fourfold.course.model import Page
from fourfold.diagnostics import Diagnostic
from fourfold.errors import FourfoldError
from fourfold.output_writer import STATE_DIRECTORY
lazy from fourfold.build.targets.exports.plan import build_exports, select_export_content
lazy from fourfold.build.targets.worksheets.plan import PaperPlan, create_paper_plan


def plan_targets(
    project: Project, outlines: Sequence[Page], protected_directory: Path | None
) -> list[TargetPlan]:
    """Return the plan of each target.

    `outlines` are those of every page, drafts and exam pages too, in reading order. Graded forms
    in the output directory `protected_directory` keep their questions.
    """
    return [
        plan_reports(project, outlines),
        _plan_worksheets(project, outlines, protected_directory),
        _plan_undeclared_records(project, protected_directory),
        _plan_exports(project, outlines),
    ]


def _plan_worksheets(
    project: Project, outlines: Sequence[Page], protected_directory: Path | None
) -> TargetPlan:
    """Return the plan for the project's `worksheets` and `handbook` settings."""
    if not (project.settings.worksheets or project.settings.handbook):
        return TargetPlan()
    paper = create_paper_plan(project, outlines)
    single_plans = [PaperPlan((worksheet,)) for worksheet in paper.worksheets]
    downloads = {listing: plan.build for plan in single_plans for listing in plan.downloads}
    build = partial(paper.build, protected_directory=protected_directory)
    return TargetPlan(build, paper.problems, downloads, paper.checks)


def _plan_undeclared_records(project: Project, protected_directory: Path | None) -> TargetPlan:
    """Return a plan that keeps the records of forms whose worksheet is no longer declared."""
    if not protected_directory:
        return TargetPlan()
    declared = {normalize_name(worksheet.stem) for worksheet in project.settings.worksheets}
    records = {
        path.relative_to(protected_directory).as_posix(): path.read_bytes()
        for path in sorted(protected_directory.glob(f"{WORKSHEETS_DIRECTORY}*/*{RECORD_SUFFIX}"))
        # A directory with its own state was written by `fourfold worksheet`.
        if normalize_name(path.parent.name) not in declared
        and not (path.parent / STATE_DIRECTORY).exists()
    }
    return TargetPlan(lambda _: [JobResult(records)])


def _plan_exports(project: Project, outlines: Sequence[Page]) -> TargetPlan:
    """Return the plan for the project's `exports` setting."""
    if not (settings := project.settings.exports):
        return TargetPlan()
    try:
        select_export_content(settings, outlines)
    except FourfoldError as error:
        line = project.setting_lines["exports",]
        return TargetPlan(problems=(Diagnostic(SETTINGS_FILE, line, f"exports: {error}"),))
    return TargetPlan(partial(build_exports, pages=outlines, settings=settings))
