"""Data frames, through narwhals. A lazy frame is grouped and counted by its own engine."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, override

import narwhals as nw
import numpy as np

from fourfold.arrays import Ints
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import limits
from fourfold.inputs.columns import IdCounts, TextColumn, check_distinct_count, get_code_dtype
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.readers.array_table import (
    NUMERIC_KINDS,
    Array,
    ArrayColumn,
    ArrayTable,
    format_cell,
    squeeze_column,
)
from fourfold.inputs.readers.table import SAMPLE_ROWS, Batch, Request, Table


class SeriesColumn(ArrayColumn):
    """A narwhals series."""

    @override
    def to_array(self, row_count: int | None = None) -> Array:
        series = self.data if row_count is None else self.data.head(row_count)
        # Nulls would turn integers into floats, which cannot hold long ids.
        is_coded = series.dtype.is_integer() or series.dtype in (nw.Categorical, nw.Enum)
        if series.dtype == nw.Unknown or (is_coded and series.null_count()):
            return _create_object_array(series.to_list())
        return squeeze_column(np.asarray(series.to_numpy()))

    @override
    def strip_time_of_day(self) -> ArrayColumn:
        is_timestamp = self.data.dtype in (nw.Datetime, nw.Date)
        return SeriesColumn(self.data.dt.to_string("%Y-%m-%d")) if is_timestamp else self

    @override
    def encode_text(self, name: str) -> TextColumn:
        """Encode text with the frame's own library, which creates no Python string per row."""
        series = self.data
        if series.dtype not in (nw.String, nw.Categorical, nw.Enum):
            return super().encode_text(name)
        try:
            if series.implementation.is_pandas_like():
                codes, values = series.to_native().factorize(use_na_sentinel=False)
            else:
                series = series.cast(nw.String).fill_null("")
                values = series.unique().sort().to_list()
                indexes = series.replace_strict(values, range(len(values)), return_dtype=nw.Int32)
                codes = indexes.to_numpy()
        except TypeError:  # a pandas column of objects holds lists further down
            return super().encode_text(name)
        check_distinct_count(name, len(values))
        is_typed = any(isinstance(value, str) for value in values)
        codes = codes.astype(get_code_dtype(len(values)))
        return TextColumn(name, tuple(map(format_cell, values)), codes, is_typed).compact_values()


def _create_object_array(items: Sequence[Any]) -> Array:
    return np.fromiter(items, object, len(items))


