#!/usr/bin/env python3
"""Times the commands that read a trace, beside babeltrace2. docs/performance.md has the method."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from paths import BLASTRACE, BUILD_DIRECTORY, Command, make_record_prefix, read_build_config
from tables import format_duration, format_range, format_ratio, print_table

JOB = BUILD_DIRECTORY / "tests/bin/long_job"
PEER = "babeltrace2"
DEFAULT_EVENT_COUNTS = (1000, 5_000_000)
COMMANDS: dict[str, Command] = {
    PEER: [PEER, "trace"],
    "report": [BLASTRACE, "report", "trace"],
    "report --by kernel": [BLASTRACE, "report", "trace", "--by=kernel"],
    "report --where (on `gpu_ns`)": [BLASTRACE, "report", "trace", "--where=*(gpu_ns>1500)"],
    "log": [BLASTRACE, "log", "trace"],
    "log --format json": [BLASTRACE, "log", "trace", "--format=json"],
    "check": [BLASTRACE, "check", "trace"],
    "diff (of a trace with itself)": [BLASTRACE, "diff", "trace", "trace"],
    "export --format html": [BLASTRACE, "export", "trace", "--format=html", "-o", "-"],
    "export --format perfetto": [BLASTRACE, "export", "trace", "--format=perfetto", "-o", "-"],
}


class Usage(NamedTuple):
    wall_ns: float
    cpu_ns: float
    peak_bytes: int


def record_trace(event_count: int, directory: str) -> None:
    """Half of the events are calls, and half their GPU times, from the tests' fake GPU."""
    major = read_build_config()["cuda_major"]
    doubles = ["tests/fake_gpu", f"tests/mock{major}", "tests/doubles", "lib/blastrace/standin"]
    env = {"LD_LIBRARY_PATH": ":".join(str(BUILD_DIRECTORY / name) for name in doubles)}
    command = [*make_record_prefix("-o", "trace"), JOB, "gemms", str(event_count // 2)]
    subprocess.run(command, cwd=directory, env=os.environ | env, check=True)


def read_pss_bytes(pid: int) -> int:
    """Includes the process's descendants. A page that they share counts once."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own_bytes = sum(1024 * int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own_bytes + sum(read_pss_bytes(int(child)) for child in children)


def measure_command(command: Command, directory: str) -> Usage:
    """peak_bytes is the largest of periodic samples."""
    times_before = os.times()
    start_ns = time.perf_counter_ns()
    discard = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=directory, stdout=discard, stderr=discard) as process:
        peak_bytes = 0
        while process.poll() is None:
            peak_bytes = max(peak_bytes, read_pss_bytes(process.pid))
            time.sleep(min(0.1, (time.perf_counter_ns() - start_ns) / 1e9 / 50))
    wall_ns = time.perf_counter_ns() - start_ns
    if process.returncode != 0:
        sys.exit(f"{command} exited with status {process.returncode}")
    return Usage(wall_ns, 1e9 * (sum(os.times()[2:4]) - sum(times_before[2:4])), peak_bytes)


def measure_commands(event_count: int, round_count: int, names: list[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="blastrace-bench-") as directory:
        record_trace(event_count, directory)
        rounds = [
            {name: measure_command(COMMANDS[name], directory) for name in names}
            for _ in range(round_count)
        ]
    rows = [
        [
            name,
            format_range([run[name].wall_ns for run in rounds]),
            format_range([run[name].wall_ns / run[PEER].wall_ns for run in rounds], format_ratio),
            format_duration(statistics.median(run[name].cpu_ns for run in rounds)),
            f"{max(run[name].peak_bytes for run in rounds) / 1e6:.0f} MB",
        ]
        for name in names
    ]
    title = f"Reading {event_count:,} events, with a load of {os.getloadavg()[0]:.1f} at the end"
    print_table(title, ["command", "time", f"÷ {PEER}", "CPU time", "memory"], rows)


def run_read_suite(
    event_counts: Iterable[int] = DEFAULT_EVENT_COUNTS,
    round_count: int = 3,
    names: Iterable[str] = COMMANDS,
) -> None:
    if not JOB.exists():
        sys.exit(f"{JOB} does not exist. Build with -DBLASTRACE_TESTS=ON.")
    for event_count in event_counts:
        measure_commands(event_count, round_count, list(dict.fromkeys([PEER, *names])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=DEFAULT_EVENT_COUNTS)
    parser.add_argument("--rounds", type=int, default=3, help="runs of each command")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=COMMANDS, metavar="COMMAND")
    options = parser.parse_args()
    run_read_suite(options.events, options.rounds, options.only)
