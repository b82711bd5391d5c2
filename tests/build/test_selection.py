import pytest

from fourfold.build.course import get_page_outline
from fourfold.build.targets.selection import select_exercises
from fourfold.build.targets.worksheets.settings import SelectionSettings
from fourfold.course.load import load_page
from fourfold.errors import FourfoldError
from tests.build.paper_course import EXAM, PRACTICE

ONE = "## One {#build}\n\n```exercise\nlevel: 3\n```\n\nSay something.\n"
PAGES = [
    get_page_outline(load_page(path, source))
    for path, source in {
        "week/practice.md": PRACTICE,
        "week/More.md": ONE,
        "draft.md": f"---\ndraft: true\n---\n{ONE}",
        "exam.md": EXAM,
    }.items()
]


def select_with_settings(graded=False, **settings):
    return select_exercises(SelectionSettings(**settings), PAGES, graded)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "build judge build"),
        ({"levels": 1}, "build"),
        ({"levels": 2}, "build judge"),
        ({"levels": 3}, "build"),
        ({"tags": "#Cells"}, "build"),
        ({"tags": "week1", "levels": 1}, "build"),
        ({"pages": "week/"}, "build judge build"),
        ({"pages": ["more.md", "week"]}, "build build judge"),
        ({"pages": "practice"}, "build judge"),
        ({"exercises": ["screening", "judge", "practice#build"]}, "screening build judge"),
        ({"exercises": "2.1"}, "build judge"),
        ({"tags": "exam"}, "screening"),
        ({"pages": ["more", "exam"]}, "build screening"),
        ({"tags": "cells", "graded": True}, "build aside"),
    ],
)
def test_choice(settings, expected):
    assert [name for _, name in select_with_settings(**settings).exercises] == expected.split()


def test_says_what_it_added_and_left_out():
    assert (
        select_with_settings(levels=2).note
        == "Left out: 1 exam-only exercise. Added build, on which others build."
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pages": "practise"}, "Did you mean 'practice'"),
        ({"pages": "draft"}, "no page or directory 'draft'"),
        ({"tags": ["cells", "exan"]}, "Did you mean 'exam'"),
        ({"exercises": "juge"}, "Did you mean 'judge'"),
        ({"exercises": "build"}, "week/practice#build or week/more#build"),
        ({"exercises": ["judge", "screening"], "levels": 2}, "leave out screening"),
        ({"levels": 5}, "no exercise matches"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(FourfoldError, match=message):
        select_with_settings(**settings)
