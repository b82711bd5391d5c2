"""A project's files, read through one object that records each job's dependencies."""

import hashlib
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from fourfold import output_writer
from fourfold.build.discovery import (
    TEMPLATES_DIRECTORY,
    discover_files,
    is_catalog,
    is_page,
    is_review,
)
from fourfold.build.settings import SETTINGS_FILE, parse_project_settings
from fourfold.errors import FourfoldError
from fourfold.translation import use_language
from fourfold.translation.catalog import LANGUAGE_TAG, CatalogFile, load_catalog
lazy from fourfold.translation.message_template import check_message_ids

type Dependencies = dict[str, str]  # the digest of each file that was read, by path

MAX_TEXT_BYTES = 10_000_000
FILE_LISTING = ""  # the key in `Dependencies` for the list of all paths
_MISNAMED_SETTINGS = re.compile(r"fourfold(\.ya?ml)+(\.txt)?", re.IGNORECASE)


class PathIndex:
    """Resolves link targets to paths as Markdown editors do, ignoring letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self._paths_by_basename: dict[str, list[str]] = defaultdict(list)
        for name in sorted(names, key=lambda name: (name.count("/"), name)):
            self._paths_by_basename[normalize_name(posixpath.basename(name))].append(name)

    def find(self, target: str, referrer: str = "", suffixes: Sequence[str] = ("",)) -> str | None:
        """Return the path that `target` plus one of `suffixes` names on the page `referrer`.

        Tries it relative to `referrer`, then to the root, then as the end of any path.
        """
        candidates = [target.strip().replace("\\", "/") + ending for ending in suffixes]
        for base_directory in (posixpath.dirname(referrer), ""):
            for candidate in candidates:
                expected = posixpath.normpath(posixpath.join(base_directory, candidate)).lstrip("/")
                matches = [
                    name
                    for name in self._get_paths_with_basename(expected)
                    if normalize_name(name) == normalize_name(expected)
                ]
                if matches:
                    return expected if expected in matches else matches[0]
        for candidate in candidates:
            for name in self._get_paths_with_basename(candidate):
                if normalize_name(name).endswith(normalize_name(f"/{candidate}")):
                    return name
        return None

    def _get_paths_with_basename(self, path: str) -> list[str]:
        """Return the indexed paths whose last component is that of `path`, shallowest first."""
        return self._paths_by_basename.get(normalize_name(posixpath.basename(path)), [])


def normalize_name(name: str) -> str:
    """Return `name` in NFC and case-folded, for comparing file names across platforms."""
    return unicodedata.normalize("NFC", name).casefold()


def require_directory(directory: Path) -> None:
    """Raise FourfoldError unless `directory` is an existing directory."""
    if not directory.is_dir():
        cause = "this is not a directory." if directory.exists() else "there is no such directory."
        fix = "Name a project directory, or start a project with: fourfold init DIR"
        raise FourfoldError(cause, fix, str(directory))


def _has_settings_file(names: Sequence[str]) -> bool:
    """Return whether `names` has the settings file. Raise if it has a misspelling of it."""
    if SETTINGS_FILE in names:
        return True
    for name in filter(_MISNAMED_SETTINGS.fullmatch, names):
        fix = f"Rename it to {SETTINGS_FILE}, in lower case."
        raise FourfoldError("settings are not read from a file of this name.", fix, name)
    return False


class Project:
    """A snapshot of a project directory. A file's name is its POSIX path relative to `root`."""

    def __init__(self, directory: Path, output_directory: Path | None = None) -> None:
        require_directory(directory)
        self.root = directory.resolve()
        self.files, self.problems = discover_files(
            self.root, output_directory and output_directory.resolve()
        )
        self.pages = [name for name in self.files if is_page(name)]
        self.reviews = [name for name in self.files if is_review(name)]
        self.template_overrides = [
            name for name in self.files if name.startswith(f"{TEMPLATES_DIRECTORY}/")
        ]
        self._path_index = PathIndex(self.files)
        self._digests = {FILE_LISTING: output_writer.compute_digest("\0".join(self.files).encode())}
        self._active_trackers: list[Dependencies] = []
        self._memoized: dict[Hashable, tuple[Any, Dependencies]] = {}
        text = self.read_text(SETTINGS_FILE) if _has_settings_file(self.files) else ""
        self.settings, self.setting_lines = parse_project_settings(text)
        self.catalog_files = self._read_catalog_files()

    def _read_catalog_files(self) -> tuple[CatalogFile, ...]:
        """Return the project's PO files. Raise FourfoldError if one is invalid, used or not."""
        names = filter(is_catalog, self.files)
        files = tuple(CatalogFile(name, self.read_text(name)) for name in names)
        for file in files:
            if not LANGUAGE_TAG.fullmatch(file.language):
                fix = "Name it after its language, such as it.po or pt-BR.po."
                raise FourfoldError("this catalog's name is not a language tag.", fix, file.path)
            self.problems += check_message_ids(file, allow_unknown=bool(self.template_overrides))
            load_catalog(file.language, files)
        return files

    def use_language(self, language: str = "") -> AbstractContextManager[object]:
        """Activate the project's catalog for `language`, which defaults to the setting."""
        return use_language(language or self.settings.language, self.catalog_files)

    def __getstate__(self) -> dict[str, Any]:
        """Omit the memoized results from a spawned worker's copy: some hold closures."""
        return vars(self) | {"_memoized": {}}

    @property
    def template_directory(self) -> Path | None:
        """The directory of template overrides, or None if the project has none."""
        return self.root / TEMPLATES_DIRECTORY if self.template_overrides else None

    def find_file(
        self, target: str, referrer: str = "", suffixes: Sequence[str] = ("",)
    ) -> str | None:
        """Apply `PathIndex.find` to the project's files, and depend on the list of them."""
        self.add_dependency(FILE_LISTING)
        return self._path_index.find(target, referrer, suffixes)

    def read_bytes(self, name: str, max_bytes: int = -1) -> bytes:
        """Return up to `max_bytes` of the file `name`, and record it as a dependency."""
        try:
            with (self.root / name).open("rb") as file:
                content = file.read(max_bytes)
        except OSError as error:
            cause = f"this file cannot be read ({error.strerror})."
            raise FourfoldError(cause, "Check its permissions.", name) from None
        self._record_dependencies({name: output_writer.compute_digest(content)})
        return content

    def read_text(self, name: str) -> str:
        """Return the UTF-8 text of the file `name`, and record it as a dependency."""
        content = self.read_bytes(name, MAX_TEXT_BYTES + 1)
        if len(content) > MAX_TEXT_BYTES:
            cause = f"this file is over {MAX_TEXT_BYTES // 10**6} MB."
            raise FourfoldError(cause, "Split it, or keep its images in files of their own.", name)
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise FourfoldError(
                "this is not UTF-8 text.", "Save it as UTF-8.", name, line
            ) from None

    def add_dependency(self, name: str) -> None:
        """Record a dependency on the file `name`, which the caller will read by other means."""
        self._record_dependencies({name: self.get_digest(name)})

    def get_digest(self, name: str) -> str:
        """Return the SHA-256 of the file `name`, or "" if it cannot be read."""
        if name not in self._digests:
            try:
                with (self.root / name).open("rb") as file:
                    self._digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
            except OSError:
                self._digests[name] = ""
        return self._digests[name]

    def is_up_to_date(self, dependencies: Dependencies) -> bool:
        """Return whether every file in `dependencies` still has its recorded digest."""
        return all(self.get_digest(name) == digest for name, digest in dependencies.items())

    @contextmanager
    def track_dependencies(self) -> Iterator[Dependencies]:
        """Yield a dict that receives every dependency recorded inside the block."""
        self._active_trackers.append({})
        try:
            yield self._active_trackers[-1]
        finally:
            self._active_trackers.pop()

    def memoize_result[Value](self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return `compute()`, called once per `key`. Every caller inherits its dependencies."""
        if key not in self._memoized:
            with self.track_dependencies() as dependencies:
                self._memoized[key] = compute(), dependencies
        value: Value
        value, dependencies = self._memoized[key]
        self._record_dependencies(dependencies)
        return value

    def _record_dependencies(self, digests: Dependencies) -> None:
        """Add `digests` to every active `track_dependencies` block."""
        for dependencies in self._active_trackers:
            for name, digest in digests.items():
                dependencies.setdefault(name, digest)  # a file that changed midway must look stale
