"""The sections that a report can have, their default order, and the options that change it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from fourfold.errors import FourfoldError, Option, suggest_closest
from fourfold.evaluation.options import ReviewOptions
from fourfold.evaluation.report import Report
from fourfold.render.report.blocks import Block, Section
from fourfold.render.report.sections import (
    baseline,
    calibration,
    cells,
    class_curves,
    classes,
    comparison,
    confusions,
    error_sizes,
    formulas,
    further_findings,
    gains,
    gates,
    history,
    label_thresholds,
    methods,
    provenance,
    ranking,
    runs,
    sign_off,
    slices,
    splits,
    subgroups,
    threshold,
    timeline,
    weights,
)


@dataclass(frozen=True)
class SectionSpec:
    """A built-in section. It is omitted from a report for which `build_blocks` yields nothing."""

    key: str  # its name in `section_order` and `omit_sections`
    title: str | Callable[[Report], str]
    build_blocks: Callable[[Report], Iterable[Block]]
    is_required: bool = False


# The author's sections come between the leading and the main sections.
_LEADING_SECTIONS = (
    SectionSpec("findings", "Further findings", further_findings.build_blocks, is_required=True),
    SectionSpec("gates", "Gates", gates.build_blocks, is_required=True),
    SectionSpec("comparison", "Model against model", comparison.build_blocks),
    SectionSpec("baseline", "Since the baseline", baseline.build_blocks),
    SectionSpec("history", "History", history.build_blocks),
)
_MAIN_SECTIONS = (
    SectionSpec("slices", "Weak slices", slices.build_blocks),
    SectionSpec("weights", "The sample and its weights", weights.build_blocks),
    SectionSpec("runs", runs.get_title, runs.build_blocks),
    SectionSpec("error_sizes", "How far off", error_sizes.build_blocks),
    SectionSpec("classes", classes.get_title, classes.build_blocks),
    SectionSpec("label_curves", label_thresholds.get_title, label_thresholds.build_blocks),
    SectionSpec("confusions", "Where it goes wrong", confusions.build_blocks),
    SectionSpec("ranking", ranking.get_title, ranking.build_blocks),
    SectionSpec("class_curves", "How well the scores rank", class_curves.build_blocks),
    SectionSpec("deciles", "Deciles, lift and gain", gains.build_blocks),
    SectionSpec("threshold", threshold.get_title, threshold.build_blocks),
    SectionSpec("splits", "Split by split", splits.build_blocks),
    SectionSpec("subgroups", "Subgroups", subgroups.build_blocks),
    SectionSpec("time", "Over time", timeline.build_blocks),
    SectionSpec("calibration", "Calibration", calibration.build_blocks),
    SectionSpec("sign_off", "Sign-off", sign_off.build_blocks),
)
_APPENDICES = (
    SectionSpec("cells", "The four cells", cells.build_blocks),
    SectionSpec("formulas", "Metrics", formulas.build_blocks),
    SectionSpec("methods", "Methods", methods.build_blocks),
    SectionSpec("provenance", "Provenance", provenance.build_blocks, is_required=True),
)
SECTION_SPECS = frozendict(
    {spec.key: spec for spec in (*_LEADING_SECTIONS, *_MAIN_SECTIONS, *_APPENDICES)}
)


def validate_section_names(options: ReviewOptions) -> None:
    """Raise FourfoldError for an invalid name in `section_order` or `omit_sections`."""
    names = [*SECTION_SPECS, *options.sections]
    for key in ("section_order", "omit_sections"):
        for name in getattr(options, key):
            if name not in names:
                raise FourfoldError(
                    t"{Option(key)} has '{name}', which is not a section.",
                    suggest_closest(name, names) or f"The sections are {', '.join(names)}.",
                )
    omit_option = Option("omit_sections")
    for name in options.omit_sections:
        if name in SECTION_SPECS and SECTION_SPECS[name].is_required:
            raise FourfoldError(
                t"{omit_option} has '{name}', but gates, findings and provenance always stay.",
                "Remove it from the list.",
            )
        if name in options.section_order:
            raise FourfoldError(
                t"'{name}' is in both {omit_option} and {Option('section_order')}.",
                "Remove it from one of them.",
            )


def sort_section_names(options: ReviewOptions, names: Iterable[str]) -> list[str]:
    """Return `names` without `omit_sections`, and with those in `section_order` first."""
    kept_names = [name for name in names if name not in options.omit_sections]
    first_names = (name for name in options.section_order if name in kept_names)
    return list(dict.fromkeys((*first_names, *kept_names)))


def build_sections(report: Report, authored_sections: Sequence[Section]) -> list[Section]:
    """Return the non-empty sections of `report` in order, labelled 1, 2, ... and A, B, ..."""
    default_order = [
        *(spec.key for spec in _LEADING_SECTIONS),
        *(section.title for section in authored_sections),
        *SECTION_SPECS,
    ]
    appendix_keys = {spec.key for spec in _APPENDICES} - set(report.options.section_order)
    body: list[Section] = []
    appendices: list[Section] = []
    for name in sort_section_names(report.options, default_order):
        for key, title, blocks in _find_sections(report, authored_sections, name):
            if key in appendix_keys:
                label = ascii_uppercase[len(appendices)]
                appendices.append(Section(title, blocks, key, label, is_appendix=True))
            else:
                body.append(Section(title, blocks, key, str(len(body) + 1)))
    return [*body, *appendices]


def _find_sections(
    report: Report, authored_sections: Sequence[Section], name: str
) -> Iterator[tuple[str, str, Sequence[Block]]]:
    """Yield (key, title, blocks) for the authored and the built-in section called `name`."""
    for section in authored_sections:
        if section.title == name:
            yield section.key, section.title, section.blocks
    if (spec := SECTION_SPECS.get(name)) and (blocks := list(spec.build_blocks(report))):
        yield spec.key, spec.title if isinstance(spec.title, str) else spec.title(report), blocks
