"""Measures event loss and private memory while 8 threads call the mock cuBLAS in a tight loop.

Each run writes a trace of about 1.2 GB to the temporary directory, and removes it.
Usage, after tests/run: cd tests && python3 -m stress.throughput
"""

import sys
import tempfile
import time
from typing import NamedTuple

from support.cli import read_report, record_trace
from support.paths import make_client_argv
from support.process import run_process

THREAD_COUNT = 8
MAX_OVERHEAD_KIB = 16 * 1024
# The kernel and libc account for memory by the page, and reuse it in no fixed order.
MAX_DRIFT_KIB = 256


class ThroughputResult(NamedTuple):
    call_count: int
    recorded_count: int
    lost_count: int
    elapsed_seconds: float
    early_kib: int
    late_kib: int
    untraced_kib: int

    def is_lossless(self):
        return (self.recorded_count, self.lost_count) == (self.call_count, 0)

    def has_bounded_memory(self):
        return (
            abs(self.late_kib - self.early_kib) <= MAX_DRIFT_KIB
            and self.late_kib - self.untraced_kib <= MAX_OVERHEAD_KIB
        )


def measure_throughput(call_count):
    """Samples private memory after a tenth of the calls (early_kib) and after all (late_kib)."""
    early_count = call_count // 10
    argv = make_client_argv(
        "threads", "rounds", THREAD_COUNT, early_count, call_count - early_count
    )
    untraced_kib = int(run_process(*argv).stdout.split()[-1])
    with tempfile.TemporaryDirectory() as directory:
        start_seconds = time.monotonic()
        early_kib, late_kib = map(int, record_trace(argv, "-o", directory).stdout.split())
        elapsed_seconds = time.monotonic() - start_seconds
        report = read_report(directory)
    return ThroughputResult(
        call_count=call_count,
        recorded_count=sum(row["calls"] for row in report["rows"]),
        lost_count=report["lost_events"],
        elapsed_seconds=elapsed_seconds,
        early_kib=early_kib,
        late_kib=late_kib,
        untraced_kib=untraced_kib,
    )


def main():
    print("calls in trace  lost  seconds  KiB at 1 million  KiB at 10 million  KiB untraced")
    results = []
    for _ in range(10):
        results.append(result := measure_throughput(10_000_000))
        print(
            f"{result.recorded_count:14,}  {result.lost_count:4,}  {result.elapsed_seconds:7.1f}"
            f"  {result.early_kib:16,}  {result.late_kib:17,}  {result.untraced_kib:12,}",
            flush=True,
        )
    return (
        0 if all(result.is_lossless() and result.has_bounded_memory() for result in results) else 1
    )


if __name__ == "__main__":
    sys.exit(main())
