"""Finds the files of a project. A build can read no other file."""

import os
from collections.abc import Iterator
from pathlib import Path

from fourfold.diagnostics import Diagnostic
from fourfold.errors import FourfoldError
from fourfold.output_writer import STATE_DIRECTORY, read_manifest

REVIEWS_DIRECTORY = "reviews"
TEMPLATES_DIRECTORY = "templates"
LOCALES_DIRECTORY = "locales"
MAX_FILES = 200_000
_MARKDOWN_SUFFIXES = (".md", ".markdown")


def is_markdown(name: str) -> bool:
    """Return whether the path `name` has a Markdown suffix."""
    return name.lower().endswith(_MARKDOWN_SUFFIXES)


def is_reserved(name: str) -> bool:
    """Return whether `name` is under reviews/ or templates/, whose files are never published."""
    return name.partition("/")[0].lower() in (REVIEWS_DIRECTORY, TEMPLATES_DIRECTORY)


def is_page(name: str) -> bool:
    """Return whether `name` is Markdown outside the reserved and `_`-prefixed directories."""
    is_private = any(directory.startswith("_") for directory in name.split("/")[:-1])
    return is_markdown(name) and not is_private and not is_reserved(name)


def is_review(name: str) -> bool:
    """Return whether `name` is a YAML file directly in reviews/."""
    directory, _, file = name.rpartition("/")
    return directory.lower() == REVIEWS_DIRECTORY and file.lower().endswith((".yaml", ".yml"))


def is_catalog(name: str) -> bool:
    """Return whether `name` is a PO file directly in locales/."""
    directory, _, file = name.rpartition("/")
    return directory.lower() == LOCALES_DIRECTORY and file.lower().endswith(".po")


def discover_files(root: Path, output_directory: Path | None) -> tuple[list[str], list[Diagnostic]]:
    """Return the sorted relative paths under `root`, and a diagnostic for each unusable file."""
    entries_by_name = {}
    for entry in _walk_files(root, output_directory, set()):
        entries_by_name[entry.path[len(str(root)) :].lstrip(os.sep).replace(os.sep, "/")] = entry
        if len(entries_by_name) > MAX_FILES:
            raise FourfoldError(
                f"this directory contains over {MAX_FILES:,} files.",
                "Name the directory of the project itself.",
                str(root),
            )
    paths = {entry.path for entry in entries_by_name.values()}
    names, problems = [], []
    for name, entry in sorted(entries_by_name.items()):
        if not name.isprintable() and any("\ud800" <= char <= "\udfff" for char in name):
            message = "this file's name is not UTF-8, so it was left out. Rename it."
            problems.append(Diagnostic(ascii(name)[1:-1], 0, message, severity="warning"))
        elif entry.is_symlink() and os.path.realpath(entry.path) not in paths:
            message = "this is a link to something other than a file of the project, so it was "
            message += "left out. Copy what it points to into the project."
            # Jinja would follow such a link, so there it cannot be a mere warning.
            problems.append(
                Diagnostic(
                    name,
                    0,
                    message,
                    "error" if name.partition("/")[0] == TEMPLATES_DIRECTORY else "warning",
                )
            )
        else:
            names.append(name)
    return names, problems


def _walk_files(
    directory: Path, output_directory: Path | None, generated_paths: set[Path]
) -> Iterator[os.DirEntry[str]]:
    """Yield the files and symbolic links under `directory`, recursively.

    Skips hidden entries, installed packages, `output_directory`, `generated_paths` and the files
    that a manifest lists.
    """
    try:
        entries = {entry.name: entry for entry in os.scandir(directory)}
    except OSError as error:
        cause = f"this directory cannot be read ({error.strerror})."
        raise FourfoldError(cause, "Check its permissions.", str(directory)) from None
    if "pyvenv.cfg" in entries or (directory == output_directory and STATE_DIRECTORY in entries):
        return
    if STATE_DIRECTORY in entries:
        generated_paths = generated_paths | {directory / name for name in read_manifest(directory)}
    for name, entry in entries.items():
        if (
            name.startswith(".")
            or name == "node_modules"
            or (generated_paths and directory / name in generated_paths)
        ):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk_files(directory / name, output_directory, generated_paths)
        elif entry.is_symlink() or entry.is_file():
            yield entry
