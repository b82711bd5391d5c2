"""What the name of a column or file says about its role. All the vocabulary is in two tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from fourfold.dataset import get_split_role

type WordKind = Literal[
    "truth", "label", "prediction", "probability", "score", "confidence", "logit", "output",
    "derived", "filler", "id", "person", "percent", "rank",
]  # fmt: skip
type Alias = Literal[
    "truth", "label", "generic_label", "prediction", "score", "no_role", "index", "id", "split",
    "split_flag", "vague_split", "count", "vague_count", "model", "vague_model", "distribution",
    "weight", "repeat",
]  # fmt: skip
type NameRole = Literal["truth", "label", "generic_label", "prediction", "score", "output"]

# Words that may occur anywhere in a name.
_WORDS: frozendict[WordKind, str] = frozendict({
    "truth": "true truth truths actual actuals gt ground groundtruth gold golden obs observed "
    "reference references expected real ytrue ytest",
    "label": "label labels target targets",
    "prediction": "pred preds predict predicted prediction predictions hat yhat ypred guess "
    "estimate oof",
    "probability": "prob probs proba probas probability probabilities softmax sigmoid",
    "score": "score scores scored",
    "confidence": "confidence confidences conf certainty",
    "logit": "logit logits logodds logprob logprobs",
    "output": "output outputs response answer",
    # Facts about a prediction, which are neither it nor the truth.
    "derived": "correct incorrect right wrong error match matches ok hit accuracy acc second 2nd "
    "time date rank count loss entropy threshold",
    # Words that name no subject: true_label, predicted_class_id, y_score.
    "filler": "y label labels class classes target targets value values category outcome id ids "
    "idx index name model test val output max top 1st tag tags standard result all answer "
    "numeric num int str text encoded code raw",
    "id": "id uid uuid guid key filename filepath fname file path image img accession mrn",
    "person": "patient user customer subject person member client account student employee "
    "participant mrn ssn email",
    "percent": "percent percentage pct",
    "rank": "top rank",
})  # fmt: skip

# Whole names, without case, spaces or punctuation.
_ALIASES: frozendict[Alias, str] = frozendict({
    "truth": "correctlabel correctclass correctanswer ytest",
    "label": "target targets label labels labelid labelids yval yvalid targetlabel targetclass "
    "alllabels alltargets testlabels vallabels",
    "generic_label": "y class outcome classlabel answer",
    "prediction": "scoredlabels scoredlabel scoredclass modeloutput modelanswer top1 top1label "
    "top1class",
    "score": "p phat decisionfunction logodds predictedrisk rawprediction",
    "no_role": "obsid referenceid obsindex predictionid targetid truepositive truepositives "
    "truenegative truenegatives pvalue pval padj",
    "index": "column1 unnamed unnamed0 unnamed1 index idx row rowid rowname rownames indexlevel0 "
    "level0",
    "id": "rowids rowindex imagename imgname",
    "split": "split splits datasplit datasetsplit splitname splittype traintestsplit",
    "split_flag": "istrain istest",
    "vague_split": "set subset dataset partition phase stage fold mode environment env",
    "count": "n count counts cnt freq frequency countstar cases rows samples records ncases nrows "
    "nsamples nrecords numcases numrows numsamples numrecords numberofcases numberofrows "
    "numberofsamples numberofrecords casecount rowcount samplecount recordcount",
    # pandas heads group sizes with 'size' or 0 and Polars with 'len', but so are features.
    "vague_count": "num number total size 0 len",
    "model": "model modelname modelid classifier algorithm config epoch",
    "vague_model": "method approach estimator learner system checkpoint run mtry",
    "distribution": "distribution",
    "repeat": "repeat repeats repetition cvrepeat seed randomseed randomstate",
    # A bare 'weight' or 'wt' is usually a feature.
    "weight": "weights sampleweight sampleweights caseweight caseweights samplingweight "
    "samplingweights surveyweight surveyweights designweight instanceweight rowweight obsweight "
    "observationweight importanceweight inverseprobabilityweight samplewt sampwt pweight ipw",
})  # fmt: skip

SCORE_KINDS: frozenset[WordKind] = frozenset({"probability", "score", "confidence", "logit"})
_ROLE_KINDS: frozenset[WordKind] = SCORE_KINDS | {"truth", "label", "prediction", "filler"}
_KINDS_BY_WORD = frozendict({
    word: frozenset(kind for kind, words in _WORDS.items() if word in words.split())
    for word in " ".join(_WORDS.values()).split()
})  # fmt: skip
_ALIAS_BY_SLUG = frozendict(
    {slug: alias for alias, slugs in _ALIASES.items() for slug in slugs.split()}
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\d_]+")
_TOP_ONE = re.compile(r"top.?1(?![0-9])", re.I)
_BOUNDARY = re.compile(r"(?:_{1,2}|[. :(\[=/-]) *|(?<=[a-zA-Z])(?=[0-9])|(?<=[a-z])(?=[A-Z])")
_SIDES = frozendict({"pos": True, "positive": True, "neg": False, "negative": False})


@dataclass(frozen=True)
class ParsedName:
    """What a column name says. `subject` is the rest of it: "churn" for Actual Churn."""

    role: NameRole | None
    alias: Alias | None
    kinds: frozenset[WordKind]
    subject: str

    @property
    def is_truth(self) -> bool:
        """Whether the name alone, with no subject, is a conventional name of the truth."""
        return self.role in ("truth", "label", "generic_label") and not self.subject

    @property
    def is_prediction(self) -> bool:
        return self.role == "prediction" and not self.subject

    @property
    def is_score(self) -> bool:
        return self.role == "score" and not self.subject


def split_words(name: str) -> list[str]:
    """Return the lower-case words of `name`, split at punctuation, capitals and digits."""
    return [word.casefold() for word in _WORD.findall(name)]


def slugify_name(name: str) -> str:
    """Return `name` without letter case, spaces or punctuation."""
    return "".join(split_words(name))


def _split_compound(word: str) -> list[str]:
    """Return `word` as two known words if it is written solid, such as "truelabel"."""
    for index in range(1, min(len(word), 16)) if word not in _KINDS_BY_WORD else ():
        halves = [word[:index], word[index:]]
        if all(_KINDS_BY_WORD.get(half, frozenset()) & _ROLE_KINDS for half in halves):
            return halves
    return [word]


@lru_cache(maxsize=1 << 16)
def parse_name(name: str) -> ParsedName:
    """Return the role, alias, word kinds and subject of the column name `name`."""
    alias = _ALIAS_BY_SLUG.get(slugify_name(name))
    words = [p for word in split_words(_TOP_ONE.sub("top", name)) for p in _split_compound(word)]
    if words[:1] == ["p"] or words[:2] == ["oof", "p"]:
        words[words.index("p")] = "prob"
    kinds = frozenset(kind for word in words for kind in _KINDS_BY_WORD.get(word, ()))
    subject = "".join(w for w in words if not _KINDS_BY_WORD.get(w, frozenset()) & _ROLE_KINDS)
    role: NameRole | None = None
    if alias in ("truth", "label", "generic_label", "prediction", "score"):
        role, subject = alias, ""
    elif alias in ("no_role", "weight") or "derived" in kinds:
        pass
    elif kinds & SCORE_KINDS:
        # true_class_probability was looked up by the truth, but prob_real scores a class.
        role = None if "truth" in kinds and "real" not in words else "score"
        subject = "" if subject in ("pos", "positive") else subject
    elif "prediction" in kinds:
        role = None if "truth" in kinds else "prediction"
    elif "truth" in kinds:
        role = "truth"
    elif "label" in kinds:
        role = "label" if subject else "generic_label"
    elif "output" in kinds:
        role = "output"
    return ParsedName(role, alias, kinds, subject)


def is_index_name(name: str) -> bool:
    """Return whether `name` heads row numbers that a library wrote."""
    return parse_name(name).alias == "index"


def is_id_name(name: str) -> bool:
    """Return whether `name` heads ids, such as patient_id, and not classes, such as label_id."""
    parsed, last_word = parse_name(name), "".join(split_words(name)[-1:])
    is_id = any("id" in _KINDS_BY_WORD.get(word, ()) for word in (last_word, slugify_name(name)))
    return (is_id or parsed.alias == "id") and not (parsed.is_truth or parsed.is_prediction)


def is_person_name(name: str) -> bool:
    """Return whether `name` heads the ids of people, such as patient_id or user."""
    is_single_word = len(split_words(name)) == 1 and slugify_name(name) not in ("subject", "client")
    return "person" in parse_name(name).kinds and (is_id_name(name) or is_single_word)


def is_percent_name(name: str) -> bool:
    return "%" in name or "percent" in parse_name(name).kinds


def is_known_heading(name: str) -> bool:
    """Return whether `name` is a conventional heading in a file of predictions."""
    parsed = parse_name(name)
    return parsed.is_truth or parsed.is_prediction or parsed.is_score or is_id_name(name)


def is_split_name(value: str) -> bool:
    """Return whether `value` is a conventional name of a data split, such as "val"."""
    return get_split_role(value) is not None


def extract_split_name(stem: str) -> tuple[str, str] | None:
    """Return the split in a file's `stem` and the rest of it: ("val", "lr") for lr_val."""
    for word in reversed(list(_WORD.finditer(stem))):
        if is_split_name(word[0]):
            before, after = stem[: word.start()].rstrip("_-. /"), stem[word.end() :]
            return word[0], (before + after).strip("_-. /")
    return None


