"""Matching rows to a truth file whose ids or columns have no usual name."""

import numpy as np
import pandas as pd
import pytest

from fourfold.inputs import cells

ROW_COUNT = 40
_rng = np.random.default_rng(5)
ROWS = pd.DataFrame(
    {"y": _rng.integers(2, size=ROW_COUNT), "predicted": _rng.integers(2, size=ROW_COUNT)}
)
NUMBERS = np.arange(ROW_COUNT) + 500
WORDS = [f"case {number}" for number in NUMBERS]
ORDER = _rng.permutation(ROW_COUNT)
PAIRS = {(str(a), str(b)): n for (a, b), n in ROWS.value_counts().items()}


def create_files(truth, output, label="label", prediction="pred"):
    """The truth, and the predictions in another order."""
    shuffled = pd.DataFrame({**output, prediction: ROWS.predicted}).iloc[ORDER]
    return {
        "p.csv": shuffled.to_csv(index=False),
        "t.csv": pd.DataFrame({**truth, label: ROWS.y}).to_csv(index=False),
    }


@pytest.mark.parametrize(
    ("truth", "output"),
    [
        ({"image_name": WORDS}, {"image_name": WORDS}),
        ({"patient_id": NUMBERS // 2, "visit_id": NUMBERS % 2},) * 2,
    ],
)
def test_ids_are_found_by_their_names(read_input, truth, output):
    assert read_input(create_files(truth, output)).case_counts == PAIRS


@pytest.mark.parametrize(
    ("truth", "output"), [({"sample": WORDS}, {"name": WORDS}), ({"id": NUMBERS}, {"": NUMBERS})]
)
def test_unnamed_columns_that_overlap_are_a_question(read_input, get_choices, truth, output):
    (name,) = truth
    assert get_choices(create_files(truth, output)) == [f"--id {name}", "--id none"]
    assert read_input(create_files(truth, output), id=name).case_counts == PAIRS


def test_each_model_finds_an_unnamed_id(read_input):
    both = create_files({"who": WORDS}, {"who": WORDS})
    result = read_input({**both, "q.csv": both["p.csv"]}, id="who")
    assert result.case_counts == {(a, b, b): n for (a, b), n in PAIRS.items()}


def test_a_competitions_solution_and_submission(read_input):
    both = create_files({"Id": NUMBERS, "Usage": "Public"}, {"Id": NUMBERS}, "Survived", "Survived")
    assert read_input(both).case_counts == read_input(both, truth="Survived").case_counts == PAIRS


def test_shared_columns_that_contradict_the_order_are_a_question(read_input, get_error_message):
    keys = {"patient": NUMBERS // 2, "visit": NUMBERS % 2}
    assert "--id patient,visit" in get_error_message(create_files(keys, keys))
    assert read_input(create_files(keys, keys), id="patient,visit").case_counts == PAIRS
    assert read_input(create_files(keys, keys), id="none").predicted == list(
        map(str, ROWS.predicted[ORDER])
    )


def test_row_numbers_are_not_taken_for_ids_or_passed_over(get_error_message):
    assert "shuffled" in get_error_message(create_files({}, {"": range(ROW_COUNT)}))
    assert "--id none" in get_error_message(
        create_files({"patient_id": NUMBERS}, {"id": np.argsort(ORDER)})
    )
    saved = {"p.json": ROWS[["predicted"]].iloc[ORDER].to_json(), "t.json": ROWS[["y"]].to_json()}
    assert "--id index" in get_error_message(saved)


@pytest.mark.parametrize(
    ("own", "other"), [("007", "7"), ("7", "007"), ("A7", "a7"), ("scans/7.png", "7")]
)
def test_ids_that_nearly_match_are_not_counted_as_missing(get_error_message, own, other):
    both = {"p.csv": f"id,pred\n{own},1\n100,0\n", "t.csv": f"id,label\n{other},1\n100,0\n"}
    message = get_error_message(both)
    assert f"'{own}'" in message and f"'{other}'" in message


def test_duckdb_gives_each_id_the_key_that_python_does(read_input, force_duckdb):
    ids = ["img_1.png", "a b", "é", "9a", "1.200e+03", "1.5e+00", "tensor(8)", "np.str_(x)", "-3"]
    table = "id,pred\n" + "".join(f"{text},{index}\n" for index, text in enumerate(ids))
    truth = {"id": list(map(cells.normalize_value, ids)), "label": range(len(ids))}
    result = read_input({"p.csv": table, "t.npz": lambda path: np.savez(path, **truth)})
    assert result.predicted == result.truth


def test_a_copy_of_the_truth_is_no_prediction(read_input, get_error_message):
    copy = pd.DataFrame({"id": NUMBERS, "label": ROWS.y})
    truth = {"t.csv": copy.to_csv(index=False)}
    scored = copy.assign(p0=0.8 - 0.6 * ROWS.predicted, p1=0.2 + 0.6 * ROWS.predicted)
    assert read_input({"p.csv": scored.to_csv(index=False), **truth}).predicted is None
    named = {"p.csv": copy.assign(xgb=ROWS.predicted).to_csv(index=False), **truth}
    assert "same as the truth" in get_error_message(named)
    assert read_input(named, prediction="xgb").case_counts == PAIRS


def test_a_first_case_is_not_taken_for_a_header(read_input):
    rows = "".join(f"{word},{y}\n" for word, y in zip(WORDS, ROWS.y, strict=True))
    result = read_input({"p.csv": rows, "t.csv": rows})
    assert result.rows == (ROW_COUNT, 0, 0) and "case 5" not in result.readings_text


def test_ids_counted_from_0_and_from_1_are_a_question(get_error_message):
    assert "--id none" in get_error_message(
        create_files({"id": range(ROW_COUNT)}, {"id": np.argsort(ORDER) + 1})
    )


def test_an_id_that_many_rows_share_is_no_key(read_input):
    assert "by position" in read_input(create_files({"site_id": 3}, {"site_id": 3})).readings_text
