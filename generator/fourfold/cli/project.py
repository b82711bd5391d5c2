"""The commands that work on a project: build, check, init and serve."""

import shlex
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from textwrap import shorten
from typing import Annotated

import typer

from fourfold.cli.progress import show_progress_bar
from fourfold.errors import FourfoldError
from fourfold.formatting import format_count, format_list
lazy from fourfold.build.draw_check import PageDraws, check_draws
lazy from fourfold.build.pipeline import BuildResult, build_project, check_project
lazy from fourfold.build.preview import Preview
lazy from fourfold.build.preview_server import PreviewServer, watch_directory
lazy from fourfold.build.project import require_directory
lazy from fourfold.build.starter import create_project
lazy from fourfold.diagnostics import (
    Diagnostic,
    ProjectError,
    format_diagnostic,
    summarize_diagnostics,
)

EXIT_PROBLEMS_FOUND = 2
EXIT_GATE_FAILED = 3
MAX_CHECKED_VARIANTS = 2000
_LABEL_WIDTH = 44

ProjectArgument = Annotated[
    Path | None,
    typer.Argument(
        metavar="[PROJECT]",
        help="The project directory. Default: content/, or . if it contains fourfold.yaml.",
        show_default=False,
    ),
]
RedrawOption = Annotated[
    bool, typer.Option("--redraw", help="Discard existing graded forms, and draw them again.")
]


def run_build(
    project: ProjectArgument = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The output directory.")] = Path("build"),
    strict: Annotated[bool, typer.Option("--strict", help="Stop on warnings too.")] = False,
    redraw: RedrawOption = False,
) -> None:
    """Build a project's site, reports, worksheets and exports.

    \b
    Examples:
      fourfold build
      fourfold build my-course --out public --strict

    Only site/ in the output directory is meant for publishing.
    """
    directory = resolve_project_directory(project)
    with print_diagnostics_on_error(directory), show_progress_bar() as progress:
        result = build_project(directory, out, strict, progress, redraw)
    print_diagnostics(result.warnings, directory)
    for notice in result.notices:
        print(format_diagnostic(notice), file=sys.stderr)
    print(f"Built {_summarize_outputs(result)}. Open {out / 'index.html'}")
    if result.failed_gates:
        print(f"A gate failed in {format_list(result.failed_gates)}.", file=sys.stderr)
        raise typer.Exit(EXIT_GATE_FAILED)


def run_check(
    project: ProjectArgument = None,
    variants: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_CHECKED_VARIANTS,
            help="Also draw N sets of numbers, show each answer's range and flag degenerate draws.",
        ),
    ] = None,
) -> None:
    """List every problem in a project, with its file and line.

    \b
    Examples:
      fourfold check my-course
      fourfold check my-course --variants 200

    Nothing is written. The exit status is 2 if there is any error or warning.
    """
    directory = resolve_project_directory(project)
    with show_progress_bar() as progress:
        problems = check_project(directory, progress)
        can_draw = not any(problem.is_error for problem in problems)
        pages = check_draws(directory, variants, progress) if variants and can_draw else []
    for page in pages:
        _print_draws(page, directory)
        problems += page.problems
    print_diagnostics(problems, directory)
    print(f"Found {summarize_diagnostics(problems)}.")
    if problems:
        raise typer.Exit(EXIT_PROBLEMS_FOUND)


def _print_draws(page: PageDraws, directory: Path) -> None:
    """Print a heading for each exercise of `page`, and a row for each of its questions."""
    for summary in page.summaries:
        draws = format_count(summary.draw_count, "draw")
        print(f"{directory / page.path}:{summary.line}: {summary.title} ({draws})")
        for label, answers in summary.answers:
            print(f"  {shorten(label, _LABEL_WIDTH, placeholder=' …'):{_LABEL_WIDTH}}  {answers}")
        print(flush=True)


def run_init(
    directory: Annotated[
        Path, typer.Argument(metavar="DIR", help="The directory to create it in.")
    ],
) -> None:
    """Start a project: one lesson, one exercise page and one review.

    \b
    Example:
      fourfold init my-course
    """
    names = create_project(directory)
    print(f"Wrote {format_list(names)} in {directory}. Next:")
    print(f"  fourfold serve {shlex.quote(str(directory))}   to preview it as you write")
    print(f"  fourfold build {shlex.quote(str(directory))}   to write it all to build/")


def run_serve(
    project: ProjectArgument = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
) -> None:
    """Preview the site on this machine, reloading it as you save.

    \b
    Example:
      fourfold serve my-course --port 8080
    """
    directory = resolve_project_directory(project)
    require_directory(directory)
    with show_progress_bar() as progress:
        preview = Preview(directory, progress)
    with PreviewServer(preview, port) as server, suppress(KeyboardInterrupt):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        previous_problems = None
        for _ in watch_directory(directory):
            if previous_problems is None:
                print(f"Serving {server.url} (Ctrl-C stops it)", flush=True)
            preview.refresh()
            if (problems := preview.snapshot.problems) != previous_problems:
                print_diagnostics(problems, directory)
                if previous_problems and not problems:
                    print("No problems now.", flush=True)
            previous_problems = problems


def _summarize_outputs(result: BuildResult) -> str:
    """Return the counts of what was built, such as '2 pages, 1 export and 3 reports'."""
    documents = {tuple(listing.files[0].split("/")[:2]) for listing in result.listings}
    counts = Counter(sorted(directory.removesuffix("s") for directory, _ in documents))
    parts = [format_count(count, kind) for kind, count in counts.items()]
    return format_list([format_count(result.page_count, "page"), *parts])


def resolve_project_directory(argument: Path | None) -> Path:
    """Return `argument`, or else content/ or the working directory, whichever is a project."""
    if argument:
        return argument
    candidates = [
        candidate
        for candidate in (Path("content"), Path())
        if (candidate / "fourfold.yaml").is_file()
    ]
    if not (candidates or Path("content").is_dir()):
        raise FourfoldError(
            "there is no project here: no content/ directory and no fourfold.yaml.",
            "Name a directory of Markdown files, or start a project with: fourfold init DIR",
        )
    return candidates[0] if candidates else Path("content")


def print_diagnostics(problems: Iterable[Diagnostic], directory: Path) -> None:
    """Print `problems` to stderr, with their paths prefixed by the project `directory`."""
    for problem in problems:
        file = problem.file and str(directory / problem.file)
        print(format_diagnostic(replace(problem, file=file)), file=sys.stderr)


@contextmanager
def print_diagnostics_on_error(directory: Path) -> Iterator[None]:
    """Print the diagnostics of a ProjectError raised in the block, and re-raise it."""
    try:
        yield
    except ProjectError as error:
        print_diagnostics(error.problems, directory)
        raise
