"""The `exports` key of fourfold.yaml."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from fourfold.build.targets.worksheets.settings import SelectionSettings
from fourfold.config.validation import Many, convert_to_lower_case

MAX_VARIANTS = 200
ExportFormat = Literal["moodle", "canvas", "anki"]


class ExportSettings(SelectionSettings):
    formats: Many[Annotated[ExportFormat, BeforeValidator(convert_to_lower_case)]] = ()
    variants: Annotated[int, Field(ge=1, le=MAX_VARIANTS)] = 10
    seed: str = "quiz"
    shuffle: bool = True
    id: str = ""

    @property
    def quiz_seed(self) -> str:
        """A seed that no worksheet can have, so that quiz feedback never answers a paper form."""
        return f"\0{self.seed}"


def _expand_short_form(value: object) -> object:
    """Return the mapping for `exports: true` or a list of formats, and None for false."""
    if not isinstance(value, str):
        return {"formats": value} if isinstance(value, list) else value
    if value.lower() in ("false", "no"):
        return None
    return {} if value.lower() in ("true", "yes") else {"formats": value.replace(",", " ").split()}


Exports = Annotated[ExportSettings | None, BeforeValidator(_expand_short_form)]
