"""Repeats and folds: their levels, and the joins and id checks that hold within each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from fourfold.arrays import Bools, Ints
from fourfold.dataset import CategoricalColumn, get_split_role
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import cells, join
from fourfold.inputs.case_rows import CaseRows, concatenate_rows
from fourfold.inputs.columns import IdCounts, TextColumn, combine_keys, count_ids, remap_codes
from fourfold.inputs.limits import MAX_RUNS
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.readers.table import Table

type RunRole = Literal["repeat", "fold"]


def drop_constant_repeat(rows: CaseRows) -> CaseRows:
    """Return `rows` without its column of repeats, if that has only one value."""
    column = rows.columns.get("repeat")
    if column is None or len(column.compute_class_codes()[0]) > 1:
        return rows
    return replace(rows, columns={k: c for k, c in rows.columns.items() if k != "repeat"})


def join_truth_by_repeat(
    truth: CaseRows, outputs: Sequence[CaseRows], tables: dict[str | None, Table]
) -> CaseRows:
    """Return `join.join_truth`, applied to each repeat if ids match rows, since they recur."""
    repeated = [rows.columns["repeat"] for rows in outputs if "repeat" in rows.columns]
    if not repeated or "id" not in truth.columns:
        return join.join_truth(truth, outputs, tables)

    def select_repeat(rows: CaseRows, value: str) -> CaseRows:
        if "repeat" not in rows.columns:
            return rows
        mask = rows.columns["repeat"].compute_keys() == cells.compute_key(value)
        if not mask.any():
            raise FourfoldError(
                f"no row has the repeat {quote_text(value)}, which another model or file has.",
                "Give every model the same repeats.",
                rows.file,
            )
        return rows.take_rows(mask)

    parts = []
    values = {cells.compute_key(value): value for column in repeated for value in column.values}
    for value in values.values():
        selected = [select_repeat(rows, value) for rows in outputs]
        joined = join.join_truth(select_repeat(truth, value), selected, tables)
        column = TextColumn.repeat(repeated[0].name, value, joined.row_count)
        parts.append(replace(joined, columns={**joined.columns, "repeat": column}))
    return concatenate_rows(parts)


def encode_runs(rows: CaseRows, role: RunRole, is_answered: Bools) -> CategoricalColumn | None:
    """Return the levels of the `role` column of `rows` in natural order, or None without one."""
    if (column := rows.columns.get(role)) is None:
        return None
    option = Option(role, column.name)
    names, codes = column.compute_class_codes()
    if (codes[is_answered] < 0).any():
        raise FourfoldError(
            f"column {quote_text(column.name)} is empty in some rows, so their {role} is unknown.",
            t"Fill it in, or use {Option(role, 'none')}.",
            rows.file,
        )
    if len(names) > MAX_RUNS:
        raise FourfoldError(
            t"{option} has {len(names):,} values, and the limit is {MAX_RUNS:,}.",
            t"Name another column, or use {Option(role, 'none')}.",
            rows.file,
        )
    levels = sorted(names, key=cells.get_natural_sort_key)
    # Code -1 takes the last entry: an unanswered row with no value joins the first level.
    codes = remap_codes(codes, [*map(levels.index, names), 0])
    return CategoricalColumn((column.name,), tuple((level,) for level in levels), codes)


def _partition_rows(rows: CaseRows, roles: Sequence[RunRole]) -> Iterator[Ints]:
    """Yield the row indexes of each combination of values in the `roles` columns."""
    keys = [rows.columns[role].compute_keys() for role in roles if role in rows.columns]
    combined = combine_keys(keys) if keys else np.zeros(rows.row_count, np.int8)
    order = np.argsort(combined, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(combined[order])) + 1)


def count_ids_within_runs(keys: Ints, rows: CaseRows, counts: Ints | None) -> IdCounts:
    """Return `count_ids`, ignoring the recurrences that repeats and folds cause by design.

    Each count is the highest of any repeat or, between splits, of any fold.
    """
    split = rows.columns.get("split")
    if not {"repeat", "fold"} & rows.columns.keys():
        return count_ids(keys, split, counts)

    def count_ids_by_partition(keys: Ints, roles: Sequence[RunRole]) -> list[IdCounts]:
        return [
            count_ids(keys[r], split and split.take_rows(r), None if counts is None else counts[r])
            for r in _partition_rows(rows, roles)
        ]

    held_out_keys = keys
    if split and "fold" in rows.columns:  # a case is in the training rows of every other fold
        is_training = np.array([get_split_role(value) == "train" for value in split.values])
        held_out_keys = np.where(is_training[split.codes], cells.NULL_KEY, keys)
    by_repeat = count_ids_by_partition(held_out_keys, ["repeat"])
    return IdCounts(
        max(ids.distinct for ids in by_repeat),
        max(ids.repeated for ids in by_repeat),
        max(ids.shared for ids in count_ids_by_partition(keys, ["repeat", "fold"])) if split else 0,
    )
