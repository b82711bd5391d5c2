"""Ordinary files that resemble odd ones, and damaged files that resemble whole ones."""

import re
import shlex

import numpy as np
import pytest

from tests.inputs.sample_data import (
    ARGMAX,
    NOISE,
    PREDICTED_CLASS,
    PROBS,
    ROW_COUNT,
    K,
    P,
    Y,
    format_csv,
    name_class_columns,
    to_strings,
)

SIZES = (NOISE * 90).astype(int) + 2
WORDS = [f"case {row}" for row in range(ROW_COUNT)]


@pytest.mark.parametrize(
    "columns",
    [
        {"text": WORDS, "len": SIZES, "pred": PREDICTED_CLASS},
        {"pred": PREDICTED_CLASS, "name": WORDS, "count": SIZES},
        {"size": SIZES, "score": np.linspace(0, 1, ROW_COUNT)},
        {"0": SIZES, "score": np.linspace(0, 1, ROW_COUNT)},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_a_feature_is_no_count(read_input, get_choices, columns):
    assert "--count none" in get_choices(format_csv(columns, label=Y))
    assert read_input(format_csv(columns, label=Y), count="none").rows == (ROW_COUNT, 0, 0)


def test_counts_beside_distinct_scores_or_named_cells(read_input):
    scores = np.linspace(0, 1, ROW_COUNT)
    assert (
        read_input(
            format_csv(label=Y, score=scores, len=[3] + [1] * (ROW_COUNT - 1)), count="len"
        ).rows_read
        == ROW_COUNT + 2
    )
    assert (
        read_input(format_csv(label=Y, score=scores, n=SIZES), count="n").rows_read == SIZES.sum()
    )
    assert read_input("cell,label,pred,size\nTP,1,1,30\nFN,1,0,15\nTN,0,0,5\n").rows_read == 50


@pytest.mark.parametrize("model", [{"pred": PREDICTED_CLASS}, {"score": P}])
def test_a_feature_and_its_forecast_do_not_displace_the_label(read_input, model):
    result = read_input(format_csv(model, label=Y, actual_time=NOISE * 9, predicted_time=NOISE * 8))
    assert result.truth == to_strings(Y)


@pytest.mark.parametrize("name", ["answer", "class"])
def test_a_feature_with_the_same_values_is_no_prediction(read_input, name):
    result = read_input(format_csv({name: K % 2}, label=Y, score=P), truth="label")
    assert (result.predicted, result.score) == (None, P.tolist())


def test_a_feature_is_no_score(read_input, get_error_message):
    result = read_input(format_csv(label=Y, xgb_pred=PREDICTED_CLASS, rain_probability=NOISE))
    assert (result.predicted, result.score) == (to_strings(PREDICTED_CLASS), None)
    for feature in ("power_output", "p_value"):
        assert "--score xgb" in get_error_message(format_csv({feature: NOISE}, label=Y, xgb=P))


def test_a_rating_is_no_percentage(read_input):
    assert (
        read_input(format_csv(label=K, pred=ARGMAX, confidence=SIZES % 5 + 1)).model.confidence
        is None
    )
    percent = read_input(format_csv(label=K, pred=ARGMAX, confidence=SIZES // 2 + 40))
    np.testing.assert_allclose(percent.model.confidence, (SIZES // 2 + 40) / 100)


def test_a_lone_column_may_be_named_after_a_class(read_input):
    files = {"p.csv": "spam\nspam\nham\nham\n", "t.csv": "spam\nham\nspam\nham\n"}
    assert read_input(files, header_row=1).predicted == ["spam", "ham", "ham"]


def test_a_model_that_flags_no_one_keeps_its_score(read_input):
    assert (
        read_input(format_csv(label=Y, pred=0, churn_probability=P / 2)).score == (P / 2).tolist()
    )
    assert read_input(format_csv(label=Y, pred=0, rain_probability=NOISE)).score is None


def test_a_submitted_label_stays_the_prediction_where_it_departs_from_the_scores(read_input):
    moved = np.where(PROBS[:, 2] > 0.2, 2, ARGMAX)
    many = {
        "p.csv": format_csv(name_class_columns("p{}", range(3)), label=moved),
        "t.csv": format_csv(label=K),
    }
    assert read_input(many).predicted == to_strings(moved)
    by_group = (np.where(K, 0.5, 0.2) <= P) * 1
    two = read_input({"p.csv": format_csv(label=by_group, score=P), "t.csv": format_csv(label=Y)})
    assert (two.predicted, two.score) == (to_strings(by_group), P.tolist())


@pytest.mark.parametrize(
    "classes",
    [
        ["[deleted]", "deleted", "kept"],
        [f"{a} {b}" for a in "uvwxyz" for b in ("ok", "early blight", "rust", "leaf spot", "mold")]
        + ["background"],
    ],
)
def test_classes_stay_as_written(read_input, classes):
    result = read_input(format_csv(label=classes, pred=classes))
    assert (result.task, result.truth) == ("multiclass", classes)


def test_a_last_case_may_begin_like_a_total(read_input):
    table = format_csv(text=WORDS, label=Y, pred=PREDICTED_CLASS)
    for words in ("Overall a good film", "Total waste of time"):
        assert read_input(f"{table}{words},1,1\n").rows_read == ROW_COUNT + 1
    for words in ("Overall accuracy:", "Total (n = 60)", "Total number of cases"):
        assert read_input(f"{table}{words},31,29\n").rows_read == ROW_COUNT


@pytest.mark.parametrize(("common", "row"), [("ab", "fox,wolf"), ("01", "2,3")])
def test_one_rare_class_may_be_taken_for_another(read_input, common, row):
    classes = np.array(list(common))
    result = read_input(f"{format_csv(label=classes[Y], pred=classes[PREDICTED_CLASS])}{row}\n")
    assert (len(result.labels), result.truth[-1]) == (4, row.split(",")[0])


@pytest.mark.parametrize(
    ("classes", "last"), [(["ill, viral", '"well"'], "Summe,12"), (["0", "1"], "1,NaN\n31,29")]
)
def test_the_suggested_labels_work_when_pasted(read_input, get_error_message, classes, last):
    table = (
        f"{format_csv(label=np.array(classes)[Y], pred=np.array(classes)[PREDICTED_CLASS])}{last}\n"
    )
    (labels,) = shlex.split(re.search("--labels (.*)  # it is a case", get_error_message(table))[1])
    expected = {*classes, *last.split()[-1].split(",")}
    assert set(read_input(table, labels=labels).labels) == expected


@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize(("first", "second"), [("cat", "horse"), ("True", "False")])
def test_a_file_cut_in_its_last_word(read_input, get_error_message, request, big, first, second):
    if big:
        request.getfixturevalue("force_duckdb")
    whole = f"label,pred\n{first},{first}\n{first},{first}\n{second},{second}"
    assert read_input(whole).rows == (3, 0, 0)
    assert f"'{second}' cut short" in get_error_message(whole[:-2])
    assert second[:-2] in read_input(whole[:-2] + "\n").labels


def test_a_class_may_begin_another(read_input, get_error_message):
    assert read_input("label,pred\nA,AB\nAB,AB\nAB,A").predicted == ["AB", "AB", "A"]
    truth = {"t.csv": "label\ncat\nhorse\n"}
    assert get_error_message({"p.csv": "pred\ncat\nho", **truth}).startswith("p.csv")


def test_blank_lines_cannot_shift_rows_matched_by_position(read_input, get_error_message):
    truth = {"t.csv": "label\na\n\nb\na\nb\n"}
    assert "blank lines" in get_error_message(
        {"p.csv": "pred\r\na\r\na\r\nb\r\n\r\nb\r\n", **truth}
    )
    for prediction_csv in (
        "pred\na\n\nb\na\nb\n\n",
        "pred\na\nb\na\nb\n",
        "pred\n\na\n\nb\n\na\n\nb\n",
    ):
        assert read_input({"p.csv": prediction_csv, **truth}).predicted == ["a", "b", "a", "b"]
    marked = read_input({"p.csv": 'pred\na\na\nb\n""\nb\n', "t.csv": 'label\na\n""\nb\na\nb\n'})
    assert (marked.rows, marked.predicted) == ((5, 1, 1), ["a", "b", None, "b"])
