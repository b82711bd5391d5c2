"""A review: the input files and options of one report, from a review file or from arguments."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from fourfold.config.accent import check_accent_quoted
from fourfold.config.options import get_option_keys
from fourfold.config.validation import KeyPath, load_yaml, validate_settings
from fourfold.dataset import Dataset
from fourfold.errors import FourfoldError, Interface, Message, Option, find_options
from fourfold.evaluation.assemble import build_report
from fourfold.evaluation.assets import Asset
from fourfold.evaluation.baseline import BaselineReport
from fourfold.evaluation.report import Report
from fourfold.evaluation.rules import parse_rule
from fourfold.inputs.confusion_matrix import read_cost_matrix
from fourfold.inputs.reader import list_input_paths, read_files
from fourfold.reports.assets import AssetLoader
from fourfold.reports.history_files import list_history_paths
from fourfold.reports.options import RunOptions
lazy from fourfold.render.report.registry import validate_section_names
lazy from fourfold.render.report.summary import validate_key_metrics

REVIEW_SUFFIXES = (".yaml", ".yml")
MAX_REVIEW_BYTES = 1_000_000


@dataclass(frozen=True)
class OptionOrigin:
    """Where a review's options were set, which decides how errors spell and locate them."""

    interface: Interface  # of the caller
    file: str | None = None  # the review file, as messages name it
    lines: Mapping[KeyPath, int] = frozendict()  # of the keys that the file sets
    overridden_keys: frozenset[str] = frozenset()  # the caller's, which replace the file's

    @contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Give each FourfoldError from the block this origin's spelling, file and line."""
        try:
            yield
        except FourfoldError as error:
            for located in (error, *error.others):
                self._locate_error(located)
            raise

    def _locate_error(self, error: FourfoldError) -> None:
        """Point `error` at the place where the first option that it refers to was set."""
        cause_keys = _find_option_keys(error.cause_message)
        keys = cause_keys if error.file else cause_keys + _find_option_keys(error.fix_message)
        key = next((k for k in keys if k in self.overridden_keys or (k,) in self.lines), None)
        if self.file is None or key in self.overridden_keys:
            error.interface = self.interface
            return
        error.interface = "review_file"
        if error.file is None:
            error.file = self.file
            error.line = error.line or (self.lines[key,] if key else None)
        elif key and error.file != self.file:
            error.cause_message = t"{error.location}: {error.cause_message}"
            error.file, error.line = self.file, self.lines[key,]


@dataclass(frozen=True)
class Review:
    """The validated options of one report, and the files that they refer to."""

    name: str
    options: RunOptions
    base: Path  # the directory that the paths in `options` are relative to
    input_paths: list[Path]  # every file that the review reads
    origin: OptionOrigin
    assets: tuple[Asset, ...] = ()
    template_directory: Path | None = None
    warnings: tuple[str, ...] = ()  # about its style sheets

    def exclude_from_history(self, path: Path) -> Review:
        """Return this review without `path` among the files that `options.history` matches."""
        matches = list_history_paths(self.options.history, self.base)
        excluded = [match for match in matches if match.resolve() == path.resolve()]
        if not excluded:
            return self
        input_paths = list(self.input_paths)
        for match in excluded:
            input_paths.remove(match)  # once, as it may also be the baseline
        history = tuple(str(match.absolute()) for match in matches if match not in excluded)
        options = self.options.model_copy(update={"history": history})
        return replace(self, options=options, input_paths=input_paths)

    @property
    def publish(self) -> bool:
        """Whether a project puts this report on its site."""
        return self.options.publish


