"""The style sheet, script, icon and fonts that every page of the site shares."""

import json
from collections.abc import Iterable, Sequence

from jinja2 import Environment

from fourfold.render import fonts
from fourfold.render.accent import build_accent_css
from fourfold.render.site.number_syntax import build_number_syntax
from fourfold.translation import get_catalog, use_language
from fourfold.translation.catalog import PLURAL_TABLE_SIZE
from fourfold.version import SIGNATURE
lazy from fourfold.markup.math import build_math_font_css

STATIC_DIRECTORY = "static/fourfold"
SIGNATURE_COMMENT = f"/* {SIGNATURE} */\n"  # identifies a generated style sheet or script
BASE_STYLESHEETS = ("shared/base.css", "shared/screen.css")
_STYLESHEETS = (
    *BASE_STYLESHEETS,
    "shared/prose.css",
    "shared/grid.css",
    "shared/explorer.css",
    "site/frame.css",
    "site/exercise.css",
)
_SCRIPTS = (
    "shared/explorer.js",
    "site/answers.js",  # declares the `fourfold` object, which the later scripts extend
    "site/translation.js",
    "site/numbers.js",
    "site/common.js",
    "site/progress.js",
    "site/exercise.js",
    "site/ranking.js",
    "site/search.js",
)


def build_static_files(
    templates: Environment, accent: str, languages: Sequence[str]
) -> dict[str, bytes]:
    """Return the shared files by path in the site, for the hex color `accent`.

    `languages` are those of the site's pages, starting with the project's.
    """
    stylesheet = (
        fonts.build_linked_font_css("fonts")
        + build_math_font_css("fonts")
        + concatenate_sources(templates, _STYLESHEETS)
        + build_accent_css(accent)
    )
    script = concatenate_sources(templates, _SCRIPTS)
    settings = {tag: _build_script_settings(script, tag) for tag in dict.fromkeys(languages)}
    script += f"\nfourfold.selectLanguage({json.dumps(settings)});\n"
    files = {
        "site.css": (stylesheet + SIGNATURE_COMMENT).encode(),
        "site.js": (script + SIGNATURE_COMMENT).encode(),
        "mark.svg": templates.get_template("site/mark.svg").render(accent=accent).encode(),
        **{f"fonts/{name}": content for name, content in fonts.read_web_font_files().items()},
    }
    return {f"{STATIC_DIRECTORY}/{name}": content for name, content in files.items()}


def _build_script_settings(script: str, language: str) -> dict[str, object]:
    """Return the number syntax of `language`, and its translations of the strings in `script`."""
    with use_language(language):
        translations = get_catalog().translations
    messages = {}
    for (context, message), (forms, get_form_index) in translations.items():
        if not context and json.dumps(message, ensure_ascii=False) in script:
            counts = range(PLURAL_TABLE_SIZE if len(forms) > 1 else 0)
            messages[message] = forms, "".join(str(get_form_index(count)) for count in counts)
    return {"numberSyntax": build_number_syntax(language), "messages": messages}


def concatenate_sources(templates: Environment, names: Iterable[str]) -> str:
    """Join the unrendered sources of the templates `names`, with a project's overrides applied."""
    assert templates.loader
    return "\n".join(templates.loader.get_source(templates, name)[0] for name in names)
