"""The columns in which to search for weak slices. Ids, free text and model outputs never are."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fourfold.dataset import Feature, NumericColumn
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases, groups
from fourfold.inputs.case_rows import CaseRows
from fourfold.inputs.named_columns import NONE, find_column, require_columns, split_names
from fourfold.inputs.options import InputOptions
from fourfold.inputs.profile import MIN_EVIDENCE_ROWS, TableProfile
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.schema import FeatureKind, FeatureSource, TableSchema

ALL = "all"  # as the value of `slice_on`: every column that can be searched
_MAX_CATEGORY_WORDS, _MAX_CATEGORY_LENGTH = 6, 60
_CODE_WORDS = frozenset({"code", "zip", "zipcode", "postcode"})  # whole numbers with no order
_GRADE_WORDS = frozenset({"is", "correct", "incorrect", "right", "wrong", "error", "misclassified"})
_SEARCHABLE_ROLES = frozenset({"cost_fn", "cost_fp"})  # a price, such as an amount, is a feature


class _UnsearchableColumnError(Exception):
    """A column cannot be searched. The argument is a predicate, such as "holds free text"."""


def resolve_features(
    tables: Sequence[tuple[TableProfile, TableSchema]],
    options: InputOptions,
    array_columns: Sequence[str] = (),
) -> dict[str, FeatureSource]:
    """Return the columns that `options.slice_on` selects, or those of `array_columns` that suit.

    A named column that cannot be searched is an error. With `all` or arrays it is skipped.
    """
    profiles = [profile for profile, _ in tables]
    texts = [text for text in options.slice_on if text != NONE]
    named = list(_find_named_columns(profiles, [text for text in texts if text != ALL]))
    offered = list(array_columns)
    if ALL in texts:
        offered += (c for profile in profiles for c in profile.columns if _may_be_feature(c))
    if not (texts or offered):
        return {}
    reserved = {column for _, schema in tables for column in _list_reserved_columns(schema)}
    offered = [c for c in offered if c not in reserved and not aliases.is_id_name(c)]
    columns = dict.fromkeys([*named, *offered])
    # `round_scores` is not for features, whose kind it could change.
    profiles = [
        p if all(map(p.is_exact, columns)) else TableProfile(p.table, False, None) for p in profiles
    ]
    for profile in profiles:
        profile.prefetch_columns(column for column in columns if column in profile.columns)
    features = {}
    for column in columns:
        owners = [profile for profile in profiles if column in profile.columns]
        try:
            if column in reserved:
                raise _UnsearchableColumnError("already has another role, such as the truth")
            kinds = {_classify_column(profile, column) for profile in owners}
        except _UnsearchableColumnError as reason:
            if column in named:
                raise FourfoldError(
                    t"{Option('slice_on')}: column {quote_text(column)} {reason.args[0]}.",
                    "Name columns of categories or measurements that describe the cases.",
                    owners[0].file,
                ) from None
            continue
        kind: FeatureKind = "numeric" if kinds == {"numeric"} else "categorical"
        features[column] = FeatureSource(kind, is_named=column in named)
    if not features:
        raise FourfoldError(
            t"{Option('slice_on')} has no column to search: ids, free text, the truth and the "
            t"model's output are never used.",
            "Add named columns of categories or measurements that describe the cases.",
            profiles[-1].file,
        )
    return features


def _find_named_columns(profiles: Sequence[TableProfile], texts: Sequence[str]) -> Iterator[str]:
    """Yield the column of each name in `texts`, from the first of `profiles` that has it."""
    tables = [profile.table for profile in profiles]
    for name in (name for text in texts for name in split_names(text, tables)):
        table = next((table for table in tables if find_column(table, name)), tables[-1])
        yield from require_columns(table, [name], "slice_on")


def _may_be_feature(column: str) -> bool:
    """Return False if `column` is named like a truth, a model's output, or a grade of it."""
    name = aliases.parse_name(column)
    is_output = name.role == "prediction" or name.is_score or "probability" in name.kinds
    is_grade = _GRADE_WORDS.issuperset(aliases.split_words(column) or [""])
    return not (name.is_truth or name.role == "truth" or is_output or is_grade)


def _list_reserved_columns(schema: TableSchema) -> Iterator[str]:
    """Yield the columns of `schema` whose role rules out a search."""
    outputs = (source for model in schema.models for source in (model.prediction, model.score))
    roles = (block for role, block in schema.roles.items() if role not in _SEARCHABLE_ROLES)
    for assignment in filter(None, (schema.truth, *outputs, *roles)):
        yield from assignment.columns


def _classify_column(profile: TableProfile, column: str) -> FeatureKind:
    """Return how `column` is searched, or raise `_UnsearchableColumnError`."""
    table, words = profile.table, aliases.split_words(column)
    if column in table.duplicate_names or column in table.unreadable_columns:
        raise _UnsearchableColumnError("is named twice or cannot be read")
    summary, is_personal = (
        profile.profile_column(column),
        "person" in aliases.parse_name(column).kinds,
    )
    if summary.width > 1:
        raise _UnsearchableColumnError("holds lists")
    if aliases.is_index_name(column) or (is_personal and "name" in words):
        raise _UnsearchableColumnError("holds ids")
    is_code = aliases.is_id_name(column) or aliases.is_person_name(column)
    is_code |= not (summary.has_fractions or _CODE_WORDS.isdisjoint(words[-1:]))
    if summary.is_numeric and not (is_code or summary.is_indicator or summary.has_invalid_cells):
        if summary.kind == "integers" and profile.row_count >= MIN_EVIDENCE_ROWS:
            value_count = len(np.unique(profile.read_numbers((column,))))
            is_serial = is_personal or summary.maximum - summary.minimum + 1 == value_count
            if is_serial and 2 * value_count > profile.row_count:
                raise _UnsearchableColumnError("holds ids")
        return "numeric"
    values = profile.read_columns([column]).text[column].values
    if summary.is_numeric and summary.has_invalid_cells and len(values) > groups.MIN_ID_LEVELS:
        error = profile.read_columns(numbers=[column]).numbers[column].error
        example = f", such as {quote_text(error.text)}" if error else ""
        raise _UnsearchableColumnError(f"mixes finite numbers with other values{example}")
    if groups.identifies_cases(column, len(values), profile.row_count):
        raise _UnsearchableColumnError("holds ids or free text")
    long_count = sum(
        len(value) > _MAX_CATEGORY_LENGTH or len(value.split()) > _MAX_CATEGORY_WORDS
        for value in values
    )
    if 2 * long_count > len(values):
        raise _UnsearchableColumnError("holds free text")
    return "categorical"


def encode_features(
    rows: CaseRows, sources: Mapping[str, FeatureSource], case_count: int, options: InputOptions
) -> tuple[Feature, ...]:
    """Return the features `sources` of `rows`, which hold `case_count` distinct cases."""
    features: list[Feature] = []
    for name, source in sources.items():
        column = rows.columns.get(("feature", name))
        if column is None:
            if source.is_named:
                raise FourfoldError(
                    t"{Option('slice_on')}: column {quote_text(name)} is not in every file of the "
                    t"first model.",
                    "Add it to each of those files.",
                    rows.file,
                )
        elif source.kind == "numeric":
            features.append(NumericColumn(name, column))
        # Repeats and stacked models hide an id from `_classify_column`, which counts rows.
        elif source.is_named or not groups.identifies_cases(name, len(column.values), case_count):
            features.append(
                groups.encode_levels(column, "slice_on", case_count, options, rows.file)
            )
    return tuple(features)
