"""The `fourfold worksheet` command."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

from fourfold.build.discovery import is_markdown
from fourfold.build.project import Project, normalize_name
from fourfold.build.scheduler import JobResult, ProgressCallback, Scheduler
from fourfold.build.settings import SETTINGS_FILE
from fourfold.build.targets.standalone import (
    CommandResult,
    check_outside_site,
    collect_results,
    format_flag,
    load_outlines,
)
from fourfold.build.targets.worksheets.model import Worksheet, apply_roster_size
from fourfold.build.targets.worksheets.plan import PaperPlan, read_declared_roster
from fourfold.build.targets.worksheets.pools import arrange_exercises
from fourfold.build.targets.worksheets.record import read_record
from fourfold.build.targets.worksheets.roster import read_roster
from fourfold.build.targets.worksheets.settings import (
    RECORD_SUFFIX,
    WORKSHEETS_DIRECTORY,
    SelectionSettings,
    WorksheetSettings,
    create_file_stem,
)
from fourfold.config.validation import validate_settings
from fourfold.course.model import LEVEL_NAMES, Page
from fourfold.errors import FourfoldError, suggest_closest
from fourfold.output_writer import get_worksheet_owner, write_outputs

# Separate from the directories of declared worksheets, which `fourfold build` owns.
_DEFAULT_PARENT_DIRECTORY = Path("build", WORKSHEETS_DIRECTORY, "on-request")
_SEED_SUFFIX = "-key-seed.txt"
_SEED_BYTE_COUNT = 6


def find_project_root(source: Path) -> Path:
    """Return `source`, or for a page the nearest directory above it that has a settings file."""
    if not (source.is_file() and is_markdown(source.name)):
        return source
    parents = source.resolve().parents
    root = next((parent for parent in parents if (parent / SETTINGS_FILE).is_file()), parents[0])
    return root.relative_to(Path.cwd()) if root.is_relative_to(Path.cwd()) else root


def write_worksheet(
    source: Path,
    options: Mapping[str, object],
    output_directory: Path | None,
    progress: ProgressCallback | None = None,
    redraw: bool = False,
    roster: Path | None = None,
) -> CommandResult:
    """Write the worksheet with the settings `options`, from the project or page at `source`.

    Unless `redraw`, forms that are already in the output directory keep their questions. `roster`
    replaces a declared one.
    """
    project = Project(find_project_root(source))
    if source.is_file():
        options = {"pages": [source.resolve().relative_to(project.root).as_posix()], **options}
    settings = _resolve_settings(project, options)
    students = read_roster(roster) if roster else read_declared_roster(project, settings)
    settings = apply_roster_size(settings, len(students))
    scheduler = Scheduler(project, progress=progress)
    pool_pages = (page for pool in settings.pools for page in pool.pages)
    named_pages = (*settings.pages, *pool_pages) if settings.pages else ()
    pages = load_outlines(scheduler, SelectionSettings(pages=named_pages))
    if not (settings.name or settings.title):
        settings = settings.model_copy(update={"title": _infer_title(settings, pages)})
    if settings.forms and not settings.seed:
        seed = output_directory and _read_existing_seed(output_directory, settings.stem)
        settings = settings.model_copy(update={"seed": seed or secrets.token_hex(_SEED_BYTE_COUNT)})
    directory_name = "-".join(filter(None, (settings.stem, create_file_stem(settings.seed))))
    output_directory = output_directory or _DEFAULT_PARENT_DIRECTORY / directory_name
    check_outside_site(output_directory)
    plan = PaperPlan((Worksheet(settings, *arrange_exercises(settings, pages), students),))
    results = plan.build(scheduler, None if redraw else output_directory)
    if settings.seed:
        results.append(JobResult({settings.stem + _SEED_SUFFIX: settings.seed.encode()}))
    result = collect_results(results, scheduler, output_directory)
    write_outputs(output_directory, result.files, get_worksheet_owner(settings.stem))
    return result


def _read_existing_seed(output_directory: Path, stem: str) -> str:
    """Return the seed of the forms named `stem` in `output_directory`, or "" if there are none."""
    if (seed_path := output_directory / f"{stem}{_SEED_SUFFIX}").is_file():
        return seed_path.read_text(errors="replace").rstrip("\n")
    record_path = output_directory / f"{stem}{RECORD_SUFFIX}"
    return read_record(record_path).seed if record_path.is_file() else ""


def _resolve_settings(project: Project, options: Mapping[str, object]) -> WorksheetSettings:
    """Return the declared worksheet that `options` names, if any, overridden by `options`."""
    declared = {normalize_name(sheet.stem): sheet for sheet in project.settings.worksheets}
    name = str(options.get("name", ""))
    if base := declared.get(normalize_name(name)):
        options = {**base.model_dump(exclude={"download"}), **options, "name": base.stem}
    elif name and declared and not options.keys() & {*SelectionSettings.model_fields, "pools"}:
        fix = suggest_closest(name, declared) or f"It has: {', '.join(declared)}."
        cause = f"{SETTINGS_FILE} has no worksheet named '{name}'."
        raise FourfoldError(cause, f"{fix} For a new one, choose exercises too, as with --level.")
    return validate_settings(WorksheetSettings, dict(options), spell=format_flag)


def _infer_title(settings: WorksheetSettings, pages: Sequence[Page]) -> str:
    """Return the name of the only selected level or page, or "" if there are several."""
    if len(settings.levels) == 1:
        return f"Level {settings.levels[0]}: {LEVEL_NAMES[settings.levels[0]]}"
    return pages[0].title if settings.pages and len(pages) == 1 else ""