def iter_affixes(name: str) -> Iterator[tuple[str, str]]:
    """Yield each split of `name` into a pattern and a variable part: ("prob_*", "cat")."""
    for boundary in _BOUNDARY.finditer(name):
        before, after = name[: boundary.start()], name[boundary.end() :]
        if before and after:
            prefix = name[: boundary.end()]
            is_bracketed = after[-1] in ")]" and any(bracket in prefix for bracket in "([")
            yield f"{prefix}*", after[:-1] if is_bracketed else after
            yield f"*{name[boundary.start() :]}", before


@lru_cache(maxsize=1 << 16)
def get_class_patterns(name: str) -> frozendict[str, str]:
    """Return the variable part of `name` under "*" and under each pattern of a class score."""
    patterns = {"*": name}
    if not re.search("true(class|label)", slugify_name(name)):  # the actual class, not True
        for pattern, variable_part in iter_affixes(name):
            is_short = slugify_name(pattern) in ("pr", "py", "pclass", "class")
            if is_short or parse_name(pattern).kinds & (SCORE_KINDS | {"prediction"}):
                patterns[pattern] = variable_part
    return frozendict(patterns)


def get_named_side(name: str) -> bool | None:
    """Return True for a name such as prob_pos, False for prob_neg, and otherwise None."""
    parts = (p.casefold() for pattern, p in get_class_patterns(name).items() if pattern != "*")
    return next((_SIDES[part] for part in parts if part in _SIDES), None)
