"""Verification of a report: recompute it from its inputs, and compare the two in full."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fourfold.config.validation import validate_settings
from fourfold.errors import FourfoldError
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.record import serialize_report
from fourfold.evaluation.report import Report
from fourfold.inputs.options import InputOptions
from fourfold.inputs.questions import Choice, InputQuestion
from fourfold.reports.options import RunOptions
from fourfold.reports.review_file import (
    REVIEW_SUFFIXES,
    OptionOrigin,
    Review,
    evaluate_review,
    load_review,
    read_dataset,
)
from fourfold.reports.verify.assets import STYLESHEET_SUFFIX, recover_assets
from fourfold.reports.verify.deployment import restore_deployment
from fourfold.reports.verify.documents import check_document
from fourfold.reports.verify.inputs import match_inputs
from fourfold.reports.verify.record import check_record
from fourfold.reports.verify.releases import Release, find_release
from fourfold.reports.verify.result import CheckResult, Verification
from fourfold.reports.verify.stored import StoredDocument, load_stored_document


def verify_report(path: Path, files: Sequence[str], templates: Path | None = None) -> Verification:
    """Check the report.pdf, report.html or report.json at `path` against its input `files`.

    `templates` is the directory of the templates that the report was rendered with.
    """
    if templates and not templates.is_dir():
        raise FourfoldError("there is no such directory.", "Check the path.", str(templates))
    stored = load_stored_document(path)
    release = find_release(stored.provenance.version, path.name)
    review_files = [file for file in files if file.lower().endswith(REVIEW_SUFFIXES)]
    stylesheets = [file for file in files if file.lower().endswith(STYLESHEET_SUFFIX)]
    data_files = [file for file in files if file not in (*review_files, *stylesheets)]
    assets = recover_assets(stored, stylesheets)
    with TemporaryDirectory(prefix="fourfold-") as temporary_directory:
        inputs = match_inputs(stored.provenance, data_files, Path(temporary_directory))
        if inputs.result.differences:
            return Verification([inputs.result])
        settings, prevalence = stored.provenance.settings, None
        if release:
            has_rows = not settings.keys() & {"counts", "matrix"}
            settings = {
                **(release.implicit_settings if has_rows else {}),
                **_load_input_options(review_files),
                **settings,
            }
            if not release.weights_classes:
                prevalence = validate_settings(ReviewOptions, settings, stored.name).prevalence
                settings.pop("prevalence", None)
        elif review_files:
            fix = "The report records its own options: name only its data."
            raise FourfoldError("a review file is not needed here.", fix, review_files[0])
        report = _recompute_report(stored, settings, inputs.paths, release)
    report = replace(report, assets=assets)
    results: list[CheckResult] = [inputs.result]
    if release:
        report = release.restrict_report(report)
    if stored.record is not None:
        record = json.loads(serialize_report(report))
        if release and prevalence:
            release = restore_deployment(record, report, prevalence, release)
        results.append(check_record(stored.record, record, release))
    # The pages of a report whose record differs would only repeat the same differences.
    if stored.format != "json" and not results[-1].differences:
        results.append(check_document(stored, report, release, templates))
    return Verification(results, release.version if release else None)


def _load_input_options(review_files: Sequence[str]) -> dict[str, Any]:
    """Return the reader's options that `review_files` set, by key."""
    options: dict[str, Any] = {}
    for file in review_files:
        review = load_review(Path(file))
        options |= review.options.model_dump(
            include=set(InputOptions.model_fields), exclude_unset=True
        )
    return options


def _recompute_report(
    stored: StoredDocument,
    settings: Mapping[str, Any],
    paths: Mapping[str, str | list[str]],
    release: Release | None,
) -> Report:
    """Evaluate the files in `paths`, by option key, with the `settings` and schema of `stored`."""
    # ReviewOptions first: stored settings must not name files or an output directory.
    validate_settings(ReviewOptions, settings, stored.name)
    options = validate_settings(RunOptions, {**settings, **paths}, stored.name)
    review = Review(stored.name, options, Path(), [], OptionOrigin("review_file"))
    try:
        if release:
            return _find_earlier_reading(stored, review, release)
        return _evaluate_stored(stored, review)
    except FourfoldError as error:
        if release:
            error.fix_message = error.fix_message and t"{error.fix_message}\n"
            error.fix_message = (
                t"{error.fix_message}Fourfold {release.version} did not record how it read the "
                t"data. Put the options in a review file, and name that file too."
            )
        raise


def _evaluate_stored(stored: StoredDocument, review: Review) -> Report:
    dataset = read_dataset(review, stored.input_schema)
    return evaluate_review(review, dataset, stored.provenance.date.isoformat())


def _find_earlier_reading(stored: StoredDocument, review: Review, release: Release) -> Report:
    """Return the report of `review` under the reading that gives the numbers of `stored`.

    `release` recorded no schema, and guessed where the reader now asks or pools stray answers.
    So each answer to a question is tried, and then the recorded classes. If none matches, the
    first is returned.
    """
    record = stored.record or {}
    labels = record.get("labels")
    choices = [Choice({})]
    if isinstance(labels, list) and not review.options.labels:
        choices.append(Choice({"labels": tuple(map(str, labels))}))
    reports, errors = [], []
    for choice in choices:
        options = choice.apply_to(review.options)
        try:
            report = _evaluate_stored(stored, replace(review, options=options))
        except FourfoldError as error:
            errors.append(error)
            if isinstance(error, InputQuestion) and not choice.options:
                choices[1:1] = error.choices
            continue
        reports.append(replace(report, options=review.options))
        recomputed = json.loads(serialize_report(release.restrict_report(reports[-1])))
        if not check_record(record, recomputed, release).differences:
            return reports[-1]
    if not reports:
        raise errors[0]
    return reports[0]
