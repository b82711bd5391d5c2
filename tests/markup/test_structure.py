"""Plain Markdown has the structure that markdown-it-py gives it."""

import random
import re
from html.parser import HTMLParser
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from fourfold.markup import inline, render_markdown

ORACLE = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    .use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
)
ORACLE.add_render_rule("math_inline", lambda _, tokens, at, *__: rf"\({tokens[at].content}\)")
ORACLE.add_render_rule(
    "math_block", lambda _, tokens, at, *__: rf"<p>\[{' '.join(tokens[at].content.split())}\]</p>"
)


class HtmlStructure(HTMLParser):
    """Tags and words, without wrappers, styling or spacing outside code."""

    def __init__(self, html):
        super().__init__()
        self.events, self.code = [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.code |= tag == "pre"
        if tag not in ("div", "span"):
            kept = {name: value for name, value in attributes if name in ("href", "start", "title")}
            self.events.append((tag.replace("del", "s"), kept))

    def handle_endtag(self, tag):
        self.code &= tag != "pre"
        if tag not in ("div", "span", "br", "hr"):
            self.events.append(f"/{tag.replace('del', 's')}")

    def handle_data(self, data):
        self.events += data if self.code else data.split()


def assert_same_structure(text):
    rendered = render_markdown(text, math="tex")
    assert HtmlStructure(rendered.html).events == HtmlStructure(ORACLE.render(text)).events, text
    assert not rendered.problems


@pytest.mark.parametrize(
    "text",
    [
        "- a\n  - b\n    - c\n- d",
        "1. a\n   - b\n2. c",
        "- a\n    - b\n        - c",
        "- a\n\t- b\n\t\t- c",
        "Steps:\n- a\n- b",
        "> Steps:\n> 1. a\n> 2. b",
        "It was in\n2020. Then it stopped.",
        "3. a\n4. b",
        "1) a\n2) b",
        "- a\n+ b",
        "- a\n\n- b",
        "- a\nlazy\n- b",
        "> a\nlazy\n\n> b",
        "1. a\n\n   ```\n   code\n\n   - x\n   ```\n2. b",
        "1. a\n\n   | x | y |\n   |---|---|\n   | 1 | 2 |\n\n2. b",
        "Text\n| x | y |\n|:--|--:|\n| 1 |\n",
        "x | y\n--|--\n`a\\|b` | 2",
        "> ```python\n> x = 1  # $a$ %%b%%\n> ```",
        "````\n```\n````",
        "    indented\n\n    code\n\ntext",
        "Title\n=====\n\nPart\n---\n\n---\n\n* * *",
        "## Closed ##\n\n#ml #metrics",
        "$$\na \\\\ b\n$$",
        "- $$a \\\\ b$$\n- c",
        "$a_1 * b_2$ and $c_3 * d_4$",
        "$5 and $10",
        "$5-$10, or \\$x\\$",
        "| a | b |\n|-|-|\n|$5|$10|",
        "snake_case_name and 2 * 3 * 4 and \\*not\\*",
        "***a** b* and **c *d***, ~~e~~",
        "``a ` b`` and `<i>` &copy; AT&T 1 < 2",
        "a  \nb\\\nc",
        '[a](https://x.org/a_(b)_c "T") <https://x.org/?a=1&copy=2> <me@x.org>',
        "[*a* `b`][r] and [r] and [none]\n\n[r]: https://x.org 'T'",
        "[https://x.org](https://x.org)",
    ],
)
def test_structure_matches_commonmark(text):
    assert_same_structure(text + "\n")


def generate_sentence(generator):
    spans = ["recall", "of 8", "*rare*", "**very**", "`a_b`", "$x_1$", "[to](https://x.org)", "$5."]
    return " ".join(
        ["The", *generator.choices(spans[:-1], k=generator.randint(0, 3)), generator.choice(spans)]
    )


def generate_blocks(generator, depth):
    lines, last = [], None
    for _ in range(generator.randint(1, 3)):
        kind = generator.choice("ppphfmt" + "qlll" * (depth < 3))
        can_omit_blank_line = last in ("h", "f") or (last == "p" and kind in "hftql")
        if lines and not (can_omit_blank_line and generator.random() < 0.5):
            lines.append("")
        if kind == last == "l":
            lines += ["## Apart", ""]
        lines += generate_block(kind, generator, depth)
        last = kind
    return lines


def generate_block(kind, generator, depth):
    if kind == "q":
        return [f"> {line}".rstrip() for line in generate_blocks(generator, depth + 1)]
    if kind == "l":
        marker, lines = generator.choice(["- ", "* ", "1. ", "1) ", "-   "]), []
        indent = " " * generator.randint(len(marker), 4)
        for _ in range(generator.randint(1, 3)):
            nests = depth < 3 and generator.random() < 0.5
            inner = generate_block(generator.choice("lqf"), generator, depth + 1) if nests else []
            gap = [""] * (generator.random() < 0.2)
            lines += [marker + generate_sentence(generator), *gap]
            lines += [line and indent + line for line in inner]
        return lines
    return {
        "p": [generate_sentence(generator) for _ in range(generator.randint(1, 2))],
        "h": [f"{'#' * generator.randint(1, 4)} {generate_sentence(generator)}"],
        "f": ["```", "- x *y*", "", "  > z", "```"],
        "m": ["$$", "a_1 \\\\", "- b_2", "$$"],
        "t": ["| a | b |", "|---|:-:|", f"| {generate_sentence(generator)} | 2 |"],
    }[kind]


@pytest.mark.parametrize("seed", range(10))
def test_random_documents(seed):
    generator = random.Random(seed)
    for _ in range(40):
        assert_same_structure("\n".join(generate_blocks(generator, 0)) + "\n")


def test_two_spaces_nest_under_a_number_too():
    assert render_markdown("1. a\n  - b\n    - c\n2. d").html == (
        "<ol><li>a<ul><li>b<ul><li>c</li></ul></li></ul></li><li>d</li></ol>"
    )


@pytest.mark.parametrize("save", [lambda text: text.replace("\n", "\r\n"), "\ufeff{}".format])
def test_line_ends_and_byte_order_mark_change_nothing(save):
    text = "# A\n\n> [!note] T\n> - a %% c\nd %%\n\n| a |\n|---|\n| 1 |\n"
    assert render_markdown(save(text)) == render_markdown(text)


def test_plain_emphasis_comes_out_as_python_markdown_would_set_it(monkeypatch):
    generator = random.Random(0)
    parts = ["*", "*", "**", "**", "a", "b c", "é1", " ", " ", "\n", *".:(),_", "`x`", "$y$", "&"]
    texts = ["".join(generator.choices(parts, k=generator.randint(3, 9))) for _ in range(30_000)]
    texts = [text for text in texts if inline._SIMPLE_EMPHASIS.search(text)]
    texts += [f"{first} {second}" for first, second in pairwise(texts)]
    assert len(texts) > 100
    fast_path_results = [render_markdown(text) for text in texts]
    monkeypatch.setattr(inline, "_SIMPLE_EMPHASIS", re.compile("(?!)"))
    assert fast_path_results == [render_markdown(text) for text in texts]
