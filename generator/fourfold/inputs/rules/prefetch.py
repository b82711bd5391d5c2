"""Reading, in one pass, every column that the rules are likely to ask about."""

from collections.abc import Sequence

from fourfold.inputs import aliases, cells
from fourfold.inputs.class_names import ClassFinder
from fourfold.inputs.named_columns import NamedColumns
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.rules import repeats, rows
from fourfold.inputs.rules.families import group_by_pattern
from fourfold.inputs.rules.truth import list_indicator_families, list_subjects, rank_truth_name
from fourfold.inputs.schema import NUMBER_ROLES


def prefetch_candidates(profile: TableProfile, named: NamedColumns, free: Sequence[str]) -> None:
    """Read the `named` columns and the `free` ones that a name selects, for speed alone."""
    table, names = profile.table, {column: aliases.parse_name(column) for column in free}
    subjects = list_subjects(free)
    truths = list(named.truth or (c for c in free if rank_truth_name(c, subjects) is not None))
    columns = [*truths, *(named.confidence or ())]
    columns += [
        name for block in (*(named.predictions or ()), *(named.scores or ())) for name in block
    ]
    if not named.truth:
        columns += [column for family in list_indicator_families(free) for column in family]
    if named.predictions is None:
        columns += [column for column, name in names.items() if name.is_prediction]
    if named.scores is None and not named.confidence:
        scores = [column for column, name in names.items() if name.role == "score"]
        columns += [column for column in scores if names[column].is_score] or scores
        sample = (cell for column in truths[:3] for cell in table.get_sample(column))
        finder = ClassFinder(cells.list_classes(cell for cell in sample if len(cell) < 200))
        for pattern, parts in group_by_pattern(free).items():
            of_class = [c for c, part in parts.items() if finder.find_class(part) is not None]
            columns += of_class if pattern == "*" or not of_class else parts
    columns += [column for role in NUMBER_ROLES for column in named.roles.get(role, ())]
    if "sample_weight" not in named.roles:
        columns += filter(rows.has_weight_name, free)
    profile.date_columns = named.roles.get("time", ())
    text = [*named.groups.values(), *profile.date_columns]
    for role, may_have_role in (
        ("split", rows.may_be_split),
        ("count", rows.may_be_count),
        ("repeat", lambda _, column: repeats.has_repeat_name(column)),
        ("fold", lambda _, column: False),
        ("model_column", lambda _, column: rows.has_model_name(column)),
    ):
        inferred = (column for column in free if may_have_role(table, column))
        text += next((block for key, block in named.roles.items() if key == role), inferred)
    profile.prefetch_columns(columns, text, named.roles.get("cluster", ()))
