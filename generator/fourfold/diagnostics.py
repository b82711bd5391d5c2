"""The diagnostic type. Diagnostics are collected, not raised, so that one run lists them all."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Literal

from fourfold.errors import FourfoldError
from fourfold.formatting import format_count

# An error stops the build: it could give a wrong answer or expose a solution.
# A warning stops it only with --strict.
# A note never does: it describes the machine (no Pango, a missing font), not the sources.
type Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Diagnostic:
    """A message about `line` of `file`. `file` is "" and `line` is 0 when unknown."""

    file: str
    line: int
    message: str
    severity: Severity = "error"

    @property
    def is_error(self) -> bool:
        return self.severity == "error"


class ProjectError(FourfoldError):
    """The diagnostics in `problems` prevent a project from being built."""

    def __init__(self, problems: Iterable[Diagnostic], fix: str = "") -> None:
        self.problems = sort_diagnostics(problems)
        super().__init__(f"{summarize_diagnostics(self.problems)}, so nothing was written.", fix)


@dataclass
class DiagnosticCollector:
    """Accumulates the diagnostics of one `file`."""

    file: str
    diagnostics: list[Diagnostic] = field(default_factory=list)
    error_count: int = 0
    exceptions: list[FourfoldError] = field(default_factory=list)  # from `add_exception`

    def add(self, line: int, message: str, severity: Severity = "error") -> None:
        """Record `message` at `line`."""
        self.diagnostics.append(Diagnostic(self.file, line, message, severity))
        self.error_count += severity == "error"

    def add_exception(self, line: int, error: FourfoldError, severity: Severity = "error") -> None:
        """Record `error` and its `others`, at `line` unless they name a line of this file."""
        own_line = error.line if error.file in (None, self.file) else None
        cause = error.cause if own_line or not error.file else f"{error.file}: {error.cause}"
        self.add(own_line or line, " ".join(f"{cause} {error.fix}".split()), severity)
        self.exceptions.append(error)
        for other in error.others:
            self.add_exception(line, other, severity)

    def catch_errors(self, line: int) -> _ErrorCatcher:
        """Return a context manager that suppresses a FourfoldError and records it at `line`."""
        return _ErrorCatcher(self, line)

    def get_sorted(self) -> tuple[Diagnostic, ...]:
        """Return the distinct diagnostics in line order."""
        return sort_diagnostics(self.diagnostics)


@dataclass
class _ErrorCatcher:
    """A class because it is entered once per expression, where `contextmanager` is slower."""

    collector: DiagnosticCollector
    line: int

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> bool:
        if isinstance(error, FourfoldError):
            self.collector.add_exception(self.line, error)
        return isinstance(error, FourfoldError)


def create_note(message: str) -> Diagnostic:
    """Return a diagnostic of severity "note" that has no location."""
    return Diagnostic("", 0, message, "note")


def convert_error(
    error: FourfoldError, default_file: str = "", root: Path | None = None
) -> Diagnostic:
    """Return `error` as a diagnostic, located in `default_file` if it names no file.

    A path under `root` is made relative to `root`.
    """
    file = error.file or default_file
    if root and Path(file).is_relative_to(root):
        file = Path(file).relative_to(root).as_posix()
    return Diagnostic(file, error.line or 0, f"{error.cause}\n{error.fix}".strip())


def convert_errors(
    error: FourfoldError, default_file: str = "", root: Path | None = None
) -> list[Diagnostic]:
    """Apply `convert_error` to `error` and to each of `error.others`."""
    return [convert_error(item, default_file, root) for item in (error, *error.others)]


def sort_diagnostics(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Return the distinct `diagnostics`, ordered by file and line."""
    return tuple(sorted(dict.fromkeys(diagnostics), key=lambda item: (item.file, item.line)))


def summarize_diagnostics(diagnostics: Iterable[Diagnostic]) -> str:
    """Return the error and warning counts as text, such as '2 errors and 1 warning'."""
    counts = Counter[str](diagnostic.severity for diagnostic in diagnostics)
    parts = [format_count(counts[kind], kind) for kind in ("error", "warning") if counts[kind]]
    return " and ".join(parts) or "no problems"


def format_diagnostic(diagnostic: Diagnostic) -> str:
    """Return 'file:line: severity: message', the format that editors and CI logs link."""
    location = f"{diagnostic.file}:{diagnostic.line}" if diagnostic.line else diagnostic.file
    message = diagnostic.message.replace("\n", "\n    ")
    return ": ".join(filter(None, (location, diagnostic.severity, message)))
