"""The content of page one as plain text, shared by the HTML, PDF, Markdown and terminal."""

from dataclasses import dataclass

from fourfold.errors import FourfoldError, Option
from fourfold.evaluation.options import MAX_KEY_METRICS
from fourfold.evaluation.report import Report
from fourfold.metrics.definitions import ORDINAL_METRICS
from fourfold.metrics.intervals import Estimate
from fourfold.render.report.facts import Fact, list_facts, list_inference_facts
from fourfold.render.report.phrases import format_confidence_level
from fourfold.render.report.sections.runs import describe_averaging, describe_spread
from fourfold.render.report.sentences import describe_comparisons, describe_results
from fourfold.render.report.verdict import format_verdict, is_alarming

# In order of priority.
_BINARY_KEYS = (
    "recall", "precision", "specificity", "accuracy", "f1", "roc_auc", "average_precision",
    "cost_per_case", "npv", "mcc",
)  # fmt: skip
_MULTILABEL_KEYS = (
    "micro_f1", "macro_f1", "micro_precision", "micro_recall", "exact_match", "hamming_loss",
    "cost_per_case", "roc_auc", "average_precision",
)  # fmt: skip
_ORDINAL_KEYS = (*ORDINAL_METRICS, "accuracy", "cost_per_case", "macro_f1", "roc_auc", "ece")
_MULTICLASS_KEYS = (
    "accuracy", "top5_accuracy", "macro_recall", "macro_precision", "macro_f1", "mcc", "roc_auc",
    "cost_per_case", "ece",
)  # fmt: skip


@dataclass(frozen=True)
class Summary:
    facts: list[Fact]
    verdict: str
    verdict_detail: str
    alarming: bool
    sentences: list[str]
    comparison_sentences: list[str]  # those of `sentences` about other models and the baseline
    key_numbers: dict[str, Estimate]
    level: str  # the confidence level, such as 95%


def build_summary(report: Report) -> Summary:
    """Return the facts, verdict, sentences and key metrics of page one."""
    key_metrics = select_key_metrics(report)
    comparison_sentences = describe_comparisons(report, next(iter(key_metrics)))
    return Summary(
        [*list_facts(report), *list_inference_facts(report)],
        *format_verdict(report),
        is_alarming(report),
        [
            *describe_averaging(report),
            *describe_results(report),
            *describe_spread(report),
            *comparison_sentences,
        ],
        comparison_sentences,
        key_metrics,
        format_confidence_level(report),
    )


def validate_key_metrics(report: Report) -> None:
    """Raise FourfoldError if `key_metrics` names a metric that the headline evaluation lacks."""
    metrics = report.headline.metrics
    for key in report.options.key_metrics:
        if key not in metrics:
            raise FourfoldError(
                t"{Option('key_metrics')} has '{key}', which these data and options do not give.",
                f"Choose from {', '.join(metrics)}.",
            )


def select_key_metrics(report: Report) -> dict[str, Estimate]:
    """Return the headline estimates that page one lists, by metric key."""
    keys: tuple[str, ...] = _BINARY_KEYS
    if report.options.key_metrics:
        keys = report.options.key_metrics
    elif report.options.ordinal:
        keys = _ORDINAL_KEYS
    elif report.positive is None:
        keys = _MULTILABEL_KEYS if report.task == "multilabel" else _MULTICLASS_KEYS
    metrics = report.headline.metrics
    available_keys = [key for key in keys if key in metrics]
    return {key: metrics[key] for key in available_keys[:MAX_KEY_METRICS]}
