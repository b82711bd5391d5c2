"""One run of `fourfold report`, from arguments to files on disk."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fourfold.diagnostics import Diagnostic
from fourfold.output_writer import REPORT_OWNER, check_inputs_not_overwritten, write_outputs
from fourfold.render.report.brief import render_text
from fourfold.reports.chart_renderer import ChartRenderer
from fourfold.reports.files import render_review_files
from fourfold.reports.review_file import create_review, evaluate_review
lazy from fourfold.reports.error_table import (
    check_error_file,
    check_error_path,
    read_file_errors,
    write_error_file,
)

# Takes the name of a step, and shows it for as long as the returned context lasts.
type StatusDisplay = Callable[[str], AbstractContextManager[object]]


@dataclass(frozen=True)
class ReportRun:
    """The outcome of `run_report`. `passed` is false if a gate failed."""

    summary: str
    written: list[Path]
    removed: list[Path]
    notices: list[Diagnostic]
    passed: bool


def run_report(
    files: Sequence[str],
    options: Mapping[str, Any],
    chart_renderer: ChartRenderer,
    show_status: StatusDisplay,
) -> ReportRun:
    """Evaluate `files` with the command-line `options`, and write the report's files."""
    review = create_review(files, options)
    formats = review.options.format
    output_directory = (
        review.base / review.options.out
        if review.options.out
        else Path("build", "reports", review.name)
    )
    record_path = output_directory / "report.json"
    review = review.exclude_from_history(record_path)  # this run replaces that one
    check_inputs_not_overwritten(
        output_directory, (f"report.{suffix}" for suffix in (*formats, "json")), review.input_paths
    )
    error_files: dict[Path, bytes] = {}
    with show_status("Reading and evaluating"):
        if review.options.errors:
            error_path = review.base / review.options.errors
            with review.origin.locate_errors():
                check_error_path(error_path, review.input_paths)
            report, error_table = read_file_errors(review)
            error_files[error_path] = error_table.serialize()
            check_error_file(error_path, error_files[error_path])
        else:
            report = evaluate_review(review)
    with show_status("Typesetting"):
        rendered = render_review_files(review, report, formats, chart_renderer=chart_renderer)
    # Formats that an earlier run left stay only as long as they still show these numbers.
    is_record_unchanged = (
        os.access(record_path, os.R_OK)
        and record_path.is_file()
        and record_path.read_bytes() == rendered.files["report.json"]
    )
    removed = write_outputs(
        output_directory,
        rendered.files,
        REPORT_OWNER,
        inputs=review.input_paths,
        prune=not is_record_unchanged,
    ).removed
    for path, content in error_files.items():
        write_error_file(path, content)
    return ReportRun(
        render_text(report),
        [*(output_directory / name for name in rendered.files), *error_files],
        [output_directory / name for name in removed],
        rendered.notices,
        report.passed,
    )
