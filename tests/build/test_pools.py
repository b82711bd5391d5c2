from collections import Counter
from itertools import combinations, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.build.targets.worksheets.pools import arrange_exercises
from fourfold.build.targets.worksheets.settings import WorksheetSettings
from fourfold.course.model import Exercise, Page
from fourfold.errors import FourfoldError


def draw_forms(points, parents=frozendict(), **settings):
    """Return 12 forms, as indexes of the exercises that have `points`."""
    exercises = tuple(
        Exercise(f"e{i}", "", "", 2, 1, 1, value, (), False, True, parents.get(i), ())
        for i, value in enumerate(points)
    )
    _, arrangement = arrange_exercises(WorksheetSettings(**settings), [Page("a.md", "", exercises)])
    forms = islice(arrangement.iterate_forms("seed"), 12)
    return [[int(name[1:]) for _, name in keys] for keys in forms]


@given(st.lists(st.integers(1, 4), min_size=4, max_size=7), st.integers(1, 3))
def test_forms_have_equal_points_unless_no_two_draws_do(points, draw_count):
    if max(Counter(map(sum, combinations(points, draw_count))).values()) == 1:
        with pytest.raises(FourfoldError, match="equal points"):
            draw_forms(points, pools={"draw": draw_count})
        return
    forms = draw_forms(points, pools={"draw": draw_count})
    assert {len(set(form)) for form in forms} == {draw_count}
    assert len({sum(points[index] for index in form) for form in forms}) == 1
    assert len(set(map(tuple, forms))) > 1


def test_linked_exercises_are_drawn_and_shuffled_as_one():
    settings = {"exercises": "e4", "pools": {"draw": 2}, "shuffle_exercises": True}
    forms = draw_forms([1, 2, 1, 2, 5], {2: "e0"}, **settings)
    assert Counter(index for form in forms for index in form) == {0: 8, 1: 8, 2: 8, 3: 8, 4: 12}
    assert all(form.index(2) == form.index(0) + 1 for form in forms if 0 in form)
    assert len({form.index(4) for form in forms}) > 1


def test_an_exercise_is_in_one_pool_only():
    with pytest.raises(FourfoldError, match="pool 2 draws 2, but has 1 exercise"):
        draw_forms([1, 1, 1], pools=[{"exercises": ["e0", "e1"]}, {"draw": 2}])
