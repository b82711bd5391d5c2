"""A project's settings: the keys of fourfold.yaml, all of them optional."""

from typing import Annotated

from pydantic import AfterValidator, Field

from fourfold.build.targets.exports.settings import Exports
from fourfold.build.targets.worksheets.settings import Paper, WorksheetSettings
from fourfold.config.accent import HexColor, check_accent_quoted
from fourfold.config.validation import Many, Settings, load_yaml, validate_settings
from fourfold.course.model import Layout
from fourfold.translation.catalog import LANGUAGE_TAG

SETTINGS_FILE = "fourfold.yaml"


def _validate_language_tag(text: str) -> str:
    """Return `text`. Raise ValueError if it does not have the form of a BCP 47 tag."""
    if not LANGUAGE_TAG.fullmatch(text):
        raise ValueError(f"'{text}' is not a language tag, such as en, en-GB or de.")
    return text


class ProjectSettings(Settings):
    """The validated contents of fourfold.yaml."""

    title: str = ""
    description: str = ""
    language: Annotated[str, AfterValidator(_validate_language_tag)] = "en"
    logo: str = ""
    accent: HexColor = "#b3201b"
    css: Many[str] = ()
    footer: Annotated[str, Field(max_length=200)] = ""
    layout: Layout = "positive-first"
    nav: Many[str] = ()
    paper: Paper = "a4"
    worksheets: Many[WorksheetSettings] = ()
    handbook: bool = False
    exports: Exports = None


def parse_project_settings(text: str) -> tuple[ProjectSettings, dict[tuple[str | int, ...], int]]:
    """Return the settings in the YAML `text`, and the line number of each key path."""
    data, lines = load_yaml(text, SETTINGS_FILE)
    check_accent_quoted(data, lines, SETTINGS_FILE)
    return validate_settings(ProjectSettings, data, SETTINGS_FILE, lines), lines
