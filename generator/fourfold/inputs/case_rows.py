"""Decoded columns with aligned rows, which can be selected, concatenated and merged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
lazy from scipy import sparse

from fourfold.arrays import Bools, Ints
from fourfold.dataset import NO_ANSWER, ModelOutput
from fourfold.errors import FourfoldError, Option
from fourfold.inputs.cells import NULL_KEY
from fourfold.inputs.columns import TextColumn, concatenate_text, unify_float_dtypes
from fourfold.inputs.schema import RowRole

# A role, or a group, checked id or feature with its name.
type ColumnKey = (
    RowRole
    | Literal["truth", "has_truth", "output_row", "truth_row"]
    | tuple[Literal["group", "checked_id", "feature"], str]
)

MODEL_ARRAYS = ("predicted", "score", "class_scores", "confidence", "answered")


@dataclass(frozen=True)
class CaseRows:
    """`columns` holds text columns and arrays. Counts are floats, so that one can be missing."""

    file: str | None
    row_count: int
    columns: Mapping[ColumnKey, Any]
    models: tuple[ModelOutput, ...] = ()
    column_names: Mapping[ColumnKey, str] = frozendict()  # for messages

    def take_rows(self, rows: Ints | Bools) -> CaseRows:
        """Return the selected `rows`. Index -1 selects a row that is missing in every column."""
        return replace(
            self,
            row_count=int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows),
            columns={key: _take_rows(column, rows) for key, column in self.columns.items()},
            models=tuple(
                replace(m, **{name: _take_rows(a, rows) for name, a in get_model_arrays(m).items()})
                for m in self.models
            ),
        )

    def set_column(self, key: ColumnKey, column: Any) -> CaseRows:
        """Return these rows with `column` under `key`, or without `key` if `column` is None."""
        columns = {k: c for k, c in {**self.columns, key: column}.items() if c is not None}
        return replace(self, columns=columns)

    def merge_columns(self, others: Sequence[CaseRows]) -> CaseRows:
        """Return these rows with the models of `others`, and any columns that they lack."""
        tables = (*reversed(others), self)
        return replace(
            self,
            columns={key: column for table in tables for key, column in table.columns.items()},
            models=(*self.models, *(model for table in others for model in table.models)),
            column_names={key: n for table in tables for key, n in table.column_names.items()},
        )

    def rename_models(self, name: str, as_prefix: bool = False) -> CaseRows:
        """Return these rows with their only model called `name`, or else prefixed with it."""
        is_prefix = as_prefix or len(self.models) > 1
        names = [f"{name} {model.name}" if is_prefix else name for model in self.models]
        models = (replace(model, name=new) for model, new in zip(self.models, names, strict=True))
        return replace(self, models=tuple(models))

    def get_counts(self) -> Ints | None:
        """Return the cases in each row. A row that found no partner in a join is one case."""
        counts = self.columns.get("count")
        return None if counts is None else np.nan_to_num(counts, nan=1).astype(np.int64)


def get_model_arrays(model: ModelOutput) -> dict[str, Any]:
    return {name: array for name in MODEL_ARRAYS if (array := getattr(model, name)) is not None}


def _take_rows(column: Any, rows: Ints | Bools) -> Any:
    if isinstance(column, TextColumn):
        return column.take_rows(rows)
    selected = column[rows]
    # A sparse label matrix has a mask beside it, which marks its missing rows.
    if rows.dtype != bool and isinstance(selected, np.ndarray):
        null = {"f": np.nan, "b": False}.get(selected.dtype.kind, NO_ANSWER)
        selected[rows < 0] = NULL_KEY if selected.dtype == np.int64 else null
    return selected


def _concatenate_columns(parts: list[Any]) -> Any:
    if isinstance(parts[0], TextColumn):
        return concatenate_text(parts)
    if not isinstance(parts[0], np.ndarray):
        return sparse.vstack(parts, format="csr")
    return np.concatenate(unify_float_dtypes(parts) if parts[0].dtype.kind == "f" else parts)


def concatenate_rows(parts: Sequence[CaseRows]) -> CaseRows:
    """Return the rows of `parts`, which are the splits of one model's output, as one table."""
    first = parts[0]
    if len(parts) == 1:
        return first

    def describe_models(part: CaseRows) -> list[object]:
        return [(list(get_model_arrays(m)), m.score_kind, m.highest_score) for m in part.models]

    for part in parts:
        if describe_models(part) != describe_models(first):
            raise FourfoldError(
                f"its model columns are not those of {first.file}, so the files are not splits of "
                "one model's output.",
                t"Give both the same columns, or name the shared ones with {Option('prediction')}, "
                t"{Option('score')} and {Option('score_kind')}.",
                part.file,
            )
    if any("count" in part.columns for part in parts):
        parts = [replace(p, columns={"count": np.ones(p.row_count), **p.columns}) for p in parts]
    if any("repeat" in part.columns for part in parts):  # a part with no repeats is one repeat
        parts = [
            replace(
                p, columns={"repeat": TextColumn.repeat("repeat", "1", p.row_count), **p.columns}
            )
            for p in parts
        ]
    shared = [key for key in parts[0].columns if all(key in part.columns for part in parts)]
    models = tuple(
        replace(
            same[0],
            **{
                n: _concatenate_columns([getattr(m, n) for m in same])
                for n in get_model_arrays(same[0])
            },
        )
        for same in zip(*(part.models for part in parts), strict=True)
    )
    return replace(
        first,
        row_count=sum(part.row_count for part in parts),
        columns={
            key: _concatenate_columns([part.columns[key] for part in parts]) for key in shared
        },
        models=models,
    )
