"""Markdown that is to become part of another Markdown document."""

import re

from fourfold.markup.block_parser import parse_document
from fourfold.markup.nodes import Heading

_WIKILINK_IMAGE = re.compile(r"!\[\[([^|\]\n]+)[^\]\n]*\]\]")


def prepare_excerpt(text: str, heading_shift: int) -> str:
    """Return `text` without comments, with lower headings, and with an open block closed."""
    document = parse_document(text)
    lines = list(document.lines)
    for block in reversed(document.blocks):
        if isinstance(block, Heading):
            marks = "#" * min(6, block.level + heading_shift)
            lines[block.start : block.end] = [f"{marks} {' '.join(block.text.split())}"]
        elif block.missing_closer:
            lines.insert(block.end, block.missing_closer)
    return _WIKILINK_IMAGE.sub(r"![](<\1>)", "\n".join(lines)).strip("\n")
