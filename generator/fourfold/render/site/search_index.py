"""The search index: each page's sections, the terms that they define, and the metrics' aliases."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from html import unescape
from typing import NamedTuple

from markupsafe import escape

from fourfold.markup import RenderedMarkdown
from fourfold.metrics.definitions import METRICS
from fourfold.render.site.navigation import SitePage
from fourfold.render.site.theme import SIGNATURE_COMMENT, STATIC_DIRECTORY

_TEXT_AFTER_HEADING = re.compile(r"$| [^a-z]")
# A definition list's term or a two-column row's first cell, followed by prose and not by a number.
_DEFINED_TERM = re.compile(
    r"(?:<dt>(?=[^<]*</dt>\s*<dd>\s*(?:<p>)?[^\W\d])"
    r"|<tr>\s*<td[^>]*>(?=[^<]*</td>\s*<td[^>]*>[^\W\d](?:(?!<td|</tr).)*</tr>))"
    r"([^\W\d][^<]{1,60})<",
    re.DOTALL,
)
_BOLD_TERM = re.compile(r"<strong>([^\W\d][^<]{1,60})</strong>")


class SearchSection(NamedTuple):
    """The unit of a search result. It holds no hint or solution."""

    id: str  # its anchor; "" for the top of the page
    heading: str
    text: str
    defined_terms: tuple[str, ...] = ()
    bold_terms: tuple[str, ...] = ()  # weaker evidence of a definition


def split_sections(prose: RenderedMarkdown, previous: SearchSection) -> Iterator[SearchSection]:
    """Split `prose` at its headings. The first result is `previous` plus the text before them."""
    text_start = html_start = 0
    section = previous
    for heading in prose.headings:
        text_end = _find_heading_offset(prose.text, heading.text, text_start)
        html_end = max(prose.html.find(f' id="{escape(heading.id)}"', html_start), html_start)
        text, html = prose.text[text_start:text_end], prose.html[html_start:html_end]
        yield _extend_section(section, text, html)
        section = SearchSection(heading.id, heading.text, "")
        text_start, html_start = text_end + len(heading.text), html_end
    yield _extend_section(section, prose.text[text_start:], prose.html[html_start:])


def serialize_sections(sections: Iterable[SearchSection]) -> str:
    """Return `sections` as a JSON array of arrays, omitting the term lists if both are empty."""
    rows = [
        (anchor, heading, " ".join(text.split()), *(term_lists if any(term_lists) else ()))
        for anchor, heading, text, *term_lists in sections
    ]
    return json.dumps(rows, ensure_ascii=False, separators=(",", ":"))


def build_search_index(sections_by_page: Mapping[SitePage, str]) -> tuple[str, bytes]:
    """Return the path and content of the index, given each page's serialized sections.

    The index is a script, because a page opened from file:// cannot fetch JSON.
    """
    rows = ",\n".join(
        f"[{json.dumps(page.url)},{json.dumps(page.title)},{sections}]"
        for page, sections in sections_by_page.items()
    )
    aliases = [(metric.name, *metric.aliases) for metric in METRICS.values() if metric.aliases]
    script = (
        f"window.fourfoldIndex = [\n{rows}\n];\n"
        f"window.fourfoldAliases = {json.dumps(aliases)};\n{SIGNATURE_COMMENT}"
    )
    return f"{STATIC_DIRECTORY}/search-index.js", script.encode()


def _extend_section(section: SearchSection, text: str, html: str) -> SearchSection:
    """Return `section` with `text` appended, and with the terms that its `html` marks up."""

    def find_terms(pattern: re.Pattern[str]) -> list[str]:
        # `html` includes solutions, so only the terms that occur in `text` are kept.
        terms = dict.fromkeys(map(unescape, pattern.findall(html)))
        return [term for term in terms if term in text]

    return section._replace(
        text=f"{section.text} {text}",
        defined_terms=(*section.defined_terms, *find_terms(_DEFINED_TERM)),
        bold_terms=(*section.bold_terms, *find_terms(_BOLD_TERM)),
    )


def _find_heading_offset(text: str, heading: str, start: int) -> int:
    """Return the first offset of `heading` in `text[start:]` that does not continue a sentence."""
    first_offset = offset = text.find(heading, start)
    while offset >= 0:
        if _TEXT_AFTER_HEADING.match(text, offset + len(heading)):
            return offset
        offset = text.find(heading, offset + 1)
    return max(first_offset, start)
