"""The workflow of `fourfold inspect`: describe the input, and write it as a review file."""

import os
from pathlib import Path
from typing import Any

import yaml

from fourfold.config.options import get_option_keys
from fourfold.errors import FourfoldError
from fourfold.formatting import capitalize_first, format_count, measure_text_width, sanitize_line
from fourfold.inputs.inspection import Inspection, TableSummary, convert_to_options, inspect_files
from fourfold.inputs.paths import STANDARD_INPUT
from fourfold.inputs.quoting import quote_list
from fourfold.output_writer import write_file_atomically
from fourfold.reports.options import RunOptions
from fourfold.reports.review_file import REVIEW_SUFFIXES, Review

_OUTPUT_KEYS = ("prediction", "score", "probabilities", "confidence")


def inspect_review(review: Review) -> Inspection:
    """Return what the input files of `review` hold, and how they are read."""
    with review.origin.locate_errors():
        inspection = inspect_files(review.options.files, review.options, review.base)
    if inspection.question:
        inspection.question.set_interface("review_file" if review.origin.file else "cli")
    return inspection


def format_inspection(inspection: Inspection) -> str:
    """Return the columns and readings of `inspection` for a terminal, without its questions."""
    blocks = list(map(_format_table, inspection.tables))
    if dataset := inspection.dataset:
        rows = [("Task", f"{capitalize_first(dataset.task)}: {quote_list(dataset.labels)}")]
        rows.append(("Cases", f"{dataset.rows_read - dataset.rows_without_truth:,} with a truth"))
        rows += [(r.role, capitalize_first(r.description)) for r in dataset.readings]
        blocks.append("\n".join(["Read as", *_align_rows(rows)]))
    return "\n\n".join(blocks)


def _format_table(table: TableSummary) -> str:
    size = f"{format_count(table.row_count, 'row')}, {format_count(table.column_count, 'column')}"
    rows = [(column.name, column.role, column.content) for column in table.columns]
    lines = [
        sanitize_line(f"{table.file}: {size}"),
        *_align_rows([("Column", "Role", "Holds"), *rows]),
    ]
    if unlisted := table.column_count - len(table.columns):
        lines.append(f"  and {unlisted:,} more")
    return "\n".join(lines)


def _align_rows(rows: list[Any]) -> list[str]:
    """Return `rows` of text cells as indented lines with aligned columns."""
    cells = [list(map(sanitize_line, row)) for row in rows]
    widths = [max(map(measure_text_width, column)) for column in zip(*cells, strict=True)]
    return [
        "".join(
            f"  {cell}{' ' * (width - measure_text_width(cell))}"
            for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]


def write_review_file(path: Path, review: Review, inspection: Inspection) -> None:
    """Write the options of `review` and its schema to `path`, with open questions as comments."""
    if path.suffix.lower() not in REVIEW_SUFFIXES:
        raise FourfoldError("a review file's name ends in .yaml.", "Rename it.", str(path))
    if path.exists():
        raise FourfoldError("this file exists already.", "Give another name.", str(path))

    def relocate_path(name: str) -> str:
        relative = os.path.relpath(review.base / name, path.parent)
        return name if name == STANDARD_INPUT else Path(relative).as_posix()

    given = review.options.model_dump(mode="json", exclude_unset=True, exclude_defaults=True)
    settings = {"files": list(map(relocate_path, given.pop("files", ())))} | given
    for key in settings.keys() & set(get_option_keys(RunOptions, "path")):
        if isinstance(value := settings[key], str | list):
            settings[key] = (
                relocate_path(value) if isinstance(value, str) else list(map(relocate_path, value))
            )
    if inspection.schema:
        stated = convert_to_options(inspection.schema)
        if "prediction" in stated:
            settings = {key: value for key, value in settings.items() if key not in _OUTPUT_KEYS}
        settings |= {key: list(v) if isinstance(v, tuple) else v for key, v in stated.items()}
    text = yaml.safe_dump(
        {key: value for key, value in settings.items() if value != []},
        allow_unicode=True,
        sort_keys=False,
    )
    if question := inspection.question:
        text += "".join(f"\n# {sanitize_line(q.cause)}" for q in (question, *question.follow_ups))
        text += "\n# Uncomment one of these blocks.\n" if question.choices else "\n"
        for choice in question.choices:
            lines = choice.spell("review_file").split("\n")
            text += "\n" + "".join(f"# {line.strip()}\n" for line in lines)
    write_file_atomically(path, text.encode())
