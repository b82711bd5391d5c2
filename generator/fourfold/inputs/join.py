"""Matching rows across tables: predictions to a truth file, and one model's cases to another's."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import PureWindowsPath
from typing import Any, Literal

import numpy as np

from fourfold.arrays import Ints
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import cells
from fourfold.inputs.case_rows import CaseRows
from fourfold.inputs.columns import TextColumn, combine_keys, find_duplicate_keys, find_key_rows
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.readers.table import Table
from fourfold.inputs.rules.outputs import compare_classes
from fourfold.inputs.schema import NUMBER_ROLES

# A truth that changes class this often for each class, or half as often as by chance, is unsorted.
MIN_CHANGES_PER_CLASS = 4
_MAX_RESPELLED_IDS = 10_000

type Pairing = Literal["id", "position", "sorted", "different"]


def join_truth(
    truth: CaseRows, outputs: Sequence[CaseRows], tables: dict[str | None, Table]
) -> CaseRows:
    """Return every row of `truth` with the models of `outputs`, then the rows that it lacks.

    `tables` are the sources by file, for error messages.
    """
    if "id" not in truth.columns:
        for output in outputs:
            _check_positions(truth, output, tables)
        return truth.merge_columns(outputs)
    truth_keys, unmatched_keys, null_count = truth.columns["id"], [], 0
    _check_unique(truth, tables[truth.file])
    for output in outputs:
        _check_unique(output, tables[output.file])
        _check_spelling(output, truth, tables[output.file])
        _check_spelling(truth, output, tables[truth.file])
        keys = output.columns["id"]
        unmatched = keys[find_key_rows(keys, truth_keys) < 0]
        if len(unmatched) == output.row_count:
            raise FourfoldError(
                f"no id in column {quote_text(output.column_names['id'])} occurs in column "
                f"{quote_text(truth.column_names['id'])} of {truth.file}.",
                t"Write the ids alike in both files, or name other columns with {Option('id')}.",
                output.file,
            )
        unmatched_keys.append(unmatched[unmatched != cells.NULL_KEY])
        null_count = max(null_count, len(unmatched) - len(unmatched_keys[-1]))
    extra = [np.unique(np.concatenate(unmatched_keys)), np.full(null_count, cells.NULL_KEY)]
    keys = np.concatenate([truth_keys, *extra])
    if len(keys) > truth.row_count:
        rows = np.arange(len(keys))
        truth = truth.take_rows(np.where(rows < truth.row_count, rows, -1))
    return truth.merge_columns([o.take_rows(find_key_rows(keys, o.columns["id"])) for o in outputs])


def _check_positions(truth: CaseRows, output: CaseRows, tables: dict[str | None, Table]) -> None:
    """Raise if `truth` and `output` differ in length, or in where blank lines were skipped."""
    if output.row_count != truth.row_count:
        raise FourfoldError(
            f"it has {output.row_count:,} rows and {truth.file} has {truth.row_count:,}, so they "
            "cannot be matched by position.",
            t"Name an id with {Option('id')}, or give both files the same rows in the same order.",
            output.file,
        )
    truth_blank_lines = tables[truth.file].list_blank_lines()
    if (
        truth_blank_lines
        and len(output_blank_lines := tables[output.file].list_blank_lines())
        == len(truth_blank_lines)
        and output_blank_lines != truth_blank_lines
    ):
        raise FourfoldError(
            f"its blank lines are not at the same places as those of {truth.file}, so the rows "
            "cannot be matched by position.",
            'Write "" on each line that stands for a missing value, and remove other blank lines.',
            output.file,
        )


def _check_unique(rows: CaseRows, table: Table) -> None:
    duplicates, name = find_duplicate_keys(rows.columns["id"]), rows.column_names["id"]
    if not len(duplicates):
        return
    cell = None
    if name in table.columns:
        cell = table.find_cell(name, lambda text: cells.compute_key(text) == duplicates[0])
    raise FourfoldError(
        f"{f'the id {quote_text(cell.text)}' if cell else 'an id'} is on more than one row of "
        f"column {quote_text(name)}.",
        t"Keep one row for each id, name the columns that tell rows apart as in "
        t"{Option('id', 'A,B')}, or add {Option('id', 'none')} to match rows by position.",
        table.file,
        cell.line if cell else None,
    )


def _check_spelling(rows: CaseRows, others: CaseRows, table: Table) -> None:
    """Raise if an id of `rows` would match one of `others` but for zeros, case or a file suffix."""
    name, keys, other_keys = rows.column_names["id"], rows.columns["id"], others.columns["id"]
    if name not in table.columns or (find_key_rows(keys, other_keys) >= 0).all():
        return
    if (find_key_rows(other_keys, keys) >= 0).all():  # no unmatched id is left to be its twin
        return
    texts = table.list_distinct_cells(name)
    is_unmatched = find_key_rows(np.array(list(map(cells.compute_key, texts))), other_keys) < 0
    variants: dict[int, tuple[str, str]] = {}
    for text in map(cells.clean_text, sorted(compress(texts, is_unmatched))[:_MAX_RESPELLED_IDS]):
        path = PureWindowsPath(text)  # it knows both kinds of slash
        forms = (text.lstrip("0"), text.lower(), text.upper(), path.name, path.stem)
        variants |= {cells.compute_key(form): (text, form) for form in forms if form}
    if not variants:
        return
    variant_keys = np.array(list(variants), np.int64)
    for key in variant_keys[
        (find_key_rows(variant_keys, other_keys) >= 0) & (find_key_rows(variant_keys, keys) < 0)
    ]:
        text, form = variants[int(key)]
        cause = f"the id {quote_text(text)} is written {quote_text(form)} in {others.file}."
        raise FourfoldError(cause, "Write the ids alike in both files.", table.file)


def unstack_models(rows: CaseRows) -> list[CaseRows]:
    """Return a table for each value of the model column of `rows`, with its model named so."""
    if "model_column" not in rows.columns:
        return [rows]
    column = rows.columns["model_column"]
    values = tuple(map(cells.normalize_value, column.values))
    column = replace(column, values=values).compact_values()
    tables = []
    for value in sorted(column.values, key=cells.get_natural_sort_key):
        name = value if value and not cells.is_number(value) else f"{column.name} {value}".strip()
        tables.append(
            rows.take_rows(column.codes == column.values.index(value)).rename_models(name)
        )
    return tables


def pair_models(
    tables: Sequence[CaseRows], trusts_position: bool
) -> tuple[list[CaseRows], Pairing]:
    """Return `tables` as one if their rows are shown to be the same cases, and how that is known.

    `trusts_position` says that the user vouches for the order of rows that have no id.
    """
    largest = max(tables, key=lambda table: table.row_count)
    if any("count" in table.columns for table in tables):
        return list(tables), "different"
    has_ids = all("id" in table.columns for table in tables)
    aligned = [
        table if table is largest else _align_rows(table, largest, has_ids) for table in tables
    ]
    if None in aligned:
        return list(tables), "different"
    is_identified = has_ids and not len(find_duplicate_keys(_get_case_keys(largest, largest)))
    if not (is_identified or trusts_position or _is_order_evidence(largest, has_ids)):
        return list(tables), "sorted"
    paired = replace(largest, models=()).merge_columns(list(filter(None, aligned)))
    return [paired], "id" if is_identified else "position"


def _align_rows(table: CaseRows, largest: CaseRows, has_ids: bool) -> CaseRows | None:
    """Return `table` in the row order of `largest`, if its cases are there with the same truth."""
    if not has_ids or np.array_equal(table.columns["id"], largest.columns["id"]):
        return (
            table
            if table.row_count == largest.row_count and _has_same_cases(table, largest)
            else None
        )
    table_keys, largest_keys = _get_case_keys(table, largest), _get_case_keys(largest, table)
    rows = find_key_rows(table_keys, largest_keys)
    if (
        (rows < 0).any()
        or len(find_duplicate_keys(table_keys))
        or len(find_duplicate_keys(largest_keys))
    ):
        return None
    if not _has_same_cases(table, replace(largest, models=()).take_rows(rows)):
        return None
    return table.take_rows(find_key_rows(largest_keys, table_keys))


def _get_case_keys(table: CaseRows, other: CaseRows) -> Ints:
    """Return ids that differ between repeats, and between splits, which may number rows afresh."""
    keys = [table.columns["id"]]
    if "repeat" in table.columns and "repeat" in other.columns:
        keys.append(table.columns["repeat"].compute_keys())
    if "split" in table.columns and "split" in other.columns:
        split = table.columns["split"]
        names = tuple(f"split {value.strip().casefold()}" for value in split.values)
        keys.append(replace(split, values=names).compute_keys())
    return combine_keys(keys)


def _has_same_cases(first: CaseRows, second: CaseRows) -> bool:
    """Return whether the truth, split, runs, groups, clusters, weights and costs match by row."""
    roles = ("truth", "split", *NUMBER_ROLES, "cluster", "repeat", "fold")
    keys = [key for key in first.columns if key in roles or key[0] == "group"]
    return ("repeat" in first.columns) == ("repeat" in second.columns) and all(
        key in second.columns and _is_equal(first.columns[key], second.columns[key]) for key in keys
    )


def _is_equal(first: Any, second: Any) -> bool:
    if isinstance(first, TextColumn):
        return bool(compare_classes(first, second).all())
    return not (first != second).sum()


def _is_order_evidence(table: CaseRows, has_ids: bool) -> bool:
    """Return whether the same truth in the same order shows that rows are the same cases.

    It does not where the rows are sorted by class, since any order within a class gives that.
    """
    truth = table.columns["truth"]
    if has_ids or not isinstance(truth, np.ndarray):
        return True
    shares = np.unique(truth, return_counts=True)[1] / len(truth)
    changes, expected = np.count_nonzero(np.diff(truth)), len(truth) * (1 - shares @ shares)
    return bool(changes >= min(MIN_CHANGES_PER_CLASS * len(shares), expected / 2))
