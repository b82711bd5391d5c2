"""Matching the files given to `verify` with those that a report records, by SHA-256."""

import hashlib
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fourfold.errors import FourfoldError
from fourfold.evaluation.record import FILE_OPTIONS
from fourfold.formatting import format_count, format_list
from fourfold.inputs.paths import STANDARD_INPUT, expand_argument
from fourfold.reports.verify.result import CheckResult
from fourfold.reports.verify.stored import Provenance, StoredFile

_MAX_LISTED_FILES = 8


@dataclass(frozen=True)
class MatchedInputs:
    """The outcome of `match_inputs`."""

    result: CheckResult
    paths: Mapping[str, str | list[str]]  # the values of `files` and of each option with a path


def match_inputs(
    provenance: Provenance, arguments: Sequence[str], temporary_directory: Path
) -> MatchedInputs:
    """Give each of the FILE `arguments` the position, name and role that `provenance` records.

    File names can name models and splits, so a renamed file is linked into
    `temporary_directory` under its recorded name.
    """
    recorded = [*provenance.inputs, *filter(None, [provenance.baseline])]
    if recorded and not arguments:
        names = format_list([file.name for file in recorded], max_items=_MAX_LISTED_FILES)
        raise FourfoldError(f"the report was made from {names}.", "Name the data after the report.")
    if not provenance.inputs and "counts" not in provenance.settings:
        raise FourfoldError(
            "the report was made from arrays or a data frame, so it records no file to check.",
            "Save the data to a file, and make the report from that.",
        )
    unmatched = dict(enumerate(recorded))
    history_paths: dict[str, Path] = {}  # by digest; a file may be the baseline as well
    arguments_by_index: dict[int, str] = {}
    differences, descriptions = [], {}
    for position, argument in enumerate(arguments):
        directory = temporary_directory / str(position)
        source = _copy_if_stream(argument, directory)
        paths = expand_argument(source, Path())
        indexes = []
        for path in paths:
            digest = _compute_file_digest(path)
            if any(file.sha256 == digest for file in provenance.history):
                history_paths[digest] = path
            if (index := _find_recorded_file(path, digest, unmatched)) is None:
                if digest not in history_paths:
                    differences.append(f"the report was not made from {path} as it is now")
            elif digest in history_paths:  # the baseline, which a pattern may have matched
                descriptions[index] = unmatched.pop(index).name
                link = temporary_directory / "baseline" / descriptions[index]
                arguments_by_index[index] = _link_file(path, link)
            else:
                descriptions[index] = unmatched.pop(index).name
                indexes.append(index)
        if not indexes:
            continue
        name = recorded[indexes[0]].name
        if paths == [Path(source)] and paths[0].name != name:
            source = _link_file(paths[0], directory / paths[0].absolute().parent.name / name)
            descriptions[indexes[0]] = f"{name} (given as {argument})"
        arguments_by_index[min(indexes)] = source
    differences += [f"no file has the SHA-256 of {file.name}" for file in unmatched.values()]
    differences += [
        f"no file has the SHA-256 of {file.name}, number {number} in the history"
        for number, file in enumerate(provenance.history, 1)
        if file.sha256 not in history_paths
    ]
    if differences:
        return MatchedInputs(CheckResult("Inputs", "", differences), {})
    names = format_list(
        [descriptions[i] for i in sorted(descriptions)], max_items=_MAX_LISTED_FILES
    )
    checked = f"the SHA-256 of {names}" if recorded else "the counts are in the report itself"
    ordered = [arguments_by_index[index] for index in sorted(arguments_by_index)]
    history = [
        _link_file(history_paths[file.sha256], temporary_directory / f"history-{index}" / file.name)
        for index, file in enumerate(provenance.history)
    ]
    if history:
        checked += f"; the SHA-256 of {format_count(len(history), 'earlier report')}"
    paths_by_key = _assign_roles(ordered, provenance) | {"history": history}
    return MatchedInputs(CheckResult("Inputs", checked), paths_by_key)


def _compute_file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        cause = f"this file cannot be read ({error.strerror})."
        raise FourfoldError(cause, "Check its permissions.", str(path)) from None


def _find_recorded_file(
    path: Path, digest: str, candidates: Mapping[int, StoredFile]
) -> int | None:
    """Return the key of the candidate with `digest`, preferring one with the name of `path`."""
    indexes = [index for index, file in candidates.items() if file.sha256 == digest]
    return min(indexes, key=lambda index: candidates[index].name != path.name, default=None)


def _copy_if_stream(argument: str, directory: Path) -> str:
    """Return `argument`, or if it is a pipe, which can be read only once, a copy in `directory`."""
    if argument != STANDARD_INPUT and not Path(argument).is_fifo():
        return argument
    if argument == STANDARD_INPUT and (sys.stdin is None or sys.stdin.isatty()):
        raise FourfoldError("nothing is piped to standard input.", "Name a file.")
    directory.mkdir()
    copy = directory / "stream"
    with copy.open("wb") as destination:
        if argument == STANDARD_INPUT:
            shutil.copyfileobj(sys.stdin.buffer, destination)
        else:
            with Path(argument).open("rb") as stream:
                shutil.copyfileobj(stream, destination)
    return str(copy)


def _link_file(source: Path, link: Path) -> str:
    """Make the content of `source` available at `link`, and return that path."""
    link.parent.mkdir(parents=True, exist_ok=True)
    try:
        link.symlink_to(source.absolute())
    except OSError:  # Windows allows symbolic links only in developer mode
        shutil.copyfile(source, link)
    return str(link)


def _assign_roles(arguments: Sequence[str], provenance: Provenance) -> dict[str, str | list[str]]:
    """Divide `arguments`, in recorded order, between `files` and the options that name a file."""
    files = list(arguments)
    paths: dict[str, str | list[str]] = {"files": files}
    # Where names repeat, the last is the baseline, and the one before it the truth file.
    for key in reversed(FILE_OPTIONS):
        if not isinstance(name := provenance.settings.get(key), str):
            continue
        path = next((file for file in reversed(files) if Path(file).name == name), None)
        if path is None:
            cause = f"the report's {key} is '{name}', but no input has that name."
            raise FourfoldError(cause, "Name a directory or pattern as it was named then.")
        files.remove(path)
        paths[key] = path
    return paths
