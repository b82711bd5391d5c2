"""The task, the classes, and how each model's columns refer to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from fourfold.dataset import Task
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import cells, class_checks, multilabel
from fourfold.inputs.class_names import has_class_headings
from fourfold.inputs.columns import ColumnNames
from fourfold.inputs.label_lists import count_labels, resolve_list_format
from fourfold.inputs.labels import LabelColumn, add_classes, resolve_labels
from fourfold.inputs.models import ModelColumns
from fourfold.inputs.options import InputOptions
from fourfold.inputs.profile import MIN_EVIDENCE_ROWS, TableProfile
from fourfold.inputs.quoting import quote_text
from fourfold.inputs.rules.agreement import tabulate_pairs
from fourfold.inputs.rules.candidates import Candidate
from fourfold.inputs.rules.outputs import OutputTable
from fourfold.inputs.schema import (
    OTHER_TEXT,
    ClassSource,
    LabelSchema,
    ModelSchema,
    Rule,
    ScoreSource,
)
from fourfold.inputs.scores import (
    ScoreResolver,
    assign_positive,
    get_width,
    resolve_exclusive_kind,
    resolve_independent_kind,
    resolve_positive,
)

type ColumnKey = tuple[TableProfile, str]


@dataclass(frozen=True)
class ResolvedTable:
    """A table whose columns have their roles."""

    table: OutputTable
    models: Sequence[ModelColumns]

    def list_text_predictions(self) -> list[str]:
        """Return the prediction columns that spell classes, and are not indicators."""
        blocks = (model.prediction.columns for model in self.models if model.prediction)
        is_multilabel, profile = self.table.truth.is_multilabel, self.table.profile
        return [
            b[0] for b in blocks if not (is_multilabel and multilabel.are_indicators(profile, b))
        ]

    def get_score_width(self) -> int:
        scores = (model.score.columns for model in self.models if model.score)
        return max((get_width(self.table.profile, columns) for columns in scores), default=0)


@dataclass(frozen=True)
class ResolvedClasses:
    task: Task
    labels: LabelSchema
    positive: str | None
    positive_rule: Rule | None
    truths: Sequence[ClassSource]  # for each table
    models: Sequence[tuple[ModelSchema, ...]]


def resolve_classes(tables: Sequence[ResolvedTable], options: InputOptions) -> ResolvedClasses:
    """Return the classes of `tables`, with the truth and the models in terms of them."""
    first = tables[0].table
    has_indicators = first.truth.is_indicators
    if any(resolved.table.truth.is_indicators != has_indicators for resolved in tables):
        cause = "only some of the files give the truth as a column of 0 and 1 for each label."
        raise FourfoldError(cause, "Save the truth in the same way in each.")
    is_one_hot = all(multilabel.is_one_hot(resolved.table, resolved.models) for resolved in tables)
    labels, translations, has_lists = _resolve_label_schema(tables, options, is_one_hot)
    is_multilabel = (has_indicators or has_lists) and not is_one_hot
    if is_multilabel:
        labels = _complete_multilabel_schema(tables, labels, options)
    resolver = _SourceResolver(labels, translations, options, is_multilabel)
    truths = [resolver.resolve_truth(resolved.table) for resolved in tables]
    models = [resolver.resolve_models(resolved) for resolved in tables]
    scores = [model.score for table_models in models for model in table_models if model.score]
    if is_multilabel:
        return ResolvedClasses("multilabel", labels, None, None, truths, models)
    labels = add_classes(labels, (label for score in scores for label in score.classes if label))
    positive, rule = resolve_positive(
        labels, scores, options, partial(_rank_by_score, tables[0], labels), first.profile.file
    )
    models = [tuple(assign_positive(model, positive) for model in row) for row in models]
    task: Task = "binary" if len(labels.names) == 2 else "multiclass"
    return ResolvedClasses(task, labels, positive, rule, truths, models)


def _resolve_label_schema(
    tables: Sequence[ResolvedTable], options: InputOptions, is_one_hot: bool
) -> tuple[LabelSchema, dict[ColumnKey, dict[str, str]], bool]:
    """Return the classes, each text column's translations, and whether cells list several."""
    truth = tables[0].table.truth
    truths = {(r.table.truth.profile, r.table.truth.candidate.columns[0]): r.table for r in tables}
    truths = {} if truth.is_indicators else truths
    predictions = {(r.table.profile, c): r.table for r in tables for c in r.list_text_predictions()}
    keys = list({**truths, **predictions})
    values = (value for profile, column in keys for value in profile.count_values(column))
    list_format = resolve_list_format(
        values, options, truth.candidate.columns[0], truth.profile.file
    )
    columns, lengths = [], set[int]()
    for key in keys:
        profile, name = key
        counts, list_lengths = count_labels(
            profile.count_values(name), list_format, name, profile.file
        )
        matcher = dict if key in truths else partial(_match_truth, predictions[key], name)
        columns.append(LabelColumn(name, counts, profile.file, key in truths, matcher))
        lengths.update(list_lengths)
    has_lists = bool(list_format.separator) or not lengths <= {1}
    if truth.is_indicators:
        if set(options.labels) != set(truth.classes):
            order = (
                sorted(truth.classes, key=cells.get_natural_sort_key)
                if is_one_hot and not options.labels
                else truth.classes
            )
            options = options.model_copy(update={"labels": tuple(order)})
    elif not (has_lists or options.labels):
        class_checks.check_not_truncated(keys)
        for resolved in tables:
            text_predictions = resolved.list_text_predictions()
            class_checks.check_no_totals_row(resolved.table, text_predictions)
            class_checks.check_not_regression(
                resolved.table, text_predictions, resolved.get_score_width()
            )
    score_width = max(resolved.get_score_width() for resolved in tables)
    labels, translations = resolve_labels(columns, options, list_format, score_width > 1)
    if not labels.names and not has_lists:
        raise FourfoldError(
            "no row has a truth.", t"Name its column with {Option('truth')}.", truth.profile.file
        )
    if len(labels.names) == 1 and score_width < 2 and not has_lists:
        if options.positive is not None and not labels.is_declared:
            labels = add_classes(labels, [options.positive])
        if len(labels.names) == 1:
            cause = f"the only class is {quote_text(labels.names[0])}."
            raise FourfoldError(
                cause, t"List all the classes with {Option('labels')}.", truth.profile.file
            )
    return labels, dict(zip(keys, translations, strict=True)), has_lists


