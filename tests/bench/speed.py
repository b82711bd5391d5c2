"""Whole processes timed side by side with their peers, with peak memory.

    make bench                      everything: about 20 minutes, and 3 GB of inputs in build/bench/
    make bench ONLY="small site"    some of it

Quarto is timed if it is on the PATH. Times are the median of the runs.
"""

import argparse
import csv
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from random import Random
from statistics import median

ROOT = Path(__file__).resolve().parents[2]
WORK_DIRECTORY = ROOT / "build/bench"
PEERS_BIN = ROOT / ".venv-peers/bin"
FOURFOLD = Path(sys.executable).with_name("fourfold")
NO_TELEMETRY_ENVIRONMENT = os.environ | {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1"}


def prepare_input(input_name):
    """Return the path of `input_name`, generating it if it does not exist."""
    # In a process of its own, because a child's peak memory starts from its parent's.
    if not (WORK_DIRECTORY / input_name).exists():
        subprocess.run(
            [sys.executable, "-m", "tests.bench.data", WORK_DIRECTORY / input_name],
            cwd=ROOT,
            check=True,
        )
    return WORK_DIRECTORY / input_name


def create_process_timer(*command, directory=WORK_DIRECTORY, clean=(), time_factor=1):
    """Return a timer: a function that runs `command` and returns (seconds, peak GB).

    It first deletes the directories in `clean`, and multiplies the time by `time_factor`.
    """

    def run():
        for path in clean:
            shutil.rmtree(directory / path, ignore_errors=True)
        with (WORK_DIRECTORY / "log").open("w+") as log:
            start = time.perf_counter()
            child = subprocess.Popen(
                list(map(str, command)),
                cwd=directory,
                stdout=log,
                stderr=log,
                env=NO_TELEMETRY_ENVIRONMENT,
            )
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        output = (WORK_DIRECTORY / "log").read_text()
        assert status == 0, output
        scaled = re.search(r"^seconds: (.+)", output, re.MULTILINE)
        return float(scaled[1]) if scaled else seconds * time_factor, usage.ru_maxrss / (
            1e9 if sys.platform == "darwin" else 1e9 / 1024
        )

    return run


def create_report_timer(name, *options, formats="html"):
    """Return a timer of `fourfold report` on the input `name`."""
    return create_process_timer(
        FOURFOLD,
        "report",
        prepare_input(name),
        *options,
        "--format",
        formats,
        "--out",
        "report",
        clean=["report"],
    )


def create_job_timer(name, data):
    """Return a timer of the job `name` in jobs.py on the input `data`."""
    python = sys.executable if name.startswith("fourfold") else PEERS_BIN / "python"
    return create_process_timer(
        python, "-P", Path(__file__).with_name("jobs.py"), name, prepare_input(data)
    )


def compare_timers(title, run_count, fourfold_timers, **peers):
    """Print a table row per timer. Runs are interleaved, so that load affects all alike."""
    timers = {**fourfold_timers, **peers}
    results = {name: [] for name in timers}
    for _ in range(run_count):
        for name, run in timers.items():
            results[name].append(run())
    seconds = {
        name: median(duration for duration, _ in samples) for name, samples in results.items()
    }
    for name, samples in results.items():
        memory = max(peak for _, peak in samples)
        ratios = ", ".join(
            f"{seconds[peer] / seconds[name]:.1f}× {peer}"
            for peer in peers
            if name in fourfold_timers
        )
        print(
            f"| {title} | {name} | {seconds[name]:.2f} s | {f'{memory:.2f} GB' if memory else ''} |"
            f" {ratios} |",
            flush=True,
        )


def compare_binary_reports(title, data, run_count, **extra_timers):
    """Compare the CLI and the API with Evidently and scikit-learn on the CSV `data`."""
    fourfold_timers = {
        "CLI": create_report_timer(data),
        "API": create_job_timer("fourfold_arrays", data),
        **extra_timers,
    }
    compare_timers(
        title,
        run_count,
        fourfold_timers,
        Evidently=create_job_timer("evidently_preset", data),
        **{"scikit-learn": create_job_timer("sklearn_binary", data)},
    )


def benchmark_small():
    compare_binary_reports(
        "10,000 rows",
        "10k.csv",
        7,
        **{"CLI with PDF": create_report_timer("10k.csv", formats="html,pdf,md")},
    )


def benchmark_large():
    compare_binary_reports("10M rows of CSV", "10m.csv", 1)


def benchmark_weights():
    name = "10m-weighted.csv"
    timers = {
        "sample weights": create_report_timer(name, "--sample-weight", "w"),
        "prevalence": create_report_timer(name, "--prevalence", "0.01"),
    }
    compare_timers("10M weighted rows", 1, timers, unweighted=create_report_timer(name))


def benchmark_huge():
    names = ("10m-rounded", "100m-rounded", "100m-labels", "100m-distinct")
    compare_timers("Parquet", 1, {name: create_report_timer(f"{name}.parquet") for name in names})


def benchmark_classes():
    timer = create_report_timer("classes.npy", "--truth-file", "classes-truth.npy")
    compare_timers(
        "50,000 × 1,000 classes",
        3,
        {"CLI": timer},
        **{"scikit-learn": create_job_timer("sklearn_classes", "classes.npy")},
    )


def benchmark_groups():
    timer = create_report_timer(
        "groups.csv", "--score", "a", "--score", "b", "--score", "c", "--by", "site"
    )
    compare_timers(
        "1M rows, 3 models, 50 groups",
        1,
        {"CLI": timer},
        fairlearn=create_job_timer("fairlearn_groups", "groups.csv"),
    )


def benchmark_words():
    fourfold_timers = {
        "CLI": create_report_timer("words.parquet"),
        "API": create_job_timer("fourfold_string_labels", "words.parquet"),
    }
    compare_timers(
        "1M string labels",
        1,
        fourfold_timers,
        **{"scikit-learn": create_job_timer("sklearn_string_labels", "words.parquet")},
    )


def benchmark_wide():
    fourfold_timers = {
        "CLI": create_report_timer("wide.csv"),
        "API": create_job_timer("fourfold_arrays", "wide.csv"),
    }
    compare_timers(
        "100,000 rows × 500 features",
        3,
        fourfold_timers,
        **{"scikit-learn": create_job_timer("sklearn_binary", "wide.csv")},
    )


def benchmark_slices():
    compare_timers(
        "Slices of 100,000 rows × 20 columns",
        3,
        {"API": create_job_timer("fourfold_search", "slices.csv")},
        sliceline=create_job_timer("sliceline_search", "slices.csv"),
    )


def benchmark_site():
    sites = prepare_input("sites")
    build, peer = (
        (FOURFOLD, "build", "ours", "--out", "out"),
        {"directory": sites / "peer", "clean": ["site", ".cache"]},
    )
    compare_timers(
        "200 pages of 10 exercises",
        3,
        {
            "clean": create_process_timer(*build, directory=sites, clean=["out"]),
            "unchanged": create_process_timer(*build, directory=sites),
        },
        MkDocs=create_process_timer(PEERS_BIN / "mkdocs", "build", "-q", **peer),
        Zensical=create_process_timer(PEERS_BIN / "zensical", "build", **peer),
    )


def _wait_for_text(url, expected_text):
    """Poll `url` until its body contains `expected_text`, for at most 60 seconds."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with (
            suppress(OSError),
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                url, timeout=5
            ) as reply,
        ):
            if expected_text.encode() in reply.read():
                return
        time.sleep(0.01)
    raise TimeoutError(f"{url} never showed '{expected_text}'")


def _create_edit_timer(command, directory, page):
    """Return a timer of the delay from saving `page` until the server `command` serves it."""

    def run():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        url, original, delays = f"http://127.0.0.1:{port}/", page.read_text(), []
        arguments = [str(argument).format(port=port) for argument in command]
        with subprocess.Popen(
            arguments, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as server:
            try:
                _wait_for_text(url, "Exercise 9")
                for edit in range(5):
                    time.sleep(2)
                    start = time.perf_counter()
                    page.write_text(original.replace("A screening test", f"Edit number {edit}", 1))
                    _wait_for_text(url, f"Edit number {edit}")
                    delays.append(time.perf_counter() - start)
            finally:
                server.kill()
                page.write_text(original)
        return median(delays), 0

    return run


def benchmark_serve():
    sites = prepare_input("sites")
    timer = _create_edit_timer(
        [FOURFOLD, "serve", "ours", "--port", "{port}"], sites, sites / "ours/index.md"
    )
    peer = _create_edit_timer(
        [PEERS_BIN / "zensical", "serve", "-a", "127.0.0.1:{port}"],
        sites / "peer",
        sites / "peer/docs/index.md",
    )
    compare_timers("One page edited", 1, {"serve": timer}, Zensical=peer)


def benchmark_forms():
    timer = create_process_timer(
        FOURFOLD,
        "worksheet",
        ROOT / "content",
        "--name",
        "exam",
        "--forms",
        "30",
        "--out",
        "forms",
        clean=["forms"],
    )
    peers = (
        {
            "Quarto": create_process_timer(
                "quarto", "render", "form.qmd", directory=prepare_input("sites"), time_factor=60
            )
        }
        if shutil.which("quarto")
        else {}
    )
    compare_timers("30 forms with worked keys", 3, {"CLI": timer}, **peers)


def benchmark_grading():
    forms, responses = WORK_DIRECTORY / "pooled-forms", WORK_DIRECTORY / "responses.csv"
    options = "--name", "pooled-exam", "--forms", "30", "--redraw", "--out", forms
    subprocess.run([FOURFOLD, "worksheet", ROOT / "content", *options], check=True)
    write_responses(forms / "pooled-exam-key-record.json", responses, 500)
    command = FOURFOLD, "grade", forms, responses, "--no-feedback", "--out", "grades"
    compare_timers(
        "500 students graded", 3, {"CLI": create_process_timer(*command, clean=["grades"])}
    )


def write_responses(record_path, path, student_count):
    """Write a responses sheet in which 30% of the numbers are a known mistake."""
    forms, random, rows = json.loads(record_path.read_text())["forms"], Random(0), []
    for index in range(student_count):
        form = forms[index % len(forms)]
        rows.append(row := {"student": f"{index:05}", "form": form["id"]})
        for question in (q for exercise in form["exercises"] for q in exercise["questions"]):
            label, key = question["label"], question["key"]
            if key["kind"] == "number":
                source = random.choice(key["mistakes"]) if random.random() < 0.3 else key
                row[label] = source["value"] or "undefined"
            elif key["kind"] == "grid":
                counts = key["counts"]
                row |= {f"{label} r{r + 1}c{c + 1}": counts[r][c] for r in (0, 1) for c in (0, 1)}
            else:
                row[label] = random.choice("AB" if key["kind"] == "choice" else "012")
    with path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, dict.fromkeys(column for row in rows for column in row))
        writer.writeheader()
        writer.writerows(rows)


def main():
    """Run the benchmarks named on the command line, or all of them."""
    benchmarks = {
        function.__name__.removeprefix("benchmark_"): function
        for function in (
            benchmark_small,
            benchmark_large,
            benchmark_huge,
            benchmark_classes,
            benchmark_groups,
            benchmark_words,
            benchmark_wide,
            benchmark_weights,
            benchmark_slices,
            benchmark_site,
            benchmark_serve,
            benchmark_forms,
            benchmark_grading,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(benchmarks))
    WORK_DIRECTORY.mkdir(parents=True, exist_ok=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "generator"], check=True)
    print("| Work | Contender | Time | Memory | Times faster than |\n|---|---|--:|--:|---|")
    for name in parser.parse_args().names or benchmarks:
        benchmarks[name]()


if __name__ == "__main__":
    main()
