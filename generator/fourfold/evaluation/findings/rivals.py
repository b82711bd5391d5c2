"""Conditions under which a comparison of two models does not support a choice between them."""

from dataclasses import dataclass

from fourfold.errors import Option
from fourfold.evaluation.class_order import find_order_reversal
from fourfold.evaluation.findings.finding import Condition, Detections, Prose, Vocabulary
from fourfold.evaluation.report import Model, Report
from fourfold.formatting import format_list, format_rate
from fourfold.metrics.definitions import METRICS


@dataclass(frozen=True)
class OrderDisagrees(Condition):
    """With numbered classes, `leader` wins on `metrics` and has the lower quadratic kappa."""

    code, scope = "order-disagrees", "headline_model"
    leader: str
    other: str
    metrics: tuple[str, ...]
    leader_kappa: float
    other_kappa: float

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        rivals = () if report.options.ordinal else report.models[1:]
        for leader, other in [*((r, model) for r in rivals), *((model, r) for r in rivals)]:
            metrics = tuple(report.get_winning_metrics(leader.name, other.name))
            if metrics and (kappas := find_order_reversal(report, leader, other)):
                yield "caution", cls(leader.name, other.name, metrics, *kappas)
                return

    def describe(self, vocabulary: Vocabulary) -> Prose:
        if_unordered = f"If they are only names, {self.leader}’s lead stands."
        return Prose(
            f"{self.leader} beats {self.other} on"
            f" {format_list([METRICS[key].name for key in self.metrics])}, but its mistakes are"
            " larger if the class numbers are a scale: quadratic kappa is"
            f" {format_rate(self.leader_kappa)} against {format_rate(self.other_kappa)}.",
            f"If the numbers are a scale, compare the models on ordered classes. {if_unordered}",
            t"If the numbers are a scale, add {Option('ordinal')}. {if_unordered}",
        )


@dataclass(frozen=True)
class UnlikeThresholds(Condition):
    """The operating points of `model` and `rivals` were selected in different ways."""

    code, scope = "unlike-thresholds", "headline_model"
    model: str
    rivals: tuple[str, ...]

    @classmethod
    def detect(cls, report: Report, model: Model) -> Detections:
        if rivals := report.list_unlike_rivals():
            yield "note", cls(model.name, tuple(rivals))

    def describe(self, vocabulary: Vocabulary) -> Prose:
        return Prose(
            f"The thresholds of {self.model} and of {format_list(self.rivals, max_items=3)} were"
            " set in different ways, so neither side is called better on anything that a threshold"
            " moves.",
            "Choose every threshold by one rule, or state the one that each model will use.",
            t"Choose every threshold by one rule ({Option('target', 'RULE')}), or state the one"
            t" that each model will use ({Option('model_threshold', 'MODEL=T')}).",
        )
