"""The inputs and results of rendering Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from fourfold.diagnostics import Diagnostic

MAX_CHARACTERS = 1_000_000


class LimitError(Exception):
    """The text exceeds a limit on size or nesting, at the source line number `line`."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line, self.message = line, message


@dataclass(frozen=True)
class OutlineEntry:
    """A heading outside callouts, tabs and embedded notes."""

    level: int
    id: str
    text: str
    html: str  # has no links or ids, so it can go inside a link
    line: int


@dataclass(frozen=True)
class RenderedMarkdown:
    html: str
    text: str = ""  # for search: never holds a solution
    headings: tuple[OutlineEntry, ...] = ()
    anchors: frozenset[str] = frozenset()
    problems: tuple[Diagnostic, ...] = ()  # without a file name


class TrustedHtml(NamedTuple):
    """HTML that is written to the output unchanged, with its text for search."""

    html: str
    text: str = ""


@dataclass(frozen=True)
class Note:
    """A page that another page embeds with `![[name]]`."""

    name: str  # canonical, so that a cycle is detected
    text: str  # without front matter
    resolver: LinkResolver  # resolves the note's own links for the page that embeds it
    embeds: Sequence[TrustedHtml] = ()
    solutions: bool = True  # if false, they are left out whatever page embeds it


class LinkResolver(Protocol):
    """Access to the project. A FourfoldError raised here is reported as a problem."""

    def resolve_link(self, path: str, anchor: str, line: int) -> str:
        """Return the address for `[text](path#anchor)` or `[[path#Heading]]` on `line`."""

    def resolve_image(self, path: str) -> str:
        """Return the address for `![alt](path)` or `![[path]]`."""

    def load_note(self, name: str) -> Note:
        """Return the note that `![[name]]` embeds."""
