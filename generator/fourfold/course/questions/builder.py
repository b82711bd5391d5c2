"""Builds one question of a variant, with its key and its diagnosed wrong answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate
from random import Random
from typing import Any

from fourfold.course.expressions.arguments import require_defined, require_type
from fourfold.course.expressions.definitions import evaluate_yaml_value
from fourfold.course.expressions.display import (
    FormattedNumber,
    describe_type,
    describe_value,
    get_half_unit,
    is_exact_at,
    is_number,
    round_half_up,
    strip_formatting,
    to_float,
    to_number,
    unwrap_number,
)
from fourfold.course.expressions.figures import build_grid
from fourfold.course.expressions.interpreter import evaluate_condition
from fourfold.course.expressions.scope import Scope
from fourfold.course.expressions.values import Matrix, Measure, Number, UnsuitableValuesError
from fourfold.course.filling import fill_inline_template, fill_plain_template, fill_template
from fourfold.course.model import (
    ChoiceOption,
    ChoiceQuestion,
    GridMistake,
    GridQuestion,
    MatchingItem,
    MatchingQuestion,
    Mistake,
    NumberQuestion,
    Question,
    Text,
    TextQuestion,
)
from fourfold.course.questions.mistakes import (
    WrongAnswer,
    iterate_grid_mistakes,
    iterate_wrong_answers,
)
from fourfold.course.questions.precision import (
    PRINT_MORE_DIGITS,
    check_answer_size,
    check_places_suffice,
    choose_answer_places,
    format_key,
    widen_tolerance,
)
from fourfold.course.spec import KeyLines, QuestionSpec
from fourfold.course.template import parse_block_template, parse_inline_template
from fourfold.diagnostics import DiagnosticCollector
from fourfold.errors import FourfoldError
from fourfold.formatting import format_decimal
from fourfold.markup.syntax import escape_markdown
from fourfold.translation import gettext, join_alternatives

TRUE_WORDS = ("yes", "true")
_WORDS_OR_UNIT = re.compile(r"(?:[\d.]+ )?[^\W\d][\w /-]*")


@dataclass
class QuestionBuilder:
    """Builds question `index` of an exercise from the values in `scope`."""

    spec: QuestionSpec
    index: int
    points: int
    key_lines: KeyLines
    scope: Scope
    diagnostics: DiagnosticCollector
    allow_undefined: bool  # set for the whole exercise
    # The feedback of each diagnosed mistake that gives the right answer with these values.
    colliding_mistakes: set[str] = field(default_factory=set)
    answer: object = None  # of a number, grid or true-or-false question, once it is built
    item_texts: list[Text] = field(default_factory=list)  # of a matching question

    def get_line(self, *path: str | int) -> int:
        """Return the source line of the key at `path` in this question."""
        return self.key_lines.get_line("ask", self.index, *path)

    def build_prompt(self) -> Text:
        """Return the prompt, and fill `item_texts`, whose numbers also count as printed."""

        def fill_or_report(text: str, *path: str | int) -> Text:
            with self.diagnostics.catch_errors(self.get_line(*path)):
                return self._fill_inline(text, *path)
            return Text("")

        prompt, items = fill_or_report(self.spec.prompt, "prompt"), enumerate(self.spec.match)
        self.item_texts = [fill_or_report(item.text, "match", index) for index, item in items]
        return prompt

    def build_question(
        self, prompt: Text, places: int | None = None, printed_answers: Sequence[Any] = ()
    ) -> Question:
        """Return the question in the answer form that its spec describes.

        `places` overrides the precision of a number. `printed_answers` are the results of
        `evaluate_answer` on the rounded values that are printed; each must be marked right.
        """
        spec = self.spec
        if spec.model_answer is not None:
            return self._build_free_text_question(prompt, spec.model_answer)
        if spec.accept or spec.choices or spec.match:
            if printed_answers:
                self._check_same_answer(self.evaluate_answer(), printed_answers)
            if spec.match:
                return self._build_matching_question(prompt)
            build = self._build_word_question if spec.accept else self._build_choice_question
            return build(prompt)
        self.answer = self.evaluate_answer()
        if isinstance(self.answer, bool):
            self._check_same_answer(self.answer, printed_answers)
            return self._build_true_false_question(prompt, self.answer)
        if spec.feedback:
            cause = "only a true-or-false question has a 'feedback' of its own."
            raise FourfoldError(cause, "Put it under 'mistakes', with the wrong answer.")
        if isinstance(self.answer, Matrix):
            return self._build_grid_question(prompt, self.answer, printed_answers)
        return self._build_number_question(prompt, self.answer, places, printed_answers)

    def evaluate_answer(self) -> object:
        """Return the value asked for, the accepted words, or which choices are right.

        Free text gives None.
        """
        if self.spec.accept:
            return self._fill_accepted_words()
        if self.spec.match:
            return self._match_items(self._fill_choices())
        if self.spec.choices:
            return self._mark_choices(self._fill_choices())
        if not self.spec.answer:
            return None
        source = self.spec.answer[0]
        try:
            return evaluate_yaml_value(source, self.scope)
        except FourfoldError as error:
            if _WORDS_OR_UNIT.fullmatch(source) and "Did you mean" not in error.fix:
                fix = "A word goes under 'accept', and a number's unit in the prompt."
                raise FourfoldError(error.cause, f"{error.fix} {fix}") from None
            raise

    def _check_same_answer(self, answer: object, printed_answers: Sequence[object]) -> None:
        if any(printed_answer != answer for printed_answer in printed_answers):
            cause = "the rounded values that are printed give another answer than the key."
            raise UnsuitableValuesError(cause, PRINT_MORE_DIGITS)

    def _check_undefined_is_declared(self) -> None:
        """Raise unless the author expects this question's answer to be undefined."""
        is_literal = [strip_parentheses(source) for source in self.spec.answer] == ["undefined"]
        if not (is_literal or self.allow_undefined or self.spec.allow_undefined):
            raise UnsuitableValuesError(
                "this answer is undefined, as a division by 0 or the logarithm of 0 is.",
                "Correct it, or add 'allow_undefined: true' to the question if that is intended.",
            )

    def _fill_inline(self, text: str, *path: str | int) -> Text:
        template = parse_inline_template(text, self.get_line(*path))
        return fill_inline_template(template, self.scope, self.diagnostics)

    def _fill_plain(self, text: str, *path: str | int) -> str:
        if not text:
            return ""
        return fill_plain_template(
            parse_inline_template(text, self.get_line(*path)), self.scope, self.diagnostics
        )

    def _iterate_authored_mistakes(self) -> Iterator[tuple[Any, str]]:
        """Yield the value and the feedback of each entry of `mistakes`."""
        for index, mistake in enumerate(self.spec.mistakes):
            with self.diagnostics.catch_errors(self.get_line("mistakes", index, "answer")):
                value = evaluate_yaml_value(mistake.answer, self.scope)
                yield value, self._fill_plain(mistake.feedback, "mistakes", index, "feedback")

    def _record_collision(self, index: int, feedback: str) -> None:
        """Record that mistake `index`, counting the author's first, gives the right answer."""
        if index < len(self.spec.mistakes):
            feedback = self.spec.mistakes[index].feedback  # unfilled, so the same in every variant
            message = "with the given numbers, this mistake gives the right answer."
            self.diagnostics.add(self.get_line("mistakes", index), message, "warning")
        self.colliding_mistakes.add(feedback)

    def _build_free_text_question(self, prompt: Text, model_answer: str) -> TextQuestion:
        template = parse_block_template(model_answer, self.get_line("model_answer"))
        answer = fill_template(template, self.scope, self.diagnostics)
        return TextQuestion(prompt, self.points, answer, self.spec.space)

    def _fill_accepted_words(self) -> tuple[str, ...]:
        spellings = enumerate(self.spec.accept)
        return tuple(self._fill_plain(text, "accept", index) for index, text in spellings)

    def _build_word_question(self, prompt: Text) -> TextQuestion:
        printed_numbers = self.scope.formatter.printed_numbers
        start = len(printed_numbers)
        accepted = self._fill_accepted_words()
        if None in map(unwrap_number, printed_numbers[start:]):
            self._check_undefined_is_declared()
        key = escape_markdown(join_alternatives(accepted))
        return TextQuestion(prompt, self.points, Text(key, (self.get_line("accept"),)), 1, accepted)

    def _build_number_question(
        self, prompt: Text, answer: object, places: int | None, printed_answers: Sequence[Any]
    ) -> NumberQuestion:
        value = unwrap_number(answer)
        if value is None:
            self._check_undefined_is_declared()
        elif not is_number(value):
            cause = f"the answer is {describe_type(answer)}, not a number or a matrix."
            fix = "Use 'accept' for a word, 'choices' to pick from or 'model_answer' for free text."
            raise FourfoldError(cause, fix)
        if isinstance(answer, FormattedNumber) and answer.text.endswith("%"):
            fix = "Leave out '| percent'. To ask for a percentage, multiply the answer by 100."
            raise FourfoldError("the key would hold a decimal, not this percentage.", fix)
        places = self._choose_places(answer, places)
        base_tolerance = tolerance = self._compute_tolerance(value, places)
        check_answer_size(value, places, tolerance)
        localize = self.scope.formatter.number_format.localize
        display = localize(format_key(answer, places))
        if value is not None and printed_answers:
            numbers = [to_number(printed_answer) for printed_answer in printed_answers]
            tolerance = widen_tolerance(value, places, base_tolerance, numbers)
            texts = dict.fromkeys(format_decimal(Fraction(item or 0), places) for item in numbers)
            texts.pop(format_decimal(Fraction(value), places), None)
            if texts:
                others = join_alternatives([localize(text) for text in texts])
                display = gettext(
                    "{answer} ({others} from the rounded values)", answer=display, others=others
                )
        authored = [(to_number(wrong), text) for wrong, text in self._iterate_authored_mistakes()]
        candidates = [*authored, *iterate_wrong_answers(strip_formatting(answer))]
        mistakes = self._select_mistakes(candidates, value, places, tolerance, base_tolerance)
        if type(value) is Fraction and isinstance(strip_formatting(answer), Measure):
            feedback = gettext("It is defined here: nothing is divided by 0.")
            mistakes.append(Mistake(None, Fraction(0), feedback))
        return NumberQuestion(
            prompt,
            self.points,
            places,
            Fraction(value) if isinstance(value, int) else value,
            tolerance,
            display,
            tuple(mistakes),
        )

    def _choose_places(self, answer: object, fixed_places: int | None) -> int:
        """Return `fixed_places`, or else the author's precision, or else the default one."""
        value, places = to_number(answer), self.spec.places
        if places is None and isinstance(answer, FormattedNumber):
            places = answer.places
        if places is None:
            places = choose_answer_places(value)
        if fixed_places is None:
            return places
        if value is not None and fixed_places < places:
            check_places_suffice(value, fixed_places)
        return fixed_places

    def _compute_tolerance(self, value: Number | None, places: int) -> Fraction:
        """Return the author's tolerance or the default. It always accepts the key as printed."""
        source = self.spec.tolerance
        if source is None:
            return Fraction(0) if places == 0 and isinstance(value, int) else get_half_unit(places)
        tolerance = abs(Fraction(require_defined(evaluate_yaml_value(source, self.scope))))
        if source.strip().endswith("%"):
            tolerance *= abs(Fraction(value or 0))
        is_rounded = value is not None and not is_exact_at(value, places)
        return max(tolerance, get_half_unit(places)) if is_rounded else tolerance

    def _select_mistakes(
        self,
        candidates: list[WrongAnswer],
        value: Number | None,
        places: int,
        tolerance: Fraction,
        mistake_tolerance: Fraction,
    ) -> list[Mistake]:
        """Return the distinct `candidates` that cannot be taken for `value`; record the others."""
        mistakes: dict[float | None, Mistake] = {}
        # Both tolerances count, since a wrong result is itself rounded before it is typed.
        margin = 1.0000005 * (to_float(tolerance) + to_float(mistake_tolerance))
        right = None if value is None else to_float(value)
        for index, (wrong_value, feedback) in enumerate(candidates):
            wrong = None if wrong_value is None else to_float(wrong_value)
            if wrong == right or (
                wrong is not None and right is not None and abs(wrong - right) <= margin
            ):
                self._record_collision(index, feedback)
            elif wrong not in mistakes:
                exact = Fraction(wrong_value) if isinstance(wrong_value, int) else wrong_value
                # A wrong method may give a fraction where the right one gives a count.
                is_rounded = not margin and exact is not None and exact.denominator != 1
                own_tolerance = get_half_unit(places) if is_rounded else mistake_tolerance
                mistakes[wrong] = Mistake(exact, own_tolerance, feedback)
        return list(mistakes.values())

    def _build_grid_question(
        self, prompt: Text, matrix: Matrix, printed_answers: Sequence[Matrix | None]
    ) -> GridQuestion:
        printed_counts = [
            answer and tuple(tuple(round_half_up(cell, 0) for cell in row) for row in answer.counts)
            for answer in printed_answers
        ]
        self._check_same_answer(matrix.counts, printed_counts)
        authored = [
            GridMistake(require_type(Matrix, wrong).counts, feedback)
            for wrong, feedback in self._iterate_authored_mistakes()
        ]
        mistakes: dict[object, GridMistake] = {}
        for index, mistake in enumerate((*authored, *iterate_grid_mistakes(matrix))):
            if mistake.counts == matrix.counts:
                self._record_collision(index, mistake.feedback)
            else:
                mistakes.setdefault(mistake.counts, mistake)
        blank = build_grid(self.scope, matrix, blank=True, layout=self.spec.layout)
        solved = build_grid(self.scope, matrix, layout=self.spec.layout)
        return GridQuestion(
            prompt, self.points, blank, solved, matrix.counts, tuple(mistakes.values())
        )

    def _fill_choices(self) -> list[Text]:
        choices = enumerate(self.spec.list_choices())
        return [self._fill_inline(choice.text, "choices", index) for index, choice in choices]

    def _mark_choices(self, texts: list[Text]) -> list[bool]:
        """Return whether each choice, whose filled text is in `texts`, is correct."""
        named_indices = {self._find_choice(answer, texts) for answer in self.spec.answer}
        return [
            index in named_indices or _evaluate_correct_field(choice.correct, self.scope)
            for index, choice in enumerate(self.spec.choices)
        ]

    def _match_items(self, texts: list[Text]) -> list[int]:
        """Return the index in `texts`, the filled choices, of the answer to each item."""
        return [self._find_choice(item.answer, texts) for item in self.spec.match]

    def _fill_distinct_choices(self) -> list[Text]:
        """Return the filled choices. Raises if two are equal, or one is undefined by accident."""
        printed_numbers = self.scope.formatter.printed_numbers
        start = len(printed_numbers)
        texts = self._fill_choices()
        if None in map(unwrap_number, printed_numbers[start:]):
            self._check_undefined_is_declared()
        if len({text.markdown for text in texts}) < len(texts):
            raise UnsuitableValuesError("two choices read the same.")
        return texts

    def _build_true_false_question(self, prompt: Text, answer: bool) -> ChoiceQuestion:
        if self.spec.mistakes or self.spec.multiple:
            cause = "a true-or-false question takes no 'mistakes' or 'multiple'."
            raise FourfoldError(cause, "Explain the wrong answer under 'feedback'.")
        feedback, lines = self._fill_plain(self.spec.feedback, "feedback"), (self.get_line(),)
        options = tuple(
            ChoiceOption(
                Text(escape_markdown(label), lines),
                value == answer,
                "" if value == answer else feedback,
            )
            for label, value in ((gettext("True"), True), (gettext("False"), False))
        )
        return ChoiceQuestion(prompt, self.points, options, shuffle=False, is_true_false=True)

    def _build_matching_question(self, prompt: Text) -> MatchingQuestion:
        spec, options = self.spec, self._fill_distinct_choices()
        answers = [options[index] for index in self._match_items(options)]
        if not spec.choices:
            # The order of the items' own answers is the key, so use one that ignores the items.
            options.sort(key=lambda option: option.markdown)
            Random("\n".join(option.markdown for option in options)).shuffle(options)
        items = tuple(
            MatchingItem(
                self.item_texts[index],
                options.index(answers[index]),
                self._fill_plain(item.feedback, "match", index, "feedback"),
            )
            for index, item in enumerate(spec.match)
        )
        if len({item.text.markdown for item in items}) < len(items):
            raise UnsuitableValuesError("two items of 'match' read the same.")
        return MatchingQuestion(prompt, self.points, items, tuple(options), spec.shuffle)

    def _build_choice_question(self, prompt: Text) -> ChoiceQuestion:
        spec, texts = self.spec, self._fill_distinct_choices()
        marks = self._mark_choices(texts)
        options = tuple(
            ChoiceOption(
                texts[index],
                marks[index],
                self._fill_plain(choice.feedback, "choices", index, "feedback"),
            )
            for index, choice in enumerate(spec.choices)
        )
        correct_count, multiple = sum(marks), spec.multiple or len(spec.answer) > 1
        if correct_count == 0 or (correct_count > 1 and not multiple):
            fix = "Add 'multiple: true' if several may be." if correct_count else ""
            cause = f"{correct_count or 'none'} of the choices are correct."
            raise UnsuitableValuesError(cause, fix)
        return ChoiceQuestion(prompt, self.points, options, multiple, spec.shuffle)

    def _find_choice(self, answer: str, texts: list[Text]) -> int:
        """Return the index of the choice that `answer` spells, or else evaluates to."""
        for normalize in (str.strip, str.casefold):
            sources = [normalize(choice.text) for choice in self.spec.list_choices()]
            for spelling in (normalize(answer), normalize(strip_parentheses(answer))):
                if spelling in sources:
                    return sources.index(spelling)
        try:
            value = evaluate_yaml_value(answer, self.scope)
        except UnsuitableValuesError:
            raise
        except FourfoldError as error:
            cause = f"the answer '{answer}' is none of the choices. As an expression: {error.cause}"
            raise FourfoldError(cause, error.fix) from None
        if isinstance(value, Matrix):
            names = [value.title]
        else:
            names = [self.scope.formatter.to_text(value), describe_value(value)]
        if isinstance(value, bool):
            names += [str(value), gettext("True") if value else gettext("False")]
        for name in names:
            for index, text in enumerate(texts):
                if text.markdown.casefold() in (name.casefold(), escape_markdown(name).casefold()):
                    return index
        raise FourfoldError(f"the answer '{names[0]}' is none of the choices.")


def strip_parentheses(answer: str) -> str:
    """Return `answer` without parentheses that enclose all of it, which mark it as constant."""
    depths = list(accumulate((character == "(") - (character == ")") for character in answer))
    return answer[1:-1] if len(answer) > 2 and all(depths[:-1]) and not depths[-1] else answer


def _evaluate_correct_field(condition: str | None, scope: Scope) -> bool:
    """Return the value of a choice's `correct`: a word for true or false, or a condition."""
    if condition is None or condition.lower() in ("no", "false"):
        return False
    return condition.lower() in TRUE_WORDS or evaluate_condition(condition, scope)
