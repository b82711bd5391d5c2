"""Conditions in which a model's scores work unequally across groups, or decline over time."""

from collections.abc import Sequence
from dataclasses import dataclass

from fourfold.evaluation.findings.finding import Condition, Detections, Prose, Vocabulary
from fourfold.evaluation.findings.performance import MIN_GROUP_GAP, SERIOUS_GROUP_GAP
from fourfold.evaluation.report import DriftKind, DriftTest, Model, Report, format_group
from fourfold.evaluation.score_gaps import SCORE_GAP_METRICS
from fourfold.formatting import (
    capitalize_first,
    format_count,
    format_decimal,
    format_list,
    format_rate,
    format_signed,
)
from fourfold.metrics.definitions import METRICS

# A smaller gap is not a finding, however significant it is.
_MIN_SCORE_GAPS = frozendict(roc_auc=0.05, calibration_intercept=0.3, calibration_slope=0.3)
_MIN_RELATIVE_FPR_RISE = (
    0.5  # with rare false alarms, a small absolute rise multiplies the workload
)


@dataclass(frozen=True)
class SubgroupScoreGap(Condition):
    """A group's AUC, calibration intercept or slope differs significantly from the others' mean."""

    code, scope = "subgroup-gap", "headline_model"
    metric: str
    group: dict[str, str]
    own: float
    other: float
    overall: float | None
    is_group_worse: bool
    other_gap_count: int

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        gaps = [
            gap
            for gap in report.score_gaps
            if gap.beyond_chance and abs(gap.own - gap.other) >= _MIN_SCORE_GAPS[gap.metric]
        ]
        if not gaps:
            return
        # A failure of ranking also distorts calibration, and no recalibration repairs it.
        key = next(key for key in SCORE_GAP_METRICS if any(gap.metric == key for gap in gaps))
        ideal = SCORE_GAP_METRICS[key]
        gap = max((gap for gap in gaps if gap.metric == key), key=lambda gap: abs(gap.own - ideal))
        disadvantage = abs(gap.own - ideal) - abs(gap.other - ideal)
        overall = model.overall.metrics[key].value
        yield (
            "serious" if key == "roc_auc" and disadvantage >= SERIOUS_GROUP_GAP else "caution",
            cls(key, dict(gap.group), gap.own, gap.other, overall, disadvantage > 0, len(gaps) - 1),
        )

    def describe(self, vocabulary: Vocabulary) -> Prose:
        def format_value(value: float) -> str:
            if self.metric == "calibration_intercept":
                return format_signed(value, 2)
            return format_rate(value) if self.metric == "roc_auc" else format_decimal(value, 2)

        message = (
            f"{capitalize_first(METRICS[self.metric].name)} is {format_value(self.own)} where"
            f" {format_group(self.group)}, against {format_value(self.other)} in the other groups:"
            " more than chance explains."
        )
        ideal = SCORE_GAP_METRICS[self.metric]
        if (
            self.overall is not None
            and (self.own - ideal) * (self.other - ideal) < 0
            and (2 * abs(self.overall - ideal) < abs(self.own - ideal))
        ):
            message += f" These cancel to {format_value(self.overall)} overall."
        if self.other_gap_count:
            message += (
                f" {format_count(self.other_gap_count, 'other gap')} in the scores also"
                f" {'exceeds' if self.other_gap_count == 1 else 'exceed'} chance."
            )
        if self.metric != "roc_auc":
            return Prose(
                message,
                "One probability means different risks in different groups. Recalibrate for each"
                " group on held-out data, and gate on every group.",
            )
        affected = "that group" if self.is_group_worse else "the other groups"
        return Prose(
            message,
            f"No threshold repairs a weaker ranking. Find out why before the model is used for"
            f" {affected}.",
        )


def _get_decline(test: DriftTest) -> float:
    """Return the change of `test`, signed so that it is positive if the metric got worse."""
    return (test.after - test.before) * (1 if METRICS[test.metric].better == "lower" else -1)


