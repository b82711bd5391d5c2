"""Choosing the ids that join tables, pair models, and are checked for repeats."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases
from fourfold.inputs.columns import ColumnNames
from fourfold.inputs.named_columns import NONE, NamedColumns, describe_inventory
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.questions import Choice, InputQuestion
from fourfold.inputs.rules import keys
from fourfold.inputs.rules.candidates import Candidate, create_explicit, select_candidate
from fourfold.inputs.schema import Assignment, RowRole

_MAX_CHECKED_IDS = 4

type Both[Item] = tuple[Item, Item]  # for the truth's table, and for the model's


def resolve_join(
    profiles: Both[TableProfile], free: Both[Sequence[str]], named: Both[ColumnNames | None]
) -> Both[Candidate | None]:
    """Return the id in each table, or two Nones if rows match by position."""
    truth, output = profiles
    if named != (None, None):
        left, right = (
            _find_only_id(profile, columns) if block is None else block
            for profile, columns, block in zip(profiles, free, named, strict=True)
        )
        return create_explicit("id", left), create_explicit("id", right)
    proposals = keys.propose_join_keys(truth, output, *free)
    if selected := _select_key(proposals, output.file):
        return selected
    if all(len(p.columns) == 1 and p.table.is_header_inferred_absent for p in profiles):
        _check_first_rows(truth, output)
    if not keys.list_unique_columns(truth, free[0]) and (index := keys.find_shuffled_index(output)):
        raise InputQuestion(
            f"the row numbers in column {index} are shuffled, and the truth has none to match.",
            [Choice({"id": NONE}, "the truth is in this order too")],
            output.file,
            "Otherwise sort the rows by that column.",
        )
    if truth.row_count != output.row_count:
        may_have_header = any(p.table.is_header_inferred_absent for p in profiles)
        raise InputQuestion(
            f"it has {output.row_count:,} rows and {truth.file} has {truth.row_count:,}, and there "
            "is no id in both to match them by.",
            [Choice({"header_row": 1}, "each starts with a header")] if may_have_header else [],
            output.file,
            t"Name an id with {Option('id')}, or give both files the same rows in the same order.",
        )
    return None, None


def _select_key(proposals: Sequence[keys.KeyCandidate], file: str | None) -> Both[Candidate] | None:
    candidate = select_candidate([proposal.candidate for proposal in proposals], file)
    pairs = ((p.candidate, replace(p.candidate, columns=p.right_columns)) for p in proposals)
    return next((pair for pair in pairs if pair[0] == candidate), None)


def _find_only_id(profile: TableProfile, free: Sequence[str]) -> ColumnNames:
    """Return the only possible id in a table that lacks the column that the `id` option names."""
    columns = keys.list_id_columns(profile) or keys.list_unique_columns(profile, free)
    if len(columns) != 1:
        raise FourfoldError(
            t"there is no column for {Option('id')}. {describe_inventory(profile.table)}",
            "Give the id one name in both files.",
            profile.file,
        )
    return (columns[0],)


def _check_first_rows(truth: TableProfile, output: TableProfile) -> None:
    """Ask if two single columns both start with 0, which is how pandas heads an unnamed series."""
    if all(p.table.get_sample(p.columns[0])[0].strip() == "0" for p in (truth, output)):
        raise InputQuestion(
            "both files start with 0, which could be a case or the header that pandas writes.",
            [
                Choice({"header_row": 1}, "it is a header"),
                Choice({"header_row": 0}, "it is a case"),
            ],
            output.file,
        )


def resolve_pairing_ids(profiles: Sequence[TableProfile]) -> list[Candidate | None]:
    """Return the id in each of several models' tables, or all None if they share none."""
    pairs = [_select_key(keys.propose_shared_ids(profiles[0], p), p.file) for p in profiles[1:]]
    found = [pair for pair in pairs if pair]
    if len(found) < len(pairs) or len({left for left, _ in found}) != 1:
        return [None] * len(profiles)
    return [found[0][0], *(right for _, right in found)]


def list_checked_ids(
    profile: TableProfile, roles: Mapping[RowRole, Assignment], named: NamedColumns
) -> tuple[ColumnNames, ...]:
    """Return the ids whose repeats, within and between splits, the report counts."""
    used = {role: roles[role].columns if role in roles else () for role in ("count", "cluster")}
    if used["count"]:
        return ()
    if "id" in named.roles:
        blocks = [named.roles["id"]] if named.roles["id"] else []
    else:
        columns = [c for c in keys.list_id_columns(profile) if c not in named.groups.values()]
        columns.sort(key=lambda column: not aliases.is_person_name(column))
        blocks = [(column,) for column in columns[:_MAX_CHECKED_IDS]]
    return tuple(block for block in blocks if block != used["cluster"])
