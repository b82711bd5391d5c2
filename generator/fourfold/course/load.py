"""From a page's source text to a frozen page or graded variants. Nothing here reads a file."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile
from pathlib import PurePosixPath
from typing import Any

from fourfold.course.expressions.definitions import evaluate_definition
from fourfold.course.expressions.display import ValueFormatter
from fourfold.course.expressions.scope import Scope
from fourfold.course.filling import fill_inline_template, fill_template
from fourfold.course.front_matter import check_stray_settings, parse_front_matter
from fourfold.course.homework import check_prose_solutions
from fourfold.course.model import (
    Block,
    Card,
    Exercise,
    GradedVariants,
    Page,
    ReviewLookup,
    ReviewMatrix,
    Text,
)
from fourfold.course.parser import (
    CardSource,
    ExerciseSource,
    ProseSource,
    Section,
    YamlBlock,
    parse_page,
)
from fourfold.course.spec import parse_yaml_block
from fourfold.course.template import parse_template, parse_verbatim_template
from fourfold.course.variants.assignment import assign_graded_variants, assign_practice_variants
from fourfold.course.variants.exercise_template import compile_exercise
from fourfold.course.variants.generator import VariantGenerator, create_generators
from fourfold.course.variants.registry import ExerciseRegistry, RegisteredExercise
from fourfold.diagnostics import DiagnosticCollector
from fourfold.errors import FourfoldError
from fourfold.markup.source import Lines, trim_blank_lines
from fourfold.markup.syntax import EMBED_CHARACTER
from fourfold.translation import get_catalog, use_catalog, use_language


def load_page(path: str, source: str, reviews: ReviewLookup | None = None) -> Page:
    """Return the page with its practice variants. Errors in `source` are in its `problems`.

    The page is in the active language, unless its front matter names another.
    """
    return _PageLoader(path, source, reviews).load_page()


def draw_forms(
    page: Page, ids: Collection[str], seed: str, count: int, reviews: ReviewLookup | None = None
) -> GradedVariants:
    """Return `count` graded variants of each exercise in `ids`, all unlike those for practice."""
    return assign_graded_variants(page, load_generators(page, reviews), ids, seed, count)


def load_generators(page: Page, reviews: ReviewLookup | None = None) -> list[VariantGenerator]:
    """Return a generator for each group of linked exercises of `page` that varies."""
    with use_language(page.language):
        return _PageLoader(page.path, page.source, reviews).evaluate_sections()[1]


def _reject_review(name: str) -> ReviewMatrix:
    """The ReviewLookup of a page outside any project."""
    raise FourfoldError(f"there is no review named '{name}'.")


class _PageLoader:
    """Parses the source of one page, and evaluates its sections in order."""

    def __init__(self, path: str, source: str, lookup: ReviewLookup | None) -> None:
        self.source, self.reviews = source, lookup or _reject_review
        self.problems = DiagnosticCollector(path)
        text = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        text = text.replace(EMBED_CHARACTER, "")  # pasted from a word processor
        self.front_matter, start = parse_front_matter(text, self.problems)
        with use_language(self.front_matter.language):
            self.catalog = get_catalog()
        self.number_format = self.catalog.number_format
        page = parse_page(text[start:], text.count("\n", 0, start) + 1, self.problems)
        check_stray_settings(page.lines, self.problems)
        self.title, self.sections, self.definitions = page.title, page.sections, page.definitions
        self.is_plain_note = not any(
            isinstance(s, YamlBlock | ExerciseSource) for s in self.sections
        )
        self.registry = ExerciseRegistry(self.front_matter.exam_only, self.problems)

    def evaluate_sections(self) -> tuple[list[Block], list[VariantGenerator]]:
        """Return the blocks with the author's own values, and the generators of other values."""
        with use_catalog(self.catalog):
            blocks = list(self._create_blocks())
        return blocks, create_generators(self.registry.exercises, self.problems.file)

    def load_page(self) -> Page:
        """Return the page, with the practice variants of each exercise that varies."""
        front_matter, path = self.front_matter, self.problems.file
        title = self.title or front_matter.title or PurePosixPath(path).stem
        blocks, generators = self.evaluate_sections()
        practice = assign_practice_variants(generators, self.problems)
        return Page(
            path=path,
            title=title,
            blocks=tuple(
                replace(block, variants=practice[block.id], varies=True)
                if isinstance(block, Exercise) and block.id in practice
                else block
                for block in blocks
            ),
            description=front_matter.description,
            aliases=(
                *front_matter.aliases,
                *([front_matter.title] if front_matter.title not in ("", title) else []),
            ),
            tags=tuple(tag.lstrip("#") for tag in front_matter.tags),
            order=front_matter.order,
            exam_only=front_matter.exam_only,
            draft=front_matter.is_unpublished,
            solutions=front_matter.solutions,
            problems=self.problems.get_sorted(),
            language=self.catalog.language,
            number_format=self.number_format,
            source=self.source,
        )

    def _create_blocks(self) -> Iterator[Block]:
        """Yield a block for each section, and register the exercises."""
        given_values: dict[str, Any] = {}  # exercises do not see {% set %}
        values: dict[str, Any] = {}
        counts_by_level = Counter[int]()
        for index, section in enumerate(self.sections):
            scope = Scope(values, ValueFormatter(self.number_format))
            if isinstance(section, YamlBlock):
                given_values = given_values | dict(self._evaluate_given_block(section, scope))
            elif isinstance(section, CardSource):
                with self.problems.catch_errors(section.front.number):
                    question = fill_inline_template(
                        parse_template([section.front], inline=True), scope, self.problems
                    )
                    answer = self._fill_prose(section.back, scope)
                    yield Card(section.id, section.front.number, question, answer)
            elif isinstance(section, ExerciseSource):
                template = compile_exercise(
                    section,
                    self.definitions.append_used,
                    self.reviews,
                    self.catalog,
                    self.problems,
                )
                if registered := self.registry.register(section.id, template, given_values):
                    yield self._create_exercise(
                        registered, counts_by_level[registered.template.spec.level]
                    )
                    counts_by_level[registered.template.spec.level] += 1
                    if registered.template.spec.exam_only and not self.front_matter.exam_only:
                        self._check_exam_only_end(section, self.sections[index + 1 :])
            else:
                with self.problems.catch_errors(section.lines[0].number):
                    prose = self._fill_prose(section.lines, scope)
                    if not self.front_matter.solutions:
                        check_prose_solutions(prose, self.problems)
                    yield prose

    def _check_exam_only_end(self, exercise: ExerciseSource, following: Sequence[Section]) -> None:
        """Report public prose after a card or `given` block that ends the exam-only `exercise`."""
        rest = list(
            dropwhile(lambda section: isinstance(section, YamlBlock | CardSource), following)
        )
        prose = rest[0] if 0 < len(rest) < len(following) else None
        if isinstance(prose, ProseSource) and prose.break_level not in range(exercise.depth + 1):
            self.problems.add(
                prose.lines[0].number,
                f"the exam-only exercise '{exercise.title}' ends at the block above, so this text "
                "would be published. Move that block, or put a line of --- after it.",
            )

    def _evaluate_given_block(self, block: YamlBlock, scope: Scope) -> Iterator[tuple[str, Any]]:
        """Add each value of a `given` block to `scope`, and yield it with its name."""
        with self.problems.catch_errors(block.line):
            data, key_lines = parse_yaml_block(block, self.problems.file, self.number_format)
            if not isinstance(data, dict):
                raise FourfoldError("expected lines of the form 'name: value'.")
            for name, source in data.items():
                with self.problems.catch_errors(key_lines.get_line(name)):
                    scope.values[name] = evaluate_definition(name, source, scope, self.reviews)
                    yield name, scope.values[name]

    def _fill_prose(self, lines: Lines, scope: Scope) -> Text:
        """Return `lines`, with the definitions that they use, evaluated in `scope`."""
        lines = self.definitions.append_used(trim_blank_lines(lines))
        if not self.is_plain_note:
            return fill_template(parse_template(lines), scope, self.problems)
        # A note with no exercise or values may hold another tool's {{ tags }}.
        tag_problems = DiagnosticCollector(self.problems.file)
        with tag_problems.catch_errors(1):
            text = fill_template(parse_template(lines), scope, tag_problems)
        for problem in tag_problems.diagnostics:
            self.problems.add(problem.line, f"{problem.message} It is left as written.", "warning")
        return (
            fill_template(parse_verbatim_template(lines), scope, tag_problems)
            if tag_problems.diagnostics
            else text
        )

    def _create_exercise(self, registered: RegisteredExercise, index_in_level: int) -> Exercise:
        """Return the exercise with its original variant. `index_in_level` counts from 0."""
        source, spec, points = (
            registered.template.source,
            registered.template.spec,
            registered.template.points,
        )
        return Exercise(
            id=source.id,
            number=f"{spec.level}.{self.front_matter.numbers_from + index_in_level}",
            title=source.title,
            depth=source.depth,
            line=source.heading.number,
            level=spec.level,
            points=sum(points) if points else 1 if spec.points is None else spec.points,
            tags=tuple(
                dict.fromkeys(tag.lstrip("#") for tag in (*spec.tags, *self.front_matter.tags))
            ),
            exam_only=spec.exam_only or self.front_matter.exam_only,
            varies=False,
            builds_on=registered.parent.id if registered.parent else None,
            variants=(registered.original.variant,),
            restates_answers=spec.restates_answers,
            solutions=registered.shows_solutions(self.front_matter.solutions),
        )
