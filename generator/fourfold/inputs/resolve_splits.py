"""Checking that one split is plainly the one to judge."""

from collections import Counter
from collections.abc import Sequence

from fourfold.dataset import get_split_role
from fourfold.formatting import format_count
from fourfold.inputs import cells
from fourfold.inputs.limits import MAX_GROUPS
from fourfold.inputs.named_columns import NONE
from fourfold.inputs.options import InputOptions
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.questions import Choice, InputQuestion
from fourfold.inputs.quoting import quote_list
from fourfold.inputs.schema import TableSchema

_MAX_OFFERED_SPLITS = 6


def check_judged_split(
    profiles: Sequence[TableProfile], schemas: Sequence[TableSchema], options: InputOptions
) -> None:
    """Ask which split to judge, unless there is one split, one test split or one validation."""
    row_counts, spellings, columns = Counter[str](), {}, []
    for profile, schema in zip(profiles, schemas, strict=True):
        counts = {schema.file_split: profile.row_count} if schema.file_split else {}
        for column in schema.get_columns("split"):
            if profile.count_distinct(column) > MAX_GROUPS:  # `groups` refuses it
                return
            counts = profile.count_values(column)
            columns.append(column)
        for name, count in counts.items():
            key = "" if cells.is_missing(name) else name.casefold()
            row_counts[key] += count
            spellings[key] = name
    roles = Counter(map(get_split_role, row_counts))
    if options.judge_on or len(row_counts) < 2 or 1 in (roles["test"], roles["validation"]):
        return
    held_out = [key for key in row_counts if key and get_split_role(key) != "train"]
    held_out.sort(key=lambda key: (get_split_role(key) is None, row_counts[key], key))
    choices = [
        Choice({"judge_on": spellings[key]}, f"judge these {format_count(row_counts[key], 'row')}")
        for key in held_out[:_MAX_OFFERED_SPLITS]
    ]
    if columns:
        choices.append(
            Choice({"split": NONE}, "they are folds or no splits: judge all rows together")
        )
    names = quote_list(spellings[key] for key in sorted(row_counts) if key)
    cause = f"none of the splits ({names}) is plainly the held-out one."
    raise InputQuestion(cause, choices, profiles[0].file)
