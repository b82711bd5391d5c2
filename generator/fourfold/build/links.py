"""Resolution of a page's links, images and embedded notes to files of the project."""

import mimetypes
import posixpath
from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from fourfold.build.course import is_front_page, read_page
from fourfold.build.discovery import is_markdown, is_page, is_reserved
from fourfold.build.project import PathIndex, Project, normalize_name
from fourfold.build.settings import SETTINGS_FILE
from fourfold.course.model import Page
from fourfold.errors import FourfoldError, suggest_closest
from fourfold.render.links import LinkReference

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".bmp", ".ico")
_NOTE_SUFFIXES = (".md", ".markdown", "")
_PAGE_SUFFIXES = (*_NOTE_SUFFIXES, "/index.md", "/README.md")


def find_asset(project: Project, target: str, near: str = "") -> str:
    """Return the file that `target` names on the page `near`. Raises if it is not publishable."""
    name = project.find_file(target, near)
    if name is None:
        names = (posixpath.basename(file) for file in project.files if file[-3:] == target[-3:])
        fix = suggest_closest(posixpath.basename(target), names)
        raise FourfoldError(f"'{target}' is not in the project.", fix)
    # The target of a symbolic link has to be publishable too.
    real_name = (project.root / name).resolve().relative_to(project.root).as_posix()
    if any(
        is_markdown(path) or is_reserved(path) or path == SETTINGS_FILE
        for path in (name, real_name)
    ):
        fix = "Settings, reviews, templates and Markdown sources are never published."
        raise FourfoldError(f"'{target}' is not a published page or file.", fix)
    rosters = [
        project.find_file(item.roster) for item in project.settings.worksheets if item.roster
    ]
    if name in rosters or real_name in rosters:
        raise FourfoldError(
            f"'{target}' is a roster, which is never published.", "Remove the link."
        )
    return name


def find_image(project: Project, target: str, near: str = "") -> str:
    """Return `find_asset(project, target, near)`. Raises if that file is not an image."""
    name = find_asset(project, target, near)
    if not name.lower().endswith(_IMAGE_SUFFIXES):
        raise FourfoldError(f"'{target}' is not an image.", "Link to it without the ! in front.")
    return name


def find_note(project: Project, name: str, near: str) -> Page:
    """Return the note that `![[name]]` embeds on the page `near`. Raises if it is hidden."""
    path = project.find_file(name, near, _NOTE_SUFFIXES)
    if path is None or not is_markdown(path) or is_reserved(path):
        fix = suggest_closest(name, (PurePosixPath(page).stem for page in project.pages))
        raise FourfoldError(f"there is no note named '{name}'.", fix)
    note = read_page(project, path)
    if note.draft or note.exam_only:
        raise FourfoldError(f"'{name}' is a draft, private or exam-only, so it cannot be embedded.")
    if error := next((problem for problem in note.problems if problem.is_error), None):
        detail = "" if is_page(path) else f" Line {error.line}: {error.message}"
        raise FourfoldError(f"'{name}' has an error, so it cannot be embedded.{detail}")
    return note


@dataclass(frozen=True)
class StandaloneResolver:
    """The ResourceResolver of a single-file document, which holds its images as data: URLs."""

    project: Project
    resolve_link: Callable[[LinkReference], str]

    def resolve_image(self, path: str, near: str) -> str:
        name = find_image(self.project, path, near)
        media_type = (
            mimetypes.guess_type(name)[0] or f"image/{PurePosixPath(name).suffix[1:].lower()}"
        )
        return f"data:{media_type};base64,{b64encode(self.project.read_bytes(name)).decode()}"

    def load_note(self, name: str, near: str) -> Page:
        return find_note(self.project, name, near)


class PageFinder:
    """Finds the page that a link names: by its path, else by an alias, else by its title."""

    def __init__(self, pages: Iterable[Page]) -> None:
        self._pages = {page.path: page for page in pages}
        self._paths = PathIndex(self._pages)
        self._pages_by_name = {
            normalize_name(page.title): page for page in self._pages.values()
        } | {normalize_name(alias): page for page in self._pages.values() for alias in page.aliases}

    def find(self, reference: LinkReference) -> Page | None:
        """Return the page that `reference` leads to, or None."""
        target, near = reference.target, reference.near
        if not target:
            return self._pages.get(near) or self._pages.get(reference.page)
        stem = target.removesuffix(".html").rstrip("/")
        path = self._paths.find(stem, near, _PAGE_SUFFIXES)
        return (
            self._pages[path] if path else self._pages_by_name.get(normalize_name(target.strip()))
        )

    def suggest_page(self, target: str) -> str:
        """Return a sentence that names the page closest to `target`, or an empty string."""
        stems = (PurePosixPath(path).stem for path in self._pages if not is_front_page(path))
        return suggest_closest(PurePosixPath(target).stem, stems)
