import re
from fractions import Fraction
from html import escape

from hypothesis import given
from hypothesis import strategies as st

from fourfold.export.cloze import render_cloze
from fourfold.export.conversion import create_range
from fourfold.export.model import ChoiceOption, ChoicePart
from fourfold.export.portable_html import (
    escape_text,
    make_portable,
    resolve_image_urls,
    use_dollar_delimiters,
)
from fourfold.export.serialization import render_xml
from fourfold.formatting import ENGLISH, format_decimal
from tests.export.graders import GAP, extract_text, parse_gap

PIECES = [*"\\{}~#=%&<>$[]();:1 a\"'", "]]>", "&amp;", "&#35;", "{1:NUMERICAL:=1}", "{#1}", "%50%"]
SPECIAL_TEXT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


@given(st.lists(st.tuples(SPECIAL_TEXT, SPECIAL_TEXT), min_size=2, max_size=4), SPECIAL_TEXT)
def test_any_text_comes_back_from_a_gap_unchanged(pairs, statement):
    options = tuple(
        ChoiceOption(escape_text(a), not i, escape_text(b)) for i, (a, b) in enumerate(pairs)
    )
    text = render_cloze(escape_text(statement), [ChoicePart("", 1, options, False, "")], ENGLISH)
    (answer_field,) = (parse_gap(*found) for found in GAP.findall(text))
    assert [(extract_text(a.text), extract_text(a.feedback)) for a in answer_field.answers] == pairs
    assert [answer.credit for answer in answer_field.answers] == [1] + [0] * (len(pairs) - 1)
    assert extract_text(GAP.sub("", text)).startswith(statement)


@given(st.fractions(-(10**7), 10**7, max_denominator=10**4), st.integers(0, 6))
def test_a_written_range_covers_the_tolerance_and_little_more(exact, places):
    tolerance = Fraction(1, 2 * 10**places)
    value = create_range(exact, tolerance, places, ENGLISH)
    assert all(re.fullmatch(r"-?\d+(\.\d+)?", text) for text in (value.center, value.tolerance))
    center, radius = Fraction(value.center), Fraction(value.tolerance)
    rounded = Fraction(format_decimal(exact, places).replace(",", "").replace("−", "-"))
    assert all(abs(x - center) <= radius for x in (rounded, exact - tolerance, exact + tolerance))
    assert radius < tolerance * Fraction(1001, 1000)


def test_only_formulas_are_left_for_mathjax():
    html = make_portable(r"<p>$$ a \[x \\[2pt] y\] \(z\) \( <code>\[k\]</code></p>", {})
    assert extract_text(html).strip() == r"$$ a \[x \\[2pt] y\] \(z\) \( \[k\]"
    assert re.findall(r"\$\$.*?\$\$", use_dollar_delimiters(html)) == [r"$$x \\[2pt] y$$"]
    assert html.count(r"\(") == 1


def test_links_into_the_site_become_text_and_ids_go():
    html = make_portable(
        '<p id="a"><a href="">one</a> <a href="https://example.org">two</a></p>', {}
    )
    assert html == '<p><span>one</span> <a href="https://example.org">two</a></p>'


def test_words_that_look_like_an_image_are_not_one():
    images = {}
    text = escape('<img src="fourfold-image:a.png">')
    html = make_portable(
        f'<p>{text}</p><img alt="" src="data:image/svg+xml;base64,PHN2Zy8+">', images
    )
    ((name, content),) = images.items()
    assert name.endswith(".svg") and content == b"<svg/>"
    assert re.findall('here/[^"]*', resolve_image_urls(html, "here/")) == [f"here/{name}"]


def test_control_characters_cannot_break_the_xml():
    assert b"<title>a b &lt;</title>" in render_xml(
        "canvas-meta.xml", id="q", title="a\x0cb <", points=1
    )


def test_grids_and_callouts_read_without_a_style_sheet(browser, moodle):
    page = browser.new_page()
    page.set_content(moodle["2.1 Screening"][0].text)
    assert page.locator("[class], style, details").count() == 0
    border = "node => getComputedStyle(node).borderLeftWidth"
    assert page.locator("td:has(input)").evaluate_all(f"all => all.map({border})") == ["1px"] * 4
    assert page.locator("div:has(> p:text('Mind the rows'))").evaluate(border) == "4px"
    assert page.locator("th").all_inner_texts() == ["Actual", "Predicted", *["Ill", "Well"] * 2]
    page.close()
