"""fourfold export: quizzes for Moodle and Canvas, and a deck for Anki."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fourfold.cli.progress import show_progress_bar
from fourfold.cli.project import print_diagnostics_on_error, resolve_project_directory
from fourfold.cli.worksheet import (
    ExercisesOption,
    LevelsOption,
    PagesOption,
    ShuffleOption,
    TagsOption,
    create_list_option,
    print_result,
    split_commas,
)
lazy from fourfold.build.targets.exports.command import write_exports


def export(
    project: Annotated[
        Path | None, Argument(help="The project's directory. [default: content]")
    ] = None,
    formats: Annotated[
        list[str] | None, create_list_option("--format", "NAME", "moodle, canvas or anki.")
    ] = None,
    pages: PagesOption = None,
    exercises: ExercisesOption = None,
    levels: LevelsOption = None,
    tags: TagsOption = None,
    variants: Annotated[
        int | None, Option(metavar="N", help="Sets of numbers for each exercise. [default: 10]")
    ] = None,
    seed: Annotated[
        str | None, Option(help="Any text. The same seed always gives the same numbers.")
    ] = None,
    shuffle: ShuffleOption = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="[default: build/exports]")] = None,
) -> None:
    """Make quizzes for Moodle and Canvas, and a deck of recap cards for Anki.

    \b
    Examples:
      fourfold export
      fourfold export my-course --format moodle --level 2,3 --variants 30
      fourfold export --format canvas --page exam --seed spring

    Options go on top of `exports` in fourfold.yaml. The files hold the answers.
    """
    arguments = {
        "formats": split_commas(formats),
        "pages": split_commas(pages),
        "exercises": split_commas(exercises),
        "levels": split_commas(levels),
        "tags": split_commas(tags),
        "variants": variants,
        "seed": seed,
        "shuffle": shuffle,
    }
    options = {key: value for key, value in arguments.items() if value is not None}
    project_directory = resolve_project_directory(project)
    with print_diagnostics_on_error(project_directory), show_progress_bar() as progress:
        result = write_exports(project_directory, options, out, progress)
    print_result(result, project_directory)
