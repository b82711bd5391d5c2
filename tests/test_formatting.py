from fractions import Fraction

import pytest

from fourfold import formatting


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (formatting.format_decimal(0.0625), "0.063"),
        (formatting.format_decimal(Fraction(247, 2000)), "0.124"),
        (formatting.format_decimal(-0.0001), "0.000"),
        (formatting.format_decimal(-1234.5, 0), "−1,235"),
        (formatting.format_rate(0.99996), "0.99996"),
        (formatting.format_rate(0.00004), "0.00004"),
        (formatting.format_percent(0.9999), ">99.9%"),
        (formatting.format_percent(Fraction(1, 16)), "6.3%"),
        (formatting.format_number(1234567.8), "1,234,568"),
        (formatting.format_number(240 / 7, 3), "34.3"),
        (formatting.format_list(list("abcde"), max_items=3), "a, b and 3 more"),
        (formatting.sanitize_line("a\n\x1b[2Jb"), "a \ufffd[2Jb"),
    ],
)
def test_formatted_text(text, expected):
    assert text == expected
