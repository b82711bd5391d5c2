"""The typed block nodes that the parser produces, and the document that holds them."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from fourfold.diagnostics import Diagnostic, Severity

type Role = Literal["statement", "hint", "solution"]


@dataclass(slots=True, eq=False)
class Block:
    """A node that covers `Document.lines[start:end]`."""

    start: int
    end: int
    _: KW_ONLY
    children: list[Block] = field(default_factory=list)
    id: str = ""  # from {#id} on a heading, or ^id on any other block
    mark: Role | None = None  # from {.statement}, {.hint} or {.solution}
    is_solution: bool = False  # its children are a solution
    follows_blank_line: bool = False
    missing_closer: str = ""  # the closing fence, delimiter or tag that was never found


@dataclass(slots=True, eq=False)
class Paragraph(Block):
    text: str


@dataclass(slots=True, eq=False)
class Heading(Block):
    level: int
    text: str
    is_setext: bool = False  # underlined with === or ---


@dataclass(slots=True, eq=False)
class ThematicBreak(Block):
    pass


@dataclass(slots=True, eq=False)
class CodeBlock(Block):
    code: str
    info: str = ""  # the text after the opening fence
    fence: str = ""  # empty for indented code and <pre>


@dataclass(slots=True, eq=False)
class MathBlock(Block):
    tex: str


@dataclass(slots=True, eq=False)
class Table(Block):
    alignments: list[str]
    header: list[str]
    rows: list[list[str]]  # row i is on line start + 2 + i


@dataclass(slots=True, eq=False)
class EmbedBlock(Block):
    """A grid or figure that the caller supplies as HTML."""

    index: int


@dataclass(slots=True, eq=False)
class Quote(Block):
    pass


@dataclass(slots=True, eq=False)
class Callout(Block):
    """A titled container: `> [!type]`, `!!! type`, a tab, or HTML such as <details>."""

    syntax: Literal["quote", "admonition", "tab", "html"]
    type: str
    title: str = ""  # " " asks for no title at all
    fold: str = ""  # "-" starts closed and "+" open
    tab_flags: str = ""  # "!" starts a new group and "+" selects the tab
    element: HtmlBlock | None = None  # the source of the "html" syntax
    quote_depth: int = 0  # the number of ">" markers in front of its body


@dataclass(slots=True, eq=False)
class ListBlock(Block):
    is_ordered: bool
    first_number: int


@dataclass(slots=True, eq=False)
class ListItem(Block):
    pass


@dataclass(slots=True, eq=False)
class HtmlBlock(Block):
    tag: str
    attributes: dict[str, str]
    # The (line index, column) after the opening tag, before the closing tag, and after that.
    content_start: tuple[int, int]
    content_end: tuple[int, int] = (0, 0)
    outer_end: tuple[int, int] = (0, 0)
    fills_lines: bool = False  # no other text shares its first or last line


@dataclass(slots=True, eq=False)
class FootnoteDefinition(Block):
    label: str  # normalized


@dataclass(slots=True, eq=False)
class LinkDefinition(Block):
    label: str  # normalized
    address: str
    title: str


@dataclass(slots=True, eq=False)
class Document:
    """A Markdown text without its comments."""

    lines: list[str]
    line_numbers: list[int]  # the number that each of `lines` has in the source
    comment_problems: list[Diagnostic] = field(default_factory=list)  # also in `problems`
    blocks: list[Block] = field(default_factory=list)
    footnotes: dict[str, FootnoteDefinition] = field(default_factory=dict)
    link_definitions: dict[str, LinkDefinition] = field(default_factory=dict)
    problems: list[Diagnostic] = field(default_factory=list)

    def get_line_number(self, index: int) -> int:
        """Return the source line number of `lines[index]`."""
        return self.line_numbers[min(index, len(self.lines) - 1)]

    def report(self, index: int, message: str, severity: Severity = "warning") -> None:
        """Record a problem at `lines[index]`."""
        self.problems.append(Diagnostic("", self.get_line_number(index), message, severity))


def walk_blocks(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield `blocks` and their descendants in source order."""
    for block in blocks:
        yield block
        if block.children:
            yield from walk_blocks(block.children)


def normalize_label(label: str) -> str:
    """Return the key under which a footnote or link definition is stored."""
    return " ".join(label.lower().split())
