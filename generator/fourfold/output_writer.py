"""Writes an output directory as one transaction, and decides which files may be replaced.

The directory's manifest records the SHA-256 of each file written and the command that wrote it.
A file belongs to that command only while its content has the recorded hash; any other file is the
user's. Output directories nest (`build/exports` is in `build`), so every manifest above a file
counts.
"""

import hashlib
import json
import re
import shutil
import signal
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

lazy from filelock import FileLock

from fourfold.errors import FourfoldError
from fourfold.formatting import format_list
from fourfold.version import SIGNATURE

STATE_DIRECTORY = ".fourfold"
BACKUP_DIRECTORY = f"{STATE_DIRECTORY}/edited"
SITE_PREFIX = "site/"
_MANIFEST = f"{STATE_DIRECTORY}/manifest.json"
_V1_WORKSHEET_FILE = re.compile(
    r"(?:forms|keys)/(?P<form>.+)-\d+(?:(?:-worked)?-key)?\.\w+"
    r"|(?P<sheet>.+?)(?:(?:-worked)?-key(?:-seed)?)?\.\w+",
    re.DOTALL,
)


@dataclass(frozen=True)
class Owner:
    """The command that writes a set of files. Only that command prunes them."""

    command: str
    exclusive: bool = False  # no other command may replace the files: they may be in print


BUILD_OWNER = Owner("build")
REPORT_OWNER = Owner("report")
ERRORS_OWNER = Owner("report --errors")


def get_worksheet_owner(stem: str) -> Owner:
    """Return the owner of the files that `fourfold worksheet` writes for the worksheet `stem`."""
    return Owner(f"worksheet --name {stem}", exclusive=True)


def get_export_owner(has_options: bool) -> Owner:
    """Return the owner of `fourfold export`'s files, exclusive if a build would not repeat them."""
    return Owner("export", exclusive=has_options)


# For each relative POSIX path, the owner by digest. An interrupted run leaves two digests.
type Manifest = dict[str, dict[str, Owner]]


@dataclass(frozen=True)
class WriteResult:
    removed: list[str]  # the stale files that were pruned
    backed_up: list[str]  # the edited site files that were copied to BACKUP_DIRECTORY


def write_outputs(
    directory: Path,
    files: Mapping[str, bytes],
    owner: Owner,
    *,
    inputs: Iterable[Path] = (),
    prune: bool = True,
    forbidden: Collection[str] = (),
) -> WriteResult:
    """Write all of `files`, keyed by relative POSIX path, to `directory`, or change nothing.

    With `prune`, unedited files that `owner` wrote earlier and that are not in `files` are deleted.
    Raises FourfoldError if this would overwrite one of `inputs`, the user's file or another
    command's exclusive file, or if a file in `forbidden` would remain. Edited files of a built site
    are backed up instead, since tools post-process a site and a withdrawn page must leave it.
    """
    input_paths = {path.resolve() for path in inputs}
    check_inputs_not_overwritten(directory, files, input_paths)
    with _translate_os_errors(directory):
        (directory / STATE_DIRECTORY).mkdir(parents=True, exist_ok=True)
        with FileLock(directory / STATE_DIRECTORY / "lock"):
            manifest = read_manifest(directory)
            names_by_casefold = {name.casefold(): name for name in files}
            stale = [
                name
                for name, owners in manifest.items()
                if prune
                and name not in files
                and all(other.command == owner.command for other in owners.values())
                and (directory / name).resolve() not in input_paths
                and not _is_case_alias(directory, name, names_by_casefold)
            ]
            changes = _ChangeSet(directory, owner, manifest)
            changes.add_writes(files)
            changes.add_removals(stale)
            changes.check_absent([*forbidden, *filter(_is_site_file, stale)])
            written = {name: {compute_digest(content): owner} for name, content in files.items()}
            # Recorded first, so that whichever version a killed run leaves has an owner.
            interim = manifest | {name: manifest.get(name, {}) | written[name] for name in written}
            final = manifest | written
            for name in stale:
                del final[name]
            changes.commit(interim, final)
    return WriteResult(changes.removals, list(changes.backups))


