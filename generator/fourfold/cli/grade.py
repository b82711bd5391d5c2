"""fourfold grade: grades, feedback and a class report from the responses to graded forms."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fourfold.cli.progress import show_progress_bar
from fourfold.cli.project import print_diagnostics_on_error
from fourfold.cli.worksheet import print_result
lazy from fourfold.grading.command import grade_responses
lazy from fourfold.grading.grades import parse_grade_scale
lazy from fourfold.inputs.options import InputOptions


def run_grade(
    forms: Annotated[
        Path, Argument(metavar="FORMS_DIRECTORY", help="Where the forms were written.")
    ],
    responses: Annotated[Path, Argument(help="The filled-in responses sheet, as CSV or xlsx.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="[default: FORMS_DIRECTORY/NAME-grades]")
    ] = None,
    scale: Annotated[
        str, Option(metavar="A=90,B=75,F=0", help="Each grade's lowest percentage.")
    ] = "",
    feedback: Annotated[bool, Option(help="Write a feedback PDF for each student.")] = True,
    project: Annotated[
        Path | None, Option(metavar="DIR", help="Use this project's templates and catalogues.")
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="The encoding of a CSV file.")] = "utf-8",
) -> None:
    """Grade the responses to an exam, and diagnose each student's mistakes.

    \b
    Example:
      fourfold grade build/worksheets/exam responses.xlsx --out grades

    Enter answers as students wrote them, and points for what is marked by hand.
    Points in brackets, such as [1.5], replace any answer.
    """
    grade_scale, options = parse_grade_scale(scale), InputOptions(sheet=sheet, encoding=encoding)
    with print_diagnostics_on_error(Path()), show_progress_bar() as progress:
        result = grade_responses(
            forms, responses, out, grade_scale, options, feedback, project, progress
        )
    print_result(result, Path())
