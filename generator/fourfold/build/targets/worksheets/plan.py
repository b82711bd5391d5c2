"""Schedules a project's worksheets and handbook. Nothing here imports a renderer.

1. Each worksheet is checked, and its forms are drawn from its seed (`draws`).
2. Forms that are already in the output directory keep their own draws (`existing_forms`).
3. Each sheet and form is rendered in a job of its own (`jobs`).
4. The rendered forms are compared with the existing ones, and then merged.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fourfold.build.project import Project, normalize_name
from fourfold.build.scheduler import Job, JobResult, Listing, Scheduler
from fourfold.build.settings import SETTINGS_FILE
from fourfold.build.targets.selection import ExerciseSelection
from fourfold.build.targets.worksheets.draws import draw_worksheet
from fourfold.build.targets.worksheets.existing_forms import (
    ExistingForm,
    FormConflictError,
    check_same_questions,
    load_existing_forms,
)
from fourfold.build.targets.worksheets.jobs import (
    FormResult,
    RenderedForm,
    merge_forms,
    render_form,
    render_handbook,
    render_practice_sheet,
)
from fourfold.build.targets.worksheets.model import Worksheet, apply_roster_size
from fourfold.build.targets.worksheets.pools import arrange_exercises
from fourfold.build.targets.worksheets.record import FormDraw, Student
from fourfold.build.targets.worksheets.roster import assign_forms, normalize_student_id, read_roster
from fourfold.build.targets.worksheets.settings import WORKSHEETS_DIRECTORY, WorksheetSettings
from fourfold.course.model import Page
from fourfold.diagnostics import Diagnostic, convert_error, create_note
from fourfold.errors import FourfoldError
from fourfold.formatting import format_list
from fourfold.output_writer import is_user_file


@dataclass(frozen=True)
class _DrawnWorksheet:
    worksheet: Worksheet
    existing: Sequence[ExistingForm]
    draws: Sequence[FormDraw]  # those of `existing`, then new ones
    all_students: tuple[Student, ...]  # those of the roster, and those only in the record


@dataclass(frozen=True)
class PaperPlan:
    worksheets: tuple[Worksheet, ...]
    handbook_paths: tuple[str, ...] = ()  # its pages, in order
    problems: tuple[Diagnostic, ...] = ()

    @property
    def downloads(self) -> tuple[Listing, ...]:
        """The students' sheets that the site offers."""
        return tuple(
            Listing(worksheet.settings.heading, (f"{worksheet.get_path()}.pdf",))
            for worksheet in self.worksheets
            if worksheet.settings.download
        )

    @property
    def checks(self) -> tuple[Job[JobResult], ...]:
        """The jobs that find the worksheets' problems without rendering them."""
        return tuple(Job(SETTINGS_FILE, draw_worksheet, (sheet,)) for sheet in self.worksheets)

    def build(
        self, scheduler: Scheduler, protected_directory: Path | None = None
    ) -> list[JobResult]:
        """Run all jobs. Forms that are in `protected_directory` keep their questions."""
        results: list[JobResult] = []
        drawn = list(self._draw(scheduler, protected_directory, results))
        if scheduler.problems or any(p.is_error for result in results for p in result.problems):
            return results
        jobs: list[Job[JobResult]] = []
        if self.handbook_paths:  # the longest job starts first
            jobs.append(
                Job(SETTINGS_FILE, render_handbook, (self.handbook_paths, WORKSHEETS_DIRECTORY))
            )
        for entry in drawn:
            form_jobs: list[Job[JobResult]] = [
                Job(SETTINGS_FILE, render_form, (entry.worksheet, draw)) for draw in entry.draws
            ]
            jobs += form_jobs or [Job(SETTINGS_FILE, render_practice_sheet, (entry.worksheet,))]
        results += scheduler.run("Worksheets", jobs)
        rendered = [r.form for r in results if isinstance(r, FormResult) and r.form]
        merge_jobs = []
        for entry in (entry for entry in drawn if entry.draws):
            forms = tuple(form for form in rendered if form.directory == entry.worksheet.directory)
            try:
                _check_forms(entry, forms)
            except FormConflictError as error:
                results.append(_report_conflict(entry.worksheet, protected_directory, error))
            else:
                if len(forms) == len(entry.draws):
                    arguments = entry.worksheet, forms, entry.all_students
                    merge_jobs.append(Job(SETTINGS_FILE, merge_forms, arguments))
        merged = scheduler.run("Merged forms", merge_jobs)
        return [*results, *(self._keep_responses(item, protected_directory) for item in merged)]

    def _keep_responses(self, result: JobResult, output_directory: Path | None) -> JobResult:
        """Return `result` without the responses sheets that the user has filled in."""
        stems = {worksheet.responses_path for worksheet in self.worksheets}
        files = {
            name: content
            for name, content in result.files.items()
            if not (
                output_directory
                and name.rpartition(".")[0] in stems
                and is_user_file(output_directory, name)
            )
        }
        return replace(result, files=files)

    def _draw(
        self, scheduler: Scheduler, protected_directory: Path | None, results: list[JobResult]
    ) -> Iterator[_DrawnWorksheet]:
        """Yield each worksheet with the draws of its forms. Diagnostics are added to `results`."""
        worksheets = {worksheet.directory: worksheet for worksheet in self.worksheets}
        jobs = [Job(SETTINGS_FILE, draw_worksheet, (sheet,)) for sheet in self.worksheets]
        for result in scheduler.run("Forms", jobs):
            results.append(result)
            if any(problem.is_error for problem in result.problems):
                continue
            worksheet = worksheets[result.directory]
            existing: Sequence[ExistingForm] = ()
            recorded: Sequence[Student] = ()
            try:
                if protected_directory:
                    existing, recorded = load_existing_forms(
                        protected_directory, worksheet, scheduler
                    )
            except FormConflictError as error:
                results.append(_report_conflict(worksheet, protected_directory, error))
                continue
            kept = [form.draw for form in existing]
            results.append(JobResult(notices=tuple(_describe_kept(worksheet, kept, result.draws))))
            students = assign_forms(worksheet.students, recorded, worksheet.settings.form_count)
            by_id = {normalize_student_id(item.id): item for item in (*recorded, *students)}
            yield _DrawnWorksheet(
                worksheet.assign_students(students),
                existing,
                [*kept, *result.draws[len(kept) :]],
                tuple(by_id.values()),
            )


