"""The layout, keyboard use and accessibility of the bundled course, in a browser."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.render.site.page_helpers import (
    CORE_PAGE,
    PHONE,
    for_each_origin,
    get_exercise,
    submit_answer,
)


@for_each_origin
def test_solutions_and_cards_start_closed_and_open_by_keyboard(open_page, origin):
    page = open_page(CORE_PAGE, origin)
    assert not page.locator(".solution > div:visible, .card > div:visible").count()
    solution = get_exercise(page, "2.1").locator(".solution")
    for details in (solution, page.locator(".card").first):
        details.locator("> summary").press("Enter")
        assert details.locator("> div").is_visible()


def test_the_masthead_never_covers_the_focused_element(open_page):
    page = open_page(CORE_PAGE, **PHONE)
    get_exercise(page, "3.1").get_by_text("New numbers").focus()
    masthead_height = page.locator(".masthead").bounding_box()["height"]
    for _ in range(40):
        page.keyboard.press("Shift+Tab")
        assert page.locator(":focus").bounding_box()["y"] >= masthead_height


@for_each_origin
def test_the_explorer_follows_its_slider(open_page, origin):
    page = open_page("lessons/thresholds.html", origin)
    initial = page.get_attribute("[data-moves=roc]", "transform")
    page.press(".explorer input", "Home")
    values = [page.inner_text(f"[data-shows={key}]") for key in ("FN", "TN", "recall")]
    assert values == ["0", "0", "1.000"]
    assert initial != page.get_attribute("[data-moves=roc]", "transform") == "translate(200.0,0.0)"


def test_only_a_formula_that_scrolls_fades_at_its_edge(open_page):
    page = open_page("glossary.html", **PHONE)
    page.wait_for_function(
        """() => {
          const formulas = [...document.querySelectorAll(".math-display, .math-wide")];
          const hasMask = (formula) => getComputedStyle(formula).maskImage !== "none";
          const canScroll = (formula) => formula.scrollWidth > formula.clientWidth;
          return formulas.some(canScroll)
            && formulas.every((formula) => hasMask(formula) === canScroll(formula));
        }"""
    )


def test_the_site_is_readable_without_javascript_on_a_phone(open_page):
    page = open_page(CORE_PAGE, java_script_enabled=False, **PHONE)
    assert page.locator("button:visible").all_inner_texts() == ["Menu"]
    get_exercise(page, "2.1").get_by_text("Solution").click()
    assert "0.889" in get_exercise(page, "2.1").inner_text()
    page.click("text=Menu")
    page.click(".menu >> text=Glossary")
    assert page.inner_text("h1") == "Glossary"


@pytest.mark.parametrize(
    ("path", "options"),
    [
        (CORE_PAGE, {"color_scheme": "dark", **PHONE}),
        ("exercises/level-4.html", PHONE),
        ("lessons/cost-sensitive-decisions.html", {"color_scheme": "dark"}),
        ("index.html", {}),
        ("all-downloads.html", {}),
    ],
)
def test_pages_have_no_axe_violations_or_horizontal_overflow(open_page, path, options):
    page = open_page(path, "sub-path", **options)
    page.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
    for question in page.locator("[data-kind=number]").all()[:1]:
        submit_answer(question, "123")
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
