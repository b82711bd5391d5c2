"""The bundled catalogs, a project's own, and the functions that read them."""

import gettext as standard_gettext
import io
import json
import re
from pathlib import Path

import pytest
from babel.messages.mofile import write_mo
from markupsafe import Markup

from fourfold.build.pipeline import build_project, check_project
from fourfold.build.project import Project
from fourfold.errors import FourfoldError
from fourfold.resources import TEMPLATES
from fourfold.translation import gettext, ngettext, use_language
from fourfold.translation.catalog import BUNDLED_DIRECTORY, CatalogFile, load_catalog
from fourfold.translation.message_template import TEMPLATE_PATH, load_template
from fourfold.translation.po_file import get_forms, get_message_key, read_po_file
from scripts.update_catalogs import build_template
from tests.build.small_projects import build_site, create_exercise_source, write_files

LANGUAGES = ("de", "es", "fr")
POINTS = 'msgid "{count} point"\nmsgid_plural "{count} points"\n'


def find_placeholders(text):
    return set(re.findall(r"\{.*?\}", text)) - {"{count}"}


def test_the_template_lists_the_messages_of_the_sources():
    assert TEMPLATE_PATH.read_text() == build_template(), "Run: make catalogs"


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_message_is_translated_with_the_same_placeholders(language):
    translations = load_catalog(language).translations
    sources = {get_message_key(entry): get_forms(entry.id) for entry in load_template() if entry.id}
    assert translations.keys() == sources.keys(), "Run make catalogs, and fill each empty msgstr."
    for key, source_forms in sources.items():
        forms = translations[key].forms
        assert list(map(find_placeholders, forms)) == list(map(find_placeholders, source_forms))
        assert ("{count}" in forms[-1]) == ("{count}" in source_forms[-1])


def test_no_script_has_a_sentence_outside_the_template():
    known = {form for entry in load_template() for form in get_forms(entry.id)}
    for path in [*TEMPLATES.glob("site/*.js"), TEMPLATES / "shared/explorer.js"]:
        code = re.sub(r"(?s:/\*.*?\*/)|// .*|new Error\(.*", "", path.read_text())
        sentences = re.findall(r"""["`]((?:✓ )?[A-Z][a-z]+[ .][^"`]*)["`]""", code)
        assert set(sentences) <= known, path.name


@pytest.mark.parametrize(("language", "form_count"), [("pl", 3), ("ar", 6), ("fr", 2), ("ja", 1)])
def test_plural_forms_agree_with_the_standard_library(language, form_count):
    text = POINTS + "".join(f'msgstr[{i}] "{i}:{{count}}"\n' for i in range(form_count))
    file, compiled = CatalogFile(f"locales/{language}.po", text), io.BytesIO()
    write_mo(compiled, read_po_file(file))
    oracle = standard_gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))
    with use_language(language, [file]):
        for count in range(1300):
            expected = oracle.ngettext("{count} point", "{count} points", count)
            assert ngettext("{count} point", "{count} points", count)[0] == expected[0]


def test_a_regional_project_catalog_wins_and_the_rest_falls_back():
    files = [
        CatalogFile("locales/de_AT.po", 'msgid "Handbook"\nmsgstr "Skriptum"'),
        CatalogFile("locales/de.po", 'msgid "Handbook"\nmsgstr "Buch"\nmsgid "Hint"\nmsgstr ""'),
    ]
    with use_language("de-at", files):
        assert [gettext("Handbook"), gettext("Hint")] == ["Skriptum", "Hinweis"]
        with use_language("de"):
            assert gettext("Handbook") == "Buch"
            assert ngettext("{count} point", "{count} points", 1200) == "1.200 Punkte"
    with use_language("ja"):
        assert ngettext("{count} point", "{count} points", 2) == "2 points"
    assert gettext("Handbook") == "Handbook"


