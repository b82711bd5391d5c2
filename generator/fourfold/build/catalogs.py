"""Creates or refreshes a project's catalog for one language."""

from pathlib import Path

from fourfold.build.discovery import LOCALES_DIRECTORY
from fourfold.build.project import Project
from fourfold.errors import FourfoldError
from fourfold.output_writer import write_file_atomically
from fourfold.translation.catalog import LANGUAGE_TAG, CatalogFile
from fourfold.translation.message_template import merge_template


def update_project_catalog(directory: Path, language: str) -> tuple[Path, int]:
    """Add every missing message to the catalog. Return its path and its untranslated count."""
    if not LANGUAGE_TAG.fullmatch(language):
        raise FourfoldError(f"'{language}' is not a language tag, such as it or pt-BR.")
    files = Project(directory).catalog_files
    existing = (file for file in files if file.language.lower() == language.lower())
    file = next(existing, CatalogFile(f"{LOCALES_DIRECTORY}/{language}.po", ""))
    text, missing_count = merge_template(file)
    write_file_atomically(path := directory / file.path, text.encode())
    return path, missing_count
