"""Process pools for independent work items."""

import gc
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
lazy import multiprocessing
lazy import tempfile
lazy from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed

from fourfold.errors import FourfoldError

_MAX_WINDOWS_WORKERS = 61  # ProcessPoolExecutor raises ValueError for more
_BATCHES_PER_WORKER = 32  # few enough to be cheap to send, enough to balance the load
_worker_context: Any = None  # set only in worker processes, by `_initialize_worker`


def map_parallel[Context, Item, Result](
    function: Callable[[Context, Item], Result],
    context: Context,
    items: Sequence[Item],
    max_workers: int,
) -> Iterator[tuple[int, Result]]:
    """Yield the index and `function(context, item)` of each of `items`, in completion order.

    `context` is sent to each worker once. With one worker or one item, no process is started.
    """
    worker_count = min(max_workers, len(items))
    if worker_count < 2:
        yield from ((index, function(context, item)) for index, item in enumerate(items))
        return
    batch_size = max(1, len(items) // (worker_count * _BATCHES_PER_WORKER))
    with create_process_pool(worker_count, context) as pool:
        start_indices = {
            pool.submit(_run_batch, function, items[start : start + batch_size]): start
            for start in range(0, len(items), batch_size)
        }
        for future in as_completed(start_indices):
            yield from enumerate(future.result(), start_indices[future])


@contextmanager
def create_process_pool(max_workers: int, context: object = None) -> Iterator[ProcessPoolExecutor]:
    """Yield a pool whose workers are killed if the block raises, Ctrl-C included.

    The workers' temporary files are deleted with the pool, as a killed worker cannot do that.
    """
    if sys.platform == "win32":
        max_workers = min(max_workers, _MAX_WINDOWS_WORKERS)
    # A forked worker inherits the imported modules, but forking is safe only with one thread.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    mp_context = multiprocessing.get_context("fork" if can_fork else "spawn")
    with (
        tempfile.TemporaryDirectory(prefix="fourfold-", ignore_cleanup_errors=True) as directory,
        ProcessPoolExecutor(
            max_workers, mp_context, _initialize_worker, (context, directory)
        ) as pool,
    ):
        unrelated_children = set(multiprocessing.active_children())
        try:
            yield pool
        except BaseException as error:
            for worker in set(multiprocessing.active_children()) - unrelated_children:
                worker.kill()
            if isinstance(error, BrokenExecutor):
                cause = "a worker process was stopped, perhaps for lack of memory."
                raise FourfoldError(cause, "Nothing was written. Run the command again.") from None
            raise


def _initialize_worker(context: object, temporary_directory: str) -> None:
    """Store `context`, and set this worker's temporary directory, signals and collector."""
    global _worker_context
    _worker_context = context
    tempfile.tempdir = temporary_directory
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_exit_with_parent, args=(temporary_directory,), daemon=True).start()
    gc.freeze()  # imported modules are not garbage, so the collector need not visit them
    gc.set_threshold(20_000)


def _exit_with_parent(temporary_directory: str) -> None:
    """Wait until the parent process dies, then delete `temporary_directory` and exit."""
    if parent := multiprocessing.parent_process():
        parent.join()
        shutil.rmtree(temporary_directory, ignore_errors=True)
        os._exit(1)


def _run_batch[Item, Result](
    function: Callable[[Any, Item], Result], items: Sequence[Item]
) -> list[Result]:
    """Return `function(context, item)` for each of `items`, with this worker's context."""
    return [function(_worker_context, item) for item in items]
