"""The jobs that render a sheet with its keys, the merged forms of an exam, and the handbook."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from fourfold.build.course import read_page
from fourfold.build.project import Project
from fourfold.build.scheduler import JobResult, Listing
from fourfold.build.settings import SETTINGS_FILE
from fourfold.build.targets.worksheets.draws import (
    create_items,
    get_sheet_catalog,
    read_pages,
    restore_items,
)
from fourfold.build.targets.worksheets.model import (
    EDITION_TITLES,
    Edition,
    Worksheet,
    get_solutions_path,
)
from fourfold.build.targets.worksheets.record import (
    RECORD_VERSION,
    FormDraw,
    FormRecord,
    Student,
    WorksheetRecord,
    serialize_record,
)
from fourfold.build.targets.worksheets.roster import create_student_stems
from fourfold.course.model import Page, Text
from fourfold.diagnostics import Diagnostic, create_note
from fourfold.formatting import format_count, get_number_format
from fourfold.render.paper.model import PageSettings, PaperSize, Sheet, SheetItem
from fourfold.translation import get_catalog, gettext, use_catalog, use_language
from fourfold.version import SIGNATURE
lazy from fourfold.build.links import PageFinder, StandaloneResolver
lazy from fourfold.build.targets.worksheets.answer_keys import create_form_record
lazy from fourfold.build.targets.worksheets.responses_sheet import create_responses_files
lazy from fourfold.render.links import defer_link
lazy from fourfold.render.paper.answer_table import serialize_answer_table
lazy from fourfold.render.paper.documents import Document
lazy from fourfold.render.paper.handbook import create_handbook
lazy from fourfold.render.paper.pdf_merge import merge_pdfs
lazy from fourfold.render.paper.sheets import SheetDocuments, create_sheet_documents
lazy from fourfold.render.paper.solutions import serialize_solutions
lazy from fourfold.render.paper.texts import RenderContext
lazy from fourfold.render.weasyprint_adapter import (
    PdfUnavailableError,
    collect_missing_characters,
    describe_missing_characters,
)


@dataclass(frozen=True)
class RenderedForm:
    """What `merge_forms` needs from one graded form."""

    directory: str  # of its worksheet, which identifies that
    record: FormRecord
    language: str
    paths: tuple[str, ...] = ()
    pdfs: tuple[bytes, ...] = ()  # one for each edition; none without Pango
    blank_page: bytes = b""  # if the sheet has an odd page count
    answer_rows: tuple[tuple[str, ...], ...] = ()
    # By student id: the sheet with that student's name, and its `blank_page`.
    named_copies: Mapping[str, tuple[bytes, bytes]] = field(default_factory=dict)


@dataclass(frozen=True)
class FormResult(JobResult):
    form: RenderedForm | None = None


def render_practice_sheet(project: Project, worksheet: Worksheet) -> JobResult:
    """Render `worksheet` and its keys with the author's own values."""
    pages = read_pages(project, worksheet)
    items = create_items(worksheet.list_form_exercises(1)[0], pages)
    with use_catalog(get_sheet_catalog(project, worksheet)):
        documents, problems = _create_documents(project, worksheet, pages.values(), items)
        result, _ = render_files(_assign_paths(worksheet, documents))
    points = format_count(sum(item.exercise.points for item in items), "point")
    summary = f"{format_count(len(items), 'exercise')}, {points}."
    listings = _create_listings(worksheet, result.files, summary)
    return replace(result, listings=listings, problems=problems)


def render_form(project: Project, worksheet: Worksheet, draw: FormDraw) -> FormResult:
    """Render the form `draw` and its keys. A form past the requested count gets no documents."""
    with use_catalog(get_sheet_catalog(project, worksheet, bool(draw.recovered_id))):
        return _render_form(project, worksheet, draw)


