"""What a model's scores are: their classes, their kind, and how they become probabilities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from fourfold.dataset import ScoreKind
from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases, cells
from fourfold.inputs.class_names import (
    ClassFinder,
    are_named_sides,
    find_label,
    get_column_positions,
    has_class_headings,
    list_variable_parts,
)
from fourfold.inputs.columns import ColumnNames, remap_codes
from fourfold.inputs.labels import ask_for_positive, find_positive
from fourfold.inputs.models import ModelColumns
from fourfold.inputs.options import InputOptions
from fourfold.inputs.profile import MIN_EVIDENCE_ROWS, TableProfile
from fourfold.inputs.questions import Choice, InputQuestion, offer_names
from fourfold.inputs.quoting import quote_list, quote_text
from fourfold.inputs.rules.agreement import compute_argmax, tabulate_pairs
from fourfold.inputs.rules.outputs import OutputTable
from fourfold.inputs.schema import (
    OTHER_TEXT,
    ClassSource,
    LabelSchema,
    ModelSchema,
    Rule,
    ScoreSource,
)

MIN_SWAPPED_ROWS = 10

type Transform = Literal["percent", "softmax"] | None


def get_width(profile: TableProfile, columns: ColumnNames) -> int:
    """Return how many numbers `columns` give for each row."""
    widths = {profile.profile_column(column).width for column in columns}
    if len(columns) > 1 and widths != {1}:
        cause = f"{quote_list(columns)} should each hold one number a row."
        raise FourfoldError(cause, "Give one column of lists, or several of numbers.", profile.file)
    return len(columns) * widths.pop()


def _is_within(profile: TableProfile, columns: ColumnNames, limit: int) -> bool:
    return all(profile.profile_column(column).is_within(limit) for column in columns)


def _create_range_error(profile: TableProfile, column: str) -> FourfoldError:
    return FourfoldError(
        f"column {quote_text(column)} has values outside 0 to 1, so they are no probabilities.",
        t"Give it as {Option('score')} with {Option('score_kind', 'logit')} or "
        t"{Option('score_kind', 'raw')}.",
        profile.file,
    )


def resolve_independent_kind(
    profile: TableProfile, columns: ColumnNames, kind: ScoreKind | None
) -> tuple[ScoreKind, Transform]:
    """Return the kind and transform of scores that each stand alone. `kind` is the option."""
    if kind is None and aliases.is_percent_name(columns[0]) and _is_within(profile, columns, 100):
        kind = "probability"
    if kind == "probability" and not _is_within(profile, columns, 1):
        if not _is_within(profile, columns, 100):
            raise _create_range_error(profile, columns[0])
        return kind, "percent"
    if kind is None and "logit" in aliases.parse_name(columns[0]).kinds:
        kind = "logit"
    return kind or ("probability" if _is_within(profile, columns, 1) else "raw"), None


def resolve_exclusive_kind(
    profile: TableProfile, columns: ColumnNames, kind: ScoreKind | None
) -> tuple[ScoreKind, Transform]:
    """Return the kind and transform of the scores of exclusive classes. `kind` is the option."""
    if kind == "raw":
        return "raw", None
    if kind != "logit" and _is_within(profile, columns, 1):
        if profile.sums_to_total(columns, [1]):
            return "probability", None
        if kind or "logit" not in aliases.parse_name(columns[0]).kinds:
            return "raw", None
    if (
        kind != "logit"
        and _is_within(profile, columns, 100)
        and profile.sums_to_total(columns, [100])
    ):
        return "probability", "percent"
    if kind == "probability":
        raise _create_range_error(profile, columns[0])
    return "probability", "softmax"


@dataclass(frozen=True)
class ScoreResolver:
    """Interprets the scores of `model`, whose classes are exclusive."""

    table: OutputTable
    model: ModelColumns
    prediction: ClassSource | None
    labels: LabelSchema
    options: InputOptions
    is_among_models: bool  # other models have their own score columns in the same table

    def resolve_source(self) -> ScoreSource | None:
        """Return the scores. A lone score has the class "" until the positive class is known."""
        if (score := self.model.score) is None:
            return None
        profile, columns, agreement = self.table.profile, score.columns, self.model.agreement
        width = get_width(profile, columns)
        if agreement and agreement.relation == "confidence":
            if width > 1:
                cause = f"column {quote_text(columns[0])} holds lists, not one confidence a row."
                raise FourfoldError(
                    cause, t"Give it as {Option('probabilities', columns[0])}.", profile.file
                )
            kind, transform = resolve_independent_kind(profile, columns, "probability")
            rule: Rule = "option" if self.options.confidence else "values"
            return ScoreSource(columns, score.rule, (), rule, kind, transform)
        if width > 1:
            classes, rule = self._bind_classes(columns, width)
            kind, transform = resolve_exclusive_kind(profile, columns, self.options.score_kind)
            return ScoreSource(columns, score.rule, classes, rule, kind, transform)
        if len(names := self.labels.names) > 2:
            raise FourfoldError(
                f"column {quote_text(columns[0])} is one score, but there are "
                f"{len(names):,} classes: {quote_list(names, max_items=6)}.",
                t"Give predicted classes with {Option('prediction')} or a score for each class "
                t"with {Option('probabilities')}. If a label means that there is no value, name "
                t"it with {Option('missing')}. Regression is not supported.",
                profile.file,
            )
        owner, rule = self._find_scored_class(columns[0])
        kind, transform = resolve_independent_kind(profile, columns, self.options.score_kind)
        return ScoreSource(columns, score.rule, (owner,), rule, kind, transform)

    def _find_scored_class(self, column: str) -> tuple[str, Rule]:
        """Return the class that a high value of `column` points to, or "" if nothing says."""
        names, agreement = self.labels.names, self.model.agreement
        if (label := self.options.score_class) is not None:
            if (index := find_label(label, names)) is None:
                raise FourfoldError(
                    t"{Option('score_class')}: there is no class {quote_text(label)}.",
                    f"The classes are {quote_list(names)}.",
                    self.table.profile.file,
                )
            return names[index], "option"
        rising = ""
        if agreement and agreement.rising_class and self.prediction:
            (index,) = self.labels.encode_values(
                [agreement.rising_class], self.prediction.translations
            )
            rising = names[index] if index >= 0 else ""
        finder = ClassFinder(names)
        for pattern, part in aliases.get_class_patterns(column).items():
            # score_0 may be the first model, and with classes 1 and 2, p1 may be the second class.
            is_number = cells.parse_integer(part) is not None
            if is_number and (pattern == "*" or self.is_among_models):
                continue
            found = finder.find_class(part)
            if found is not None and not (is_number and rising and rising != names[found]):
                return names[found], "name"
        positive = find_positive(self.labels, self.options)
        if positive is not None and aliases.get_named_side(column) is False:
            return names[1 - names.index(positive)], "name"
        return rising, "predictions" if rising else "position"

    def _bind_classes(self, columns: ColumnNames, width: int) -> tuple[tuple[str, ...], Rule]:
        """Return the class of each score. It may be one that no truth or prediction shows."""
        profile, labels = self.table.profile, self.labels
        listed = tuple(map(cells.normalize_value, profile.table.get_class_names(columns[0])))
        if set(listed) & set(labels.names):
            return listed, "name"
        positions: list[int] | None = list(range(width))
        if has_class_headings(columns):
            if classes := self._bind_by_name(columns) or self._bind_by_side(columns):
                return classes, "name"
            positions = get_column_positions(columns)
        is_numbered = all(cells.parse_integer(label) is not None for label in labels.names)
        # Predictions can show whether the columns are in the order of numbered classes.
        if positions is None and not (labels.is_declared or (is_numbered and self.prediction)):
            raise InputQuestion(
                f"the columns {quote_list(columns, max_items=4)} are not named after the classes, "
                f"{quote_list(labels.names, max_items=4)}.",
                offer_names(
                    "labels", list_variable_parts(columns)[-1], "the truth numbers these from 0"
                )
                if is_numbered and self._follows_truth(columns)
                else self._offer_order(columns),
                profile.file,
                t"{Option('labels')} lists the classes in the order of the columns.",
            )
        order = self._infer_score_class_order(columns, width)
        classes = tuple(order[position] for position in positions or range(width))
        if len(columns) == 1:
            self._check_not_ranked(columns[0])
        self._check_order(columns, classes, positions or range(width))
        return classes, "position"

    def _bind_by_name(self, columns: ColumnNames) -> tuple[str, ...]:
        names, file = self.labels.names, self.table.profile.file
        finder = ClassFinder(names)
        parts, indexes = zip(*finder.match_columns(columns), strict=True)
        if None in indexes:  # the columns may follow no single pattern
            loose = tuple(map(finder.find_scored_class, columns))
            indexes = indexes if None in loose else loose
        found = [index for index in indexes if index is not None]
        is_complete = len(found) == len(names)
        if not found or (not is_complete and None in indexes and get_column_positions(columns)):
            return ()
        fix = t"Name one column for each class with {Option('probabilities')}."
        if len(set(found)) < len(found):
            raise FourfoldError(
                f"two of the columns {quote_list(columns)} score the same class.", fix, file
            )
        if None in indexes and (self.labels.is_declared or not (is_complete or len(found) > 1)):
            raise FourfoldError(
                f"column {quote_text(columns[indexes.index(None)])} is not named after any of the "
                f"classes, {quote_list(names)}.",
                fix,
                file,
            )
        return tuple(
            cells.normalize_value(part) if index is None else names[index]
            for part, index in zip(parts, indexes, strict=True)
        )

    def _bind_by_side(self, columns: ColumnNames) -> tuple[str, ...]:
        names = self.labels.names
        if not (are_named_sides(columns) and len(names) == 2):
            return ()
        if (positive := find_positive(self.labels, self.options)) is None:
            cause = f"nothing says which class {quote_list(columns)} call positive."
            raise ask_for_positive(cause, names, self.table.profile.file)
        negative = names[1 - names.index(positive)]
        return tuple(positive if aliases.get_named_side(name) else negative for name in columns)

    def _infer_score_class_order(self, columns: ColumnNames, width: int) -> list[str]:
        """Return the class of each of the `width` scores in a row, or raise InputQuestion.

        With `width` classes, the order is that of the `labels` option, or else scikit-learn's sort
        order. With fewer, undeclared classes must fit exactly one integer range from 0 or from 1.
        """
        names, truth = [name for name in self.labels.names if name != OTHER_TEXT], self.table.truth
        if len(names) == width:
            if self.labels.is_declared:
                return names
            (column,) = truth.candidate.columns
            is_typed = truth.profile.read_columns([column]).text[column].is_string_typed
            is_numeric = not is_typed and all(map(cells.is_number, names))
            return sorted(names, key=cells.get_natural_sort_key) if is_numeric else sorted(names)
        ranges = ([str(first + index) for index in range(width)] for first in (0, 1))
        fitting = [order for order in ranges if set(names) <= set(order)]
        if len(fitting) == 1 and not self.labels.is_declared:
            return fitting[0]
        raise InputQuestion(
            f"{quote_text(columns[0])} gives {width:,} scores a row, and there are "
            f"{len(names):,} classes: {quote_list(names, max_items=6)}.",
            (choice for order in fitting for choice in offer_names("labels", order)),
            self.table.profile.file,
            t"{Option('labels')} lists one class for each score, in their order.",
        )

    def _match_classes(self, columns: ColumnNames, use_truth: bool) -> tuple[np.ndarray, list[int]]:
        """Return rows by highest score and by class, and the best class for each score."""
        text = () if use_truth or not self.prediction else self.prediction.columns
        batch, column = self.table.read_with_truth(text, columns)
        translations = {}
        if text and self.prediction:
            column, translations = batch.text[text[0]], dict(self.prediction.translations)
        values = self.table.profile.stack_numbers(batch, columns)
        pairs = np.zeros((values.shape[1], max(values.shape[1], len(self.labels.names))), np.int64)
        if column is not None:
            codes = remap_codes(
                column.codes, self.labels.encode_values(column.values, translations)
            )
            counted = tabulate_pairs(compute_argmax(values), codes, batch.counts)
            pairs[: counted.shape[0], : counted.shape[1]] = counted
        is_diagonal = all(pairs[i, i] == pairs[i].max() for i in range(len(pairs)))
        order = range(len(pairs)) if is_diagonal else linear_sum_assignment(pairs, maximize=True)[1]
        return pairs, list(order)

    def _follows_truth(self, columns: ColumnNames) -> bool:
        """Return whether the truth does not contradict that `columns` are in its numeric order."""
        order = self._match_classes(columns, use_truth=True)[1]
        return order == sorted(order)

    def _offer_order(self, columns: ColumnNames) -> list[Choice]:
        """Return the choice of `labels` under which `columns` best match the data."""
        pairs, order = self._match_classes(columns, use_truth=not self.prediction)
        if len(order) != len(self.labels.names) or not pairs.any():
            return []
        return offer_names(
            "labels", (self.labels.names[i] for i in order), "the order of the scores"
        )

    def _check_order(
        self, columns: ColumnNames, classes: Sequence[str], positions: Sequence[int]
    ) -> None:
        """Ask if the predictions show that the scores are not in the order of `classes`."""
        names, agreement = self.labels.names, self.model.agreement
        if (
            not self.prediction
            or not set(classes) <= set(names)
            or self.prediction.indicator_labels
        ):
            return
        assumed = [names.index(label) for label in classes]
        if len(classes) == 2 and agreement and agreement.rising_class:
            # With a threshold other than a half, the arg max says little.
            (rising,) = self.labels.encode_values(
                [agreement.rising_class], self.prediction.translations
            )
            order, is_contradicted = [1 - rising, rising], rising != assumed[1]
        else:
            pairs, order = self._match_classes(columns, use_truth=False)
            rows = range(len(pairs))
            gain = pairs[rows, order].sum() - (matched := pairs[rows, assumed].sum())
            is_contradicted = gain >= MIN_SWAPPED_ROWS or (gain > 0 and 2 * matched < pairs.sum())
        if is_contradicted:
            by_position = [index for _, index in sorted(zip(positions, order, strict=True))]
            how = "that of the labels option" if self.labels.is_declared else "sorted order"
            raise InputQuestion(
                f"with the scores' classes in {how}, the highest score is not the predicted class.",
                offer_names(
                    "labels", (names[index] for index in by_position), "as the predictions show"
                ),
                self.table.profile.file,
                t"{Option('labels')} lists the classes in the order of the scores.",
            )

    def _check_not_ranked(self, column: str) -> None:
        """Raise if `column` holds the scores of a top-k list, which are not in class order."""
        profile = self.table.profile
        values = profile.read_numbers((column,))
        if profile.row_count < MIN_EVIDENCE_ROWS or (values[:, 1:] > values[:, :-1]).any():
            return
        samples = (
            profile.table.get_sample(c)
            for c in self.table.free
            if aliases.is_known_heading(c) and c != column
        )
        if any(cells.parse_list(cell) for sample in samples for cell in sample):
            raise FourfoldError(
                f"the scores in column {quote_text(column)} run from best to worst in every row, "
                "so they are not in the order of the classes.",
                "Save the best class and its score in two columns, or a column for each class.",
                profile.file,
            )


def resolve_positive(
    labels: LabelSchema,
    sources: Sequence[ScoreSource],
    options: InputOptions,
    list_likeliest: Callable[[], Sequence[str]],
    file: str | None,
) -> tuple[str | None, Rule | None]:
    """Return the positive class and its rule. A lone score among `sources` needs one."""
    if (positive := find_positive(labels, options)) is not None:
        return positive, "option" if options.positive is not None else "values"
    lone = [source for source in sources if len(source.classes) == 1]
    if not lone:
        return None, None
    if options.score_class is not None:  # usually given because the other class is positive
        others_first = sorted(labels.names, key=lone[0].classes[0].__eq__)
        raise ask_for_positive("nothing says which class is positive.", others_first, file)
    owners = {source.classes[0] for source in lone}
    if len(owners) > 1 or "" in owners:
        raise ask_for_positive(
            f"nothing says whether a high value in column {quote_text(lone[0].columns[0])} means "
            f"{quote_list(labels.names, 'or')}.",
            list_likeliest(),
            file,
        )
    return owners.pop(), lone[0].class_rule


def assign_positive(model: ModelSchema, positive: str | None) -> ModelSchema:
    """Return `model`, with a lone score of no known class taken to score `positive`."""
    if model.score and model.score.classes == ("",) and positive is not None:
        return replace(model, score=replace(model.score, classes=(positive,)))
    return model
