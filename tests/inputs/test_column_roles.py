"""Finding each column's role, and what its scores are."""

import numpy as np
import pytest
from scipy.special import softmax


@pytest.mark.parametrize(
    "header",
    [
        "true_label,predicted_label",
        "Actual,Prediction",
        "y_true,y_pred",
        "target,predictions",
        "TRUTH,pred",
        "groundtruth,predict",
        "Ground Truth,Predicted Class",
        "obs,.pred_class",
        "label,y_hat",
        "trueLabel,predLabel",
        "TRUELABEL,YPRED",
        "y_test,prediction_label",
        "true_label,label",
    ],
)
def test_truth_and_prediction_by_name(read_input, header):
    result = read_input(f"{header}\na,b\nb,b\n")
    assert (result.truth, result.predicted) == (["a", "b"], ["b", "b"])


@pytest.mark.parametrize(
    "name", ["score", "proba", "y_prob", "Probability", "prediction", "proba_1", "p1", "churn_prob"]
)
def test_a_score_by_name(read_input, name):
    result = read_input(f"label,{name}\n1,0.8\n0,0.3\n")
    assert (result.score, result.predicted, result.names) == ([0.8, 0.3], None, [[name]])
    assert "taken for probabilities" in result.readings_text


@pytest.mark.parametrize(
    "pattern",
    ["{}", "prob_{}", "{}_probability", "P({})", ".pred_{}", "Score {}", "class_probabilities_{}"],
)
def test_class_probabilities_bind_by_name(read_input, pattern):
    header = ",".join(pattern.format(name) for name in ("sea_lion", "Cat", "ant"))
    result = read_input(f"label,{header}\ncat,.1,.7,.2\nant,.3,.2,.5\nsea lion,.6,.3,.1\n")
    assert result.labels == ("ant", "cat", "sea lion")
    assert result.model.class_scores.tolist() == [[0.2, 0.7, 0.1], [0.5, 0.2, 0.3], [0.1, 0.3, 0.6]]
    assert result.predicted == result.truth


def test_classes_that_only_the_scores_or_only_the_truth_know(read_input):
    assert read_input("label,p_a,p_b,p_c\na,.5,.3,.2\nb,.1,.2,.7\n").predicted == ["a", "c"]
    unknown = read_input("label,p_a,p_b\na,.6,.4\nb,.3,.7\nc,.2,.8\n")
    assert unknown.model.class_scores[:, 2].tolist() == [0, 0, 0]


def test_classes_late_in_a_sorted_file_find_their_columns(read_input):
    result = read_input("label,a,b,c\n" + "a,2.5,1,0\n" * 2500 + "b,1,3,0\nc,0,1,4\n")
    assert result.predicted[-3:] == ["a", "b", "c"]


def test_two_probabilities_become_the_score_of_the_positive_class(read_input):
    assert read_input("label,p0,p1\n1,0.2,0.8\n0,0.7,0.3\n").score == [0.8, 0.3]
    text = "label,p_cat,p_dog\ncat,0.8,0.2\ndog,0.3,0.7\n"
    assert read_input(text, positive="cat").score == [0.8, 0.3]
    default_result = read_input(text)
    assert (default_result.positive, default_result.score, default_result.predicted) == (
        None,
        None,
        ["cat", "dog"],
    )


def test_numbered_columns_follow_sorted_classes_or_labels(read_input, get_error_message):
    text = "label,prob_0,prob_1,prob_2\nb,.1,.8,.1\nc,.1,.2,.7\na,.6,.2,.2\n"
    assert read_input(text).predicted == ["b", "c", "a"]
    assert read_input(text, labels="c,b,a").predicted == ["b", "a", "c"]
    assert read_input(
        text.replace("a,.6", "1,.6").replace("b,.", "2,.").replace("c,.", "3,.")
    ).predicted == [
        "2",
        "3",
        "1",
    ]
    contradicted = "label,pred,p0,p1,p2\na,a,.1,.8,.1\nb,b,.1,.2,.7\nc,c,.6,.2,.2\n"
    assert "--labels" in get_error_message(contradicted)


@pytest.mark.parametrize("cell", ["[0.1, 0.7, 0.2]", "[0.1 0.7\n 0.2]", "tensor([0.1, 0.7, 0.2])"])
def test_a_list_in_a_cell(read_input, cell):
    result = read_input(f'label,probs\n0,"{cell}"\n1,\n')
    assert result.model.class_scores[0].tolist() == [0.1, 0.7, 0.2]
    assert result.predicted == ["1", None]


