"""The earlier report.json files that the `history` option names."""

from collections.abc import Iterable
from pathlib import Path

from fourfold.errors import FourfoldError, Option
from fourfold.inputs import cells
from fourfold.inputs.paths import match_pattern

MAX_HISTORY_FILES = 500


def list_history_paths(patterns: Iterable[str], base: Path) -> list[Path]:
    """Return the files that `patterns` match under `base`, each pattern's in natural order.

    A directory stands for every report.json under it.
    """
    paths: list[Path] = []
    for pattern in patterns:
        matches = [base / pattern] if (base / pattern).exists() else match_pattern(pattern, base)
        files = [f for m in matches for f in (m.rglob("report.json") if m.is_dir() else [m])]
        if not files:
            raise FourfoldError(
                t"{Option('history', pattern)} matches no report.",
                "Give the report.json of earlier runs, as in 'runs/*/report.json'.",
            )
        paths += sorted(files, key=lambda path: cells.get_natural_sort_key(str(path)))
    if len(paths) > MAX_HISTORY_FILES:
        raise FourfoldError(
            t"{Option('history')} matches {len(paths):,} files, and the limit is "
            t"{MAX_HISTORY_FILES}.",
            "Narrow the pattern.",
        )
    return paths
