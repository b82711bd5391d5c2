"""The manual's examples, run as they are written."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from fourfold import evaluate
from fourfold.evaluation.findings import collect, evidence
from fourfold.metrics.definitions import AVERAGES, METRICS
from tests import simulated

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def find_code_blocks(page, language):
    """Return the title, which may be empty, and the code of each `language` block in `page`."""
    text = (ROOT / page).read_text()
    return re.findall(
        rf'^```{language}(?: title="(.+?)")?\n(.*?)^```$', text, re.DOTALL | re.MULTILINE
    )


@pytest.fixture
def predictions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    cases = simulated.generate_binary_table(rng, 1200, 0.4, 0.9, models=2)
    table = pd.DataFrame(
        {"label": cases.truth, "score": cases.models[0].score, "old_score": cases.models[1].score}
    )
    table["patient"], table["site"] = np.arange(1200) // 2, rng.choice(["North", "South"], 1200)
    table["split"] = np.repeat(["validation", "test"], 600)
    table.to_csv("predictions.csv", index=False)
    scored, grades = table[["label", "score", "old_score"]], rng.integers(1, 6, (3, 1200))
    other_tables = {
        "loans": {"label": np.where(cases.truth, "bad", "good"), "score": 850 - 500 * scored.score},
        "sample": table.assign(sample_weight=np.where(cases.truth, 1, 20)),
        "balanced": table,
        "cross_validation": pd.concat(
            scored.assign(repeat=repeat, fold=rng.integers(5, size=1200)) for repeat in range(2)
        ),
        "ratings": dict(zip(("label", "judge_a", "judge_b"), grades, strict=True)),
    }
    for name, columns in other_tables.items():
        pd.DataFrame(columns).to_csv(f"{name}.csv", index=False)
    return table


@pytest.mark.parametrize("page", ["README.md", "docs/reports.md"])
def test_report_commands(cli, predictions, page):
    for name, text in find_code_blocks(page, "yaml"):
        if name:
            Path(name).write_text(text)
    lines = [
        line.removeprefix(".venv/bin/")
        for _, text in find_code_blocks(page, "sh")
        for line in text.splitlines()
    ]
    commands = [
        shlex.split(line, comments=True)[1:]
        for line in lines
        if re.match("fourfold (report|verify)", line)
    ]
    assert commands
    for command in commands:
        run = cli(*command)
        assert run.status == 0, (command, run.output)


def test_every_gate_in_the_table_is_a_rule(cli, predictions):
    text = (ROOT / "docs/reports.md").read_text().partition("## Gates")[2].partition("###")[0]
    rules = [rule.replace("[cat]", "[1]") for rule in re.findall(r"`'(.+?)'`", text)]
    cli("report", "predictions.csv", "--format", "json", "--out", "old")
    options = [
        "--score",
        "score",
        "--score",
        "old_score",
        "--by",
        "site",
        "--baseline",
        "old/report.json",
        "--format",
        "json",
    ]
    assert len(rules) > 5
    assert cli(
        "report", "predictions.csv", *options, *(f"--require={rule}" for rule in rules)
    ).status in (0, 3)
    assert all(f"`{key}`" in text for key in METRICS if not key.startswith(tuple(AVERAGES)))


def test_the_pull_request_recipe_passes_then_fails(cli, predictions):
    workflow = next(
        yaml.safe_load(text)
        for _, text in find_code_blocks("docs/reports.md", "yaml")
        if "jobs:" in text
    )
    steps = workflow["jobs"]["review"]["steps"]
    scripts = {step["name"]: step["run"] for step in steps if "run" in step}
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_STEP_SUMMARY": "summary.md",
    }

    def run_job():
        return [
            subprocess.run(
                scripts[name], shell=True, env=environment, capture_output=True
            ).returncode
            for name in ("Review", "Summarise")
        ]

    cli("report", "predictions.csv", "--format", "json", "--out", "baseline")
    assert run_job() == [0, 0]
    predictions.assign(score=predictions["old_score"]).to_csv("predictions.csv", index=False)
    assert run_job() == [3, 0]
    assert "Fails 1 of 2 gates" in Path("summary.md").read_text()
    assert Path(steps[-1]["with"]["path"]).read_bytes().startswith(b"%PDF")


def test_python_examples(predictions):
    exec("\n".join(text for _, text in find_code_blocks("docs/api.md", "python")), {})
    assert Path("report.pdf").exists() and Path("roc.png").exists()


def test_the_example_of_a_new_finding(monkeypatch):
    namespace = dict(vars(evidence))
    exec(find_code_blocks("docs/architecture.md", "python")[1][1], namespace)
    monkeypatch.setattr(collect, "CONDITIONS", (namespace["FlagsMost"],))
    assert [finding.code for finding in evaluate([1, 0, 0], [1, 1, 0]).findings] == ["flags-most"]


def test_the_example_of_a_new_metric(tmp_path):
    shutil.copytree(ROOT / "generator", tmp_path / "generator")
    (tmp_path / "templates").symlink_to(ROOT / "templates")
    source = tmp_path / "generator/fourfold/metrics/definitions.py"
    entry = find_code_blocks("docs/architecture.md", "python")[0][1]
    text = source.read_text().replace("_COUNT_METRICS = (\n", f"_COUNT_METRICS = (\n{entry},")
    source.write_text(text)
    command = [
        "report",
        "--counts",
        "tp=3,fn=1,fp=1,tn=5",
        "--require",
        "fdr<=0.25",
        "--format",
        "html",
        "--out",
        "o",
    ]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "generator")}
    subprocess.run(
        [sys.executable, "-m", "fourfold", *command], cwd=tmp_path, env=environment, check=True
    )
    assert "False discovery rate" in (tmp_path / "o/report.html").read_text()


def test_the_readme_course_commands(cli):
    lines = [line for _, text in find_code_blocks("README.md", "sh") for line in text.splitlines()]
    commands = [line for line in lines if re.match("fourfold (init|worksheet)", line)]
    assert [cli(*line.replace("30", "2").split()[1:]).status for line in commands] == [0, 0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    prose = re.sub(
        r"^(`{3,}).*?^\1$|`[^`\n]*`",
        "",
        page.read_text(),
        flags=re.DOTALL | re.MULTILINE,
    )
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
