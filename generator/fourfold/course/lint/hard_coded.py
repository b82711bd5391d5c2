"""Detects numbers and answers that are typed into an exercise whose values vary."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import assert_never

from fourfold.course.expressions.display import round_half_up, unwrap_number
from fourfold.course.expressions.literals import build_grouped_integer_pattern, list_readings
from fourfold.course.expressions.values import TALLIES, Matrix
from fourfold.course.model import (
    ChoiceQuestion,
    GridQuestion,
    MatchingQuestion,
    NumberQuestion,
    Question,
    TextQuestion,
)
from fourfold.course.questions.builder import TRUE_WORDS, strip_parentheses
from fourfold.course.spec import QuestionSpec
from fourfold.course.variants.exercise_template import ExerciseInstance, ExerciseTemplate
from fourfold.course.variants.registry import RegisteredExercise
from fourfold.diagnostics import DiagnosticCollector
from fourfold.formatting import NumberFormat
from fourfold.markup.syntax import CODE_SPAN

_NON_PROSE = re.compile(rf"{CODE_SPAN}|\{{\{{ .*?\}}\}}|\{{% .*?%\}}|\[\[[^\[\]]*\]\]|\]\([^()]*\)")
_IDENTIFIER = re.compile(r"(?<![\w.])[^\W\d]\w*")
_QUANTITY = re.compile(r"\{\{ |[<>≤≥]|(?:above|below) \d", re.IGNORECASE)
_COMPARISON = re.compile(
    r"\b(?:(?:high|low|larg|small|bigg|great|cheap|fast|slow|common|few)(?:er|est)"
    r"|better|best|worse|worst|more|most|less|least|exceeds?)\b",
    re.IGNORECASE,
)
# Stock phrases that compare ideas. "Best describes this model" still depends on the numbers.
_CONCEPTUAL_COMPARISON = re.compile(
    r"\b(?:best (?:describes|defines|explains) (?:an?|why|how|what)"
    r"|(?:matters? (?:more|most)|(?:more|most) (?:important|useful|suitable|appropriate)) when"
    r"|(?:metric|measure) is (?:better|best) when|in general|by definition)\b"
    r"|^(?:if|when) \D*\bwhat happens to\b|^what happens to \D*\b(?:if|when)\b\D*$",
    re.IGNORECASE,
)


def check_hard_coded_values(
    exercise: RegisteredExercise,
    instances: Sequence[ExerciseInstance],
    diagnostics: DiagnosticCollector,
) -> None:
    """Report what stays fixed in `exercise` although it should differ between `instances`."""
    template = exercise.template
    _check_numbers_in_prose(template, instances, diagnostics)
    chain = [exercise]
    while chain[-1].parent:
        chain.append(chain[-1].parent)
    dependencies = {
        name: set(_IDENTIFIER.findall(str(source)))
        for link in chain
        for name, source in (*link.template.spec.given.items(), *link.template.spec.let.items())
    }
    shown_expressions = " ".join(_join_shown_expressions(link.template) for link in chain)
    shown_names = _find_transitive_names(shown_expressions, dependencies)
    varying_names = {name for link in chain for name in link.variations}
    for index, question in enumerate(template.spec.ask):
        used_names = _find_transitive_names(" ".join(question.answer), dependencies)
        used_names &= exercise.original.values.keys()
        answers = {_get_numeric_answer(instance.variant.questions[index]) for instance in instances}
        if len(answers) > 1 and (hidden_names := (used_names & varying_names) - shown_names):
            message = (
                f"this answer changes with '{min(hidden_names)}', which varies but is never shown. "
                "Put it in the statement, between {{ and }}."
            )
        elif question.match:
            message = _describe_hard_coded_match(question, exercise)
        elif question.answer and not question.choices and _is_truth_literal(question.answer[0]):
            is_safe = exercise.has_conditions or not _is_quantitative(question.prompt)
            message = "" if is_safe else _describe_hard_coded_number(question.answer[0])
        elif question.choices or question.accept:
            message = _describe_hard_coded_choice(question, exercise)
        elif len(answers) > 1 or not question.answer or used_names & (varying_names | shown_names):
            continue
        else:  # it uses no value, or only constants that a condition may tie to the varying ones
            is_tied = used_names and exercise.has_conditions
            message = "" if is_tied else _describe_hard_coded_number(question.answer[0])
        if message:
            diagnostics.add(template.key_lines.get_line("ask", index, "answer"), message)


def _is_truth_literal(answer: str) -> bool:
    return answer.casefold() in ("true", "false")


def _describe_hard_coded_match(question: QuestionSpec, exercise: RegisteredExercise) -> str:
    """Return the error for a typed answer to an item that varies, or else ""."""
    typed_choices = [choice.text for choice in question.list_choices() if "{{" not in choice.text]
    for item in () if exercise.has_conditions else question.match:
        if "{{" in item.text and item.answer in typed_choices:
            return (
                f"the numbers vary, and nothing keeps '{item.answer}' the answer to '{item.text}'. "
                "Compute it, or add a 'require' condition that keeps it right. If it never "
                f"changes, list the 'choices' and write '({item.answer})'."
            )
    return ""


def _describe_hard_coded_number(answer: str) -> str:
    """Return the error for the constant `answer`, or "" if parentheses declare it constant."""
    if strip_parentheses(answer) != answer:
        return ""
    return (
        "the numbers vary but this answer is typed, so it would not follow them. "
        f"Compute it, or write '({answer})' if it never changes."
    )


def _describe_hard_coded_choice(question: QuestionSpec, exercise: RegisteredExercise) -> str:
    """Return the error for a fixed choice or word that depends on the numbers, or else ""."""
    texts = [choice.text for choice in question.choices] or list(question.accept)
    marked = [item.text for item in question.choices if (item.correct or "").lower() in TRUE_WORDS]
    named = [text for text in texts if text.casefold() in map(str.casefold, question.answer)]
    fixed_answers = [text for text in marked or named or question.accept[:1] if "{{" not in text]
    if not fixed_answers or exercise.has_conditions:
        return ""
    matrix_names = {
        spelling.casefold()
        for name, value in exercise.original.values.items()
        if isinstance(value, Matrix)
        for spelling in (name, value.title)
    }
    # 'Model A' names the matrix a.
    model_count = sum(
        not matrix_names.isdisjoint({text, *text.split()[-1:]}) for text in map(str.casefold, texts)
    )
    is_numeric = all(list_readings(text, exercise.template.number_format) for text in texts)
    if not (model_count > 1 or is_numeric or _is_quantitative(question.prompt)):
        return ""
    answer = fixed_answers[0]
    declaration = "'correct: (true)'" if marked else f"'({answer})'"
    if question.accept:
        declaration = json.dumps(f"{{{{ {answer!r} }}}}", ensure_ascii=False)
    return (
        f"the numbers vary, and nothing keeps '{answer}' the right answer. Compute it, or add a "
        f"'require' condition that keeps it right. If it never changes, write {declaration}."
    )


def _is_quantitative(prompt: str) -> bool:
    """Return whether `prompt` asks about the exercise's numbers rather than about a concept."""
    compares_numbers = _COMPARISON.search(prompt) and not _CONCEPTUAL_COMPARISON.search(prompt)
    return bool(compares_numbers or _QUANTITY.search(prompt))


