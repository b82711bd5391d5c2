"""Command-line options generated from the option declarations."""

import inspect
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, override

import typer
from typer.core import TyperCommand

from fourfold.errors import FourfoldError, Option

# Loaded only when such a command is run, so that other commands start without pydantic.
lazy from fourfold.config.options import TOPICS, OptionSpec, get_option_specs
lazy from fourfold.reports.options import RunOptions


class ReviewCommand(TyperCommand):
    """A command that takes every declared option beside its own parameters.

    Register it with `app.command(cls=ReviewCommand)`. Its function finds the options that the
    user gave in `context.obj`, as unvalidated strings by key, ready for `create_review`.
    """

    specs: Mapping[str, OptionSpec]

    @override
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own_names = {parameter.name for parameter in self.params}
        self.specs = {
            key: spec
            for key, spec in get_option_specs(RunOptions).items()
            if spec.on_command_line and key not in own_names
        }
        self.params += _create_parameters(self.specs)
        remaining = super().parse_args(ctx, args)
        values = {key: ctx.params.pop(key) for key in self.specs}
        for key in (key for key, spec in self.specs.items() if spec.rejects_repeats):
            if len(given := values[key] or [None]) > 1:
                raise FourfoldError(
                    t"{Option(key)} takes one file, but is given {len(given)} times.",
                    t"Keep one. For several earlier reports, use {Option('history', 'GLOB')}.",
                )
            values[key] = given[0]
        ctx.obj = {key: value for key, value in values.items() if value or value == ""}
        return remaining

    @override
    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = defaultdict(list)
        for parameter in self.get_params(ctx):
            if parameter.name in self.specs:
                heading: str = self.specs[parameter.name].topic
            else:
                heading = "Arguments" if parameter.param_type_name == "argument" else "Other"
            rows[heading].append(parameter.get_help_record(ctx))
        for heading in ("Arguments", *TOPICS, "Other"):
            if rows[heading]:
                with formatter.section(heading):
                    formatter.write_dl(rows[heading])


def _create_parameters(specs: Mapping[str, OptionSpec]) -> list[Any]:
    """Return typer's parameter objects for `specs`. Typer builds them only from a signature."""

    def placeholder() -> None: ...

    parameters = [_create_signature_parameter(key, spec) for key, spec in specs.items()]
    vars(placeholder)["__signature__"] = inspect.Signature(parameters)
    app = typer.Typer(add_completion=False)
    app.command()(placeholder)
    return typer.main.get_command(app).params


def _create_signature_parameter(key: str, spec: OptionSpec) -> inspect.Parameter:
    """Return the function parameter that declares the option `key` to typer."""
    is_flag = spec.metavar is None
    option = typer.Option(
        False if is_flag else None,
        f"--{key.replace('_', '-')}",
        help=_format_help(key, spec),
        metavar=spec.metavar,
        show_default=False,
    )
    annotation = bool if is_flag else list[str] if spec.repeatable or spec.rejects_repeats else str
    return inspect.Parameter(
        key, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=annotation
    )


def _format_help(key: str, spec: OptionSpec) -> str:
    """Return the help text of the option `key`, with its default and whether it repeats."""
    text = f"{spec.help} Repeatable." if spec.repeatable else spec.help
    default = RunOptions.model_fields[key].get_default()
    if spec.metavar is None or default in (None, ()):
        return text
    return f"{text} Default: {','.join(default) if isinstance(default, tuple) else default}."
