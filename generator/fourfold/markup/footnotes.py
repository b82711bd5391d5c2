"""Footnotes, numbered in order of first use. One that nothing refers to is not published."""

from collections import deque
from collections.abc import Callable
from html import escape
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from fourfold.markup.context import RenderContext, Source
from fourfold.markup.elements import FootnoteMark, RawHtml, unwrap_paragraphs
from fourfold.markup.nodes import Block, Paragraph, normalize_label
from fourfold.translation import gettext

type BlockAppender = Callable[[Element, Source, list[Block]], None]


class _Footnote(NamedTuple):
    number: int
    id: str
    first_mark_id: str
    source: Source
    blocks: list[Block]


class Footnotes:
    """The footnotes of one rendering. `pending` holds those that are used but not yet written."""

    def __init__(self, context: RenderContext) -> None:
        self._context = context
        self._used: dict[Block, _Footnote] = {}
        self.pending: deque[_Footnote] = deque()

    def create_mark(
        self, source: Source, line_index: int, label: str, text: str | None
    ) -> FootnoteMark | None:
        """Return the mark for `[^label]` or `^[text]`, or report an undefined `label`."""
        definition: Block | None = source.document.footnotes.get(normalize_label(label))
        if text:
            paragraph = Paragraph(line_index, line_index + 1, text)
            definition = Block(line_index, line_index + 1, children=[paragraph])
        if definition is None:
            message = f"the footnote [^{label}] has no text. Add a line '[^{label}]: …'."
            source.report(line_index, message)
            return None
        footnote = self._used.get(definition)
        number = footnote.number if footnote else len(self._used) + 1
        mark_id = self._context.create_id(f"fnref-{number}")
        if not footnote:
            footnote_id = self._context.create_id(f"fn-{number}")
            footnote = _Footnote(number, footnote_id, mark_id, source, definition.children)
            self._used[definition] = footnote
            self.pending.append(footnote)
        return FootnoteMark(
            f'<sup class="footnote-mark"><a id="{escape(mark_id)}" role="doc-noteref"'
            f' href="#{escape(footnote.id)}">[{number}]</a></sup>'
        )

    def append_pending(self, parent: Element, append_blocks: BlockAppender) -> None:
        """Append a list of the pending footnotes to `parent`, if there are any."""
        if not self.pending:
            return
        footnote_list = SubElement(parent, "ol", {"class": "footnotes"})
        while self.pending:
            number, footnote_id, first_mark_id, source, blocks = self.pending.popleft()
            item = SubElement(footnote_list, "li", id=footnote_id, value=str(number))
            # WeasyPrint reads only the style.
            item.set("style", f"counter-set:list-item {number};counter-increment:list-item 0")
            append_blocks(item, source, blocks)
            if len(item) == 1:
                unwrap_paragraphs(item)
            label = gettext("Back to mark {number}", number=number)
            item.append(
                RawHtml(
                    f' <a class="footnote-back" href="#{escape(first_mark_id)}"'
                    f' role="doc-backlink" aria-label="{escape(label)}">↑</a>'
                )
            )
