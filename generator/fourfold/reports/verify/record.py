"""Comparing a stored report.json with a recomputed one, in both directions."""

import json
import math
from collections.abc import Iterator
from typing import Any

from fourfold.reports.verify.releases import Release, restrict_to_shape
from fourfold.reports.verify.result import CheckResult, describe_mismatch
from fourfold.version import VERSION

# Floating-point results differ in their last digits between processors and library versions.
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-8, 1e-12


def check_record(
    stored: dict[str, Any], fresh: dict[str, Any], release: Release | None
) -> CheckResult:
    """Compare every field of `stored` and `fresh`, or with `release` every field that it wrote."""
    if release is None:
        checked = "every field of report.json was recomputed, and none is missing or added"
        return CheckResult("Numbers", checked, list(_find_differences(stored, fresh, "")))
    # Only the fresh record is restricted: a later field in the stored one shows an edited version.
    fresh = restrict_to_shape(fresh, release.shape)
    provenance = fresh["provenance"]
    provenance["generator"] = provenance["generator"].replace(VERSION, release.version)
    provenance["version"] = release.version
    unchecked = {
        **release.unchecked_fields,
        **{
            f"findings[{index}].{field}": f"it now reads: {finding[field]}"
            for index, finding in enumerate(fresh["findings"])
            for field in ("message", "action")
            if finding["code"] in release.reworded_findings
            or (field == "action" and finding["code"] in release.reworded_actions)
        },
    }
    # The settings were the input of the recomputation, and the files were matched by hash.
    skipped_paths = frozenset([*unchecked, "provenance.settings", "provenance.inputs"])
    return CheckResult(
        "Numbers",
        f"report.json has exactly the fields of Fourfold {release.version}, and every count, "
        "metric, interval, test, gate and finding was recomputed",
        list(_find_differences(stored, fresh, "", skipped_paths)),
        [f"{path} in report.json ({description})" for path, description in unchecked.items()],
    )


def _find_differences(
    stored: Any, fresh: Any, path: str, skipped_paths: frozenset[str] = frozenset()
) -> Iterator[str]:
    """Yield a line for each difference between the JSON values `stored` and `fresh` at `path`."""
    if path in skipped_paths:
        return
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored | fresh:
            key_path = f"{path}.{key}" if path else key
            if key not in stored:
                yield f"{key_path}: missing from the report"
            elif key not in fresh:
                yield f"{key_path}: in the report, but not in the recomputed one"
            else:
                yield from _find_differences(stored[key], fresh[key], key_path, skipped_paths)
    elif isinstance(stored, list) and isinstance(fresh, list):
        if len(stored) != len(fresh):
            yield f"{path}: the report has {len(stored):,} items; the data give {len(fresh):,}"
        elif stored != fresh or not {*map(type, stored), *map(type, fresh)} <= {int}:
            for index, items in enumerate(zip(stored, fresh, strict=True)):
                yield from _find_differences(*items, f"{path}[{index}]", skipped_paths)
    elif not _are_scalars_equal(stored, fresh):
        yield describe_mismatch(path, *(json.dumps(v, ensure_ascii=False) for v in (stored, fresh)))


def _are_scalars_equal(stored: Any, fresh: Any) -> bool:
    """Return whether two JSON scalars are equal: floats within tolerance, and true is not 1."""
    if type(fresh) is float and type(stored) is float:
        return math.isclose(stored, fresh, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_ABSOLUTE_TOLERANCE)
    return isinstance(stored, bool) == isinstance(fresh, bool) and bool(stored == fresh)
