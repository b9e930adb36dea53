"""The benchmarks that need no GPU: the host overhead of a call, and that of a sweep."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from paths import BLASTRACE, BUILD_DIRECTORY, PROGRAM_DIRECTORY, Command, make_record_prefix
from tables import UNTRACED, compute_overheads, format_range, format_ratio, print_table
from workers import make_commands, measure_workloads

# A row's label, its workload in host_calls.c, and its key in make_tool_prefixes.
HOST_CASES = [
    ("preloaded with no session and no rule", "call", "idle"),
    ("while paused", "call", "paused"),
    ("filtered out by `--only`", "call", "filtered"),
    ("matches no rule", "call", "no rule"),
    ("a descriptor call, while paused", "descriptor", "paused"),
    ("a descriptor call, counted", "descriptor", "recorded"),
    ("recorded, with no GPU work", "call", "recorded"),
    ("recorded under `--keep-last`", "call", "flight recorder"),
    ("an NVTX range with no call in it", "range", "recorded"),
    ("recorded, in a range of its own", "call_in_range", "recorded"),
]
LTTNG_BASELINE = "bare event"


def time_command(command: Command, env: dict[str, str] | None = None) -> tuple[int, bytes]:
    """Returns the wall time in ns, and the standard output."""
    with tempfile.TemporaryDirectory() as directory:
        start_ns = time.perf_counter_ns()
        result = subprocess.run(command, cwd=directory, check=True, capture_output=True, env=env)
        return time.perf_counter_ns() - start_ns, result.stdout


def make_tool_prefixes(build_directory: Path) -> dict[str, Command]:
    return {
        "idle": ["env", f"LD_PRELOAD={build_directory}/lib/libblastrace.so"],
        "filtered": make_record_prefix("--only=@matmul", build_directory=build_directory),
        "no rule": [build_directory / "bin/blastrace", "inject", "cublasSgemm", "--"],
        "paused": make_record_prefix("--paused", build_directory=build_directory),
        "recorded": make_record_prefix(build_directory=build_directory),
        "flight recorder": make_record_prefix("--keep-last=64M", build_directory=build_directory),
    }


def run_host_suite(options: Namespace) -> None:
    builds = {"added": BUILD_DIRECTORY}
    if options.baseline:
        builds["added by the baseline"] = options.baseline.resolve()
    prefixes: dict[str, Command] = {UNTRACED: []}
    for column, build in builds.items():
        prefixes |= {f"{column}: {k}": prefix for k, prefix in make_tool_prefixes(build).items()}
    commands = make_commands(prefixes, [PROGRAM_DIRECTORY / "host_calls"], options.processes)
    lttng_commands = make_commands(
        {LTTNG_BASELINE: make_record_prefix()},
        [PROGRAM_DIRECTORY / "lttng_baseline"],
        options.processes,
    )
    results = measure_workloads(commands | lttng_commands, ["call", "descriptor"], options.rounds)
    # Workloads that write many events get processes of their own, to bound the traces' size.
    recorded = [f"{column}: recorded" for column in builds]
    commands = {tool: commands[tool] for tool in (UNTRACED, *recorded)}
    results |= measure_workloads(commands, ["range", "call_in_range"], options.rounds)

    rows = [
        [label, *(format_range(compute_overheads(results[load], f"{c}: {key}")) for c in builds)]
        for label, load, key in HOST_CASES
    ]

    def append_ratio_row(label: str, workload: str, divisors_ns: list[float]) -> None:
        ratios = [
            [ns / divisor_ns for ns in compute_overheads(results[workload], tool)]
            for tool, divisor_ns in zip(recorded, divisors_ns, strict=True)
        ]
        rows.append([label, *(format_range(values, format_ratio) for values in ratios)])

    event_times = results["call"][LTTNG_BASELINE]
    rows.append(["one bare LTTng event of that size", *[format_range(event_times)] * len(builds)])
    append_ratio_row(
        "recorded ÷ bare event", "call", [statistics.median(event_times)] * len(builds)
    )
    if len(os.sched_getaffinity(0)) > 8:
        results |= measure_workloads(commands, ["threads1", "threads8"], options.rounds)
        one_thread = [
            statistics.median(compute_overheads(results["threads1"], t)) for t in recorded
        ]
        append_ratio_row("recorded on 8 threads ÷ on one", "threads8", one_thread)
    startups = [[*make_record_prefix(build_directory=build), "true"] for build in builds.values()]
    rounds = [[time_command(command)[0] for command in startups] for _ in range(options.rounds)]
    rows.append(["`blastrace record -- true`", *map(format_range, zip(*rounds, strict=True))])
    print_table("Time added to a call on the host", ["case", *builds], rows)


def run_sweep_suite(options: Namespace) -> None:
    program = PROGRAM_DIRECTORY / "sweep_target"

    def time_one_run(job_count: int, compute_ms: int) -> float:
        flags = ["--standin", "--format=json", "--fail-on=none", "--points=call", f"-j{job_count}"]
        ns, output = time_command([BLASTRACE, "sweep", *flags, "--", program, str(compute_ms)])
        return ns / int(json.loads(output)["runs"])

    env = {"LD_LIBRARY_PATH": str(BUILD_DIRECTORY / "lib/blastrace/standin")}
    untraced_ns = statistics.median(time_command([program], env)[0] for _ in range(options.rounds))
    overheads = [time_one_run(1, 0) - untraced_ns for _ in range(options.processes)]
    speedups = [time_one_run(1, 100) / time_one_run(2, 100) for _ in range(options.processes)]
    rows = [
        ["added to each run", format_range(overheads)],
        ["`-j 1` ÷ `-j 2`", format_range(speedups, format_ratio)],
    ]
    print_table("A sweep", ["case", "measured"], rows)
