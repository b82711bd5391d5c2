import random
import re
from base64 import b64decode
from xml.etree.ElementTree import fromstring

import pytest
from fontTools.pens.boundsPen import BoundsPen
from fontTools.svgLib.path import parse_path
from fontTools.ttLib import TTFont

from fourfold.errors import FourfoldError
from fourfold.markup.math import render_formula
from fourfold.markup.math.mathml import parse_tex, serialize_mathml
from fourfold.metrics.definitions import COUNT_METRICS
from fourfold.resources import FONTS

MODES = ("mathml", "svg", "tex")


@pytest.mark.parametrize(
    ("tex", "markup"),
    [
        (r"\mathrm{TP}", '<mi mathvariant="normal">TP</mi>'),
        (r"\mathrm{P}", '<mi mathvariant="normal">P</mi>'),
        (r"\mathbf{xy}", "<mi>𝐱</mi><mi>𝐲</mi>"),
        (r"\mathbb{RN}", "<mi>ℝ</mi><mi>ℕ</mi>"),
        (r"\text{5\% \& <b>}", "<mtext>5%\xa0&amp;\xa0&lt;b&gt;</mtext>"),
        (r"1{,}000", "<mn>1</mn><mn>,</mn><mn>000</mn>"),
        (r"a \pm b", "<mo>±</mo>"),
        (r"a = -1", '<mo form="prefix">−</mo>'),
        (r"\begin{aligned} a &= b \end{aligned}", 'class="aligned"'),
        (r"a \\ b", "</mtr><mtr>"),
    ],
)
def test_mathml_is_mathml_core(tex, markup):
    assert markup in render_formula(tex, "mathml").html


@pytest.mark.parametrize(
    ("tex", "words"),
    [
        (r"\foo{x}", r"unknown command \foo"),
        (r"\mathfoo{x}", r"unknown command \mathfoo"),
        (r"\text{\alpha}", "inside text"),
        (r"\frac{1}{2", "lacks a }"),
        (r"a}", "a } too many"),
        (r"\frac{1}", "lacks a part"),
        (r"{x^}", "lacks a part"),
        (r"x_1_2", "double subscripts"),
        (r"\left( x", r"lacks a \right"),
        (r"\begin{tikz} a \end{tikz}", "unknown environment"),
        (r"\begin{cases} a \end{matrix}", r"lacks a \end{cases}"),
        (r"85%", r"Write \%"),
        (r"a & b", r"Write \&"),
        (r"\def\a{\a\a}\a", "not supported"),
        (r"\style{color:red}{x}", "not supported"),
        (r"\emph{&#xFDD0;}", "not TeX"),
        (r"\sqrt", "incomplete"),
        (" ", "empty"),
    ],
)
@pytest.mark.parametrize("mode", MODES)
def test_bad_tex_is_an_error_in_every_mode(tex, words, mode):
    with pytest.raises(FourfoldError, match=re.escape(words)):
        render_formula(tex, mode)


@pytest.mark.parametrize(
    ("tex", "words"),
    [
        (r"2\frac{1}{2}", "2 1/2"),
        (r"\text{if $x > 0$, \$5}", "if x > 0, $5"),
        (r"\operatorname*{arg\,max}", "arg max"),
        (r"\mathop{xy} 10^{-3}", "xy10^(−3)"),
    ],
)
def test_a_formula_as_plain_text(tex, words):
    assert render_formula(tex, "svg").text == words


def test_tex_is_escaped_for_export():
    assert render_formula("a<b", "tex").html == r"\(a&lt;b\)"
    assert render_formula("a\n+ b", "tex", display=True).html == r"\[a + b\]"


@pytest.mark.parametrize("metric", COUNT_METRICS.values(), ids=COUNT_METRICS)
def test_every_metric_can_be_set(metric):
    assert "<math" in render_formula(metric.formula.to_tex(), "mathml").html
    assert get_glyph_paths(metric.formula.to_tex())


def test_reusing_a_shape_never_changes_a_formula():
    draw = random.Random(0)
    tex_fragments = [
        r"\frac{#}{#}",
        r"\frac #{#}",
        "x^#",
        "x^ #",
        "x_{#}^{#}",
        r"\sqrt[#]{#}",
        "+",
        "=",
        "#",
        r"\mathbf{#}",
        r"\text{at #}",
        r"\hspace{#em}",
        r"\overset{#}{#}",
        "#{,}#",
        ".#",
    ]
    numbers = ["7", "42", "0.125", "97000031", "007"]
    compared = 0
    for _ in range(600):
        shape = " ".join(draw.choices(tex_fragments, k=3))
        tex = re.sub("#", lambda _: draw.choice(numbers), shape)
        try:
            direct = serialize_mathml(parse_tex(tex, display=False))
        except FourfoldError:
            with pytest.raises(FourfoldError):
                render_formula(tex, "mathml")
        else:
            compared += 1
            assert direct in render_formula(tex, "mathml").html
    assert compared > 400


def render_svg_tree(tex):
    return fromstring(b64decode(re.search(r'base64,([^"]+)', render_formula(tex, "svg").html)[1]))


def get_glyph_paths(tex):
    return [path.get("d") for path in render_svg_tree(tex) if path.get("d")]


def get_bounds(draw):
    draw(pen := BoundsPen(None))
    return pen.bounds


def test_paper_shows_the_digits_that_were_written():
    """Each outline is recognised by its bounds in the font, as fontTools reads them."""
    font = TTFont(FONTS / "math.woff2")
    glyphs, names = font.getGlyphSet(), font.getBestCmap()
    known = {digit: get_bounds(glyphs[names[ord(digit)]].draw) for digit in "0123456789."}

    def read(outline):
        left, top, right, bottom = get_bounds(lambda pen: parse_path(outline, pen))
        box = pytest.approx((left, -bottom, right, -top), abs=1)
        return "".join(digit for digit, item in known.items() if item == box)

    draw = random.Random(0)
    for _ in range(20):
        a, b, c = (draw.randint(10, 999) for _ in range(3))
        tex = rf"\dfrac{{{a}}}{{{b} + 1{{,}}000}} = 0.{c}"
        assert "".join(map(read, get_glyph_paths(tex))) == f"{a}{b}10000.{c}"


def test_a_drawing_sits_on_the_baseline_and_has_alt_text():
    def depth(tex):
        return -float(re.search(r"vertical-align:(\S+?)em", render_formula(tex, "svg").html)[1])

    assert depth("x") < 0.06 < 0.2 < depth("y") < depth(r"\dfrac{1}{2}")
    assert 'alt="TP/(TP + FP) &lt; 1"' in render_formula(r"\frac{TP}{TP+FP} < 1", "svg").html
    assert render_formula(r"\sqrt{x_1^2}", "tex").text == "√(x_1^2)"


def test_paper_keeps_rules_stretched_signs_and_foreign_letters():
    array = render_svg_tree(r"\begin{array}{c|c} a & b \\ \hline c & d \end{array}")
    assert sum(shape.tag.endswith("rect") for shape in array) == 2
    assert len(get_glyph_paths(r"\mathop{xy}")) == 2
    assert len(get_glyph_paths(r"\underbrace{aaaaaaaaaa}")) > 10
    assert [shape.text for shape in render_svg_tree(r"\text{猫}")] == ["猫"]


def test_a_formula_too_slow_to_draw_is_refused():
    with pytest.raises(FourfoldError, match="too intricate"):
        render_formula(r"\frac{1}{1+" * 18 + "x" + "}" * 18, "svg")
