"""Searches an exercise's ranges for values that keep it valid, for practice and graded forms.

The seed strings and the order of the sampler's random calls decide every form. Changing either
changes the forms that users have already printed.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from random import Random
from typing import Any, NamedTuple

from fourfold.course.expressions.interpreter import measure_size
from fourfold.course.expressions.scope import MAX_STEPS
from fourfold.course.expressions.values import Matrix, Scores, UnsuitableValuesError
from fourfold.course.model import NumberQuestion, Question, Variant
from fourfold.course.variants.exercise_template import Collisions, ExerciseInstance, Values
from fourfold.course.variants.instances import InstanceBuilder, QuestionPlaces, get_question_places
from fourfold.course.variants.registry import RegisteredExercise
from fourfold.course.variants.sampling import ValueSampler, sample_value
from fourfold.course.variants.serialization import decode_value
from fourfold.diagnostics import DiagnosticCollector

type LinkedInstances = dict[str, ExerciseInstance]  # one draw of linked exercises, by id
# Takes a draw's index, an exercise's id and a candidate without hints or solution.
type DrawFilter = Callable[[int, str, Variant], bool]

PRACTICE_VARIANT_COUNT = 6
_MAX_ATTEMPTS = 3000  # at one draw
_MAX_REPEATS = 400  # of values already used, after which the ranges count as exhausted
_MAX_SEARCH_STEPS = 4 * MAX_STEPS  # for all the attempts at one draw
_STEPS_PER_DRAFT = 1500  # the nominal cost of filling in an exercise
_MAX_RETRIES = 20  # of an exercise's own values before those that it builds on are drawn again
_COLLISION_PROBE_COUNT = 12
_PRECISION_PROBE_COUNT = 24


@dataclass(frozen=True, order=True)
class Failure:
    """Why an attempt failed. Of a search's failures, the one with most `progress` is reported."""

    progress: tuple[int, int]  # the stage, and the index of the condition or question
    line: int
    message: str
    is_permanent: bool = False  # an error in the source, which other values would not remove
    is_repeat: bool = False


class SearchResult(NamedTuple):
    """The draws that were found, and why there are fewer than requested, if so."""

    draws: list[LinkedInstances]
    failure: Failure | None


@dataclass
class _UsedValues:
    """The values that a new draw must differ from."""

    root_values: set[tuple[Any, ...]]  # all that vary in the first exercise, taken together
    records: set[tuple[str, str, Matrix | Scores]] = field(default_factory=set)  # id, name, value


@dataclass
class _Search:
    """The settings and the step count of the search for one draw."""

    used: _UsedValues
    # By exercise id. One that is left out may have any collisions.
    allowed_collisions: Mapping[str, Collisions]
    places: Mapping[str, QuestionPlaces] = field(default_factory=dict)
    accept: Callable[[str, Variant], bool] | None = None  # replaces the checks on the answers
    step_count: int = 0


