"""Sections that the author writes in Markdown, in the `sections` option."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
lazy from xml.etree.ElementTree import Element

from markupsafe import Markup

from fourfold.diagnostics import Diagnostic
from fourfold.errors import FourfoldError
from fourfold.evaluation.report import Report
from fourfold.render.report.blocks import Html, Section
lazy from fourfold.markup import Note, render_markdown

_FIRST_HEADING_LEVEL = 3  # a section's own title is level 2


@dataclass(frozen=True)
class _ImageResolver:
    """A LinkResolver for text that has images, but no other pages."""

    get_image_url: Callable[[str], str]

    def resolve_image(self, path: str) -> str:
        return self.get_image_url(path)

    def resolve_link(self, path: str, anchor: str, line: int) -> str:
        if path:
            raise FourfoldError(f"'{path}' cannot be a link: a report has no other pages or files.")
        return f"#{anchor}"

    def load_note(self, name: str) -> Note:
        raise FourfoldError(f"'{name}' cannot be embedded: a report has no other pages.")


def list_image_paths(source: str) -> list[str]:
    """Return the path of each local image in the Markdown `source`."""
    paths = []

    def record_path(path: str) -> str:
        paths.append(path)
        return ""

    render_markdown(source, resolver=_ImageResolver(record_path), with_text=False)
    return paths


def build_sections(report: Report) -> tuple[list[Section], list[Diagnostic]]:
    """Return the authored sections and their warnings. Raise FourfoldError for invalid Markdown."""
    images = {asset.address: asset for asset in report.assets if asset.role == "image"}

    def get_image_url(path: str) -> str:
        if path not in images:
            raise FourfoldError(f"write the path '{path}' without escapes, or rename the file.")
        return images[path].data_url

    sections, warnings = [], []
    for index, (title, source) in enumerate(report.options.sections.items()):
        rendered = render_markdown(
            source,
            math="svg",
            resolver=_ImageResolver(get_image_url),
            id_prefix=f"text{index}-",
            unfolded=True,
            transform=partial(_make_accessible, title),
        )
        for diagnostic in rendered.problems:
            message = f"section '{title}', line {diagnostic.line}: {diagnostic.message}"
            if diagnostic.is_error:
                raise FourfoldError(message)
            warnings.append(Diagnostic("", 0, message, "warning"))
        markup = Markup('<div class="prose">{}</div>').format(Markup(rendered.html))
        sections.append(Section(title, [Html(markup)]))
    return sections, warnings


def _make_accessible(title: str, root: Element) -> None:
    """Renumber the headings under `root` to skip no level, and give each image alternative text."""
    open_levels: list[int] = []
    for element in root.iter():
        if match := re.fullmatch(r"h([1-6])", str(element.tag)):
            open_levels = [level for level in open_levels if level < int(match[1])]
            element.tag = f"h{min(6, _FIRST_HEADING_LEVEL + len(open_levels))}"
            open_levels.append(int(match[1]))
        elif element.tag == "img" and not element.get("alt"):
            element.set("alt", f"An image in the section {title}")
