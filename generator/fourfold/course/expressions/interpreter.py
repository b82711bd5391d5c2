"""Evaluates an author's expressions: Python's grammar with exact arithmetic.

An expression is parsed once and its tree is interpreted, so no author's code ever runs. It
reaches only the variables of its scope and `FUNCTIONS`, within fixed limits.
"""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any

from fourfold.course.expressions.accessors import get_attribute, get_item
from fourfold.course.expressions.arguments import require_list
from fourfold.course.expressions.arithmetic import (
    add_matrices,
    check_digit_limit,
    compute_power,
    remove_solver_error,
    wrap_float_function,
)
from fourfold.course.expressions.display import (
    MarkdownBlock,
    describe_type,
    is_number,
    to_number,
    unwrap_number,
)
from fourfold.course.expressions.functions import FUNCTIONS, call_function
from fourfold.course.expressions.literals import CONSTANTS, parse_number
from fourfold.course.expressions.scope import Scope
from fourfold.course.expressions.values import (
    Matrix,
    Measure,
    Scores,
    UnsuitableValuesError,
    check_same_cases,
)
from fourfold.course.model import Embed
from fourfold.errors import FourfoldError
from fourfold.formatting import NumberFormat
from fourfold.metrics.suggestions import suggest_statistic

MAX_EXPRESSION_LENGTH = 600

