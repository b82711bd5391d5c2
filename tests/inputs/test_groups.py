"""Splits, groups, counts, clusters and ids."""

import pytest

from fourfold.dataset import NO_GROUP, IdOverlap


def test_a_plain_split_column_is_never_pooled(read_input):
    result = read_input("Split,label,pred\ntrain,1,1\n Test,0,1\ntest,0,0\n")
    assert result.splits == ["train", "test", "test"]
    assert read_input("set,label,pred\nA,1,1\nB,0,1\n").cases.split is None


def test_groups_are_tidy_ordered_and_crossed(read_input):
    text = "label,pred,site,age\n1,1,caf\u00e9,10\n0,1, cafe\u0301,9.0\n0,0,,9\n1,0,NA,NaN\n"
    site, age, both = read_input(text, by=["Site", "age", "site,age"]).cases.breakdowns
    assert site.levels == (("caf\u00e9",), ("NA",), (NO_GROUP,))
    assert (age.levels, age.codes.tolist()) == ((("9",), ("10",), (NO_GROUP,)), [1, 0, 0, 2])
    assert both.columns == ("site", "age")
    assert both.levels[both.codes[2]] == (NO_GROUP, "9")


def test_a_group_seen_only_without_truth_is_no_level(read_input):
    assert read_input("label,pred,g\n1,1,a\n,1,b\n", by="g").cases.breakdowns[0].levels == (("a",),)


def test_an_id_is_no_group(get_error_message):
    message = get_error_message(
        "label,pred,name\n" + "".join(f"1,1,p{i}\n" for i in range(30)), by="name"
    )
    assert "--cluster name" in message and "p1" not in message
    many = "label,pred,zip\n" + "".join(f"1,1,{i % 1001}\n" for i in range(5000))
    assert "limit is 1,000" in get_error_message(many, by="zip")


def test_rows_with_a_count(read_input):
    text = 'label,pred,n\n1,1,"1,500"\n1,0,5.0\n0,1,0\n0,,2\n,0,3\n'
    for result in (read_input(text, count="n"), read_input(text)):
        assert result.case_counts == {("1", "1"): 1500, ("1", "0"): 5, ("0", None): 2}
        assert result.rows == (1510, 3, 2)


@pytest.mark.parametrize("count", ["-1", "0.5", "", "many", "1.000", "inf"])
def test_a_count_is_a_whole_number(get_error_message, count):
    message = get_error_message(f"label,pred,n\n1,1,4\n0,0,{count}\n", count="n")
    assert "line 3" in message and "not a count" in message


def test_repeated_and_shared_ids_are_counted_but_not_kept(read_input):
    rows = ["a,x,train", "a,x,train", "b,y,train", "b,z,test", "c,x,test", ",w,test", ",w,test"]
    result = read_input(
        "id,ward,split,label,pred\n" + "".join(f"{r},1,1\n" for r in rows), cluster="ward"
    )
    assert result.cases.ids == (IdOverlap("id", 1, 1), IdOverlap("ward", 0, 1))
    cluster = result.cases.cluster.tolist()
    assert sorted(set(cluster)) == [0, 1, 2, 3]
    assert cluster[0] == cluster[1] == cluster[4]


def test_a_row_needs_its_cluster(get_error_message):
    assert "cluster is unknown" in get_error_message("label,pred,u\n1,1,a\n0,0,\n", cluster="u")


def test_groups_in_two_letter_cases_are_a_question(read_input, get_error_message):
    text = "label,pred,g\n1,1,North\n0,0,NORTH\n"
    assert "--letter-case" in get_error_message(text, by="g")
    assert read_input(text, by="g", letter_case="ignore").cases.breakdowns[0].levels == (
        ("North",),
    )


def test_grouping_by_a_column_leaves_it_its_role(read_input):
    result = read_input("label,pred,score\n1,1,0.3\n0,0,0.1\n", by=["label", "pred"])
    assert (result.truth, result.predicted) == (["1", "0"], ["1", "0"])


def test_a_column_that_only_looks_like_splits_can_be_pooled(read_input, get_choices):
    table = "env,label,pred\ndev,1,1\ntest,0,1\ntest,0,0\n"
    assert get_choices(table) == ["--split env", "--split none"]
    assert read_input(table, by="env").cases.split is None
    assert read_input(table, split="none", by="env").cases.split is None
