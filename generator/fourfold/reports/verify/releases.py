"""What each earlier release wrote, so that its reports are held to that and to nothing less.

When VERSION changes, add the outgoing release to RELEASES, with reports that it wrote as test
fixtures. A field or a finding code that is new needs no entry. A change to the wording or the
value of an existing field does: list it in `unchecked_fields` or `reworded_findings`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fourfold.errors import FourfoldError
from fourfold.evaluation.comparison import decide_winner
from fourfold.evaluation.findings.collect import collect_findings, detect_findings
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.report import Report
from fourfold.version import VERSION

# The fields of a JSON object, or of each object in a list. "*" stands for any key, and None for
# a value that is compared whole.
type Shape = Mapping[str, Shape] | None


@dataclass(frozen=True)
class Release:
    """The reports of one earlier version."""

    version: str
    shape: Shape  # of its report.json
    metrics: frozenset[str]
    finding_codes: frozenset[str]
    implicit_settings: Mapping[str, Any]  # values of later options that give its behaviour
    unchecked_fields: Mapping[str, str]  # dotted path to a description, for those worded anew
    reworded_findings: frozenset[str] = frozenset()  # codes whose message or action has changed
    reworded_actions: frozenset[str] = frozenset()  # codes whose action alone has changed
    # False if it named winners at unlike thresholds, and neither reviewed nor merged findings.
    reviews_advice: bool = True
    # False if `prevalence` only filled `models[].deployment`, and all else was unweighted.
    weights_classes: bool = True
    min_decision_threshold: float = 0  # its decision curves had no threshold under this

    def restrict_report(self, report: Report) -> Report:
        """Return `report` without the findings and options that this release did not have."""
        if self.shape and "score_gaps" not in self.shape:
            report = replace(report, score_gaps=())
        models = (
            replace(
                m,
                decision_curve=m.decision_curve
                and m.decision_curve.drop_below(self.min_decision_threshold),
            )
            for m in report.models
        )
        report = replace(report, models=tuple(models))
        if not self.reviews_advice:
            tests = (replace(test, unlike_thresholds=False) for test in report.comparisons)
            level = report.options.interval
            report = replace(report, comparisons=tuple(decide_winner(t, level) for t in tests))
        detected = (collect_findings if self.reviews_advice else detect_findings)(report)
        findings = (finding for finding in detected if finding.code in self.finding_codes)
        defaults = {key: ReviewOptions.model_fields[key].default for key in self.implicit_settings}
        options = report.options.model_copy(update=defaults)
        return replace(report, findings=tuple(findings), options=options)


def restrict_to_shape(value: Any, shape: Shape) -> Any:
    """Return the JSON `value` without the fields that `shape` lacks."""
    if shape is None or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [restrict_to_shape(item, shape) for item in value]
    return {
        key: restrict_to_shape(item, shape.get(key, shape.get("*")))
        for key, item in value.items()
        if key in shape or "*" in shape
    }


def find_release(version: str, file: str) -> Release | None:
    """Return the earlier release `version`, or None for this one. Any other is an error."""
    if version == VERSION:
        return None
    if version not in RELEASES:
        raise FourfoldError(
            f"the report says that it is from Fourfold {version!r:.40}, which this version "
            f"({VERSION}) does not know.",
            "If that is a later release, upgrade Fourfold.",
            file,
        )
    return RELEASES[version]


def _create_shape(names: str, value: Shape = None, /, **nested: Shape) -> Shape:
    """Return the shape with `value` under each of the space-separated `names`, and `nested`."""
    return frozendict(dict.fromkeys(names.split(), value) | nested)


def _describe_release_0_1_0() -> Release:
    """Return the description of Fourfold 0.1.0."""
    metrics = """accuracy balanced_accuracy precision recall specificity npv fpr fnr f1 mcc kappa
        prevalence lr_plus lr_minus macro_precision macro_recall macro_f1 micro_precision
        micro_recall micro_f1 weighted_precision weighted_recall weighted_f1 cost cost_per_case
        coverage roc_auc average_precision top5_accuracy brier log_loss ece calibration_slope
        calibration_intercept hamming_loss exact_match"""
    finding_codes = """shared-ids repeated-ids judged-on-training one-class backwards-score
        below-majority near-chance no-saving rival-better below-baseline unlike-baseline
        target-missed never-predicted never-actual mostly-missed tuned-on-same-rows subgroup-gap
        suspiciously-perfect overfitting rows-left-out criteria-disagree miscalibrated
        few-positives few-negatives small-classes rough-intervals"""
    estimate = _create_shape("value low high method se reason note")
    class_metrics = "precision recall specificity npv fpr fnr f1 roc_auc average_precision"
    gap = _create_shape("model metric own other p beyond_chance group class", difference=estimate)
    shape = _create_shape(
        "schema title task labels positive passed",
        rows=_create_shape("read used without_truth without_output"),
        gates=_create_shape("rule passed model split group class metric bound value limit reason"),
        findings=_create_shape("code severity message action model"),
        evaluations=_create_shape(
            "model split group n clusters small threshold optimistic matrix",
            metrics=_create_shape(metrics, estimate),
            classes=_create_shape(
                "*", _create_shape(class_metrics, estimate, support=None, cells=None)
            ),
            calibration=_create_shape(
                "top_label clipped", bins=_create_shape("cases stated observed low high")
            ),
        ),
        comparisons=_create_shape(
            "a b metric method paired n p p_unadjusted winner split group", difference=estimate
        ),
        models=_create_shape(
            "name score_kind cost_ratios",
            operating_point=_create_shape(
                "source threshold shown rule tuned_on exploratory highest_score"
            ),
            candidates=_create_shape("why threshold chosen tp fn fp tn"),
            deployment=_create_shape("precision npv accuracy f1 cost_per_case", estimate),
            decision_curve=_create_shape("thresholds model treat_all"),
        ),
        group_gaps=gap,
        training_gaps=gap,
        provenance=_create_shape("generator version date seed inputs baseline readings settings"),
    )
    return Release(
        "0.1.0",
        shape,
        frozenset(metrics.split()),
        frozenset(finding_codes.split()),
        min_decision_threshold=0.01,
        implicit_settings=frozendict(repeat="none", min_group_size=1),
        unchecked_fields=frozendict({"provenance.readings": "how the columns were read"}),
        reworded_actions=frozenset({"never-predicted", "mostly-missed", "no-saving"}),
        reviews_advice=False,
        weights_classes=False,
    )


RELEASES = frozendict({release.version: release for release in [_describe_release_0_1_0()]})
