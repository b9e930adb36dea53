"""`record --keep-last` and `snapshot`."""

import os
import re
import signal
import socket
from pathlib import Path

import pytest
from stress.retention import END_MODES, get_disk_usage, measure_retention
from support import fake_gpu
from support.cli import (
    assert_trace_complete,
    read_babeltrace_events,
    read_log,
    read_report,
    read_report_rows,
    record_trace,
    run_blastrace,
)
from support.namespaces import IsolatedHost
from support.paths import BLASTRACE, DEFAULT_TRACE, make_client_argv
from support.process import wait_until
from support.server_client import (
    ALLOC_FAILURE_SIZE,
    CRASH_SIZE,
    GEMM,
    HANG_SIZE,
    RecordedServer,
    inclusive_range,
    read_gemm_sizes,
)

KEEP_LAST_OPTION = "--keep-last=4M"
KEEP_LAST_BYTES = 4 << 20
SNAPSHOTS = Path(DEFAULT_TRACE, "snapshots")
# An event has over 100 bytes, so this many calls exceed KEEP_LAST_BYTES.
CALLS_TO_FILL = 45_000


@pytest.mark.parametrize("end_mode", END_MODES)
def test_long_run_stays_within_size_limit_and_ends_with_last_call(end_mode):
    result = measure_retention(end_mode, 4 * CALLS_TO_FILL, 4)
    assert result.is_valid(), result
    assert result.retained_call_count > CALLS_TO_FILL / 3


def test_run_within_size_limit_gives_complete_trace():
    record_trace(make_client_argv("calls", "mixed"), KEEP_LAST_OPTION, "--only=!cublasSgemm")
    assert read_report_rows()["cublasLtMatmulDescDestroy"]["calls"] == 5
    assert read_report()["spans"] == []
    assert not SNAPSHOTS.exists()
    assert_trace_complete()


def test_requested_snapshot_has_preceding_calls_and_describes_its_interval():
    server = RecordedServer(KEEP_LAST_OPTION)
    server.execute("gemms", 3)
    assert "snapshots/1" in run_blastrace("snapshot").stderr
    server.execute("gemms", CALLS_TO_FILL)
    server.execute("descriptors", 5)
    run_blastrace("snapshot", DEFAULT_TRACE)
    server.execute("gemms", CALLS_TO_FILL)
    assert "kept the last of them" in server.finish()
    assert read_gemm_sizes(SNAPSHOTS / "1") == [1, 2, 3]
    assert sum(name == f"cublas:{GEMM}" for name, _ in read_babeltrace_events(SNAPSHOTS / "1")) == 3
    for directory, last_size, expected_text in (
        (SNAPSHOTS / "2", 3 + CALLS_TO_FILL, "taken on request, and covers"),
        (DEFAULT_TRACE, 3 + 2 * CALLS_TO_FILL, "only the end of the run"),
    ):
        calls = read_log(directory, "--where=@matmul")
        assert [call["args"]["n"] for call in calls] == inclusive_range(
            last_size - len(calls) + 1, last_size
        )
        assert calls[0]["site"].startswith("run_numbered_gemm (server.c:")
        assert expected_text in run_blastrace("report", directory).stdout
        assert "cublasLtMatmulDescDestroy" not in read_report_rows(directory)
        assert_trace_complete(directory)


def test_repeated_failures_save_one_snapshot_within_size_limit():
    server = RecordedServer(
        KEEP_LAST_OPTION, "--inject=cublasSgemm:when=100:error=EXECUTION_FAILED:sticky=1"
    )
    server.execute("gemms", 4 * CALLS_TO_FILL)
    stderr = server.finish()
    assert stderr.count("a call failed") == 1
    assert [path.name for path in SNAPSHOTS.iterdir()] == ["failure-1"]
    assert read_gemm_sizes(SNAPSHOTS / "failure-1") == inclusive_range(1, 100)
    assert (
        max(get_disk_usage(DEFAULT_TRACE), get_disk_usage(SNAPSHOTS / "failure-1"))
        <= KEEP_LAST_BYTES
    )
    assert "snapshots/failure-1" in run_blastrace("report").stdout


def test_first_three_failure_kinds_each_get_a_snapshot():
    errors = ["NOT_SUPPORTED", "NOT_SUPPORTED", "ALLOC_FAILED", "MAPPING_ERROR", "INTERNAL_ERROR"]
    rules = [f"--inject=cublasSgemm(n={n}):error={error}" for n, error in enumerate(errors, 1)]
    server = RecordedServer(KEEP_LAST_OPTION, *rules)
    server.execute("gemms", 6)
    server.finish()
    assert [read_gemm_sizes(path)[-1] for path in sorted(SNAPSHOTS.iterdir())] == [1, 3, 4]