@dataclass
class VariantGenerator:
    """Draws an exercise that varies together with those that build on it."""

    file: str
    exercises: Sequence[RegisteredExercise]

    @property
    def original(self) -> LinkedInstances:
        """The instances with the author's values, each at its own default precision."""
        return {exercise.id: exercise.original for exercise in self.exercises}

    def generate_practice(self, diagnostics: DiagnosticCollector) -> SearchResult:
        """Return the draws for the site, the author's values first."""
        draws, failure = self._practice_result
        final_draws = []
        for index, draw in enumerate(draws):
            if any(self._has_other_places(name, instance) for name, instance in draw.items()):
                # A drawn variant that fails at the final precision is dropped.
                errors = DiagnosticCollector(self.file) if index else diagnostics
                values = {name: instance.variant.drawn_values for name, instance in draw.items()}
                draw = self.restore(values, errors) or ({} if index else draw)
            final_draws += [draw] if draw else []
        return SearchResult(final_draws, failure)

    def generate_graded(
        self, seed: str, count: int, is_published: bool, accept: DrawFilter | None = None
    ) -> SearchResult:
        """Return up to `count` draws, none with the author's values or with published ones.

        If `accept` is given, it alone decides among the candidates that meet `require`. That
        finds the values of forms that are already printed.
        """
        seen_draws = self._practice_result.draws if is_published else [self.original]
        used = _UsedValues({self._get_root_values(draw) for draw in seen_draws})
        used.records = {
            (exercise.id, name, draw[exercise.id].values[name])
            for draw in seen_draws
            for exercise in self.exercises
            for name in exercise.variations
            if isinstance(exercise.original.values[name], Matrix | Scores)
        }
        places = {} if accept else self.places
        return self._generate_distinct(f"graded {seed}", count, used, places, accept)

    def restore(
        self,
        drawn_values: Mapping[str, Mapping[str, Any]],
        diagnostics: DiagnosticCollector,
        places: Mapping[str, QuestionPlaces] | None = None,
    ) -> LinkedInstances | None:
        """Return the draw with these `Variant.drawn_values`, by exercise id, or None on errors.

        `places` overrides the precision of the exercises that it names. `require` is not checked.
        """
        draw: LinkedInstances = {}
        error_count = diagnostics.error_count
        for exercise in self.exercises:
            builder = self._create_builder(exercise, draw, diagnostics)
            stored_values = drawn_values.get(exercise.id, {})
            if builder.define_values(partial(_decode_stored_value, exercise, stored_values)):
                question_places = (places or {}).get(exercise.id, self.places[exercise.id])
                draw[exercise.id] = builder.complete(builder.build_draft(), question_places)
            if diagnostics.error_count > error_count:
                return None
        return draw

    @cached_property
    def places(self) -> Mapping[str, QuestionPlaces]:
        """The precision of each question on every variant, by exercise id.

        It is the most that any sampled draw needs, and depends on no form's seed.
        """
        draws = self._practice_result.draws
        default_places = {
            (name, index, place_count)
            for draw in draws
            for name, instance in draw.items()
            for index, place_count in enumerate(get_question_places(instance.variant))
            if place_count is not None and instance.template.spec.ask[index].places is None
        }
        is_mixed = len(default_places) > len({entry[:2] for entry in default_places})
        if is_mixed or any(place_count > 3 for _, _, place_count in default_places):
            used = _UsedValues({self._get_root_values(draw) for draw in draws})
            draws = draws + self._generate_distinct("precision", _PRECISION_PROBE_COUNT, used).draws
        return {
            exercise.id: tuple(
                None if None in counts else max(counts)
                for counts in zip(
                    *(get_question_places(draw[exercise.id].variant) for draw in draws), strict=True
                )
            )
            for exercise in self.exercises
        }

    def _has_other_places(self, exercise_id: str, instance: ExerciseInstance) -> bool:
        return get_question_places(instance.variant) != self.places[exercise_id]

    @cached_property
    def _practice_result(self) -> SearchResult:
        """The practice draws, each at its own default precision."""
        used = _UsedValues({self._get_root_values(self.original)})
        draws, failure = self._generate_distinct("practice", PRACTICE_VARIANT_COUNT - 1, used)
        return SearchResult([self.original, *draws], failure)

    @cached_property
    def _unavoidable_collisions(self) -> Mapping[str, Collisions]:
        """The mistakes that give the right answer for all values, as when FN is always 0."""
        collisions = {name: item.colliding_mistakes for name, item in self.original.items()}
        used = _UsedValues({self._get_root_values(self.original)})
        for index in range(_COLLISION_PROBE_COUNT):
            if not any(collisions.values()):
                break
            draw = self._search_draw(f"probe {index}", _Search(used, {}))
            if isinstance(draw, Failure):
                break
            for name, instance in draw.items():
                collisions[name] &= instance.colliding_mistakes
        return collisions

    def _get_root_values(self, draw: LinkedInstances) -> tuple[Any, ...]:
        root = self.exercises[0]
        return tuple(draw[root.id].values[name] for name in root.variations)

    def _generate_distinct(
        self,
        purpose: str,
        count: int,
        used: _UsedValues,
        places: Mapping[str, QuestionPlaces] = frozendict(),
        accept: DrawFilter | None = None,
    ) -> SearchResult:
        """Return up to `count` draws seeded by `purpose`, adding each to `used`."""
        draws: list[LinkedInstances] = []
        for index in range(count):
            accept_draw = partial(accept, index) if accept else None
            search = _Search(used, self._unavoidable_collisions, places, accept_draw)
            draw = self._search_draw(f"{purpose} {index}", search)
            if isinstance(draw, Failure):
                return SearchResult(draws, draw)
            used.root_values.add(self._get_root_values(draw))
            draws.append(draw)
        return SearchResult(draws, None)

    def _search_draw(self, seed: str, search: _Search) -> LinkedInstances | Failure:
        """Return the first valid draw of `seed`, or the failure that got furthest."""
        # Each exercise has its own random stream, so that an edit to one does not shift the others.
        randoms = [Random(f"{exercise.id} {seed}") for exercise in self.exercises]
        draw: LinkedInstances = {}
        failures: list[tuple[bool, int, Failure]] = []
        index = retry_count = repeat_count = 0
        while (
            len(failures) < _MAX_ATTEMPTS
            and repeat_count < _MAX_REPEATS
            and search.step_count < _MAX_SEARCH_STEPS
        ):
            exercise = self.exercises[index]
            # Round numbers first; less round ones when those run out or keep failing.
            min_candidates = 5 * 4 ** (repeat_count // 20 + len(failures) // 300)
            sampler = ValueSampler(randoms[index], min_candidates)
            result = self._attempt_instance(exercise, draw, sampler, search)
            if isinstance(result, ExerciseInstance):
                draw[exercise.id], index, retry_count = result, index + 1, 0
                if index == len(self.exercises):
                    return draw
                continue
            failures.append((result.is_permanent, index, result))
            repeat_count, retry_count = repeat_count + result.is_repeat, retry_count + 1
            if result.is_permanent:
                break
            if not exercise.variations or retry_count >= _MAX_RETRIES:
                index = retry_count = 0
        if failures:
            return max(failures)[2]
        line = self.exercises[0].template.key_lines.get_line("vary")
        return Failure((0, 0), line, "this takes too many steps.")

    def _create_builder(
        self, exercise: RegisteredExercise, draw: LinkedInstances, diagnostics: DiagnosticCollector
    ) -> InstanceBuilder:
        parent = exercise.parent
        parent_instance = draw.get(parent.id, parent.original) if parent else None
        return InstanceBuilder(
            exercise.template, parent_instance, exercise.page_values, diagnostics
        )

    def _attempt_instance(
        self,
        exercise: RegisteredExercise,
        draw: LinkedInstances,
        sampler: ValueSampler,
        search: _Search,
    ) -> ExerciseInstance | Failure:
        """Sample `exercise` once, on top of the earlier instances in `draw`."""

        def draw_value(name: str, values: Values) -> Any:
            if name not in exercise.variations:
                return None
            row_totals = exercise.find_shared_row_totals(name, values)
            original = exercise.original.values[name]
            return sample_value(exercise.variations[name], original, row_totals, sampler)

        builder = self._create_builder(exercise, draw, DiagnosticCollector(self.file))
        scope = builder.scope
        if builder.define_values(draw_value):
            result = self._validate_values(exercise, builder, search)
        else:
            result = _convert_errors(0, builder.diagnostics)
        sampled_size = sum(measure_size(exercise.original.values[n]) for n in exercise.variations)
        search.step_count += MAX_STEPS - scope.remaining_steps + 10 * sampled_size
        return result

    def _validate_values(
        self, exercise: RegisteredExercise, builder: InstanceBuilder, search: _Search
    ) -> ExerciseInstance | Failure:
        """Return the instance with the values of `builder`, or why they cannot be used."""
        template, diagnostics = exercise.template, builder.diagnostics
        if self._is_repeat(exercise, builder.scope.values, search.used):
            message = "these ranges hold no other set of numbers. Widen them."
            return Failure((1, 0), template.key_lines.get_line("vary"), message, is_repeat=True)
        if (index := next(builder.iterate_unmet_conditions(), None)) is not None:
            also = " as well as the conditions before it" if index else ""
            return Failure(
                (2, index),
                template.key_lines.get_line("require", index),
                f"no numbers in these ranges meet '{template.spec.require[index]}'{also}. "
                "Widen the ranges or loosen the condition.",
            )
        instance = builder.build_draft()
        failure = _find_rejection_reason(exercise, instance, diagnostics, search)
        if not failure:
            instance = builder.complete(instance, search.places.get(exercise.id, ()))
            failure = _find_rejection_reason(exercise, instance, diagnostics, search)
            if failure and instance.prints_rounded_numbers:
                search.step_count += 4 * _STEPS_PER_DRAFT  # solving fills it in many times
        search.step_count += _STEPS_PER_DRAFT if failure else 0
        return failure or instance

    def _is_repeat(self, exercise: RegisteredExercise, values: Values, used: _UsedValues) -> bool:
        names = exercise.variations
        is_root = exercise is self.exercises[0]
        if is_root and tuple(values[name] for name in names) in used.root_values:
            return True
        return any((exercise.id, name, values[name]) in used.records for name in names)


def create_generators(exercises: Iterable[RegisteredExercise], file: str) -> list[VariantGenerator]:
    """Return a generator for each group of linked `exercises` that varies."""
    groups: dict[str, list[RegisteredExercise]] = {}
    for exercise in exercises:
        if exercise.root:
            groups.setdefault(exercise.root.id, []).append(exercise)
    return [VariantGenerator(file, group) for group in groups.values()]


def _decode_stored_value(
    exercise: RegisteredExercise, stored_values: Mapping[str, Any], name: str, _values: Values
) -> Any:
    if name not in stored_values or name not in exercise.template.spec.given:
        return None
    return decode_value(stored_values[name], exercise.original.values[name])


def _convert_errors(stage: int, diagnostics: DiagnosticCollector) -> Failure:
    """Return the first error of `diagnostics` as the failure of an attempt at `stage`."""
    first = next(diagnostic for diagnostic in diagnostics.diagnostics if diagnostic.is_error)
    unsuitable_count = sum(
        isinstance(error, UnsuitableValuesError) for error in diagnostics.exceptions
    )
    is_permanent = diagnostics.error_count > unsuitable_count
    message = f"with {'some' if is_permanent else 'all'} of the varied numbers, {first.message}"
    return Failure((stage, 0), first.line, message, is_permanent)


def _find_rejection_reason(
    exercise: RegisteredExercise,
    instance: ExerciseInstance,
    diagnostics: DiagnosticCollector,
    search: _Search,
) -> Failure | None:
    """Return a failure if `instance` has errors, changes an answer's form or rewards a mistake."""
    get_line = exercise.template.key_lines.get_line
    if diagnostics.error_count:
        return _convert_errors(3, diagnostics)
    if search.accept:
        if search.accept(exercise.id, instance.variant):
            return None
        return Failure((4, 0), get_line("vary"), "no numbers in these ranges match the form.")
    pairs = zip(instance.variant.questions, exercise.original.variant.questions, strict=True)
    for index, (question, original) in enumerate(pairs):
        is_same_form = type(question) is type(original)
        if not is_same_form or _is_undefined(question) != _is_undefined(original):
            message = "the varied numbers change whether this answer is undefined."
            return Failure((4, index), get_line("ask", index), f"{message} Change the ranges.")
    allowed = search.allowed_collisions.get(exercise.id, instance.colliding_mistakes)
    if collisions := instance.colliding_mistakes - allowed:
        index, feedback = min(collisions)
        message = "with all of the varied numbers, a wrong method gives the right answer"
        return Failure((5, index), get_line("ask", index), f"{message} (“{feedback}”). Widen them.")
    return None


def _is_undefined(question: Question) -> bool:
    return isinstance(question, NumberQuestion) and question.value is None
