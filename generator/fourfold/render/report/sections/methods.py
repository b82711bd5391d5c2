"""The statistical methods that this report used."""

from collections.abc import Iterator

from fourfold.evaluation import derived
from fourfold.evaluation.report import (
    Report,
)
from fourfold.formatting import (
    capitalize_first,
    format_list,
)
from fourfold.metrics.definitions import AVERAGES, METRICS
from fourfold.render.report.blocks import Block, Paragraph
from fourfold.render.report.phrases import format_confidence_level

_INTERVAL_METHODS = frozendict(
    {
        "wilson": "Wilson’s score interval",
        "dirichlet": (
            "seeded draws from a Dirichlet distribution over the cells, with two cases added in all"
        ),
        "cluster-bootstrap": "seeded reweighting of whole clusters, widened for their number",
        "delong": "DeLong’s variance on the logit scale",
        "newcombe": "Newcombe’s score interval, from the class sizes",
        "wilson-positives": "Wilson’s interval on the effective number of positives",
        "log-normal": "the standard error of the mean, on the log scale",
        "log-ratio": "the standard error of a ratio of sums, on the log scale",
        "mover-ratio": "the two groups’ own intervals, combined on the log scale",
        "weighted-beta": "a beta distribution matched to the weighted hits and misses",
        "wald": "the standard error of a logistic fit on the logit",
    }
)
_TEST_METHODS = frozendict(
    {
        "mcnemar": (
            "Shares of the same cases answered rightly are compared by the exact McNemar test."
        ),
        "delong": "AUC on shared cases is compared by DeLong’s paired test.",
        "dirichlet": (
            "Other count metrics are compared by draws that weight each case alike for both."
        ),
        "cluster-bootstrap": (
            "Differences in count metrics come from draws that weight each cluster alike for both"
            " models."
        ),
        "unpaired-dirichlet": "Unpaired differences come from independent draws for each model.",
        "unpaired-cluster-bootstrap": (
            "Unpaired differences come from independent reweighting of each model’s clusters."
        ),
        "corrected-t": (
            "Differences in each fold are tested by Nadeau and Bengio’s corrected t-test, which"
            " allows for the training data that folds share."
        ),
        "unpaired-corrected-t": (
            "Models with different folds are compared by the sum of their two variances over folds,"
            " each with Nadeau and Bengio’s correction."
        ),
        "mean-of-repeats": (
            "Models are compared case by case in each repeat. The mean difference has the"
            " uncertainty of one repeat, plus that from the spread between repeats."
        ),
        "unpaired-mean-of-repeats": "Unpaired means over repeats are compared by their intervals.",
        "unpaired-delong": "Unpaired AUCs are compared by their two DeLong variances.",
    }
)


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield a paragraph on the intervals, and on any scores, comparisons and gaps."""
    yield Paragraph(_describe_intervals(report), "Intervals.")
    if report.headline.repeats:
        yield Paragraph(
            "Each value is the mean of the repeats’ own values, and each count is a mean too. An"
            f" interval counts each {report.terms.case} once, and adds the uncertainty of that mean"
            " from the spread between repeats. Curves and any chosen threshold pool the repeats.",
            "Repeats.",
        )
    if report.headline.is_weighted:
        yield Paragraph(_describe_weighting(report), "Weights.")
    if report.models[0].curves:
        is_negated = report.models[0].point.is_negated
        side, end = ("below", "lowest") if is_negated else ("above", "highest")
        yield Paragraph(
            f"A score at or {side} the threshold is positive, and tied scores count together."
            " Average precision is the sum over steps. A chosen threshold is an observed score, the"
            f" {end} of any that tie. Curves are thinned only for drawing.",
            "Scores.",
        )
    if report.comparisons:
        used = dict.fromkeys(test.method for test in report.comparisons)
        methods = sorted(used, key=lambda method: method != "mcnemar")  # the next says "Other"
        tests = " ".join(_TEST_METHODS[method] for method in methods if method in _TEST_METHODS)
        yield Paragraph(
            f"{tests} A model is called better only if the interval leaves out 0 and the test"
            " agrees.",
            "Comparisons.",
        )
    if report.group_gaps or report.training_gaps:
        text = (
            "Gaps are tested by Fisher’s exact test with Holm’s adjustment, and have Newcombe’s"
            " interval."
        )
        if report.headline.is_weighted:
            text += " Each side counts as the number of cases that its weighted interval implies."
        elif report.headline.clusters:
            text += " Counts are first divided by the design effect that the cluster draws show."
        yield Paragraph(text, "Gaps.")
    if report.score_gaps or (report.timeline and report.timeline.tests):
        yield Paragraph(
            "Gaps in the scores and changes over time are Wald tests on each group’s or period’s"
            " own estimate, weighted by its size, with Holm’s adjustment. They take groups and"
            " periods for independent samples.",
            "Groups and periods.",
        )


def _describe_weighting(report: Report) -> str:
    """Return sentences on how the weights enter the intervals."""
    text = (
        f"In the draws, each cell varies as the weighted sum of its {report.terms.cases} would, and"
        " an added case weighs as much as one that could have fallen in its cell. Variances of"
        " score metrics are sums of squared weighted influences."
    )
    if report.options.prevalence is not None:
        text += " Each split’s share of positives is taken as known, and a group’s is not."
    return text


def _describe_intervals(report: Report) -> str:
    """Return sentences on what the intervals cover, and which method each metric uses."""
    names_by_method: dict[str, list[str]] = {}
    for key, estimate in report.headline.metrics.items():
        is_unlisted_average = report.positive is not None and key.startswith(tuple(AVERAGES))
        if estimate.method and not is_unlisted_average and derived.is_metric_listed(report, key):
            names_by_method.setdefault(estimate.method, []).append(METRICS[key].name)
    methods = " ".join(
        f"{capitalize_first(format_list(names, max_items=20))}: {_INTERVAL_METHODS[method]}."
        for method, names in names_by_method.items()
    )
    if report.headline.small_classes:
        methods += (
            f" Averages over small {report.class_nouns[1]} tend to run low, and their intervals"
            " are moved and widened by what simulation shows of that."
        )
    sampling_unit = (
        "whole clusters, and variances of score metrics are summed by cluster"
        if report.headline.clusters
        else report.terms.cases
    )
    excluded = "new training data" if report.models[0].runs else "retraining"
    return (
        f"All are two-sided at {format_confidence_level(report)}. They allow for the chance in"
        f" sampling {sampling_unit}; they do not allow for {excluded}, wrong labels or drift."
        f" {methods}"
    )
