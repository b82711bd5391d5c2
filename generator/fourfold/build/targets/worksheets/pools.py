"""Decides which exercises each form of a worksheet has, and in which order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from random import Random

from fourfold.build.targets.selection import ExerciseKey, ExerciseSelection, select_exercises
from fourfold.build.targets.worksheets.settings import WorksheetSettings
from fourfold.course.model import Page
from fourfold.errors import FourfoldError
from fourfold.formatting import format_count, format_list


@dataclass(frozen=True)
class ExerciseGroup:
    """An exercise and those that `builds_on` links to it. They are drawn and moved as one."""

    keys: tuple[ExerciseKey, ...]
    points: int

    @property
    def name(self) -> str:
        return " + ".join(exercise_id for _, exercise_id in self.keys)


@dataclass(frozen=True)
class Pool:
    """Every form has `draw_count` of `groups`, which are together worth `points`."""

    groups: tuple[ExerciseGroup, ...]
    draw_count: int
    points: int


@dataclass(frozen=True)
class Arrangement:
    """The rule by which the forms of a worksheet take and order its exercises."""

    groups: tuple[ExerciseGroup, ...]  # of the pools and of every form, in unshuffled order
    pools: tuple[Pool, ...]
    is_shuffled: bool

    def iterate_forms(self, seed: str) -> Iterator[tuple[ExerciseKey, ...]]:
        """Yield the exercises of form 1, 2 and so on without end, each in printed order."""
        pooled = {group for pool in self.pools for group in pool.groups}
        use_counts: Counter[ExerciseGroup] = Counter()
        for number in count(1):
            random = Random(f"exercises {seed} {number}")
            drawn = {group for p in self.pools for group in _draw_groups(p, use_counts, random)}
            use_counts.update(drawn)
            groups = [group for group in self.groups if group in drawn or group not in pooled]
            if self.is_shuffled:
                random.shuffle(groups)
            yield tuple(key for group in groups for key in group.keys)

    def describe_mismatch(self, keys: Sequence[ExerciseKey]) -> str:
        """Return why a form of the exercises `keys` breaks this rule, or "" if it does not."""
        known = {key for group in self.groups for key in group.keys}
        if unknown := [f"{path}#{name}" for path, name in keys if (path, name) not in known]:
            return f"has {format_list(unknown)}, which this run does not select"
        pooled = {group for pool in self.pools for group in pool.groups}
        drawn = {group for group in pooled if not set(group.keys).isdisjoint(keys)}
        for group in self.groups:
            if (group in drawn or group not in pooled) and not set(group.keys) <= set(keys):
                return f"would gain an exercise of {group.name}"
        for number, pool in enumerate(self.pools, 1):
            if (drawn_count := len(drawn.intersection(pool.groups))) != pool.draw_count:
                return f"draws {drawn_count} from pool {number}, not {pool.draw_count}"
        return ""

    def describe_unused(self) -> Iterator[str]:
        """Yield a message for each pool with exercises that no form can have."""
        for number, pool in enumerate(self.pools, 1):
            usable = _list_usable_groups(pool.groups, pool.draw_count, pool.points)
            if unused := [group for group in pool.groups if group not in usable]:
                yield (
                    f"pool {number} gives every form {format_count(pool.points, 'point')}, so "
                    f"it never draws {_describe_points(unused)}.\n"
                    "Give its exercises equal points, or split the pool."
                )


def arrange_exercises(
    settings: WorksheetSettings, pages: Sequence[Page]
) -> tuple[ExerciseSelection, Arrangement | None]:
    """Return all exercises that a form of `settings` may have, and the rule that arranges them.

    The rule is None if every form has the whole selection in order.
    """
    is_graded = bool(settings.form_count)
    common = ExerciseSelection(())
    if settings.has_filters or not settings.pools:
        common = select_exercises(settings, pages, is_graded)
    if not (settings.pools or settings.shuffle_exercises):
        return common, None
    pool_selections = []
    for number, pool in enumerate(settings.pools, 1):
        filters = pool.model_copy(update={"pages": pool.pages or settings.pages})
        try:
            pool_selections.append(select_exercises(filters, pages, is_graded))
        except FourfoldError as error:
            raise FourfoldError(f"pool {number}: {error.cause}", error.fix) from None
    selections = [common, *pool_selections]
    keys = tuple(dict.fromkeys(chain.from_iterable(item.exercises for item in selections)))
    groups = _group_linked_exercises(keys, pages)
    # An exercise that the worksheet names is on every form. Any other is in its first pool.
    assigned_keys = set(common.exercises if settings.exercises else ())
    pools = []
    for number, (pool, selection) in enumerate(zip(settings.pools, pool_selections, strict=True)):
        members = [
            group
            for group in groups
            if assigned_keys.isdisjoint(group.keys) and set(group.keys) & set(selection.exercises)
        ]
        assigned_keys.update(selection.exercises)
        pools.append(_create_pool(number + 1, members, pool.draw))
    merged = ExerciseSelection(
        keys,
        " ".join(dict.fromkeys(item.note for item in selections if item.note)),
        tuple(dict.fromkeys(chain.from_iterable(item.exam_only_ids for item in selections))),
    )
    return merged, Arrangement(groups, tuple(pools), settings.shuffle_exercises)


def _group_linked_exercises(
    keys: Sequence[ExerciseKey], pages: Sequence[Page]
) -> tuple[ExerciseGroup, ...]:
    """Group `keys` by the first exercise that each builds on. Ancestors must precede in `keys`."""
    exercises = {(page.path, item.id): item for page in pages for item in page.exercises}
    roots: dict[ExerciseKey, ExerciseKey] = {}
    members: dict[ExerciseKey, list[ExerciseKey]] = {}
    for key in keys:
        parent_id = exercises[key].builds_on
        roots[key] = roots[key[0], parent_id] if parent_id else key
        members.setdefault(roots[key], []).append(key)
    return tuple(
        ExerciseGroup(tuple(group), sum(exercises[key].points for key in group))
        for group in members.values()
    )


def _create_pool(number: int, groups: Sequence[ExerciseGroup], draw_count: int) -> Pool:
    """Return the pool with the total that most `groups` can be part of, nearest to their mean."""
    if draw_count > len(groups):
        raise FourfoldError(
            f"pool {number} draws {draw_count}, but has {format_count(len(groups), 'exercise')}.",
            "Linked exercises count as one. An exercise that is in an earlier pool, or that the "
            "worksheet names under exercises, does not count.",
        )
    totals = _compute_suffix_totals(groups, draw_count)[0][draw_count]
    usable_counts = {
        total: len(_list_usable_groups(groups, draw_count, total))
        for total in range(totals.bit_length())
        if totals >> total & 1
    }
    mean = draw_count * sum(group.points for group in groups) / len(groups)
    points = max(usable_counts, key=lambda total: (usable_counts[total], -abs(total - mean)))
    if usable_counts[points] == draw_count < len(groups):
        raise FourfoldError(
            f"no two draws from pool {number} have equal points: it has "
            f"{_describe_points(groups)}.",
            "Give its exercises equal points. Linked exercises count as one.",
        )
    return Pool(tuple(groups), draw_count, points)


def _describe_points(groups: Sequence[ExerciseGroup]) -> str:
    return format_list([f"{item.name} ({format_count(item.points, 'point')})" for item in groups])


def _compute_suffix_totals(groups: Sequence[ExerciseGroup], max_count: int) -> list[list[int]]:
    """Return bit sets: bit t of `result[i][k]` is set if k of `groups[i:]` can sum to t points."""
    table = [[1] + [0] * max_count]
    for group in reversed(groups):
        rest = table[-1]
        table.append([1, *(rest[k + 1] | rest[k] << group.points for k in range(max_count))])
    return table[::-1]


def _contains_total(totals: int, total: int) -> bool:
    return total >= 0 and bool(totals >> total & 1)


def _list_usable_groups(
    groups: Sequence[ExerciseGroup], draw_count: int, points: int
) -> list[ExerciseGroup]:
    """Return the `groups` that are in some draw of `draw_count` that sums to `points`."""
    usable_points = set()
    for group in {group.points: group for group in groups}.values():
        others = [other for other in groups if other is not group]
        totals = _compute_suffix_totals(others, draw_count)[0][draw_count - 1]
        if _contains_total(totals, points - group.points):
            usable_points.add(group.points)
    return [group for group in groups if group.points in usable_points]


def _draw_groups(
    pool: Pool, use_counts: Counter[ExerciseGroup], random: Random
) -> Iterator[ExerciseGroup]:
    """Yield one form's draw from `pool`, preferring the groups with the lowest `use_counts`."""
    groups = sorted(pool.groups, key=lambda group: (use_counts[group], random.random()))
    suffix_totals = _compute_suffix_totals(groups, pool.draw_count)
    remaining_count, remaining_points = pool.draw_count, pool.points
    for group, totals in zip(groups, suffix_totals[1:], strict=True):
        if remaining_count and _contains_total(
            totals[remaining_count - 1], remaining_points - group.points
        ):
            remaining_count -= 1
            remaining_points -= group.points
            yield group