def test_kinds_of_class_scores(read_input):
    def scores(rows, **options):
        model = read_input(
            "label,p_a,p_b,p_c\n" + "".join(f"a,{row}\n" for row in rows), labels="a,b,c", **options
        ).model
        return model.score_kind, model.class_scores

    kind, values = scores(["2,-1,0.5", "900,1000,0"])
    assert kind == "probability"
    np.testing.assert_allclose(values, softmax([[2, -1, 0.5], [900, 1000, 0]], axis=1))
    assert scores(["70.3,20,9.7"])[1].tolist() == [[0.703, 0.2, 0.097]]
    assert scores(["0.9,0.8,0.1"])[0] == "raw"
    assert scores(["0.33,0.33,0.33"])[0] == "probability"
    assert scores(["2,-1,0.5"], score_kind="raw")[1].tolist() == [[2, -1, 0.5]]


def test_kinds_of_a_lone_score(read_input, get_error_message):
    def kind(name, high, **options):
        return read_input(f"label,{name}\n1,{high}\n0,0.2\n", **options).model.score_kind

    assert kind("score", 1.00001) == "probability"
    assert kind("score", 98) == "raw"
    assert kind("logit", 3) == "logit"
    assert kind("score", 0.9, score_kind="logit") == "logit"
    assert read_input("label,score\n1,98\n0,7\n", score_kind="probability").score == [0.98, 0.07]
    assert "--score-kind" in get_error_message("label,score\n1,-2\n", score_kind="probability")


CONFIDENT = "label,pred,score\n1,1,0.7\n0,0,0.9\n1,0,0.6\n0,1,0.8\n"


def test_confidence_becomes_the_probability_of_the_positive_class(read_input):
    assert read_input(CONFIDENT).score == [0.7, 0.1, 0.4, 0.8]
    assert read_input(CONFIDENT, score="score").score == [0.7, 0.1, 0.4, 0.8]
    assert read_input(CONFIDENT, positive="0").score == [0.3, 0.9, 0.6, 0.2]
    assert read_input(CONFIDENT, score_kind="probability").score == [0.7, 0.9, 0.6, 0.8]
    assert "confidence in the predicted class" in read_input(CONFIDENT).readings_text


def test_confidence_stays_where_no_class_is_positive(read_input):
    for rows in ("a,a,0.7\nb,b,0.9\nb,a,0.95\n", "a,a,0.7\nb,c,0.9\nc,c,0.95\n"):
        model = read_input("label,pred,score\n" + rows).model
        assert (model.confidence.tolist(), model.score) == ([0.7, 0.9, 0.95], None)


def test_a_score_named_confidence_may_be_a_probability(read_input):
    assert read_input("label,pred,confidence\n1,1,0.7\n0,0,0.1\n1,0,0.4\n").score == [0.7, 0.1, 0.4]


def test_a_score_that_could_be_either_is_a_question(get_error_message):
    message = get_error_message("label,pred,score\n1,1,0.9\n0,0,0.6\n")
    assert "--confidence score" in message and "--score-kind probability" in message


def test_what_settles_the_positive_class(read_input, get_choices):
    assert read_input("label,prob_dog\ncat,0.2\ndog,0.9\n").positive == "dog"
    assert read_input("label,pred,score\ncat,cat,0.8\ndog,dog,0.1\n").positive == "cat"
    assert get_choices("label,score\ncat,0.2\ndog,0.9\n") == ["--positive dog", "--positive cat"]
    assert get_choices("label,score\n1,0.9\n2,0.2\n") == ["--positive 1", "--positive 2"]


def test_a_score_is_turned_only_by_its_name_or_the_predictions(read_input):
    assert read_input("label,prob_0\n1,0.1\n0,0.7\n").score == [0.9, 0.3]
    assert read_input("label,pred,score\na,a,0.8\nb,b,0.1\n", positive="b").score == [0.2, 0.9]
    assert read_input("label,score\n1,0.1\n0,0.9\n").score == [0.1, 0.9]
    assert read_input(
        "label,score_0,score_1\n1,.1,.2\n0,.3,.4\n", score=["score_0", "score_1"]
    ).score == [0.1, 0.3]


def test_features_and_derived_columns_get_no_role(read_input):
    features = ",".join(map(str, range(300)))
    rows = [f"{i},{i % 3},{i % 2},1,0.5,640.5," + ",".join(["0.5"] * 300) for i in range(6)]
    result = read_input(f",label,pred,correct,accuracy,credit_score,{features}\n" + "\n".join(rows))
    assert result.predicted == ["0", "1"] * 3
    assert (result.model.class_scores, result.model.confidence) == (None, None)
    one_hot = read_input("label,pred,a,b\na,b,1,0\nb,b,0,1\n")
    assert one_hot.model.class_scores is None


