"""Rules for the ids that match the rows of two tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases
from fourfold.inputs.columns import ColumnNames, find_key_rows
from fourfold.inputs.named_columns import find_column
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.quoting import quote_list, quote_text
from fourfold.inputs.rules.candidates import Candidate, Strength
from fourfold.inputs.schema import Rule

MAX_ROWS_PER_ID = 10  # on average; a site_id or model_id has more
MIN_KEY_OVERLAP = 0.5
_MAX_COMPARED_COLUMNS = 3


@dataclass(frozen=True)
class KeyCandidate:
    """A `candidate` in the left table, and the same id's `columns` in the right one."""

    candidate: Candidate
    right_columns: ColumnNames


def list_id_columns(profile: TableProfile) -> list[str]:
    """Return the columns that are named like an id, and are no model's name."""
    return [
        column
        for column in profile.columns
        if aliases.is_id_name(column)
        and aliases.parse_name(column).alias != "model"
        and column not in profile.table.duplicate_names
    ]


def identifies_rows(
    profile: TableProfile, columns: ColumnNames, max_rows: int = MAX_ROWS_PER_ID
) -> bool:
    """Return whether each value of `columns` has under `max_rows` rows on average."""
    return max_rows * len(np.unique(profile.read_keys(columns))) > profile.row_count


def list_unique_columns(profile: TableProfile, free: Sequence[str]) -> list[str]:
    """Return the first few of the `free` columns that could be an id with no such name."""
    unique = (
        column
        for column in free
        if not aliases.parse_name(column).role
        and profile.is_unique((column,))
        and not profile.profile_column(column).has_fractions
    )
    return list(islice(unique, _MAX_COMPARED_COLUMNS))


def _create_candidate(left: ColumnNames, right: ColumnNames, strength: Strength) -> KeyCandidate:
    rule: Rule = "name" if strength == "conventional" else "values"
    return KeyCandidate(Candidate("id", left, rule, strength, precedence=1), right)


def _is_row_numbers(profile: TableProfile, column: str) -> bool:
    """Return whether `column` holds each of 0 to n - 1, or of 1 to n, in any order."""
    keys = np.sort(profile.read_keys((column,)))
    return keys[0] in (0, 1) and np.array_equal(keys, np.arange(keys[0], keys[0] + len(keys)))


def propose_shared_ids(left: TableProfile, right: TableProfile) -> list[KeyCandidate]:
    """Propose ids that have the same id-like name in `left` and `right`."""
    name_matches = {name: find_column(right.table, name) for name in list_id_columns(left)}
    shared = {name: match for name, match in name_matches.items() if match}
    if not shared or not identifies_rows(left, tuple(shared)):
        return []
    matchings: dict[bytes, KeyCandidate] = {}  # ids that match the same rows are one candidate
    for name in (name for name in shared if left.is_unique((name,))):
        rows = find_key_rows(right.read_keys((shared[name],)), left.read_keys((name,)))
        if len(shared) == 1 or (rows >= 0).mean() > MIN_KEY_OVERLAP:
            matchings.setdefault(
                rows.tobytes(), _create_candidate((name,), (shared[name],), "conventional")
            )
    whole = _create_candidate(tuple(shared), tuple(shared.values()), "conventional")
    return list(matchings.values()) or [whole]


def propose_join_keys(
    truth: TableProfile, output: TableProfile, truth_free: Sequence[str], output_free: Sequence[str]
) -> list[KeyCandidate]:
    """Propose the id that joins `output` to `truth`. With none, rows match by position."""
    named = propose_shared_ids(truth, output) or _propose_renamed_ids(truth, output)
    if len(named) == 1 and len(named[0].right_columns) == 1:
        (left,), (right,) = named[0].candidate.columns, named[0].right_columns
        # Fresh row numbers may overlap real ids, or numbers that start from another base.
        is_renumbered = (
            not _is_row_numbers(truth, left) and find_column(output.table, left) != right
        )
        starts = truth.read_keys((left,)).min(), output.read_keys((right,)).min()
        is_shifted = _is_row_numbers(truth, left) and starts[0] != starts[1]
        if (
            output.row_count > 2
            and _is_row_numbers(output, right)
            and (is_renumbered or is_shifted)
        ):
            return [_create_candidate((left,), (right,), "suggestion")]
    return named or _propose_unnamed_ids(truth, output, truth_free, output_free)


def _propose_renamed_ids(truth: TableProfile, output: TableProfile) -> list[KeyCandidate]:
    """Propose the only id of each table, where the two have different names."""
    left, right = (
        tuple(column for column in list_id_columns(profile) if identifies_rows(profile, (column,)))
        for profile in (truth, output)
    )
    if len(left) * len(right) > 1:
        raise FourfoldError(
            f"its ids, {quote_list(right)}, are not named like those of {truth.file}, "
            f"{quote_list(left)}.",
            t"Give the id one name in both files, and name it with {Option('id')}.",
            output.file,
        )
    return [_create_candidate(left, right, "conventional")] if left and right else []


def _propose_unnamed_ids(
    truth: TableProfile, output: TableProfile, truth_free: Sequence[str], output_free: Sequence[str]
) -> list[KeyCandidate]:
    """Suggest columns whose values show that the rows of the two tables differ in order."""
    name_matches = {name: find_column(output.table, name) for name in truth_free}
    shared = {name: match for name, match in name_matches.items() if match and match in output_free}
    unique = list_unique_columns(truth, truth_free), list_unique_columns(output, output_free)
    for left, right in product(*unique):
        left_keys, right_keys = truth.read_keys((left,)), output.read_keys((right,))
        overlap = (find_key_rows(right_keys, left_keys) >= 0).mean()
        # Row numbers from a shuffled split, beside fresh ones from 0, say nothing about order.
        is_named_alike = shared.get(left) == right and not aliases.is_index_name(left)
        is_related = overlap == 1 or (is_named_alike and overlap > MIN_KEY_OVERLAP)
        if is_related and not np.array_equal(left_keys, right_keys):
            return [_create_candidate((left,), (right,), "suggestion")]
    reordered = {}
    for left, right in islice(shared.items(), _MAX_COMPARED_COLUMNS):
        left_keys, right_keys = truth.read_keys((left,)), output.read_keys((right,))
        is_permuted = np.array_equal(np.sort(left_keys), np.sort(right_keys))
        if is_permuted and not np.array_equal(left_keys, right_keys):
            reordered[left] = right
    if reordered:
        return [_create_candidate(tuple(reordered), tuple(reordered.values()), "suggestion")]
    return []


def find_shuffled_index(output: TableProfile) -> str | None:
    """Return the quoted name of a column of row numbers that is out of order, or None."""
    for column in filter(aliases.is_index_name, output.columns):
        if _is_row_numbers(output, column) and (np.diff(output.read_keys((column,))) < 0).any():
            return quote_text(column)
    return None
