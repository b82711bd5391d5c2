"""The report as a Hugging Face model card: Markdown under `model-index` metadata."""

from pathlib import PurePath

lazy import yaml

from fourfold.evaluation.report import Report
from fourfold.formatting import sanitize_line
from fourfold.render.report.brief import render_markdown
from fourfold.render.report.estimates import format_metric_name
from fourfold.render.report.summary import select_key_metrics

CARD_FILE = "README.md"  # the name that the Hub reads


def render_model_card(report: Report) -> str:
    """Return the card, whose metadata has every defined headline metric, key metrics first."""
    headline = report.headline
    values = {
        key: float(estimate.value)
        for key, estimate in (select_key_metrics(report) | dict(headline.metrics)).items()
        if estimate.value is not None
    }
    data_name = PurePath(report.sources[0].name).stem if report.sources else "evaluation data"
    dataset = {"type": data_name, "name": data_name, "split": headline.split}
    result = {
        # The Hub's own task ids name a kind of input, which predictions do not reveal.
        "task": {"type": "classification", "name": f"{report.task.capitalize()} classification"},
        "dataset": {key: sanitize_line(text) for key, text in dataset.items() if text},
        "metrics": [
            {"type": key, "name": format_metric_name(key), "value": value}
            for key, value in values.items()
        ],
    }
    name = sanitize_line(report.options.model_name or headline.model)
    metadata = {
        "metrics": [key for key in select_key_metrics(report) if key in values],
        "model-index": [{"name": name, "results": [result]}],
    }
    front_matter = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)
    return f"---\n{front_matter}---\n\n{render_markdown(report, title_level=1)}"
