"""The files behind a FILE argument, and what their paths say."""

import glob
import os
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path, PurePath
from urllib.parse import unquote

from fourfold.errors import FourfoldError, suggest_closest
from fourfold.inputs import aliases, cells
from fourfold.inputs.quoting import quote_text

STANDARD_INPUT = "-"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_TABLE_SUFFIX = re.compile(
    r"(\.(snappy|zstd|gz))?\.(csv|tsv|tab|txt|parquet|pq|jsonl?|ndjson|xls[xmb]?|ods|np[yz])(\.gz)?$",
    re.I,
)


def expand_argument(argument: str, base: Path) -> list[Path]:
    """Return the file `argument`, or in natural order the parts in a directory or pattern."""
    path = base / argument
    try:
        if path.exists() and not path.is_dir():
            return [path]
        matches = [path] if path.is_dir() else match_pattern(argument, base)
        parts = {part for match in matches for part in _list_parts(match)}
        if not parts:
            raise _create_not_found_error(argument, path)
    except OSError as error:
        raise FourfoldError(f"cannot be read ({error.strerror}).", "", argument) from None
    return sorted(parts, key=lambda part: cells.get_natural_sort_key(str(part)))


def match_pattern(pattern: str, base: Path) -> list[Path]:
    # Path.glob refuses absolute patterns.
    names = glob.glob(pattern, root_dir=base, recursive=True)  # noqa: PTH207
    return [base / name for name in names if not _is_metadata_name(Path(name).name)]


def _list_parts(path: Path) -> list[Path]:
    """Return the table files under the directory `path`, or `path` itself if it is a file."""
    if not path.is_dir():
        return [path]
    if (path / "_delta_log").is_dir():
        raise FourfoldError(
            f"{quote_text(path.name)} is a Delta table, whose files also hold replaced rows.",
            "Write its current rows as plain Parquet, or give the frame to fourfold.evaluate.",
        )
    return [
        part
        for part in path.rglob("*")
        if not any(map(_is_metadata_name, part.relative_to(path).parts))
        and (_TABLE_SUFFIX.search(part.name) or is_part_name(part.name))
        and part.is_file()
    ]


def is_part_name(path: str) -> bool:
    """Return whether the file `path` is named as Spark, Dask and Arrow name a table's parts."""
    return bool(re.match(r"part[-.][a-z-]*[0-9]", PurePath(path).name))


def _is_metadata_name(name: str) -> bool:
    """Return whether `name` is Spark's _SUCCESS or checksum, a hidden file or Excel's lock."""
    return name.startswith((".", "_", "~$")) and "=" not in name


def _create_not_found_error(argument: str, path: Path) -> FourfoldError:
    """Return the error for an `argument` that gives no file: a directory, URL, glob or path."""
    if path.is_dir():
        return FourfoldError("this directory holds no table files.", "Name a file.", argument)
    if "://" in argument:
        return FourfoldError("only local files are read.", "Download it first.", argument)
    siblings = [sibling.name for sibling in islice(path.parent.glob("*"), 2000)]
    cause = "no file matches this pattern." if "*" in argument else "there is no such file."
    return FourfoldError(cause, suggest_closest(path.name, siblings) or "Check the path.", argument)


def _strip_suffix(name: str) -> str:
    return _TABLE_SUFFIX.sub("", name.rstrip("/\\"))


def parse_partitions(files: Sequence[str]) -> list[dict[str, str]]:
    """Return the columns that each path in `files` gives: key=value directories, or a split."""
    root = os.path.commonpath([Path(file).absolute() for file in files])
    relative_paths = [Path(file).absolute().relative_to(root) for file in files]
    partitions = [
        {
            key: "" if value == _HIVE_NULL else unquote(value)
            for key, equals, value in (directory.partition("=") for directory in path.parent.parts)
            if equals
        }
        for path in relative_paths
    ]
    splits = [
        (aliases.extract_split_name(_strip_suffix(str(path))) or ("",))[0]
        for path in relative_paths
    ]
    if any(partitions) or len(set(splits)) < 2:
        return partitions
    return [{"split": split} for split in splits]


def _derive_unique_names(files: Sequence[str]) -> list[str]:
    """Return the stem of each of `files` or, where stems repeat, the path parts that differ."""
    paths = [[*PurePath(file).parent.parts, _strip_suffix(PurePath(file).name)] for file in files]
    stems = ["standard input" if parts[-1] == STANDARD_INPUT else parts[-1] for parts in paths]
    if len(set(stems)) == len(stems):
        return stems
    depth = max(map(len, paths))
    padded = [[""] * (depth - len(parts)) + parts for parts in paths]

    def count_distinct(levels: list[int]) -> int:
        return len({tuple(parts[level] for level in levels) for parts in padded})

    levels: list[int] = []
    for level in reversed(range(depth)):
        if count_distinct([level, *levels]) > count_distinct(levels):
            levels.insert(0, level)
    names = [" ".join(parts[level] for level in levels if parts[level]) for parts in padded]
    return [name or stem for name, stem in zip(names, stems, strict=True)]


def derive_splits_and_models(files: Sequence[str]) -> list[tuple[str | None, str | None]]:
    """Return the split and the model that the name of each of `files` gives, or None for either."""
    names = _derive_unique_names(files)
    pairs = [pair for name in names if (pair := aliases.extract_split_name(name))]
    splits = {split.casefold() for split, _ in pairs}
    if len(pairs) < len(names) or len(splits) < 2:
        return [(None, name if len(names) > 1 else None) for name in names]
    # train_2024 and test_2025 are still one model.
    is_one_model = len(splits) == len(pairs) or len({rest for _, rest in pairs}) == 1
    return [(split, None if is_one_model else rest or "model") for split, rest in pairs]
