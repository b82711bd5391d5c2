"""Rules for sets of columns with one for each class, such as prob_cat and prob_dog."""

from collections.abc import Sequence

import numpy as np

from fourfold.inputs import aliases, cells
from fourfold.inputs.class_names import are_named_sides, get_column_positions
from fourfold.inputs.columns import ColumnNames
from fourfold.inputs.profile import MIN_EVIDENCE_ROWS
from fourfold.inputs.readers.table import get_default_name
from fourfold.inputs.rules.outputs import OutputTable


def group_by_pattern(columns: Sequence[str]) -> dict[str, dict[str, str]]:
    """Return, for each pattern such as prob_*, its `columns` and their variable parts."""
    patterns: dict[str, dict[str, str]] = {}
    for column in (column for column in columns if not aliases.is_id_name(column)):
        for pattern, part in aliases.get_class_patterns(column).items():
            patterns.setdefault(pattern, {})[column] = part
    return patterns


def find_families(table: OutputTable) -> list[ColumnNames]:
    """Return each largest set of numeric columns that share a pattern and score classes."""
    families = [_find_unheaded_distribution(table)]
    for pattern, parts in group_by_pattern(table.free).items():
        named = [c for c, part in parts.items() if table.truth.finder.find_class(part) is not None]
        if named or (pattern != "*" and len(parts) > 1):
            families.append(_select_family(table, pattern, named, list(parts)))
    sets = [set(family) for family in families]
    return [f for f in dict.fromkeys(families) if f and not any(set(f) < other for other in sets)]


def _find_unheaded_distribution(table: OutputTable) -> ColumnNames:
    """Return Weka's `distribution` column with the unnamed columns that follow it."""
    columns = table.profile.columns
    for start, column in enumerate(columns):
        if aliases.parse_name(column).alias == "distribution" and column in table.free:
            rest = tuple(map(get_default_name, range(start + 1, start + len(table.truth.classes))))
            if (
                rest
                and set(rest) <= set(table.free)
                and table.profile.sums_to_total((column, *rest))
            ):
                return (column, *rest)
    return ()


def _select_family(
    table: OutputTable, pattern: str, named: list[str], members: list[str]
) -> ColumnNames:
    """Return those `members` of `pattern` that score classes. `named` ones bear a class's name."""
    profile, truth, is_bare = table.profile, table.truth, pattern == "*"
    profile.prefetch_columns(named if is_bare else members)
    named = [column for column in named if profile.profile_column(column).is_numeric]
    if not (truth.is_multilabel or is_bare) and _is_numbered_by_rank_or_run(
        table, pattern, members
    ):
        return ()
    if len(named) > 1 and (truth.is_multilabel or profile.sums_to_total(named)):
        is_one_hot = all(profile.profile_column(column).is_indicator for column in named)
        return () if is_bare and is_one_hot and not truth.is_indicators else tuple(named)
    # Classes that the truth never shows still have their columns.
    if is_bare:
        members = [c for c in members if c in named or (named and _may_be_probability(table, c))]
    every = [
        column
        for column in members
        if profile.profile_column(column).is_numeric
        and not aliases.parse_name(column).is_prediction
    ]
    is_numbered = len(every) > 1 and get_column_positions(every) is not None
    if len(every) > 1 and profile.sums_to_total(every):
        # A truth of 0, 1 and 2 may stand beside prob_cat, prob_dog and prob_fox.
        is_renamed = all(map(cells.is_number, truth.classes)) and len(every) >= len(truth.classes)
        return tuple(every) if named or is_renamed or is_numbered or are_named_sides(every) else ()
    if is_numbered and not is_bare and len(truth.classes) > 2:
        return tuple(every)
    if is_bare and not truth.is_multilabel:
        # Features numbered 0, 1, 2, and one-hot copies of the truth, also bear classes' names.
        has_text_labels = not any(map(cells.is_number, named))
        has_fractions = any(profile.profile_column(column).has_fractions for column in named)
        is_whole = named == every and len(table.free) <= len(named) + 2
        return tuple(named) if (has_text_labels or is_whole) and has_fractions else ()
    is_of_models = is_numbered and len(every) > len(named)  # score_1 and score_2
    return () if is_of_models or aliases.slugify_name(pattern) == "class" else tuple(named)


def _may_be_probability(table: OutputTable, column: str) -> bool:
    """Return whether `column` has no role by its name, and holds fractions from 0 to 1."""
    sample = (cells.parse_number(cell) for cell in table.profile.table.get_sample(column)[:10])
    if aliases.is_known_heading(column) or any(not 0 <= (value or 0) <= 1 for value in sample):
        return False
    summary = table.profile.profile_column(column)
    return summary.has_fractions and summary.is_within(1)


def _is_numbered_by_rank_or_run(table: OutputTable, pattern: str, columns: list[str]) -> bool:
    """Return whether p_1 and p_2 are ranked guesses, or the outputs of two folds or models."""
    summaries = list(map(table.profile.profile_column, columns))
    if len(columns) < 2 or not get_column_positions(columns):
        return False
    if "rank" in aliases.parse_name(columns[0]).kinds or not all(s.is_numeric for s in summaries):
        return True
    values = table.profile.read_numbers(tuple(columns))
    if table.profile.row_count < MIN_EVIDENCE_ROWS:
        return False
    if any(map(_is_second_guess, table.free)) and not (values[:, 1:] > values[:, :-1]).any():
        return columns[0].endswith("1")
    if table.profile.sums_to_total(columns):
        return False
    is_bounded = all(summary.is_within(1) for summary in summaries)
    if not any(summary.has_fractions for summary in summaries):
        return aliases.parse_name(pattern).role == "prediction"
    if not (table.truth.is_binary and is_bounded):
        return False
    # The scores of two classes move apart, whereas those of two models rise together.
    pairs = values[np.isfinite(values).all(axis=1), :2]
    return len(pairs) > 1 and bool(np.cov(pairs.T)[0, 1] > 0)


def _is_second_guess(column: str) -> bool:
    return (
        aliases.split_words(column)[-1:] == ["2"] and aliases.parse_name(column[:-1]).is_prediction
    )


def are_predicted_indicators(table: OutputTable, family: ColumnNames) -> bool:
    """Return whether `family` holds a predicted 0 or 1 for each label, and not scores."""
    return (
        table.truth.is_multilabel
        and len(family) > 1
        and aliases.parse_name(family[0]).role != "score"
        and all(table.profile.profile_column(column).is_indicator for column in family)
    )
