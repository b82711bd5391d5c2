"""Applying an `InputSchema` to its tables. Nothing here decides a role."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.arrays import Bools, Ints
from fourfold.dataset import NO_ANSWER, CaseTable, Dataset, IdOverlap, ModelOutput
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases, groups, join, runs
from fourfold.inputs.bins import encode_bins
from fourfold.inputs.case_rows import CaseRows, concatenate_rows, get_model_arrays
from fourfold.inputs.columns import IdCounts
from fourfold.inputs.decode import decode_table
from fourfold.inputs.describe import describe_schema
from fourfold.inputs.features import encode_features
from fourfold.inputs.options import InputOptions
from fourfold.inputs.periods import encode_periods
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.rules.keys import MAX_ROWS_PER_ID
from fourfold.inputs.schema import NUMBER_ROLES, InputSchema, TableSchema

ROWS_PER_TABLE = (
    1 << 40
)  # a traced row of predictions is its table's index times this, plus its own


def load_dataset(
    profiles: Sequence[TableProfile],
    truth_profile: TableProfile | None,
    schema: InputSchema,
    options: InputOptions,
    traces_rows: bool = False,
) -> Dataset:
    """Return the dataset that `schema` describes. `profiles` are those of `schema.tables`.

    With `traces_rows`, which needs unmerged rows, the first table has `source_rows`.
    """
    first = schema.tables[0]
    # A single table's ids are counted by its own engine, so they need not be loaded.
    counts_ids_in_engine = (
        len(profiles) == 1
        and not truth_profile
        and not any(first.get_columns(role) for role in ("model_column", "repeat", "fold"))
        and all(len(block) == 1 for block in first.checked_ids)
    )
    by_model: dict[str | None, list[CaseRows]] = {}
    for index, (profile, table) in enumerate(zip(profiles, schema.tables, strict=True)):
        rows = decode_table(profile, table, schema, not counts_ids_in_engine)
        if traces_rows:
            rows = rows.set_column("output_row", index * ROWS_PER_TABLE + np.arange(rows.row_count))
        by_model.setdefault(table.file_model, []).append(rows)
    tables = []
    for name, parts in by_model.items():
        for rows in map(runs.drop_constant_repeat, join.unstack_models(concatenate_rows(parts))):
            tables.append(
                rows.rename_models(name, "model_column" in rows.columns) if name else rows
            )
    tables[1:] = (rows.set_column("output_row", None) for rows in tables[1:])
    pairing = None
    if truth_profile and schema.truth_table:
        truth = decode_table(truth_profile, schema.truth_table, schema, keeps_checked_ids=True)
        if traces_rows:
            truth = truth.set_column("truth_row", np.arange(truth.row_count))
        sources = {profile.file: profile.table for profile in (truth_profile, *profiles)}
        tables = [runs.join_truth_by_repeat(truth, tables, sources)]
    elif len(tables) > 1:
        trusts_position = "id" in first.roles and not first.get_columns("id")
        tables, pairing = join.pair_models(tables, trusts_position)
    case_tables, totals = [], np.zeros(3, np.int64)
    for rows in tables:
        case_table, row_totals = _build_case_table(rows, schema, options)
        ids = _count_ids_in_table(profiles[0], first) if counts_ids_in_engine else {}
        case_count = int(row_totals[0]) // (
            len(case_table.repeat.levels) if case_table.repeat else 1
        )
        overlaps = _list_id_overlaps(rows, ids, first, case_count)
        case_tables.append(replace(case_table, ids=overlaps))
        totals += row_totals
    names, (read, without_truth, without_output) = schema.labels.names, totals.tolist()
    return Dataset(
        schema.task,
        names,
        None if schema.positive is None else names.index(schema.positive),
        tuple(case_tables),
        read,
        without_truth,
        without_output,
        readings=describe_schema(schema, profiles, truth_profile, pairing, options),
        input_schema=schema.to_record(),
        weight_column=tables[0].column_names.get("sample_weight"),
    )


def _build_case_table(
    rows: CaseRows, schema: InputSchema, options: InputOptions
) -> tuple[CaseTable, Ints]:
    """Return the rows that have a truth, and the cases read, without truth and without output."""
    counts = rows.get_counts()
    if counts is not None and not counts.all():
        rows, counts = rows.take_rows(counts > 0), counts[counts > 0]
    has_truth, answered = rows.columns["has_truth"], list(map(_get_complete_mask, rows.models))
    _check_usable(rows, answered)

    def count_cases(mask: Bools) -> int:
        return int(np.count_nonzero(mask) if counts is None else counts[mask].sum())

    case_count, without_truth = count_cases(has_truth), count_cases(~has_truth)
    without_output = count_cases(has_truth & ~np.logical_and.reduce(answered))
    rows = replace(
        rows, models=tuple(map(_blank_incomplete_rows, rows.models, answered, strict=True))
    )
    is_answered = np.logical_or.reduce(answered)
    if without_truth:
        rows, is_answered = rows.take_rows(has_truth), is_answered[has_truth]
    columns, counts, file = rows.columns, rows.get_counts(), rows.file
    repeat, fold = (runs.encode_runs(rows, role, is_answered) for role in ("repeat", "fold"))
    repeat_count = len(repeat.levels) if repeat else 1
    distinct_count, min_group_rows = (
        case_count // repeat_count,
        options.min_group_size * repeat_count,
    )
    split = cluster = None
    if "split" in columns:
        split = groups.encode_levels(columns["split"], "split", distinct_count, options, file)
    breakdowns = []
    for names in schema.breakdowns:
        levels = [
            encode_bins(n, columns["group", n], counts, schema.bins[n])
            if n in schema.bins
            else groups.encode_levels(columns["group", n], "by", distinct_count, options, file)
            for n in names
        ]
        crossed = groups.cross_levels(levels)
        breakdowns.append(groups.pool_small_groups(crossed, split, counts, min_group_rows, file))
    if "time" in columns:
        periods = encode_periods(columns["time"], options.period, distinct_count, file)
        breakdowns.append(groups.pool_small_groups(periods, split, counts, min_group_rows, file))
    if "cluster" in columns:
        cluster = groups.encode_clusters(
            columns["cluster"], rows.column_names["cluster"], is_answered, file
        )
    table = CaseTable(columns["truth"], rows.models, counts, split, tuple(breakdowns), cluster)
    _check_joined_numbers(rows, is_answered)
    table = replace(
        table,
        weights=columns.get("sample_weight"),
        cost_fn=columns.get("cost_fn"),
        cost_fp=columns.get("cost_fp"),
    )
    features = encode_features(rows, schema.features, distinct_count, options)
    table = replace(table, repeat=repeat, fold=fold, features=features)
    if (output_rows := columns.get("output_row")) is not None:
        source_rows = np.column_stack([output_rows, columns.get("truth_row", output_rows)])
        table = replace(table, source_rows=source_rows)
    return table, np.array([case_count + without_truth, without_truth, without_output])


def _check_joined_numbers(rows: CaseRows, is_answered: Bools) -> None:
    """Raise if a join left a row without its weight, or an answered row without its cost."""
    for role in NUMBER_ROLES:
        if role in rows.columns:
            is_missing = np.isnan(rows.columns[role])
            if (is_missing if role == "sample_weight" else is_missing & is_answered).any():
                raise FourfoldError(
                    t"some rows have no {Option(role)}, as they are not in the file that has "
                    t"column {quote_text(rows.column_names[role])}.",
                    "Put that column in the file that has every case.",
                    rows.file,
                )


def _get_complete_mask(model: ModelOutput) -> Bools:
    """Return the mask of the rows that have every part of `model`'s output."""
    masks = [] if model.answered is None else [model.answered]
    if isinstance(model.predicted, np.ndarray):
        masks.append(model.predicted != NO_ANSWER)
    for values in (model.score, model.class_scores, model.confidence):
        if values is not None:
            masks.append(~np.isnan(values if values.ndim == 1 else values.max(axis=1)))
    return masks[0] if len(masks) == 1 else np.asarray(np.logical_and.reduce(masks))


