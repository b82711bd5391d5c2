"""Opening FILE arguments as tables: format detection, decompression and hashing."""

import codecs
import errno
import gzip
import hashlib
import io
import os
import shutil
import sys
import threading
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from fourfold.dataset import SourceFile
from fourfold.errors import FourfoldError, Option
from fourfold.formatting import format_count
from fourfold.inputs import paths
from fourfold.inputs.options import InputOptions
from fourfold.inputs.readers.csv_file import open_csv
from fourfold.inputs.readers.delimited import TextFile
from fourfold.inputs.readers.engine import Engine
from fourfold.inputs.readers.parts_table import Part, PartsTable, check_distinct_cases
from fourfold.inputs.readers.table import Table
lazy from fourfold.inputs.readers.json_file import open_json
lazy from fourfold.inputs.readers.numpy_file import create_pickle_error, open_numpy
lazy from fourfold.inputs.readers.parquet_file import open_parquet
lazy from fourfold.inputs.readers.workbook import SheetTable, read_sheet

_FORMATS_BY_SIGNATURE = frozendict({
    b"PAR1": "parquet",
    b"\x93NUMPY": "numpy",
    b"PK\x03\x04": "zip",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"\x1f\x8b": "gzip",
    **dict.fromkeys((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"), "pickle"),
    **dict.fromkeys(
        (b"ARROW1", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"\x89HDF", b"%PDF-", b"\x89PNG"),
        "unsupported",
    ),
})  # fmt: skip
_FORMATS_BY_SUFFIX = frozendict(
    {".parquet": "parquet", ".npy": "numpy", ".npz": "numpy", ".xlsx": "workbook"}
)
_SIGNATURE_BYTES = 4096


@dataclass(frozen=True)
class LocalFile:
    """A regular, uncompressed file."""

    path: Path
    file: str  # as the user knows it
    format: str


class SourceOpener:
    """Opens arguments relative to `base`, and keeps their copies until it is closed."""

    def __init__(self, base: Path, temporary_directory: Path) -> None:
        self._base, self._engine = base, Engine(temporary_directory / "spill")
        self._temporary_paths = (temporary_directory / str(number) for number in count())
        self._files: dict[str, list[LocalFile]] = {}
        self._hashing, self._is_closed = ThreadPoolExecutor(1), threading.Event()
        self._digests: dict[Path, tuple[str, Future[str]]] = {}

    def list_sources(self) -> tuple[SourceFile, ...]:
        """Return the name and SHA-256 of every file that was opened."""
        return tuple(SourceFile(name, digest.result()) for name, digest in self._digests.values())

    def close(self) -> None:
        self._is_closed.set()
        self._hashing.shutdown(cancel_futures=True)
        self._engine.close()

    def list_files(self, argument: str) -> list[LocalFile]:
        """Return the files behind `argument`. Standard input and gzip are copied once."""
        if argument in self._files:
            return self._files[argument]
        if argument == paths.STANDARD_INPUT:
            if sys.stdin is None or sys.stdin.isatty():
                raise FourfoldError("nothing is piped to standard input.", "Name a file.")
            files = [self._prepare_file(self._copy_stream(sys.stdin.buffer), "standard input")]
        elif (found := paths.expand_argument(argument, self._base)) == [self._base / argument]:
            files = [self._prepare_file(found[0], argument)]
        else:
            files = [self._prepare_file(path, os.path.relpath(path, self._base)) for path in found]
        return self._files.setdefault(argument, files)

    def open_table(self, arguments: Sequence[str], options: InputOptions) -> Table:
        """Return all the files behind `arguments` as one table."""
        files = [local for argument in arguments for local in self.list_files(argument)]
        name = files[0].file if len(files) == 1 or len(arguments) > 1 else arguments[0]
        parts = list(self._open_parts(name, files, options))
        filled = [part for part in parts if not part.table.is_empty]
        if not filled:
            cause = "there are no rows of data." if parts else "the file is empty."
            raise FourfoldError(cause, "Check the step that wrote it.", name)
        is_single = len(filled) == 1 and not filled[0].partition
        table = filled[0].table if is_single else PartsTable(name, filled)
        if len(files) > 1:
            if not any(paths.parse_partitions([local.file for local in files])):
                first = [p.table for f in files[:2] for p in self._open_parts(f.file, [f], options)]
                if len(first) == 2:
                    check_distinct_cases(name, *first)
            table.add_note(f"{format_count(len(files), 'file')} read as the parts of one table")
        return table

    def _open_parts(
        self, name: str, files: list[LocalFile], options: InputOptions
    ) -> Iterator[Part]:
        pairs = zip(files, paths.parse_partitions([local.file for local in files]), strict=True)
        for file_format, run in groupby(pairs, lambda pair: pair[0].format):
            run_files, partitions = zip(*run, strict=True)
            if file_format == "parquet":
                tables = open_parquet([f.path for f in run_files], partitions, name, self._engine)
                yield from (Part(table, {}) for table in tables)
            elif file_format != "empty":
                for local, partition in zip(run_files, partitions, strict=True):
                    table = self._open_file(local, options)
                    yield Part(
                        table, {k: v for k, v in partition.items() if k not in table.columns}
                    )

    def _open_file(self, local: LocalFile, options: InputOptions) -> Table:
        if local.format == "numpy":
            return open_numpy(local.path, local.file, options)
        if local.format == "workbook":
            return SheetTable(read_sheet(local.path, local.file, options), local.file, options)
        if local.format == "json":
            return open_json(open_text(local, options), self._engine)
        return open_csv(open_text(local, options), options, self._engine)

    def _prepare_file(self, path: Path, file: str) -> LocalFile:
        """Detect the format of `path`, start hashing it, and decompress it if needed."""
        try:
            if not path.is_file():  # a pipe can be read only once
                with path.open("rb") as stream:
                    path = self._copy_stream(stream)
            file_format = _detect_format(path, file)
            if path not in self._digests:
                self._digests[path] = Path(file).name, self._hashing.submit(self._hash_file, path)
            if file_format == "gzip":
                with gzip.open(path) as stream:
                    path = self._copy_stream(stream)
                file_format = _detect_format(path, file.removesuffix(".gz"))
        except EOFError, zlib.error, gzip.BadGzipFile:
            fix = "The file is damaged or cut short: compress it again."
            raise FourfoldError("this cannot be unpacked as gzip.", fix, file) from None
        except OSError as error:
            raise FourfoldError(f"cannot be read ({error.strerror}).", "", file) from None
        if file_format == "pickle":
            raise create_pickle_error(file)
        if file_format in ("unsupported", "gzip"):
            raise FourfoldError(
                "this is not a format that Fourfold reads.",
                "Use CSV or TSV (plain or .gz), Parquet, JSON, JSON Lines, xlsx, .npy or .npz.",
                file,
            )
        return LocalFile(path, file, file_format)

    def _copy_stream(self, stream: BinaryIO | io.BufferedIOBase) -> Path:
        path = next(self._temporary_paths)
        try:
            with path.open("wb") as copy:
                shutil.copyfileobj(stream, copy, 1 << 20)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise FourfoldError(
                "the temporary directory has no space for a copy of the input.",
                "Set TMPDIR to a directory with more space, or give an uncompressed file.",
            ) from None
        return path

    def _hash_file(self, path: Path) -> str:
        digest = hashlib.sha256()
        with path.open("rb") as stream:
            while not self._is_closed.is_set() and (block := stream.read(1 << 22)):
                digest.update(block)
        return digest.hexdigest()


def open_text(local: LocalFile, options: InputOptions) -> TextFile:
    """Return `local` as text in the encoding of `options`."""
    try:
        "".encode(codecs.lookup(options.encoding).name)
    except LookupError, ValueError:
        raise FourfoldError(
            f"there is no text encoding named '{options.encoding}'.",
            t"Use one such as {Option('encoding', 'cp1252')}.",
        ) from None
    return TextFile(local.path, local.file, options.encoding)


@contextmanager
def create_opener(base: Path) -> Iterator[SourceOpener]:
    """Yield an opener for arguments relative to `base`, and remove its temporary files after."""
    with TemporaryDirectory(prefix="fourfold-") as directory:
        opener = SourceOpener(base, Path(directory))
        try:
            yield opener
        finally:
            opener.close()


def _detect_format(path: Path, file: str) -> str:
    with path.open("rb") as stream:
        start = stream.read(_SIGNATURE_BYTES)
    signatures = _FORMATS_BY_SIGNATURE.items()
    file_format = next((name for mark, name in signatures if start.startswith(mark)), None)
    suffix, text = Path(file).suffix.lower(), start.removeprefix(codecs.BOM_UTF8).lstrip()
    if file_format == "zip":
        return _detect_zip_format(path, suffix)
    if file_format or not (text or len(start) == _SIGNATURE_BYTES):
        return file_format or "empty"
    if suffix in _FORMATS_BY_SUFFIX and b"\0" in start:
        return _FORMATS_BY_SUFFIX[suffix]
    is_json = text.removeprefix(b"[").lstrip().startswith(b'{"') or text[:2] in (b"{\n", b"[\n")
    return "json" if suffix in (".json", ".jsonl", ".ndjson") or is_json else "text"


def _detect_zip_format(path: Path, suffix: str) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        return _FORMATS_BY_SUFFIX.get(suffix, "unsupported")
    if any(member.endswith(".pkl") for member in members):
        return "pickle"
    if any(member.endswith(".npy") for member in members):
        return "numpy"
    is_workbook = "mimetype" in members or "[Content_Types].xml" in members
    return "workbook" if is_workbook else "unsupported"
