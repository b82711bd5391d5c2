"""The labels of 0/1 indicator columns and of their scores, and whether they are one-hot."""

from collections.abc import Sequence

from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases
from fourfold.inputs.class_names import (
    ClassFinder,
    get_column_positions,
    has_class_headings,
    list_variable_parts,
)
from fourfold.inputs.columns import ColumnNames
from fourfold.inputs.limits import MAX_CLASSES
from fourfold.inputs.models import ModelColumns
from fourfold.inputs.options import InputOptions
from fourfold.inputs.profile import MIN_EVIDENCE_ROWS, TableProfile
from fourfold.inputs.quoting import describe_columns, quote_list
from fourfold.inputs.rules.outputs import OutputTable


def are_indicators(profile: TableProfile, columns: ColumnNames) -> bool:
    """Return whether `columns` give a 0 or 1 for each label, and not the names of labels."""
    if len(columns) > 1:
        return True
    summary = profile.profile_column(columns[0])
    return (
        summary.width > 1
        and summary.is_indicator
        and "[]" not in profile.table.get_sample(columns[0])
    )


def name_indicators(
    profile: TableProfile, columns: ColumnNames, options: InputOptions
) -> list[str]:
    """Return the label of each indicator in the truth `columns`."""
    width = len(columns) * profile.profile_column(columns[0]).width
    if width > MAX_CLASSES:
        cause = f"there are {width:,} labels, and the limit is {MAX_CLASSES:,}."
        raise FourfoldError(cause, t"Name fewer columns with {Option('truth')}.", profile.file)
    labels = [str(index) for index in range(width)]
    if has_class_headings(columns):
        is_marked = any(aliases.parse_name(p).is_truth for p, _ in aliases.iter_affixes(columns[0]))
        labels = list_variable_parts(columns)[-1] if is_marked else list(columns)
    if not options.labels or set(options.labels) == set(labels):
        return labels
    if len(options.labels) != width:
        raise FourfoldError(
            t"{Option('labels')} lists {len(options.labels):,}, but the truth has {width:,}.",
            "List one label for each column, in their order.",
            profile.file,
        )
    return list(options.labels)


def is_one_hot(table: OutputTable, models: Sequence[ModelColumns]) -> bool:
    """Return whether the truth's indicators and all `models` give each row exactly one class."""
    truth, profile = table.truth, table.profile
    if not (truth.is_indicators and truth.profile.sums_to_total(truth.candidate.columns, [1])):
        return False
    for candidate in filter(None, (side for m in models for side in (m.prediction, m.score))):
        summaries = list(map(profile.profile_column, candidate.columns))
        if candidate.role == "prediction" and not are_indicators(profile, candidate.columns):
            if any(value.startswith("[") for value in profile.count_values(candidate.columns[0])):
                return False
        # Logits say nothing either way, so then enough rows of truth decide.
        elif profile.row_count < MIN_EVIDENCE_ROWS or all(s.is_within(1) for s in summaries):
            is_lone = len(summaries) == summaries[0].width == 1
            if not (is_lone or profile.sums_to_total(candidate.columns, [1])):
                return False
    return True


def list_named_labels(columns: ColumnNames, labels: Sequence[str]) -> list[str]:
    """Return the labels that `columns` are named after, new ones too, if any is in `labels`."""
    if not has_class_headings(columns):
        return []
    matches = ClassFinder(labels).match_columns(columns)
    if all(index is None for _, index in matches):
        return []
    return [part if index is None else labels[index] for part, index in matches]


def bind_labels(table: OutputTable, columns: ColumnNames, labels: Sequence[str]) -> tuple[str, ...]:
    """Return which of `labels` each number in `columns` is for: by name, or else by position."""
    truth = table.truth
    if truth.is_indicators:
        labels = truth.classes
    truth_columns = truth.candidate.columns
    is_truth_named = truth.is_indicators and has_class_headings(truth_columns)
    spellings = [
        labels,
        *([truth_columns, list_variable_parts(truth_columns)[-1]] if is_truth_named else []),
    ]
    for known in spellings:
        named = list_named_labels(columns, known)
        if sorted(named) == sorted(known):
            label_by_spelling = dict(zip(known, labels, strict=True))
            return tuple(label_by_spelling[spelling] for spelling in named)
    width = len(columns) * table.profile.profile_column(columns[0]).width
    is_positional = not has_class_headings(columns) or get_column_positions(columns) == list(
        range(width)
    )
    if width == len(labels) and (is_positional or (truth.is_indicators and not is_truth_named)):
        return tuple(labels)
    raise FourfoldError(
        f"{describe_columns(columns)} should give one value for each of the {len(labels):,} "
        f"labels, {quote_list(labels, max_items=5)}.",
        t"Name the columns after the labels, and choose them with {Option('prediction')} or "
        t"{Option('probabilities')}.",
        table.profile.file,
    )
