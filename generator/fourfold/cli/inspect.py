"""`fourfold inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from fourfold.cli.progress import show_spinner
lazy from fourfold.reports.inspect import format_inspection, inspect_review, write_review_file
lazy from fourfold.reports.review_file import create_review


def inspect_input(
    context: typer.Context,
    files: Annotated[
        list[str] | None,
        typer.Argument(
            help="Predictions, or a review file.", metavar="FILE...", show_default=False
        ),
    ] = None,
    write: Annotated[
        Path | None, typer.Option(help="Also write the result as a review file.", metavar="FILE")
    ] = None,
) -> None:
    """Show a file's columns and how a report would read them, or every open question.

    \b
    Examples:
      fourfold inspect predictions.csv
      fourfold inspect predictions.csv --by site --write review.yaml

    It takes the options of 'fourfold report'. The exit status is 2 while a question is open.
    """
    review = create_review(files or [], context.obj)
    with show_spinner("Reading"):
        inspection = inspect_review(review)
    if text := format_inspection(inspection):
        typer.echo(f"{text}\n")
    if write:
        write_review_file(write, review, inspection)
        typer.echo(f"Wrote {write}")
    if inspection.question:
        raise inspection.question
