"""The `fourfold grade` command."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from fourfold.build.project import Project
from fourfold.build.scheduler import JobResult, Listing, ProgressCallback
from fourfold.build.targets.standalone import CommandResult, check_outside_site
from fourfold.build.targets.worksheets.jobs import render_files
from fourfold.build.targets.worksheets.model import get_solutions_path
from fourfold.build.targets.worksheets.record import FormRecord, WorksheetRecord, read_record
from fourfold.build.targets.worksheets.responses_sheet import FORM_COLUMN, STUDENT_COLUMN
from fourfold.build.targets.worksheets.roster import create_student_stems
from fourfold.build.targets.worksheets.settings import RECORD_SUFFIX
from fourfold.errors import FourfoldError
from fourfold.formatting import format_count, format_list, get_number_format
from fourfold.grading.documents import create_class_report, create_feedback
from fourfold.grading.grades import GradeScale, create_grades_files
from fourfold.grading.model import Script
from fourfold.grading.responses import mark_responses
from fourfold.inputs.options import InputOptions
from fourfold.inputs.text_table import read_text_table
from fourfold.output_writer import Owner, write_outputs
from fourfold.render.paper.model import PageSettings
from fourfold.render.paper.solutions import TypesetForm
from fourfold.translation import use_language
from fourfold.translation.catalog import CatalogFile
from fourfold.workers import map_parallel

_REWRITE_FIX = "Run `fourfold worksheet` or `fourfold build` for these forms again. It keeps them."


@dataclass(frozen=True)
class _FeedbackContext:
    record_path: Path
    stem: str
    title: str
    page_settings: PageSettings
    catalog_files: Sequence[CatalogFile]
    scale: GradeScale


def grade_responses(
    forms_path: Path,
    responses_path: Path,
    output_directory: Path | None,
    scale: GradeScale,
    options: InputOptions,
    with_feedback: bool = True,
    project_directory: Path | None = None,
    progress: ProgressCallback | None = None,
) -> CommandResult:
    """Write the grades, class report and feedback for `responses_path`, or raise and write nothing.

    `project_directory` supplies only template overrides and catalogs.
    """
    record = read_record(record_path := _find_record(forms_path))
    output_directory = output_directory or record_path.parent / f"{record.name}-grades"
    check_outside_site(output_directory)
    project = Project(project_directory) if project_directory else None
    templates = project.template_directory if project else None
    page_settings = PageSettings(record.course, record.language, record.paper, templates)
    catalog_files = project.catalog_files if project else ()
    number_format = get_number_format(record.language)
    headings = STUDENT_COLUMN, FORM_COLUMN
    table = read_text_table(responses_path, headings, options, number_format.decimal_mark)
    with use_language(record.language, catalog_files):
        scripts, warnings = mark_responses(table, record)
        present = [script for script in scripts if script.marks]
        report = create_class_report(present, scale, record.title, page_settings)
        rendered, _ = render_files({"class-report": report})
    grades = create_grades_files(scripts, scale, number_format)
    results = [
        JobResult(grades, (Listing("Grades", tuple(grades), _summarize_scripts(present)),)),
        replace(rendered, listings=(Listing("Class report", tuple(rendered.files)),)),
    ]
    if with_feedback:
        context = _FeedbackContext(
            record_path, record.name, record.title, page_settings, catalog_files, scale
        )
        items = list(zip(create_student_stems(s.student for s in present), present, strict=True))
        completed = map_parallel(_render_feedback, context, items, os.process_cpu_count() or 1)
        for completed_count, (_, result) in enumerate(completed, 1):
            results.append(result)
            if progress:
                progress("Feedback", completed_count, len(items))
        results.append(JobResult(listings=(Listing("Feedback for each student", ("feedback",)),)))
    files = {name: content for result in results for name, content in result.files.items()}
    write_outputs(output_directory, files, _get_owner(record), inputs=[responses_path])
    listings = tuple(listing for result in results for listing in result.listings)
    notices = tuple(dict.fromkeys(notice for result in results for notice in result.notices))
    return CommandResult(output_directory, files, listings, warnings, notices)


def _get_owner(record: WorksheetRecord) -> Owner:
    """Return an owner that keeps one exam's grades from replacing another's."""
    return Owner(f"grade {record.name} (form {record.forms[0].id})", exclusive=True)


def _summarize_scripts(scripts: Sequence[Script]) -> str:
    marks = (mark for script in scripts for exercise in script.marks for mark in exercise)
    blank_count = sum(not (mark.cells or mark.is_manual) for mark in marks)
    blanks = f" Scored 0: {format_count(blank_count, 'blank answer')}." * bool(blank_count)
    return f"{format_count(len(scripts), 'student')}.{blanks}"


def _find_record(path: Path) -> Path:
    """Return `path` if it is a file, or else the only record in that directory."""
    if path.is_file():
        if not path.name.endswith(".json"):
            fix = "Give the directory of the forms first, and then the responses."
            raise FourfoldError("this is not a record of forms.", fix, str(path))
        return path
    directory = path.resolve().parent if path.name in ("forms", "keys") else path
    records = sorted(path.glob(f"*{RECORD_SUFFIX}")) or sorted(directory.glob(f"*{RECORD_SUFFIX}"))
    if len(records) > 1:
        names = format_list([record.name for record in records], "or")
        raise FourfoldError("several exams are here.", f"Give the path of {names}.", str(path))
    if not records:
        fix = _REWRITE_FIX if (path / "forms").is_dir() else "Give the directory of graded forms."
        raise FourfoldError(f"there is no NAME{RECORD_SUFFIX} here.", fix, str(path))
    return records[0]


def _read_solutions(context: _FeedbackContext, form: FormRecord) -> TypesetForm:
    path = context.record_path.parent / get_solutions_path(context.stem, form.number)
    try:
        typeset = TypeAdapter(TypesetForm).validate_json(path.read_bytes())
    except OSError, ValidationError:
        typeset = None
    if not typeset or typeset.id != form.id:
        raise FourfoldError(
            f"the solutions of form {form.id} are not here.", _REWRITE_FIX, str(path)
        )
    return typeset


def _render_feedback(context: _FeedbackContext, item: tuple[str, Script]) -> JobResult:
    """Return the feedback for a (file stem, script) pair as a PDF, or without Pango as HTML."""
    stem, script = item
    typeset, grade = _read_solutions(context, script.form), context.scale.get_grade(script.share)
    with use_language(context.page_settings.language, context.catalog_files):
        document = create_feedback(script, typeset, grade, context.title, context.page_settings)
        result, page_counts = render_files({f"feedback/{stem}": document})
    name = f"feedback/{stem}.{'pdf' if page_counts else 'html'}"
    return replace(result, files={name: result.files[name]})
