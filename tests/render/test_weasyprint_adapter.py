import logging

import pytest

from fourfold.render.weasyprint_adapter import (
    collect_missing_characters,
    find_movable_blocks,
    find_overflowing_tables,
    get_pango_advice,
    layout_document,
    write_pdf,
)

PAGE_CSS = "@page { size: 400px 300px; margin: 50px } body { margin: 0; font-size: 20px }"


def test_only_a_table_wider_than_the_content_area_overflows():
    html = "".join(
        f'<table id="{width}" style="border-spacing: 0"><td style="padding: 0">'
        f'<div style="width: {width}px">x</div></table>'
        for width in (300, 450)
    )
    (table,) = find_overflowing_tables(layout_document(html, PAGE_CSS))
    assert table.attributes["id"] == "450"
    assert (table.width, table.available_width, table.font_size) == (450, 300, 20)


def test_movable_blocks_give_the_space_below_them():
    css = PAGE_CSS + ".row { height: 60px; transform: translate(0, 0) }"
    (page,) = layout_document('<div class="row a"></div><div class="row"></div>', css).pages
    blocks = find_movable_blocks(page, "row")
    assert [block.classes for block in blocks] == [["row", "a"], ["row"]]
    assert [block.space_below for block in blocks] == [140, 80]


def test_missing_characters_are_collected_and_nothing_is_logged(caplog):
    with caplog.at_level(logging.WARNING), collect_missing_characters() as missing:
        write_pdf(layout_document("a \U00013460", "body { no-such-property: 1 }"), "")
    assert missing == {"\U00013460"}
    assert not [record for record in caplog.records if record.name == "weasyprint"]
    assert not logging.getLogger("weasyprint").filters


@pytest.mark.parametrize(
    ("platform", "expected"),
    [("win32", "WEASYPRINT_DLL_DIRECTORIES"), ("darwin", "DYLD_FALLBACK_LIBRARY_PATH")],
)
def test_pango_advice_does_not_depend_on_stray_package_managers(monkeypatch, platform, expected):
    monkeypatch.setattr("shutil.which", lambda tool: f"/bin/{tool}")
    advice = get_pango_advice(platform)
    assert expected in advice and "sudo" not in advice
