"""Decides which choice questions are shuffled, and in which order their options are shown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

from fourfold.course.model import (
    ChoiceQuestion,
    Exercise,
    MatchingQuestion,
    Text,
    TextQuestion,
    Variant,
)
from fourfold.diagnostics import Diagnostic

# For each position, the index of the option in the source. Empty for a question without options.
type ChoiceOrder = tuple[int, ...]

_OptionQuestion = ChoiceQuestion | MatchingQuestion

# Options that are all words of one scale have a conventional order.
_SCALES = tuple(
    frozenset(words.casefold().split(","))
    for words in (
        "yes,no,maybe,true,false,it depends,cannot tell,ja,nein,nee,wahr,falsch,richtig,oui,non,"
        "vrai,faux,sí,sì,verdadero,vero,falso,sim,não,verdadeiro,waar,onwaar,да,нет,是,否,"
        "vielleicht,kommt darauf an,nicht entscheidbar,si,cierto,quizás,tal vez,depende,"
        "no se puede saber,peut-être,cela dépend,ça dépend,on ne peut pas savoir",
        "low,lower,lowest,medium,middle,moderate,high,higher,highest,small,smaller,large,larger,"
        "less,fewer,more,worse,better,equal,same,the same,unchanged,stays the same",
        "increases,rises,goes up,decreases,falls,goes down,stays the same,does not change",
        "never,rarely,sometimes,often,usually,always",
        "strongly agree,agree,neutral,disagree,strongly disagree",
        "niedrig,niedriger,gering,geringer,mittel,mäßig,hoch,höher,klein,kleiner,groß,größer,"
        "weniger,mehr,schlechter,besser,gleich,unverändert,steigt,nimmt zu,sinkt,fällt,nimmt ab,"
        "bleibt gleich,ändert sich nicht",
        "nie,selten,manchmal,oft,meistens,immer",
        "stimme voll zu,stimme zu,neutral,stimme nicht zu,stimme gar nicht zu",
        "bajo,baja,medio,media,moderado,moderada,alto,alta,menor,mayor,menos,más,peor,mejor,igual,"
        "aumenta,sube,disminuye,baja,no cambia,se mantiene,se mantiene igual",
        "nunca,rara vez,a veces,a menudo,casi siempre,siempre",
        "totalmente de acuerdo,de acuerdo,neutral,en desacuerdo,totalmente en desacuerdo",
        "faible,plus faible,bas,moyen,moyenne,modéré,élevé,élevée,plus élevé,plus élevée,"
        "plus petit,plus grand,moins,plus,pire,meilleur,égal,égale,identique,inchangé,augmente,"
        "diminue,baisse,ne change pas,reste identique,reste le même",
        "jamais,rarement,parfois,souvent,toujours",
        "tout à fait d’accord,d’accord,neutre,pas d’accord,pas du tout d’accord",
    )
)
_LABELS = (tuple("abcdefgh"), tuple("123456789"), ("i", "ii", "iii", "iv", "v", "vi"))
_LABELLED = re.compile(r"(.*?)((?<![^\W\d])(?:[a-h]|[iv]{1,3})|\d)")
_NUMBER = re.compile(r"\$?(-?\d+(?:\.\d+)?)\s?\\?%?\$?")
_CATCH_ALL = re.compile(
    r"(?:all|none|both|neither)(?: of (?:the above|these|them))?"
    r"|(?:alle|beide|keine[rs]?|nichts)(?: davon| von beiden| (?:der )?(?:oben )?genannten)?"
    r"|weder noch|(?:tod[ao]s|amb[ao]s|ningun[ao])(?: (?:de )?l[ao]s (?:anteriores|dos))?"
    r"|les deux|ni l’une? ni l’autre|(?:tous|toutes|aucune?)(?: des deux| (?:de )?ces réponses)?"
)
_PRONOUN = re.compile(r"^(?:it|er|sie|es|il|elle) (?!depends)")
_OTHER_OPTIONS = re.compile(
    r"(?i:both |neither |only |either |nur |weder |sowohl |s[oó]lo |seulement |ni )?\(?[A-H]\)?"
    r"(?:(?:,| (?:and|or|nor|und|oder|noch|als auch|y|o|et|ou|ni)) \(?[A-H]\)?)+(?: only)?\.?"
    r"|.*\b(?:the above|oben genannten|l[ao]s anteriores|ci-dessus)\b.*"
)
_POSITION_REFERENCE = re.compile(
    r"\b(?i:option|choice|answer|antwort|réponse|opción|respuesta|choix)s?(?: is| ist| es| est|:)?"
    r" [*_]*(?:\([A-Ha-h]\)|[A-H]\b)"
    r"|(?:^|[.!?] )[*_(]*[A-H][*_)]* (?:is (?:correct|right|wrong|incorrect)"
    r"|ist (?:richtig|korrekt|falsch)|es (?:in)?correct[ao]|est (?:(?:in)?correcte?|faux|fausse))\b"
    r"|\b(?i:(?:first|second|third|fourth|fifth|last) (?:option|choice))\b"
    r"|\b(?i:(?:erste|zweite|dritte|vierte|letzte)n? (?:option|antwort)"
    r"|(?:primera|segunda|tercera|cuarta|última) opción"
    r"|(?:première|deuxième|troisième|quatrième|dernière) option)\b",
    re.MULTILINE,
)


def draw_choice_orders(exercise: Exercise, seed: str | None) -> tuple[ChoiceOrder, ...]:
    """Return an order for each question of `exercise`. A `seed` of None keeps the source order."""
    orders: list[ChoiceOrder] = []
    for index, question in enumerate(exercise.variants[0].questions):
        if not isinstance(question, _OptionQuestion):
            orders.append(())
            continue
        order = list(range(len(question.options)))
        if seed is not None and _is_shuffled(exercise, index, question):
            movable_count = _count_movable(_normalize_options(question))
            random = Random(f"choices {exercise.id} {index} {seed}")
            order[:movable_count] = random.sample(order[:movable_count], movable_count)
        orders.append(tuple(order))
    return tuple(orders)


def reorder_choices(variant: Variant, orders: Sequence[ChoiceOrder]) -> Variant:
    """Return `variant` with each question's options, and so their keys and feedback, in `orders`.

    A question that its order does not fit, because the source has changed, is left as it is.
    """
    questions = list(variant.questions)
    for index, (question, order) in enumerate(zip(variant.questions, orders, strict=False)):
        if not isinstance(question, _OptionQuestion):
            continue
        if sorted(order) == [*range(len(question.options))]:
            questions[index] = _reorder_options(question, order)
    return replace(variant, questions=tuple(questions))


def _reorder_options(question: _OptionQuestion, order: ChoiceOrder) -> _OptionQuestion:
    if isinstance(question, ChoiceQuestion):
        return replace(question, options=tuple(question.options[index] for index in order))
    items = (replace(item, option_index=order.index(item.option_index)) for item in question.items)
    options = tuple(question.options[index] for index in order)
    return replace(question, items=tuple(items), options=options)


def check_position_references(
    page_path: str, exercise: Exercise, printed_orders: Sequence[ChoiceOrder] | None = None
) -> Iterator[Diagnostic]:
    """Yield a diagnostic if the text of `exercise` names an option by its letter or position.

    Before a draw it is a warning that the options cannot be shuffled. With the `printed_orders` of
    an existing form, it is an error if they moved the options.
    """
    if not (reference := _find_position_reference(exercise)):
        return
    cause = f"'{exercise.title}' names a choice by its position ('{reference}')"
    moved = {i for i, order in enumerate(printed_orders or ()) if list(order) != sorted(order)}
    for index, question in enumerate(exercise.variants[0].questions):
        if not isinstance(question, _OptionQuestion) or question.shuffle:
            continue
        if index in moved:
            message = f"{cause}, but the printed forms shuffled it.\nName the choice by its text."
            yield Diagnostic(page_path, exercise.line, message)
        elif (
            printed_orders is None and question.shuffle is None and not _is_ordered(exercise, index)
        ):
            fix = "Name the choice by its text, or give the question 'shuffle: false'."
            message = f"{cause}, so its choices are not shuffled.\n{fix}"
            yield Diagnostic(page_path, exercise.line, message, "warning")


def _is_shuffled(exercise: Exercise, index: int, question: _OptionQuestion) -> bool:
    if question.shuffle is not None:
        return question.shuffle
    return not (_is_ordered(exercise, index) or _find_position_reference(exercise))


def _is_ordered(exercise: Exercise, index: int) -> bool:
    """Return whether the options of question `index` are a scale, a series or sorted constants."""
    questions = [variant.questions[index] for variant in exercise.variants]
    choices = [question for question in questions if isinstance(question, _OptionQuestion)]
    texts = _normalize_options(choices[0])
    movable = texts[: _count_movable(texts)]
    if any(_OTHER_OPTIONS.fullmatch(t.markdown) for t in _list_texts(choices[0])[: len(movable)]):
        return True
    if any({_PRONOUN.sub("", text) for text in movable} <= s for s in _SCALES):
        return True
    # Computed options that happen to be in order would put the answer in a fixed position.
    is_constant = all(_normalize_options(question) == texts for question in choices)
    return is_constant and (_is_labelled_series(movable) or _is_sorted_numbers(movable))


def _list_texts(question: _OptionQuestion) -> Sequence[Text]:
    if isinstance(question, MatchingQuestion):
        return question.options
    return [option.text for option in question.options]


def _normalize_options(question: _OptionQuestion) -> list[str]:
    return [
        text.markdown.casefold().replace("'", "’").strip(" .") for text in _list_texts(question)
    ]


def _count_movable(texts: Sequence[str]) -> int:
    """Return the number of `texts` before a trailing run of options such as 'none of these'."""
    count = len(texts)
    while count and _CATCH_ALL.fullmatch(texts[count - 1]):
        count -= 1
    return count


def _is_labelled_series(texts: Sequence[str]) -> bool:
    """Return whether `texts` count up from a common stem, as 'model a' and 'model b' do."""
    matches = list(filter(None, map(_LABELLED.fullmatch, texts)))
    if len(matches) < len(texts) or len({match[1] for match in matches}) != 1:
        return False
    return any(tuple(match[2] for match in matches) == labels[: len(texts)] for labels in _LABELS)


def _is_sorted_numbers(texts: Sequence[str]) -> bool:
    """Return whether `texts` are three or more numbers in ascending or descending order."""
    # Either decimal mark sorts correctly as a point; a grouped number does not match.
    matches = [_NUMBER.fullmatch(text.replace(",", ".").replace("−", "-")) for text in texts]
    numbers = [float(match[1]) for match in matches if match]
    directions = {first < second for first, second in pairwise(numbers)}
    return len(numbers) == len(texts) > 2 and len(directions) == 1


def _find_position_reference(exercise: Exercise) -> str:
    """Return the first phrase such as 'option B' in a hint, prompt, feedback or solution, or ""."""
    variant = exercise.variants[0]
    texts = [text.markdown for text in (*variant.hints, variant.solution) if text]
    for question in variant.questions:
        texts.append(question.prompt.markdown)
        if isinstance(question, ChoiceQuestion):
            texts += [option.feedback for option in question.options]
        elif isinstance(question, MatchingQuestion):
            texts += [item.feedback for item in question.items]
        elif isinstance(question, TextQuestion):
            texts.append(question.model_answer.markdown)
    match = _POSITION_REFERENCE.search("\n".join(texts))
    return match[0].strip(".!? ") if match else ""
