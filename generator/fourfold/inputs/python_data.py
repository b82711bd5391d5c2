"""Data frames and arrays from Python, read by the same rules as files."""

from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np

from fourfold.dataset import Dataset
from fourfold.errors import FourfoldError
from fourfold.inputs.columns import ColumnNames
from fourfold.inputs.named_columns import ROW_ROLES, NamedColumns
from fourfold.inputs.options import InputOptions
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.reader import read_table
from fourfold.inputs.readers.array_table import ArrayColumn, ArrayTable
from fourfold.inputs.readers.frames import (
    create_column,
    list_frame_columns,
    open_frame,
    wrap_native,
)
from fourfold.inputs.readers.table import normalize_name
from fourfold.inputs.schema import DEFAULT_MODEL_NAME


def read_frame(frame: Any, options: InputOptions) -> Dataset:
    """Read a pandas, Polars or Arrow table, a dict of columns, or a lazy frame of any engine."""
    return read_table(open_frame(frame), options)


def read_arrays(
    truth: Any, predicted: Any, scores: Any, options: InputOptions, **arrays: Any
) -> Dataset:
    """Read lists, arrays or series, matched by position.

    `arrays` are `confidence`, `by`, `slice_on` and the row roles. `predicted`, `scores`, `by` and
    `slice_on` may be dicts.
    """
    confidence = arrays.get("confidence")
    if truth is None:
        raise FourfoldError("there is no truth.", "Give the actual class of each case.")
    if predicted is None and (scores is None or confidence is not None):
        raise FourfoldError("there is no model output.", "Give predictions, scores or both.")
    collector = _ColumnCollector()
    truth_columns, models = collector.add_argument(truth, "truth"), _list_models(predicted, scores)
    predictions, score_blocks, names = [], [], []
    for name, (classes, values) in models.items():
        predictions.append(collector.add_argument(classes, name or "predicted"))
        score_blocks.append(collector.add_argument(values, name or "scores"))
        first = next((b[0] for b in (score_blocks[-1], predictions[-1]) if len(b) == 1), "")
        names.append(name or (first if first in collector.series_names else DEFAULT_MODEL_NAME))
    named = NamedColumns(
        truth_columns,
        tuple(predictions),
        tuple(score_blocks) if scores is not None else (),
        collector.add_single(confidence, "confidence") or None,
        {role: collector.add_single(arrays.get(role), role) for role in ROW_ROLES},
        collector.add_groups(arrays.get("by")),
        tuple(names),
        collector.add_features(arrays.get("slice_on")),
    )
    return read_table(ArrayTable(None, collector.columns), options, named)


def _list_models(predicted: Any, scores: Any) -> dict[str, tuple[Any, Any]]:
    """Return each model's predictions and scores, by name. A lone model may have the name ""."""
    arguments = (predicted, scores)
    mappings = [argument for argument in arguments if isinstance(argument, Mapping)]
    if not mappings:
        return {"": (predicted, scores)}
    keys = list(dict.fromkeys(key for mapping in mappings for key in mapping))
    has_plain = any(a is not None and not isinstance(a, Mapping) for a in arguments)
    if not keys or (has_plain and len(keys) > 1):
        raise FourfoldError(
            "the predictions and the scores do not name the same models.",
            "Give each as a dict from a model's name to its values.",
        )
    models = {}
    for key in keys:
        classes, values = (a.get(key) if isinstance(a, Mapping) else a for a in arguments)
        if classes is None and values is None:
            raise FourfoldError(f"model {quote_text(str(key))} has no output.", "Leave it out.")
        models[str(key)] = classes, values
    return models


class _ColumnCollector:
    """Collects arguments as the columns of one table, under their own names if they have any."""

    def __init__(self) -> None:
        self.columns: dict[str, ArrayColumn] = {}
        self.series_names: set[str] = set()
        self._indexes: dict[str, Any] = {}

    def add_argument(self, data: Any, role: str) -> ColumnNames:
        """Add the column or frame `data`, and return the names of its columns."""
        if data is None:
            return ()
        wrapped = wrap_native(data)
        self._check_index(wrapped, role)
        if isinstance(wrapped, nw.DataFrame):
            columns = list_frame_columns(wrapped)
            prefix = f"{role}_" if columns.keys() & self.columns.keys() else ""
            return tuple(
                self._add_column(prefix + name, column) for name, column in columns.items()
            )
        series_name = wrapped.name if isinstance(wrapped, nw.Series) else None
        is_named = isinstance(series_name, str) and normalize_name(series_name) not in (
            "",
            *self.columns,
        )
        name = self._add_column(str(series_name) if is_named else role, create_column(data, role))
        if name == series_name:
            self.series_names.add(name)
        return (name,)

    def add_single(self, data: Any, role: str) -> ColumnNames:
        """Add `data`, which must be one column or None."""
        if len(names := self.add_argument(data, role)) > 1:
            raise FourfoldError(f"{role} has several columns.", "Give one value for each case.")
        return names

    def add_groups(self, by: Any) -> dict[str, str]:
        """Add the `by` argument, and return its columns by the names that the report gives them."""
        if not isinstance(by, Mapping):
            return {name: name for name in self.add_argument(by, "group")}
        groups = {}
        for key, values in by.items():
            self._check_index(wrap_native(values), f"by[{key!r}]")
            groups[str(key)] = self._add_column(str(key), create_column(values, f"by[{key!r}]"))
        return groups

    def add_features(self, features: Any) -> ColumnNames:
        """Add the `slice_on` argument. A column that is there already keeps its name and role."""
        wrapped = wrap_native(features)
        if isinstance(wrapped, nw.DataFrame):
            self._check_index(wrapped, "slice_on")
            columns = list_frame_columns(wrapped)
        elif isinstance(features, Mapping):
            for key, values in features.items():
                self._check_index(wrap_native(values), f"slice_on[{key!r}]")
            columns = {str(k): create_column(v, f"slice_on[{k!r}]") for k, v in features.items()}
        else:
            return self.add_argument(features, "slice_on")
        return tuple(
            name
            if name in self.columns and np.array_equal(self.columns[name].to_array(), c.to_array())
            else self._add_column(name, c)
            for name, c in columns.items()
        )

    def _check_index(self, wrapped: Any, role: str) -> None:
        """Raise where pandas would align two arguments differently than their positions do."""
        is_pandas_like = isinstance(wrapped, nw.DataFrame | nw.Series)
        index = nw.maybe_get_index(wrapped) if is_pandas_like else None
        if index is None or not index.is_unique:
            return
        for other_role, other in self._indexes.items():
            if len(index) == len(other) and not index.equals(other) and index.isin(other).all():
                raise FourfoldError(
                    f"{other_role} and {role} have the same index in a different order.",
                    "Align them with .reindex(), or give .to_numpy() to match them by position.",
                )
        self._indexes[role] = index

    def _add_column(self, name: str, column: ArrayColumn) -> str:
        name = normalize_name(name) or "values"
        while name in self.columns:
            name += "'"
        self.columns[name] = column
        return name