def wrap_native(data: Any) -> Any:
    """Return `data` as a narwhals frame or series, or unchanged if it is neither."""
    try:
        return nw.from_native(data, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise FourfoldError("two columns have the same name.", "Rename one of them.") from None


def list_frame_columns(frame: nw.DataFrame[Any]) -> dict[str, ArrayColumn]:
    return {str(series.name): SeriesColumn(series) for series in frame.iter_columns()}


def create_column(data: Any, name: str) -> ArrayColumn:
    """Return the list, array or series `data` as a column. `name` is for error messages."""
    if isinstance(series := wrap_native(data), nw.Series):
        return SeriesColumn(series)
    if hasattr(data, "toarray"):  # a sparse matrix
        data = data.toarray()
    if isinstance(data, np.ma.MaskedArray):
        data = data.tolist()
    if isinstance(data, list | tuple | range):
        array = _convert_list(data)
    elif isinstance(data, str | Mapping) or not hasattr(data, "__array__"):
        array = np.empty(())
    else:
        array = np.asarray(data)
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        found = f"has shape {array.shape}" if array.ndim else f"is a {type(data).__name__}"
        fix = "Give a list, array or series with a row for each case."
        raise FourfoldError(f"{name} {found}.", fix)
    return ArrayColumn(array)


def _convert_list(items: Sequence[Any]) -> Array:
    """Return `items` as a numeric array if they are numbers, else as an array of objects."""
    # A list of lists may be lists of labels, which stay lists even when each has one item.
    if len(items) and isinstance(items[0], int | float | np.number | np.bool_):
        try:
            numbers = np.array(items)
        except ValueError:
            return _create_object_array(items)
        if numbers.dtype.kind in NUMERIC_KINDS:
            return numbers
    return _create_object_array(items)


def open_frame(frame: Any) -> Table:
    """Return a pandas, Polars or Arrow table, a dict of columns or a lazy frame as a table."""
    data = wrap_native(frame)
    if isinstance(data, nw.LazyFrame):
        return LazyTable(data)
    if isinstance(data, nw.DataFrame):
        return ArrayTable(None, list_frame_columns(data))
    if isinstance(data, Mapping):
        columns = {str(key): create_column(v, quote_text(str(key))) for key, v in data.items()}
        return ArrayTable(None, columns)
    raise FourfoldError(
        f"a {type(frame).__name__} is not a table with named columns.",
        "Give a data frame or a dict of columns, or the truth and predictions as arrays.",
    )


class LazyTable(Table):
    def __init__(self, frame: nw.LazyFrame[Any]) -> None:
        names = frame.collect_schema().names()
        super().__init__(None, map(str, names), limits.MAX_CASES)
        # Engines differ in how they read dots and spaces in names.
        self._aliases = {name: f"c{index}" for index, name in enumerate(self.columns)}
        if frame.implementation.is_spark_like():  # even its rename takes a dot for a field
            self._frame = wrap_native(frame.to_native().toDF(*self._aliases.values()))
        else:
            self._frame = frame.rename(dict(zip(names, self._aliases.values(), strict=True)))
        self._counts_name = "#" * (1 + max(map(len, self.columns), default=0))
        self._sample = self._collect_table(self._frame.head(SAMPLE_ROWS))

    def _collect_table(self, frame: nw.LazyFrame[Any]) -> ArrayTable:
        try:
            columns = list_frame_columns(frame.collect())
        except ImportError as error:
            fix = "Install pyarrow, which carries the counts back from the engine."
            raise FourfoldError(f"this frame cannot be collected ({error}).", fix) from None
        names = {alias: name for name, alias in self._aliases.items()}
        return ArrayTable(None, {names.get(k, self._counts_name): v for k, v in columns.items()})

    def get_sample(self, column: str) -> Sequence[str]:
        return self._sample.get_sample(column)

    def fetch_batch(self, request: Request) -> Batch:
        selected = [self._aliases[name] for name in request.columns]
        frame = self._round_columns(self._frame.select(*selected), request.rounding)
        for alias in map(self._aliases.__getitem__, request.dates):
            if frame.collect_schema()[alias] == nw.Datetime:
                frame = frame.with_columns(nw.col(alias).dt.date())
        grouped = frame.group_by(*selected, drop_null_keys=False).agg(nw.len().alias("counts"))
        table = self._collect_table(grouped.head(limits.MAX_FETCHED_ROWS + 1))
        if table.estimated_rows > limits.MAX_FETCHED_ROWS:
            raise FourfoldError(
                f"the frame has over {limits.MAX_FETCHED_ROWS:,} different rows to fetch.",
                t"Round the scores with {Option('round_scores', 4)} (or fewer places), which the "
                t"report will state, or use fewer models, groups and clusters at once. Weights and "
                t"costs are not rounded, so round any in the frame itself.",
            )
        batch = table.fetch_batch(replace(request, numbers=(*request.numbers, self._counts_name)))
        counts = batch.numbers.pop(self._counts_name).values[:, 0].astype(np.int64)
        return _sort_batch(replace(batch, counts=counts))

    def fetch_cells(self, rows: Ints, keep_empty_rows: bool) -> Sequence[Sequence[Any]]:
        raise FourfoldError(
            "only counts are fetched from a lazy frame, so its rows cannot be listed.",
            "Collect the frame and evaluate that, or filter it in its own engine.",
        )

    def count_ids(self, column: str, split: str | None) -> IdCounts:
        name = nw.col(self._aliases[split]).cast(nw.String).str.to_lowercase() if split else None
        rows = self._frame.with_columns(
            key=nw.col(self._aliases[column]),
            split=nw.lit("") if name is None else name.str.strip_chars(),
        ).filter(~nw.col("key").is_null())
        by_split = rows.group_by("key", "split", drop_null_keys=False).agg(n=nw.len())
        by_id = by_split.group_by("key").agg(most=nw.col("n").max(), splits=nw.len())
        totals = by_id.select(
            nw.len(), (nw.col("most", "splits") > 1).cast(nw.Int64).sum()
        ).collect()
        return IdCounts(*(int(total or 0) for total in totals.row(0)))

    def _round_columns(self, frame: nw.LazyFrame[Any], rounding: Mapping[str, int]) -> Any:
        schema = frame.collect_schema()
        for name, places in rounding.items():
            if schema[self._aliases[name]].is_numeric():
                column, scale = nw.col(self._aliases[name]).cast(nw.Float64), 10.0**places
                rounded = (column * scale + 0.5).floor().cast(nw.Float64) / scale
                # Spark's floor turns NaN and infinity into integers.
                frame = frame.with_columns(
                    nw.when(column.is_finite()).then(rounded).otherwise(column)
                )
        return frame


def _sort_batch(batch: Batch) -> Batch:
    """Return `batch` in a fixed row order, since engines return groups in any order."""
    ranks = [np.argsort(np.argsort(column.values))[column.codes] for column in batch.text.values()]
    numbers = [values for column in batch.numbers.values() for values in column.values.T]
    order = np.lexsort([*ranks, *numbers, *batch.keys.values()])
    return Batch(
        batch.row_count,
        {name: column.take_rows(order) for name, column in batch.text.items()},
        {name: replace(c, values=c.values[order]) for name, c in batch.numbers.items()},
        {name: keys[order] for name, keys in batch.keys.items()},
        None if batch.counts is None else batch.counts[order],
    )
