"""The rule for the column whose values are repeats or seeds over the same cases."""

from collections.abc import Sequence

from fourfold.inputs import aliases
from fourfold.inputs.columns import ColumnNames
from fourfold.inputs.limits import MAX_RUNS
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.rules.candidates import Candidate
from fourfold.inputs.rules.rows import has_same_class_counts, has_same_ids


def has_repeat_name(column: str) -> bool:
    return aliases.parse_name(column).alias == "repeat"


def propose_repeats(
    profile: TableProfile,
    unused: Sequence[str],
    truth: ColumnNames,
    key: ColumnNames,
    count: str | None,
) -> list[Candidate]:
    """Propose the column of repeats. Without a `truth`, the case id `key` is the evidence."""
    candidates = []
    for column in filter(has_repeat_name, unused):
        if not 1 < profile.count_distinct(column) <= min(MAX_RUNS, profile.row_count // 2):
            continue
        if truth:
            has_same_cases = has_same_class_counts(profile, column, truth, count)
        else:
            has_same_cases = bool(key) and has_same_ids(profile, column, key)
        if has_same_cases:
            candidates.append(Candidate("repeat", (column,), "values"))
        else:
            candidates.append(Candidate("repeat", (column,), "name", "suggestion", precedence=-1))
    return candidates
