"""`report --by rank`, and reading traces with hundreds of ranks."""

import json
import re
import shutil
import struct
import time
from pathlib import Path

import pytest
from support.cli import read_report, record_trace, run_blastrace
from support.cluster import make_slurm_environment
from support.paths import BLASTRACE, BUILD_CONFIG, DEFAULT_TRACE, make_client_argv
from support.process import run_process, start_process, wait_for_process
from support.trace_builder import START_NS, TraceBuilder

SMALL_SHAPE, LARGE_SHAPE = (f"m={m} n=200 k=50 transa=N transb=N" for m in (100, 900))


def write_rank_trace(rank, *gemms):
    """Each element of gemms is (m, gpu_ns)."""
    with TraceBuilder(f"{DEFAULT_TRACE}/{rank}", host=f"node{rank}", rank=rank) as trace:
        trace.add_create_call(1, host_ns=10**9 * (9 - rank))  # excluded from the rank's time
        for m, gpu_ns in gemms:
            trace.add_gemm(gpu_ns, m=m)


def test_straggler_is_reported_with_differing_shapes():
    for rank in (0, 1, 3, 4):
        write_rank_trace(rank, *[(100, 1000 + rank)] * 4)
    write_rank_trace(2, *[(100, 1503)] * 2, (900, 7000))
    slowest = read_report("--by=rank")["slowest_rank"]
    shapes = [list(shape.values())[1:] for shape in slowest.pop("shapes")]
    assert shapes == [[LARGE_SHAPE, 1, 7000, 0, 0], [SMALL_SHAPE, 2, 3006, 4, 4012]]
    assert slowest == {
        "rank": 2,
        "host": "node2",
        "straggles": True,
        "measure": "gpu_ns",
        "ns": 10006,
        "median_rank": 3,
        "median_ns": 4012,
    }
    text = re.sub(" +", " ", run_blastrace("report", "--by=rank").stdout)
    assert "The straggler is rank 2 on node2, with 10.0 us of GPU time." in text
    assert f"+7.00 us 1 0 7.00 us - cublasSgemm_v2 {LARGE_SHAPE}\n" in text
    assert f"-1.01 us 2 4 1.50 us 1.00 us cublasSgemm_v2 {SMALL_SHAPE}\n" in text


def test_straggler_table_marks_upper_bounds():
    for rank, gpu_ns in enumerate((1000, 3000)):
        with TraceBuilder(f"{DEFAULT_TRACE}/{rank}", host=f"node{rank}", rank=rank) as trace:
            trace.add_gemm(gpu_ns, timing={"is_upper_bound": True})
    text = re.sub(" +", " ", run_blastrace("report", "--by=rank").stdout)
    assert f"~+2.00 us 1 1 <=3.00 us <=1.00 us cublasSgemm_v2 {SMALL_SHAPE}\n" in text


def test_similar_ranks_have_no_straggler():
    write_rank_trace(0, (100, 1000))
    assert read_report("--by=rank")["slowest_rank"] is None
    write_rank_trace(1, (100, 1050))
    assert (
        "No rank is a straggler. The slowest is rank 1"
        in run_blastrace("report", "--by=rank").stdout
    )


def test_ranks_are_compared_by_host_time_if_one_has_no_gpu_time():
    write_rank_trace(0, (100, 5000))
    write_rank_trace(1, (100, None), (100, None))
    slowest = read_report("--by=rank")["slowest_rank"]
    assert (slowest["rank"], slowest["measure"], slowest["ns"]) == (1, "host_ns", 2000)


def test_time_origin_is_earliest_event_across_read_batches():
    def delay_event(event):
        return event[:8] + struct.pack("<Q", START_NS + 5000) + event[16:]

    for rank in range(200):
        with TraceBuilder(f"job/{rank:03}", rank=rank) as trace:
            if rank < 199:  # the earliest event is in the last rank read
                trace.events = [
                    (5000, stream, delay_event(data)) for _, stream, data in trace.events
                ]
                trace.now_ns = 5000
            trace.add_gemm(status=13)
    directories = sorted(Path("job").iterdir())
    assert [row["rank"] for row in read_report(*directories, "--by=rank", "--to=3us")["rows"]] == [
        199
    ]
    assert "200 calls returned EXECUTION_FAILED, the first on rank 199" in (
        run_blastrace("report", *directories).stdout
    )


def run_with_file_limit(file_limit, *arguments, **options):
    return run_process("prlimit", f"--nofile={file_limit}", BLASTRACE, *arguments, **options)


def record_and_clone_ranks(rank_count):
    """Records the last rank, then copies it and patches the rank in each copy's process event."""
    record_trace(
        make_client_argv("calls", "gemms", 100),
        env=make_slurm_environment(rank_count - 1, rank_count),
    )
    last_rank_bytes = struct.pack("<ii", rank_count - 1, rank_count)
    for rank in range(rank_count - 1):
        copy = Path(
            shutil.copytree(
                f"{DEFAULT_TRACE}/rank-{rank_count - 1}", f"{DEFAULT_TRACE}/rank-{rank}"
            )
        )
        for stream in copy.rglob("calls_*"):
            stream.write_bytes(
                stream.read_bytes().replace(last_rank_bytes, struct.pack("<ii", rank, rank_count))
            )


def read_pss_bytes(pid):
    """Includes the descendants of pid. Pss counts a shared page once."""
    try:
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own_bytes = sum(1024 * int(size) for size in re.findall(r"^Pss: +(\d+)", rollup, re.MULTILINE))
    return own_bytes + sum(map(read_pss_bytes, children))


@pytest.mark.skipif(bool(BUILD_CONFIG["sanitize"]), reason="a sanitizer takes far more memory")
def test_1024_ranks_are_read_with_1024_descriptors_in_under_200_mb():
    record_and_clone_ranks(1024)
    with Path("report.json").open("w") as out:
        arguments = ["report", "--by=rank", "--format=json"]
        reader = start_process("prlimit", "--nofile=1024", BLASTRACE, *arguments, stdout=out)
    peak_bytes = 0
    while reader.poll() is None:
        peak_bytes = max(peak_bytes, read_pss_bytes(reader.pid))
        time.sleep(0.02)
    wait_for_process(reader)
    assert 0 < peak_bytes < 200e6
    report = json.loads(Path("report.json").read_text())
    gemms = {row["rank"]: row["calls"] for row in report["rows"] if "gemm" in row["function"]}
    assert gemms == dict.fromkeys(range(1024), 100)
    assert (report["lost_events"], report["warnings"]) == (0, [])


def test_log_is_complete_and_ordered_when_streams_exceed_file_limit():
    record_and_clone_ranks(100)
    file_limit = 40 + len(list(Path(DEFAULT_TRACE).rglob("calls_*"))) // 8
    result = run_with_file_limit(file_limit, "log", "--format=json")
    times = [json.loads(line)["time_ns"] for line in result.stdout.splitlines()]
    assert (len(times), times, result.stderr) == (100 * 102, sorted(times), "")
    assert "ulimit -Hn" in run_with_file_limit(33, "log", status=2).stderr
