"""Locators and actions for browser tests. Exercise numbers are those of the bundled course."""

import pytest

CORE_PAGE = "exercises/index.html"
PHONE = {"viewport": {"width": 360, "height": 740}}
for_each_origin = pytest.mark.parametrize("origin", ["file", "sub-path"])


def get_exercise(page, number):
    return page.locator(f".exercise:has(.number:text-is('{number}'))")


def get_precision_question(page):
    """Return the question of exercise 2.1 whose answer is 8/9 in the first variant."""
    return get_exercise(page, "2.1").locator(".question", has_text="Precision")


def submit_answer(question, *values):
    """Type `values` into the inputs of `question`, submit it, and return the feedback."""
    for field, value in zip(question.locator("input").all(), values, strict=True):
        field.fill(str(value))
    field.press("Enter")
    return question.locator(".verdict").inner_text()