def _blank_incomplete_rows(model: ModelOutput, is_complete: Bools) -> ModelOutput:
    """Return `model` with each row that lacks part of its output lacking all of it."""
    arrays = get_model_arrays(model)
    if model.answered is not None:
        return replace(model, answered=None if is_complete.all() else is_complete)
    if is_complete.all() or [array.ndim for array in arrays.values()] == [1]:
        return model
    for name, array in arrays.items():
        arrays[name] = array.copy()
        arrays[name][~is_complete] = NO_ANSWER if name == "predicted" else np.nan
    return replace(model, **arrays)


def _check_usable(rows: CaseRows, answered: Sequence[Bools]) -> None:
    has_truth = rows.columns["has_truth"]
    if not has_truth.any():
        raise FourfoldError(
            "no row has a truth.", t"Name its column with {Option('truth')}.", rows.file
        )
    for model, is_answered in zip(rows.models, answered, strict=True):
        if not (is_answered & has_truth).any():
            raise FourfoldError(
                f"no row has both a truth and an answer from {quote_text(model.name)}.",
                t"Name the model's columns with {Option('prediction')} or {Option('score')}.",
                rows.file,
            )


def _count_ids_in_table(profile: TableProfile, table: TableSchema) -> dict[str, IdCounts]:
    split = next(iter(table.get_columns("split")), None)
    return {column: profile.table.count_ids(column, split) for (column,) in table.checked_ids}


def _list_id_overlaps(
    rows: CaseRows, counted: dict[str, IdCounts], table: TableSchema, case_count: int
) -> tuple[IdOverlap, ...]:
    """Return the repeats of each id of cases or people, and the clusters that splits share.

    `counted` holds the ids that the engine counted; the others are among the columns of `rows`.
    """
    split = rows.columns.get("split")
    for key, keys in rows.columns.items():
        if key[0] == "checked_id":
            counted = counted | {key[1]: runs.count_ids_within_runs(keys, rows, rows.get_counts())}
    is_named = "id" in table.roles and table.roles["id"].rule == "option"
    overlaps = [
        IdOverlap(name, ids.repeated, ids.shared)
        for name, ids in counted.items()
        if is_named
        or aliases.is_person_name(name)
        or (MAX_ROWS_PER_ID * ids.distinct > case_count and (ids.distinct > 1 or case_count == 1))
    ]
    if "cluster" in rows.columns:
        shared = (
            runs.count_ids_within_runs(rows.columns["cluster"], rows, None).shared if split else 0
        )
        overlaps.append(IdOverlap(rows.column_names["cluster"], 0, shared))
    return tuple(overlaps)
