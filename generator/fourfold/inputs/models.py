"""Choosing each model's prediction and score columns among the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product, zip_longest

from fourfold.errors import FourfoldError, Option
from fourfold.inputs import aliases
from fourfold.inputs.columns import ColumnNames
from fourfold.inputs.model_questions import (
    ask_about_confidence,
    ask_about_disagreement,
    ask_about_stem_models,
    ask_for_outputs,
    ask_which_columns,
    check_confidence_has_predictions,
)
from fourfold.inputs.named_columns import NamedColumns
from fourfold.inputs.options import InputOptions
from fourfold.inputs.rules.agreement import Agreement, measure_agreement
from fourfold.inputs.rules.candidates import Candidate, create_explicit
from fourfold.inputs.rules.families import are_predicted_indicators, find_families
from fourfold.inputs.rules.outputs import PER_CLASS, PLAIN, QUALIFIED, OutputTable
from fourfold.inputs.rules.predictions import (
    has_plain_prediction_name,
    propose_predictions,
    propose_stem_models,
)
from fourfold.inputs.rules.scores import find_only_outputs, has_plain_score_name, propose_scores
from fourfold.inputs.schema import DEFAULT_MODEL_NAME, RejectedColumns

MIN_AUC_OF_WEAK_SCORE = 0.98  # against the predictions, for a score that is named like a feature
_FOREIGN = PER_CLASS + 1  # the precedence of an option that names another model's column


@dataclass(frozen=True)
class ModelColumns:
    """One model's columns, and how its score relates to its predictions."""

    name: str
    prediction: Candidate | None
    score: Candidate | None
    agreement: Agreement | None = None
    rejected: tuple[RejectedColumns, ...] = ()


def select_models(
    table: OutputTable, named: NamedColumns, options: InputOptions
) -> list[ModelColumns]:
    """Return the models that `named` gives, completed by the rules, or else those found."""
    selector = _ModelSelector(table, named, options)
    pairs = _pair_named_columns(table, named)
    if len(pairs) > 1 or named.model_names:
        models = [selector.complete_by_stem(*pair) for pair in pairs]
    else:
        models = selector.select_models(*(pairs[0] if pairs else (None, None)))
    if named.model_names:
        models = [replace(m, name=name) for m, name in zip(models, named.model_names, strict=True)]
    if len({model.name for model in models}) < len(models):
        raise FourfoldError(
            "one model is given twice.", "Name each column once.", table.profile.file
        )
    return models


def _pair_named_columns(
    table: OutputTable, named: NamedColumns
) -> list[tuple[Candidate | None, Candidate | None]]:
    """Return the explicit prediction and score of each model."""
    predictions, scores = named.predictions or (), named.scores or ()
    if named.confidence:
        if set(scores) - {named.confidence} or len(predictions) > 1:
            raise FourfoldError(
                t"{Option('confidence')} goes with one model's predictions and no other score.",
                t"For several models, give each one's confidence as its {Option('score')}.",
            )
        scores = (named.confidence,)
    if predictions and scores and len(predictions) != len(scores):
        raise FourfoldError(
            t"{len(predictions)} {Option('prediction')} and {len(scores)} {Option('score')} "
            t"columns cannot pair up.",
            "Give each model one of both, in the same order, or give only one kind.",
        )
    pairs = []
    for prediction, score in zip_longest(predictions, scores, fillvalue=()):
        if prediction and not score and table.holds_scores(prediction):
            prediction, score = (), prediction
        pairs.append(
            (_create_named(table, "prediction", prediction), _create_named(table, "score", score))
        )
    return pairs


def _create_named(table: OutputTable, role: str, columns: ColumnNames) -> Candidate | None:
    """Return an explicit candidate. Unless it has a plain name, it may be another model's."""
    if not columns:
        return None
    if role == "prediction":
        candidate, is_plain = (
            create_explicit("prediction", columns),
            has_plain_prediction_name(table, columns[0]),
        )
    else:
        candidate = create_explicit("score", columns)
        is_of_class = table.truth.finder.find_scored_class(columns[0]) is not None
        is_plain = len(columns) > 1 or is_of_class or has_plain_score_name(table, columns[0])
    return replace(candidate, precedence=PLAIN if is_plain else _FOREIGN)


def _get_stem(candidate: Candidate) -> str:
    return aliases.parse_name(candidate.columns[0]).subject if len(candidate.columns) == 1 else ""


def _keep_highest(candidates: Sequence[Candidate]) -> list[Candidate]:
    highest = max((candidate.precedence for candidate in candidates), default=0)
    return [candidate for candidate in candidates if candidate.precedence == highest]


