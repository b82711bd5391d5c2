"""Page one's comparison, the figures, and the page as a browser prints it or a phone shows it."""

import re
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import auc, roc_auc_score

from fourfold import evaluate
from fourfold.figures.chart import LINE_STYLES
from fourfold.render.bidi import isolate_rtl_labels
from fourfold.render.report.brief import render_markdown
from fourfold.render.report.document import compose_document
from fourfold.render.report.page_one import build_key_table
from fourfold.reports.figure_files import get_named_charts
from tests.render.report.pdf_text import read_pdf_pages, run_command

NEW, WEAK, STRONG = (
    f"{name}:tp={tp},fn={200 - tp},fp=100,tn=900"
    for name, tp in (("new", 150), ("weak", 100), ("strong", 180))
)


def test_the_summary_has_the_strongest_rival_and_the_baseline(tmp_path):
    baseline = evaluate(counts=WEAK).save(tmp_path / "old.json")
    report = evaluate(counts=[NEW, WEAK, STRONG], baseline=baseline, require="recall>=0.8")._report
    markdown = render_markdown(report)
    assert "| strong | Difference | Baseline | Change |" in markdown
    row = r"\| Recall \| 0.750 \| \S+ \| 0.900 \| −0.150 \(.*\) worse \| 0.500 \| \+0.250 \|"
    assert re.search(row, markdown) and "❌ **Fails its gate.**" in markdown
    cells = build_key_table(report).rows[0].cells[3:]
    assert [cell.text for cell in cells] == ["0.900", "−0.150", "0.500", "+0.250"]


def test_a_serious_finding_about_another_model_precedes_a_caution():
    report = evaluate(counts=["a:tp=9,fn=1,fp=1,tn=9", "b:tp=1,fn=9,fp=9,tn=1"])
    severities = [finding.severity for finding in report.findings]
    assert {"serious", "caution"} <= set(severities)
    assert severities == sorted(severities, key=["serious", "caution", "note"].index)


@pytest.mark.parametrize("factor", [1, 100, 10_000])
def test_intervals_are_visible_at_any_sample_size(factor):
    counts = f"tp={15 * factor},fn={5 * factor},fp={30 * factor},tn={90 * factor}"
    bars = [row.cells[2] for row in build_key_table(evaluate(counts=counts)._report).rows]
    assert np.median([bar.high - bar.low for bar in bars]) >= 12


def test_each_class_has_a_curve_and_the_worst_are_named_with_their_auc():
    generator = np.random.default_rng(0)
    truth, scores = np.arange(400) % 8, generator.random((400, 8))
    scores[np.arange(400), truth] += np.linspace(0.1, 0.8, 8)[truth]
    scores /= scores.sum(axis=1, keepdims=True)
    chart = get_named_charts(compose_document(evaluate(truth, scores=scores)._report))["roc"]
    areas = np.array([roc_auc_score(truth == index, scores[:, index]) for index in range(8)])
    assert len(chart.background) == 2
    for line, index in zip(chart.curves, sorted(areas.argsort()[:6]), strict=True):
        assert line.label == f"{index} (AUC {areas[index]:.3f})"
        assert auc(line.x, line.y) == pytest.approx(areas[index])


def test_six_lines_differ_in_color_and_without_it():
    for first, second in combinations(LINE_STYLES, 2):
        assert first["color"] != second["color"]
        assert any(first.get(key) != second.get(key) for key in ("linestyle", "linewidth"))


def test_a_mark_follows_each_right_to_left_label():
    text = isolate_rtl_labels("Take “חתול 2” for כלב, 19 times.")
    assert text == "Take “חתול 2”\u200e for כלב\u200e, 19 times."
    assert isolate_rtl_labels("חתול, כלב") == "חתול, כלב"


def test_a_browser_prints_shades_and_fits_tables_to_a_phone(browser, tmp_path):
    truth = np.arange(600) % 3
    predictions = {
        name: np.where(np.arange(600) % (4 + i), truth, 0) for i, name in enumerate("abcde")
    }
    report = evaluate(truth, predictions, by={"site": np.arange(600) % 4})
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto(report.save(tmp_path / "report.html").as_uri())
    overflows = page.eval_on_selector_all(
        ".scroll", "all => all.map(e => e.scrollWidth - e.clientWidth)"
    )
    assert len(overflows) > 5 and max(overflows) <= 1
    page.pdf(path=tmp_path / "print.pdf")
    page.close()
    assert min(map(len, read_pdf_pages(tmp_path / "print.pdf"))) > 400
    run_command(
        "pdftoppm", "-r", "20", "-gray", "-singlefile", tmp_path / "print.pdf", tmp_path / "p"
    )
    assert (np.array(Image.open(tmp_path / "p.pgm")) < 100).sum() > 100  # the diagonal's fill
