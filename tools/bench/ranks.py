#!/usr/bin/env python3
"""Measures the storage, network and reading costs of many ranks. See docs/performance.md."""

import argparse
import ctypes
import json
import os
import resource
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from paths import BLASTRACE, make_record_prefix, read_build_config
from reading import measure_command, record_trace
from tables import format_duration, print_table

LIBRARIES = read_build_config()["libraries"]
PARAMETER_COUNTS = {
    "cublasLtMatmul": 16,
    "cublasGemmEx": 19,
    "cublasLtMatmulAlgoGetHeuristic": 10,
    "cublasSetStream_v2": 2,
    "cublasSetWorkspace_v2": 3,
    "cublasSetMathMode": 2,
}
CALL_COUNT = 100_000
PORTS = {"control": 25342, "data": 25343, "live": 25344}


def call_function(name: str) -> None:
    """An injected failure replaces each call. An event's size does not depend on the arguments."""
    function = getattr(ctypes.CDLL(LIBRARIES[name.startswith("cublasLt")]), name)
    for _ in range(CALL_COUNT):
        function(*[None] * PARAMETER_COUNTS[name])


def record_calls(name: str, *options: str) -> None:
    command = [sys.executable, __file__, "call", name]
    subprocess.run([*make_record_prefix("--inject", name, *options), *command], check=True)


def get_directory_size(directory: str) -> int:
    return sum(path.stat().st_size for path in Path(directory).rglob("*") if path.is_file())


def measure_event_sizes() -> None:
    rows = []
    for name in PARAMETER_COUNTS:
        record_calls(name, "-o", name)
        rows.append([name, f"{get_directory_size(name) / CALL_COUNT:.1f}"])
    record_trace(2 * CALL_COUNT, ".")
    timed_size = get_directory_size("trace")
    log = subprocess.check_output([BLASTRACE, "log", "trace", "--format=json", "--where=@matmul"])
    name_size = statistics.mean(len(json.loads(line)["kernels"]) for line in log.splitlines())
    os.environ["BLASTRACE_GPU_TIME"] = "off"
    record_trace(2 * CALL_COUNT, ".")
    event_size = (timed_size - get_directory_size("trace")) / CALL_COUNT - name_size
    rows.append(["gpu_time, without its kernels' names", f"{event_size:.1f}"])
    print_table("Events", ["event", "bytes on disk"], rows)


def measure_relay_traffic() -> None:
    """Needs a loopback interface that nothing else uses, as under `unshare --net`."""
    urls = [f"--{name}-port=tcp://127.0.0.1:{port}" for name, port in PORTS.items()]
    with subprocess.Popen(["lttng-relayd", *urls, f"--output={Path.cwd()}/relay"]) as relay:
        try:
            time.sleep(1)
            record_calls(
                "cublasLtMatmul", "--relay", "net://127.0.0.1:{control}:{data}".format(**PORTS)
            )
        finally:
            relay.terminate()
    sent = int(Path("/proc/net/dev").read_text().split("lo:")[1].split()[0])
    print_table(
        "Through a relay", ["sent", "stored"], [[f"{sent:,}", f"{get_directory_size('relay'):,}"]]
    )


def copy_ranks(count: int, event_count: int) -> None:
    """Records the last rank, and gives each copy its own number."""
    os.environ |= {"RANK": str(count - 1), "WORLD_SIZE": str(count)}
    record_trace(event_count, ".")
    last = struct.pack("<ii", count - 1, count)
    for rank in range(count - 1):
        copy = Path(shutil.copytree(f"trace/rank-{count - 1}", f"trace/rank-{rank}"))
        for stream in copy.rglob("calls_*"):
            stream.write_bytes(stream.read_bytes().replace(last, struct.pack("<ii", rank, count)))


def measure_report() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    rows = []
    for ranks, event_count in ((256, 10_000), (1024, 200), (1024, 10_000), (1024, 20_000)):
        copy_ranks(ranks, event_count)
        wall, cpu, memory = measure_command([BLASTRACE, "report", "trace", "--by=rank"], ".")
        times = map(format_duration, (wall, cpu))
        rows.append([f"{ranks:,}", f"{ranks * event_count:,}", *times, f"{memory / 1e6:.0f} MB"])
        shutil.rmtree("trace")
    title = f"report --by rank, with a load of {os.getloadavg()[0]:.1f} at the end"
    print_table(title, ["ranks", "events", "time", "CPU time", "memory"], rows)


if __name__ == "__main__":
    parts: dict[str, Callable[..., None]] = {
        "events": measure_event_sizes,
        "network": measure_relay_traffic,
        "reading": measure_report,
        "call": call_function,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument(
        "name", nargs="*", help="the function for `call`, which the other parts run"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="blastrace-bench-") as directory:
        os.chdir(directory)
        parts[options.part](*options.name)