def _render_form(project: Project, worksheet: Worksheet, draw: FormDraw) -> FormResult:
    pages = read_pages(project, worksheet)
    items, errors = restore_items(project, pages, draw)
    if errors:
        return FormResult(problems=tuple(errors))
    documents, problems = _create_documents(project, worksheet, pages.values(), items, draw)
    record = create_form_record(draw, items, documents, project.settings.layout)
    form = RenderedForm(worksheet.directory, record, get_catalog().language)
    solutions_path = worksheet.directory + get_solutions_path(worksheet.settings.stem, draw.number)
    files = {solutions_path: serialize_solutions(documents.typeset_form)}
    if draw.number > worksheet.settings.form_count:
        return FormResult(files, problems=problems, form=form)
    result, page_counts = render_files(_assign_paths(worksheet, documents, draw.number))
    copies = {
        student.id: documents.create_named_sheet(student.name, _get_student_number(student))
        for student in worksheet.students
        if student.form == draw.number
    }
    copy_result, copy_page_counts = render_files(copies)
    render_blank_page = cache(lambda: documents.blank_page.render_pdf().pdf)

    def get_padding(page_count: int) -> bytes:
        return render_blank_page() if page_count % 2 else b""

    form = replace(
        form,
        paths=tuple(result.files),
        pdfs=tuple(result.files[f"{path}.pdf"] for path in page_counts),
        blank_page=get_padding(page_counts.get(worksheet.get_path("", draw.number), 0)),
        answer_rows=documents.answer_rows,
        named_copies={
            name: (copy_result.files[f"{name}.pdf"], get_padding(page_count))
            for name, page_count in copy_page_counts.items()
        },
    )
    files |= result.files
    if copies and not copy_page_counts:  # without PDFs, each student's copy is an HTML file
        student_ids = [student.id for student in worksheet.students]
        for name, stem in zip(student_ids, create_student_stems(student_ids), strict=True):
            if name in copies:
                path = f"{worksheet.directory}named/{worksheet.settings.stem}-{stem}.html"
                files[path] = copy_result.files[f"{name}.html"]
    notices = (*result.notices, *copy_result.notices)
    return FormResult(files, problems=problems, notices=notices, form=form)


def _get_student_number(student: Student) -> str:
    """Return the id of `student`, or "" if the roster identifies students by name."""
    return "" if student.id == student.name else student.id


def merge_forms(
    project: Project,
    worksheet: Worksheet,
    all_forms: Sequence[RenderedForm],
    all_students: tuple[Student, ...],
) -> JobResult:
    """Return the record of `all_forms` and `all_students`, and the files that forms share."""
    settings, language = worksheet.settings, all_forms[0].language
    forms = all_forms[: settings.form_count]
    rows = (row for form in forms for row in form.answer_rows)
    table = serialize_answer_table(rows, get_number_format(language))
    files = {f"{worksheet.get_path('-key')}.csv": table}
    for index, (edition, title) in enumerate(EDITION_TITLES.items()):
        if forms[0].pdfs:
            with use_language(language):
                parts = _list_pdf_parts(forms, index, edition)
                pdf_title = gettext(title, title=settings.heading)
            files[f"{worksheet.get_path(edition)}.pdf"] = merge_pdfs(
                pdf_title, parts, duplex=not edition
            )
    counts = sorted({len(form.record.exercises) for form in forms})
    exercises = f"{counts[0]} to " * (len(counts) > 1) + format_count(counts[-1], "exercise")
    summary = (
        f"{format_count(len(forms), 'form')} of {exercises}, from the seed '{settings.seed}'."
        " Each is also in forms/, and its keys are in keys/."
    )
    summary += " Print the merged PDF on both sides." if forms[0].pdfs else ""
    listings = _create_listings(worksheet, files, summary)
    if not forms[0].pdfs:  # without merged PDFs, the forms' own files are the documents
        listings += tuple(Listing(f"Form {form.record.id}", form.paths) for form in forms)
    if worksheet.students and forms[0].pdfs:
        path = f"{worksheet.get_path()}-named.pdf"
        files[path] = _merge_named_copies(worksheet, forms)
        note = f"A copy for each of {format_count(len(worksheet.students), 'student')}."
        listings += (Listing(f"{settings.heading}: named copies", (path,), note),)
    records = tuple(form.record for form in all_forms)
    responses = create_responses_files(
        worksheet.responses_path,
        records[: settings.form_count],
        worksheet.students,
        get_number_format(language),
    )
    note = "Fill in either file, and run `fourfold grade`."
    listings += (Listing(f"{settings.heading}: responses", tuple(responses), note),)
    files |= responses
    files[worksheet.record_path] = serialize_record(
        WorksheetRecord(
            RECORD_VERSION,
            SIGNATURE,
            settings.stem,
            settings.heading,
            settings.seed,
            language,
            records,
            project.settings.title,
            settings.paper or project.settings.paper,
            all_students,
        )
    )
    return JobResult(files, listings, tuple(_check_equal_points(worksheet, records)))


def _check_equal_points(worksheet: Worksheet, forms: Sequence[FormRecord]) -> Iterator[Diagnostic]:
    """Yield a warning if points were edited after printing, so that the forms' totals differ."""
    if len(totals := sorted({form.points for form in forms})) > 1:
        message = (
            f"the forms of '{worksheet.settings.stem}' are now worth from {totals[0]} to "
            f"{totals[-1]} points.\nGive the exercises of a pool equal points, or compare "
            "students by percentage."
        )
        yield worksheet.create_diagnostic(message, "warning")


