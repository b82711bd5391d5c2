"""Rules for the columns that describe rows: the split, the count, the weight and stacked models."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.dataset import get_split_role
from fourfold.inputs import aliases, cells
from fourfold.inputs.columns import ColumnNames, combine_keys, count_codes, find_key_rows
from fourfold.inputs.limits import MAX_GROUPS
from fourfold.inputs.profile import MIN_EVIDENCE_ROWS, TableProfile
from fourfold.inputs.readers.table import Table
from fourfold.inputs.rules.candidates import Candidate
from fourfold.inputs.rules.keys import identifies_rows, list_id_columns

MAX_TABULATED_COLUMNS = 6  # in a table that is taken for counts unasked
MAX_COLUMNS_FOR_VAGUE_COUNT = 12
MAX_CELLS_PER_ROW = 2  # possible combinations for each row of a table of counts
MAX_STACKED_MODELS = 30  # as many as a report compares; more values suggest a feature
MIN_SHARED_CASES = 0.95
_SHARE_TOLERANCE = 0.01


def has_split_name(column: str) -> bool:
    alias = aliases.parse_name(column).alias
    return alias in ("split", "split_flag", "vague_split") or "split" in aliases.split_words(column)


def may_be_split(table: Table, column: str) -> bool:
    """Return whether `column` needs a profile: one cell that is no split name rules it out."""
    return has_split_name(column) or (
        table.may_hold_words(column)
        and all(
            len(cell) < 30 and (aliases.is_split_name(cell) or cells.is_missing(cell))
            for cell in table.get_sample(column)
        )
    )


def propose_splits(profile: TableProfile, free: Sequence[str]) -> list[Candidate]:
    candidates = []
    for column in (column for column in free if may_be_split(profile.table, column)):
        if profile.profile_column(column).has_fractions:
            continue
        if profile.count_distinct(column) > MAX_GROUPS:
            continue
        alias, values = aliases.parse_name(column).alias, profile.count_values(column)
        roles = [get_split_role(value) for value in cells.list_classes(values)]
        is_named, is_varied = has_split_name(column), len(cells.list_classes(values)) > 1
        if (alias == "split" and (is_varied or any(roles))) or (
            alias == "split_flag" and is_varied and profile.profile_column(column).is_indicator
        ):
            candidates.append(Candidate("split", (column,), "name", precedence=2))
        elif all(roles) and "train" in roles and (is_varied or is_named):
            candidates.append(Candidate("split", (column,), "values", precedence=1))
        elif len(values) > 1 and any(roles) and (is_named or (all(roles) and is_varied)):
            precedence = 1 if all(roles) else -1
            candidates.append(Candidate("split", (column,), "values", "suggestion", precedence))
    return candidates


def may_be_count(table: Table, column: str) -> bool:
    alias = aliases.parse_name(column).alias
    is_narrow = len(table.columns) <= MAX_COLUMNS_FOR_VAGUE_COUNT
    return alias == "count" or (alias == "vague_count" and is_narrow)


def propose_counts(
    profile: TableProfile, free: Sequence[str], class_columns: ColumnNames
) -> list[Candidate]:
    """Propose the column of cases per row. `class_columns` hold the truth and the predictions."""
    candidates = []
    for column in (column for column in free if may_be_count(profile.table, column)):
        counts = {cells.parse_count(value) for value in profile.count_values(column) if value}
        numbers_rows = len(counts) == profile.row_count >= MIN_EVIDENCE_ROWS and any(
            counts == set(range(first, first + len(counts))) for first in (0, 1)
        )
        if None in counts or counts <= {1} or numbers_rows:
            continue
        if _is_tabulated(profile, column, class_columns):
            candidates.append(Candidate("count", (column,), "values"))
        else:
            precedence = 1 if len(profile.columns) <= len(class_columns) + 2 else -1
            candidates.append(Candidate("count", (column,), "name", "suggestion", precedence))
    if len(candidates) > 1:  # each then makes the other's table look tabulated, or not, by chance
        return [replace(candidate, strength="suggestion") for candidate in candidates]
    return candidates


def _is_tabulated(profile: TableProfile, count: str, class_columns: ColumnNames) -> bool:
    """Return whether the columns beside `count` have few values, and no combination repeats."""
    if len(profile.columns) > MAX_TABULATED_COLUMNS or not class_columns:
        return False
    others = [name for name in profile.columns if name not in (count, *class_columns)]
    if any(map(aliases.is_id_name, others)):
        return False
    factors = []
    for column in others:
        if profile.profile_column(column).has_fractions:
            if not _holds_shares(profile, column, count):
                return False
        elif not profile.is_unique((column,)):  # a row's name says nothing about combinations
            factors.append(column)
    batch = profile.read_columns(text=[*class_columns, *factors])
    codes = {name: batch.text[name].codes.astype(np.int64) for name in (*class_columns, *factors)}
    class_pairs = len(np.unique(combine_keys(codes[name] for name in class_columns)))
    cell_count = class_pairs * math.prod(len(batch.text[name].values) for name in factors)
    is_unique = len(np.unique(combine_keys(codes.values()))) == profile.row_count
    return is_unique and cell_count <= MAX_CELLS_PER_ROW * profile.row_count


def _holds_shares(profile: TableProfile, column: str, count: str) -> bool:
    """Return whether `column` gives each value of `count` as a share of their total."""
    values = profile.read_numbers((column, count))
    if not np.isfinite(values).all() or not values.sum(axis=0).all():
        return False
    shares, count_shares = (values / values.sum(axis=0)).T
    return bool((abs(shares - count_shares) < _SHARE_TOLERANCE * count_shares + 5e-4).all())


def has_weight_name(column: str) -> bool:
    return aliases.parse_name(column).alias == "weight"


def propose_weights(profile: TableProfile, free: Sequence[str]) -> list[Candidate]:
    """Suggest each numeric column that is named like a weight, unless it is constant."""
    return [
        Candidate("sample_weight", (column,), "name", "suggestion", precedence=1)
        for column in filter(has_weight_name, free)
        if (summary := profile.profile_column(column)).minimum < summary.maximum
    ]


def has_model_name(column: str) -> bool:
    return aliases.parse_name(column).alias in ("model", "vague_model")


def find_case_id(profile: TableProfile) -> ColumnNames:
    """Return the id-like column with the most distinct values, if it can identify a case.

    Under stacked models a case's id repeats, so a unique column is the last choice.
    """
    blocks = [(column,) for column in list_id_columns(profile)]
    blocks = [block for block in blocks if not profile.is_unique(block)] or blocks
    best = max(blocks, key=lambda block: len(np.unique(profile.read_keys(block))), default=())
    return best if best and identifies_rows(profile, best, MAX_STACKED_MODELS) else ()


def propose_model_columns(
    profile: TableProfile,
    free: Sequence[str],
    truth: ColumnNames,
    key: ColumnNames,
    count: str | None,
) -> list[Candidate]:
    """Propose the column whose values are stacked models. `key` is the id of a case, if any."""
    candidates = []
    for column in filter(has_model_name, free):
        if not 1 < profile.count_distinct(column) <= MAX_GROUPS:
            continue
        is_plain = aliases.parse_name(column).alias == "model"
        has_same_classes = bool(truth) and has_same_class_counts(profile, column, truth, count)
        if has_same_ids(profile, column, (*key, *truth)) if key else is_plain and has_same_classes:
            candidates.append(Candidate("model_column", (column,), "values"))
        elif profile.count_distinct(column) <= MAX_STACKED_MODELS:
            precedence = 1 if is_plain or has_same_classes else -1
            candidates.append(
                Candidate("model_column", (column,), "name", "suggestion", precedence)
            )
    return candidates


def has_same_class_counts(
    profile: TableProfile, column: str, truth: ColumnNames, count: str | None
) -> bool:
    """Return whether each value of `column` has equally many cases of each class."""
    batch = profile.read_columns(text=[column, *filter(None, [count])], keys=truth)
    models, weights = batch.text[column], batch.counts
    if count:
        counts = np.array([cells.parse_count(value) or 0 for value in batch.text[count].values])
        weights = counts[batch.text[count].codes] * (1 if weights is None else weights)
    classes, codes = np.unique(combine_keys(batch.keys[c] for c in truth), return_inverse=True)
    cell_codes = models.codes.astype(np.int64) * len(classes) + codes
    table = count_codes(cell_codes, len(models.values) * len(classes), weights)
    rows = table.reshape(len(models.values), -1)
    return bool((rows == rows[0]).all())


def has_same_ids(profile: TableProfile, column: str, case_columns: ColumnNames) -> bool:
    """Return whether the same `case_columns` recur under each value of `column`."""
    batch = profile.read_columns(text=[column], keys=case_columns)
    models, keys = batch.text[column], combine_keys(batch.keys[name] for name in case_columns)
    key_sets = sorted((keys[models.codes == code] for code in range(len(models.values))), key=len)
    largest = key_sets[-1]
    # A patient_id recurs under each treatment method, but also within one.
    return 2 * len(np.unique(largest)) > len(largest) and all(
        np.count_nonzero(find_key_rows(model_keys, largest) >= 0) > MIN_SHARED_CASES * len(largest)
        for model_keys in key_sets[:-1]
    )
