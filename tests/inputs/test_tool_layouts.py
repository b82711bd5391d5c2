"""The layouts that tools and scripts write. The data is made up."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.inputs.sample_data import (
    ARGMAX,
    LOGITS,
    NAMES,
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


def format_json_lines(records):
    return "".join(json.dumps(r, default=lambda value: value.tolist()) + "\n" for r in records)


def rank_classes(row, class_count=3):
    return [{"label": NAMES[i], "score": row[i]} for i in np.argsort(-row)[:class_count]]


@pytest.mark.parametrize(
    "header",
    [
        "true_species,predicted_species",
        "Actual Churn,Predicted Churn",
        "sentiment,sentiment_pred",
        "Species,Prediction (Species)",
        "gold_answer,model_answer",
        "answer,prediction",
        "all_labels,all_preds",
        "y_true,xgb_pred",
    ],
)
def test_names_that_speak_of_their_subject(read_input, header):
    result = read_input(f"{header},prediction_correct\na,b,False\nb,b,True\n")
    assert (result.truth, result.predicted) == (["a", "b"], ["b", "b"])


def test_of_two_subjects_the_truth_picks_its_prediction(read_input, get_error_message):
    table = "true_age,pred_age,true_sex,pred_sex\nold,young,f,f\nyoung,young,m,f\n"
    assert "--truth true_age\n  --truth true_sex" in get_error_message(table)
    assert read_input(table, truth="true_sex").predicted == ["f", "f"]


def test_the_suggested_options_fit_the_contents(get_error_message):
    tidymodels_csv = format_csv(
        {".pred_class": NAMES[ARGMAX], "kind": NAMES[K], "site": Y, "correct": K == ARGMAX}
    )
    assert "add:\n  --truth kind\n" in get_error_message(tidymodels_csv)
    message = get_error_message(
        format_csv(label=NAMES[K], note="x", **name_class_columns("{}", "uvw"))
    )
    assert "--probabilities u,v,w --labels ant,bee,cat" in message


@pytest.mark.parametrize(
    "files",
    [
        format_csv(
            {"kind": NAMES[K], "Prediction (kind)": NAMES[ARGMAX]},
            name_class_columns("P (kind={})"),
        ),
        format_csv({"target": NAMES[K]}, name_class_columns("logprob_{}", values=np.log(PROBS))),
        {"p.npz": lambda path: np.savez(path, targets=NAMES[K], outputs=LOGITS[:, None])},
        {"p.json": "[" + ",".join(format_json_lines(map(rank_classes, PROBS)).splitlines()) + "]"},
        {"p.jsonl": format_json_lines({"prediction": rank_classes(row)} for row in PROBS)},
        {
            "p.jsonl": format_json_lines(
                {"sequence": "x", "labels": NAMES[np.argsort(-row)], "scores": np.sort(row)[::-1]}
                for row in PROBS
            )
        },
        {
            "p.jsonl": format_json_lines(
                {"probability": {"type": 1, "values": row}} for row in PROBS
            )
        },
    ],
    ids=["KNIME", "log", "arrays", "pipeline", "ranking", "zero-shot", "Spark"],
)
def test_class_scores(read_input, files):
    if isinstance(files, dict) and "p.npz" not in files:
        files = {**files, "t.csv": format_csv(label=NAMES[K])}
    result = read_input(files)
    assert (result.truth, result.predicted) == (to_strings(NAMES[K]), to_strings(NAMES[ARGMAX]))
    np.testing.assert_allclose(result.model.class_scores, PROBS)


def test_the_best_few_labels_give_a_prediction_and_no_class_scores(read_input, get_error_message):
    rows = list(zip(NAMES[K], PROBS, strict=True))
    result = read_input(
        {"p.jsonl": format_json_lines({"gold": a, "pred": rank_classes(row, 2)} for a, row in rows)}
    )
    assert (result.predicted, result.model.class_scores) == (to_strings(NAMES[ARGMAX]), None)
    np.testing.assert_allclose(result.model.confidence, PROBS.max(axis=1))
    ranked_records = (
        {"gold": a, "labels": NAMES[np.argsort(-r)], "scores": -np.sort(-r)} for a, r in rows
    )
    assert "best to worst" in get_error_message({"p.jsonl": format_json_lines(ranked_records)})


@pytest.mark.parametrize(
    "columns",
    [
        {"oof_pred": P},
        {"p_fake": P},
        {"Probability (%)": P * 100},
        {"target_0_scores": 1 - P, "target_1_scores": P},
        {"pred": PREDICTED_CLASS, "prob_ham": 1 - P},
        {"pred": PREDICTED_CLASS, "prob_ham": 1 - P, "prob_spam": P},
        {"pred": PREDICTED_CLASS, "probability": np.maximum(P, 1 - P) * 100},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_the_score_of_the_positive_class(read_input, columns):
    result = read_input(format_csv(columns, target=Y))
    np.testing.assert_allclose(result.score, P)
    assert result.predicted in (None, to_strings(PREDICTED_CLASS))


@pytest.mark.parametrize(
    "other",
    [
        {"score": (Y == PREDICTED_CLASS) * 1.0},
        {"true_class_probability": np.where(Y, P, 1 - P)},
        {"Score": K + 1},
        {"rain_probability": NOISE},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_grades_and_features_are_no_scores(read_input, other):
    result = read_input(format_csv(other, label=Y, pred=PREDICTED_CLASS))
    assert (result.predicted, result.score) == (to_strings(PREDICTED_CLASS), None)
    assert f"Not used: column '{next(iter(other))}'" in result.readings_text
    assert (
        read_input(
            format_csv(other, label=Y, pred=PREDICTED_CLASS),
            score=list(other),
            prediction="pred",
            score_kind="raw",
        ).score
        is not None
    )


def test_a_grade_or_a_score_of_one_class_is_no_confidence(read_input, get_choices):
    assert (
        read_input(format_csv(label=K, pred=ARGMAX, score=(K == ARGMAX) * 1)).model.confidence
        is None
    )
    table = format_csv(label=Y, pred=["error", *PREDICTED_CLASS[1:]], score=P)
    assert get_choices(table)[0] == "--missing error"


def test_a_confidence_needs_its_predictions(get_error_message):
    assert "--prediction" in get_error_message(
        format_csv(actual=Y, confidence=np.maximum(P, 1 - P))
    )


def test_class_numbers_lead_where_the_scores_follow_them(read_input):
    unsorted = {"true_idx": K, "true_name": NAMES[::-1][K]}
    numbered = read_input(format_csv(unsorted, name_class_columns("prob_{}", range(3))))
    assert (numbered.truth, numbered.predicted) == (to_strings(K), to_strings(ARGMAX))
    assert read_input(
        format_csv(unsorted, name_class_columns("prob_{}", NAMES[::-1]))
    ).truth == to_strings(NAMES[::-1][K])
    assert read_input(
        format_csv(label=K, pred_idx=ARGMAX, pred_name=NAMES[ARGMAX])
    ).predicted == to_strings(ARGMAX)


def test_two_swapped_columns_among_many_are_caught(read_input, get_error_message):
    classes = np.array(list("abcdef"))
    rows = np.arange(ROW_COUNT) % 6
    scores = name_class_columns("p{}", range(6), 0.1 + 0.4 * np.eye(6)[rows][:, [1, 0, 2, 3, 4, 5]])
    table = format_csv(scores, label=classes[rows], pred=classes[rows])
    assert "--labels b,a,c,d,e,f" in get_error_message(table)
    assert read_input(table, labels="b,a,c,d,e,f").model.class_scores[0, 1] == 0.5


def test_one_hot_truth_with_logits(read_input):
    result = read_input({"p.npy": LOGITS, "t.npy": np.eye(3)[K]})
    assert (result.task, result.truth, result.predicted) == (
        "multiclass",
        to_strings(K),
        to_strings(ARGMAX),
    )


def test_arrays_of_one_row_or_one_column(read_input):
    assert read_input({"p.npy": P[None], "t.npy": Y[None]}).score == P.tolist()
    result = read_input("label,pred\n[1],[0]\n[0],[0]\n")
    assert (result.task, result.truth, result.predicted) == ("binary", ["1", "0"], ["0", "0"])


def test_a_language_models_prose_stays_out_of_the_classes(read_input):
    rows = "Yes,Yes.\nNo,No\nNo,The patient in bed 4 may be\nYes,I cannot tell from this note\n"
    result = read_input("gold,pred\n" + rows)
    assert result.predicted == ["Yes", "No", "(other text)", "(other text)"]
    assert "patient" not in f"{result.labels} {result.readings_text}"


@pytest.mark.parametrize("name", ["size", "0", "cnt", "num_cases"])
def test_counts_as_pandas_and_sql_name_them(read_input, name):
    table = f"label,pred,{name},share\n1,1,30,0.6\n1,0,15,0.3\n0,0,5,0.1\n"
    assert read_input(table).case_counts == {("1", "1"): 30, ("1", "0"): 15, ("0", "0"): 5}


def test_splits_are_never_pooled_under_another_name(read_input):
    for name, values in (
        ("data", ["train", "test", "test"]),
        ("split", ["train", "external", "internal"]),
        ("is_train", ["1", "0", "0"]),
    ):
        assert (
            read_input(
                format_csv({name: values}, label=[1, 0, 1], pred=1), judge_on=values[1]
            ).splits
            == values
        )
    assert read_input(format_csv(travel=["train", "bus"], label=[1, 0], pred=1)).cases.split is None


def test_stacked_models_are_known_by_their_ids(read_input, get_choices):
    first = pd.DataFrame(
        {"id": range(ROW_COUNT), "label": Y, "pred": PREDICTED_CLASS, "method": "a"}
    )
    stacked = read_input(pd.concat([first, first[2:].assign(method="b")]).to_csv(index=False))
    assert (stacked.names, stacked.rows) == ([["a", "b"]], (ROW_COUNT, 0, 2))
    others = first.assign(method="b", id=first.id + ROW_COUNT)
    assert "--model-column none" in get_choices(pd.concat([first, others]).to_csv(index=False))


def test_ranked_guesses_are_not_class_scores(read_input):
    ranked = name_class_columns("top{}_prob", (1, 2, 3), -np.sort(-PROBS))
    result = read_input(format_csv(ranked, label=NAMES[K], top1=NAMES[ARGMAX]))
    assert result.predicted == to_strings(NAMES[ARGMAX])
    np.testing.assert_allclose(result.model.confidence, PROBS.max(axis=1))


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        ({"label": Y, "pred_0": P, "pred_1": P**2}, "--score pred_0 --score pred_1"),
        ({"label": K, "pred1": K, "pred2": ARGMAX, "pred3": K}, "--prediction pred3"),
        (
            {"label": K, "pred_1": ARGMAX, "pred_2": K}
            | name_class_columns("prob_{}", (1, 2, 3), -np.sort(-PROBS)),
            "--prediction",
        ),
        ({"label": Y, "credit_score": K + 600, "xgb": P}, "--score"),
        ({"label": Y, "true_class_prob": np.where(Y, P, 1 - P)}, "--score"),
        (
            {
                "churn": Y,
                "pred": PREDICTED_CLASS,
                "true_positive": Y & PREDICTED_CLASS,
                "true_negative": 0,
            },
            "--truth",
        ),
    ],
)
def test_columns_that_only_resemble_a_role(get_error_message, columns, advice):
    assert advice in get_error_message(format_csv(columns))


def test_a_vague_score_stays_where_the_predictions_all_but_follow_it(read_input):
    near = np.where(
        np.arange(ROW_COUNT) == abs(P - 0.5).argsort()[2], 1 - PREDICTED_CLASS, PREDICTED_CLASS
    )
    assert read_input(format_csv(label=Y, pred=near, risk_score=P)).score == P.tolist()


def test_the_predictions_say_whose_p1_is(read_input):
    assert read_input(format_csv(label=Y + 1, pred=PREDICTED_CLASS + 1, p1=P)).positive == "2"


def test_a_class_may_be_named_like_the_truth(read_input):
    result = read_input(
        format_csv(label=np.array(["real", "fake"])[Y], real=1 - P, fake=P), positive="fake"
    )
    assert result.score == P.tolist()


def test_json_with_more_than_the_cases(read_input):
    lists = {"y_true": [1, 0, 1], "y_pred": [1, 1, 1], "labels": [0, 1]}
    records = {"history": [{"loss": 2}], "cases": [{"label": 1, "pred": 0}]}
    assert read_input({"p.json": json.dumps(lists)}).truth == ["1", "0", "1"]
    assert read_input({"p.json": json.dumps(records)}).rows == (1, 0, 0)
