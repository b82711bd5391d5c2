"""The inputs, how they were read, and the settings of the run."""

from collections.abc import Iterator
from dataclasses import replace

from fourfold.evaluation.record import dump_settings
from fourfold.evaluation.report import Report
from fourfold.formatting import (
    capitalize_first,
    format_integer,
)
from fourfold.render.report.blocks import (
    Block,
    Row,
    Table,
)
from fourfold.version import VERSION

# These options change no number.
_PRESENTATION_OPTIONS = frozenset({
    "title", "model_name", "model_version", "case", "cases", "names", "phrases", "cells",
    "sections", "sign_off", "layout", "paper", "section_order", "logo", "accent", "footer",
})  # fmt: skip
_MAX_SOURCES, _MAX_SETTING_LENGTH = 12, 300


def build_blocks(report: Report) -> Iterator[Block]:
    """Yield the table of input hashes, readings, settings, version and seed."""
    sources = [*report.sources, *([report.baseline.source] if report.baseline else [])]
    sources += [
        replace(run.source, name=f"Report of {run.label}")
        for run in (report.history.runs if report.history else ())
        if run.source
    ]
    rows = [Row([source.name, f"SHA-256 {source.sha256}"]) for source in sources[:_MAX_SOURCES]]
    if omitted := sources[_MAX_SOURCES:]:
        remainder = f"{format_integer(len(omitted))} more, listed in report.json"
        rows.append(Row(["Other files", remainder]))
    rows += [
        Row([reading.role, capitalize_first(reading.description)]) for reading in report.readings
    ]
    settings = [
        _format_setting(key, value)
        for key, value in dump_settings(report.options).items()
        if key not in _PRESENTATION_OPTIONS
    ]
    if settings:
        rows.append(Row(["Settings", "; ".join(settings)]))
    run = f"Fourfold {VERSION} on {report.date}, with seed {report.options.seed}"
    verification = (
        "‘fourfold verify’ recomputes the PDF’s attached report.json from the data"
        if report.sources or report.counted
        else "The data came from memory and not from a file, so ‘fourfold verify’ cannot check it"
    )
    rows += [Row(["Run", run]), Row(["To check", verification])]
    yield Table("", [], rows, text_columns=(1,), style="dense record")


def _format_setting(key: str, value: object) -> str:
    """Return 'key = value', truncated to `_MAX_SETTING_LENGTH` characters."""
    text = f"{key} = {_format_json_value(value)}"
    return text if len(text) <= _MAX_SETTING_LENGTH else f"{text[:_MAX_SETTING_LENGTH]}…"


def _format_json_value(value: object) -> str:
    """Return a JSON `value` without quotes or brackets, and with nested objects in parentheses."""
    if isinstance(value, dict):
        return ", ".join(
            f"{key}: ({_format_json_value(item)})"
            if isinstance(item, dict)
            else f"{key}: {_format_json_value(item)}"
            for key, item in value.items()
        )
    if isinstance(value, list):
        return ", ".join(map(_format_json_value, value))
    # Not `format_exact`: a setting keeps its ASCII minus, so that it can be pasted back.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
