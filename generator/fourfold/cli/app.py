"""The commands. Their modules import lazily, so that --help is quick."""

from typing import Annotated

import typer

from fourfold.cli import catalog, export, grade, inspect, project, report, worksheet
from fourfold.cli.options import ReviewCommand
from fourfold.version import VERSION

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(is_requested: bool) -> None:
    """Print the version and exit, if `is_requested`."""
    if is_requested:
        typer.echo(f"Fourfold {VERSION}")
        raise typer.Exit


@app.callback()
def _handle_global_options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Evaluation reports from classifier outputs; a site and worksheets from exercises.

    \b
    Examples:
      fourfold report predictions.csv
      fourfold init my-course
      fourfold serve my-course
      fourfold worksheet my-course --forms 30 --seed spring

    Each command has a --help of its own.
    """


app.command("report", cls=ReviewCommand)(report.write_report)
app.command("inspect", cls=ReviewCommand)(inspect.inspect_input)
app.command("verify")(report.check_report)
app.command("init")(project.run_init)
app.command("serve")(project.run_serve)
app.command("check")(project.run_check)
app.command("build")(project.run_build)
app.command()(worksheet.worksheet)
app.command("grade")(grade.run_grade)
app.command()(export.export)
app.command("catalog")(catalog.run_catalog)
