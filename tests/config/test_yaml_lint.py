import pytest

from fourfold.config.validation import load_yaml
from fourfold.errors import FourfoldError

CLEAN = "given:\n  m:\n    tp: 4\nask:\n  - prompt: Find it\n    answer: m.tp\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("  ", "\t"),
        "given:\n\tm:\n\t\ttp: 4\nask:\n\t- prompt: Find it\n\t  answer: m.tp\n",
        CLEAN.replace("  ", "\xa0\xa0"),
        CLEAN.replace("\n", " \t\r\n"),
    ],
)
def test_other_indentation_reads_the_same(text):
    assert load_yaml(text, "f") == load_yaml(CLEAN, "f")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("title: Problem set #3", "stop after 'Problem set'"),
        ("prompt: Give the # of misses", "stop after 'Give the'"),
        (r'prompt: "Find $\frac{1}{2}$ é"', r"\frac would lose"),
        (r'é: {b: "Is $a \neq b$?"}', r"\neq would lose"),
        (r'prompt: "Find $\sigma$"', "single quotes"),
        (r'files: "data\test.csv"', r"\test would lose"),
        ("one_of: [500, 1,200]", "'1,200' would be two numbers"),
        ("a:\n  b: 1\n\tc: 2", "indented with a tab"),
    ],
)
def test_text_that_yaml_would_change_is_refused_at_its_line(line, expected):
    with pytest.raises(FourfoldError) as caught:
        load_yaml(f"first: 1\n{line}\n", "f", first_line=10)
    assert expected in str(caught.value)
    assert caught.value.line == 11 + line.count("\n")


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("Precision # a comment", "Precision"),
        ("'Set #3'", "Set #3"),
        (r"'$\frac{1}{2}$'", r"$\frac{1}{2}$"),
        (r'"$\\frac{1}{2}$"', r"$\frac{1}{2}$"),
        (r'"one\nand\t2"', "one\nand\t2"),
        ("[[30,150], [5,400]]", [["30", "150"], ["5", "400"]]),
        ("|\n  Set #3 \\b\n", "Set #3 \\b\n"),
    ],
)
def test_unambiguous_yaml_is_accepted(source, value):
    assert load_yaml(f"key: {source}", "f")[0] == {"key": value}
