"""What Obsidian, GitHub and MkDocs add to Markdown."""

import re

import pytest

from fourfold.markup import TrustedHtml, render_markdown


def render_html(text, **options):
    rendered = render_markdown(text, math="tex", **options)
    assert rendered.problems == ()
    return rendered.html


def render_box(look, title, body=""):
    return f'<div class="callout {look}"><p class="callout-title">{title}</p>{body}</div>'


def render_details(look, title, body, state=""):
    summary = f'<summary class="callout-title">{title}</summary>'
    return f'<details class="callout {look}"{state}>{summary}{body}</details>'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> [!WARNING]\n> a", render_box("callout-warning", "Warning", "<p>a</p>")),
        ("> [!faq] Why $x$?", render_box("callout-question", r"Why \(x\)?")),
        ("> [!recall]\n> a", render_box("callout-note", "Recall", "<p>a</p>")),
        ("> [!note] T\nlazy", render_box("callout-note", "T", "<p>lazy</p>")),
        ("> [!hint]- 1. Start\n> a", render_details("callout-tip", "1. Start", "<p>a</p>")),
        ("> [!hint]+ > 5\n> a", render_details("callout-tip", "&gt; 5", "<p>a</p>", " open")),
        (
            "> [!info]\n> [!bug]",
            render_box("callout-info", "Info") + render_box("callout-bug", "Bug"),
        ),
        (
            "> [!info]\n> > [!bug]",
            render_box("callout-info", "Info", render_box("callout-bug", "Bug")),
        ),
        ("> [!solution]\n> a", render_details("solution", "Solution", "<p>a</p>")),
        ('!!! tip "*T*"\n    - a', render_box("callout-tip", "<em>T</em>", "<ul><li>a</li></ul>")),
        ('!!! tip ""\n\n    a', '<div class="callout callout-tip"><p>a</p></div>'),
        ("??? note\n\ta\n\nb", render_details("callout-note", "Note", "<p>a</p>") + "<p>b</p>"),
        (
            "???+ note inline end\n    a",
            render_details("callout-note", "Note", "<p>a</p>", " open"),
        ),
        (
            "<details><summary>*T*</summary>\n**a**\n</details>",
            render_details("callout-note", "<em>T</em>", "<p><strong>a</strong></p>"),
        ),
    ],
)
def test_callouts(text, expected):
    assert render_html(text) == expected


def test_paper_has_nothing_folded():
    text = '> [!hint]- T\n> a\n\n=== "One"\n    b\n=== "Two"\n    c'
    assert render_html(text, unfolded=True) == (
        render_box("callout-tip", "T", "<p>a</p>")
        + render_box("callout-note", "One", "<p>b</p>")
        + render_box("callout-note", "Two", "<p>c</p>")
    )


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("So $$x$$ holds", [r"\[x\]"]),
        ("Text\n$$\na \\\\\n\n- b\n$$\ntext", [r"\[a \\ - b\]"]),
        ("So $$a\n- b\n$$ holds", [r"\[a - b\]"]),
        ("> [!note]\n> $$\n> a < b\n> $$", [r"\[a &lt; b\]"]),
        ("```math\nx\n```\n\\[\ny\n\\]\n\\(z\\)", [r"\[x\]", r"\[y\]", r"\(z\)"]),
        ("\\begin{align}\na &= b\n\\end{align}", [r"\[\begin{align} a &amp;= b \end{align}\]"]),
        (r"$ \frac{a}{b} $ and $2x$ and $0.5$", [r"\(\frac{a}{b}\)", r"\(2x\)", r"\(0.5\)"]),
        (r"It costs $5 ($c$), or $\$6$.", [r"\(c\)", r"\(\$6\)"]),
        ("5$ or 6$; $5 item (in US$); $20,000 and $30,000; cost ($) and gain ($); $$$", []),
        ("| $P(A|B)$ | b |\n|-|-|\n| $|x|$ | $a\\|b$ |", [r"\(P(A|B)\)", r"\(|x|\)", r"\(a|b\)"]),
    ],
)
def test_what_is_math(text, formulas):
    assert re.findall(r"\\\(.*?\\\)|\\\[.*?\\\]", render_html(text)) == formulas


@pytest.mark.parametrize(
    "text",
    [
        "a %%SECRET%% b",
        "a <!-- SECRET --> b",
        "a\n%%\nSECRET\n\n# SECRET\n```\n%%\nb",
        "a <!--\n\nSECRET\n--> b",
        "a %% `SECRET %% b",
        "a <span hidden>SECRET</span> b",
        'a\n<div style="display: none">\n\nSECRET\n</div>\nb',
    ],
)
def test_comments_are_never_published(text):
    rendered = render_markdown(text)
    assert rendered.text == "a b"
    assert "SECRET" not in rendered.html


