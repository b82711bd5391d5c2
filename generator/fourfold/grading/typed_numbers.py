"""Parses a typed number as site/numbers.js does. Both follow tests/fixtures/typed_numbers.yaml."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from fourfold.render.site.number_syntax import NumberSyntax

type Value = Fraction | None  # None is 'undefined'

_MAX_LENGTH, _MAX_EXPONENT, _MAX_MAGNITUDE = 200, 99, 10**300
_LETTER = r"[^\W\d_]"
_UNDEFINED = re.compile(r"(undefined|undef|not ?defined|nan|n ?/? ?a|none)\.?")
_TOKEN = re.compile(
    r"(?:[1-9]\d{0,2}(?:[ ']\d{3})+(?!\d)|[.,]?\d)[\d.,]*(?:e[+-]?\d+)?|[^\s$]", re.ASCII
)
_REPLACEMENTS = (
    (r"\s+", " "),
    ("[−–]", "-"),
    ("[⁄÷]", "/"),
    ("’", "'"),
    (r"\*\*", "^"),
    (r"[×·⋅]|(?<=[\d)%]) x (?=[\d(.])|x(?= ?10 ?\^)", "*"),
)


class NumberSyntaxError(ValueError):
    """The text is not a number or an arithmetic expression."""


class UnequalSidesError(NumberSyntaxError):
    """The text is an equation whose sides differ."""


@dataclass(frozen=True)
class TypedNumber:
    value: Value
    places: int | None = None  # the count of typed decimals; None for an expression
    is_percent: bool = False


def parse_typed_number(text: str, syntax: NumberSyntax) -> TypedNumber:
    """Return the number in `text`, which may have a label, a unit and several equal sides."""
    if len(text) > _MAX_LENGTH:
        raise NumberSyntaxError
    texts = [side.strip() for side in re.split("[=≈~]", _normalize_text(text))]
    while len(texts) > 1 and (texts[0] or "x")[0].isalpha() and not _is_undefined(texts[0], syntax):
        del texts[0]
    *others, result = (_parse_side(side, syntax) for side in texts)
    if not all(_are_sides_equal(side, result) for side in others):
        raise UnequalSidesError
    return result


def _normalize_text(text: str) -> str:
    """Return `text` in lower case, with ASCII operators and $ for any currency sign."""
    text = re.sub("[⁺⁻]?[⁰¹²³⁴-⁹]+", r"^\g<0>", text)
    text = re.sub("[¼-¾⅐-⅞]", r"(\g<0>)", text)  # or NFKC would turn 1½ into 11/2
    text = unicodedata.normalize("NFKC", text).lower()
    for pattern, replacement in _REPLACEMENTS:
        text = re.sub(pattern, replacement, text)
    return "".join("$" if unicodedata.category(char) == "Sc" else char for char in text)


def _is_undefined(text: str, syntax: NumberSyntax) -> bool:
    return bool(_UNDEFINED.fullmatch(text)) or text.removesuffix(".") in syntax["undefinedWords"]


def _parse_side(text: str, syntax: NumberSyntax) -> TypedNumber:
    if _is_undefined(text, syntax):
        return TypedNumber(None)
    tokens = _TOKEN.findall(_strip_unit(re.sub(r"(?<=\D)\.$", "", text), syntax))
    value = _ExpressionParser(tokens, syntax).parse_all()
    is_percent = value is not None and tokens[-1] == "%"
    literal = tokens[tokens[0] in "+-" : -1 if is_percent else None]
    places = _parse_literal(literal[0], syntax)[1] + 2 * is_percent if len(literal) == 1 else None
    return TypedNumber(value, places, is_percent)


def _strip_unit(text: str, syntax: NumberSyntax) -> str:
    """Return `text` without a unit of up to three words. A word such as 'million' is an error."""
    marks = sorted({char for char in text if unicodedata.category(char).startswith("M")})
    character = f"(?:{'|'.join([_LETTER, *marks])})"
    # One Latin letter needs a space before it, so that 4x is not 4.
    start = rf"(?:(?<=[\d)%$]) |(?<=\d)(?={_LETTER}{{2}}|[^\W\d_a-z]))"
    unit = rf"({_LETTER}{character}*(?:[ /-]{character}+){{0,2}}(?:\^[23])?)$"
    if not (match := re.search(start + unit, text)):
        return text
    if match[1] in syntax["percentWords"]:
        return text[: match.start()] + "%"
    words = {
        form for word in re.split("[ /-]", match[1]) for form in (word, word.removesuffix("s"))
    }
    if words & {*syntax["scaleWords"], *syntax["percentWords"]}:
        raise NumberSyntaxError
    return text[: match.start()]


def _parse_literal(token: str, syntax: NumberSyntax) -> tuple[Value, int]:
    """Return the value of the unsigned `token`, and its count of decimal places."""
    if not re.search("[0-9]", token):
        raise NumberSyntaxError
    mantissa, _, exponent_text = token.partition("e")
    mark = f"[{syntax['group']} ']"  # spaces and apostrophes group digits in every language
    groups = rf"(?:{mark}\d{{3}})*|(?:{mark}\d{{{syntax['groupSize']}}})*"
    grouped = rf"[1-9]\d{{0,2}}(?:{groups}){mark}\d{{3}}"
    # The language's reading wins. If it has none, either mark is the decimal one.
    match = re.fullmatch(rf"({grouped}|\d*)(?:[{syntax['decimal']}](\d*))?", mantissa)
    if not (match := match or re.fullmatch(r"([\d ']*)[.,](\d*)", mantissa)):
        raise NumberSyntaxError
    decimals, exponent = match[2] or "", int(exponent_text or 0)
    significand = Fraction(int(re.sub(r"\D", "", match[1]) + decimals), 10 ** len(decimals))
    scale = _apply_operator("^", Fraction(10), Fraction(exponent))
    return _apply_operator("*", significand, scale), len(decimals) - exponent


def _apply_operator(operator: str, left: Value, right: Value) -> Value:
    if left is None or right is None:
        return None
    match operator:
        case "+" | "-":
            result = left + right if operator == "+" else left - right
        case "*":
            result = left * right
        case "/" if right:
            result = left / right
        case "^" if right.denominator != 1 or abs(right) > _MAX_EXPONENT:
            raise NumberSyntaxError
        case "^" if left or right >= 0:
            result = left ** int(right)
        case _:  # a division by 0
            return None
    if max(abs(result.numerator), result.denominator) > _MAX_MAGNITUDE:
        raise NumberSyntaxError
    return result


def _are_sides_equal(left: TypedNumber, right: TypedNumber) -> bool:
    """Return whether the sides differ by less than one unit in the last typed place of either."""
    if left.value is None or right.value is None or left.value == right.value:
        return left.value == right.value
    difference = abs(left.value - right.value)
    places = (side.places for side in (left, right) if side.places is not None)
    return any(difference * 10 ** max(count, 0) < 1 for count in places)


class _ExpressionParser:
    """Evaluates tokens by recursive descent, with the usual precedence."""

    def __init__(self, tokens: Sequence[str], syntax: NumberSyntax) -> None:
        self._stack, self._syntax = ["", *reversed(tokens)], syntax

    def parse_all(self) -> Value:
        value = self._parse_sum()
        if self._stack[-1]:
            raise NumberSyntaxError
        return value

    def _consume_token(self, *expected: str) -> str:
        return self._stack.pop() if self._stack[-1] in expected else ""

    def _parse_operations(self, operators: str, parse_operand: Callable[[], Value]) -> Value:
        value = parse_operand()
        while operator := self._consume_token(*operators):
            value = _apply_operator(operator, value, parse_operand())
        return value

    def _parse_sum(self) -> Value:
        return self._parse_operations("+-", self._parse_product)

    def _parse_product(self) -> Value:
        return self._parse_operations("*/", self._parse_factor)

    def _parse_factor(self) -> Value:
        sign = self._consume_token("+", "-") or "+"
        value = self._parse_atom()
        if self._consume_token("^"):
            value = _apply_operator("^", value, self._parse_factor())
        return _apply_operator(sign, Fraction(0), value)

    def _parse_atom(self) -> Value:
        if not self._consume_token("("):
            value, _ = _parse_literal(self._stack.pop(), self._syntax)
        elif self._stack.count(")") <= self._stack.count("("):  # also bounds the recursion
            raise NumberSyntaxError
        else:
            value = self._parse_sum()
            if not self._consume_token(")"):
                raise NumberSyntaxError
        return _apply_operator("/", value, Fraction(100)) if self._consume_token("%") else value