def _check_forms(entry: _DrawnWorksheet, forms: Sequence[RenderedForm]) -> None:
    """Raise FormConflictError unless each existing form of `entry` is among `forms` unchanged."""
    records = {form.record.number: form.record for form in forms}
    for existing in entry.existing:
        if (number := existing.draw.number) not in records:
            raise FormConflictError(f"the numbers of form {number} no longer suit its exercises")
        check_same_questions(existing, records[number])


def _report_conflict(
    worksheet: Worksheet, output_directory: Path | None, error: FormConflictError
) -> JobResult:
    """Return `error` as a diagnostic that says how to keep or discard the forms."""
    directory = Path(output_directory or "", worksheet.directory)
    message = (
        f"the forms of '{worksheet.settings.stem}' in {directory} may be in print, and this run "
        f"would not keep their questions: {error}.\nUndo that change, or choose another directory "
        "with --out. To discard the forms, pass --redraw."
    )
    return JobResult(problems=(worksheet.create_diagnostic(message),))


def _describe_kept(
    worksheet: Worksheet, kept: Sequence[FormDraw], fresh: Sequence[FormDraw]
) -> Iterator[Diagnostic]:
    """Yield a note if the sources no longer draw the `kept` forms, as after an edit to `vary`."""
    pairs = zip(kept, fresh, strict=False)
    if numbers := [str(old.number) for old, new in pairs if replace(old, recovered_id="") != new]:
        forms = f"{'forms' if len(numbers) > 1 else 'form'} {format_list(numbers)}"
        yield create_note(
            f"'{worksheet.settings.stem}' keeps {forms} as printed, although a new draw would "
            f"differ. Keep {worksheet.record_path}, or pass --redraw to draw again."
        )


