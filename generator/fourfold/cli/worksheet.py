"""fourfold worksheet: a sheet with its keys, or the graded forms of an exam."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fourfold.cli.progress import show_progress_bar
from fourfold.cli.project import (
    RedrawOption,
    print_diagnostics,
    print_diagnostics_on_error,
    resolve_project_directory,
)
from fourfold.diagnostics import format_diagnostic
from fourfold.errors import FourfoldError
lazy from fourfold.build.targets.standalone import CommandResult
lazy from fourfold.build.targets.worksheets.command import find_project_root, write_worksheet
lazy from fourfold.config.validation import load_yaml


def create_list_option(flag: str, metavar: str, description: str) -> object:
    """Return a repeatable option whose values may also be separated by commas."""
    return Option(flag, metavar=metavar, help=f"{description} Repeat it, or separate by commas.")


PagesOption = Annotated[
    list[str] | None, create_list_option("--page", "PAGE", "A page or a directory.")
]
ExercisesOption = Annotated[
    list[str] | None, create_list_option("--exercise", "ID", "An ID or PAGE#ID.")
]
LevelsOption = Annotated[
    list[str] | None, create_list_option("--level", "N", "A level from 1 to 5.")
]
TagsOption = Annotated[list[str] | None, create_list_option("--tag", "TAG", "A tag.")]
ShuffleOption = Annotated[
    bool | None, Option("--shuffle/--no-shuffle", help="Shuffle the choices. [default: shuffle]")
]


def split_commas(values: list[str] | None) -> list[str] | None:
    """Return `values` with each comma-separated item as its own."""
    return values and [part.strip() for value in values for part in value.split(",")]


def _parse_pool(text: str) -> object:
    """Return the settings in `text`, a YAML flow mapping whose braces are optional."""
    data, lines = load_yaml(text if text.lstrip().startswith("{") else f"{{{text}}}", "--pool")
    for key in (path[0] for path in lines if len(path) == 1 and path[0] not in data):
        fix = "Put a colon and a space after each key, and a list in brackets: 'tags: [z, t]'."
        raise FourfoldError(f"'{key}' has no value.", fix, "--pool")
    return data


def worksheet(
    project: Annotated[
        Path | None, Argument(help="The project's directory, as for build, or one of its pages.")
    ] = None,
    name: Annotated[
        str | None,
        Option(help="A worksheet in fourfold.yaml to start from, or a name for the files."),
    ] = None,
    pages: PagesOption = None,
    exercises: ExercisesOption = None,
    levels: LevelsOption = None,
    tags: TagsOption = None,
    pools: Annotated[
        list[str] | None,
        Option(
            "--pool",
            metavar="KEYS",
            help="Exercises to draw from, such as 'tags: z, draw: 2'. Repeat it for more pools.",
        ),
    ] = None,
    title: Annotated[str | None, Option(help="Printed at the top of the sheet.")] = None,
    instructions: Annotated[str | None, Option(help="Markdown, printed under the title.")] = None,
    hints: Annotated[bool | None, Option("--hints/--no-hints", help="Print the hints.")] = None,
    paper: Annotated[str | None, Option(metavar="a4|letter", help="The paper size.")] = None,
    forms: Annotated[
        int | None, Option(metavar="N", help="Make N graded forms, each with its own numbers.")
    ] = None,
    seed: Annotated[
        str | None,
        Option(help="Any text. The same seed always gives the same forms. [default: a random one]"),
    ] = None,
    shuffle: ShuffleOption = None,
    shuffle_exercises: Annotated[
        bool | None,
        Option(
            "--shuffle-exercises/--no-shuffle-exercises",
            help="Give each form its own order of exercises.",
        ),
    ] = None,
    roster: Annotated[
        Path | None,
        Option(metavar="FILE", help="A class list as CSV or xlsx, for a named copy per student."),
    ] = None,
    redraw: RedrawOption = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="[default: build/worksheets/on-request/NAME]"),
    ] = None,
) -> None:
    """Make a worksheet with its answer keys, or the forms of an exam.

    \b
    Examples:
      fourfold worksheet --level 2 --paper letter
      fourfold worksheet my-course/week-3.md --hints
      fourfold worksheet --name exam --forms 30 --seed spring
      fourfold worksheet --pool 'tags: exam, draw: 3' --roster class.csv

    Files with "key" in their names hold the answers.
    """
    arguments = {
        "name": name,
        "pages": split_commas(pages),
        "exercises": split_commas(exercises),
        "levels": split_commas(levels),
        "tags": split_commas(tags),
        "title": title,
        "instructions": instructions,
        "hints": hints,
        "paper": paper,
        "forms": forms,
        "seed": seed,
        "shuffle": shuffle,
        "pools": [_parse_pool(pool) for pool in pools] if pools else None,
        "shuffle_exercises": shuffle_exercises,
    }
    options = {key: value for key, value in arguments.items() if value is not None}
    source = resolve_project_directory(project)
    with (
        print_diagnostics_on_error(project_directory := find_project_root(source)),
        show_progress_bar() as progress,
    ):
        result = write_worksheet(source, options, out, progress, redraw, roster)
    print_result(result, project_directory)


def print_result(result: CommandResult, project_directory: Path) -> None:
    """Print the diagnostics of `result`, and then its documents with their paths."""
    print_diagnostics(result.warnings, project_directory)
    for notice in result.notices:
        print(format_diagnostic(notice), file=sys.stderr)
    for listing in result.listings:
        print(f"{listing.title}. {listing.note}" if listing.note else listing.title)
        for name in listing.files:
            print(f"  {result.output_directory / name}")
