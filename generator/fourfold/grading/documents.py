"""A student's feedback, and the class report. The forms' language must be active."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import batched
from statistics import mean, median

from markupsafe import Markup

from fourfold.build.targets.worksheets.record import ChoiceKey, GridKey, MatchingKey, QuestionRecord
from fourfold.formatting import format_letter
from fourfold.grading import analysis
from fourfold.grading.grades import GradeScale
from fourfold.grading.marking import split_grid_cells
from fourfold.grading.model import Mark, Script
from fourfold.render.paper.documents import Document
from fourfold.render.paper.model import PageSettings
from fourfold.render.paper.solutions import TypesetForm
from fourfold.render.spreadsheets import format_number_cell
from fourfold.render.templating import get_environment
from fourfold.translation import get_catalog, gettext

SIGNIFICANCE_LEVEL = 0.05
_BIN_COUNT, _MAX_MISTAKES, _MAX_LISTED_FORMS = 10, 12, 30


@dataclass(frozen=True)
class _MarkView:
    """A question in paper/feedback.html."""

    mark: Mark
    part: str
    prompt: Markup
    options: tuple[tuple[str, Markup], ...]
    answer: Markup
    grid_rows: tuple[tuple[str, ...], ...]  # the response to a grid, as printed
    credit_rule: str


def _format_points(points: Fraction) -> str:
    return format_number_cell(points, 2, get_catalog().number_format)


def _render_body(kind: str, page_settings: PageSettings, **variables: object) -> Markup:
    template = get_environment(page_settings.templates).get_template(f"paper/{kind}.html")
    return Markup(
        template.render(
            course=page_settings.course,
            format_points=_format_points,
            localize=get_catalog().number_format.localize,
            **variables,
        )
    )


def _describe_credit(question: QuestionRecord) -> str:
    """Return the rule for partial credit on `question`, or "" if it has none."""
    match question.key:
        case GridKey():
            return gettext("Each right cell earns an equal share.")
        case MatchingKey():
            return gettext("Each right letter earns an equal share.")
        case ChoiceKey(multiple=True):
            return gettext("Credit is the share of right choices ticked, less that of wrong ones.")
        case _:
            return ""


def create_feedback(
    script: Script, typeset: TypesetForm, grade: str, title: str, page_settings: PageSettings
) -> Document:
    """Return the marks of `script`, with its form's questions and solutions from `typeset`."""
    exercises = []
    for exercise, html, marks in zip(
        script.form.exercises, typeset.exercises, script.marks, strict=True
    ):
        views = []
        for mark, question in zip(marks, html.questions, strict=False):
            key = mark.question.key
            rows: tuple[tuple[str, ...], ...] = ()
            if isinstance(key, GridKey) and mark.cells:
                rows = tuple(batched(split_grid_cells(mark.cells), len(key.labels), strict=True))
            views.append(
                _MarkView(
                    mark,
                    mark.question.label.removeprefix(exercise.number),
                    Markup(question.prompt),
                    tuple((format_letter(i), Markup(o)) for i, o in enumerate(question.options)),
                    Markup(question.answer),
                    rows,
                    _describe_credit(mark.question) if mark.cells else "",
                )
            )
        points = sum(mark.points for mark in marks)
        exercises.append((exercise, points, Markup(html.statement), views, Markup(html.solution)))
    label = gettext("Feedback")
    variables = {"title": title, "label": label, "script": script, "grade": grade}
    body = _render_body("feedback", page_settings, exercises=exercises, **variables)
    header = f"{label}: {script.name or script.student}"
    return Document("feedback", title, body, page_settings, header, script.form.id)


def create_class_report(
    scripts: Sequence[Script], scale: GradeScale, title: str, page_settings: PageSettings
) -> Document:
    """Return the report on `scripts`, none of which is absent. It names no student."""
    shares = [script.share for script in scripts]
    bin_counts = Counter(min(int(share * _BIN_COUNT), _BIN_COUNT - 1) for share in shares)
    grade_counts = Counter(map(scale.get_grade, shares))
    questions = analysis.analyze_questions(scripts)
    mistakes = [(count, text, item) for item in questions for text, count in item.mistakes]
    forms = analysis.group_shares_by_form(scripts)
    is_listed = 1 < len(forms) <= _MAX_LISTED_FORMS and len(forms) < len(scripts)
    label = gettext("Class report")
    body = _render_body(
        "class-report",
        page_settings,
        title=title,
        label=label,
        student_count=len(scripts),
        summary=(mean(shares), median(shares), min(shares), max(shares)),
        bins=[
            (
                100 * index // _BIN_COUNT,
                bin_counts[index],
                bin_counts[index] / max(bin_counts.values()),
            )
            for index in range(_BIN_COUNT)
        ],
        grades=[(grade, grade_counts[grade]) for _, grade in scale.steps],
        questions=questions,
        mistakes=sorted(mistakes, key=lambda mistake: -mistake[0])[:_MAX_MISTAKES],
        forms=[(name, len(group), mean(group)) for name, group in forms.items() if is_listed],
        p_value=analysis.compute_anova_p_value(list(forms.values())),
        effects=analysis.compare_pooled_exercises(scripts),
        significance_level=SIGNIFICANCE_LEVEL,
    )
    return Document("class-report", title, body, page_settings, label)