_BINARY_OPERATORS: frozendict[type, Callable[[Any, Any], Any]] = frozendict(
    {
        ast.Add: operator.add,
        ast.Sub: operator.sub,
        ast.Mult: operator.mul,
        ast.Div: Fraction,
        ast.FloorDiv: operator.floordiv,
        ast.Mod: operator.mod,
        ast.Pow: compute_power,
    }
)
_ORDERING_OPERATORS: frozendict[type, Callable[[Any, Any], bool]] = frozendict(
    {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
)
# The fix for an unparsable expression, by the first of these substrings that it contains.
_SYNTAX_FIXES = frozendict(
    {
        **dict.fromkeys("“‘", "Use straight quotation marks."),
        ":.": "Choose the decimals with x | round(2).",
        "^": "Write a power as a ** b.",
        "&": "Join conditions with 'and'.",
        "%": "Write a percentage as a decimal, such as 0.85.",
        "×": "Multiply with *.",
        "=": "Compare with ==.",
        "(": "Check the brackets. Inside YAML's [ ] or { }, quote an expression that has a comma.",
    }
)


def evaluate_expression(source: str, scope: Scope) -> Any:
    """Return the value of the expression `source`."""
    try:
        tree = _parse_expression(source)
        if scope.formatter.number_format.decimal_mark != ".":
            _check_unambiguous_numbers(source, scope.formatter.number_format)
        return _evaluate_node(tree, scope)
    except RecursionError:
        raise FourfoldError("this expression is nested too deeply.", "Split it up.") from None


def evaluate_condition(source: str, scope: Scope) -> bool:
    """Return the value of the expression `source`, which must be true or false."""
    result = evaluate_expression(source, scope)
    if not isinstance(result, bool):
        fix = "Write a comparison, such as m.recall > 0.8, with no commas in its numbers."
        raise FourfoldError(f"'{source}' is {describe_type(result)}, not a condition.", fix)
    return result


def is_truthy(value: object) -> bool:
    """Return the truth value of `value`. Text is refused, or 'no' would count as true."""
    if isinstance(value, str):
        raise FourfoldError(f"the text '{value}' is not a condition.", "Compare it with ==.")
    return bool(unwrap_number(value))


@lru_cache(maxsize=4096)
def _parse_expression(source: str) -> ast.expr:
    """Return the syntax tree of `source`. Raises where Python would misread a number."""
    text = source.strip()
    if text.startswith("{{") and text.endswith("}}"):
        text = text[2:-2].strip()
    if len(text) > MAX_EXPRESSION_LENGTH:
        cause = f"an expression is over {MAX_EXPRESSION_LENGTH} characters long."
        raise FourfoldError(cause, "Split it up.")
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's advice is for Python programs
            tree = ast.parse(text, mode="eval").body
    except SyntaxError, ValueError, MemoryError, RecursionError:
        raise _create_syntax_error(text) from None
    if isinstance(tree, ast.Tuple) and re.search(r"\d,\d", text):
        fix = "Leave commas out of numbers, and write decimals with a point."
        raise FourfoldError(f"'{text}' would be read as a list.", fix)
    if "%" in text and any(map(_is_misread_percentage, ast.walk(tree))):
        raise FourfoldError(f"in '{text}', % would take a remainder.", _SYNTAX_FIXES["%"])
    return tree


def _is_misread_percentage(node: ast.AST) -> bool:
    """Return whether `node` is like `15% + fee`, which Python reads as 15 % (+fee)."""
    match node:
        case ast.BinOp(op=ast.Mod(), right=ast.UnaryOp(op=ast.USub() | ast.UAdd())):
            return True
    return False


@lru_cache(maxsize=4096)
def _check_unambiguous_numbers(source: str, number_format: NumberFormat) -> None:
    """Raise if the expression `source` has a number that `number_format` reads differently."""
    unquoted_text = re.sub(r"""'[^']*'|"[^"]*\"""", "", source)
    for literal in re.findall(r"(?<![\w.])\d+\.\d+", unquoted_text):
        parse_number(literal, number_format)
    if match := re.search(
        rf"(?<![\w.])\d+{re.escape(number_format.decimal_mark)}\d+", unquoted_text
    ):
        raise FourfoldError(
            f"'{match[0]}' is ambiguous: it could be one number or two.",
            "In an expression, write decimals with a point, and a space after each comma.",
        )


def _create_syntax_error(text: str) -> FourfoldError:
    fix = next((fix for substring, fix in _SYNTAX_FIXES.items() if substring in text), "")
    return FourfoldError(f"cannot read the expression '{text}'.", fix)


def _evaluate_node(node: ast.expr, scope: Scope) -> Any:
    scope.consume_steps(1)
    match node:
        case ast.Attribute():
            owner = _evaluate_node(node.value, scope)
            scope.consume_steps(measure_size(owner) if isinstance(owner, Matrix) else 0)
            value = get_attribute(owner, node.attr)
            return remove_solver_error(value) if scope.is_solved else value
        case ast.Name():
            value = _look_up_name(node.id, scope)
            return remove_solver_error(value) if scope.is_solved else value
        case ast.Constant(value=float(number)) if abs(number) < 1e300:
            return _enforce_limits(Fraction(repr(number)), scope)
        case ast.Constant(value=int() | str() | None):
            return _enforce_limits(node.value, scope)
        case ast.Call():
            return _evaluate_call(node, (), scope)
        case ast.BinOp(op=ast.BitOr()):
            return _evaluate_call(node.right, (_evaluate_node(node.left, scope),), scope)
        case ast.BinOp() if type(node.op) in _BINARY_OPERATORS:
            left, right = _evaluate_node(node.left, scope), _evaluate_node(node.right, scope)
            if scope.is_perturbed and isinstance(node.op, ast.Pow) and type(left) is Fraction:
                return wrap_float_function(math.pow)(left, right)  # or it may pass the digit limit
            value = _enforce_limits(_apply_operator(type(node.op), left, right), scope)
            return remove_solver_error(value) if scope.is_solved else value
        case ast.UnaryOp(op=ast.Not()):
            return not is_truthy(_evaluate_node(node.operand, scope))
        case ast.UnaryOp(op=ast.USub()):
            return _apply_operator(ast.Sub, 0, _evaluate_node(node.operand, scope))
        case ast.BoolOp():
            combine = all if isinstance(node.op, ast.And) else any
            return combine(is_truthy(_evaluate_node(operand, scope)) for operand in node.values)
        case ast.Compare():
            values = [_evaluate_node(operand, scope) for operand in (node.left, *node.comparators)]
            scope.consume_steps(measure_size(tuple(values)))
            return all(map(_compare_values, node.ops, values, values[1:], strict=False))
        case ast.IfExp():
            branch = node.body if is_truthy(_evaluate_node(node.test, scope)) else node.orelse
            return _evaluate_node(branch, scope)
        case ast.List() | ast.Tuple():
            return _enforce_limits(tuple(_evaluate_node(item, scope) for item in node.elts), scope)
        case ast.Subscript():
            return get_item(_evaluate_node(node.value, scope), _evaluate_node(node.slice, scope))
        case ast.ListComp(generators=[loop]) | ast.GeneratorExp(generators=[loop]):
            return _enforce_limits(tuple(_evaluate_comprehension(node.elt, loop, scope)), scope)
    raise _create_syntax_error(ast.unparse(node))


def _look_up_name(name: str, scope: Scope) -> Any:
    """Return the variable or constant `name`, or raise an error that suggests what was meant."""
    if name in scope.values:
        return scope.values[name]
    if name in CONSTANTS:
        return CONSTANTS[name]
    if name == "pi":  # not reserved, as it is also a common name for prevalence
        return Fraction(math.pi)
    matrix_names = [key for key, value in scope.values.items() if isinstance(value, Matrix)]
    if name in FUNCTIONS:
        fix = f"It is a function: write {name}(…)."
    elif matrix_names and _has_measure(scope.values[matrix_names[0]], name):
        fix = f"Did you mean '{matrix_names[0]}.{name}'?"
    else:
        default_fix = "Define it under 'given' or 'let', or quote text."
        fix = suggest_statistic(name, scope.values) or default_fix
    raise FourfoldError(f"unknown name '{name}'.", fix)


def _has_measure(matrix: Matrix, name: str) -> bool:
    try:
        matrix.get_measure(name)
    except FourfoldError:
        return False
    return True


def _evaluate_call(node: ast.expr, piped_arguments: tuple[Any, ...], scope: Scope) -> Any:
    """Evaluate `f(x, y)` or its other spellings, `x | f(y)` and `x.f(y)`."""
    callee, arguments, options = node, list(piped_arguments), {}
    if isinstance(node, ast.Call):
        callee = node.func
        if isinstance(callee, ast.Attribute):
            arguments.insert(0, _evaluate_node(callee.value, scope))
            callee = ast.Name(callee.attr)
        arguments += [_evaluate_node(argument, scope) for argument in node.args]
        options = {
            keyword.arg or "**": _evaluate_node(keyword.value, scope) for keyword in node.keywords
        }
    if not isinstance(callee, ast.Name):
        fix = "Put brackets round the filtered part: (x | length) - 1." if piped_arguments else ""
        raise FourfoldError(f"'{ast.unparse(callee)}' is not a function.", fix)
    scope.consume_steps(measure_size((*arguments, *options.values())))
    return _enforce_limits(call_function(callee.id, arguments, options, scope), scope)


def _evaluate_comprehension(
    element: ast.expr, loop: ast.comprehension, scope: Scope
) -> Iterator[Any]:
    items = _evaluate_node(loop.iter, scope)
    for _ in bind_loop_variable(ast.unparse(loop.target), items, scope):
        if all(is_truthy(_evaluate_node(test, scope)) for test in loop.ifs):
            yield _evaluate_node(element, scope)


def bind_loop_variable(target: str, items: object, scope: Scope) -> Iterator[None]:
    """Yield once with `target`, 'x' or 'x, y', bound to each of `items`, then restore the scope."""
    names = [name.strip() for name in target.strip("()").split(",")]
    if not all(name.isidentifier() for name in names):
        raise FourfoldError(f"a loop takes names, as in 'x' or 'x, y', not '{target}'.")
    shadowed = {name: scope.values[name] for name in names if name in scope.values}
    try:
        for item in require_list(items):
            scope.consume_steps(1)
            values = require_list(item) if len(names) > 1 else (item,)
            if len(values) != len(names):
                raise FourfoldError(f"'{target}' cannot take a list of {len(values)}.")
            scope.values.update(zip(names, values, strict=True))
            yield
    finally:
        for name in names:
            scope.values.pop(name, None)
        scope.values.update(shadowed)


def _apply_operator(operator_type: type, left: Any, right: Any) -> Any:
    """Return the result of a binary operator. Division by 0 and undefined operands give None."""
    if operator_type is ast.Add and type(left) is type(right):
        if isinstance(left, Matrix):
            return add_matrices(left, right)
        if isinstance(left, str | tuple):
            return left + right
    _check_comparable_measures(left, right)
    first, second = to_number(left), to_number(right)
    if first is None or second is None:
        return None
    try:
        return _BINARY_OPERATORS[operator_type](first, second)
    except ZeroDivisionError:
        return None


def _compare_values(comparison: ast.cmpop, left: Any, right: Any) -> bool:
    _check_comparable_measures(left, right)
    if isinstance(comparison, ast.In | ast.NotIn):
        is_member = unwrap_number(left) in map(unwrap_number, require_list(right))
        return is_member == isinstance(comparison, ast.In)
    if type(comparison) not in _ORDERING_OPERATORS:
        is_equal = bool(unwrap_number(left) == unwrap_number(right))
        return is_equal == isinstance(comparison, ast.Eq | ast.Is)
    first, second = to_number(left), to_number(right)
    if first is None or second is None:
        raise UnsuitableValuesError(
            "an undefined value is neither larger nor smaller than another.",
            "Test it first: x is not undefined and x > 0.5.",
        )
    return _ORDERING_OPERATORS[type(comparison)](first, second)


def _check_comparable_measures(left: object, right: object) -> None:
    """Raise if `left` and `right` are one metric of two models whose cases differ."""
    if isinstance(left, Measure) and isinstance(right, Measure) and left.key == right.key:
        check_same_cases((left.source, right.source))


def measure_size(value: object) -> int:
    """Return the number of steps that creating or reading `value` costs."""
    if type(value) is int or type(value) is Measure:
        return 1
    if isinstance(value, tuple):
        return 1 + sum(map(measure_size, value))
    if isinstance(value, Matrix):
        return len(value.labels) ** 2
    if isinstance(value, Scores):
        return sum(value.supports)
    if isinstance(value, MarkdownBlock):
        return len(value.markdown)
    if isinstance(value, Embed):
        return 1000
    return len(value) if isinstance(value, str) else 1


def _enforce_limits(value: Any, scope: Scope) -> Any:
    """Return `value`, after checking its digits or charging its size to `scope`."""
    if is_number(number := unwrap_number(value)):
        check_digit_limit(number)
    else:
        scope.consume_steps(measure_size(value))
    return value
