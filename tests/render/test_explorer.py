import re

import numpy as np
import pytest
from sklearn import metrics

from fourfold.metrics.definitions import Cells
from fourfold.render.explorer import render_explorer
from fourfold.resources import TEMPLATES

TRUTH = np.array([1, 1, 0, 1, 0, 0, 1, 0, 0, 0])
SCORES = np.array([0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1])


def count_at_threshold(threshold):
    flagged = (np.inf if threshold is None else threshold) <= SCORES
    tn, fp, fn, tp = metrics.confusion_matrix(TRUTH, flagged).ravel()
    return threshold, Cells(tp, fn, fp, tn)


def render_html(stops=None, chosen=4, **overrides):
    options = {"positive": "ill", "negative": "well", "costs": (5, 0.1), "id_prefix": "e"}
    options |= {"layout": "positive-first"} | overrides
    return render_explorer(
        stops or [count_at_threshold(None), *map(count_at_threshold, SCORES)], chosen, **options
    )


def open_page(context, html):
    page = context.new_page()
    css, script = (
        (TEMPLATES / f"shared/explorer.{suffix}").read_text() for suffix in ("css", "js")
    )
    page.set_content(f"<style>{css}</style><script>{script}</script>{html}")
    return page


def get_displayed_text(page, key):
    return page.inner_text(f"[data-shows={key}]")


def test_every_slider_position_shows_what_scikit_learn_computes(browser):
    page = open_page(browser, render_html())
    for position, threshold in enumerate(sorted(SCORES)):
        page.fill("input", str(position))
        flagged = threshold <= SCORES
        tn, fp, fn, tp = metrics.confusion_matrix(TRUTH, flagged).ravel()
        assert get_displayed_text(page, "rule") == f"Flag scores of {threshold} or more"
        assert [int(get_displayed_text(page, name)) for name in ("TP", "FN", "FP", "TN")] == [
            tp,
            fn,
            fp,
            tn,
        ]
        assert float(get_displayed_text(page, "f1")) == pytest.approx(
            metrics.f1_score(TRUTH, flagged), abs=5e-4
        )
        assert float(get_displayed_text(page, "cost")) == pytest.approx(5 * fn + 0.1 * fp)
        transform = page.get_attribute("[data-moves=roc]", "transform")
        assert transform == f"translate({200 * fp / 6:.1f},{200 - 200 * tp / 4:.1f})"
    page.press("input", "End")
    assert (get_displayed_text(page, "rule"), get_displayed_text(page, "precision")) == (
        "Flag no one",
        "undefined",
    )
    page.click("text=Reset")
    assert get_displayed_text(page, "rule") == "Flag scores of 0.7 or more"
    page.close()


def test_without_javascript_it_shows_the_chosen_point_and_hides_the_slider(browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = open_page(context, render_html())
        assert (get_displayed_text(page, "TP"), get_displayed_text(page, "recall")) == (
            "3",
            "0.750",
        )
        assert not page.is_visible("input")
        page.click("summary")
        assert page.locator(".explorer-table tbody tr:visible").count() == 11


def test_close_thresholds_are_distinguishable_and_rounding_is_marked():
    cells = Cells(1, 1, 1, 1)
    html = render_html([(0.9999912345, cells), (0.99999, cells), (-2.0, cells)], 0)
    assert re.findall(r'data-rule="Flag scores of (\S+)', html) == ["−2", "0.99999", "≈0.999991"]


def test_one_class_has_no_roc_plot_and_labels_stay_text():
    html = render_html([(0.5, Cells(3, 1, 0, 0))], 0, positive="<b>", costs=None)
    assert "<svg" not in html
    assert "<b>" not in html


def test_negative_first_puts_true_negatives_top_left():
    order = re.findall(r'data-shows="([TF][PN])"', render_html(layout="negative-first"))
    assert order == ["TN", "FP", "FN", "TP"]