def _merge_named_copies(worksheet: Worksheet, forms: Sequence[RenderedForm]) -> bytes:
    """Return one PDF of the students' sheets, in the order of the roster."""
    parts = []
    for student in worksheet.students:
        sheet, blank_page = forms[student.form - 1].named_copies[student.id]
        parts += [(student.name or student.id, sheet), *[("", blank_page)] * bool(blank_page)]
    return merge_pdfs(worksheet.settings.heading, parts, duplex=True)


def _list_pdf_parts(
    forms: Iterable[RenderedForm], pdf_index: int, edition: Edition
) -> list[tuple[str, bytes]]:
    """Return the (bookmark, PDF) pairs of `edition`. Each sheet starts on a front side."""
    parts = []
    for form in forms:
        parts.append((gettext("Form {form}", form=form.record.id), form.pdfs[pdf_index]))
        if form.blank_page and not edition:
            parts.append(("", form.blank_page))
    return parts


def render_handbook(project: Project, page_paths: Sequence[str], directory: str) -> JobResult:
    """Render the pages at `page_paths` as handbook.pdf and handbook.html under `directory`."""
    pages = [read_page(project, path) for path in page_paths]
    if errors := tuple(problem for page in pages for problem in page.problems if problem.is_error):
        return JobResult(problems=errors)
    context, page_settings = create_render_context(project, pages), _get_page_settings(project)
    page_settings = replace(page_settings, course=page_settings.course or pages[0].title)
    document = create_handbook(pages, project.settings.description, page_settings, context)
    result, _ = render_files({f"{directory}handbook": document})
    summary = "The whole course, with solutions at the end."
    listing = Listing("Handbook", tuple(result.files), summary)
    return replace(result, listings=(listing,), problems=tuple(dict.fromkeys(context.problems)))


def create_render_context(project: Project, pages: Iterable[Page]) -> RenderContext:
    """Return the context of a document in which links can lead to `pages`."""
    return RenderContext(
        StandaloneResolver(project, defer_link),
        project.settings.layout,
        get_catalog().number_format,
        project.memoize_result,
        PageFinder(pages).find,
        project.template_directory,
    )


def _create_documents(
    project: Project,
    worksheet: Worksheet,
    pages: Iterable[Page],
    items: Sequence[SheetItem],
    draw: FormDraw | None = None,
) -> tuple[SheetDocuments, tuple[Diagnostic, ...]]:
    """Return the sheet of `items` and its keys, with the diagnostics of their Markdown."""
    settings = worksheet.settings
    instructions = Text(settings.instructions, (worksheet.line,))
    sheet = Sheet(settings.heading, instructions, tuple(items), settings.hints)
    if draw:
        sheet = replace(
            sheet, form_number=draw.number, seed=settings.seed, form_id=draw.recovered_id
        )
    context = create_render_context(project, pages)
    page_settings = _get_page_settings(project, settings.paper)
    documents = create_sheet_documents(sheet, page_settings, context, SETTINGS_FILE)
    return documents, tuple(dict.fromkeys(context.problems))


def _assign_paths(
    worksheet: Worksheet, documents: SheetDocuments, form_number: int | None = None
) -> dict[str, Document]:
    """Return the sheet, key and worked key in that order, by their paths without extension."""
    paths = (worksheet.get_path(edition, form_number) for edition in EDITION_TITLES)
    return dict(zip(paths, (documents.sheet, documents.key, documents.worked_key), strict=True))


def _get_page_settings(project: Project, paper: PaperSize | None = None) -> PageSettings:
    settings = project.settings
    return PageSettings(
        settings.title, get_catalog().language, paper or settings.paper, project.template_directory
    )


def render_files(documents: Mapping[str, Document]) -> tuple[JobResult, dict[str, int]]:
    """Return `documents` as HTML and, if Pango is installed, as PDFs with their page counts."""
    files = {f"{path}.html": document.render_html() for path, document in documents.items()}
    try:
        with collect_missing_characters() as missing:
            pdfs = {path: document.render_pdf() for path, document in documents.items()}
    except PdfUnavailableError as error:
        return JobResult(files, notices=(create_note(str(error)),)), {}
    files = {f"{path}.pdf": rendered.pdf for path, rendered in pdfs.items()} | files
    result = JobResult(files, notices=tuple(describe_missing_characters(missing)))
    return result, {path: rendered.page_count for path, rendered in pdfs.items()}


def _create_listings(
    worksheet: Worksheet, paths: Iterable[str], summary: str
) -> tuple[Listing, ...]:
    """Return a listing for each edition that has files among `paths`. The first has `summary`."""
    first, *others = (
        Listing(title.format(title=worksheet.settings.heading), names)
        for edition, title in EDITION_TITLES.items()
        if (names := tuple(p for p in paths if p.rpartition(".")[0] == worksheet.get_path(edition)))
    )
    return replace(first, note=f"{summary} {worksheet.selection.note}".strip()), *others
