"""One table's columns, decoded as its schema says."""

from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any

import numpy as np
lazy from scipy import sparse

from fourfold.arrays import Bools, Floats
from fourfold.dataset import NO_ANSWER, ModelOutput
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import cells
from fourfold.inputs.case_rows import CaseRows, ColumnKey
from fourfold.inputs.columns import ColumnNames, TextColumn, combine_keys, remap_codes
from fourfold.inputs.dates import normalize_dates
from fourfold.inputs.limits import MAX_CASES, MAX_COST, MAX_WEIGHT
from fourfold.inputs.number_parser import convert_to_numbers, parse_numbers
from fourfold.inputs.profile import TableProfile
from fourfold.inputs.quoting import quote_list, quote_text
from fourfold.inputs.readers.table import Batch, Cell, Request, Table
from fourfold.inputs.rules.agreement import compute_argmax
from fourfold.inputs.schema import (
    NUMBER_ROLES,
    ClassSource,
    InputSchema,
    ModelSchema,
    RowRole,
    ScoreSource,
    TableSchema,
)


def decode_table(
    profile: TableProfile, table: TableSchema, schema: InputSchema, keeps_checked_ids: bool
) -> CaseRows:
    """Return the rows of `profile` under `table`, with its checked ids if `keeps_checked_ids`."""
    checked_ids = table.checked_ids if keeps_checked_ids else ()
    keys: dict[ColumnKey, ColumnNames] = {("checked_id", ",".join(b)): b for b in checked_ids}
    keys["cluster"] = table.get_columns("cluster")
    keys["id"] = table.get_columns("id") if keeps_checked_ids else ()
    text: dict[ColumnKey, str] = {("group", name): column for name, column in table.groups.items()}
    for role in ("split", "model_column", "repeat", "fold", "count", "time"):
        for column in table.get_columns(role):
            text[role] = column
    profile.date_columns = table.get_columns("time")
    sources = [s for s in (table.truth, *(m.prediction for m in table.models)) if s]
    scores = [model.score for model in table.models if model.score]
    blocks = [*(s.columns for s in sources if s.indicator_labels), *(s.columns for s in scores)]
    number_roles = {role: block for role in NUMBER_ROLES if (block := table.get_columns(role))}
    blocks += number_roles.values()
    features = {name: f.kind for name, f in schema.features.items() if name in profile.columns}
    # A numeric feature is read as text where `round_scores` would round it.
    exact = [name for name in features if features[name] == "numeric" and profile.is_exact(name)]
    text |= {("feature", name): name for name in features if name not in exact}
    blocks.append(tuple(exact))
    request = Request(
        text=(*text.values(), *(s.columns[0] for s in sources if not s.indicator_labels)),
        numbers=tuple(chain.from_iterable(blocks)),
        keys=tuple(chain.from_iterable(keys.values())),
    )
    if has_empty_cases(profile.table, table, schema):
        batch = profile.fetch_batch(replace(request, keep_empty_rows=True))
    else:
        batch = profile.read_columns(request.text, request.numbers, request.keys)
    check_readable(profile, request.columns)
    decoder = _Decoder(profile, batch, schema)
    columns: dict[ColumnKey, Any] = {key: batch.text[column] for key, column in text.items()}
    columns |= {k: combine_keys(batch.keys[c] for c in block) for k, block in keys.items() if block}
    if "time" in columns:
        columns["time"] = normalize_dates(columns["time"], profile.table, schema.date_order)
    for name in schema.bins.keys() & table.groups.keys():
        columns["group", name] = decoder.decode_measurements(table.groups[name])
    for name in (name for name, kind in features.items() if kind == "numeric"):
        columns["feature", name] = (
            batch.numbers[name].values[:, 0] if name in exact else decoder.decode_measurements(name)
        )
    if table.file_split:
        columns["split"] = TextColumn.repeat("split", table.file_split, batch.row_count)
    if "count" in columns or batch.counts is not None:
        columns["count"] = decoder.decode_counts(columns.get("count"))
    if table.truth:
        columns["truth"], columns["has_truth"] = decoder.decode_classes(table.truth)
    for role, (column,) in number_roles.items():
        columns[role] = decoder.decode_non_negative(
            role, column, columns.get("truth"), columns.get("has_truth")
        )
    models = tuple(map(decoder.decode_model, table.models))
    names = {key: ",".join(block) for key, block in (*keys.items(), *number_roles.items()) if block}
    return CaseRows(profile.file, batch.row_count, columns, models, names)


