"""Creates a project from the bundled starter."""

from pathlib import Path

from fourfold.errors import FourfoldError
from fourfold.formatting import format_list
from fourfold.output_writer import write_file_atomically
from fourfold.resources import CONTENT

_STARTER_DIRECTORY = CONTENT / "_starter"


def create_project(directory: Path) -> list[str]:
    """Copy the starter into `directory` and return the paths. Raise if any already exists."""
    if directory.exists() and not directory.is_dir():
        raise FourfoldError(
            "this is a file, not a directory.", "Choose another name.", str(directory)
        )
    sources = sorted(path for path in _STARTER_DIRECTORY.rglob("*") if path.is_file())
    names = [path.relative_to(_STARTER_DIRECTORY).as_posix() for path in sources]
    if existing := [
        name for name in names if (directory / name).exists() or (directory / name).is_symlink()
    ]:
        raise FourfoldError(
            f"this directory already contains {format_list(existing)}, so nothing was written.",
            "Choose a new directory.",
            str(directory),
        )
    for name, source in zip(names, sources, strict=True):
        write_file_atomically(directory / name, source.read_bytes())
    return names
