import pytest

from fourfold.course.load import load_page

EXERCISE = "## A\n```exercise\nlevel: 1\n```\nAsked.\n"


def load_with_front_matter(settings, body=EXERCISE):
    return load_page("page.md", f"---\ntitle: T\n{settings}\n---\n{body}")


@pytest.mark.parametrize(
    "setting",
    ["draft: true", "publish: false", "published: false", "Private: yes", "hidden: true"],
)
def test_other_tools_keys_hide_a_page(setting):
    page = load_with_front_matter(setting)
    assert (page.draft, page.problems) == (True, ())


@pytest.mark.parametrize(
    "setting",
    [
        "answers: false",
        "showSolutions: false",
        "hide: true",
        "hide: [toc, solutions]",
        "release: 2027-02-01",
        "visibility: instructors",
        "status: draft",
        "dg-publish: false",
        "privat: true",
        "hidden: ture",
        "published: never",
        "geheim: true",
        "shuffle: false",
        "level: 3",
    ],
)
def test_a_key_that_looks_like_a_setting_is_an_error_at_its_line(setting):
    (problem,) = load_with_front_matter(setting).problems
    assert (problem.line, problem.is_error) == (3, True)


@pytest.mark.parametrize(
    "setting",
    [
        "published: 2024-05-01",
        "date_published: 2024-05-01",
        "drafted: 2024-05-01",
        "publisher: A press",
        "hidden: false",
        "hide: [navigation, toc]",
        "toc: false",
        "cssclass: wide",
        "x-solutions: false",
    ],
)
def test_metadata_of_other_tools_is_accepted(setting):
    page = load_with_front_matter(setting)
    assert (page.draft, page.problems) == (False, ())


def test_an_unknown_switch_on_a_plain_note_is_a_warning():
    (problem,) = load_with_front_matter("favourite: true", "Text.").problems
    assert problem.severity == "warning"


@pytest.mark.parametrize(
    "source",
    ["---\nprivate: true\nx: [\n---\n", "+++\nhidden = true\n+++\n", "# T\n\npublished: false"],
)
def test_a_hiding_key_that_cannot_take_effect_is_an_error(source):
    assert [problem.is_error for problem in load_page("page.md", source).problems] == [True]