def has_empty_cases(source: Table, table: TableSchema, schema: InputSchema) -> bool:
    """Return whether a row of empty cells is a case: two label lists, with no label in either."""
    has_both_lists = bool(schema.labels.separator and table.truth and table.models)
    return has_both_lists and len(source.columns) == 2


def check_readable(profile: TableProfile, columns: ColumnNames) -> None:
    """Raise if one of `columns` is named twice, or holds something that cannot be read."""
    for column in columns:
        if column in profile.table.duplicate_names:
            cause = f"more than one column is named {quote_text(column)}."
            raise FourfoldError(cause, "Give the columns different names.", profile.file)
        if error := profile.table.unreadable_columns.get(column):
            raise error


def check_case_count(total: float, file: str | None) -> None:
    """Raise unless `total` cases are at least one and within the limit."""
    if not 0 < total <= MAX_CASES:
        cause = f"the counts add up to {'0' if total == 0 else f'over {MAX_CASES:,}'}."
        raise FourfoldError(cause, "Give the number of cases in each cell.", file)


def _round_to_precision(values: Floats, like: Floats) -> Floats:
    """Round away floating-point noise, so that 1 - 0.9 ties with 0.1 and 70.3% with 0.703."""
    return np.round(values, 15 if like.dtype == np.float64 else 7).astype(like.dtype)


def _compute_complement(values: Floats) -> Floats:
    return _round_to_precision(1 - values.astype(np.float64), values)


def _compute_softmax(values: Floats) -> Floats:
    shifted = values.astype(np.float64)
    with np.errstate(over="ignore"):
        shifted -= shifted.max(axis=1, keepdims=True)
    np.exp(shifted, out=shifted)
    shifted /= shifted.sum(axis=1, keepdims=True)
    return shifted


