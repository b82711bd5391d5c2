"""What reaches the site, where its links lead, and what is kept off it."""

import re

import pytest

from fourfold.build.pipeline import build_project, check_project
from fourfold.diagnostics import ProjectError
from fourfold.render.site import layout
from tests.build.small_projects import (
    IMAGE,
    build_site,
    create_exercise_source,
    read_tree,
    write_files,
)


def extract_body(html):
    return html.partition('<div class="prose">')[2].partition('<nav class="turn"')[0]


def extract_links(html):
    return re.findall(r'href="([^"]*)"', extract_body(html))


def extract_menu_links(html):
    return re.findall(r'<li><a href="([^"]*)"', html.partition("<main")[0])


def test_a_directory_of_plain_notes_builds_with_a_contents_page(tmp_path):
    notes = {"week 10.md": "Ten", "week 2.md": "Two", "More/Café.md": "# Coffee"}
    site, warnings = build_site(tmp_path, notes)
    assert extract_links(site["index.html"]) == [
        "More/Caf%C3%A9.html",
        "week%202.html",
        "week%2010.html",
    ]
    assert 'rel="next" href="../week%202.html"' in site["More/Café.html"]
    assert not warnings


def test_nav_and_order_determine_the_reading_order(tmp_path):
    site, warnings = build_site(
        tmp_path,
        {
            "fourfold.yaml": "nav:\n  - z.md\n  - b\n  - lost\n",
            "README.md": "Home",
            "a.md": "A",
            "z.md": "Z",
            "b/late.md": "---\norder: 1\n---\n",
            "b/early.md": "---\norder: 2\n---\n",
            "b/index.md": "B",
        },
    )
    order = ["index", "z", "b/index", "b/late", "b/early", "a"]
    assert extract_menu_links(site["index.html"]) == [f"{name}.html" for name in order]
    assert [warning[:2] for warning in warnings] == [("fourfold.yaml", 4)]


@pytest.mark.parametrize(
    ("source", "expected_url"),
    [
        ("[[Recall]]", "../terms/Recall.html"),
        ("[[recall.md#Edge cases|x]]", "../terms/Recall.html#edge-cases"),
        ("[[Sensitivity]]", "../terms/Recall.html"),
        ("[[The hit rate]]", "../terms/Recall.html"),
        ("[[Recall#The hit rate]]", "../terms/Recall.html"),
        ("[[terms/Recall#sums]]", "../terms/Recall.html#sums"),
        ("[x](../terms/Recall.md#edge-cases)", "../terms/Recall.html#edge-cases"),
        ("[x](/terms/Recall.md)", "../terms/Recall.html"),
        ("[x](../terms/)", "../terms/index.html"),
        ("[x](../)", "../index.html"),
        ("[x](./)", "../a/index.html"),
        ("[[twin]]", "../a/twin.html"),
        ("[[#Here]]", "#here"),
        ("[x](../data/my%20table.csv)", "../data/my%20table.csv"),
    ],
)
def test_links_resolve_as_in_a_markdown_editor(tmp_path, source, expected_url):
    recall = "---\naliases: [Sensitivity]\n---\n# The hit rate\n\n## Edge cases\n"
    files = {
        "a/page.md": f"{source}\n\n## Here\n",
        "terms/Recall.md": recall + create_exercise_source("sums"),
    }
    others = ("index.md", "twin.md", "a/twin.md", "a/README.md", "terms/index.md")
    site, warnings = build_site(
        tmp_path, files | dict.fromkeys((*others, "data/my table.csv"), "x")
    )
    assert (extract_links(site["a/page.html"]), warnings) == ([expected_url], [])
    assert ("data/my table.csv" in site) == ("csv" in source)


def test_ids_stay_distinct_across_the_parts_of_a_page(tmp_path):
    note = "A claim.[^n]"
    page = f"## Notes\n\n{note}\n{create_exercise_source('one', note)}\n## Notes\n\n## Last\n\n"
    page += "[[#Last]]\n\n[^n]: Why."
    site, warnings = build_site(tmp_path, {"index.md": page})
    ids = re.findall(r' id="([^"]*)"', site["index.html"])
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#([^"]*)"', site["index.html"])) <= set(ids)
    assert not warnings


