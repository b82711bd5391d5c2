"""Findings as data: their codes, parameters and wording for each output."""

import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest

from fourfold import evaluate
from fourfold.evaluation import findings
from fourfold.evaluation.findings.collect import CONDITIONS
from fourfold.evaluation.findings.finding import Condition
from fourfold.render.report.brief import render_text
from tests.render.report.pdf_text import read_pdf_pages

TRUTH = [1, 0] * 100
FLAG = re.compile(r"--[a-z]")


def test_every_condition_is_checked_and_documented():
    defined = {
        member
        for module in pkgutil.iter_modules(findings.__path__, f"{findings.__name__}.")
        for _, member in inspect.getmembers(importlib.import_module(module.name), inspect.isclass)
        if Condition in member.__mro__[1:]
    }
    assert set(CONDITIONS) == defined
    codes = [condition.code for condition in CONDITIONS]
    # Only these codes have two conditions, whose parameters differ.
    assert {code for code in codes if codes.count(code) > 1} == {
        "performance-drift",
        "subgroup-gap",
        "target-missed",
    }
    manual = (Path(__file__).parents[2] / "docs/reports.md").read_text()
    assert [code for code in codes if f"`{code}`" not in manual] == []


def test_parameters_hold_labels_and_unrounded_numbers():
    report = evaluate(counts="tp=180,fn=20,fp=301,tn=9500", names={"negative": "Healthy"})
    (finding,) = report.findings
    assert finding.parameters == {
        "accuracy": 9680 / 10001,
        "majority_label": "negative",
        "majority_share": 9801 / 10001,
        "beats_chance": True,
    }
    assert "always answering “Healthy”" in finding.message


@pytest.mark.parametrize("seed", range(12))
def test_the_api_and_the_json_have_the_same_findings(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=int(rng.choice([20, 400])))
    scores = {
        name: (rng.random(len(truth)) + rng.random() * truth * (seed % 3)) / 3 for name in "ab"
    }
    site = rng.choice(["n", "s"], len(truth))
    report = evaluate(truth, scores=scores, by={"site": site}, cost_fn=seed + 1, cost_fp=1)
    keys = "code", "severity", "message", "action", "model", "parameters"
    expected = [[getattr(finding, key) for key in keys] for finding in report.findings]
    assert expected
    assert [[entry[key] for key in keys] for entry in report.to_dict()["findings"]] == expected


@pytest.mark.parametrize(
    ("code", "data", "options", "flag"),
    [
        ("tuned-on-same-rows", TRUTH, {"scores": [0.9, 0.1] * 100, "target": "f1"}, "--tune-on"),
        ("backwards-score", TRUTH, {"scores": [0.1, 0.9] * 100}, "--positive"),
        ("mostly-missed", TRUTH, {"scores": [0.9, 0.1] + [0.4, 0.1] * 99}, "--target"),
        (
            "no-saving",
            TRUTH,
            {"scores": [0.4, 0.1] * 100, "threshold": 0.5, "cost_fn": 9, "cost_fp": 1},
            "--target cost",
        ),
        (
            "repeated-ids",
            {"patient id": list("aabc"), "label": [0, 1, 0, 1], "prediction": [0, 1, 1, 1]},
            {"id": "patient id"},
            "--cluster 'patient id'",
        ),
    ],
)
def test_only_the_terminal_and_the_json_name_options(tmp_path, code, data, options, flag):
    report = evaluate(data, **options)
    (finding,) = (finding for finding in report.findings if finding.code == code)
    assert flag in finding.action
    assert flag in " ".join(render_text(report._report).split())
    html = report.save(tmp_path / "r.html").read_text()
    document_texts = [
        re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]*>", "", html),
        report.save(tmp_path / "r.md").read_text(),
    ]
    if code == "tuned-on-same-rows":
        document_texts.append(" ".join(read_pdf_pages(report.save(tmp_path / "r.pdf"))))
    for text in document_texts:
        assert finding.format_action(None) in text
        assert not FLAG.search(text)
