"""The `fourfold export` command."""

from collections.abc import Mapping
from pathlib import Path

from fourfold.build.project import Project
from fourfold.build.scheduler import ProgressCallback, Scheduler
from fourfold.build.targets.exports.plan import EXPORTS_DIRECTORY, build_exports
from fourfold.build.targets.exports.settings import ExportSettings
from fourfold.build.targets.standalone import (
    CommandResult,
    check_outside_site,
    collect_results,
    format_flag,
    load_outlines,
)
from fourfold.config.validation import validate_settings
from fourfold.output_writer import get_export_owner, write_outputs

DEFAULT_DIRECTORY = Path("build", EXPORTS_DIRECTORY)


def write_exports(
    source: Path,
    options: Mapping[str, object],
    out: Path | None,
    progress: ProgressCallback | None = None,
) -> CommandResult:
    """Write the exports of the project at `source`. `options` override its `exports` setting."""
    project, output_directory = Project(source), out or DEFAULT_DIRECTORY
    check_outside_site(output_directory)
    declared = (project.settings.exports or ExportSettings()).model_dump()
    settings = validate_settings(ExportSettings, {**declared, **options}, spell=format_flag)
    scheduler = Scheduler(project, progress=progress)
    results = build_exports(scheduler, load_outlines(scheduler, settings), settings, directory="")
    result = collect_results(results, scheduler, output_directory)
    write_outputs(output_directory, result.files, get_export_owner(bool(options)), prune=False)
    return result
