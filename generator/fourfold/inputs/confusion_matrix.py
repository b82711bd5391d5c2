"""A confusion matrix that is already counted, and a matrix of costs."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from fourfold.arrays import Floats
from fourfold.dataset import NO_ANSWER, CaseTable, Dataset, ModelOutput, Reading
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases, cells
from fourfold.inputs.decode import check_case_count
from fourfold.inputs.labels import LabelColumn, find_positive, resolve_labels
from fourfold.inputs.matrix_grid import SHAPE_ADVICE, TOTAL_HEADING, MatrixGrid, read_grid
from fourfold.inputs.number_parser import parse_numbers
from fourfold.inputs.options import InputOptions
from fourfold.inputs.questions import Choice, InputQuestion
from fourfold.inputs.quoting import quote_list, quote_text
from fourfold.inputs.readers.header import MAX_TITLE_ROWS
from fourfold.inputs.readers.table import Table
from fourfold.inputs.schema import DEFAULT_MODEL_NAME
from fourfold.inputs.sources import SourceOpener, create_opener

_COUNT_ERROR = "a count", "Give whole numbers of cases: rates do not say how many there were."
_COST_ERROR = "a cost", "Give plain numbers, 0 or more, with no thousands separator."


def is_matrix_file(
    opener: SourceOpener, argument: str, table: Table, options: InputOptions
) -> bool:
    """Return whether the FILE `argument` is a square table whose row names are its column names.

    Ask about a square table of counts that has no row names.
    """
    files = opener.list_files(argument)
    is_square = table.estimated_rows <= 2 * len(table.columns) + MAX_TITLE_ROWS
    if not is_square or len(files) > 1 or files[0].format not in ("text", "workbook"):
        return False
    try:
        grid = read_grid(opener, argument, options)
    except FourfoldError:
        return False
    row_keys, column_keys = (
        sorted(
            cells.get_class_key(label)
            for label in labels
            if label and not TOTAL_HEADING.fullmatch(label)
        )
        for labels in (grid.row_labels, grid.column_labels)
    )
    values = {cell for _, row in grid.body for cell in row} - {"", "-", "."}
    is_numeric = all(cells.is_number(v) or cells.parse_count(v) is not None for v in values)
    if len(row_keys) < 2 or row_keys != column_keys or not is_numeric:
        return False
    if grid.has_row_headings:
        return True
    if any(map(aliases.is_known_heading, grid.column_labels)) or cells.has_fractions(values):
        return False
    raise InputQuestion(
        "this is a square table of whole numbers, which could be a confusion matrix.",
        [Choice({"matrix": argument}, "rows are actual classes and columns predicted")],
        grid.file,
        t"If it has a row for each case, name its columns with {Option('truth')} and "
        t"{Option('prediction')}.",
    )


def read_matrix(opener: SourceOpener, argument: str, options: InputOptions) -> Dataset:
    """Return the dataset that the confusion matrix in the file `argument` counts."""
    grid = read_grid(opener, argument, options)
    has_empty_cells = any("" in row for _, row in grid.body[:-1])
    grid, counts = _remove_totals(grid, _parse_body(grid, cells.parse_count, _COUNT_ERROR))
    is_upright, orientation = _resolve_orientation(grid, options)
    actual, predicted = (grid.row_labels, grid.column_labels)[:: 1 if is_upright else -1]
    axes = [
        LabelColumn(
            name, dict.fromkeys(map(cells.normalize_value, labels), 1), grid.file, name == "actual"
        )
        for name, labels in (("actual", actual), ("predicted", predicted))
    ]
    schema, translations = resolve_labels(axes, options, pools_strays=False)
    truth_codes, predicted_codes = (
        np.array(schema.encode_values(labels, translation), np.int32)
        for labels, translation in zip((actual, predicted), translations, strict=True)
    )
    has_repeats = any(len(set(codes)) < len(codes) for codes in (truth_codes, predicted_codes))
    if has_repeats or NO_ANSWER in truth_codes or len(schema.names) < 2:
        raise FourfoldError(
            "the matrix does not name two or more classes once each.", SHAPE_ADVICE, grid.file
        )
    truth_set, predicted_set = set(truth_codes), set(predicted_codes)
    if not options.labels and truth_set - predicted_set and predicted_set - truth_set:
        unshared = [schema.names[code] for code in sorted(truth_set ^ predicted_set) if code >= 0]
        raise FourfoldError(
            f"{quote_list(unshared)} each head a row or a column, but not both.",
            t"Spell each class alike on both sides, or list them all with {Option('labels')}.",
            grid.file,
        )
    counts = counts if is_upright else counts.T
    check_case_count(float(counts.sum()), grid.file)
    rows, columns = np.nonzero(counts)
    predictions, case_counts = predicted_codes[columns], counts[rows, columns].astype(np.int64)
    positive, readings = find_positive(schema, options), [orientation]
    if has_empty_cells:
        readings.append(Reading("Cells", "empty ones taken for 0"))
    if not (grid.has_column_headings or options.labels):
        readings.append(Reading("Classes", "numbered from 0 in row order"))
    if positive is not None:
        readings.append(Reading("Positive class", quote_text(positive)))
    return Dataset(
        "binary" if len(schema.names) == 2 else "multiclass",
        schema.names,
        None if positive is None else schema.names.index(positive),
        (
            CaseTable(
                truth_codes[rows], (ModelOutput(DEFAULT_MODEL_NAME, predictions),), case_counts
            ),
        ),
        int(case_counts.sum()),
        rows_without_output=int(case_counts[predictions == NO_ANSWER].sum()),
        counted=True,
        readings=tuple(readings),
    )


def read_cost_matrix(path: Path, options: InputOptions) -> dict[str, dict[str, float]]:
    """Return, for each actual class in the file at `path`, the cost of each predicted class."""
    options = options.model_copy(update={"sheet": None, "transpose": False})
    with create_opener(path.parent) as opener:
        grid = read_grid(opener, path.name, options)
    costs = _parse_body(grid, _parse_cost, _COST_ERROR)
    actual, predicted = (
        list(map(cells.normalize_value, s)) for s in (grid.row_labels, grid.column_labels)
    )
    if any("" in labels or len(set(labels)) < len(labels) for labels in (actual, predicted)):
        raise FourfoldError("the matrix does not name each class once.", SHAPE_ADVICE, grid.file)
    if not _resolve_orientation(grid, options)[0]:
        actual, predicted, costs = predicted, actual, costs.T
    rows = zip(actual, costs.tolist(), strict=True)
    return {label: dict(zip(predicted, row, strict=True)) for label, row in rows}


def _parse_cost(text: str) -> float | None:
    column = parse_numbers("", [text.strip("$€£ ")])
    is_valid = not column.error and column.values.size == 1 and 0 <= column.values[0, 0] < math.inf
    return float(column.values[0, 0]) if is_valid else None


def _parse_body(
    grid: MatrixGrid, parse_cell: Callable[[str], float | None], error: tuple[str, str]
) -> Floats:
    """Return the numbers of `grid`. `error` gives what a cell should be, and the fix."""
    parsed: dict[str, float | None] = {"": 0, "-": 0, ".": 0}
    # Where zeros are written out, an empty cell is a lost number, except the corner of the totals.
    if any("0" in row for _, row in grid.body) and not TOTAL_HEADING.fullmatch(grid.row_labels[-1]):
        del parsed[""]
    values = np.zeros((len(grid.body), len(grid.column_labels)))
    for index, (line, row) in enumerate(grid.body):
        if len(row) != len(grid.column_labels):
            cause = f"this row has {len(row):,} cells for {len(grid.column_labels):,} columns."
            raise FourfoldError(cause, SHAPE_ADVICE, grid.file, line)
        parsed |= {text: parse_cell(text) for text in set(row).difference(parsed)}
        if invalid := [text for text in row if parsed[text] is None]:
            cell = quote_text(invalid[0]) if invalid[0] else "an empty cell"
            raise FourfoldError(f"{cell} is not {error[0]}.", error[1], grid.file, line)
        values[index] = [parsed[text] for text in row]
    return values


def _remove_totals(grid: MatrixGrid, counts: Floats) -> tuple[MatrixGrid, Floats]:
    """Return `grid` and `counts` without a last row or column of totals, which must add up."""

    def ends_in_totals(labels: list[str], values: Floats) -> bool:
        if len(labels) < 2 or not (TOTAL_HEADING.fullmatch(labels[-1]) or not labels[-1]):
            return False
        sums = values[:-1].sum(axis=0)
        # Spreadsheets often leave the corner of the totals empty.
        adds_up = (sums == values[-1])[:-1].all() and values[-1, -1] in (0, sums[-1])
        if not adds_up and labels[-1].casefold() != "all":
            cause = f"the counts do not add up to those under {quote_text(labels[-1])}."
            raise FourfoldError(cause, "Correct the totals or remove them.", grid.file)
        return bool(adds_up)

    if ends_in_totals(grid.row_labels, counts):
        grid, counts = replace(grid, row_labels=grid.row_labels[:-1]), counts[:-1]
    if ends_in_totals(grid.column_labels, counts.T):
        grid, counts = replace(grid, column_labels=grid.column_labels[:-1]), counts[:, :-1]
    return grid, counts


def _resolve_orientation(grid: MatrixGrid, options: InputOptions) -> tuple[bool, Reading]:
    """Return whether the rows of `grid` are the actual classes, and how that is known."""
    votes, transpose = grid.rows_are_actual, Option("transpose", True)
    if len(votes) > 1 and not options.transpose:
        cause = "the headings call both the rows and the columns actual, or both predicted."
        raise FourfoldError(
            cause, t"Correct them, or add {transpose} if rows are predicted.", grid.file
        )
    if votes == {True} and options.transpose:
        raise FourfoldError(
            t"the headings say that rows are the actual classes, and {transpose} the opposite.",
            "Leave it out, or correct the headings.",
            grid.file,
        )
    if options.transpose or votes == {False}:
        reason = "as the transpose option says" if options.transpose else "by its headings"
        return False, Reading(
            "Matrix", f"rows are predicted and columns actual, {reason}", affects_result=True
        )
    reason = "by its headings" if votes else "as assumed; the transpose option swaps them"
    return True, Reading(
        "Matrix", f"rows are actual and columns predicted, {reason}", affects_result=True
    )
