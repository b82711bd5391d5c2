"""The precision, tolerance and key text of a numeric answer."""

import math
from collections.abc import Sequence
from fractions import Fraction

from fourfold.course.expressions.display import (
    MAX_EXACT_FLOAT,
    MAX_PLACES,
    choose_places,
    format_number,
    get_displayed_value,
    is_exact_at,
    round_half_up,
    to_float,
    to_number,
)
from fourfold.course.expressions.values import Measure, Number, UnsuitableValuesError
from fourfold.formatting import format_decimal

# The largest relative difference between the key and the answer from printed values that the
# tolerance is widened to cover. A wider range would accept wrong methods.
MAX_ROUNDING_GAP = Fraction(1, 10)
PRINT_MORE_DIGITS = (
    "Print more digits, as in x | percent(3), or compute the answer from values that are given "
    "as printed."
)


def choose_answer_places(value: Number | None) -> int:
    """Return the decimals to ask for by default: none for a count, and otherwise 3 or more."""
    if isinstance(value, int) or abs(to_float(value or 0)) >= MAX_EXACT_FLOAT:
        return 0
    return choose_places(value)


def check_answer_size(value: Number | None, places: int, tolerance: Fraction) -> None:
    """Raise unless `value` can be typed in `places` decimals and compared as a float."""
    size = abs(to_float(value or 0))
    if 0 < size < 10 / 10**MAX_PLACES and places >= MAX_PLACES:
        raise UnsuitableValuesError(
            f"the answer {format_number(value)} is too small to ask for in decimals.",
            "Ask for it in a smaller unit, and multiply the answer to match.",
        )
    if size > MAX_EXACT_FLOAT * (to_float(tolerance) or 1):
        raise UnsuitableValuesError(
            f"the answer {format_number(value)} has too many digits to check.",
            "Ask for it in a larger unit, or give a 'tolerance' such as 1%.",
        )


def check_places_suffice(value: Number, places: int) -> None:
    """Raise if `places` decimals would turn `value` into a count, a 0 or a 1 that it is not."""
    rounded = round_half_up(value, places)
    if rounded != value and (places == 0 or rounded in (0, 1)):
        raise UnsuitableValuesError(
            f"the answer {format_number(value)} needs more than the {places} decimal places that "
            "this question asks for.",
            "Set 'places', or narrow the ranges.",
        )


def widen_tolerance(
    value: Number, places: int, tolerance: Fraction, printed_answers: Sequence[Number | None]
) -> Fraction:
    """Return `tolerance`, widened if necessary to accept each of `printed_answers`.

    Those are the answers that the statement's rounded values lead to. Raises if one is undefined,
    or is rejected by `tolerance` and further than `MAX_ROUNDING_GAP` from `value`.
    """
    widened = tolerance
    for answer in printed_answers:
        if answer is None:
            cause = "this answer cannot be computed from the rounded values that are printed."
            raise UnsuitableValuesError(cause, PRINT_MORE_DIGITS)
        rounded_gap = abs(round_half_up(answer, places) - value)
        exact_gap = abs(Fraction(answer) - value)
        gap = max(rounded_gap, exact_gap) if places else rounded_gap
        if gap <= tolerance:
            continue
        if exact_gap > MAX_ROUNDING_GAP * abs(Fraction(value)):
            raise UnsuitableValuesError(
                f"the rounded values that are printed give {format_decimal(answer, places)}, but "
                f"the key would say {format_decimal(Fraction(value), places)}.",
                PRINT_MORE_DIGITS,
            )
        scale = 10 ** (places + 1)
        widened = max(widened, Fraction(math.ceil(gap * scale), scale))
    return widened


def format_key(answer: object, places: int) -> str:
    """Return the key's English text for `answer`, such as '8/9 ≈ 0.889', with `places` decimals."""
    value = to_number(answer)
    if value is None or (isinstance(value, int) and not places):
        return format_number(value)
    if abs(to_float(value)) >= MAX_EXACT_FLOAT:
        return ("" if get_displayed_value(value) == value else "≈ ") + format_number(value)
    text, is_exact = format_decimal(Fraction(value), places), is_exact_at(value, places)
    if isinstance(answer, Measure) and (ratio := answer.ratio):
        return f"{'/'.join(map(format_number, ratio))} {'=' if is_exact else '≈'} {text}"
    if is_exact:
        return text
    if value.denominator < 1000:
        return f"{format_number(value.numerator)}/{value.denominator} ≈ {text}"
    return f"≈ {text}"
