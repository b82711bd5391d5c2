"""No solution reaches a student's sheet or the search index."""

import pytest

from fourfold.markup import render_markdown

SOLUTIONS = [
    "> [!solution]-\n> KEY\n>\n> - KEY",
    "> [!ANSWER] KEY",
    "> [!worked solution]\n> KEY\nKEY",
    "> [!success]- Solution\n> KEY",
    "> [!check]-\n> KEY",
    "> [!note]- **Show the answer**\n> KEY",
    "> [!question] Q\n> > [!solution]\n> > $\\text{KEY}$",
    "> [!question] Q\n> [!solution]\n> KEY",
    "1. Q\n   > [!solution]\n   > KEY\n2. Q",
    "> [!solution]\n> ## KEY\n> a[^1]\n\n[^1]: KEY",
    "??? solution\n    KEY\n\n    KEY",
    '!!! success "Answer to 3"\n  KEY',
    '=== "Question"\n    Q\n=== "Solution"\n    KEY',
    '<details class="solution">\n\nKEY\n\n</details>',
    "<details>\n<summary><b>Solution</b></summary>\n    KEY\n</details>",
    "Q <details><summary>Answer</summary>KEY</details> Q",
    '<div class="answer" markdown="1">\nKEY\n</div>',
    'Q <span class="answer">KEY</span>',
    "| Q |\n|-|\n| <details><summary>Answer</summary>KEY</details> |",
]


@pytest.mark.parametrize("solution", SOLUTIONS)
def test_solutions_are_cut_out_and_never_searched(solution):
    text = f"Before\n\n{solution}\n\nAfter"
    whole, sheet = render_markdown(text), render_markdown(text, solutions=False)
    assert "KEY" in whole.html
    assert "key" not in (sheet.html + whole.text + str(whole.headings)).lower()
    assert sheet.html.startswith("<p>Before</p>")
    assert sheet.html.endswith("<p>After</p>")
    assert whole.problems == sheet.problems == ()


@pytest.mark.parametrize(
    "text",
    [
        "> [!question] Answer the following\n> KEPT",
        "ad-hoc solutions are KEPT",
        "> [!hint]-\n> KEPT",
        "> [!success] Well done\n> KEPT",
        "> [!resolution]\n> KEPT",
        "> [!key-point]\n> KEPT",
        "```\n> [!solution]\n> KEPT\n```",
        "> [!solution]\n> a\n\nKEPT\n\n> A quote.",
        "> [!solution]\n> a\n## KEPT",
        "> [!solution]\n> a\n\n> [!note] KEPT",
        "??? solution\n    a\n\n> KEPT",
    ],
)
def test_other_text_stays(text):
    sheet = render_markdown(text, solutions=False)
    assert "KEPT" in sheet.html
    assert sheet.problems == ()


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("> [!solution]-\n> a\n\n> b", 4),
        ("> [!solution]-\n> a\n\n%% note %%\n\n> b", 6),
        ("> [!question]\n> > [!solution]\n> > a\n>\n> > b", 5),
        ("> [!question]\n> > [!solution]\n> > a\n\n> > b", 5),
        ("- Q\n  > [!solution]\n  > a\n\n> b", 5),
        ("> [!solution]\n> a\n$$b$$", 3),
        ("> [!solution]\n> a\n- b", 3),
        ("> [!solution]\n> a\n>\nb", 4),
        ("> [!solution]\n> $$\n> a\n\nb\n$$", 5),
        ("> [!solution]\n> a\n\nb\n> c", 4),
        ("> [!solution]\nb", 2),
        ("> [!solution]- Steps\n\nb", 3),
        ("??? solution\nb", 2),
        ("??? solution\n\nb", 3),
        ("a\n\n[!solution]\nb", 3),
        ("> [solution]\n> b", 1),
        ("> ![solution]\n> b", 1),
        ("a\n\n    > [!solution]\n    > b", 3),
        ("??? solution Steps: all\n    b", 1),
        ("```ad-solution\nb\n```", 1),
        ("::: {.solution}\nb\n:::", 1),
        ("```\ncode\n\n> [!solution]\n> b", 4),
        ("$$\nx\n\n> [!solution]\n> $$b$$", 4),
        ("> <details><summary>Solution</summary>\n\nb\n</details>", 4),
        ('a <span class="answer">b\n\nc</span>', 1),
    ],
)
@pytest.mark.parametrize("solutions", [True, False])
def test_a_solution_cut_short_is_fatal(text, line, solutions):
    problems = render_markdown(text, solutions=solutions).problems
    assert min(item.line for item in problems if item.is_error) == line
