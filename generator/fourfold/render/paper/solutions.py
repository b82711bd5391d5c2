"""A form's questions and solutions as HTML fragments, stored so that feedback needs no sources."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

from fourfold.render.paper.exercises import SolutionView


@dataclass(frozen=True)
class TypesetQuestion:
    prompt: str
    options: tuple[str, ...]  # in printed order
    answer: str


@dataclass(frozen=True)
class TypesetExercise:
    statement: str
    questions: tuple[TypesetQuestion, ...]
    solution: str


@dataclass(frozen=True)
class TypesetForm:
    id: str
    exercises: tuple[TypesetExercise, ...]


def create_typeset_form(
    form_id: str, views: Sequence[SolutionView], resolve_links: Callable[[str], str]
) -> TypesetForm:
    """Return the fragments of `views`, each after `resolve_links`."""

    def convert_exercise(view: SolutionView) -> TypesetExercise:
        questions = tuple(
            TypesetQuestion(
                resolve_links(answer.ask.prompt),
                tuple(resolve_links(html) for _, html in answer.ask.options),
                resolve_links(answer.html),
            )
            for answer in view.answers
        )
        statement, solution = map(resolve_links, (view.posed.statement, view.solution))
        return TypesetExercise(statement, questions, solution)

    return TypesetForm(form_id, tuple(map(convert_exercise, views)))


def serialize_solutions(form: TypesetForm) -> bytes:
    """Return `form` as JSON."""
    return json.dumps(asdict(form), ensure_ascii=False).encode()
