"""Progress indicators, shown only when stderr is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress


def show_spinner(name: str) -> AbstractContextManager[object]:
    """Return a context manager that shows a spinner labelled `name` while its block runs."""
    if not sys.stderr.isatty():
        return nullcontext()
    return Console(stderr=True).status(f"{name}…", spinner="line")


@contextmanager
def show_progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """Yield a progress callback, or None if stderr is not a terminal.

    The bar has no refresh thread, so that workers can still be forked.
    """
    if not sys.stderr.isatty():
        yield None
        return
    bar = Progress(
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
    )
    with bar:
        task = bar.add_task("Reading", total=None)

        def update_bar(label: str, completed_count: int, total: int) -> None:
            redraw = completed_count % max(1, total // 40) == 0
            bar.update(
                task, description=label, completed=completed_count, total=total, refresh=redraw
            )

        yield update_bar