def test_several_candidates_are_a_question(read_input, get_error_message, get_choices):
    assert get_choices("actual,y_true,pred\n1,0,1\n") == ["--truth actual", "--truth y_true"]
    assert get_choices("label,score,proba\n1,0.2,0.3\n")[1:] == ["--score score", "--score proba"]
    assert "--score score_a --score score_b" in get_error_message(
        "label,score_a,score_b\n1,0.2,0.3\n"
    )
    assert "--truth outcome_30d" in get_error_message("outcome_30d,score\n1,0.2\n")
    named = read_input("true_idx,true_label,pred_idx,pred_label\n0,cat,1,dog\n1,dog,1,dog\n")
    assert named.predicted == ["dog", "dog"]


def test_named_columns_are_models(read_input, get_error_message):
    text = "label,old,new,s_old,s_new\n1,0,1,0.4,0.9\n0,0,0,0.2,0.1\n"
    assert read_input(text, prediction=["old", "NEW"]).names == [["old", "new"]]
    both = read_input(text, prediction=["old", "new"], score=["s_old", "s_new"]).cases.models[1]
    assert (both.predicted.tolist(), both.score.tolist()) == ([1, 0], [0.9, 0.1])
    assert "pair" in get_error_message(text, prediction=["old", "new"], score="s_old")
    assert "Did you mean 'new'" in get_error_message(text, prediction="neww")


def test_an_inferred_column_that_disagrees_with_a_named_one_is_left_out(read_input):
    text = "label,pred,score,rival,rule\n1,1,.9,.2,0\n0,0,.1,.8,1\n1,1,.7,.9,1\n0,0,.3,.1,0\n"
    assert read_input(text, score="rival").predicted is None
    assert read_input(text, prediction="rule").score is None


def test_models_stacked_in_one_table_are_not_pooled(read_input):
    stacked = read_input("model,label,pred\nrf,1,1\nrf,0,1\nlr,1,0\nlr,0,0\n")
    assert (stacked.names, stacked.predicted) == ([["lr", "rf"]], ["0", "0"])
    cars = read_input("model,label,pred\nka,1,1\nka,0,1\npolo,1,0\n", model_column="none")
    assert (cars.names, cars.rows_read) == ([["pred"]], 3)


def test_measurements_and_ids_are_no_classes(get_error_message):
    def format_table(row):
        return "actual,predicted\n" + "".join(row(i) + "\n" for i in range(60))

    assert "regression" in get_error_message(
        format_table(lambda i: f"{i * 1.37:.2f},{i * 1.41 + 1:.2f}")
    )
    assert "regression" in get_error_message(
        format_table(lambda i: f"{1000 + 7 * i},{1003 + 7 * i}")
    )
    assert "an id" in get_error_message(format_table(lambda i: f"case{i},{i % 2}"))
    assert "--score predicted" in get_error_message(format_table(lambda i: f"{i % 2},{i}"))
    assert "5,000 classes" in get_error_message(
        "y,pred\n" + "".join(f"c{i},c{i}\n" for i in range(5001))
    )


def test_a_thousand_classes_of_one_case_each_are_ordinary(read_input):
    result = read_input("label,pred\n" + "".join(f"{i},{i - i % 2}\n" for i in range(1000)))
    assert result.labels == tuple(map(str, range(1000)))


def test_label_beside_a_confidence_may_be_the_prediction(read_input, get_error_message):
    rows = "".join(f"{i % 2},{i // 2 % 2},0.{60 + i}\n" for i in range(20))
    assert "--truth bought" in get_error_message("bought,Label,Score\n" + rows)
    assert "--truth Class" in get_error_message("Class,Label,Score\n1,1,0.9\n0,0,0.3\n")
    for truth in ("bought", "Class", "target"):
        assert read_input(f"{truth},Label,Score\n" + rows, truth=truth).score[:3] == [
            0.4,
            0.39,
            0.62,
        ]
    assert read_input("bought,Label,Score\n" + rows, truth="Label").score[0] == 0.6


def test_scores_with_no_header_bind_by_position(read_input):
    result = read_input({"p.txt": "0.1 0.7 0.2\n0.1 0.2 0.7\n", "t.txt": "1\n2\n"}, labels="0,1,2")
    assert result.predicted == ["1", "2"]


def test_columns_named_positive_and_negative(read_input, get_error_message):
    assert read_input("label,prob_negative\n1,0.1\n0,0.7\n").score == [0.9, 0.3]
    text = "label,p_pos,p_neg\nill,0.9,0.1\nwell,0.3,0.7\n"
    assert read_input(text, positive="ill").score == [0.9, 0.3]
    assert "--positive ill" in get_error_message(text)


def test_a_row_of_sums_with_no_heading_is_no_class(get_error_message):
    assert "row of totals" in get_error_message("label,pred\n" + "1,1\n0,1\n" * 6 + "6,12\n")