@dataclass(frozen=True)
class _ModelSelector:
    table: OutputTable
    named: NamedColumns
    options: InputOptions

    def select_models(
        self, prediction: Candidate | None, score: Candidate | None
    ) -> list[ModelColumns]:
        """Return the model with the explicit `prediction` and `score`, or the models found."""
        if prediction and score:
            return [self._combine_columns(prediction, score)]
        predictions, scores = self._propose_candidates(prediction, score)
        is_inferred = self.named.predictions is None and self.named.scores is None
        if is_inferred and len(paired := propose_stem_models(self.table)) > 1:
            if plain := [(p, None) for p in predictions if p.precedence == PLAIN]:
                raise ask_about_stem_models(self.table, paired, plain)
            return [replace(self._combine_columns(*p), name=_get_stem(p[0])) for p in paired]
        scores = _keep_highest(scores)
        if not (predictions or scores):
            raise ask_for_outputs(self.table)
        consistent = [pair for pair in product(predictions, scores) if self._is_consistent(*pair)]
        if len(consistent) == 1:
            return [self._combine_columns(*consistent[0])]
        if consistent:
            raise ask_which_columns(self.table, consistent)
        return [self._resolve_disagreement(predictions, scores)]

    def _propose_candidates(
        self, prediction: Candidate | None, score: Candidate | None
    ) -> tuple[list[Candidate], list[Candidate]]:
        table = self.table
        infers_prediction = not prediction and self.named.predictions != ()
        infers_score = not score and self.named.scores != ()
        predictions, scores = list(filter(None, [prediction])), list(filter(None, [score]))
        families = find_families(table) if infers_prediction or infers_score else []
        indicators = [family for family in families if are_predicted_indicators(table, family)]
        families = [family for family in families if family not in indicators]
        if infers_prediction:
            taken = {column for family in families if len(family) > 1 for column in family}
            predictions = [Candidate("prediction", f, "stem", precedence=PLAIN) for f in indicators]
            predictions = predictions or propose_predictions(
                table, [c for c in table.free if c not in taken]
            )
        if infers_score:
            taken = {column for candidate in predictions for column in candidate.columns}
            scores = propose_scores(
                replace(table, free=[c for c in table.free if c not in taken]), families
            )
        has_strong_candidate = any(c.strength != "suggestion" for c in (*predictions, *scores))
        if not has_strong_candidate and (columns := find_only_outputs(table)):
            if table.holds_scores(columns):
                return [], [Candidate("score", columns, "only_column", precedence=PLAIN)]
            return [Candidate("prediction", columns, "only_column", precedence=PLAIN)], []
        return predictions, scores

    def complete_by_stem(
        self, prediction: Candidate | None, score: Candidate | None
    ) -> ModelColumns:
        """Return one of several named models, with its other column if that has the same stem."""
        given = prediction or score
        if given and not (prediction and score) and (stem := _get_stem(given)):
            related = [c for c in self.table.free if aliases.parse_name(c).subject == stem]
            selector = replace(self, table=replace(self.table, free=related))
            pairs = product(*selector._propose_candidates(prediction, score))
            prediction, score = next(
                (p for p in pairs if self._is_consistent(*p)), (prediction, score)
            )
        model = self._combine_columns(prediction, score)
        return replace(model, name=_name_model(given, None)) if given and given is score else model

    def _measure_agreement(self, prediction: Candidate, score: Candidate) -> Agreement:
        table, options = self.table, self.options
        if self.named.confidence:
            return Agreement("confidence")
        if table.truth.is_multilabel:
            width = len(score.columns) * table.profile.profile_column(score.columns[0]).width
            return Agreement(
                "determines"
                if width > 1 or (not table.truth.is_indicators and score.strength == "explicit")
                else "unrelated"
            )
        # With more than two classes, a lone probability can only be confidence.
        is_kind_given = options.score_kind and (
            table.truth.is_binary or options.score_kind == "raw"
        )
        is_related = score.precedence > QUALIFIED or _get_stem(score) == _get_stem(prediction)
        is_named = "confidence" in aliases.parse_name(score.columns[0]).kinds
        may_be_confidence = (
            self.named.confidence is None and not is_kind_given and (is_related or is_named)
        )
        agreement = measure_agreement(
            table, prediction.columns[0], score.columns, may_be_confidence
        )
        if (
            agreement.relation == "maybe_confidence"
            and not table.truth.is_binary
            and score.precedence == PLAIN
            and score.strength == "explicit"
        ):
            return Agreement("confidence")
        return agreement

    def _is_consistent(self, prediction: Candidate, score: Candidate) -> bool:
        """Return whether the data show that `prediction` and `score` are the same model's."""
        agreement = self._measure_agreement(prediction, score)
        if agreement.relation != "correlated":
            return agreement.relation in ("determines", "confidence")
        has_same_stem = _get_stem(prediction) == _get_stem(score) != ""
        is_foreign = _FOREIGN in (prediction.precedence, score.precedence) and not has_same_stem
        if is_foreign or prediction.rule == "label" or prediction.strength == "suggestion":
            return False
        return (
            has_same_stem
            or score.precedence >= PLAIN
            or agreement.strength >= MIN_AUC_OF_WEAK_SCORE
        )

    def _combine_columns(
        self, prediction: Candidate | None, score: Candidate | None
    ) -> ModelColumns:
        agreement = self._measure_agreement(prediction, score) if prediction and score else None
        if prediction and score and agreement and agreement.relation == "maybe_confidence":
            if self.table.truth.is_binary:
                raise ask_about_confidence(self.table, score)
            agreement = Agreement("confidence")
        if self.named.confidence and not prediction:
            cause = "a confidence says nothing without the predicted class."
            fix = t"Name that column with {Option('prediction')}."
            raise FourfoldError(cause, fix, self.table.profile.file)
        if score and not prediction and not self.options.score_kind:
            check_confidence_has_predictions(self.table, score)
        is_named_pair = score and score.strength == "explicit" and not self.named.confidence
        first, second = (score, prediction) if is_named_pair else (prediction, score)
        return ModelColumns(_name_model(first, second), prediction, score, agreement)

    def _resolve_disagreement(
        self, predictions: list[Candidate], scores: list[Candidate]
    ) -> ModelColumns:
        """Return the model when no prediction agrees with a score, or when one side is absent."""
        rejected: list[RejectedColumns] = []
        if predictions and scores:
            prediction, score = predictions[0], scores[0]
            relation = self._measure_agreement(prediction, score).relation
            if len(predictions) == len(scores) == 1 and self._is_confirmed(prediction, score):
                return self._combine_columns(prediction, score)
            is_grade = relation == "grade" and len(scores) == 1
            if score.strength != "explicit" and (
                is_grade
                or self.table.truth.is_multilabel
                or _gives_way(score, prediction, relation)
            ):
                rejected = [
                    RejectedColumns("score", c.columns, "grade" if is_grade else "disagreement")
                    for c in scores
                ]
                scores = []
            elif prediction.strength != "explicit" and _gives_way(prediction, score, relation):
                rejected = [
                    RejectedColumns("prediction", c.columns, "disagreement") for c in predictions
                ]
                predictions = []
            elif len(predictions) == len(scores) == 1 and relation == "maybe_confidence":
                raise ask_about_confidence(self.table, score, prediction)
            else:
                raise ask_about_disagreement(self.table, predictions, scores)
        return replace(self._select_single_candidate(predictions, scores), rejected=tuple(rejected))

    def _is_confirmed(self, prediction: Candidate, score: Candidate) -> bool:
        """Return whether an option that names only one of the two still vouches for both."""
        if prediction.precedence != PLAIN:
            return False
        if score.precedence == PER_CLASS:  # they may be too many to name
            return prediction.strength == "explicit"
        return score.precedence == PLAIN and self.options.score_kind is not None

    def _select_single_candidate(
        self, predictions: list[Candidate], scores: list[Candidate]
    ) -> ModelColumns:
        """Return the model of the only candidate in `predictions` or `scores`, or ask."""
        candidates = predictions or scores
        if candidates[0].strength == "suggestion":
            raise ask_for_outputs(self.table)
        pairs = [(c, None) if predictions else (None, c) for c in candidates]
        if len(pairs) > 1:
            raise ask_which_columns(self.table, pairs)
        return self._combine_columns(*pairs[0])


def _gives_way(candidate: Candidate, other: Candidate, relation: str) -> bool:
    """Return whether `candidate` is left out, unasked, where it disagrees with `other`."""
    is_weak = (
        candidate.precedence < min(QUALIFIED, other.precedence) and relation != "maybe_confidence"
    )
    return is_weak or other.precedence == _FOREIGN


def _name_model(*candidates: Candidate | None) -> str:
    """Return the name of the first of `candidates` that is a single column."""
    names = (c.columns[0] for c in candidates if c and len(c.columns) == 1)
    return next(names, DEFAULT_MODEL_NAME)
