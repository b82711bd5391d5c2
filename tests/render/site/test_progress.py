"""Variants and stored progress, in a browser."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.render.site.page_helpers import (
    CORE_PAGE,
    PHONE,
    for_each_origin,
    get_exercise,
    get_precision_question,
    submit_answer,
)

V1_PROGRESS = Path(__file__).parents[2] / "fixtures/v1/site_progress.json"


def click_tool(page, number, label):
    get_exercise(page, number).get_by_role("button", name=label).click()


def get_cell_counts(page, number):
    cells = get_exercise(page, number).locator(".grid").first.locator(".cell")
    return [int(text.split()[-1].replace(",", "")) for text in cells.all_inner_texts()]


def complete_exercise(page):
    """Answer every question of exercise 2.1 correctly."""
    questions = get_exercise(page, "2.1").locator(".question").all()
    for question, value in zip(questions, ("85%", "0,889", "0.8", "9/10"), strict=True):
        expect(page.locator(".page-progress")).to_contain_text("0 of 10")
        submit_answer(question, value)


def open_second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


@for_each_origin
def test_new_numbers_change_linked_exercises_and_their_keys(open_page, origin):
    page = open_page(CORE_PAGE, origin)
    unlinked_text = get_exercise(page, "3.1").inner_text()
    submit_answer(get_precision_question(page), "8/9")
    click_tool(page, "2.1", "New numbers")
    assert get_precision_question(page).locator("input").input_value() == ""
    assert get_exercise(page, "3.1").inner_text() == unlinked_text
    assert get_cell_counts(page, "1.2") == get_cell_counts(page, "2.1") != [40, 10, 5, 45]
    tp, _, fp, _ = get_cell_counts(page, "2.1")
    assert "Correct" in submit_answer(get_precision_question(page), f"{tp}/{tp + fp}")
    page.reload()
    assert "Correct" in get_precision_question(page).locator(".verdict").inner_text()


def test_each_variant_keeps_its_answers(open_page):
    page = open_page(CORE_PAGE)
    prose = get_exercise(page, "2.2").locator("textarea").first
    submit_answer(get_precision_question(page), "8/9")
    prose.fill("First variant.")
    click_tool(page, "1.2", "New numbers")
    assert prose.input_value() == ""
    prose.fill("Second variant.")
    page.reload()
    click_tool(page, "1.2", "Previous set")
    assert prose.input_value() == "First variant."
    assert "Correct" in get_precision_question(page).locator(".verdict").inner_text()
    variant_count = get_exercise(page, "1.2").locator("template").count() + 1
    for _ in range(variant_count + 1):
        click_tool(page, "1.2", "New numbers")
    assert prose.input_value() == "Second variant."


@pytest.mark.parametrize("options", [{}, PHONE])
def test_new_numbers_focus_the_exercise_heading_below_the_masthead(open_page, options):
    page = open_page(CORE_PAGE, **options)
    click_tool(page, "2.1", "New numbers")
    heading = get_exercise(page, "2.1").get_by_role("heading")
    expect(heading).to_be_focused()
    masthead_height = page.locator(".masthead").bounding_box()["height"]
    assert masthead_height <= heading.bounding_box()["y"] < page.viewport_size["height"]


@for_each_origin
def test_progress_is_stored_shown_on_other_pages_and_cleared(open_page, origin):
    page = open_page(CORE_PAGE, origin)
    complete_exercise(page)
    page.click("[rel=next]")
    expect(page.locator(".menu .count")).to_have_text("1/10")
    page.click("[rel=prev]")
    get_exercise(page, "2.1").locator(".done-mark").wait_for()
    page.click("text=Start afresh")
    page.reload()
    assert "0 of 10" in page.inner_text(".page-progress")


@for_each_origin
def test_a_second_tab_does_not_restore_cleared_progress(open_page, origin):
    page = open_page(CORE_PAGE, origin)
    complete_exercise(page)
    tab = open_second_tab(page)
    page.click("text=Start afresh")
    expect(get_precision_question(tab).locator("input")).to_have_value("")
    get_exercise(tab, "2.1").locator("input").first.fill("0.5")
    page.reload()
    assert "0 of 10" in page.inner_text(".page-progress")
    values = [field.input_value() for field in get_exercise(page, "2.1").locator("input").all()]
    assert values == ["0.5", "", "", ""]


@for_each_origin
def test_a_second_tab_keeps_linked_exercises_on_one_variant(open_page, origin):
    page = open_page(CORE_PAGE, origin)
    tab = open_second_tab(page)
    click_tool(page, "1.2", "New numbers")
    expect(get_exercise(tab, "2.1").locator(".tools")).to_contain_text("Set 2 of")
    submit_answer(get_precision_question(tab), "0.5")
    page.reload()
    assert get_cell_counts(page, "1.2") == get_cell_counts(page, "2.1") != [40, 10, 5, 45]


@for_each_origin
def test_a_course_reset_clears_every_page_and_no_other_course(open_page, origin):
    page = open_page(CORE_PAGE, origin)
    expect(page.get_by_text("Reset the whole course")).to_be_hidden()
    complete_exercise(page)
    page.click("[rel=next]")
    field = page.locator("[data-kind=number] input").first
    field.fill("7")
    other_key = page.evaluate("`fourfold:${new URL('other-course/a.html', location).pathname}`")
    page.evaluate('(key) => localStorage.setItem(key, \'{"a":{"done":true}}\')', other_key)
    page.click("text=Reset the whole course")
    expect(field).to_have_value("")
    expect(page.locator(".menu .count")).to_have_count(0)
    assert page.evaluate("Object.keys(localStorage)") == [other_key]


def test_progress_stored_by_the_first_release_is_kept(open_page):
    page = open_page("index.html")
    page.evaluate(
        """(items) => Object.entries(items).forEach(([url, json]) =>
          localStorage.setItem(`fourfold:${new URL(url, location).pathname}`, json))""",
        json.loads(V1_PROGRESS.read_text()),
    )
    page.goto(page.url.replace("index.html", CORE_PAGE))
    for _ in ("as stored", "after being rewritten in the current format"):
        assert "1 of 10" in page.inner_text(".page-progress")
        assert "Correct" in get_precision_question(page).locator(".verdict").inner_text()
        assert get_exercise(page, "2.2").locator("textarea").first.input_value() == "Stored prose."
        assert get_exercise(page, "1.1").get_by_label("False negative").first.is_checked()
        assert "Set 2 of" in get_exercise(page, "3.1").locator(".tools").inner_text()
        cells = get_exercise(page, "3.1").locator(".grid input").all()
        assert [cell.input_value() for cell in cells] == ["1", "2", "3", "4"]
        click_tool(page, "2.1", "New numbers")
        click_tool(page, "2.1", "Previous set")
        page.reload()
    page.goto(page.url.replace("index.html", "level-4.html"))  # 4.4 has gained a question since
    assert "Correct" in get_exercise(page, "4.4").locator(".question").nth(2).inner_text()


def test_exercises_work_when_storage_is_unavailable(open_page):
    page = open_page("index.html")
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error() }})")
    page.goto(page.url.replace("index.html", CORE_PAGE))
    assert "Correct" in submit_answer(get_precision_question(page), "8/9")
    click_tool(page, "2.1", "New numbers")
    assert get_cell_counts(page, "2.1") != [40, 10, 5, 45]
    click_tool(page, "2.1", "Previous set")
    assert get_precision_question(page).locator("input").input_value() == "8/9"
