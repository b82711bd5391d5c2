from fractions import Fraction
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fourfold.grading.typed_numbers import NumberSyntaxError, UnequalSidesError, parse_typed_number
from fourfold.render.site.number_syntax import build_number_syntax

TABLE = yaml.safe_load((Path(__file__).parents[1] / "fixtures/typed_numbers.yaml").read_text())
OUTCOMES = ("undefined", "unequal", "syntax")


def get_outcome(text, language):
    try:
        value = parse_typed_number(text, build_number_syntax(language)).value
    except NumberSyntaxError as error:
        return "unequal" if isinstance(error, UnequalSidesError) else "syntax"
    return "undefined" if value is None else value


@pytest.mark.parametrize("language", TABLE)
def test_typed_numbers_are_parsed_as_on_the_site(language):
    expected = {
        text: outcome if outcome in OUTCOMES else Fraction(outcome)
        for outcome, texts in TABLE[language].items()
        for text in texts
    }
    assert {text: get_outcome(text, language) for text in expected} == expected


@given(st.text("0123456789.,e+-*/^()%= 'x€²½", max_size=12))
def test_any_text_has_a_value_or_a_known_outcome(text):
    outcome = get_outcome(text, "en")
    assert isinstance(outcome, Fraction) or outcome in OUTCOMES
