"""Serializes a `Report` as report.json."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import PurePath
from typing import Any

from fourfold.config.options import get_option_keys
from fourfold.evaluation.baseline import SCHEMA_VERSION
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.report import (
    DriftTest,
    Evaluation,
    Gap,
    Gate,
    History,
    Model,
    OperatingPoint,
    Report,
    Timeline,
)
from fourfold.evaluation.runs import summarize_runs
from fourfold.evaluation.slices.results import SliceSearch, format_conditions
from fourfold.metrics.calibration_curve import CalibrationCurve
from fourfold.metrics.definitions import Cells
from fourfold.metrics.intervals import Estimate
from fourfold.version import SIGNATURE, VERSION

FILE_OPTIONS = tuple(get_option_keys(ReviewOptions, "path"))
DEPLOYMENT_METRICS = ("precision", "npv", "accuracy", "f1", "cost_per_case")


def serialize_report(report: Report) -> bytes:
    """Return the content of report.json for `report`."""
    return f"{_format_json(build_record(report), '')}\n".encode()


def build_record(report: Report) -> dict[str, Any]:
    """Return `report` as JSON data in the layout that docs/reports.md specifies."""
    scope: dict[str, Any] = {"split": report.splits.judged, "group": {}}
    return {
        "schema": SCHEMA_VERSION,
        "title": report.title,
        "task": report.task,
        "labels": list(report.labels),
        "positive": None if report.positive is None else report.labels[report.positive],
        "rows": asdict(report.rows),
        "passed": report.passed if report.gates else None,
        "gates": [_dump_gate(gate) for gate in report.gates],
        "findings": [finding.to_dict() for finding in report.findings],
        "evaluations": [_dump_evaluation(evaluation, report) for evaluation in report.evaluations],
        "comparisons": [
            asdict(comparison) | scope | {"difference": _dump_estimate(comparison.difference)}
            for comparison in report.comparisons
        ],
        "models": [_dump_model(model, report) for model in report.models],
        "group_gaps": [_dump_gap(gap, report) for gap in report.group_gaps],
        "score_gaps": [
            asdict(gap) | {"difference": _dump_estimate(gap.difference)}
            for gap in report.score_gaps
        ],
        "timeline": report.timeline and _dump_timeline(report.timeline),
        "training_gaps": [_dump_gap(gap, report) for gap in report.training_gaps],
        **_dump_slice_search(report.slice_search),
        "history": report.history and _dump_history(report.history),
        "input_schema": None if report.input_schema is None else dict(report.input_schema),
        "provenance": {
            "generator": f"{SIGNATURE} {VERSION}",
            "version": VERSION,
            "date": report.date,
            "seed": report.options.seed,
            "inputs": [asdict(source) for source in report.sources],
            "baseline": asdict(report.baseline.source) if report.baseline else None,
            "history": list(map(asdict, report.history.sources if report.history else ())),
            "readings": [asdict(reading) for reading in report.readings],
            "assets": [
                {"role": asset.role, "name": asset.name, "sha256": asset.sha256}
                for asset in report.assets
            ],
            "settings": dump_settings(report.options),
        },
    }


def dump_settings(options: ReviewOptions) -> dict[str, Any]:
    """Return the non-default `options` as JSON data, with paths reduced to file names."""
    settings = options.model_dump(
        mode="json", include=set(ReviewOptions.model_fields), exclude_defaults=True
    )
    settings.pop("history", None)  # its files are listed with their hashes instead
    return settings | {
        key: PurePath(settings[key]).name
        for key in FILE_OPTIONS
        if isinstance(settings.get(key), str)
    }


def _dump_estimate(estimate: Estimate) -> dict[str, Any]:
    """Return `value` and the other fields of `estimate` that are not None."""
    items = ((field.name, getattr(estimate, field.name)) for field in fields(estimate))
    return {"value": estimate.value} | {key: value for key, value in items if value is not None}


def dump_estimates(metrics: Mapping[str, Estimate]) -> dict[str, Any]:
    """Return `metrics` as JSON data."""
    return {key: _dump_estimate(estimate) for key, estimate in metrics.items()}


def _dump_cells(cells: Cells) -> dict[str, float]:
    return cells._asdict()


def _dump_gate(gate: Gate) -> dict[str, Any]:
    return {
        "rule": gate.rule,
        "passed": gate.passed,
        "model": gate.model,
        "split": gate.split,
        "group": dict(gate.group),
        "class": gate.label,
        "metric": gate.metric,
        "bound": gate.bound,
        "value": gate.value,
        "limit": gate.limit,
        "reason": gate.reason,
    }


def _dump_evaluation(evaluation: Evaluation, report: Report) -> dict[str, Any]:
    calibration = evaluation.calibration
    return {
        "model": evaluation.model,
        "split": evaluation.split,
        "group": dict(evaluation.group),
        "period": report.get_period(evaluation),
        "n": evaluation.n,
        "effective_n": evaluation.effective_n,
        "clusters": evaluation.clusters,
        "repeats": evaluation.repeats,
        "small": evaluation.small,
        "threshold": evaluation.threshold,
        "optimistic": evaluation.optimistic,
        "matrix": None if evaluation.matrix is None else evaluation.matrix.tolist(),
        "metrics": dump_estimates(evaluation.metrics),
        "classes": {
            label: {
                "n": result.case_count,
                "support": result.support,
                "cells": _dump_cells(result.cells),
            }
            | dump_estimates(result.metrics)
            for label, result in zip(report.labels, evaluation.classes, strict=True)
        },
        "calibration": calibration
        and {
            "top_label": calibration.top_label,
            "clipped": calibration.clipped,
            "bins": list(map(asdict, calibration.bins)),
        },
    }


def _dump_calibration_curve(curve: CalibrationCurve) -> dict[str, Any]:
    series = {key: list(getattr(curve, key)) for key in ("stated", "observed", "low", "high")}
    return series | {"bins": list(map(asdict, curve.bins))}


def _dump_timeline(timeline: Timeline) -> dict[str, Any]:
    return {
        "column": timeline.column,
        "unit": timeline.unit,
        "psi_reference": timeline.psi_reference or None,
        "tests": list(map(_dump_drift_test, timeline.tests)),
    }


def _dump_drift_test(test: DriftTest) -> dict[str, Any]:
    return asdict(test) | {"change": _dump_estimate(test.change)}


def _dump_history(history: History) -> dict[str, Any]:
    return {
        "runs": [asdict(run) | {"metrics": dump_estimates(run.metrics)} for run in history.runs],
        "tests": list(map(_dump_drift_test, history.tests)),
    }


def _dump_operating_point(point: OperatingPoint, report: Report) -> dict[str, Any]:
    labels = {report.labels[index]: asdict(choice) for index, choice in enumerate(point.labels)}
    threshold = point.restore_threshold(point.threshold)
    return asdict(point) | {"threshold": threshold, "labels": labels or None}


def _dump_model(model: Model, report: Report) -> dict[str, Any]:
    ratios, curve, unweighted = model.cost_ratios, model.decision_curve, model.unweighted
    metrics = model.overall.metrics
    deployment = {
        key: metrics[key]
        for key in DEPLOYMENT_METRICS
        if key in metrics and metrics[key].value is not None
    }
    return {
        "name": model.name,
        "score_kind": model.score_kind,
        "operating_point": _dump_operating_point(model.point, report),
        "runs": list(map(asdict, model.runs)),
        "run_summary": {
            key: asdict(spread)
            for key in model.overall.metrics
            if (spread := summarize_runs(model.runs, key))
        },
        "candidates": [
            {
                "why": candidate.why,
                "threshold": model.point.restore_threshold(candidate.threshold),
                "chosen": candidate.chosen,
            }
            | {"cost": candidate.cost}
            | _dump_cells(candidate.cells)
            for candidate in model.candidates
        ],
        "cost_ratios": ratios
        and {"low": ratios[0], "high": None if math.isinf(ratios[1]) else ratios[1]},
        "deciles": [
            asdict(decile) | {"cutoff": model.point.restore_sign(decile.cutoff)}
            for decile in model.deciles
        ],
        "calibration_curve": model.calibration_curve
        and _dump_calibration_curve(model.calibration_curve),
        "deployment": dump_estimates(deployment) if report.options.prevalence else None,
        "unweighted": unweighted
        and {
            "matrix": None if unweighted.matrix is None else unweighted.matrix.tolist(),
            "metrics": dump_estimates(unweighted.metrics),
        },
        "decision_curve": curve and {key: list(values) for key, values in asdict(curve).items()},
    }


def _dump_slice_search(search: SliceSearch | None) -> dict[str, Any]:
    """Return the fields `slices` and `slice_search`, which are null without a search."""
    if search is None:
        return {"slices": None, "slice_search": None}
    summary = asdict(search)
    slices = [
        {"description": format_conditions(result.conditions)}
        | entry
        | {
            "conditions": [
                {key: value for key, value in condition.items() if value is not None}
                for condition in entry["conditions"]
            ],
            "rate": _dump_estimate(result.rate),
            "reference": _dump_estimate(result.reference),
        }
        for result, entry in zip(search.slices, summary.pop("slices"), strict=True)
    ]
    return {"slices": slices, "slice_search": summary}


def _dump_gap(gap: Gap, report: Report) -> dict[str, Any]:
    entry = asdict(gap) | {"difference": _dump_estimate(gap.difference)}
    del entry["label"]
    return entry | {"class": None if gap.label is None else report.labels[gap.label]}


_encode_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def _format_json(value: Any, indent: str) -> str:
    """Return `value` as indented JSON, with each innermost object or array on one line."""
    inner_indent = indent + " "
    if isinstance(value, dict) and any(isinstance(item, dict | list) for item in value.values()):
        brackets = "{}"
        lines = [
            f"{_encode_json(key)}: {_format_json(item, inner_indent)}"
            for key, item in value.items()
        ]
    elif isinstance(value, list) and value and isinstance(value[0], dict | list):
        brackets = "[]"
        lines = [_format_json(item, inner_indent) for item in value]
    else:
        return _encode_json(value)
    body = f",\n{inner_indent}".join(lines)
    return f"{brackets[0]}\n{inner_indent}{body}\n{indent}{brackets[1]}"
