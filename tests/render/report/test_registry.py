"""The order of sections, and the options that choose key metrics and sections."""

import pytest

from fourfold import FourfoldError, evaluate
from fourfold.render.report.brief import render_markdown
from fourfold.render.report.document import compose_document
from fourfold.render.report.registry import SECTION_SPECS
from fourfold.resources import TEMPLATES

COUNTS = ["new:tp=150,fn=50,fp=100,tn=900", "old:tp=120,fn=80,fp=100,tn=900"]


def list_sections(**options):
    document = compose_document(evaluate(counts=COUNTS, **options)._report)
    return [(section.label, section.title) for section in document.sections]


def test_the_comparison_is_first_and_the_formulas_are_in_an_appendix():
    sections = list_sections()
    assert sections[0] == ("1", "Model against model")
    assert sections[-4:] == [
        ("A", "The four cells"),
        ("B", "Metrics"),
        ("C", "Methods"),
        ("D", "Provenance"),
    ]


def test_sections_are_reordered_and_omitted():
    assert list_sections(
        sections={"Use": "Triage.", "Limits": "Adults.", "Draft": "Later."},
        section_order="formulas,Limits,calibration",
        omit_sections=["cells", "ranking", "Draft"],
    ) == [
        ("1", "Metrics"),
        ("2", "Limits"),
        ("3", "Model against model"),
        ("4", "Use"),
        ("A", "Methods"),
        ("B", "Provenance"),
    ]


def test_key_metrics_are_shown_in_the_given_order():
    markdown = render_markdown(evaluate(counts=COUNTS[0], key_metrics="mcc,recall")._report)
    rows = markdown.partition("| Metric")[2].partition("\n\n")[0].splitlines()[2:]
    assert [row.split(" | ")[:2] for row in rows] == [["| MCC", "0.596"], ["| Recall", "0.750"]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"omit_sections": "gates"}, "always stay"),
        ({"omit_sections": "findings"}, "always stay"),
        ({"omit_sections": "provenance"}, "always stay"),
        ({"omit_sections": "calibraton"}, "Did you mean 'calibration'"),
        ({"section_order": "zzz"}, "The sections are findings, gates"),
        ({"section_order": "cells", "omit_sections": "cells"}, "is in both"),
        ({"key_metrics": "recal"}, "Did you mean 'recall'"),
        ({"key_metrics": "roc_auc"}, "which these data and options do not give"),
    ],
)
def test_invalid_names_are_rejected(options, expected):
    with pytest.raises(FourfoldError, match=expected):
        evaluate(counts=COUNTS, **options)


def test_the_manual_lists_every_section():
    manual = (TEMPLATES.parent / "docs" / "reports.md").read_text()
    table = manual.partition("## Key metrics and sections")[2].partition("\n## ")[0]
    assert [key for key in SECTION_SPECS if f"`{key}`" not in table] == []
