import pytest

from fourfold import FourfoldError, evaluate

COUNTS = "tp=9,fn=1,fp=0,tn=10"
SITES = {
    "label": [1, 1, 0, 1, 1, 0],
    "new": [0.9, 0.8, 0.1, 0.9, 0.2, 0.1],
    "old": [0.1, 0.1, 0.1, 0.9, 0.2, 0.7],
    "site": ["North"] * 3 + ["South"] * 3,
}


def get_gate_results(*arguments, **options):
    return [gate.passed for gate in evaluate(*arguments, **options).gates]


@pytest.mark.parametrize(
    ("rule", "passed"),
    [
        ("recall>=0.9", True),
        ("recall>0.9", False),
        (" Sensitivity ≥ 90% ", True),
        ("recall.low>=0.8", False),
        ("recall.high<1", True),
        ("fnr<=0.1", True),
        ("precision[negative]>=0.95", False),
        ("lr_plus>=1", False),
    ],
)
def test_rule_syntax_and_comparison(rule, passed):
    assert get_gate_results(counts=COUNTS, require=rule) == [passed]


def test_a_gate_names_a_model_a_group_or_every_group():
    def check_rule(rule):
        return get_gate_results(
            SITES, score=["new", "old"], by="site", min_group_size=1, require=rule
        )

    assert check_rule("recall>=0.7") + check_rule("old:recall>=0.7") == [True, False]
    assert check_rule("recall[site=north]>=0.7") == [True]
    assert check_rule("recall[site=*]>=0.7") == [True, False]


def test_a_gate_on_a_pooled_group_names_the_option_that_pooled_it():
    with pytest.raises(FourfoldError, match=r"(?s)too few to be named.*min_group_size"):
        get_gate_results(SITES, score="new", by="site", require="recall[site=north]>=0.7")


def test_a_gate_on_every_class_or_a_name_with_operators():
    truth, predicted = [">50K", "<=50K", "x", "x"], [">50K", "<=50K", "x", ">50K"]
    assert sorted(get_gate_results(truth, predicted, require="recall[*]>=0.9")) == [
        False,
        True,
        True,
    ]
    assert get_gate_results(truth, predicted, require="recall[<=50K]>=0.9") == [True]


def test_a_threshold_tuned_on_the_judged_rows_passes_only_threshold_free_gates():
    rules = ["recall>=0.5", "roc_auc>=0.5"]
    assert get_gate_results([1, 1, 0], scores=[0.9, 0.3, 0.1], target="youden", require=rules) == [
        False,
        True,
    ]


def test_unanswered_rows_require_a_coverage_gate():
    data = {"label": [1, 1, 0], "score": [0.9, None, 0.1]}
    assert get_gate_results(data, require="recall>=0.9") == [False]
    assert get_gate_results(data, require=["recall>=0.9", "coverage>=0.6"]) == [True, True]


def test_against_a_baseline(tmp_path):
    baseline = evaluate(counts=COUNTS).save(tmp_path / "report.json")
    rules = ["recall>=baseline-0.1", "recall>=baseline-0.05", "recall[negative]>=baseline"]
    assert get_gate_results(counts="tp=8,fn=2,fp=0,tn=10", baseline=baseline, require=rules) == [
        True,
        False,
        True,
    ]


def test_a_baseline_of_another_positive_class_is_rejected(tmp_path):
    baseline = evaluate(list("ab"), list("ab"), positive="a").save(tmp_path / "report.json")
    with pytest.raises(FourfoldError, match="positive class 'a'"):
        evaluate(list("ab"), list("ab"), positive="b", baseline=baseline)


@pytest.mark.parametrize(
    ("rule", "expected_message"),
    [
        ("recall", "redirect"),
        ("recal>=0.8", "Did you mean 'recall'"),
        ("recall>=80", "0.8 or 80%"),
        ("recall>=0,8", "decimal point"),
        ("roc_auc>=0.8", "has no ROC AUC"),
        ("B:recall>=0.8", "no model 'B'"),
        ("recall[site=*]>=0.8", "by='site'"),
        ("recall>=baseline", "baseline='report.json'"),
    ],
)
def test_an_invalid_rule_is_rejected(rule, expected_message):
    with pytest.raises(FourfoldError) as error:
        evaluate(counts=COUNTS, require=rule)
    assert expected_message in str(error.value)