def test_an_open_comment_hides_the_rest_and_says_so():
    rendered = render_markdown("a\n\n%% SECRET\n\nSECRET")
    assert (rendered.html, [item.line for item in rendered.problems]) == ("<p>a</p>", [3])


def test_a_comment_neither_ends_a_callout_nor_moves_line_numbers():
    text = "> [!solution]\n> a\n%% one\n\ntwo %%\n> b $\\bad$"
    assert render_markdown(text, solutions=False).html == ""
    assert [item.line for item in render_markdown(text).problems] == [6]


def test_code_may_show_a_comment():
    assert (
        render_markdown("`%%time` and\n\n- ```\n  <!-- a -->\n  ```").text
        == "%%time and <!-- a -->"
    )


def test_headings():
    text = "# F1 *score*\n\n## Why? {#why}\n\n## $x$ [l](https://x.org)\n\n## Why\n\n> ## Aside"
    rendered = render_markdown(text, math="tex", id_prefix="p-", heading_shift=1, first_line=11)
    assert [(h.level, h.id, h.text, h.html, h.line) for h in rendered.headings] == [
        (2, "p-f1-score", "F1 score", "F1 <em>score</em>", 11),
        (3, "p-why", "Why?", "Why?", 13),
        (3, "p-x-l", "x l", r"\(x\) l", 15),
        (3, "p-why-1", "Why", "Why", 17),
    ]
    assert rendered.anchors == set(re.findall(r' id="([^"]+)"', rendered.html))


def test_a_wikilink_finds_a_heading_as_it_was_typed(resolver):
    rendered = render_markdown(
        "## The $F_1$ score {#f1}\n\n[[#The $F_1$ score]]", resolver=resolver
    )
    assert rendered.anchors == {"f1", resolver.requests[0][2]}


def test_block_ids():
    assert render_html("Rule. ^rule-1\n\n- a\n\n^list") == (
        '<p id="block-rule-1">Rule.</p><ul id="block-list"><li>a</li></ul>'
    )


def test_footnotes_are_numbered_as_met_and_unused_ones_left_out():
    rendered = render_markdown("a[^z] b^[Aside] c[^z]\n\n[^y]: Unused\n[^z]: One\n\n    Two")
    assert re.findall(r">\[(\d)\]<", rendered.html) == ["1", "2", "1"]
    assert rendered.text == "a b c One Two Aside"
    assert set(re.findall(r'href="#([^"]+)"', rendered.html)) <= rendered.anchors


def test_tasks_marks_and_highlighted_code():
    assert re.findall(r'aria-label="(.*?)"', render_html("- [ ] a\n- [x] b")) == ["To do", "Done"]
    assert render_html("==a== but a == b ~5~") == "<p><mark>a</mark> but a == b ~5~</p>"
    assert '<span class="k">def</span>' in render_html("```python\ndef f(): pass\n```")
    assert "&lt;b&gt;" in render_html("```no-such-language\n<b>\n```")


def test_inline_mode_reads_no_blocks():
    assert render_html("1. *a* $x$", inline=True) == r"1. <em>a</em> \(x\)"
    assert render_html("> 0.5", inline=True) == "&gt; 0.5"


def test_embeds_pass_unchanged_and_in_order():
    grid = "<table>\n\n<tr><td>*a* $b$ <!----> <input></td></tr></table>"
    embeds = [TrustedHtml(grid, "grid"), TrustedHtml("<figure></figure>", "figure")]
    text = "> [!note]\n> - x\n>   \ufffc\n>   y\n\n\ufffc"
    assert render_html(text, embeds=embeds) == (
        render_box("callout-note", "Note", f"<ul><li>x{grid}y</li></ul>") + "<figure></figure>"
    )
    assert render_markdown(text, embeds=embeds).text == "Note x grid y figure"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a\n\n> b\n> c $\\frac{1}$", 4, "lacks a part"),
        ("| a |\n|---|\n| 1 |\n| 1 | 2 |", 4, "more cells"),
        ("| a | b |\n|---|", 2, "differ in their columns"),
        ("a\nb[^1]", 2, "has no text"),
        ("a\n\n$$\nx", 3, "never closed"),
        ("a\n\n```\nx", 3, "never closed"),
    ],
)
def test_problems_name_their_line(text, line, words):
    (problem,) = render_markdown(text).problems
    assert (problem.line, problem.is_error) == (line, False)
    assert words in problem.message


def test_an_attribute_list_after_a_link_is_not_shown():
    assert (
        render_markdown('[a](https://example.org){ .button target="_blank" } {b, c}').text
        == "a {b, c}"
    )
