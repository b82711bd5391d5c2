"""Selects the exercises of a worksheet or a quiz."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from fourfold.build.course import normalize_nav_entry
from fourfold.build.project import normalize_name
from fourfold.build.targets.worksheets.settings import SelectionSettings
from fourfold.course.model import Exercise, Page
from fourfold.errors import FourfoldError, suggest_closest
from fourfold.formatting import format_count, format_list

type ExerciseKey = tuple[str, str]  # a page's path, and an exercise id


@dataclass(frozen=True)
class ExerciseSelection:
    exercises: tuple[ExerciseKey, ...]  # in printed order
    note: str = ""  # says what was added or excluded
    exam_only_ids: tuple[str, ...] = ()

    @property
    def page_paths(self) -> list[str]:
        """The distinct pages of the selected exercises, in order."""
        return list(dict(self.exercises))

    def get_ids(self, page_path: str) -> tuple[str, ...]:
        """Return the ids of the selected exercises of the page at `page_path`."""
        return tuple(exercise_id for path, exercise_id in self.exercises if path == page_path)


@dataclass(frozen=True)
class _Candidate:
    path: str
    id: str
    page: Page = field(compare=False)
    exercise: Exercise = field(compare=False)

    @property
    def qualified_name(self) -> str:
        return f"{normalize_nav_entry(self.path)}#{self.id}"

    @property
    def exam_only(self) -> bool:
        return self.page.exam_only or self.exercise.exam_only

    @property
    def tags(self) -> set[str]:
        return {_normalize_tag(tag) for tag in (*self.page.tags, *self.exercise.tags)}


def select_exercises(
    settings: SelectionSettings, pages: Sequence[Page], graded: bool = False
) -> ExerciseSelection:
    """Return the exercises of `pages` that match `settings`, each after those it builds on.

    Unless `graded`, an exam-only exercise is selected only if it or its exam-only page is named,
    or if nothing else matches.
    """
    matching = _filter_exercises(settings, select_pages(settings, pages))
    named_paths = {
        page.path for entry in settings.pages for page in pages if _names_page(entry, page)
    }
    requested = [
        candidate
        for candidate in matching
        if not candidate.exam_only
        or graded
        or settings.exercises
        or (candidate.page.exam_only and candidate.path in named_paths)
    ] or matching
    selected = dict.fromkeys(
        _create_candidate(candidate.page, exercise)
        for candidate in requested
        for exercise in (*candidate.page.list_ancestors(candidate.exercise), candidate.exercise)
    )
    notes = []
    if excluded_count := len(matching) - len(requested):
        notes.append(f"Left out: {format_count(excluded_count, 'exam-only exercise')}.")
    if added_ids := [candidate.id for candidate in selected if candidate not in requested]:
        notes.append(f"Added {format_list(added_ids)}, on which others build.")
    return ExerciseSelection(
        tuple((candidate.path, candidate.id) for candidate in selected),
        " ".join(notes),
        tuple(candidate.id for candidate in selected if candidate.exam_only),
    )


def select_pages(settings: SelectionSettings, pages: Sequence[Page]) -> list[Page]:
    """Return the pages that `settings.pages` names, or all of `pages`. Drafts are excluded."""
    non_drafts = [page for page in pages if not page.draft]
    named = [page for entry in settings.pages for page in _find_pages(entry, non_drafts)]
    return named or non_drafts


def _filter_exercises(settings: SelectionSettings, pages: Sequence[Page]) -> list[_Candidate]:
    """Return the exercises of `pages` that match the ids, levels and tags of `settings`."""
    candidates = list(
        dict.fromkeys(
            _create_candidate(page, exercise) for page in pages for exercise in page.exercises
        )
    )
    tags = set(map(_normalize_tag, settings.tags))
    known_tags = {tag for candidate in candidates for tag in candidate.tags}
    for tag in sorted(tags - known_tags):
        all_tags = f"The tags are: {', '.join(sorted(known_tags)) or 'none'}."
        fix = suggest_closest(tag, known_tags) or all_tags
        raise FourfoldError(f"no exercise to choose from has the tag '{tag}'.", fix)
    if settings.exercises:
        named = (_find_exercise(name, candidates) for name in settings.exercises)
        candidates = list(dict.fromkeys(named))
    matching = [
        candidate
        for candidate in candidates
        if (not settings.levels or candidate.exercise.level in settings.levels)
        and (not tags or tags & candidate.tags)
    ]
    excluded_ids = [candidate.id for candidate in candidates if candidate not in matching]
    if settings.exercises and excluded_ids:
        raise FourfoldError(
            f"the levels or tags leave out {format_list(excluded_ids)}, named under exercises.",
            "Name the exercises, or choose by level and tag, but not both.",
        )
    if not matching:
        fix = "An exercise must match all of the given pages, levels and tags."
        raise FourfoldError("no exercise matches this selection.", fix if candidates else "")
    return matching


def _create_candidate(page: Page, exercise: Exercise) -> _Candidate:
    return _Candidate(page.path, exercise.id, page, exercise)


def _normalize_tag(tag: str) -> str:
    return normalize_name(tag).strip().removeprefix("#")


def _names_page(entry: str, page: Page) -> bool:
    """Return whether `entry` is the path of `page` or its last components."""
    return f"/{normalize_nav_entry(page.path)}".endswith(f"/{normalize_nav_entry(entry)}")


def _find_pages(entry: str, pages: Sequence[Page]) -> list[Page]:
    """Return the pages at or under the path `entry`, or else the one whose path ends with it."""
    name = normalize_nav_entry(entry.replace("\\", "/"))
    names = [normalize_nav_entry(page.path) for page in pages]
    pairs = zip(pages, names, strict=True)
    if matches := [page for page, page_name in pairs if f"{page_name}/".startswith(f"{name}/")]:
        return matches
    matches = [page for page in pages if _names_page(name, page)]
    if len(matches) > 1:
        paths = format_list([page.path for page in matches], "or")
        raise FourfoldError(f"'{entry}' could be {paths}.", "Give its directory too.")
    if not matches:
        fix = suggest_closest(name, [*names, *(PurePosixPath(path).name for path in names)])
        raise FourfoldError(f"there is no page or directory '{entry}', excluding drafts.", fix)
    return matches


def _find_exercise(name: str, candidates: Sequence[_Candidate]) -> _Candidate:
    """Return the candidate that `name` identifies: an id or number, optionally after `page#`."""
    page_entry, _, key = name.strip().rpartition("#")
    matches = [
        candidate
        for candidate in candidates
        if normalize_name(key) in (normalize_name(candidate.id), candidate.exercise.number)
        and (not page_entry or _names_page(page_entry, candidate.page))
    ]
    full_path = normalize_nav_entry(page_entry)
    matches = [
        match for match in matches if normalize_nav_entry(match.path) == full_path
    ] or matches
    if len(matches) > 1:
        names = format_list([match.qualified_name for match in matches], "or")
        raise FourfoldError(f"'{name}' could be {names}.", "Write it in one of those ways.")
    if not matches:
        known = [
            candidate.qualified_name if page_entry else candidate.id for candidate in candidates
        ]
        fix = suggest_closest(name, known)
        raise FourfoldError(f"there is no exercise '{name}' to choose from.", fix)
    return matches[0]
