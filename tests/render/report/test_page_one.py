"""The inferences and gate outcomes that page one states."""

from dataclasses import replace

from fourfold import evaluate
from fourfold.dataset import Reading
from fourfold.render.report.brief import render_markdown, render_text
from fourfold.reports.files import render_report_files
from tests.render.report.pdf_text import find_overflowing_words, read_pdf_pages

COUNTS = "tp=15,fn=5,fp=10,tn=90"


def render_with_readings(directory, readings, **options):
    """Write every file of a report that has `readings` to `directory`, and return the report."""
    report = replace(evaluate(counts=COUNTS, **options)._report, readings=tuple(readings))
    for name, content in render_report_files(report).files.items():
        (directory / name).write_bytes(content)
    return report


def test_only_readings_that_affect_the_result_are_on_page_one(tmp_path):
    readings = [
        Reading("Split", "column 'fold', by its values", affects_result=True),
        Reading("Score", "column '<i>a', as logits", affects_result=True),
        Reading("Score", "column 'b', as logits", affects_result=True),
        Reading("Score", "column 'b', as logits", affects_result=True),
        Reading("Score", "column 'given'"),
    ]
    report = render_with_readings(tmp_path, readings)
    first_page = read_pdf_pages(tmp_path / "report.pdf")[0]
    html_body = (tmp_path / "report.html").read_text().partition("<body>")[2]
    html_summary = html_body.partition("end-of-summary")[0]
    markdown = (tmp_path / "report.md").read_text()
    for text in (first_page, html_summary.replace("&#39;", "'"), markdown):
        assert "Column 'fold', by its values" in text
        assert text.count("column 'b', as logits") == 1
        assert "'given'" not in text
    assert "<i>a" in first_page and "<i>a" not in html_summary + markdown
    terminal = render_text(report)
    assert terminal.count("'fold'") == terminal.count("'given'") == 1


def test_page_one_fits_with_many_long_readings(tmp_path):
    readings = [
        Reading(role, f"column 'predicted_probability_{index}', by its values", affects_result=True)
        for role in ("Score", "Models")
        for index in range(13)
    ]
    render_with_readings(tmp_path, readings, require=[f"recall>=0.{n}" for n in range(1, 9)])
    first_page, second_page, *_ = read_pdf_pages(tmp_path / "report.pdf")
    assert first_page.count("report.json has the rest") == 2
    assert "Contents" in first_page and "Provenance" in first_page
    assert second_page.count("Each gate") == 1
    assert not find_overflowing_words(tmp_path / "report.pdf")


def test_a_model_named_baseline_is_not_taken_for_the_baseline_report():
    report = evaluate(
        counts=[f"new:{COUNTS}", f"baseline:{COUNTS}"], require="baseline:recall>=0.5"
    )
    assert "recall for baseline is 0.750.\n" in render_markdown(report._report)