def create_paper_plan(project: Project, pages: Sequence[Page]) -> PaperPlan:
    """Return the plan that fourfold.yaml declares. `pages` are outlines, in reading order."""
    worksheets: dict[str, Worksheet] = {}
    problems: list[Diagnostic] = []
    lines = project.setting_lines
    for index, settings in enumerate(project.settings.worksheets):
        line = lines.get(("worksheets", index)) or lines["worksheets",]
        try:
            if (name := normalize_name(settings.stem)) in worksheets:
                raise FourfoldError("another worksheet has this name.", "Give each its own name.")
            students = read_declared_roster(project, settings)
            settings = apply_roster_size(settings, len(students))
            selection, arrangement = arrange_exercises(settings, pages)
            _check_declaration(settings, selection)
            directory = f"{WORKSHEETS_DIRECTORY}{settings.stem}/"
            worksheet = Worksheet(settings, selection, arrangement, students, directory, line)
            problems += _check_shared_seed(worksheet, worksheets.values())
            worksheets[name] = worksheet
        except FourfoldError as error:
            cause = f"worksheet '{settings.stem}': {error.cause}"
            location = (error.file, error.line) if error.file else (SETTINGS_FILE, line)
            problems.append(
                convert_error(FourfoldError(cause, error.fix, *location), root=project.root)
            )
    public_paths = tuple(page.path for page in pages if not (page.draft or page.exam_only))
    handbook_paths = public_paths if project.settings.handbook else ()
    return PaperPlan(tuple(worksheets.values()), handbook_paths, tuple(problems))


def read_declared_roster(project: Project, settings: WorksheetSettings) -> tuple[Student, ...]:
    """Return the students in the file of `project` that `settings.roster` names, if any."""
    if not settings.roster:
        return ()
    if not (name := project.find_file(settings.roster)):
        fix = "Give its path in the project. `fourfold worksheet --roster` takes any path."
        raise FourfoldError(f"the project has no roster '{settings.roster}'.", fix)
    project.add_dependency(name)
    return read_roster(project.root / name)


def _check_declaration(settings: WorksheetSettings, selection: ExerciseSelection) -> None:
    """Raise FourfoldError if `settings` would publish graded work, or has forms but no seed."""
    if settings.download and settings.form_count:
        cause = "graded forms are never put on the site."
        raise FourfoldError(cause, "Remove download, or remove forms and seed.")
    if settings.download and selection.exam_only_ids:
        ids = format_list(selection.exam_only_ids)
        cause = f"a sheet on the site cannot hold what is exam-only: {ids}."
        raise FourfoldError(cause, "Remove download, or choose other exercises.")
    if settings.forms and not settings.seed:
        fix = "Add 'seed:' with words that students cannot guess, and change them each term."
        raise FourfoldError("graded forms need a seed, which decides their numbers.", fix)


def _check_shared_seed(worksheet: Worksheet, earlier: Iterable[Worksheet]) -> Iterator[Diagnostic]:
    """Yield a warning for each of `earlier` that shares a seed and an exercise with `worksheet`."""
    seed, exercises = worksheet.settings.seed, set(worksheet.selection.exercises)
    for other in earlier:
        if seed and seed == other.settings.seed and exercises & set(other.selection.exercises):
            message = (
                f"'{worksheet.settings.stem}' and '{other.settings.stem}' have the same seed, so "
                "the exercises that they share have the same answers.\nGive each its own seed."
            )
            yield worksheet.create_diagnostic(message, "warning")
