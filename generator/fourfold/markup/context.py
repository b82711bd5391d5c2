"""The state of one rendering: its options, its ids, and the texts that it draws on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from fourfold.diagnostics import Severity
from fourfold.errors import FourfoldError
from fourfold.markup.math import MathMode
from fourfold.markup.model import LinkResolver, TrustedHtml
from fourfold.markup.nodes import Document


@dataclass(slots=True)
class RenderContext:
    """The options of `render_markdown`, and what it has produced so far."""

    math: MathMode
    id_prefix: str
    solutions: bool
    heading_shift: int
    unfolded: bool
    solution_elements: set[Element] = field(default_factory=set)  # left out of the search text
    ids: set[str] = field(default_factory=set)
    _collisions: Counter[str] | None = None

    def create_id(self, name: str) -> str:
        """Reserve and return an id for `name`, with a numeric suffix if it is taken."""
        element_id = base = self.id_prefix + name
        while element_id in self.ids:
            self._collisions = self._collisions or Counter()
            self._collisions[base] += 1
            element_id = f"{base}-{self._collisions[base]}"
        self.ids.add(element_id)
        return element_id


@dataclass(slots=True)
class Source:
    """A document being rendered: the page's own text, or a note that it embeds."""

    document: Document
    resolver: LinkResolver | None
    embeds: Sequence[TrustedHtml]
    note_names: tuple[str, ...] = ()  # the chain of embedded notes that leads here
    host: tuple[Source, int] | None = None  # the source and line index that embed this one

    def get_page_line(self, index: int) -> int:
        """Return the line number, in the page's own text, that line `index` is reported at."""
        if self.host:
            return self.host[0].get_page_line(self.host[1])
        return self.document.get_line_number(index)

    def report(self, index: int, message: str, severity: Severity = "warning") -> None:
        """Record a problem at line `index`, or at the line that embeds this source."""
        if self.host:
            host, host_index = self.host
            message = f"in the embedded note '{self.note_names[-1]}': {message}"
            host.report(host_index, message, severity)
        else:
            self.document.report(index, message, severity)

    def report_error(self, index: int, error: FourfoldError) -> None:
        """Record `error` as a warning at line `index`."""
        self.report(index, f"{error.cause} {error.fix}".strip())
