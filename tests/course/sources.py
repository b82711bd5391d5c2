"""Small sources, written as an author would write them."""

import re
from textwrap import dedent

from fourfold.course.load import load_page
from fourfold.course.model import ReviewMatrix
from fourfold.course.questions.mistakes import find_near_misses
from fourfold.errors import FourfoldError
from fourfold.translation import use_language

BINARY_MATRIX = "m: {tp: 40, fn: 10, fp: 5, tn: 45}"
ANIMAL_MATRIX = "m: {rows: [[30, 15, 5], [10, 40, 0], [5, 5, 40]], labels: [cat, dog, bird]}"
REVIEWS = {"readmission": ReviewMatrix(("home", "readmit"), "readmit", ((90, 10), (5, 15)))}


def look_up_review(name):
    if name not in REVIEWS:
        raise FourfoldError(f"there is no review named '{name}'.")
    return REVIEWS[name]


def load_source(source, language="en"):
    with use_language(language):
        return load_page("page.md", source, look_up_review)


def build_exercise_source(settings="", body="", name="one"):
    """The settings start on line 4."""
    body = body or _build_default_statement(dedent(settings))
    return f"## Title {{#{name}}}\n\n```exercise\n{dedent(settings).strip()}\n```\n\n{body}\n\n"


def _build_default_statement(settings):
    """One that mentions whatever varies, as a real statement has to."""
    ranges = re.search(r"vary:.*(?:\n .*)*", settings)
    names = re.findall(r"\b([a-z]\d?): ", ranges[0]) if ranges else []
    return f"{{% if false %}}{{{{ [{', '.join(names)}] }}}}{{% endif %}}" if names else ""


def load_valid_page(source, language="en"):
    loaded = load_source(source, language)
    assert loaded.problems == ()
    return loaded


def load_variant(settings="", body=""):
    return load_valid_page(build_exercise_source(settings, body)).exercises[0].variants[0]


def load_question(ask, given=BINARY_MATRIX):
    return load_variant(f"given: {{{given}}}\nask: [{{prompt: Find it, {ask}}}]").questions[0]


def render_prose(text, given=BINARY_MATRIX):
    return load_valid_page(f"```given\n{given}\n```\n{text}").blocks[0]


def render_expression(expression, given=BINARY_MATRIX):
    return render_prose(f"{{{{ {expression} }}}}", given).markdown.strip()


def render_embed(expression, given=BINARY_MATRIX):
    return render_prose(f"{{{{ {expression} }}}}", given).embeds[0]


def get_only_error(source, language="en"):
    """Return the diagnostic of `source` that is an error; there must be exactly one."""
    (problem,) = [problem for problem in load_source(source, language).problems if problem.is_error]
    return problem


def get_error_message(expression, given=BINARY_MATRIX):
    return get_only_error(f"```given\n{given}\n```\n{{{{ {expression} }}}}").message


def grade_response(question, typed):
    """True for a right answer; otherwise the feedback, if there is any."""

    def matches(target):
        if typed is None or target.value is None:
            return typed is target.value
        return abs(typed - target.value) <= target.tolerance

    known = [*question.mistakes, *find_near_misses(question)]
    return matches(question) or next((item.feedback for item in known if matches(item)), "")
