"""The search box and its ranking, in a browser."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from fourfold.build.pipeline import build_project
from tests.build.small_projects import write_files
from tests.render.site.page_helpers import CORE_PAGE, PHONE, for_each_origin


def search_titles(page, query):
    """Return the titles of the results for `query`, best first."""
    page.fill(".search input", "")
    page.wait_for_selector(".search-results", state="hidden")
    page.fill(".search input", query)
    page.wait_for_selector(".search-results")
    return page.locator(".search-results strong").all_inner_texts()


@for_each_origin
def test_search_opens_a_section_by_keyboard(open_page, origin):
    page = open_page(CORE_PAGE, origin)
    page.keyboard.press("/")
    page.keyboard.type("<b>(zzz")
    page.wait_for_selector("text=No results")
    page.fill(".search input", "MOVE the thresholds")
    page.wait_for_selector(".search-results a")
    assert not Axe().run(page, context=".masthead", options={"preload": False}).violations_count
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url("**/lessons/thresholds.html#move-the-threshold")
    masthead_height = page.locator(".masthead").bounding_box()["height"]
    assert page.locator("#move-the-threshold").bounding_box()["y"] >= masthead_height


@pytest.mark.parametrize("options", [{}, PHONE])
def test_typing_a_query_does_not_scroll_the_page(open_page, options):
    page = open_page(CORE_PAGE, **options)
    page.evaluate("document.fonts.ready.then(() => scrollTo(0, 3000))")
    page.keyboard.press("/")
    page.keyboard.type("recall", delay=20)
    page.wait_for_selector(".search-results a")
    assert page.evaluate("scrollY") == 3000


def test_the_search_box_fills_the_masthead_on_a_phone(open_page):
    page = open_page(CORE_PAGE, **PHONE)
    page.click(".search input")
    assert page.locator(".search input").bounding_box()["width"] > 200
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_definitions_rank_first_and_stems_and_aliases_match(open_page):
    page = open_page("index.html")
    expected_titles = {
        "true negative": "Glossary › Terms",
        "false positives": "Glossary › Terms",
        "true negative rate": "Glossary › Specificity",
        "recall": "Glossary › Recall",
        "sensitivity": "Glossary › Recall",
        "f1-score": "Glossary › F1",
        "AUROC": "Glossary › ROC AUC",
        "LR+": "Glossary › Positive likelihood ratio",
        "LR-": "Glossary › Negative likelihood ratio",
        "multiclass": "Multi-class metrics",
        "imbalanced": "Class imbalance",
        "confusion matrices": "Reading the matrix",
    }
    assert {query: search_titles(page, query)[0] for query in expected_titles} == expected_titles


def test_search_works_on_another_subject_and_language(open_page, tmp_path):
    files = {
        "fourfold.yaml": "language: de",
        "a.md": "# Übungen\nDie Ableitung, die Ableitung und noch eine Ableitung. 混淆矩阵",
        "b.md": "# Begriffe\nDie **Ableitung** ist die Steigung. Die Konfusionsmatrix.",
        "c.md": "# Klinik\nDie PPV ist klein.",
    }
    build_project(write_files(tmp_path / "project", files), tmp_path / "out")
    page = open_page("index.html", f"{(tmp_path / 'out/site').as_uri()}/")
    assert search_titles(page, "Ableitungen") == ["Begriffe", "Übungen"]
    assert search_titles(page, "ubung") == search_titles(page, "矩阵") == ["Übungen"]
    assert search_titles(page, "matrix") == ["Begriffe"]
    assert search_titles(page, "precision") == ["Klinik"]
    assert page.inner_text(".search-results mark") == "PPV"