def _complete_multilabel_schema(
    tables: Sequence[ResolvedTable], labels: LabelSchema, options: InputOptions
) -> LabelSchema:
    """Return `labels` with those that only score columns name, and check that they make a task."""
    profile = tables[0].table.profile
    if options.positive is not None:
        raise FourfoldError(
            t"{Option('positive')} is for two classes, not multilabel data.", "Leave it out."
        )
    for score in (m.score for resolved in tables for m in resolved.models if m.score):
        if not labels.is_declared:
            labels = add_classes(labels, multilabel.list_named_labels(score.columns, labels.names))
    if len(labels.names) < 2:
        cause = "the lists hold fewer than two different labels."
        raise FourfoldError(cause, t"List all the labels with {Option('labels')}.", profile.file)
    if profile.row_count == 1 and len(labels.names) >= MIN_EVIDENCE_ROWS:
        cause = f"there is one row, with {len(labels.names):,} values in it."
        raise FourfoldError(cause, "Put each case on a line of its own.", profile.file)
    return labels


@dataclass(frozen=True)
class _SourceResolver:
    labels: LabelSchema
    translations: Mapping[ColumnKey, Mapping[str, str]]
    options: InputOptions
    is_multilabel: bool

    def resolve_truth(self, table: OutputTable) -> ClassSource:
        truth, candidate = table.truth, table.truth.candidate
        if not truth.is_indicators:
            translations = self.translations[truth.profile, candidate.columns[0]]
            return ClassSource(candidate.columns, candidate.rule, (), translations)
        if set(truth.classes) != set(self.labels.names) - {OTHER_TEXT}:
            cause = "its truth has other labels than that of the first file."
            raise FourfoldError(cause, "Give each file the same columns.", truth.profile.file)
        return ClassSource(candidate.columns, candidate.rule, tuple(truth.classes))

    def resolve_models(self, resolved: ResolvedTable) -> tuple[ModelSchema, ...]:
        table, schemas = resolved.table, []
        is_among_models = len({model.score for model in resolved.models}) > 1
        for model in resolved.models:
            prediction = (
                self._resolve_prediction(table, model.prediction) if model.prediction else None
            )
            if self.is_multilabel or table.truth.is_indicators:
                score = self._resolve_label_scores(table, model.score) if model.score else None
            else:
                score = ScoreResolver(
                    table, model, prediction, self.labels, self.options, is_among_models
                ).resolve_source()
            schemas.append(ModelSchema(model.name, prediction, score))
        return tuple(schemas)

    def _bind_labels(self, table: OutputTable, columns: ColumnNames) -> tuple[str, ...]:
        get_width(table.profile, columns)
        return multilabel.bind_labels(table, columns, self.labels.names)

    def _resolve_prediction(self, table: OutputTable, candidate: Candidate) -> ClassSource:
        columns, rule = candidate.columns, candidate.rule
        if (translations := self.translations.get((table.profile, columns[0]))) is not None:
            return ClassSource(columns, rule, (), translations)
        return ClassSource(columns, rule, self._bind_labels(table, columns))

    def _resolve_label_scores(self, table: OutputTable, candidate: Candidate) -> ScoreSource:
        resolve_kind = resolve_independent_kind if self.is_multilabel else resolve_exclusive_kind
        kind, transform = resolve_kind(table.profile, candidate.columns, self.options.score_kind)
        classes = self._bind_labels(table, candidate.columns)
        rule: Rule = "name" if has_class_headings(candidate.columns) else "position"
        return ScoreSource(candidate.columns, candidate.rule, classes, rule, kind, transform)


def _match_truth(table: OutputTable, column: str) -> dict[str, str]:
    """Return, one to one, the actual class that goes best with each value of `column`."""
    batch, truth = table.read_with_truth([column])
    if truth is None:
        return {}
    predicted, predicted_codes = batch.text[column].compute_class_codes(table.missing)
    actual, actual_codes = truth.compute_class_codes(table.missing)
    pairs = tabulate_pairs(predicted_codes, actual_codes, batch.counts)
    rows, matches = linear_sum_assignment(pairs, maximize=True)
    return {predicted[row]: actual[match] for row, match in zip(rows, matches, strict=True)}


def _rank_by_score(resolved: ResolvedTable, labels: LabelSchema) -> list[str]:
    """Return the classes, that with the higher mean score first. This only orders choices."""
    columns = [model.score.columns[0] for model in resolved.models if model.score][:1]
    batch, truth = resolved.table.read_with_truth((), columns)
    if truth is None or not columns:
        return list(labels.names)
    score = batch.numbers[columns[0]].values[:, 0]
    codes = np.array(labels.encode_values(truth.values, {}))[truth.codes]

    def get_mean_score(name: str) -> float:
        values = score[(codes == labels.names.index(name)) & np.isfinite(score)]
        return float(values.mean()) if len(values) else -np.inf

    return sorted(labels.names, key=get_mean_score, reverse=True)
