"""Small projects for the tests of the build and the site."""

from fourfold.build.pipeline import build_project
from fourfold.output_writer import STATE_DIRECTORY

IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><title>{}</title></svg>'


def write_files(directory, files):
    """Write `files`, text or bytes by relative path, under `directory`, and return it."""
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory


def read_tree(directory, with_state=False):
    """Return the bytes of each file under `directory`, with .fourfold/ only if `with_state`."""
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in paths
        if with_state or STATE_DIRECTORY not in path.parts
    }


def build_site(tmp_path, files):
    """Build `files`; return the site's text files and the warnings as (file, line, message)."""
    result = build_project(write_files(tmp_path / "project", files), tmp_path / "out")
    site = {
        name: content.decode()
        for name, content in read_tree(tmp_path / "out/site").items()
        if "/fonts/" not in name
    }
    return site, [(warning.file, warning.line, warning.message) for warning in result.warnings]


def create_exercise_source(name, statement="Find it.", more="", solution="Divide.", tp=40):
    """Return the Markdown of a precision exercise, with the extra YAML lines `more`."""
    return f"""
## {name.capitalize()} {{#{name}}}

```exercise
level: 2
given:
  m: {{tp: {tp}, fn: 10, fp: 5, tn: 45}}
ask:
  - {{prompt: Precision, answer: m.precision}}
{more}
```

{statement}

> [!solution]-
> {solution}
"""
