"""Makes 100 million calls under --keep-last=64M, once for each way in which the run can end.

The trace must stay within that size, and the saved trace must end with the last call.
Usage, after tests/run: cd tests && python3 -m stress.retention
"""

import contextlib
import os
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

from support.cli import read_log, read_report
from support.process_tree import list_descendants, read_process_status
from support.server_client import CRASH_SIZE, HANG_SIZE, RecordedServer, inclusive_range

# The expected status of the last call, by end mode. A call that never returned has none.
END_MODES = {"failure": "CUBLAS_STATUS_EXECUTION_FAILED", "segfault": None, "SIGKILL": None}
SAMPLE_INTERVAL_SECONDS = 0.02


class RetentionResult(NamedTuple):
    end_mode: str
    limit_bytes: int
    expected_last_n: int
    elapsed_seconds: float
    peak_bytes_before_end: int
    peak_bytes: int
    saved_bytes: int
    early_private_kib: int
    late_private_kib: int
    retained_call_count: int
    is_contiguous: bool
    last_n: int
    last_status: str | None
    warnings: list[str]

    def is_valid(self):
        # A failure pins a snapshot, which may be as large as the trace.
        snapshot_count = self.end_mode == "failure"
        return (
            max(self.peak_bytes_before_end, self.saved_bytes) <= self.limit_bytes
            and self.peak_bytes <= self.limit_bytes * (1 + snapshot_count)
            and self.is_contiguous
            and (self.last_n, self.last_status) == (self.expected_last_n, END_MODES[self.end_mode])
            and not self.warnings
        )


def get_disk_usage(directory):
    """Returns the size of directory in bytes, excluding snapshots/."""
    # Listing first avoids counting both an evicted file and the file that replaces it.
    paths = []
    for parent, subdirectories, files in os.walk(directory):
        subdirectories[:] = set(subdirectories) - {"snapshots"}
        paths += [os.path.join(parent, name) for name in (*files, *subdirectories)]
    total_bytes = 0
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            total_bytes += os.stat(path).st_size
    return total_bytes


def get_private_kib(server):
    """Returns the total RssAnon of the program, the supervisor and LTTng's daemons."""
    pids = list_descendants(server.process.pid)
    return sum(int(read_process_status(pid).get("RssAnon", "0").split()[0]) for pid in pids)


@contextlib.contextmanager
def sample_disk_usage(directory):
    """Yields a list to which a thread appends the size of directory until the block ends."""
    samples, stop_event = [], threading.Event()

    def append_samples():
        while not stop_event.wait(SAMPLE_INTERVAL_SECONDS):
            samples.append(get_disk_usage(directory))

    sampler = threading.Thread(target=append_samples)
    sampler.start()
    try:
        yield samples
    finally:
        stop_event.set()
        sampler.join()


def end_server(server, end_mode, call_count):
    if end_mode == "failure":
        server.execute("gemms", 1 + call_count // 4)  # enough to evict the failed call
        server.finish()
    elif end_mode == "segfault":
        server.send("with_k", CRASH_SIZE)
        server.finish(128 + signal.SIGSEGV)
    else:
        assert server.send("with_k", HANG_SIZE) == "hanging\n"
        os.kill(server.pid, signal.SIGKILL)
        server.finish(128 + signal.SIGKILL)


def measure_retention(end_mode, call_count, limit_mib):
    """The server numbers its calls in the parameter n, and call_count + 1 is the last one."""
    options = [f"--keep-last={limit_mib}M"]
    if end_mode == "failure":
        options.append(f"--inject=cublasSgemm:when={call_count + 1}:error=EXECUTION_FAILED")
    with tempfile.TemporaryDirectory() as directory, sample_disk_usage(directory) as samples:
        start_seconds = time.monotonic()
        server = RecordedServer("-o", directory, *options)
        server.execute("gemms", call_count // 10)
        early_private_kib = get_private_kib(server)
        server.execute("gemms", call_count - call_count // 10)
        late_private_kib = get_private_kib(server)
        peak_bytes_before_end = max(samples)
        end_server(server, end_mode, call_count)
        elapsed_seconds = time.monotonic() - start_seconds
        saved_trace = Path(directory, "snapshots/failure-1" if end_mode == "failure" else "")
        calls = read_log(saved_trace)
        n_values = [call["args"]["n"] for call in calls]
        # Without the filter, each value of n would be a row of the report.
        warnings = read_report(saved_trace, "--where=@matmul(n=1)")["warnings"]
        return RetentionResult(
            end_mode=end_mode,
            limit_bytes=limit_mib << 20,
            expected_last_n=call_count + 1,
            elapsed_seconds=elapsed_seconds,
            peak_bytes_before_end=peak_bytes_before_end,
            peak_bytes=max(samples),
            saved_bytes=get_disk_usage(saved_trace),
            early_private_kib=early_private_kib,
            late_private_kib=late_private_kib,
            retained_call_count=len(calls),
            is_contiguous=n_values == inclusive_range(n_values[0], n_values[-1]),
            last_n=n_values[-1],
            last_status=calls[-1]["status"],
            warnings=warnings,
        )


def main():
    print("end mode  seconds  peak MiB  at the end  saved MiB", end="  ")
    print("KiB at 10%  KiB at 100%  calls kept  last call")
    results = []
    for end_mode in END_MODES:
        results.append(result := measure_retention(end_mode, 100_000_000, 64))
        print(
            f"{end_mode:8}  {result.elapsed_seconds:7.1f}"
            f"  {result.peak_bytes_before_end / 2**20:8.1f}  {result.peak_bytes / 2**20:10.1f}"
            f"  {result.saved_bytes / 2**20:9.1f}  {result.early_private_kib:10,}"
            f"  {result.late_private_kib:11,}  {result.retained_call_count:10,}"
            f"  {result.last_n:,} {result.last_status or 'never returned'}",
            *result.warnings,
            flush=True,
        )
    return 0 if all(result.is_valid() for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
