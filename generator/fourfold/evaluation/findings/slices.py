"""The condition that errors concentrate in a slice that held on rows the search did not see."""

from dataclasses import dataclass

from fourfold.evaluation.findings.finding import Condition, Detections, Prose, Vocabulary
from fourfold.evaluation.findings.performance import SERIOUS_GROUP_GAP
from fourfold.evaluation.report import Model, Report
from fourfold.evaluation.slices.results import SliceCondition, SliceKind, format_conditions
from fourfold.formatting import format_count, format_number, format_percent, format_share


@dataclass(frozen=True)
class WeakSlice(Condition):
    """The first confirmed slice of errors or cost, and the first of each regression search."""

    code, scope = "weak-slice", "headline_model"
    conditions: tuple[SliceCondition, ...]
    kind: SliceKind
    rival: str | None
    rate: float
    reference: float
    case_share: float
    loss_share: float
    other_slice_count: int

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        slices = report.slice_search.slices if report.slice_search else ()
        for rival in dict.fromkeys(result.rival for result in slices):
            first, *others = (result for result in slices if result.rival == rival)
            rate, reference = first.rate.value or 0.0, first.reference.value or 0.0
            gap = rate - max(reference, first.expected or 0)
            yield (
                "serious" if first.kind != "cost" and gap >= SERIOUS_GROUP_GAP else "caution",
                cls(
                    first.conditions,
                    first.kind,
                    rival,
                    rate,
                    reference,
                    first.case_share,
                    first.loss_share,
                    len(others),
                ),
            )

    def describe(self, vocabulary: Vocabulary) -> Prose:
        terms = vocabulary.terms
        comparison = format_rate_comparison(
            self.kind, self.rate, self.reference, self.rival, terms.case
        )
        subject = {
            "errors": "the errors",
            "cost": "the cost",
            "regression": f"the errors that {self.rival} does not make",
        }[self.kind]
        message = (
            f"Where {format_conditions(self.conditions)}: {comparison}. That is"
            f" {format_percent(self.case_share)} of the {terms.cases} and"
            f" {format_percent(self.loss_share)} of {subject}."
        )
        if self.other_slice_count:
            verb = "is" if self.other_slice_count == 1 else "are"
            message += f" {format_count(self.other_slice_count, 'other slice')} {verb} also weak."
        if self.rival:
            return Prose(message, f"Read these errors before this model replaces {self.rival}.")
        return Prose(
            message,
            f"Read these errors, and find out why before the model decides such {terms.cases}.",
        )


def format_rate_comparison(
    kind: SliceKind, rate: float, reference: float, rival: str | None, case_noun: str
) -> str:
    """Return a slice's `rate` and its `reference`, such as "38% wrong, against 10% elsewhere"."""
    if kind == "cost":
        costs = format_number(rate, 3), format_number(reference, 3)
        return f"errors cost {costs[0]} per {case_noun}, against {costs[1]} elsewhere"
    source = f"for {rival}" if rival else "elsewhere"
    return f"{format_share(rate)} wrong, against {format_share(reference)} {source}"
