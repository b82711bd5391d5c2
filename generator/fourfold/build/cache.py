"""The job cache: each result is stored under a digest of its job, with the files that it read."""

import dataclasses
import hashlib
import io
import json
import pickle
import sys
from contextlib import suppress
from fractions import Fraction
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from fourfold import resources, version
from fourfold.build.project import Dependencies, Project
from fourfold.errors import FourfoldError
from fourfold.output_writer import STATE_DIRECTORY, write_file_atomically
from fourfold.translation.catalog import BUNDLED_DIRECTORY

_CHECKSUM_BYTES = 32


class JobCache:
    """Job results, persisted in `output_directory` if one is given and otherwise in memory only."""

    def __init__(self, output_directory: Path | None = None) -> None:
        self._path = output_directory and output_directory / STATE_DIRECTORY / "cache"
        self._entries: dict[str, tuple[Dependencies, Any]] = (
            _load_entries(self._path) if self._path else {}
        )
        self._used_keys: set[str] = set()
        self._is_dirty = False

    def get(self, key: str, project: Project) -> Any:
        """Return the result under `key`, or None if it is absent or a dependency has changed."""
        dependencies, result = self._entries.get(key, ({}, None))
        if result is None or not project.is_up_to_date(dependencies):
            return None
        self._used_keys.add(key)
        return result

    def put(self, key: str, dependencies: Dependencies, result: object) -> None:
        """Store `result` and its `dependencies` under `key`."""
        self._entries[key] = dict(sorted(dependencies.items())), result
        self._used_keys.add(key)
        self._is_dirty = True

    def evict_unused(self) -> None:
        """Drop the entries that were neither read nor stored since the last eviction."""
        self._is_dirty |= len(self._used_keys) < len(self._entries)
        self._entries = {key: self._entries[key] for key in sorted(self._used_keys)}
        self._used_keys = set()

    def save(self) -> None:
        """Evict unused entries, and write the cache file if anything changed."""
        self.evict_unused()
        if self._path and self._is_dirty:
            buffer = io.BytesIO()
            pickler = pickle.Pickler(buffer, protocol=5)
            pickler.fast = True  # no sharing by identity, so equal entries give equal bytes
            pickler.dump(self._entries)
            body = buffer.getvalue()
            with suppress(FourfoldError):  # the output is written; the next build is only slower
                write_file_atomically(self._path, hashlib.sha256(body).digest() + body)


class _DataUnpickler(pickle.Unpickler):
    """Loads only Fourfold's dataclasses, since a cache may come with a cloned project."""

    def find_class(self, module: str, name: str) -> Any:
        """Return the Fourfold dataclass `module.name`. Raise UnpicklingError for anything else."""
        if module.startswith("fourfold.") and "__main__" not in module:
            candidate = getattr(import_module(module), name)
            if isinstance(candidate, type) and dataclasses.is_dataclass(candidate):
                return candidate
        raise pickle.UnpicklingError(f"{module}.{name} is not data")


def _load_entries(path: Path) -> dict[str, tuple[Dependencies, Any]]:
    """Return the entries of the cache file at `path`, or {} if it is missing or corrupt."""
    # Unpickling can fail in almost any way, and each means an empty cache.
    with suppress(Exception):
        stored = path.read_bytes()
        checksum, body = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(body).digest() == checksum:
            return dict(_DataUnpickler(io.BytesIO(body)).load())
    return {}


def compute_fingerprint(*values: object) -> str:
    """Return a SHA-256 of `values` that is equal for equal data in any process."""
    return hashlib.sha256(json.dumps(values, default=_encode_json).encode()).hexdigest()


def _encode_json(value: object) -> object:
    """Return a JSON-serializable equivalent of `value`, or raise TypeError."""
    if dataclasses.is_dataclass(value) or isinstance(value, BaseModel):
        return [type(value).__name__, vars(value)]
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, Fraction | range):
        return repr(value)
    raise TypeError(f"a job's argument must be plain data, not {type(value).__name__}")


def compute_base_cache_key(project: Project) -> str:
    """Return a digest of what every job depends on: program, settings, templates, catalogs."""
    names = [*project.template_overrides, *(file.path for file in project.catalog_files)]
    digests = [(name, project.get_digest(name)) for name in names]
    return compute_fingerprint(
        version.VERSION, _compute_installation_digest(), project.settings, digests
    )


@cache
def _compute_installation_digest() -> str:
    """Return a digest of Fourfold's code, templates and catalogs, and of all versions."""
    digest = hashlib.sha256(sys.version.encode())
    code = Path(resources.__file__).parent.rglob("*.py")
    for path in sorted([*code, *resources.TEMPLATES.rglob("*.*"), *BUNDLED_DIRECTORY.glob("*.po")]):
        digest.update(path.read_bytes())
    libraries = {
        entry.name for directory in sys.path for entry in Path(directory).glob("*.dist-info")
    }
    return compute_fingerprint(digest.hexdigest(), libraries)