def write_file_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content`, or leave it unchanged. Ownership is not checked."""
    with _translate_os_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_name(f".{path.name}.{threading.get_native_id()}")
        try:
            temporary_path.write_bytes(content)
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)


def check_inputs_not_overwritten(
    directory: Path, names: Iterable[str], inputs: Iterable[Path]
) -> None:
    """Raise FourfoldError if any of `names` in `directory` is one of `inputs`."""
    input_paths = {path.resolve() for path in inputs}
    for name in names if input_paths else ():
        if (directory / name).resolve() in input_paths:
            raise FourfoldError(
                "this is one of the inputs, and the output would overwrite it.",
                "Choose another output directory, or copy the input elsewhere first.",
                str(directory / name),
            )


def is_user_file(directory: Path, name: str) -> bool:
    """Return whether `name` is in `directory` with content that its manifest does not record."""
    with _translate_os_errors(path := directory / name):
        digests = read_manifest(directory).get(name, {})
        return path.is_file() and compute_digest(path.read_bytes()) not in digests


def check_outputs_replaceable(directory: Path, files: Mapping[str, bytes], owner: Owner) -> None:
    """Raise FourfoldError if `write_outputs` would refuse to replace any of `files`."""
    with _translate_os_errors(directory):
        _ChangeSet(directory, owner, read_manifest(directory)).add_writes(files)


def compute_digest(content: bytes) -> str:
    """Return the SHA-256 of `content` in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def read_manifest(directory: Path) -> Manifest:
    """Return the manifest of the output `directory`, or {} if it is missing or corrupt."""
    try:
        entries = json.loads((directory / _MANIFEST).read_bytes())
        return {
            name: (
                dict.fromkeys(entry, _infer_v1_owner(name, entries))
                if isinstance(entry, list)
                else {digest: Owner(**fields) for digest, fields in entry.items()}
            )
            for name, entry in entries.items()
            if ".." not in name.split("/")
        }
    except OSError, ValueError, TypeError, AttributeError:
        return {}


def _infer_v1_owner(name: str, names: Collection[str]) -> Owner:
    """Return the owner of `name` in a 0.1 manifest of `names`, which recorded no commands."""
    if name.startswith((SITE_PREFIX, "reports/", "worksheets/", "exports/")) or (
        name == "index.html" and "index-key.html" not in names
    ):
        return BUILD_OWNER
    if name.startswith("report.") and "report.json" in names:
        return REPORT_OWNER
    if name in ("moodle.xml", "canvas.zip", "anki.apkg"):
        return get_export_owner(has_options=True)
    match = _V1_WORKSHEET_FILE.fullmatch(name)
    return get_worksheet_owner(match["form"] or match["sheet"] if match else name)


def _write_manifest(directory: Path, manifest: Manifest) -> None:
    """Replace the manifest of `directory` atomically."""
    text = json.dumps(manifest, default=vars, sort_keys=True)
    write_file_atomically(directory / _MANIFEST, text.encode())


def _is_case_alias(directory: Path, name: str, names_by_casefold: Mapping[str, str]) -> bool:
    """Return whether `name` opens the same file as a current output that differs only in case."""
    with suppress(KeyError, OSError):
        return (directory / name).samefile(directory / names_by_casefold[name.casefold()])
    return False


def _is_site_file(name: str) -> bool:
    """Return whether `name` is in the published site."""
    return name.startswith(SITE_PREFIX)


class _ChangeSet:
    """The writes, removals and backups of one run. Nothing changes on disk before `commit`."""

    def __init__(self, directory: Path, owner: Owner, manifest: Manifest) -> None:
        self._directory, self._owner, self._manifest = directory, owner, manifest
        self._root = directory.resolve()
        self._read_manifest = cache(
            lambda parent: manifest if parent == self._root else read_manifest(parent)
        )
        self.writes: dict[str, bytes] = {}
        self.removals: list[str] = []
        self.backups: dict[str, bytes] = {}

    def add_writes(self, files: Mapping[str, bytes]) -> None:
        """Add the `files` that differ from those on disk. Raise if any may not be replaced."""
        unowned, exclusive = [], {}
        for name, content in files.items():
            path = self._directory / name
            existing = path.read_bytes() if path.exists() else None
            if existing == content:
                continue
            self.writes[name] = content
            if not existing:
                continue
            if owners := self._find_owners(name, existing):
                if all(map(self._is_excluded_by, owners)):
                    exclusive[name] = f"`fourfold {owners[0].command}`"
            elif self._is_generated_site_file(name, existing):
                self.backups[name] = existing
            else:
                unowned.append(name)
        causes = []
        if unowned:
            causes.append(
                f"the output would replace {format_list(unowned)}. Fourfold did not write that "
                "content, or its manifest is missing."
            )
        if exclusive:
            commands = format_list(sorted(set(exclusive.values())))
            causes.append(
                f"the output would replace {format_list(list(exclusive))}, written by {commands}."
            )
        if causes:
            pronoun = "them" if len(unowned) + len(exclusive) > 1 else "it"
            raise FourfoldError(
                " Also, ".join(causes),
                f"Nothing was written. Move or delete {pronoun}, or rename this directory, and run "
                "the command again. Or choose another output directory.",
                str(self._directory),
            )

    def add_removals(self, stale: Iterable[str]) -> None:
        """Add the `stale` files that are unedited or in the site, and inside the directory."""
        for name in stale:
            path = self._directory / name
            if not (path.is_file() and path.resolve().is_relative_to(self._root)):
                continue
            owners = self._find_owners(name, existing := path.read_bytes())
            if owners and not any(map(self._is_excluded_by, owners)):
                self.removals.append(name)
            elif _is_site_file(name):
                self.removals.append(name)
                self.backups[name] = existing

    def check_absent(self, names: Iterable[str]) -> None:
        """Raise FourfoldError if any of `names` would still exist after `commit`."""
        remaining = set(names).difference(self.removals)
        if found := sorted(name for name in remaining if (self._directory / name).is_file()):
            raise FourfoldError(
                f"{format_list(found)} would stay published, though no longer part of the site. "
                "Fourfold deletes only files in this directory that its manifest lists.",
                f"Delete {'them' if len(found) > 1 else 'it'} and build again.",
                str(self._directory),
            )

    def commit(self, interim: Manifest, final: Manifest) -> None:
        """Apply every change, or roll back and raise. `interim` is the manifest in between."""
        for name, content in self.backups.items():
            path = self._directory / BACKUP_DIRECTORY / name
            write_file_atomically(
                path.with_stem(f"{path.stem}.{compute_digest(content)[:8]}"), content
            )
        staging = self._directory / STATE_DIRECTORY / "staging"
        shutil.rmtree(staging, ignore_errors=True)  # left by a killed run
        staging.mkdir()
        try:
            for index, content in enumerate(self.writes.values()):
                (staging / f"new-{index}").write_bytes(content)
            with _defer_signals():
                _write_manifest(self._directory, interim)
                with ExitStack() as rollback:
                    self._move_files(staging, rollback)
                    _write_manifest(self._directory, final)
                    rollback.pop_all()
                for name in self.removals:
                    self._remove_empty_parents(name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _move_files(self, staging: Path, rollback: ExitStack) -> None:
        """Move staged files in and stale files out, pushing each step's inverse on `rollback`."""
        for index, name in enumerate([*self.writes, *self.removals]):
            path, previous = self._directory / name, staging / f"old-{index}"
            with _translate_os_errors(path):
                if name not in self.writes:
                    path.replace(previous)
                    rollback.callback(previous.replace, path)
                elif path.exists():
                    _link_or_copy(path, previous)
                    (staging / f"new-{index}").replace(path)
                    rollback.callback(previous.replace, path)
                else:
                    rollback.callback(self._remove_empty_parents, name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    (staging / f"new-{index}").replace(path)
                    rollback.callback(path.unlink)

    def _remove_empty_parents(self, name: str) -> None:
        """Delete the parent directories of `name`, innermost first, while they are empty."""
        with suppress(OSError):
            for parent in PurePosixPath(name).parents[:-1]:
                (self._directory / parent).rmdir()

    def _find_owners(self, name: str, content: bytes) -> list[Owner]:
        """Return the owners that any manifest above `name` records for exactly this `content`."""
        path, digest = self._root / name, compute_digest(content)
        entries = (
            self._read_manifest(parent).get(path.relative_to(parent).as_posix(), {})
            for parent in path.parents
        )
        return [entry[digest] for entry in entries if digest in entry]

    def _is_excluded_by(self, other: Owner) -> bool:
        """Return whether this run must keep a file that `other` wrote."""
        return other.exclusive and other.command != self._owner.command

    def _is_generated_site_file(self, name: str, content: bytes) -> bool:
        """Return whether an earlier build wrote `name` as a site file or as the overview page."""
        return (
            self._owner == BUILD_OWNER
            and (_is_site_file(name) or name == "index.html")
            and (BUILD_OWNER in self._manifest.get(name, {}).values() or has_signature(content))
        )


def has_signature(content: bytes) -> bool:
    """Return whether `content` names Fourfold as its generator. It may have been edited since."""
    return SIGNATURE.encode() in content


def _link_or_copy(source: Path, target: Path) -> None:
    """Create `target` as a hard link to `source`, or as a copy on file systems without links."""
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copy2(source, target)


@contextmanager
def _defer_signals() -> Iterator[None]:
    """Delay SIGINT and SIGTERM until the block ends."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    pending: list[int] = []
    handlers = {
        number: signal.signal(number, lambda received, _: pending.append(received))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for received in pending:
            signal.raise_signal(received)


@contextmanager
def _translate_os_errors(path: Path) -> Iterator[None]:
    """Convert an OSError in the block to a FourfoldError located at `path`."""
    try:
        yield
    except OSError as error:
        is_locked = isinstance(error, PermissionError)
        filename_suffix = f": {error.filename}" if error.filename and path.is_dir() else ""
        raise FourfoldError(
            f"the output cannot be written here ({error.strerror or error}{filename_suffix}).",
            "Close any program that has the file open, or check its permissions."
            if is_locked
            else "Free some space, or choose another output directory.",
            str(path),
        ) from None
