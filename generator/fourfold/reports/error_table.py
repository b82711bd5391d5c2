"""The misclassified rows with the user's columns, as a table that is kept apart from the report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fourfold.errors import FourfoldError, Option
from fourfold.evaluation.misclassified import find_misclassified
from fourfold.evaluation.report import Report
from fourfold.formatting import get_number_format
from fourfold.inputs import cells
from fourfold.inputs.load import ROWS_PER_TABLE
from fourfold.inputs.questions import read_or_ask
from fourfold.inputs.reader import open_inputs
from fourfold.inputs.readers.array_table import format_cell
from fourfold.inputs.readers.table import Table
from fourfold.inputs.schema import InputSchema
from fourfold.inputs.source_rows import SourceTables
from fourfold.output_writer import (
    ERRORS_OWNER,
    SITE_PREFIX,
    STATE_DIRECTORY,
    check_inputs_not_overwritten,
    check_outputs_replaceable,
    write_outputs,
)
from fourfold.render.spreadsheets import escape_multiline_formulas, serialize_csv
from fourfold.reports.review_file import Review, evaluate_review

_COLUMN_PREFIX = "fourfold_"


@dataclass(frozen=True)
class ErrorTable:
    """Fourfold's own `columns` and then the user's, with a mapping by column for each row."""

    columns: Sequence[str]
    rows: Sequence[Mapping[str, Any]]

    def serialize(self) -> bytes:
        """Return the table as CSV. A number stays a number, and no other cell is a formula."""
        rows = ([row.get(column) for column in self.columns] for row in self.rows)
        texts = (map(format_cell, row) for row in (self.columns, *rows))
        escaped = (
            [text if cells.is_number(text) else escape_multiline_formulas(text) for text in row]
            for row in texts
        )
        return serialize_csv(escaped, get_number_format("en"))


def read_file_errors(review: Review, report: Report | None = None) -> tuple[Report, ErrorTable]:
    """Return the report of the files of `review`, which may be given, and its errors.

    Both come from one opening of the files, since a pipe can be read only once.
    """
    options = review.options
    with review.origin.locate_errors(), open_inputs(options.files, options, review.base) as inputs:
        dataset = read_or_ask(inputs.read_dataset, options)
        if report and dataset.sources != report.sources:
            raise _create_changed_error()
        report = report or evaluate_review(review, dataset)
        schema, profiles = _get_schema(report), inputs.get_profiles(options)
        outputs = [profile.table for profile in profiles.outputs]
        truth = profiles.truth.table if profiles.truth else None
        return report, _build_error_table(report, SourceTables(outputs, truth, schema))


def read_memory_errors(report: Report, table: Table) -> ErrorTable:
    """Return the errors of `report`, whose data are in the frame or arrays of `table`."""
    return _build_error_table(report, SourceTables([table], None, _get_schema(report)))


def _get_schema(report: Report) -> InputSchema:
    """Return the schema of `report`, or raise FourfoldError if it was not made from rows."""
    if report.counted or report.input_schema is None:
        raise FourfoldError(
            t"{Option('errors')} lists rows, and counts or a matrix have none.",
            "Give a file with a row for each case.",
        )
    return InputSchema.from_record(report.input_schema)


def _create_changed_error() -> FourfoldError:
    return FourfoldError("the data have changed since they were evaluated.", "Evaluate them again.")


def _build_error_table(report: Report, sources: SourceTables) -> ErrorTable:
    found, headline = (
        find_misclassified(report, sources.load_cases(report.options)),
        report.headline,
    )
    is_countable = report.task != "multilabel" and not headline.repeats
    if is_countable and found.error_count != sum(c.case_cells.fn for c in headline.classes):
        raise _create_changed_error()
    own_columns: dict[str, Sequence[Any] | None] = {
        "index": (found.source_rows[:, 0] % ROWS_PER_TABLE).tolist(),
        "actual": found.actual,
        "predicted": found.predicted,
        "confidence": found.confidence,
        **{f"against_{name}": changes for name, changes in found.changes.items()},
    }
    names, records = sources.fetch_records(found.source_rows)
    prefix = _COLUMN_PREFIX
    while any(prefix + name in names for name in own_columns):
        prefix += "_"
    added = {prefix + name: values for name, values in own_columns.items() if values is not None}
    rows = [
        {name: values[index] for name, values in added.items()} | dict(record)
        for index, record in enumerate(records)
    ]
    return ErrorTable([*added, *names], rows)


def check_error_path(path: Path, inputs: Iterable[Path]) -> None:
    """Raise FourfoldError unless `path` is a CSV file that is no input and is not in a site."""
    if path.suffix.lower() != ".csv":
        raise FourfoldError(t"{Option('errors')} writes CSV.", "End its name in .csv.", str(path))
    for directory in path.resolve().parents:
        # A project may itself be somewhere under a directory of that name.
        is_output = (directory.parent / STATE_DIRECTORY).is_dir()
        if f"{directory.name.casefold()}/" == SITE_PREFIX and (
            is_output or not Path.cwd().is_relative_to(directory)
        ):
            raise FourfoldError(
                t"{Option('errors')} holds rows of data, and a site directory gets published.",
                "Choose a path outside it.",
                str(path),
            )
    check_inputs_not_overwritten(path.parent, [path.name], inputs)


def check_error_file(path: Path, content: bytes) -> None:
    """Raise FourfoldError if `write_error_file` would refuse to replace the file at `path`."""
    check_outputs_replaceable(path.parent, {path.name: content}, ERRORS_OWNER)


def write_error_file(path: Path, content: bytes) -> None:
    """Write `content` to `path`, which must be absent or an unedited output of Fourfold."""
    write_outputs(path.parent, {path.name: content}, ERRORS_OWNER, prune=False)
