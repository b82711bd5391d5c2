import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fourfold.config.validation import Settings, load_yaml, validate_settings
from fourfold.errors import FourfoldError

strings = st.text("ab1 :#-'é", max_size=5)
trees = st.recursive(strings, lambda inner: st.lists(inner) | st.dictionaries(strings, inner))


@given(st.dictionaries(strings, trees), st.booleans())
def test_what_pyyaml_writes_is_read_back(data, flow):
    assert load_yaml(yaml.safe_dump(data, default_flow_style=flow), "f")[0] == data


def test_scalars_stay_text_and_lines_are_kept():
    data, lines = load_yaml("positive: no\nempty:\nlabels:\n  - 01\n  - 1.10\n", "f", first_line=10)
    assert data == {"positive": "no", "labels": ["01", "1.10"]}
    assert (lines["positive",], lines["labels", 1]) == (10, 14)


def test_an_unknown_key_with_a_bracket_is_named():
    with pytest.raises(FourfoldError, match=r"unknown key 't\[itle'"):
        validate_settings(Settings, {"t[itle": "x"})


def test_a_pasted_space_after_a_colon_is_a_space():
    assert load_yaml("a:\xa01\nb:\n  -\xa0x\xa0y\n", "f")[0] == {"a": "1", "b": ["x\xa0y"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: 1\na: 2", "line 2: 'a' is given twice"),
        ("a: &x [1]\nb: *x", "line 2: YAML aliases"),
        ("a: 1\n---\nb: 2", "line 2: a second YAML document"),
        ("a: {{ x }}", "plain text"),
        ("a: " + "[" * 100, "levels deep"),
        ("a: b: c", "not valid YAML"),
    ],
)
def test_unsupported_yaml_is_rejected(text, expected):
    with pytest.raises(FourfoldError) as caught:
        load_yaml(text, "f")
    assert expected in str(caught.value)