def get_report_date() -> str:
    """Return the ISO date for a new report: that of SOURCE_DATE_EPOCH if set, else today."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return (
            datetime.fromtimestamp(int(epoch), UTC).date() if epoch else date.today()
        ).isoformat()
    except ValueError, OverflowError, OSError:
        raise FourfoldError(
            f"SOURCE_DATE_EPOCH is '{epoch}', which is not a valid timestamp.",
            "Set it to seconds since 1970, or unset it.",
        ) from None


def read_file_bytes(path: Path) -> bytes:
    """Return the content of `path`, or raise FourfoldError if it cannot be read."""
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FourfoldError(
            f"this file cannot be read ({cause}).", "Check the path.", str(path)
        ) from None


def load_review(
    path: Path,
    root: Path | None = None,
    overrides: Mapping[str, Any] = frozendict(),
    interface: Interface = "cli",
    defaults: Mapping[str, Any] = frozendict(),
) -> Review:
    """Load the review file `path`, with the `overrides` from `interface` in place of its keys.

    With `root`, the review may read only files inside that directory. `defaults` fill the keys
    that it does not set.
    """
    name = path.relative_to(root).as_posix() if root and path.is_relative_to(root) else str(path)
    content = read_file_bytes(path)
    if len(content) > MAX_REVIEW_BYTES:
        raise FourfoldError(
            "a review file is limited to 1 MB.",
            "Keep the data in a separate file, and name it under 'files'.",
            name,
        )
    try:
        data, lines = load_yaml(content.decode("utf-8-sig"), name)
    except UnicodeDecodeError:
        raise FourfoldError("this file is not UTF-8 text.", "Save it as UTF-8.", name) from None
    if not isinstance(data, dict):
        raise FourfoldError("expected lines of the form 'key: value'.", "", name, 1)
    check_accent_quoted(data, lines, name)
    data = {key: value for key, value in data.items() if _normalize_key(key) not in overrides}
    key_lines = {
        (_normalize_key(str(key_path[0])), *key_path[1:]): line
        for key_path, line in lines.items()
        if key_path and key_path[0] in data
    }
    origin = OptionOrigin(interface, name, key_lines, frozenset(overrides))
    with origin.locate_errors():
        options, paths = _validate_options(
            {**defaults, **data, **overrides}, path.parent, origin, root
        )
    return _load_assets(Review(path.stem, options, path.parent, [*paths, path], origin), root)


def create_review(
    files: Sequence[str], options: Mapping[str, Any], interface: Interface = "cli"
) -> Review:
    """Return the review of `files`, one of which may be a review file, and `options` by key."""
    review_files = [file for file in files if file.lower().endswith(REVIEW_SUFFIXES)]
    data_files = [file for file in files if file not in review_files]
    if len(review_files) > 1:
        raise FourfoldError(
            f"a report takes one review file, but {len(review_files)} were given.",
            "Run it once for each, or use 'fourfold build'.",
        )
    if review_files:
        # The review file's paths are relative to its directory, but the caller's are not.
        overrides = dict(options)
        for key in get_option_keys(RunOptions, "path", "asset"):
            if isinstance(options.get(key), str):
                overrides[key] = str(Path(options[key]).absolute())
            elif isinstance(options.get(key), list | tuple):
                overrides[key] = [str(Path(item).absolute()) for item in options[key]]
        if data_files:
            overrides["files"] = [
                file if file == "-" else str(Path(file).absolute()) for file in data_files
            ]
        return load_review(Path(review_files[0]), None, overrides, interface)
    origin = OptionOrigin(interface)
    with origin.locate_errors():
        validated, paths = _validate_options({**options, "files": data_files}, Path(), origin)
    first_path = Path(data_files[0] if data_files else validated.matrix or "counts").absolute()
    name = re.sub(r"[*?]", "", first_path.name.partition(".")[0]).strip("-_ ") or "report"
    return _load_assets(Review(name, validated, Path(), paths, origin))


def _load_assets(review: Review, root: Path | None = None) -> Review:
    """Return `review` with its logo, style sheets, templates and images read from within `root`."""
    loader = AssetLoader(review.base, root)
    with review.origin.locate_errors():
        options = loader.load_options(review.options)
    return replace(
        review,
        options=options,
        input_paths=[*review.input_paths, *loader.paths],
        assets=tuple(loader.assets),
        template_directory=loader.template_directory,
        warnings=tuple(loader.warnings),
    )


def read_dataset(review: Review, stored_schema: Mapping[str, Any] | None = None) -> Dataset:
    """Read the input files of `review`. `stored_schema` is the `input_schema` of a report."""
    with review.origin.locate_errors():
        return read_files(review.options.files, review.options, review.base, stored_schema)


def evaluate_review(
    review: Review, dataset: Dataset | None = None, report_date: str | None = None
) -> Report:
    """Return the report of `review` on `dataset`, which defaults to its input files."""

    def load_report(path: Path) -> BaselineReport:
        return BaselineReport.parse(read_file_bytes(path), str(path))

    options = review.options
    baseline = load_report(review.base / options.baseline) if options.baseline else None
    earlier = map(load_report, list_history_paths(options.history, review.base))
    history = list({run.source.sha256: run for run in earlier}.values())
    dataset = dataset or read_dataset(review)
    with review.origin.locate_errors():
        report = build_report(dataset, options, report_date or get_report_date(), baseline, history)
        if review.options.key_metrics:
            validate_key_metrics(report)
    return replace(report, assets=review.assets)


def _normalize_key(key: str) -> str:
    """Return `key` with underscores for hyphens."""
    return key.replace("-", "_")


def _find_option_keys(message: Message) -> list[str]:
    """Return the top-level key of each option that `message` refers to."""
    return [option.key.partition(".")[0] for option in find_options(message)]


def _validate_options(
    data: Mapping[str, Any], base: Path, origin: OptionOrigin, root: Path | None = None
) -> tuple[RunOptions, list[Path]]:
    """Return `data` as validated options, and the paths under `base` of the files that they name.

    A `cost_matrix` that names a file is replaced by the file's prices. With `root`, a path
    outside that directory is an error.
    """

    def validate(values: Mapping[str, Any]) -> RunOptions:
        return validate_settings(RunOptions, values, lines=origin.lines, spell=Option)

    cost_paths = {
        key: base / value
        for key, value in data.items()
        if _normalize_key(key) == "cost_matrix" and isinstance(value, str)
    }
    options = validate({key: value for key, value in data.items() if key not in cost_paths})
    for rule in options.require:  # report an invalid rule before the data are read
        parse_rule(rule, "require", model_names=None)
    if options.section_order or options.omit_sections:
        validate_section_names(options)
    paths = [*list_input_paths(options.files, options, base), *cost_paths.values()]
    paths += [base / options.baseline] if options.baseline else []
    paths += list_history_paths(options.history, base)
    if root and (
        "-" in options.files
        or any(not path.resolve().is_relative_to(root.resolve()) for path in paths)
    ):
        raise FourfoldError(
            "a project's review can read only files inside the project.",
            "Copy the data into the project's directory.",
        )
    if cost_paths:
        prices = {key: read_cost_matrix(path, options) for key, path in cost_paths.items()}
        options = validate({**data, **prices})
    return options, paths