def test_values_are_not_searched_for_placeholders_and_markup_escapes_the_rest():
    assert gettext("{a} <{b}>", a="{b}", b=1) == "{b} <1>"
    assert gettext("{a} <{b}>", a=Markup("<i>"), b="&") == Markup("<i> &lt;&amp;&gt;")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('msgid "Hint"\nmsgstr Tipp', 2, "not valid PO syntax"),
        ('msgid "Hint"\nmsgstr "Ein "Tipp""', 2, "not valid PO syntax"),
        ('\n"Tipp"', 2, "not part of a complete entry"),
        ('\nmsgid "Form {form}"\nmsgstr "Gruppe {Form}"', 2, "unknown placeholder {Form}"),
        ('msgid "Form {form}"\nmsgstr "{form.__class__}"', 1, "unknown placeholder"),
        ('msgid "Form {form}"\nmsgstr "Gruppe"', 1, "lacks the placeholder {form}"),
        (POINTS + 'msgstr[0] "ein Punkt"', 1, "needs 2 plural forms"),
        (POINTS + 'msgstr[0] "ein Punkt"\nmsgstr[1] "Punkte"', 1, "lacks the placeholder"),
        ('msgid "{count} point"\nmsgstr "{count} Punkte"', 1, "msgid_plural"),
        ('msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=n/0;\\n"', None, "Plural-Forms"),
        ('msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=n;\\n"', None, "Plural-Forms"),
        ('msgid ""\nmsgstr "Plural-Forms: nplurals=two; plural=0;\\n"', None, "header"),
        (b'msgid "Menu"\nmsgstr "Men\xfc"', 2, "not UTF-8"),
    ],
)
def test_an_invalid_catalog_is_an_error_with_its_line(tmp_path, text, line, cause):
    with pytest.raises(FourfoldError) as raised:
        Project(write_files(tmp_path, {"locales/de.po": text}))
    assert (raised.value.file, raised.value.line) == ("locales/de.po", line)
    assert cause in raised.value.cause


def test_a_misnamed_catalog_is_an_error(tmp_path):
    with pytest.raises(FourfoldError, match="not a language tag"):
        Project(write_files(tmp_path, {"locales/German.po": ""}))


def test_a_misspelled_message_is_a_warning(tmp_path):
    files = {"index.md": "A", "locales/de.po": '\nmsgid "Start afres"\nmsgstr "Neu"'}
    [problem] = check_project(write_files(tmp_path, files))
    assert (problem.file, problem.line, problem.is_error) == ("locales/de.po", 2, False)
    assert "Did you mean 'Start afresh'?" in problem.message


def test_an_edited_or_added_catalog_invalidates_the_cache(tmp_path):
    files = {"fourfold.yaml": "language: de", "index.md": create_exercise_source("one")}
    assert ">Prüfen<" in build_site(tmp_path, files)[0]["index.html"]
    for word in ("Testen", "Abgeben"):
        site, _ = build_site(tmp_path, {"locales/de.po": f'msgid "Check"\nmsgstr "{word}"'})
        assert f">{word}<" in site["index.html"]
        assert "locales/de.po" not in site


def test_a_project_template_can_have_messages_of_its_own(tmp_path):
    files = {
        "fourfold.yaml": "language: de",
        "index.md": "A",
        "templates/site/footer.html": '{{ gettext("By {name}", name="<A>") }} {{ 2|counted("x") }}',
        "locales/de.po": 'msgid "By {name}"\nmsgstr "Von {name}"',
    }
    site, warnings = build_site(tmp_path, files)
    assert "Von &lt;A&gt; 2 xs" in site["index.html"]
    assert not warnings


def test_the_catalog_command_keeps_what_the_file_has(cli):
    own = '# Ours\nmsgid "Hint"\nmsgstr "Tipp"\n\nmsgid "Own words"\nmsgstr "Eigene"\n'
    write_files(Path("course"), {"index.md": "A", "locales/de.po": own})
    cli("catalog", "de", "course")
    text = Path("course/locales/de.po").read_text()
    assert "# Ours" in text
    assert '#. Default: Menü\n#: templates/site/page.html\nmsgid "Menu"\nmsgstr ""' in text
    with Project(Path("course")).use_language("de"):
        assert [*map(gettext, ("Hint", "Own words", "Menu"))] == ["Tipp", "Eigene", "Menü"]
    cli("catalog", "de", "course")
    assert Path("course/locales/de.po").read_text() == text
    cli("catalog", "pl", "course")
    assert 'msgstr[2] ""' in Path("course/locales/pl.po").read_text()


def test_a_report_stays_in_english(tmp_path):
    review = "counts: tp=15,fn=5,fp=10,tn=90\nformat: html"
    files = {"fourfold.yaml": "language: fr", "index.md": "A", "reviews/a.yaml": review}
    build_project(write_files(tmp_path / "project", files), tmp_path / "out")
    html = (tmp_path / "out/reports/a/report.html").read_text()
    assert ">Predicted<" in html
    assert "Prédit" not in html


def test_the_script_has_only_its_own_messages(tmp_path):
    site, _ = build_site(tmp_path, {"fourfold.yaml": "language: es", "index.md": "A"})
    settings = re.search(r"selectLanguage\((\{.*\})\);", site["static/fourfold/site.js"])[1]
    messages = json.loads(settings)["es"]["messages"]
    assert messages["New numbers"][0] == ["Otros números"]
    assert "Handbook" not in messages


def test_the_bundled_catalogs_say_that_they_are_model_translated():
    paths = sorted(BUNDLED_DIRECTORY.glob("*.po"))
    assert [path.stem for path in paths if "Model-translated" in path.read_text()] == [*LANGUAGES]
