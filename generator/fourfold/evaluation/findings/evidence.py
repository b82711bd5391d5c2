"""Conditions that limit what the evaluation data can show."""

from dataclasses import dataclass
from statistics import harmonic_mean
from typing import ClassVar, Literal

from fourfold.errors import Option
from fourfold.evaluation.findings.finding import (
    FEW_CASES,
    Condition,
    Detections,
    Prose,
    RateEstimate,
    Vocabulary,
)
from fourfold.evaluation.report import SMALL_CLASS_SIZE, Model, Report
from fourfold.formatting import format_count, format_integer, format_list, format_percent

FEW_CLUSTERS = 50
MIN_MEAN_CLASS_SIZE = 20  # harmonic mean, with more than two classes
MAX_EXCLUDED_SHARE = 0.2  # of the headline rows; more is serious


@dataclass(frozen=True)
class SharedIds(Condition):
    """Values of an id column occur in more than one split."""

    code, scope = "shared-ids", "data"
    column: str
    id_count: int

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        for overlap in report.ids:
            if overlap.shared:
                yield "serious", cls(overlap.column, overlap.shared)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        return Prose(
            f"{format_count(self.id_count, 'value')} of ‘{self.column}’"
            f" {'is' if self.id_count == 1 else 'are'} in more than one split, so the held-out"
            " rows are not all new.",
            "Split by that column, train again, and evaluate again.",
        )


@dataclass(frozen=True)
class JudgedOnTraining(Condition):
    """The headline split is the training split."""

    code, scope = "judged-on-training", "data"
    split: str

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        if report.splits.training is not None and report.splits.judged == report.splits.training:
            yield "serious", cls(report.splits.training)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        return Prose(
            f"These results are from the ‘{self.split}’ rows, which the model has seen.",
            "Evaluate it on rows that were held out from training.",
        )


@dataclass(frozen=True)
class OneClass(Condition):
    """Every case has the same actual class."""

    code, scope = "one-class", "data"
    label: str

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        if report.task != "multilabel" and report.headline.majority_share == 1:
            yield "serious", cls(report.labels[report.headline.majority])

    def describe(self, vocabulary: Vocabulary) -> Prose:
        return Prose(
            f"Every {vocabulary.terms.case} is actually {vocabulary.quote_label(self.label)}, so"
            " nothing shows whether the model tells classes apart.",
            "Evaluate it on data with every class.",
        )


@dataclass(frozen=True)
class TunedOnSameRows(Condition):
    """The threshold was selected on the rows that evaluate it."""

    code = "tuned-on-same-rows"
    case_count: int

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        if model.overall.optimistic:
            yield "caution", cls(model.overall.n)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        return Prose(
            f"The threshold was chosen on the same {vocabulary.format_case_count(self.case_count)}"
            " that judge it, so results at that threshold are optimistic.",
            "Choose it on other rows, or fix it beforehand.",
            t"Choose it on other rows ({Option('split', 'COL')} {Option('tune_on', 'NAME')}),"
            t" or fix it beforehand ({Option('threshold', 'T')}).",
        )


@dataclass(frozen=True)
class RowsLeftOut(Condition):
    """Rows were excluded for a missing truth or a missing model output."""

    code, scope = "rows-left-out", "data"
    row_count: int
    left_out: int
    without_truth: int
    without_output: int
    without_weight: int
    headline_share: float  # of the headline rows; 0 if only other splits or models lack rows

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        rows, headline = report.rows, report.headline
        if rows.without_truth or rows.without_output:
            share = 1 - headline.n / headline.labeled_count * (1 - rows.without_truth / rows.read)
            yield (
                "serious" if share > MAX_EXCLUDED_SHARE + 1e-12 else "caution",
                cls(
                    rows.read,
                    rows.left_out,
                    rows.without_truth,
                    rows.without_output,
                    rows.without_weight,
                    share,
                ),
            )

    def describe(self, vocabulary: Vocabulary) -> Prose:
        counts = {
            "truth": self.without_truth,
            "model output": self.without_output,
            "weight": self.without_weight,
        }
        causes = [
            f"{format_integer(count)} with no {field}" for field, count in counts.items() if count
        ]
        return Prose(
            f"{format_integer(self.left_out)} of {format_count(self.row_count, 'row')}"
            f" {'was' if self.left_out == 1 else 'were'} left out: {format_list(causes)}.",
            "Find out why. If the hard cases are the missing ones, every figure here is too good."
            if self.headline_share
            else "Page one’s figures lack none of them; read the other splits or models with care.",
        )


