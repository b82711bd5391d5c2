"""Figure files, the model card and the flat metrics, each read back by its real consumer."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from huggingface_hub import ModelCard
from PIL import Image
from sklearn.metrics import recall_score, roc_auc_score
lazy import mlflow

from fourfold import evaluate
from tests.render.report.pdf_text import run_command

MANUAL = Path(__file__).parents[2] / "docs" / "publishing.md"
TRUTH = np.arange(120) % 3 == 0
SCORES = (0.3 * TRUTH + 0.7 * np.random.default_rng(0).random(120)).round(3)


@pytest.fixture
def predictions(tmp_path):
    rows = (f"{int(label)},{score}\n" for label, score in zip(TRUTH, SCORES, strict=True))
    (tmp_path / "predictions.csv").write_text("label,score\n" + "".join(rows))
    return tmp_path / "predictions.csv"


def test_each_figure_is_written_in_three_formats_without_type_3_fonts(cli, predictions, tmp_path):
    options = "--format", "figures", "--omit-sections", "calibration", "--out", "out"
    assert cli("report", predictions, *options).status == 0
    directory = tmp_path / "out/figures"
    for name in ("matrix", "roc", "precision_recall", "distribution"):
        assert ElementTree.parse(directory / f"{name}.svg").getroot().tag.endswith("svg")
        assert Image.open(directory / f"{name}.png").width > 700
        fonts = run_command("pdffonts", directory / f"{name}.pdf")
        assert "TrueType" in fonts and "Type 3" not in fonts
    text = run_command("pdftotext", directory / "roc.pdf", "-")
    assert f"AUC {roc_auc_score(TRUTH, SCORES):.3f}" in text
    evaluate(predictions, omit_sections="calibration").save(tmp_path / "api", format="figures")
    for path in directory.iterdir():
        assert path.read_bytes() == (tmp_path / "api" / path.name).read_bytes()


def test_huggingface_hub_parses_the_card(predictions, tmp_path):
    report = evaluate(predictions, model_name="no: #1\n---\n", sections={"Use": "For *triage*."})
    card = ModelCard.load(report.save(tmp_path / "README.md", format="card"))
    values = {result.metric_type: result.metric_value for result in card.data.eval_results}
    assert values["roc_auc"] == pytest.approx(roc_auc_score(TRUTH, SCORES))
    assert values["recall"] == pytest.approx(recall_score(TRUTH, SCORES >= 0.5))
    assert card.data.model_name == "no: #1 ---"
    assert card.data.eval_results[0].dataset_name == "predictions"
    assert "## Use\n\nFor *triage*." in card.text


def test_the_manuals_recipe_logs_to_a_local_mlflow_store(predictions, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")  # before the import, which reads it
    exec(re.search(r"(?s)```python\n(import mlflow.*?)```", MANUAL.read_text())[1], {})
    client = mlflow.MlflowClient()
    run = client.get_run(mlflow.last_active_run().info.run_id)
    assert run.data.metrics["roc_auc"] == pytest.approx(roc_auc_score(TRUTH, SCORES))
    assert run.data.metrics["recall.low"] < run.data.metrics["recall"]
    artifacts = {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
    assert artifacts == {"report.json", "report.html"}

    labels = ["<40", ">40", "../é" * 20] * 40
    report = evaluate(labels, {"new": labels, "a:b": labels[::-1]}, by={"age": sorted(labels)})
    metrics = report.flatten_metrics(detailed=True)
    with mlflow.start_run() as other:
        mlflow.log_metrics(metrics)
    assert client.get_run(other.info.run_id).data.metrics == pytest.approx(metrics)
    assert sum(bool(re.fullmatch(r"class/[^/]+/recall", key)) for key in metrics) == 3
