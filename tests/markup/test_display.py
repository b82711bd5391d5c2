"""Converted Markdown in Chromium and on paper."""

import io

import pytest
from axe_playwright_python.sync_playwright import Axe
from pypdf import PdfReader

from fourfold.markup import math, render_markdown
from fourfold.render.weasyprint_adapter import layout_document, write_pdf
from fourfold.resources import TEMPLATES

LONG = " + ".join(["180"] * 20)
TEXT = rf"""# Everything

A note[^1], ==a mark==, ${LONG}$ and $a = 1000 = 2000 = 3000 = 4000 = 5000 = 6000 = 7000$.

$${LONG}$$

$$\begin{{aligned}} a &= 1 \\ bbbb &= 22222 \end{{aligned}}$$

- [x] Done

| | {" | ".join(["Column"] * 12)} |
|-|{"-|" * 12}
| a | b |

```python
def f(): return "a" + 1  # {LONG}
```

> [!warning] Outer
> > [!hint]- Inner
> > Folded words

=== "One"
    First panel
=== "Two"
    Second panel

[^1]: The note.
"""


def build_document(body, *sheets):
    css = "".join((TEMPLATES / f"shared/{name}.css").read_text() for name in sheets)
    return (
        f'<!doctype html><html lang="en"><title>Test</title><style>{css}</style>'
        f'<main class="prose">{body}</main>'
    )


def open_on_phone(browser, **options):
    page = browser.new_page(viewport={"width": 360, "height": 700}, **options)
    font = f"<style>{math.build_math_font_css()}</style>"
    page.set_content(build_document(render_markdown(TEXT).html, "base", "screen", "prose") + font)
    return page


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_shows_it_all_accessibly(browser, scheme):
    with open_on_phone(browser, color_scheme=scheme) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert Axe().run(page).response["violations"] == []
        first, second = (sign.bounding_box() for sign in page.locator("mtable mo").all())
        assert first["x"] == pytest.approx(second["x"], abs=1)


def test_tabs_work_by_keyboard_with_no_script(browser):
    with open_on_phone(browser, java_script_enabled=False) as page:
        panels = [page.get_by_text(f"{which} panel") for which in ("First", "Second")]
        assert [panel.is_visible() for panel in panels] == [True, False]
        page.get_by_role("radio", name="One").press("ArrowRight")
        assert [panel.is_visible() for panel in panels] == [False, True]


def test_paper_shows_every_panel_and_no_tex():
    rendered = render_markdown(TEXT, math="svg", unfolded=True)
    pdf = PdfReader(
        io.BytesIO(write_pdf(layout_document(build_document(rendered.html, "base", "prose")), ""))
    )
    text = "".join(page.extract_text() for page in pdf.pages)
    assert rendered.problems == ()
    assert all(words in text for words in ("First panel", "Second panel", "Folded words"))
    assert "aligned" not in text
