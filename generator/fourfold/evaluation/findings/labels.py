"""Conditions of the thresholds that are chosen for each label of a multilabel model."""

from dataclasses import dataclass

from fourfold.evaluation.findings.finding import Condition, Detections, Prose, Vocabulary
from fourfold.evaluation.operating_point import parse_target_bound
from fourfold.evaluation.report import Model, Report
from fourfold.formatting import format_significant
from fourfold.metrics.definitions import COUNT_METRICS, METRICS
from fourfold.metrics.thresholds import satisfies_bound


@dataclass(frozen=True)
class LabelTargetMissed(Condition):
    """Some labels violate the bound of `target` on the headline rows, or no threshold meets it."""

    code, scope = "target-missed", "headline_model"
    metric: str
    limit: float
    missed_labels: tuple[str, ...]
    infeasible_labels: tuple[str, ...]
    beyond_chance: bool

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        rule = parse_target_bound(report.options.target)
        if rule is None or not model.point.labels:
            return
        key, missed, infeasible, beyond_chance = rule.metric.key, [], [], False
        for label, choice, result in zip(
            report.labels, model.point.labels, model.overall.classes, strict=True
        ):
            value = COUNT_METRICS[key].compute_exact(result.cells)
            if choice.fault == "infeasible":
                infeasible.append(label)
            elif value is not None and not satisfies_bound(
                float(value), rule.comparison, rule.limit
            ):
                missed.append(label)
                beyond_chance |= key not in result.metrics or result.metrics[key].excludes(
                    rule.limit
                )
        if missed or infeasible:
            yield (
                "caution" if beyond_chance or infeasible else "note",
                cls(key, rule.limit, tuple(missed), tuple(infeasible), beyond_chance),
            )

    def describe(self, vocabulary: Vocabulary) -> Prose:
        target = f"the {METRICS[self.metric].name} target of {format_significant(self.limit)}"
        sentences = []
        if labels := self.infeasible_labels:
            sentences.append(
                f"No threshold meets {target} for {vocabulary.quote_labels(labels)}, so"
                f" {'that label is' if len(labels) == 1 else 'those labels are'} never given."
            )
        if labels := self.missed_labels:
            sentences.append(
                f"These {vocabulary.terms.cases} miss {target} for"
                f" {vocabulary.quote_labels(labels)}"
                f"{'' if self.beyond_chance else ', though within chance'}."
            )
        return Prose(
            " ".join(sentences),
            "Relax the target, or improve the model on those labels."
            if self.infeasible_labels
            else "If that is a requirement, choose the thresholds with a margin and gate on it.",
        )


@dataclass(frozen=True)
class UntunedLabels(Condition):
    """Labels that are constant in the tuning rows, and so have no threshold of their own."""

    code, scope = "untuned-labels", "headline_model"
    labels: tuple[str, ...]

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        labels = tuple(
            report.labels[index]
            for index, choice in enumerate(model.point.labels)
            if choice.fault == "one_class"
        )
        if labels:
            yield "caution", cls(labels)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        return Prose(
            f"No threshold could be chosen for {vocabulary.quote_labels(self.labels)}, for lack of"
            f" {vocabulary.terms.cases} both with and without the label. The default applies.",
            "Add such examples to the rows that choose the thresholds.",
        )
