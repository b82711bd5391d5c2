import numpy as np
import pytest

TRUTH = [{"cat", "dog"}, {"cat"}, set()]
PREDICTED = [{"dog"}, {"cat"}, {"cat"}]


@pytest.mark.parametrize(
    "files",
    [
        "true_cat,true_dog,pred_dog,pred_cat\n1,1,1,0\n1,0,0,1\n0,0,0,1\n",
        "cat_true,dog_true,cat_pred,dog_pred\nTrue,True,0,1\nTrue,False,1,0\nFalse,False,1,0\n",
        "cat,dog,pred_cat,pred_dog\n1,1,0,1\n1,0,1,0\n0,0,1,0\n",
        {"p.csv": ",dog,cat\n0,1,0\n1,0,1\n2,0,1\n", "t.csv": "cat,dog\n1,1\n1,0\n0,0\n"},
        {
            "p.csv": "id,cat,dog\nc,1,0\nb,1,0\na,0,1\n",
            "t.csv": "id,cat,dog\na,1,1\nb,1,0\nc,0,0\n",
        },
        "labels,pred\ncat|dog,dog\ncat,cat\n,cat\n",
        'labels,pred\n"dog, cat",dog\ncat,cat\n,cat\n',
        "labels,pred\n\"['cat', 'dog']\",['dog']\n['cat'],['cat']\n[],['cat']\n",
        {
            "p.jsonl": '{"labels": ["cat", "dog"], "pred": ["dog"]}\n'
            '{"labels": ["cat"], "pred": ["cat"]}\n{"labels": [], "pred": ["cat"]}\n'
        },
    ],
)
def test_layouts(read_input, files):
    result = read_input(files)
    assert (result.task, result.labels) == ("multilabel", ("cat", "dog"))
    assert (result.truth, result.predicted) == (TRUTH, PREDICTED)


def test_rows_with_no_label_on_either_side_are_cases(read_input):
    assert read_input("labels,pred\na|b,a\n,\nb,b\n").truth == [{"a", "b"}, set(), {"b"}]


@pytest.mark.parametrize(
    "files",
    [
        "true_a,true_b,prob_b,prob_a\n1,1,0.8,0.6\n1,0,0.1,0.7\n0,1,0.9,0.2\n",
        "labels,prob_b,prob_a\na|b,0.8,0.6\na,0.1,0.7\nb,0.9,0.2\n",
        {"p.csv": "b,a\n0.8,0.6\n0.1,0.7\n0.9,0.2\n", "t.csv": "a,b\n1,1\n1,0\n0,1\n"},
        {
            "p.npy": np.array([[0.6, 0.8], [0.7, 0.1], [0.2, 0.9]]),
            "t.npy": np.array([[1, 1], [1, 0], [0, 1]]),
        },
    ],
)
def test_scores_for_each_label(read_input, files):
    model = read_input(files).model
    assert model.class_scores.tolist() == [[0.6, 0.8], [0.7, 0.1], [0.2, 0.9]]
    assert (model.predicted, model.score_kind) == (None, "probability")


def test_a_row_with_a_gap_is_missing_whole(read_input):
    result = read_input("true_a,true_b,pred_a,pred_b\n1,1,1,\n,0,1,1\n0,0,0,1\n")
    assert (result.predicted, result.rows) == ([None, {"b"}], (3, 1, 1))


def test_one_hot_rows_are_exclusive_classes(read_input):
    result = read_input({"p.csv": "c,a,b\n.5,.3,.2\n.2,.4,.4\n", "t.csv": "a,b,c\n0,0,1\n0,1,0\n"})
    assert (result.task, result.truth, result.predicted) == ("multiclass", ["c", "b"], ["c", "a"])


def test_separators_inside_names_do_not_make_lists(read_input):
    fish = 'label,pred\n"tench, Tinca tinca",cat\ncat,cat\n"[0, 5)",cat\n'
    assert read_input(fish).task == "multiclass"
    spaced = "label,pred\nhaze water,haze\nwater,water\n"
    assert read_input(spaced).task == "multiclass"
    assert read_input(spaced, label_separator=" ").truth == [{"haze", "water"}, {"water"}]
    assert read_input("label,pred\na|b,a\nb,b\n", label_separator="none").labels == (
        "a",
        "a|b",
        "b",
    )


def test_indicators_must_match_and_be_0_or_1(get_error_message):
    assert "each of the 2 labels" in get_error_message(
        {"p.csv": "a,z\n1,1\n", "t.csv": "a,b\n1,1\n"}, prediction="a,z"
    )
    message = get_error_message(
        "a,b,p_a,p_b\n1,0,1,1\n2,1,0,0\n", truth="a,b", prediction="p_a,p_b"
    )
    assert "line 3" in message and "0 or 1" in message


def test_a_column_among_several_cannot_hold_lists(get_error_message):
    assert "one number a row" in get_error_message(
        'true_a,true_b,prob_a,prob_b\n0,0,"[0.5, 0.5]",0.2\n'
    )


def test_spaces_that_may_part_labels_are_a_question(read_input, get_error_message):
    def format_table(*values):
        return "label,pred\n" + "".join(f"{value},{value}\n" for value in values)

    assert "--label-separator ' '" in get_error_message(
        format_table("a", "b", "c", "a b", "a c", "a b c")
    )
    assert (
        read_input(format_table("good", "bad", "very good", "very bad", "quite bad")).task
        == "multiclass"
    )


def test_numbers_with_commas_between_them_are_labels(read_input):
    result = read_input('labels,pred\n"0,1,2","0,2"\n1,"0,1,2"\n0,0\n2,1\n2,2\n')
    assert result.predicted[:3] == [{"0", "2"}, {"0", "1", "2"}, {"0"}]


def test_sequences_are_not_sets_of_labels(get_error_message):
    assert "sequences" in get_error_message("labels,pred\n[0 0 2],[0 2 2]\n[1 1 0 3],[1 1 0 0]\n")


def test_labels_whose_names_share_a_prefix(read_input):
    result = read_input({"p.csv": "tag_b,tag_a\n1,1\n1,0\n", "t.csv": "tag_a,tag_b\n1,1\n0,0\n"})
    assert result.predicted == [{"tag_a", "tag_b"}, {"tag_b"}]


def test_cases_on_one_line_are_not_labels(get_error_message):
    assert "line of its own" in get_error_message(
        {"p.txt": "0,1," * 15 + "1", "t.txt": "1,1," * 15 + "1"}
    )