def test_failure_report_has_sticky_error_and_recent_kernels():
    server = RecordedServer(
        KEEP_LAST_OPTION, uses_fake_gpu=True, env={"FAKE_HAS_STICKY_ERROR": "1", "RANK": "3"}
    )
    for step in (("gemms", 20), ("launch_kernel", 1), ("with_k", ALLOC_FAILURE_SIZE)):
        server.execute(*step)
    wait_until(lambda: list(Path(DEFAULT_TRACE).rglob("failure-1")))
    lines = server.finish().splitlines()
    location = f"host {socket.gethostname()}, rank 3, process {server.pid}, GPU 0 (Fake GPU):"
    assert lines[0].endswith(location)
    assert re.search(
        rf"{GEMM}\(.*n=21, k=665.* = ALLOC_FAILED from run_numbered_gemm \(serv", lines[1]
    )
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in lines[2]
    kernels = [line.removeprefix("blastrace:").strip() for line in lines[4:12]]
    assert kernels == ["gemm (in a traced call)"] * 7 + ["scatter"]
    snapshot = next(Path(DEFAULT_TRACE).rglob("failure-1"))
    assert [call["gpu_ns"] for call in read_log(snapshot, "--where=@matmul")] == [8000] * 20 + [
        None
    ]


def test_nonzero_dev_info_triggers_snapshot():
    stderr = fake_gpu.record_scenario("infos", options=[KEEP_LAST_OPTION]).stderr
    first = read_log(SNAPSHOTS / "failure-1", "--failed")[0]
    assert (first["args"]["n"], first["dev_info"]) == (5, 3)
    assert re.search(rf"set devInfo=3 .* call_id is {first['call_id']}\.", stderr)


def test_sigkill_under_load_keeps_last_call_or_warns_of_loss():
    server = RecordedServer(KEEP_LAST_OPTION)
    server.execute("gemms", CALLS_TO_FILL)
    print("gemms", 10**9, file=server.process.stdin, flush=True)
    run_blastrace("start")  # only to let the server run for a while
    os.kill(server.pid, signal.SIGKILL)
    server.finish(128 + signal.SIGKILL)
    sizes = read_gemm_sizes()
    assert sizes[-1] == max(sizes) >= CALLS_TO_FILL
    assert (
        sizes == inclusive_range(sizes[0], sizes[-1])
        or "middle of writing" in read_report()["warnings"][0]
    )


def test_graph_replay_keeps_shape_after_its_capture_is_evicted():
    server = RecordedServer(KEEP_LAST_OPTION, uses_fake_gpu=True)
    for step in (("capture", 30), ("empty_gemms", CALLS_TO_FILL), ("replay", 4)):
        server.execute(*step)
    server.finish()
    assert "only the end" in read_report()["spans"][0]
    assert [call["gpu_ns"] for call in read_log("--where=@matmul(m=30)")] == [30_000] * 4
    assert_trace_complete()


def test_process_death_under_surviving_launcher_triggers_snapshot():
    server = RecordedServer(
        KEEP_LAST_OPTION, launcher=["sh", "-c", '"$@"; echo gone; read line; true', "sh"]
    )
    server.execute("gemms", 2)
    assert server.send("with_k", CRASH_SIZE) == "gone\n"
    wait_until((SNAPSHOTS / "failure-1").exists)
    assert "ended without exiting" in server.finish()
    assert read_gemm_sizes(SNAPSHOTS / "failure-1") == read_gemm_sizes() == [1, 2, 3]
    assert read_log(SNAPSHOTS / "failure-1")[-1]["returned"] is False
    assert_trace_complete()


def test_snapshot_of_hung_process_names_unfinished_call():
    server = RecordedServer(KEEP_LAST_OPTION)
    assert server.send("with_k", HANG_SIZE) == "hanging\n"
    for _ in range(2):  # by then it has hung for over a second
        run_blastrace("snapshot")
    assert re.search(
        rf"had not returned .*{GEMM}.*k=667", read_report(SNAPSHOTS / "2")["warnings"][0]
    )
    os.kill(server.pid, signal.SIGKILL)
    server.finish(128 + signal.SIGKILL)


def test_exited_processes_are_evicted_with_their_metadata():
    script = 'for i in $(seq 12); do "$@" >/dev/null; done'
    record_trace(
        ["sh", "-c", script, "sh", *make_client_argv("calls", "gemms", CALLS_TO_FILL // 4)],
        KEEP_LAST_OPTION,
    )
    assert len(list(Path(DEFAULT_TRACE).rglob("metadata"))) < 8
    assert get_disk_usage(DEFAULT_TRACE) <= KEEP_LAST_BYTES
    assert_trace_complete()


def test_process_exits_on_200_cpus_evict_no_call():
    host = IsolatedHost()
    host.set_cpus(200)
    command = ["sh", "-c", '"$@"; "$@"; "$@"', "sh", *make_client_argv("calls", "gemms", 3)]
    host.run(BLASTRACE, "record", KEEP_LAST_OPTION, "--", *command)
    assert read_report_rows()[GEMM]["calls"] == 9
    assert_trace_complete()


@pytest.mark.parametrize(
    ("size", "expected_error"),
    [
        ("lots", "a size"),
        ("64Q", "a size"),
        ("64", "minimum is 4M"),
        ("-1G", "minimum is 4M"),
        ("900T", "free space"),
    ],
)
def test_record_rejects_invalid_keep_last_size(size, expected_error):
    assert (
        expected_error in record_trace(["touch", "ran"], f"--keep-last={size}", status=125).stderr
    )
    assert not Path("ran").exists()
