"""Expression trees, so that one formula is evaluated, typeset and shown with its values."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from numbers import Real
from typing import Any, Literal

type Operator = Literal["+", "-", "*", "/", "sqrt"]
_ARITHMETIC: Mapping[str, Callable[[Any, Any], Any]] = frozendict(
    {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "/": operator.truediv,
    }
)
_PRECEDENCE = frozendict({"+": 1, "-": 1, "*": 2, "/": 2, "sqrt": 3})


@dataclass(frozen=True)
class Term:
    """A symbol (`TP`), an integer, or the operator `head` applied to `operands`."""

    head: str | int
    operands: tuple[Term, ...] = ()

    def __add__(self, other: Term) -> Term:
        return self._chain_operand("+", other)

    def __sub__(self, other: Term) -> Term:
        return Term("-", (self, other))

    def __mul__(self, other: Term) -> Term:
        return self._chain_operand("*", other)

    def __truediv__(self, other: Term) -> Term:
        return Term("/", (self, other))

    def _chain_operand(self, head: Operator, other: Term) -> Term:
        """Return `self <head> other`, flattening a chain of the associative operator `head`."""
        return Term(head, (*self.operands, other) if self.head == head else (self, other))

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """Return the value under the symbol `values`: exact on Fractions, except for a root."""
        if not self.operands:
            return values[self.head] if isinstance(self.head, str) else self.head
        results = [operand.evaluate(values) for operand in self.operands]
        if self.head == "sqrt":
            return math.sqrt(results[0]) if isinstance(results[0], Real) else results[0] ** 0.5
        return reduce(_ARITHMETIC[str(self.head)], results)

    def to_text(self, values: Mapping[str, object] | None = None) -> str:
        """Return the term as one line of text, with any `values` substituted for symbols."""
        if not self.operands:
            return str((values or {}).get(str(self.head), self.head))
        if self.head == "sqrt":
            return f"√({self.operands[0].to_text(values)})"
        parts = [
            f"({term.to_text(values)})" if self._needs_parentheses(index) else term.to_text(values)
            for index, term in enumerate(self.operands)
        ]
        return {"+": " + ", "-": " − ", "*": " × ", "/": " / "}[str(self.head)].join(parts)

    def to_tex(self, values: Mapping[str, object] | None = None) -> str:
        """Return the term as TeX, with any `values` substituted for symbols."""
        if not self.operands:
            if isinstance(self.head, str) and not values:
                return rf"\mathrm{{{self.head}}}"
            return self.to_text(values).replace(",", "{,}")
        parts = [term.to_tex(values) for term in self.operands]
        if self.head == "sqrt":
            return rf"\sqrt{{{parts[0]}}}"
        if self.head == "/":
            return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"
        for index, term in enumerate(self.operands):
            if self._needs_parentheses(index) and term.head != "/":
                parts[index] = f"({parts[index]})"
        return {"+": " + ", "-": " - ", "*": r" \times "}[str(self.head)].join(parts)

    def _needs_parentheses(self, index: int) -> bool:
        """Return whether operand `index` needs parentheses in infix notation."""
        inner = self.operands[index]
        if not inner.operands:
            return False
        outer_precedence, inner_precedence = (
            _PRECEDENCE[str(self.head)],
            _PRECEDENCE[str(inner.head)],
        )
        is_order_sensitive = self.head in ("-", "/") and (index > 0 or inner.head == "/")
        return inner_precedence < outer_precedence or (
            inner_precedence == outer_precedence and is_order_sensitive
        )


def sqrt(term: Term) -> Term:
    """Return the term for the square root of `term`."""
    return Term("sqrt", (term,))


TP, FN, FP, TN = Term("TP"), Term("FN"), Term("FP"), Term("TN")
