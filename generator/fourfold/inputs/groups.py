"""Splits, groups and clusters, with no level that would show a single case."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.arrays import Bools, Ints
from fourfold.dataset import NO_GROUP, SMALL_GROUPS, CategoricalColumn
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases, cells
from fourfold.inputs.columns import TextColumn, count_codes, get_code_dtype, remap_codes
from fourfold.inputs.labels import ask_about_letter_case
from fourfold.inputs.limits import MAX_GROUPS
from fourfold.inputs.options import InputOptions
from fourfold.inputs.quoting import quote_text

MIN_ID_LEVELS = 10  # a column with fewer values is an id only if it is named like a person's
MIN_CASES_PER_LEVEL = 2  # on average; with fewer, any column is an id or a measurement
MIN_CASES_PER_ID_LEVEL = 20  # the same for a column such as store_id


def encode_levels(
    column: TextColumn, key: str, case_count: int, options: InputOptions, file: str | None
) -> CategoricalColumn:
    """Return the levels of `column` in natural order, with missing values last.

    `key` is the option that named it. Raise if the levels would identify cases.
    """
    values = list(map(cells.normalize_value, column.values))
    _check_not_id(column.name, len(set(values)), case_count, key, file)
    given = (value for value in values if not cells.is_missing(value))
    is_numeric = all(v.casefold() in cells.BOOLEANS or cells.is_number(v) for v in given)
    missing = {"", *map(cells.normalize_value, options.missing)}
    values = [
        NO_GROUP if v in missing or (is_numeric and cells.is_missing(v)) else v for v in values
    ]
    if options.letter_case != "keep":
        spellings = {value.casefold(): value for value in sorted(values)}
        other = next((v for v in sorted(values) if spellings[v.casefold()] != v), None)
        if other and not (key == "split" or is_numeric or options.letter_case):
            raise ask_about_letter_case(column.name, other, spellings[other.casefold()], file)
        values = [spellings[value.casefold()] for value in values]
    levels = sorted(set(values), key=lambda v: (v == NO_GROUP, cells.get_natural_sort_key(v)))
    indexes = {level: index for index, level in enumerate(levels)}
    codes = remap_codes(column.codes, [indexes[value] for value in values])
    return CategoricalColumn((column.name,), tuple((level,) for level in levels), codes)


def identifies_cases(name: str, level_count: int, case_count: int) -> bool:
    """Return whether the levels of the column `name` would show single cases or people."""
    min_cases = MIN_CASES_PER_ID_LEVEL if aliases.is_id_name(name) else MIN_CASES_PER_LEVEL
    is_sparse = level_count >= MIN_ID_LEVELS and min_cases * level_count > case_count
    return is_sparse or aliases.is_person_name(name)


def _check_not_id(name: str, level_count: int, case_count: int, key: str, file: str | None) -> None:
    if identifies_cases(name, level_count, case_count):
        raise FourfoldError(
            t"{Option(key, name)} makes {level_count:,} groups of {case_count:,} cases from an id "
            t"or a measurement, so the report would show single cases or people.",
            t"Use a coarser column, {Option('bins', f'{name}=4')} to cut numbers, or "
            t"{Option('time', name)} for dates. For several rows of one patient or unit, use "
            t"{Option('cluster', name)}.",
            file,
        )
    if key == "split":
        _check_level_count(name, level_count, key, file)


def _check_level_count(name: str, level_count: int, key: str, file: str | None) -> None:
    if level_count > MAX_GROUPS:
        raise FourfoldError(
            t"{Option(key, name)} makes {level_count:,} groups, and the limit is {MAX_GROUPS:,}.",
            "Use a coarser column.",
            file,
        )


def cross_levels(columns: Sequence[CategoricalColumn]) -> CategoricalColumn:
    """Return the combinations of the levels of `columns` that occur."""
    crossed, *others = columns
    for column in others:
        size = len(column.levels)
        combined = crossed.codes.astype(np.int64) * size + column.codes
        pairs, codes = np.unique(combined, return_inverse=True)
        levels = tuple(crossed.levels[p // size] + column.levels[p % size] for p in pairs.tolist())
        codes = codes.astype(get_code_dtype(len(pairs)))
        crossed = CategoricalColumn(crossed.columns + column.columns, levels, codes)
    return crossed


def pool_small_groups(
    groups: CategoricalColumn,
    split: CategoricalColumn | None,
    counts: Ints | None,
    min_size: int,
    file: str | None,
) -> CategoricalColumn:
    """Return `groups` with those under `min_size` cases in a split pooled there, and not named."""
    level_count, split_count = len(groups.levels), len(split.levels) if split else 1
    cell_codes = groups.codes
    if split:
        cell_codes = split.codes.astype(np.int32) * level_count + groups.codes
    sizes = count_codes(cell_codes, split_count * level_count, counts).reshape(split_count, -1)
    is_small = (sizes > 0) & (sizes < min_size)
    if is_small.any():
        is_named = (sizes >= min_size).any(axis=0)
        mapping = np.where(is_small, is_named.sum(), is_named.cumsum() - 1)
        levels = [level for level, named in zip(groups.levels, is_named, strict=True) if named]
        levels.append((SMALL_GROUPS,) * len(groups.columns))
        groups = replace(
            groups, levels=tuple(levels), codes=remap_codes(cell_codes, mapping.ravel())
        )
    _check_level_count(",".join(groups.columns), len(groups.levels), "by", file)
    return groups


def encode_clusters(keys: Ints, name: str, is_answered: Bools, file: str | None) -> Ints:
    """Return the cluster index of each row, numbered without regard to row order."""
    if (keys[is_answered] == cells.NULL_KEY).any():
        raise FourfoldError(
            f"column {quote_text(name)} is empty in some rows, so their cluster is unknown.",
            t"Fill it in, with a value of its own for a row that stands alone, or leave out "
            t"{Option('cluster')}.",
            file,
        )
    distinct, codes = np.unique(keys, return_inverse=True)
    return codes.astype(get_code_dtype(len(distinct)))