def _is_material(test: DriftTest) -> bool:
    decline = _get_decline(test)
    is_multiplied = test.metric == "fpr" and decline > _MIN_RELATIVE_FPR_RISE * test.before
    return decline >= MIN_GROUP_GAP or is_multiplied


def _is_part_of_improvement(test: DriftTest, tests: Sequence[DriftTest]) -> bool:
    """Return whether `test` is a dip that a stronger, improving trend among `tests` explains."""
    return test.kind == "dip" and any(
        (other.metric, other.kind) == (test.metric, "trend")
        and _get_decline(other) < 0
        and other.get_strength() > test.get_strength()
        for other in tests
    )


@dataclass(frozen=True)
class PerformanceDrift(Condition):
    """A metric has a significant downward trend, a lasting drop, or a dip in one period."""

    code, scope = "performance-drift", "headline_model"
    metric: str
    kind: DriftKind
    first_period: str
    last_period: str
    before: float
    after: float
    other_metrics: tuple[str, ...]

    @classmethod
    def list_tests(cls, report: Report) -> Sequence[DriftTest]:
        """Return the tests of `report` that can raise this finding."""
        return report.timeline.tests if report.timeline else ()

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        tried = cls.list_tests(report)
        tests = [t for t in tried if t.beyond_chance and _is_material(t)]
        tests = [test for test in tests if not _is_part_of_improvement(test, tried)]
        if not tests:
            return
        key, *other_keys = dict.fromkeys(test.metric for test in tests)
        test = max((test for test in tests if test.metric == key), key=DriftTest.get_strength)
        is_serious = test.kind != "dip" and _get_decline(test) >= SERIOUS_GROUP_GAP
        periods = test.first_period, test.last_period
        yield (
            "serious" if is_serious else "caution",
            cls(key, test.kind, *periods, test.before, test.after, tuple(other_keys)),
        )

    def describe_change(self, verb: str, before: str, after: str) -> str:
        """Return the predicate of the message, from its `verb` and the two formatted values."""
        first = self.first_period
        return {
            "trend": f"{verb} over time, on a line from {before} in {first} to {after} in"
            f" {self.last_period}",
            "step": f"{verb} from an average of {before} before {first} to {after} from then on",
            "dip": f"{verb} to {after} in {first}, from an average of {before} at other times",
        }[self.kind]

    def describe(self, vocabulary: Vocabulary) -> Prose:
        name = capitalize_first(METRICS[self.metric].name)
        verb = "rises" if self.after > self.before else "falls"
        change = self.describe_change(verb, format_rate(self.before), format_rate(self.after))
        message = f"{name} {change}: more than chance explains."
        if self.other_metrics:
            others = format_list([METRICS[key].name for key in self.other_metrics])
            verb = "worsens" if len(self.other_metrics) == 1 else "worsen"
            message += f" {capitalize_first(others)} also {verb}."
        if self.kind == "dip":
            return Prose(message, "Find out what happened to the data or the model in that period.")
        return Prose(
            message,
            "Go by the latest periods, not the average of all. Find out whether the data changed or"
            " the latest outcomes are still incomplete, before retraining.",
        )


@dataclass(frozen=True)
class HistoryDrift(PerformanceDrift):
    """The same over earlier reports, unless this run has recovered half of the decline."""

    @classmethod
    def list_tests(cls, report: Report) -> Sequence[DriftTest]:
        def is_current(test: DriftTest) -> bool:
            value = report.headline.metrics[test.metric].value or 0
            return (value - (test.before + test.after) / 2) * (test.after - test.before) > 0

        return list(filter(is_current, report.history.tests if report.history else ()))

    def describe_change(self, verb: str, before: str, after: str) -> str:
        first = self.first_period
        if self.kind == "trend":
            return (
                f"{verb} from report to report, on a line from {before} on {first} to {after} now"
            )
        since = "in this run" if first == self.last_period else f"in the reports from {first} on"
        return f"{verb} to {after} {since}, from an average of {before} in earlier reports"

    def describe(self, vocabulary: Vocabulary) -> Prose:
        return Prose(
            super().describe(vocabulary).message,
            "Find out what changed between these reports: the model, the cases, or how their"
            " outcomes are recorded.",
        )
