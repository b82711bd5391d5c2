"""The table under the title: which model, data, classes and decision rule a report is about."""

from fourfold.evaluation.report import Model, Report
from fourfold.formatting import (
    capitalize_first,
    format_count,
    format_integer,
    format_list,
    format_percent,
    format_share,
)
from fourfold.render.report.sections.runs import describe_design

type Fact = tuple[str, str]  # row label, text

_MAX_NAMED_CLASSES, _MAX_CLASS_LIST_LENGTH = 6, 120
_MAX_INFERENCE_LENGTH = 600  # characters for each role, so that page one fits its page


def list_facts(report: Report) -> list[Fact]:
    """Return the rows for the model, the data, the classes and the decision rule that apply."""
    facts = [
        ("Model", _describe_models(report)),
        ("Data", _describe_data(report)),
        ("Weights", _describe_weights(report)),
        _build_class_fact(report),
        ("Decision", "" if report.counted else _describe_decision_rule(report.models[0])),
    ]
    return [(label, text) for label, text in facts if text]


def list_inference_facts(report: Report) -> list[Fact]:
    """Return a row for each role that has readings with `affects_result`."""
    descriptions_by_role: dict[str, list[str]] = {}
    for reading in dict.fromkeys(report.readings):
        if reading.affects_result:
            descriptions_by_role.setdefault(reading.role, []).append(reading.description)
    facts = []
    for role, descriptions in descriptions_by_role.items():
        text = capitalize_first("; ".join(descriptions))
        if len(text) > _MAX_INFERENCE_LENGTH:
            text = f"{text[:_MAX_INFERENCE_LENGTH]}… (report.json has the rest)"
        facts.append((role, text))
    return facts


def _describe_models(report: Report) -> str:
    """Return the stated model name and version, and the models compared; '' if there are none."""
    version = report.options.model_version and f"version {report.options.model_version}"
    stated_name = ", ".join(filter(None, (report.options.model_name, version)))
    rivals = format_list([model.name for model in report.models[1:]], max_items=4)
    comparison = rivals and f"{report.headline.model}, compared with {rivals}"
    return ": ".join(filter(None, (stated_name, comparison)))


def _describe_data(report: Report) -> str:
    """Return the case count, with any clusters, split, source files and excluded rows."""
    headline, rows = report.headline, report.rows
    text = report.terms.format_case_count(headline.n)
    if headline.clusters:
        text += f" in {format_count(headline.clusters, 'cluster')}"
    if design := describe_design(report):
        text += f" ({design})"
    if headline.split:
        text += f", the ‘{headline.split}’ split"
    if files := format_list([source.name for source in report.sources], max_items=3):
        text += f", from {files}" if headline.split else f" from {files}"
    if rows.left_out:
        text += f"; {format_integer(rows.left_out)} of {format_count(rows.read, 'row')} left out"
    return text


def _describe_weights(report: Report) -> str:
    """Return where the weights come from; '' if there are none."""
    sources = []
    if report.has_sample_weights:
        size = report.terms.format_case_count(round(report.headline.effective_n or 0))
        sources.append(f"column ‘{report.weight_column}’, worth about {size} of equal weight")
    if report.options.prevalence is not None:
        share = format_share(report.options.prevalence)
        sources.append(f"each class is weighted so that {share} are positive, as in use")
    return capitalize_first("; ".join(sources))


def _build_class_fact(report: Report) -> Fact:
    """Return the row for the positive class and its prevalence, or else for all the classes."""
    terms, class_count = report.terms, len(report.labels)
    if report.positive is None:
        text = format_integer(class_count) + (", in order" if report.options.ordinal else "")
        names = terms.quote_classes(range(class_count), _MAX_NAMED_CLASSES)
        if class_count <= _MAX_NAMED_CLASSES and len(names) < _MAX_CLASS_LIST_LENGTH:
            text += f": {names}"
        return capitalize_first(report.class_nouns[1]), text
    support = terms.format_case_count(report.headline.classes[report.positive].case_count)
    share = report.headline.get_class_share(report.positive)
    text = f"{support}, or {format_percent(share)}"
    if report.headline.is_weighted:
        text = f"{support} in the sample, and {format_share(share)} when weighted"
    return "Positive class", f"{terms.quote_class(report.positive)}: {text}"


def _describe_decision_rule(model: Model) -> str:
    """Return how the output of `model` became predictions, and how its scores were interpreted."""
    point = model.point
    score_note = {
        "probability": "; scores are taken for probabilities",
        "logit": "; scores are taken for logits",
    }.get(model.score_kind or "", "")
    if point.source == "predictions":
        if point.highest_score:
            return f"The class with the highest score{score_note}"
        return f"The model’s own predictions{score_note}"
    rule = (
        "No one is flagged"
        if point.threshold is None
        else f"Positive at a score of {point.shown} or {'less' if point.is_negated else 'more'}"
    )
    if point.labels:
        rule = "A threshold for each label"
    if point.source != "chosen":
        origin = "as given" if point.source == "given" else "the usual default"
        return f"{rule}, {origin}{score_note}"
    rows = "these same rows" if model.overall.optimistic else f"the ‘{point.tuned_on}’ split"
    caveat = ", which is exploratory: no threshold was given" if point.exploratory else ""
    return f"{rule}, chosen for {point.rule} on {rows}{caveat}{score_note}"
