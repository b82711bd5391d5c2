"""An author's text cannot run scripts, load from elsewhere, break the page or stall a build."""

import random
import re
from html.parser import HTMLParser

import pytest

from fourfold.markup import TrustedHtml, render_markdown

VOID = {"br", "hr", "img", "input", "wbr"}
FORBIDDEN = {"script", "style", "iframe", "object", "embed", "link", "meta", "base", "svg", "form"}


class HtmlAudit(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.open = []
        self.feed(html)
        assert self.open == []
        assert not re.search("[\x02\x03\U000f0000-\U000fffff]|klzzwxh", html)

    def handle_starttag(self, tag, attributes):
        assert tag not in FORBIDDEN
        for name, value in attributes:
            assert not name.startswith("on")
            assert name not in ("srcset", "background", "ping", "action")
            assert name != "href" or re.match(r"https?://|mailto:|#|Recall\.html|$", value)
            assert name != "src" or value.startswith("assets/")
            assert name != "style" or "url" not in value
        if tag not in VOID:
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<style>p{}</style>",
        '<iframe src="https://x.org"></iframe>',
        '<b onclick="x()">a</b>',
        "<img src=roc.png onerror=x()>",
        '<img src="//x.org/a.png">',
        "![a](file:///etc/a.png)",
        "![a](data:image/svg+xml;base64,AAAA)",
        "[a](javascript:x())",
        "[a](JaVa&#115;cript:x)",
        '<a href="java\nscript:x()">a</a>',
        "[a]\n\n[a]: javascript:x",
        r"$\href{javascript:x}{a}$",
        r'$\color{" onclick="x}{a}$',
    ],
)
def test_what_is_refused_is_also_reported(text, resolver):
    rendered = render_markdown(text, resolver=resolver)
    HtmlAudit(rendered.html)
    assert rendered.problems


@pytest.mark.parametrize(
    "text", ["a <b and c> d", "if <threshold> holds", "the <table> tag", "<i>"]
)
def test_angle_brackets_in_prose_stay_visible(text):
    rendered = render_markdown(text)
    assert (rendered.text, rendered.problems) == (text, ())
    assert rendered.html.count("<") == 2


def test_formatting_tags_work():
    assert render_markdown(
        '**H<sub>2</sub>** <span style="color:red;background:url(a)">*b*</span>'
    ).html == ('<p><strong>H<sub>2</sub></strong> <span style="color:red"><em>b</em></span></p>')
    assert render_markdown("<table>\n  <tr>\n    <td colspan=2>$5<td>*b*</tr>\n</table>").html == (
        '<div class="table-frame" tabindex="0"><table><tr>'
        '<td colspan="2">$5</td><td><em>b</em></td></tr></table></div>'
    )


FRAGMENTS = (
    *"\n\n\n   >>-*_`$[]()|\\<!#=~^\"'&\t",
    *(
        "\n\n",
        "\n> ",
        "\n- ",
        "\n    ",
        "1. ",
        "$$",
        "```",
        "%%",
        "<!--",
        "-->",
        "**",
        "==",
        "a",
        "b ",
    ),
    *(
        "[!solution]",
        "!!! note",
        '=== "t"',
        "[^1]",
        "[^1]: ",
        "^[",
        "[[",
        "]]",
        "![",
        "](",
        "[a]: ",
    ),
    *(
        "Recall",
        "roc.png",
        "javascript:x",
        "https://x.org",
        "|-|\n",
        "{#i}",
        " ^i",
        "\\frac",
        "{",
        "}",
    ),
    *(
        "<b>",
        "</b>",
        "<div>",
        "</div>",
        "<details>",
        "</details>",
        "<summary>",
        "</summary>",
        "<pre>",
    ),
    *(
        "</pre>",
        "<script>",
        "<a href='",
        "'>",
        "</a>",
        "<img src=",
        "\n\ufffc\n",
        "\U000f0000",
    ),
)


@pytest.mark.parametrize("seed", range(5))
def test_random_input_gives_well_formed_and_harmless_html(seed, resolver):
    generator, embeds = random.Random(seed), [TrustedHtml('<i class="held">x</i>')]
    for _ in range(600):
        text = "".join(generator.choices(FRAGMENTS, k=generator.randint(1, 40)))
        rendered = render_markdown(
            text, resolver=resolver, embeds=embeds, inline=generator.random() < 0.1
        )
        HtmlAudit(rendered.html)
        assert all(1 <= item.line <= text.count("\n") + 1 for item in rendered.problems)


@pytest.mark.parametrize(
    "text",
    [
        ">" * 5000,
        "> # a\nb\n" * 20_000,
        "- " * 5000 + "a",
        "<div>" * 5000 + "</div>",
        "<b>" * 900 + "</b>" * 900,
        "[" * 50_000,
        "[a](" * 20_000,
        "$a$ " * 20_000,
        "*a " * 20_000,
        "^[" * 20_000,
        "a" * 200_000,
        "a\n" * 1_100_000,
        "$" + "{" * 1000 + "}" * 1000 + "$",
        "$" + "\\sqrt " * 600 + "x$",
        "$$" + "x+" * 20_000 + "$$",
    ],
    ids=lambda text: text[:8],
)
def test_oversized_inputs_end_with_a_problem(text):
    assert render_markdown(text).problems
