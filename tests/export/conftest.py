import shutil
from pathlib import Path

import pytest
from PIL import Image

from fourfold.build.targets.exports.command import write_exports
from tests.export.graders import read_canvas, read_moodle


def copy_sample_course(directory):
    shutil.copytree(Path(__file__).parent / "course", directory)
    Image.new("RGB", (20, 10), "red").save(directory / "the answer is 7.png")
    Image.new("RGB", (20, 10), "blue").save(directory / "other.png")
    return directory


@pytest.fixture
def course(tmp_path):
    return copy_sample_course(tmp_path / "course")


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The directory of the sample course's exports."""
    directory = tmp_path_factory.mktemp("sample")
    return write_exports(
        copy_sample_course(directory / "course"), {}, directory / "out"
    ).output_directory


@pytest.fixture(scope="session")
def moodle(sample):
    """Questions by the last level of their category."""
    categories = read_moodle((sample / "moodle.xml").read_bytes())
    return {path.partition("/Every kind/")[2]: questions for path, questions in categories.items()}


@pytest.fixture(scope="session")
def canvas(sample):
    groups = read_canvas((sample / "canvas.zip").read_bytes())
    return {title: items for (_, title), items in groups.items()}
