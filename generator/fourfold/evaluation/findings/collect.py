"""The list of conditions, and the function that checks a report for all of them."""

import re
from dataclasses import replace

from fourfold.evaluation.findings import (
    evidence,
    expectations,
    labels,
    performance,
    rivals,
    slices,
    stability,
)
from fourfold.evaluation.findings.finding import SEVERITY_ORDER, Condition, Finding, Vocabulary
from fourfold.evaluation.report import Report

# A quoted name, which is kept, or a number, which is masked.
_NUMBER_PATTERN = re.compile(r"(“.*?”|‘.*?’)|−?\d[\d,.]*")
# Findings of equal rank are listed in this order.
CONDITIONS: tuple[type[Condition], ...] = (
    evidence.SharedIds,
    evidence.JudgedOnTraining,
    evidence.OneClass,
    evidence.TunedOnSameRows,
    evidence.RowsLeftOut,
    evidence.FewPositives,
    evidence.FewNegatives,
    evidence.SmallClasses,
    evidence.RepeatedIds,
    evidence.RoughIntervals,
    expectations.BackwardsScore,
    expectations.BelowMajority,
    expectations.NearChance,
    expectations.NoSaving,
    expectations.RivalBetter,
    rivals.OrderDisagrees,
    rivals.UnlikeThresholds,
    expectations.TargetMissed,
    labels.LabelTargetMissed,
    labels.UntunedLabels,
    expectations.UnlikeBaseline,
    expectations.BelowBaseline,
    performance.NeverPredicted,
    performance.NeverActual,
    performance.MostlyMissed,
    stability.PerformanceDrift,
    stability.HistoryDrift,
    performance.SubgroupGap,
    stability.SubgroupScoreGap,
    slices.WeakSlice,
    performance.SuspiciouslyPerfect,
    performance.Overfitting,
    performance.CriteriaDisagree,
    performance.Miscalibrated,
)


def collect_findings(report: Report) -> tuple[Finding, ...]:
    """Return the findings that survive review by severity, with those that models share merged."""
    models = {model.name: model for model in report.models}
    merged: dict[tuple[str, ...], list[Finding]] = {}
    for finding in detect_findings(report):
        model = models[finding.model or report.headline.model]
        if condition := finding.condition.review(report, model):
            prose = condition.describe(finding.vocabulary)
            message = prose.message
            if finding.names_model:
                message = _NUMBER_PATTERN.sub(lambda match: match[1] or "#", message)
            key = finding.code, finding.severity, message, prose.action
            merged.setdefault(key, []).append(replace(finding, condition=condition))
    findings = (replace(first, duplicates=tuple(rest)) for first, *rest in merged.values())
    return tuple(sorted(findings, key=lambda finding: SEVERITY_ORDER.index(finding.severity)))


def detect_findings(report: Report) -> tuple[Finding, ...]:
    """Return every detected condition of every model of `report`, in the order of version 0.1.0.

    That is by severity, with a finding about a model other than the headline one a level lower.
    """
    class_indexes = frozendict({label: index for index, label in enumerate(report.labels)})
    vocabulary = Vocabulary(
        report.terms, class_indexes, *report.class_nouns, report.headline.is_weighted
    )
    findings = []
    for condition_type in CONDITIONS:
        models = report.models if condition_type.scope == "each_model" else report.models[:1]
        for model in models:
            model_name = None if condition_type.scope == "data" else model.name
            findings += [
                Finding(condition, severity, model_name, vocabulary, names_model=len(models) > 1)
                for severity, condition in condition_type.detect(report, model)
            ]

    def get_rank(finding: Finding) -> tuple[int, bool]:
        is_other_model = finding.model not in (None, report.headline.model)
        return SEVERITY_ORDER.index(finding.severity) + is_other_model, is_other_model

    return tuple(sorted(findings, key=get_rank))