def _get_numeric_answer(question: Question) -> object:
    """Return the number, counts or truth value that `question` asks for, or else None."""
    match question:
        case NumberQuestion():
            return question.value
        case GridQuestion():
            return question.counts
        case ChoiceQuestion(is_true_false=True):
            return question.options[0].correct
        case ChoiceQuestion() | MatchingQuestion() | TextQuestion():
            return None
        case _:
            assert_never(question)


def _join_shown_expressions(template: ExerciseTemplate) -> str:
    """Return the tags of the statement, prompts and choices of `template` as one string."""
    texts = [line.text for line in template.source.parts.statement]
    for question in template.spec.ask:
        texts += question.list_shown_texts()
    return " ".join(re.findall(r"\{[{%].*?[%}]\}", " ".join(texts), re.DOTALL))


def _find_transitive_names(expressions: str, dependencies: Mapping[str, set[str]]) -> set[str]:
    """Return the names in `expressions`, and all names that those are computed from."""
    names = set(_IDENTIFIER.findall(expressions))
    while new_names := {used for name in names for used in dependencies.get(name, ())} - names:
        names |= new_names
    return names


def _iterate_quantities(instance: ExerciseInstance) -> Iterator[tuple[str, object]]:
    """Yield an expression and the value of each number that an author might type into prose."""
    for name, value in instance.values.items():
        if isinstance(value, Matrix) and value.positive is not None:
            yield from ((f"{name}.{key}", value.get_value(key)) for key in TALLIES)
        elif isinstance(value, Matrix):
            for actual, row in zip(value.labels, value.counts, strict=True):
                cells = (f"{name}[{actual!r}, {predicted!r}]" for predicted in value.column_labels)
                yield from zip(cells, row, strict=True)
        elif isinstance(unwrap_number(value), int | Fraction):
            yield name, unwrap_number(value)
    for spec, question in zip(instance.template.spec.ask, instance.variant.questions, strict=True):
        if isinstance(question, NumberQuestion) and question.value is not None:
            yield spec.answer[0], round_half_up(question.value, question.places)


