from dataclasses import dataclass, field

import pytest

from fourfold.errors import FourfoldError
from fourfold.markup import Note


@dataclass
class InMemoryResolver:
    """Notes and images embeds in memory, as a project would offer them."""

    notes: dict = field(default_factory=dict)
    images: tuple = ("roc.png", "my roc.png")
    requests: list = field(default_factory=list)

    def resolve_link(self, note, anchor, line=0):
        self.requests.append((line, note, anchor))
        if note and note.removesuffix(".md") not in self.notes:
            raise FourfoldError(f"there is no page '{note}'.")
        return (note and f"{note.removesuffix('.md')}.html") + (anchor and f"#{anchor}")

    def resolve_image(self, path):
        if path not in self.images:
            raise FourfoldError(f"there is no image '{path}'.")
        return f"assets/{path}"

    def load_note(self, name):
        self.resolve_link(name, "")
        return Note(name, self.notes[name], self)


@pytest.fixture
def resolver():
    return InMemoryResolver({"Recall": "# Recall\n\nThe share found."})
