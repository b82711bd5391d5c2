"""The options of a whole run: those of the report, and where its files are read and written."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from fourfold.config.options import OptionSpec
from fourfold.config.validation import Many, convert_to_lower_case, split_comma_separated
from fourfold.evaluation.options import ReviewOptions

type Format = Literal["html", "pdf", "md", "json", "figures", "card"]


class RunOptions(ReviewOptions):
    """Every key of a review file. The API replaces those declared here with `Report.save`."""

    files: Annotated[
        Many[str], OptionSpec("Files", "FILE", "The predictions.", on_command_line=False)
    ] = ()
    format: Annotated[
        tuple[Format, ...],
        BeforeValidator(split_comma_separated),
        BeforeValidator(convert_to_lower_case),
        OptionSpec("Output", "LIST", "Any of html, pdf, md, figures and card, or json alone."),
    ] = ("html", "pdf", "md")
    out: Annotated[
        str | None,
        OptionSpec("Output", "DIR", "Where to write; build/reports/NAME by default.", kind="path"),
    ] = None
    errors: Annotated[
        str | None,
        OptionSpec("Output", "FILE", "Also write the misclassified rows, as CSV.", kind="path"),
    ] = None
    publish: Annotated[
        bool, OptionSpec("Output", None, "Put the report on the site.", on_command_line=False)
    ] = False