@dataclass(frozen=True)
class _Decoder:
    profile: TableProfile
    batch: Batch
    schema: InputSchema

    def _read_numbers(self, columns: ColumnNames, is_indicator: bool = False) -> Floats:
        """Return `columns` side by side, or raise at the first cell that is no valid number."""

        def is_invalid(values: Any) -> Any:
            return (
                (values != 0) & (values != 1) & ~np.isnan(values)
                if is_indicator
                else np.isinf(values)
            )

        def holds_invalid(text: str) -> bool:
            items = cells.parse_list(text) or [text]
            return any(
                "inf" in i.casefold() or is_invalid(cells.parse_number(i) or 0) for i in items
            )

        table = self.profile.table
        for name in columns:
            column = self.batch.numbers[name]
            if error := column.error:
                cell = table.find_cell(name, error.text.__eq__) if error.text else None
                cause = error.cause
                if cell and not table.file:
                    cause += f" It is at index {np.isinf(column.values).any(axis=1).argmax():,}."
                raise FourfoldError(cause, error.fix, table.file, cell.line if cell else None)
            if (is_bad := is_invalid(column.values)).any():
                cell = table.find_cell(name, holds_invalid) or Cell(f"{column.values[is_bad][0]:g}")
                raise FourfoldError(
                    f"column {quote_text(name)} holds {quote_text(cell.text)}, which is not "
                    + ("0 or 1." if is_indicator else "a finite number."),
                    t"Give scores with {Option('probabilities')}, and labels in one column."
                    if is_indicator
                    else "Clip the scores, or empty the cell if there was no answer.",
                    table.file,
                    cell.line,
                )
        return self.profile.stack_numbers(self.batch, columns)

    def decode_measurements(self, name: str) -> Floats:
        """Return the text column `name` as numbers, which `round_scores` does not change."""
        table = self.profile.table
        numbers = convert_to_numbers(self.batch.text[name], table.uses_decimal_commas)
        if numbers.error or numbers.values.shape[1] > 1:
            cell = table.find_cell(name, numbers.error.text.__eq__) if numbers.error else None
            raise FourfoldError(
                t"column {quote_text(name)} holds {quote_text(cell.text) if cell else 'a value'}, "
                t"which is not a number for {Option('bins')} to cut.",
                "Empty that cell if the value is unknown, or group by the column as it is.",
                table.file,
                cell.line if cell else None,
            )
        return numbers.values[:, 0]

    def decode_counts(self, column: TextColumn | None) -> Floats:
        """Return the cases in each row: the count `column`, times the rows that were merged."""
        merged = np.ones(1) if self.batch.counts is None else self.batch.counts.astype(np.float64)
        if column is None:
            return merged
        counts = list(map(cells.parse_count, column.values))
        if None in counts:
            cell = self.profile.table.find_cell(column.name, lambda t: cells.parse_count(t) is None)
            text = cell.text if cell else column.values[counts.index(None)]
            raise FourfoldError(
                f"column {quote_text(column.name)} holds {quote_text(text)}, which is not a count.",
                "A count is a whole number, 0 or more.",
                self.profile.file,
                cell.line if cell else None,
            )
        result: Floats = np.array(counts, np.float64)[column.codes] * merged
        check_case_count(float(result.sum()), self.profile.file)
        return result

    def decode_non_negative(
        self, role: RowRole, name: str, truth: Any, has_truth: Bools | None
    ) -> Floats:
        """Return the weights or costs in column `name`, or raise at the first invalid one.

        A row that cannot use its value need not have one, and gets 0. `truth` and `has_truth`
        are None if the truth is in another table.
        """
        is_weight, values = role == "sample_weight", self.batch.numbers[name].values
        if values.shape[1] > 1:
            cause = (
                t"{Option(role)} takes one number in each row, and {quote_text(name)} has lists."
            )
            raise FourfoldError(cause, "Name another column.", self.profile.file)
        values, limit = values[:, 0], np.float64(MAX_WEIGHT if is_weight else MAX_COST)
        is_invalid = ~((values >= 0) & (values <= limit))
        if not is_invalid.any():
            return values.astype(np.float64, copy=False)
        is_needed = np.ones(len(values), bool) if has_truth is None else has_truth
        if not is_weight and truth is not None and self.schema.positive is not None:
            is_positive = truth == self.schema.labels.names.index(self.schema.positive)
            is_needed = is_needed & (is_positive == (role == "cost_fn"))
        if not (is_error := is_invalid & is_needed).any():
            return np.where(is_invalid, 0, values.astype(np.float64))
        row = int(is_error.argmax())
        cell = self._find_invalid_cell(name, limit, int(np.count_nonzero(is_invalid[:row])))
        text = cell.text if cell else "" if np.isnan(values[row]) else f"{values[row]:g}"
        noun = "weight" if is_weight else "cost"
        content = (
            f"holds {quote_text(text)}, which is not a {noun}" if text.strip() else f"has no {noun}"
        )
        position = (
            "" if (cell and cell.line) or self.batch.counts is not None else f" at index {row:,}"
        )
        raise FourfoldError(
            f"column {quote_text(name)} {content}{position}.",
            f"A {noun} is a number from 0 to {limit:g}. Correct it, or remove the row.",
            self.profile.file,
            cell.line if cell else None,
        )

    def _find_invalid_cell(self, name: str, limit: float, skip_count: int) -> Cell | None:
        """Return the cell of `name` outside 0 to `limit` that follows `skip_count` others."""
        match_indexes, table = count(), self.profile.table

        def is_match(text: str) -> bool:
            try:
                value = float(text)  # many times faster than the full parser
            except ValueError:
                value = parse_numbers(name, [text], table.uses_decimal_commas).values[0, 0]
            return not 0 <= value <= limit and next(match_indexes) == skip_count

        return table.find_cell(name, is_match)

    def decode_classes(self, source: ClassSource) -> tuple[Any, Bools]:
        """Return class indexes or a label matrix, and the mask of the rows that have a value."""
        labels, is_multilabel = self.schema.labels, self.schema.task == "multilabel"
        if source.indicator_labels:
            values = self._read_numbers(source.columns, is_indicator=True)
            indexes = self.schema.labels.index_labels(source.indicator_labels)
            is_given = ~np.isnan(values).any(axis=1)
            if not is_multilabel:
                return remap_codes(compute_argmax(values), [*indexes, NO_ANSWER]), is_given
            rows, columns = np.nonzero(values == 1)
            entries = np.ones(len(rows), np.int8), (rows, np.array(indexes, np.int32)[columns])
            return sparse.csr_array(entries, (len(values), len(labels.names))), is_given
        column = self.batch.text[source.columns[0]]
        if is_multilabel:
            return self._decode_lists(column, source)
        texts = column.values
        if labels.has_brackets:
            texts = tuple("".join(labels.split_cell(text) or ()) for text in texts)
        codes = remap_codes(column.codes, labels.encode_values(texts, source.translations))
        return codes, codes != NO_ANSWER

    def _decode_lists(self, column: TextColumn, source: ClassSource) -> tuple[Any, Bools]:
        labels = self.schema.labels
        lists = list(map(labels.split_cell, column.values))
        spellings = list(dict.fromkeys(chain.from_iterable(filter(None, lists))))
        codes = dict(
            zip(spellings, labels.encode_values(spellings, source.translations), strict=True)
        )
        label_sets = [
            {NO_ANSWER} if items is None else set(map(codes.get, items)) for items in lists
        ]
        is_given = np.array([NO_ANSWER not in indexes for indexes in label_sets])
        label_sets = [indexes if NO_ANSWER not in indexes else set() for indexes in label_sets]
        offsets = np.cumsum([0, *map(len, label_sets)])
        indexes = np.fromiter(chain.from_iterable(label_sets), np.int32, offsets[-1])
        entries = np.ones(len(indexes), np.int8), indexes, offsets
        matrix = sparse.csr_array(entries, (len(label_sets), len(labels.names)))
        return matrix[column.codes], is_given[column.codes]

    def decode_model(self, model: ModelSchema) -> ModelOutput:
        output, is_answered = ModelOutput(model.name), np.ones(self.batch.row_count, bool)
        if model.prediction:
            predicted, is_answered = self.decode_classes(model.prediction)
            output = replace(output, predicted=predicted)
        if self.schema.task == "multilabel":
            output = replace(output, answered=is_answered)
        if not model.score:
            return output
        source, values = model.score, self._read_numbers(model.score.columns)
        if source.transform == "percent":
            values = _round_to_precision(values.astype(np.float64) / 100, values)
        elif source.transform == "softmax":
            values = _compute_softmax(values)
        output = replace(output, score_kind=source.kind)
        if len(source.classes) > 1:
            return self._add_class_scores(output, source, values)
        return self._add_lone_score(output, source, values[:, 0])

    def _add_lone_score(
        self, output: ModelOutput, source: ScoreSource, values: Floats
    ) -> ModelOutput:
        """Return `output` with `values` turned into the score of the positive class, if any."""
        if self.schema.positive is None:
            return replace(output, confidence=values, score_kind=None)
        if not source.classes:
            is_positive = output.predicted == self.schema.labels.names.index(self.schema.positive)
            values = np.where(is_positive, values, _compute_complement(values))
        elif source.classes[0] != self.schema.positive:
            values = _compute_complement(values) if source.kind == "probability" else -values
            output = replace(
                output, is_negated=(source.kind, source.class_rule) == ("raw", "option")
            )
        return replace(output, score=values)

    def _add_class_scores(
        self, output: ModelOutput, source: ScoreSource, values: Floats
    ) -> ModelOutput:
        """Return `output` with `values` in label order. A class with no column scores 0."""
        names, indexes = self.schema.labels.names, self.schema.labels.index_labels(source.classes)
        if indexes != list(range(len(names))):
            absent = [names[index] for index in sorted(set(range(len(names))) - set(indexes))]
            if absent and source.kind != "probability":
                raise FourfoldError(
                    f"there is no score for {quote_list(absent)}.",
                    t"Name one column for each class with {Option('probabilities')}.",
                    self.profile.file,
                )
            ordered = np.zeros((len(values), len(names)), values.dtype)
            ordered[:, indexes] = values
            values = ordered
        if self.schema.task == "multilabel":
            return replace(output, class_scores=values)
        positive = self.schema.positive
        uses_argmax = output.predicted is None
        if uses_argmax and (positive is None or source.kind != "probability"):
            output = replace(output, predicted=compute_argmax(values))
        if positive is None:
            return replace(output, class_scores=values, highest_score=uses_argmax)
        score = np.where(np.isnan(values).any(axis=1), np.nan, values[:, names.index(positive)])
        return replace(output, score=score, highest_score=uses_argmax)
