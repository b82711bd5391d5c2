"""The command that writes a project's translation catalog."""

from typing import Annotated

import typer

from fourfold.cli.project import ProjectArgument, resolve_project_directory
from fourfold.formatting import format_count
lazy from fourfold.build.catalogs import update_project_catalog


def run_catalog(
    language: Annotated[
        str, typer.Argument(metavar="LANGUAGE", help="A tag, such as it or pt-BR.")
    ],
    project: ProjectArgument = None,
) -> None:
    """List Fourfold's own words in locales/LANGUAGE.po, to translate or reword.

    \b
    Example:
      fourfold catalog it my-course

    An existing file keeps its translations, and gains the messages that it lacks.
    """
    path, missing_count = update_project_catalog(resolve_project_directory(project), language)
    print(f"Wrote {path}, with {format_count(missing_count, 'message')} left to translate.")
