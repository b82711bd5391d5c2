"""Links, images and embedded notes."""

import pytest

from fourfold.markup import render_markdown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[Recall]]", '<a href="Recall.html">Recall</a>'),
        ("[[Recall.md|*hit* rate]]", '<a href="Recall.html"><em>hit</em> rate</a>'),
        ("[[Recall#A#Edge cases]]", '<a href="Recall.html#edge-cases">Recall › A › Edge cases</a>'),
        ("[[#Edge cases]]", '<a href="#edge-cases">Edge cases</a>'),
        ("[[Recall#^rule-1|r]]", '<a href="Recall.html#block-rule-1">r</a>'),
        ("[r](Recall.md#Edge%20cases)", '<a href="Recall.html#edge-cases">r</a>'),
        ("See https://x.org/a_b_c.", 'See <a href="https://x.org/a_b_c">https://x.org/a_b_c</a>.'),
        ("![[roc.png]]", '<img alt="" src="assets/roc.png">'),
        ("![[roc.png|ROC|300]]", '<img alt="ROC" src="assets/roc.png" style="width:300px">'),
        ("![$F_1$ *a*](my%20roc.png)", '<img alt="F1 *a*" src="assets/my roc.png">'),
        (
            "![a](<my roc.png>){width=50%}",
            '<img alt="a" src="assets/my roc.png" style="width:50%">',
        ),
        (
            '<img src=roc.png alt="a" width=9>',
            '<img alt="a" src="assets/roc.png" style="width:9px">',
        ),
        ("[[8, 2], [4, 86]] and [0, 1](both ends)", "[[8, 2], [4, 86]] and [0, 1](both ends)"),
    ],
)
def test_addresses(text, expected, resolver):
    rendered = render_markdown(text, resolver=resolver, inline=True)
    assert (rendered.html, rendered.problems) == (expected, ())


def test_a_wikilink_in_a_table_keeps_its_label(resolver):
    rendered = render_markdown(
        "| a | b |\n|-|-|\n| [[Recall\\|x]] | [[Recall|y]] |", resolver=resolver
    )
    assert (rendered.text, rendered.problems) == ("a b x y", ())


def test_dead_links_keep_their_words_and_name_their_lines(resolver):
    rendered = render_markdown(
        "a\n[[Gone]]\n[b](gone.md)\n\n![c](gone.png) [d]\n\n[d]: no.md", resolver=resolver
    )
    assert [item.line for item in rendered.problems] == [2, 3, 5, 7]
    assert rendered.text == "a Gone b c d"
    assert "href" not in rendered.html
    assert (2, "Gone", "") in resolver.requests


def test_without_a_project_only_web_links_work():
    rendered = render_markdown("[[A]]\n![b](b.png)\n[c](https://x.org) [d](#d)")
    assert [item.line for item in rendered.problems] == [1, 2]


def test_a_remote_image_becomes_a_link(resolver):
    rendered = render_markdown("![ROC](https://x.org/roc.png)", resolver=resolver)
    assert rendered.html == '<p><a href="https://x.org/roc.png">ROC</a></p>'
    assert "outside the project" in rendered.problems[0].message


NOTE = """# Top
Intro. ^intro
## Edge cases
Edges.[^1] %%SECRET%%
### Deeper
> [!solution]
> HIDDEN ^key
## Next
Other.

[^1]: Foot.
"""


@pytest.mark.parametrize(
    ("embed", "words"),
    [
        ("N", "Top Intro. Edge cases Edges. Deeper Next Other. b Foot."),
        ("N#Edge cases", "Edge cases Edges. Deeper b Foot."),
        ("N#^intro", "Intro. b"),
    ],
)
def test_embeds(embed, words, resolver):
    resolver.notes["N"] = NOTE
    rendered = render_markdown(f"> [!note] a\n> ![[{embed}]] b", resolver=resolver, solutions=False)
    assert (rendered.text, rendered.problems, rendered.headings) == (f"a {words}", (), ())
    assert "HIDDEN" not in rendered.html


@pytest.mark.parametrize("embed", ["N#^key", "N#Nowhere", "Gone"])
def test_an_embed_finds_neither_what_is_missing_nor_part_of_a_solution(embed, resolver):
    resolver.notes["N"] = NOTE
    rendered = render_markdown(f"a\n\n![[{embed}]]", resolver=resolver)
    assert [item.line for item in rendered.problems] == [3]
    assert "HIDDEN" not in rendered.html


def test_loops_and_explosions_of_embeds_end(resolver):
    resolver.notes |= {"A": "a ![[B]]", "B": "b ![[A]]"}
    (problem,) = render_markdown("x\n\n![[A]]", resolver=resolver).problems
    assert problem.line == 3
    assert "embeds itself" in problem.message
    resolver.notes |= {f"L{level}": f"![[L{level + 1}]] " * 50 for level in range(9)}
    (problem,) = render_markdown("x\n\n![[L0]]", resolver=resolver).problems
    assert (problem.line, problem.is_error) == (3, True)
