"""A worksheet as it is declared under `worksheets` in fourfold.yaml."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from fourfold.config.validation import Many, Settings, convert_to_lower_case
from fourfold.formatting import capitalize_first
from fourfold.translation import gettext

WORKSHEETS_DIRECTORY = "worksheets/"
RECORD_SUFFIX = "-key-record.json"
RESPONSES_SUFFIX = "-responses"
MAX_FORMS = 500
MAX_NAME_LENGTH = 80
Paper = Annotated[Literal["a4", "letter"], BeforeValidator(convert_to_lower_case)]


def _validate_name(name: str) -> str:
    if name and not re.fullmatch(rf"\w[\w-]{{0,{MAX_NAME_LENGTH - 1}}}", name):
        raise ValueError(
            f"'{name}' is used in file names, so use up to {MAX_NAME_LENGTH} letters, digits and -."
        )
    return name


class SelectionSettings(Settings):
    """The filters that select the exercises of a worksheet or an export. All must match."""

    pages: Many[str] = ()
    exercises: Many[str] = ()
    levels: Many[Annotated[int, Field(ge=1, le=5)]] = ()
    tags: Many[str] = ()

    @property
    def has_filters(self) -> bool:
        return bool(self.pages or self.exercises or self.levels or self.tags)


class PoolSettings(SelectionSettings):
    """Exercises of which each form has `draw`. Without `pages`, the worksheet's apply."""

    draw: Annotated[int, Field(ge=1)] = 1


class WorksheetSettings(SelectionSettings):
    name: Annotated[str, AfterValidator(_validate_name)] = ""
    title: str = ""
    instructions: str = ""
    hints: bool = False
    paper: Paper | None = None
    forms: Annotated[int, Field(ge=1, le=MAX_FORMS)] | None = None
    seed: str = ""
    shuffle: bool = True
    pools: Many[PoolSettings] = ()
    shuffle_exercises: bool = False
    roster: str = ""
    download: bool = False

    @property
    def form_count(self) -> int:
        """Zero for a practice sheet. A seed alone asks for one graded form."""
        return self.forms or int(bool(self.seed))

    @property
    def stem(self) -> str:
        """The start of its file names."""
        return self.name or create_file_stem(self.title) or "worksheet"

    @property
    def heading(self) -> str:
        """The printed title."""
        spaced_name = self.name.replace("-", " ").replace("_", " ")
        return self.title or capitalize_first(spaced_name) or gettext("Worksheet")


def create_file_stem(text: str) -> str:
    """Return the case-folded words of `text`, joined by hyphens and cut to `MAX_NAME_LENGTH`."""
    return "-".join(re.findall(r"\w+", text.casefold()))[:MAX_NAME_LENGTH].rstrip("-")
