"""An Anki deck of recap cards, with stable ids so that a second import updates the first."""

import itertools
import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing

import genanki

from fourfold.export.model import ExportedPage, compute_opaque_id
from fourfold.export.portable_html import resolve_image_urls
from fourfold.export.serialization import create_zip

# Anki refuses to update a card whose note type has changed: never alter this id or these fields.
_NOTE_TYPE_ID, _FIELDS = 1_640_275_913, ("Front", "Back")
_CSS = ".card { font: 20px/1.45 sans-serif; max-width: 36em; margin: 1em auto; padding: 0 1em; }"


def create_anki_deck(
    course_id: str, title: str, pages: Sequence[ExportedPage], timestamp: int
) -> bytes:
    """Return the .apkg of the cards of `pages`. Anki updates only cards older than `timestamp`."""
    note_type = genanki.Model(
        _NOTE_TYPE_ID,
        "Fourfold recap",
        [{"name": name} for name in _FIELDS],
        [{"name": "Recap", "qfmt": "{{Front}}", "afmt": '{{FrontSide}}<hr id="answer">{{Back}}'}],
        _CSS,
    )
    name = re.sub(":+", ":", title)  # two colons would make a subdeck
    deck = genanki.Deck(2**30 + int(compute_opaque_id(course_id), 16) % 2**30, name)
    for page in pages:
        for card in page.cards:
            # Anki separates fields with U+001F.
            fields = [
                resolve_image_urls(html, "").replace("\x1f", " ")
                for html in (card.front, card.back)
            ]
            guid = genanki.guid_for(compute_opaque_id(course_id, page.path, card.id))
            tag = re.sub(r"[\s:]+", "-", page.title.strip())
            deck.add_note(
                genanki.Note(note_type, fields, tags=[tag], guid=guid, due=len(deck.notes))
            )
    images = {name: image for page in pages for name, image in page.card_images.items()}
    return create_zip(
        {"collection.anki2": _serialize_deck(deck, timestamp)}
        | {"media": json.dumps(dict(enumerate(images))).encode()}
        | {str(index): image for index, image in enumerate(images.values())}
    )


def _serialize_deck(deck: genanki.Deck, timestamp: int) -> bytes:
    """Return `deck` as an SQLite database whose ids and dates derive from `timestamp`."""
    with closing(sqlite3.connect(":memory:")) as database:
        ids = itertools.count(timestamp * 1000 + 1)
        genanki.Package(deck).write_to_db(database.cursor(), timestamp, ids)
        database.commit()
        return database.serialize()