def _iterate_prose(template: ExerciseTemplate) -> Iterator[tuple[int, str]]:
    """Yield the line number and the unfilled text of everything in `template` but code."""
    parts = template.source.parts
    for part in (parts.statement, parts.solution, *parts.hints):
        yield from ((line.number, line.text) for line in part if not line.code)
    for index, question in enumerate(template.spec.ask):
        texts = [*question.list_shown_texts(), question.model_answer or "", *question.accept]
        yield template.key_lines.get_line("ask", index), " ".join(texts)


@cache
def _compile_prose_number_pattern(number_format: NumberFormat) -> re.Pattern[str]:
    """Return the pattern of a number in prose. One digit is too common, and '30-day' is a name."""
    grouped = build_grouped_integer_pattern(number_format)
    point = f"[.{re.escape(number_format.decimal_mark)}]"
    return re.compile(
        rf"(?<![\w.,])(?:(?:{grouped}|\d+){point}\d+|{grouped}|\d{{2,}})(?![\w-]|[.,]\d)%?"
    )


def _check_numbers_in_prose(
    template: ExerciseTemplate,
    instances: Sequence[ExerciseInstance],
    diagnostics: DiagnosticCollector,
) -> None:
    """Report each typed number that equals the author's value of a quantity that varies."""
    original, *others = [dict(_iterate_quantities(instance)) for instance in instances]
    names_by_value: dict[object, str] = {}
    for name, value in original.items():
        if value not in (None, 1) and any(other.get(name) != value for other in others):
            names_by_value.setdefault(value, name)
    pattern = _compile_prose_number_pattern(template.number_format)
    matches = [
        (line, text, names_by_value[value])
        for line, prose in _iterate_prose(template)
        for text in pattern.findall(_NON_PROSE.sub(" ", prose))
        for value in list_readings(text, template.number_format)[:1]
        if value in names_by_value
    ]
    # One match may be chance. Several mean that the text states the author's numbers.
    is_error = len({name for _, _, name in matches}) > 1
    for line, text, name in matches:
        fix = f"Write {{{{ {name} }}}}, or {{{{ '{text}' }}}} if it is another number."
        message = f"'{text}' is typed, but {name} varies. {fix}"
        diagnostics.add(line, message, "error" if is_error else "warning")
