import os
import time
from types import SimpleNamespace

import pytest
from anki.collection import Collection, ImportAnkiPackageOptions, ImportAnkiPackageRequest

from fourfold.build.targets.exports import plan
from fourfold.build.targets.exports.command import write_exports
from tests.export.graders import extract_text


@pytest.fixture
def collection(tmp_path):
    opened = Collection(str(tmp_path / "student.anki2"))
    yield opened
    opened.close()


@pytest.fixture
def import_deck(course, collection, tmp_path, monkeypatch):
    """Exports the course and imports the deck. Gives the new, updated and conflicting counts."""

    def run(epoch=None):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(epoch or ""))
        deck = (
            write_exports(course, {"formats": "anki"}, tmp_path / "out").output_directory
            / "anki.apkg"
        )
        request = ImportAnkiPackageRequest(
            package_path=str(deck), options=ImportAnkiPackageOptions()
        )
        log = collection.import_anki_package(request).log
        return len(log.new), len(log.updated), len(log.conflicting)

    return run


def replace_in_file(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def list_cards(collection):
    return [collection.get_card(card_id) for card_id in collection.find_cards("", order="c.due")]


def test_the_deck_imports_with_its_math_images_and_text(import_deck, collection):
    assert import_deck() == (2, 0, 0)
    first, second = list_cards(collection)
    assert "actual positives" not in first.question()
    assert r"\(\frac{1}{x^{2}} &lt; 1\)" in first.answer()
    check = collection.media.check()
    assert "<img" in first.answer() and not check.missing and not check.unused
    assert "Is <b> or [sound:a.mp3] text?" in extract_text(second.question())
    assert "[latex]x[/latex]" in extract_text(second.answer()) and not second.question_av_tags()
    assert collection.decks.name(first.did) == "R&D : <b>in/out</b>"
    assert first.note().tags == ["Recap-the-cards"]


def test_a_corrected_card_is_updated_and_keeps_its_progress(import_deck, collection, course):
    import_deck(1_700_000_000)
    studied = list_cards(collection)[0]
    collection.sched.set_due_date([studied.id], "9!")
    replace_in_file(course / "cards.md", "does recal divide", "does recall divide")
    replace_in_file(
        course / "cards.md", "> [!recap]-", "> [!recap]- New? {#new}\n> Yes.\n\n> [!recap]-"
    )
    new, _, conflicting = import_deck(1_700_000_001)
    assert (new, conflicting, collection.card_count()) == (1, 0, 3)
    studied = collection.get_card(studied.id)
    assert "does recall divide" in studied.question() and studied.ivl == 9


def test_an_id_lets_the_course_be_renamed(import_deck, collection, course):
    replace_in_file(course / "fourfold.yaml", "  variants", "  id: stats-1\n  variants")
    import_deck(1_700_000_000)
    replace_in_file(course / "fourfold.yaml", "R&D", "Research")
    assert import_deck(1_700_000_001)[0] == 0 and collection.card_count() == 2


@pytest.mark.parametrize("dated", [-86_400, 86_400], ids=["restored copy", "fast clock"])
def test_a_correction_is_taken_whatever_date_its_file_has(import_deck, collection, course, dated):
    os.utime(course / "quiz.md", (time.time() + dated,) * 2)
    import_deck()
    time.sleep(1.05)  # Anki compares whole seconds
    replace_in_file(course / "cards.md", "does recal divide", "does recall divide")
    os.utime(course / "cards.md", (time.time() + dated,) * 2)
    import_deck()
    assert "does recall divide" in list_cards(collection)[0].question()


def test_an_unchanged_course_gives_the_same_deck_later(course, tmp_path, monkeypatch):
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)
    first = write_exports(course, {"formats": "anki"}, tmp_path / "a").output_directory
    monkeypatch.setattr(plan, "time", SimpleNamespace(time=lambda: time.time() + 600))
    second = write_exports(course, {"formats": "anki"}, tmp_path / "b").output_directory
    assert (first / "anki.apkg").read_bytes() == (second / "anki.apkg").read_bytes()


def test_nothing_of_an_exam_or_a_draft_reaches_the_deck(import_deck, course):
    for name, key in (("exam", "exam_only"), ("soon", "draft")):
        page = f"---\n{key}: true\n---\n> [!recap]- Secret? {{#secret}}\n> Yes.\n"
        (course / f"{name}.md").write_text(page)
    assert import_deck() == (2, 0, 0)
