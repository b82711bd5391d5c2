import os
import signal
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import pytest

from fourfold import workers
from fourfold.errors import FourfoldError
from fourfold.workers import map_parallel
from tests.signals import restore_sigint


def test_a_pool_on_windows_has_at_most_61_workers(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(workers, "ProcessPoolExecutor", lambda count, *_: nullcontext(count))
        patch.setattr(sys, "platform", "win32")
        with workers.create_process_pool(128) as worker_count:
            assert worker_count == 61


def test_the_temporary_files_of_killed_workers_are_deleted():
    with pytest.raises(KeyboardInterrupt), workers.create_process_pool(1) as pool:
        directory = Path(pool.submit(tempfile.mkdtemp).result())
        assert directory.is_dir()
        raise KeyboardInterrupt
    assert not directory.exists()


SLOW_JOBS_SCRIPT = """
import os, sys, time
from fourfold.workers import map_parallel

def sleep_forever(shared, item):
    os.write(1, b"started\\n")
    time.sleep(600)

try:
    list(map_parallel(sleep_forever, None, range(4), max_workers=2))
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the script's workers must be forked")
@pytest.mark.parametrize("stop", ["ctrl-c", "kill"])
def test_no_worker_outlives_a_stopped_build(stop):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(
        [sys.executable, "-c", SLOW_JOBS_SCRIPT],
        process_group=0,
        preexec_fn=restore_sigint,
        **pipes,
    )
    assert [process.stdout.readline() for _ in range(2)] == [b"started\n"] * 2
    if stop == "kill":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT)
    # The pipes close only when every worker has gone too.
    _, errors = process.communicate(timeout=30)
    assert (process.returncode, errors) == (130 if stop == "ctrl-c" else -signal.SIGKILL, b"")


def exit_abruptly(shared, item):
    os._exit(1)


def test_a_worker_that_dies_is_an_error_and_not_a_hang():
    with pytest.raises(FourfoldError, match="worker process was stopped"):
        list(map_parallel(exit_abruptly, None, range(2), max_workers=2))