def test_an_embedded_note_brings_its_own_images_links_and_grids(tmp_path):
    note = "```given\nm: {tp: 71, fn: 1, fp: 1, tn: 1}\n```\n\n"
    note += "![Dot](dot.svg) [[index]]\n\n{{ grid(m) }}\n"
    files = {"index.md": "Home", "a/page.md": "![[shared]]", "_parts/shared.md": note}
    site, warnings = build_site(tmp_path, files | {"_parts/dot.svg": IMAGE})
    assert 'src="../_parts/dot.svg"' in site["a/page.html"]
    assert " 71</td>" in site["a/page.html"]
    assert (extract_links(site["a/page.html"]), warnings) == (["../index.html"], [])
    assert {name for name in site if name.startswith("_")} == {"_parts/dot.svg"}


def test_nothing_private_reaches_the_site(tmp_path):
    hidden = create_exercise_source(
        "secret", "SECRET ![x](one.svg) [x](one.csv)", "exam_only: true"
    )
    private_links = (
        "[a](exam.md) [b](_private/x.md) [c](reviews/data.csv) [d](fourfold.yaml) [e](.env)"
    )
    private_links += (
        " [f](../outside.txt) ![g](../outside.svg) [h](sneak.txt) ![i](out.svg) [j](in.txt)"
    )
    private_links += "\n\n![[exam]]\n\n![[draft]]\n\n![[exam.md]]\n\n![[mixed]]\n\n![[sneak]]\n"
    write_files(tmp_path, {"outside.txt": "SECRET", "outside.svg": "SECRET"})
    project = write_files(
        tmp_path / "project",
        {
            "fourfold.yaml": "# SECRET",
            "index.md": f"%% SECRET ![x](two.svg) %%\n\n{private_links}",
            "mixed.md": "Open.\n" + create_exercise_source("open") + hidden,
            "exam.md": "---\nexam_only: true\n---\n# SECRET\n\n![x](three.svg) [x](one.csv)\n",
            "draft.md": "---\ndraft: true\n---\n# SECRET\n",
            **dict.fromkeys(("one.svg", "two.svg", "three.svg", "one.csv", "unused.svg"), "SECRET"),
            **dict.fromkeys((".env", "_private/x.md", "reviews/data.csv", ".git/x.md"), "SECRET"),
        },
    )
    for name in ("sneak.txt", "sneak.md", "out.svg"):
        (project / name).symlink_to(tmp_path / "outside.txt")
    (project / "in.txt").symlink_to(project / "exam.md")
    (project / "folder").symlink_to(tmp_path)
    site, warnings = build_site(tmp_path, {})
    assert "Open." in site["index.html"]
    assert [name for name, text in site.items() if "secret" in text.lower()] == []
    assert sum(file == "index.md" for file, _, _ in warnings) >= 13


def test_the_search_index_holds_questions_and_no_answers(tmp_path):
    page = create_exercise_source("one", "ASKED\n\n> [!hint]-\n> SPOILER", solution="SPOILER")
    page += "\n## Prose\n\nTOLD\n\n> [!solution]-\n> **SPOILER**\n\n"
    page += "## Recap\n\n> [!recap]- FRONT\n> SPOILER\n"
    site, _ = build_site(tmp_path, {"index.md": page})
    index = site["static/fourfold/search-index.js"]
    assert '["prose","Prose","TOLD"]' in index
    assert "ASKED" in index and "FRONT" in index
    assert "SPOILER" not in index and "0.889" not in index
    assert site["index.html"].count("SPOILER") == 4


def test_an_earlier_output_inside_the_project_is_not_a_source(tmp_path):
    review = "counts: tp=1,fn=2,fp=3,tn=4\nformat: md\n"
    project = write_files(tmp_path, {"index.md": "Home", "reviews/private.yaml": review})
    build_project(project, project / "build")
    assert build_project(project, project / "other").page_count == 1
    assert (project / "build/reports/private/report.md").exists()


def test_a_report_is_on_the_site_only_with_publish_true(tmp_path):
    review = "counts: tp=1,fn=2,fp=3,tn=4\nformat: html\n"
    files = {"reviews/public.yaml": review + "publish: true", "reviews/private.yaml": review}
    site, warnings = build_site(tmp_path, files | {"index.md": "[x](reports/public/report.html)"})
    assert [name for name in site if name.startswith("reports")] == ["reports/public/report.html"]
    assert (
        extract_links(site["all-downloads.html"])
        == extract_links(site["index.html"])
        == ["reports/public/report.html"]
    )
    assert not warnings


