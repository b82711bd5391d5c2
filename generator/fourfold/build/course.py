"""Loading and ordering of a project's pages."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from fourfold.build.project import FILE_LISTING, Project, normalize_name
from fourfold.course.model import Card, Exercise, Page, ReviewLookup, ReviewMatrix, Text
from fourfold.errors import FourfoldError, suggest_closest
from fourfold.render.site.navigation import format_directory_title
from fourfold.translation import get_catalog, gettext
lazy from fourfold.build.targets.reports import evaluate_project_review
lazy from fourfold.course.load import load_page
lazy from fourfold.markup import MAX_CHARACTERS
lazy from fourfold.markup.renderer import render_plain_title

_FRONT_PAGES = ("index", "readme")


def read_page(project: Project, path: str) -> Page:
    """Return the cached page at `path`, with its solutions. Check its `problems` first."""
    key = "page", path, get_catalog().is_untranslated
    return project.memoize_result(key, partial(read_page_uncached, project, path))


def read_page_uncached(project: Project, path: str) -> Page:
    """Return the page at `path` without caching it, so that a worker's memory stays small."""
    if len(text := project.read_text(path)) > MAX_CHARACTERS:
        cause = f"this page has over {MAX_CHARACTERS:,} characters."
        raise FourfoldError(cause, "Split it, or keep its images in files of their own.", path)
    with project.use_language():
        page = _strip_title_markup(load_page(path, text, create_review_lookup(project)))
    if is_front_page(path) and page.title.lower() in _FRONT_PAGES:  # it has no heading
        with project.use_language(page.language):
            title = format_directory_title(posixpath.dirname(path)) or gettext("Home")
        return replace(page, title=title)
    return page


def _strip_title_markup(page: Page) -> Page:
    """Return `page` without markup in titles, which menus, bookmarks and quizzes cannot show."""
    blocks = tuple(
        replace(block, title=render_plain_title(block.title))
        if isinstance(block, Exercise)
        else block
        for block in page.blocks
    )
    return replace(page, title=render_plain_title(page.title), blocks=blocks)


def create_review_lookup(project: Project) -> ReviewLookup:
    """Return a cached function from a review's name to its headline matrix."""
    return lambda name: project.memoize_result(
        ("matrix", name), partial(_load_review_matrix, project, name)
    )


def _load_review_matrix(project: Project, name: str) -> ReviewMatrix:
    """Evaluate the review `name` and return its headline confusion matrix, as unweighted counts.

    Raise FourfoldError if there is no such review, or if it has no single matrix.
    """
    paths = {PurePosixPath(path).stem: path for path in project.reviews}
    project.add_dependency(FILE_LISTING)
    if name not in paths:
        fix = suggest_closest(name, paths) or f"Add reviews/{name}.yaml."
        raise FourfoldError(f"there is no review named '{name}'.", fix)
    report = evaluate_project_review(project, paths[name])
    unweighted = report.models[0].unweighted  # an exercise counts cases
    matrix = unweighted.matrix if unweighted else report.headline.matrix
    if matrix is None:
        raise FourfoldError(f"the review '{name}' has no single confusion matrix.")
    return ReviewMatrix(
        tuple(report.labels),
        None if report.positive is None else report.labels[report.positive],
        tuple(tuple(map(int, row)) for row in matrix),
    )


def get_page_outline(page: Page) -> Page:
    """Return `page` without its text: what is needed to list it and to choose its exercises."""
    blocks = [
        replace(block, variants=())
        if isinstance(block, Exercise)
        else Card(block.id, block.line, Text(""), Text(""))
        for block in page.blocks
        if not isinstance(block, Text)
    ]
    return replace(page, blocks=tuple(blocks), problems=(), source="")


def read_outline(project: Project, path: str) -> Page:
    """Return the outline of the page at `path`, with its problems."""
    return replace(get_page_outline(page := read_page(project, path)), problems=page.problems)


def is_front_page(path: str) -> bool:
    """Return whether `path` is a directory's index or README."""
    return PurePosixPath(path).stem.lower() in _FRONT_PAGES


def normalize_nav_entry(entry: str) -> str:
    """Return a page or directory path in the form that is compared with the `nav` setting."""
    return re.sub(
        r"\.(md|markdown)$", "", normalize_name(PurePosixPath(entry).as_posix().strip("/"))
    )


def sort_pages(pages: Iterable[Page], nav: Sequence[str]) -> list[Page]:
    """Sort each directory: its front page, the entries of `nav`, then by `order` and by name."""
    entries = [normalize_nav_entry(entry) for entry in nav]

    def get_nav_index(name: str) -> int:
        indexes = (i for i, entry in enumerate(entries) if f"{entry}/".startswith(f"{name}/"))
        return next(indexes, len(entries))

    def get_sort_key(page: Page) -> list[tuple[object, ...]]:
        parts = normalize_nav_entry(page.path).split("/")
        keys: list[tuple[object, ...]] = []
        for depth, part in enumerate(parts, 1):
            is_file = depth == len(parts)
            order = page.order if is_file and page.order is not None else float("inf")
            is_front = is_file and is_front_page(page.path)
            keys.append(
                (
                    not is_front,
                    get_nav_index("/".join(parts[:depth])),
                    order,
                    _get_natural_sort_key(part),
                    part,
                )
            )
        return keys

    return sorted(pages, key=get_sort_key)


def _get_natural_sort_key(name: str) -> list[str | int]:
    """Return a key by which week-2 sorts before week-10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]
