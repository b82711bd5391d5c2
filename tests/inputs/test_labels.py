import pytest

from fourfold.inputs.class_names import find_label


def format_table(truth, predicted):
    return "label,pred\n" + "".join(f"{a},{b}\n" for a, b in zip(truth, predicted, strict=True))


@pytest.mark.parametrize(
    ("truth", "predicted", "labels", "positive"),
    [
        (["1.0", "0.0"], ["1", "0"], ("0", "1"), "1"),
        (["True", "False"], ["1", "0.0"], ("False", "True"), "True"),
        (["+1", "-1"], ["1", "-1.0"], ("-1", "1"), "1"),
        (["Yes", "No"], ["1", "0"], ("No", "Yes"), "Yes"),
        (["positive", "negative"], ["POSITIVE", "NEGATIVE"], ("negative", "positive"), "positive"),
        (["YES"], ["yes"], ("NO", "YES"), "YES"),
        (["False"], ["0"], ("False", "True"), "True"),
        (["Spam", "Ham"], [" spam", "HAM "], ("Ham", "Spam"), None),
        (["caf\u00e9", "b"], ["cafe\u0301", "b"], ("b", "caf\u00e9"), None),
        (["01", "1", "1.10", "1.1"],) * 2 + (("01", "1", "1.1", "1.10"), None),
        (["10", "2", "-3"],) * 2 + (("-3", "2", "10"), None),
        (["c10", "c2", "B"],) * 2 + (("B", "c2", "c10"), None),
        (["None", "mild"],) * 2 + (("mild", "None"), None),
        (["0", "2", "1"], ["LABEL_0", "LABEL_2", "LABEL_1"], ("0", "1", "2"), None),
    ],
)
def test_spellings_of_one_class(read_input, truth, predicted, labels, positive):
    result = read_input(format_table(truth, predicted))
    assert (result.labels, result.positive) == (labels, positive)
    assert result.predicted == result.truth


def test_missing_values_are_counted(read_input):
    result = read_input("label,pred,score\n1,1,0.9\n,1,0.8\nNA,0,0.1\n0,NaN,0.2\n0,0,\n0,0,0.3\n")
    assert result.rows == (6, 2, 2)
    assert result.predicted == ["1", None, None, "0"]
    assert result.score == [0.9, None, None, 0.3]


def test_na_among_words_is_a_question_with_two_answers(read_input, get_error_message):
    text = format_table(["EU", "NA", "AS"], ["EU", "NA", "NA"])
    message = get_error_message(text)
    assert "--missing NA" in message and "--labels AS,EU,NA" in message
    assert read_input(text, missing="NA").rows == (3, 1, 1)
    assert read_input(text, labels="AS,EU,NA").predicted == ["EU", "NA", "NA"]


def test_two_cases_in_one_column_are_a_question_with_two_answers(read_input, get_error_message):
    text = format_table(["A", "a", "b"], ["a", "a", "b"])
    assert "--letter-case" in get_error_message(text)
    assert read_input(text, letter_case="ignore").truth == ["A", "A", "b"]
    assert read_input(text, letter_case="keep").truth == ["A", "a", "b"]
    assert read_input(text, labels="a,b").truth == ["a", "a", "b"]


def test_labels_give_the_order_and_must_be_complete(read_input, get_error_message):
    text = format_table("ac", "ac")
    assert read_input(text, labels="c,b,a").labels == ("c", "b", "a")
    assert "'c', which --labels does not list" in get_error_message(text, labels="a,b")


@pytest.mark.parametrize(
    ("truth", "predicted", "labels"),
    [(["dog", "cat"], "01", "dog,cat"), ("123", "012", "1,2,3")],
)
def test_predictions_that_number_the_classes(
    read_input, get_error_message, truth, predicted, labels
):
    assert "--labels" in get_error_message(format_table(truth, predicted))
    assert read_input(format_table(truth, predicted), labels=labels).predicted == list(truth)


def test_minus_one_beside_zero_is_a_question(get_error_message):
    assert "--labels=-1,0,1" in get_error_message(format_table(["0", "1"], ["1", "-1"]))


def test_the_positive_class_must_be_one_of_two(read_input, get_error_message):
    assert read_input(format_table(["True", "False"], "10"), positive="0").positive == "False"
    assert read_input(format_table("aa", "aa"), positive="b").labels == ("a", "b")
    assert "'ham' and 'junk'" in get_error_message(
        format_table(["ham", "junk"], ["ham"] * 2), positive="spam"
    )
    assert "two classes" in get_error_message(format_table("abc", "abc"), positive="a")
    assert "--labels" in get_error_message(format_table("aa", "aa"))


def test_a_user_may_spell_a_label_loosely():
    assert find_label("1.0", ["False", "True"]) == 1
    assert find_label(" Sea Lion", ["cat", "sea lion"]) == 1
    assert find_label("a", ["A", "a"]) == 1
    assert find_label("1", ["01", "-1"]) is None


@pytest.mark.parametrize("mark", ["?", ".", "-100"])
def test_a_mark_for_no_value_among_numbers_is_a_question(read_input, get_error_message, mark):
    text = format_table(["0", "1", mark], "011")
    assert "--missing" in get_error_message(text)
    assert read_input(text, missing=mark).rows == (3, 1, 0)
    assert mark in read_input(text, labels=["0", "1", mark]).labels


def test_a_full_stop_in_the_truth_makes_no_class(read_input):
    assert read_input(format_table(["a", "a.", "b"], "abc")).truth == ["a", "a", "b"]
