"""`fourfold report` and `fourfold verify`."""

from pathlib import Path
from typing import Annotated

import typer

from fourfold.cli.progress import show_spinner
from fourfold.diagnostics import format_diagnostic
lazy from fourfold.formatting import replace_control_characters
lazy from fourfold.reports.chart_renderer import start_chart_renderer
lazy from fourfold.reports.run import run_report
lazy from fourfold.reports.verify import verify_report

GATE_FAILED = MISMATCH = 3


def write_report(
    context: typer.Context,
    files: Annotated[
        list[str] | None,
        typer.Argument(
            help="Predictions, or a review file. '-' is standard input.",
            metavar="FILE...",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Make an evaluation report from a file of predictions.

    \b
    Examples:
      fourfold report predictions.csv
      fourfold report p.csv --truth outcome --score risk --positive readmit
      fourfold report p.csv --cost-fn 20 --cost-fp 1 --split split --by site
      fourfold report p.csv --require 'recall.low>=0.8'
      fourfold report --counts tp=40,fn=10,fp=5,tn=45
      fourfold report review.yaml

    Columns are found by name when not given. The exit status is 0 when done, 2 for bad input,
    and 3 when a gate failed.
    """
    # The renderer starts first, so that it loads matplotlib while this process loads NumPy.
    with start_chart_renderer(needed=context.obj.get("format") not in ("json", "md")) as renderer:
        result = run_report(files or [], context.obj, renderer, show_spinner)
    typer.echo(f"{result.summary}\n")
    for path in result.written:
        typer.echo(f"Wrote {path}")
    for path in result.removed:
        typer.echo(f"Removed {path}, which was from an earlier run")
    for notice in result.notices:
        typer.echo(format_diagnostic(notice), err=True)
    if not result.passed:
        raise typer.Exit(GATE_FAILED)


def check_report(
    report: Annotated[
        Path, typer.Argument(help="report.pdf, report.html or report.json.", metavar="REPORT")
    ],
    files: Annotated[
        list[str] | None,
        typer.Argument(
            help="Every data file and style sheet that it was made from, in any order.",
            metavar="FILE...",
            show_default=False,
        ),
    ] = None,
    templates: Annotated[
        Path | None,
        typer.Option(help="The templates that it was made with, if any.", metavar="DIR"),
    ] = None,
) -> None:
    """Check a report's inputs, numbers and pages against the data.

    \b
    Example:
      fourfold verify report.pdf predictions.csv

    The exit status is 0 if they match, 3 if they do not, and 2 for bad input.
    """
    verification = verify_report(report, files or [], templates)
    for line in verification.format_lines():
        typer.echo(replace_control_characters(line))
    if not verification.matches:
        raise typer.Exit(MISMATCH)