def test_branding_files_and_css_dependencies_are_copied(tmp_path):
    settings = 'title: A & <B>\nlogo: art/logo.svg\naccent: "#ff0"\ncss: art/extra.css\n'
    css = (
        "/* url(no.svg) */\np { background: url('tile.svg?v=1') }\nq { background: url(lost.svg) }"
    )
    art = {f"art/{name}.svg": IMAGE for name in ("logo", "tile", "no")}
    files = {"fourfold.yaml": settings, "a/b.md": "B", "art/extra.css": css}
    site, warnings = build_site(tmp_path, files | art)
    assert {name for name in site if "art/" in name} == {
        "art/logo.svg",
        "art/tile.svg",
        "art/extra.css",
    }
    for expected in ('src="../art/logo.svg"', 'href="../art/extra.css"', "A &amp; &lt;B&gt;"):
        assert expected in site["a/b.html"]
    assert re.findall(r"--accent: (#\w+)", site["static/fourfold/site.css"]) == [
        "#707000",
        "#ffff00",
    ]
    assert [warning[:2] for warning in warnings] == [("art/extra.css", 3)]


@pytest.mark.parametrize(
    "name", ["site/page.html", "site/exercise.html", "site/footer.html", "shared/grid.html"]
)
def test_a_template_can_be_overridden(tmp_path, name):
    files = {
        "index.md": create_exercise_source("one", "{{ grid(m) }}"),
        f"templates/{name}": "OWN {{ 6 * 7 }}",
    }
    assert "OWN 42" in build_site(tmp_path, files)[0]["index.html"]


@pytest.mark.parametrize(
    "source", ["{% if %}", "{{ nothing }}", "{{ 1 / 0 }}", "{{ page.__class__.__mro__ }}"]
)
@pytest.mark.parametrize("name", ["templates/site/footer.html", "templates/site/exercise.html"])
def test_a_template_error_has_its_file_and_line(tmp_path, name, source):
    problems = check_project(
        write_files(tmp_path, {"index.md": create_exercise_source("one"), name: f"Fine\n{source}"})
    )
    assert [(problem.file, problem.line, problem.is_error) for problem in problems] == [
        (name, 2, True)
    ]


def test_a_template_cannot_be_a_link_out_of_the_project(tmp_path):
    project = write_files(
        tmp_path / "project", {"index.md": "Home", "templates/site/head.html": ""}
    )
    write_files(tmp_path, {"outside.html": "SECRET"})
    (project / "templates/site/footer.html").symlink_to(tmp_path / "outside.html")
    with pytest.raises(ProjectError):
        build_project(project, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_two_pages_with_one_output_path_are_an_error(tmp_path):
    (problem,) = check_project(write_files(tmp_path, {"a.md": "A", "a.markdown": "B"}))
    assert problem.is_error and "site/a.html" in problem.message


def test_a_large_site_lists_only_nearby_pages_and_links_to_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "MAX_MENU_PAGES", 3)
    site, _ = build_site(tmp_path, {f"p{number}.md": "x" for number in range(1, 8)})
    assert extract_menu_links(site["p4.html"]) == [
        "p3.html",
        "p4.html",
        "p5.html",
        "all-pages.html",
    ]
    assert len(extract_links(site["all-pages.html"])) == 8


def test_every_url_in_the_output_is_relative_and_resolves_to_a_file(tmp_path):
    files = {"a/b/c.md": "[[d]] ![x](i.svg)", "d.md": "[[c]]", "i.svg": IMAGE}
    build_site(tmp_path, files)
    pages = {
        name: html for name, html in read_tree(tmp_path / "out").items() if name.endswith(".html")
    }
    assert len(pages) == 4
    for name, html in pages.items():
        assert str(tmp_path).encode() not in html
        for url in re.findall(r'(?:href|src|data-index)="([^"#]+)', html.decode()):
            assert ((tmp_path / "out" / name).parent / url).is_file(), (name, url)


def test_headings_and_exercises_get_their_ids_by_one_rule(tmp_path):
    links = "[[#Cost - a case]] [a](#cost---a-case) [[#Prose - too]] [b](#prose---too)"
    page = f"{links}\n\n## Prose - too\n\n## Cost - a case\n\n```exercise\nlevel: 1\n```\n"
    site, warnings = build_site(tmp_path, {"index.md": page})
    assert warnings == []
    for name in ("cost-a-case", "prose-too"):
        assert f'id="{name}"' in site["index.html"]
        assert site["index.html"].count(f'href="#{name}"') == 4  # the contents do so twice
