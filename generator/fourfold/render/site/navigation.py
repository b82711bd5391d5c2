"""The site's pages as a directory tree, and the relative URLs between them.

Templates read the attributes of `SitePage` and `Section`, so their names are stable.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from urllib.parse import quote

from fourfold.formatting import capitalize_first

type NavigationNode = Section | SitePage


@dataclass(frozen=True)
class SitePage:
    """A page's metadata, as menus and links show it."""

    path: str  # relative to site/, such as 'lessons/roc.html'
    title: str
    description: str = ""
    exercises: int = 0  # the number of published exercises
    source: str = ""  # distinguishes two pages with one `path`, so that the collision is reported
    language: str = ""  # "" for a generated page, which is in the project's language

    @cached_property
    def url(self) -> str:
        """The percent-encoded `path`."""
        return quote(self.path)

    @property
    def folder(self) -> str:
        """The directory part of `path`; "" at the site's root."""
        return self.path.rpartition("/")[0]


@dataclass(frozen=True)
class Section:
    """A directory of pages in the menu."""

    folder: str
    children: tuple[NavigationNode, ...]

    @property
    def title(self) -> str:
        """The display name of the directory."""
        return format_directory_title(self.folder)

    def holds(self, directory: str) -> bool:
        """Return whether `directory` is this section's directory or one below it."""
        return f"{directory}/".startswith(f"{self.folder}/")


def format_directory_title(directory: str) -> str:
    """Return the display name of `directory`: '02-worked_examples' gives 'Worked examples'."""
    name = re.sub(r"^\d{1,3}[-_. ]+(?=\D)", "", directory.rpartition("/")[2])
    return capitalize_first(re.sub(r"[-_]+", " ", name).strip())


def build_navigation_tree(pages: Sequence[SitePage], depth: int = 0) -> tuple[NavigationNode, ...]:
    """Nest `pages`, which are in reading order, by their directories below `depth`."""

    def get_subdirectory(page: SitePage) -> str:
        parts = page.path.split("/")
        return "/".join(parts[: depth + 1]) if len(parts) > depth + 1 else ""

    nodes: list[NavigationNode] = []
    for directory, group in groupby(pages, get_subdirectory):
        if directory:
            nodes.append(Section(directory, build_navigation_tree(list(group), depth + 1)))
        else:
            nodes += group
    return tuple(nodes)


def get_root_url(page_path: str) -> str:
    """Return the relative URL of the site's root from the page at `page_path`."""
    return "../" * page_path.count("/")


def get_relative_url(page_path: str, target_path: str, anchor: str = "") -> str:
    """Return the URL of `anchor` in `target_path`, relative to the page at `page_path`."""
    fragment = f"#{quote(anchor)}" if anchor else ""
    if anchor and page_path == target_path:
        return fragment
    return get_root_url(page_path) + quote(target_path) + fragment
