"""The DuckDB connection, and SQL quoting."""

import errno
import glob
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import duckdb


class Engine:
    """One connection, opened on first use. It downloads nothing and spills to one directory."""

    def __init__(self, spill_directory: Path) -> None:
        self._spill_directory = spill_directory

    @cached_property
    def connection(self) -> duckdb.DuckDBPyConnection:
        connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "enable_external_file_cache": False,
                "temp_directory": str(self._spill_directory),
            }
        )
        connection.execute("SET enable_progress_bar = false; SET streaming_buffer_size = '64MB'")
        return connection

    # Values go into the SQL as literals, because binding a parameter imports pandas.
    def fetch_rows(self, query: str) -> list[tuple[Any, ...]]:
        return self._run_interruptibly(lambda: self.connection.execute(query).fetchall())

    def fetch_arrays(self, query: str) -> dict[str, Any]:
        return dict(self._run_interruptibly(lambda: self.connection.execute(query).fetchnumpy()))

    def stream_rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        result = self.connection.cursor().execute(query)
        while rows := result.fetchmany(10_000):
            yield from rows

    def _run_interruptibly[Result](self, run_query: Callable[[], Result]) -> Result:
        """Call `run_query` in another thread, so that a signal need not wait for it."""
        connection = self.connection
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(run_query).result()
            except duckdb.OutOfMemoryException:
                raise MemoryError from None
            except duckdb.IOException as error:
                if "No space left" in str(error):
                    raise OSError(errno.ENOSPC, "No space left on device") from None
                raise
            finally:
                connection.interrupt()

    def close(self) -> None:
        if "connection" in vars(self):
            self.connection.close()


def quote_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_path(path: Path) -> str:
    """Return `path` as a SQL literal that DuckDB does not expand as a pattern."""
    return quote_literal(glob.escape(str(path.absolute())))
