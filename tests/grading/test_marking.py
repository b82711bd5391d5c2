import pytest
from scipy import stats

from fourfold.build.targets.worksheets.record import NumberKey
from fourfold.errors import FourfoldError
from fourfold.grading.analysis import _compute_welch_p_value
from fourfold.grading.grades import parse_grade_scale
from fourfold.grading.number_marking import NumberMarker


def mark_number(text, value, prompt="", language="en"):
    key = NumberKey("number", value, "1/2000", value, ())
    return NumberMarker(language).mark_number(text, key, 3, prompt)


@pytest.mark.parametrize(
    ("text", "value", "language", "cause"),
    [
        *((text, "8/9", "en", "date") for text in ("9-Aug", "8/9/2027", "2027-08-09", "46608")),
        ("09. Aug", "9", "de", "date"),
        ("01. Mai", "3/2", "de", "date"),
        ("0.8", "80", "en", "percentage"),
        ("0.8%", "4/5", "en", "percentage"),
        ("1.125", "9/8", "de", "decimal mark"),
        ("1/2 = 0.889", "8/9", "en", "unequal"),
    ],
)
def test_a_number_in_doubt_is_never_marked(text, value, language, cause):
    with pytest.raises(FourfoldError, match=cause):
        mark_number(text, value, language=language)


def test_numbers_that_are_not_in_doubt():
    assert mark_number("80%", "80", "Recall, in percent").share == 1
    assert mark_number("40/5/20", "2/5").share == 1
    verdict = mark_number("0.89", "8/9")
    assert verdict.share == 0 and "3 decimal places" in verdict.diagnoses[0]


@pytest.mark.parametrize("text", ["A=90,B=50", "A=90,B=90,F=0", "A=120,F=0", "A,F=0", "A"])
def test_invalid_grade_scales(text):
    with pytest.raises(FourfoldError, match="not a grade scale"):
        parse_grade_scale(text)


def test_welch_test_agrees_with_scipy():
    first, second = [0.2, 0.5, 0.9, 0.4], [0.7, 0.8, 0.85]
    expected = stats.ttest_ind(first, second, equal_var=False).pvalue
    assert _compute_welch_p_value(first, second) == pytest.approx(expected)
