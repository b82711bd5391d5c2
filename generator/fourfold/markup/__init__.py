"""Markdown in the dialects of Obsidian, GitHub and MkDocs. No other package knows its syntax.

1. comments.py removes comments.
2. block_parser.py parses the lines into the typed blocks of nodes.py, on markdown-it-py.
3. roles.py and leaks.py tell solutions from other blocks, and find those that would be exposed.
4. renderer.py turns blocks into elements, and spans.py finds the code, math and links in them.
5. inline.py has Python-Markdown parse emphasis and links, and elements.py has it write the HTML.

`course` cuts pages into exercises with steps 1 to 3, so it cannot disagree with the rendering.
"""

from fourfold.markup.model import MAX_CHARACTERS, LinkResolver, Note, RenderedMarkdown, TrustedHtml
from fourfold.markup.slugs import slugify
lazy from fourfold.markup.excerpt import prepare_excerpt
lazy from fourfold.markup.renderer import render_markdown

__all__ = [
    "MAX_CHARACTERS",
    "LinkResolver",
    "Note",
    "RenderedMarkdown",
    "TrustedHtml",
    "prepare_excerpt",
    "render_markdown",
    "slugify",
]
