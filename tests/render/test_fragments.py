from types import SimpleNamespace

import pytest

from fourfold.course.model import Grid, Text
from fourfold.render.fragments import FragmentRenderer
from fourfold.render.links import LinkReference, defer_link, resolve_deferred_links


def render_html(text, target="web"):
    resolver = SimpleNamespace(resolve_link=defer_link)
    return str(FragmentRenderer("page.md", resolver, target, "positive-first").render_block(text))


def collect_links(html):
    links = []
    return links, resolve_deferred_links(html, lambda link: links.append(link) or "LINK")


def test_a_deferred_link_keeps_its_reference_title_and_content():
    links, html = collect_links(render_html(Text('a\n[*b*](c.md#d "1 > 0") e', (4, 9))))
    reference = LinkReference("page.md", 9, "page.md", "c.md", "d")
    assert links == [(reference, ' title="1 &gt; 0"', "<em>b</em>")]
    assert html == "<p>a\nLINK e</p>"


@pytest.mark.parametrize(
    "markdown", ['<ff-link address="00">a</ff-link>', "[a](deferred:00)", 'href="deferred:00"']
)
def test_an_authors_text_is_never_a_deferred_link(markdown):
    html = render_html(Text(markdown))
    assert collect_links(html) == ([], html)


def test_paper_prints_a_web_address_unless_the_link_shows_it():
    html = render_html(Text("[a](https://x.org/?b&c) TP = 4 <https://y.org/?b&c>"), "paper")
    assert '</a> <span class="address">(https://x.org/?b&amp;c)</span> TP\xa0=\xa04 <a' in html
    assert html.count('class="address"') == 1


def test_replacing_one_embed_leaves_the_next_in_position():
    first, second = (Grid((label, "other"), (("1", "2"), ("3", "4"))) for label in ("cat", "dog"))
    text = Text("\ufffc\n\nThen\n\n\ufffc", embeds=(first, second))
    html = render_html(text.replace_embeds(lambda embed: "Above." if embed is first else None))
    assert html.startswith("<p>Above.</p><p>Then</p>")
    assert "dog" in html
    assert "cat" not in html