@dataclass(frozen=True)
class FewPositives(Condition):
    """The positive class has fewer than `FEW_CASES` cases."""

    code, scope = "few-positives", "data"
    metric: ClassVar[str] = "recall"  # the metric whose denominator is this class
    label: str
    support: int
    estimate: RateEstimate

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        if report.positive is None:
            return
        index = report.positive if cls.metric == "recall" else 1 - report.positive
        support = report.headline.classes[index].case_count
        if 0 < support < FEW_CASES:
            estimate = RateEstimate.from_estimate(report.headline.metrics[cls.metric])
            yield "caution", cls(report.labels[index], support, estimate)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        low, high = self.estimate.low, self.estimate.high
        uncertainty = (
            "is very uncertain"
            if low is None or high is None
            else f"could be anywhere from {format_percent(low, 0)} to {format_percent(high, 0)}"
        )
        return Prose(
            f"Only {vocabulary.format_case_count(self.support)}"
            f" {'is' if self.support == 1 else 'are'} actually"
            f" {vocabulary.quote_label(self.label)}, so {self.metric} {uncertainty}.",
            "Test on more of them before relying on that figure.",
        )


class FewNegatives(FewPositives):
    """The negative class has fewer than `FEW_CASES` cases."""

    code, metric = "few-negatives", "specificity"


@dataclass(frozen=True)
class SmallClasses(Condition):
    """Classes of a multiclass or multilabel task have fewer than `min_support` cases."""

    code, scope = "small-classes", "data"
    labels: tuple[str, ...]
    class_count: int
    min_support: int

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        labels = tuple(
            label
            for label, result in zip(report.labels, report.headline.classes, strict=True)
            if 0 < result.case_count < SMALL_CLASS_SIZE
        )
        if labels and report.positive is None:
            yield (
                "caution" if len(labels) > len(report.labels) / 10 else "note",
                cls(labels, len(report.labels), SMALL_CLASS_SIZE),
            )

    def describe(self, vocabulary: Vocabulary) -> Prose:
        return Prose(
            f"{format_integer(len(self.labels))} of {format_integer(self.class_count)}"
            f" {vocabulary.class_plural} {'has' if len(self.labels) == 1 else 'have'} fewer than"
            f" {self.min_support} {vocabulary.terms.cases}:"
            f" {vocabulary.quote_labels(self.labels, 4)}.",
            "Read figures that rest on so few cases as rough.",
        )


@dataclass(frozen=True)
class RepeatedIds(Condition):
    """Values of an id column occur on several rows, and no cluster column is set."""

    code, scope = "repeated-ids", "data"
    column: str
    id_count: int

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        for overlap in report.ids:
            if overlap.repeated and report.headline.clusters is None:
                yield "caution", cls(overlap.column, overlap.repeated)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        return Prose(
            f"{format_count(self.id_count, 'value')} of ‘{self.column}’"
            f" {'is' if self.id_count == 1 else 'are'} on more than one row, so the intervals"
            " may be too narrow.",
            "Remove duplicates, or treat those rows as one cluster if they belong together.",
            t"Remove duplicates, or add {Option('cluster', self.column)} if those rows belong"
            t" together.",
        )


@dataclass(frozen=True)
class RoughIntervals(Condition):
    """The sample is of a kind on which the coverage benchmark measures under 90% coverage."""

    code, scope = "rough-intervals", "data"
    cause: Literal["few_clusters", "small_classes", "few_errors", "one_small_class"]
    cluster_count: int | None

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        headline, clusters = report.headline, report.headline.clusters
        supports = [result.case_count for result in headline.classes if result.case_count]
        error_count = sum(result.case_cells.fn for result in headline.classes)
        # Adding classes shrinks an average's variance but not its bias, so the limit grows.
        min_mean_size = max(MIN_MEAN_CLASS_SIZE, len(supports) / 2)
        if clusters is not None and clusters < FEW_CLUSTERS:
            yield "note", cls("few_clusters", clusters)
        elif len(headline.classes) > 2 and supports and harmonic_mean(supports) < min_mean_size:
            yield "note", cls("small_classes", clusters)
        elif "roc_auc" in headline.metrics and min(error_count, *supports, headline.n) < FEW_CASES:
            has_few_errors = error_count < min(supports, default=0)
            yield "note", cls("few_errors" if has_few_errors else "one_small_class", clusters)

    def describe(self, vocabulary: Vocabulary) -> Prose:
        few_cases, noun = f"so few {vocabulary.terms.cases}", vocabulary.class_noun
        cause, affected = {
            "few_clusters": (format_count(self.cluster_count or 0, "cluster"), "all metrics"),
            "small_classes": (
                f"{few_cases} in each {noun}",
                f"averages over {vocabulary.class_plural}",
            ),
            "few_errors": ("so few errors", "score metrics such as AUC"),
            "one_small_class": (f"{few_cases} in a {noun}", "score metrics such as AUC"),
        }[self.cause]
        return Prose(
            f"With {cause}, the intervals for {affected} may be too narrow.",
            "Leave a margin when deciding by them.",
        )
