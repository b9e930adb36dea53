"""`record --paused`, `start`, `stop` and `--capture-range`."""

import contextlib
import ctypes
import mmap
import re
from pathlib import Path

import pytest
from support.cli import (
    assert_trace_complete,
    read_babeltrace_events,
    read_findings,
    read_log,
    read_report,
    read_report_rows,
    run_blastrace,
)
from support.cluster import get_gemm_metric_by_rank, make_slurm_environment
from support.paths import BLASTRACE, DEFAULT_TRACE, find_line_number
from support.process import start_process, wait_for_process, wait_until
from support.server_client import GEMM, RecordedServer, inclusive_range, read_gemm_sizes

GEMM_LINE = find_line_number("tests/clients/server/server.c", "++gemm_count")
SITE = f"run_numbered_gemm (server.c:{GEMM_LINE})"


def record_interval(server, *steps):
    run_blastrace("start")
    for step in steps:
        server.execute(*step)
    run_blastrace("stop")


def test_trace_has_only_active_intervals_and_is_readable_while_paused():
    server = RecordedServer("--paused")
    server.execute("gemms", 5)
    server.execute("descriptors", 100)
    record_interval(server, ("gemms", 3), ("descriptors", 7))
    server.execute("gemms", 2)
    assert read_gemm_sizes() == [6, 7, 8]
    assert {call["site"] for call in read_log()} == {SITE}
    assert read_report_rows()["cublasLtMatmulDescDestroy"]["calls"] == 7
    assert "covers one interval" in run_blastrace("report").stdout
    assert sum(name == f"cublas:{GEMM}" for name, _ in read_babeltrace_events()) == 3
    assert_trace_complete()

    record_interval(server, ("gemms", 2))
    server.execute("gemms", 1000)
    stderr = server.finish()
    assert read_gemm_sizes() == [6, 7, 8, 11, 12]
    assert "recorded 5 calls" in stderr
    assert "covers 2 intervals" in stderr
    assert "covers 2 intervals" in read_report()["spans"][0]
    assert read_findings() == []
    assert_trace_complete()


def test_stop_under_load_loses_no_call_of_the_interval():
    server = RecordedServer("--paused")
    run_blastrace("start")
    server.execute("gemms", 1)
    print("gemms", 100_000, file=server.process.stdin, flush=True)
    run_blastrace("stop")
    sizes = read_gemm_sizes()
    assert sizes == inclusive_range(1, len(sizes))
    assert_trace_complete()
    server.finish()


def test_stop_pauses_recording_that_started_active():
    server = RecordedServer()
    server.execute("gemms", 2)
    assert "already recording" in run_blastrace("start").stderr
    assert "--keep-last" in run_blastrace("snapshot", status=2).stderr
    run_blastrace("stop")
    assert "already paused" in run_blastrace("stop").stderr
    server.execute("gemms", 2)
    server.finish()
    assert read_gemm_sizes() == [1, 2]
    assert_trace_complete()


def test_never_started_recording_is_reported_and_rules_still_fire():
    server = RecordedServer("--paused", "--inject=cublasSgemm:when=2")
    server.execute("gemms", 2)
    stderr = server.finish()
    assert "never started" in stderr
    assert "fired once" in stderr
    assert read_log() == []
    assert_trace_complete()


@pytest.mark.parametrize("command", ["start", "stop", "snapshot"])
def test_control_command_rejects_directory_without_recording(command):
    assert "No such file" in run_blastrace(command, status=2).stderr
    run_blastrace("record", "--", "true")
    assert f"no recording is writing to {DEFAULT_TRACE}" in run_blastrace(command, status=2).stderr
    assert "one directory" in run_blastrace(command, "a", "b", status=2).stderr


def test_control_commands_act_on_all_ranks_in_directory():
    options = "--paused", "--keep-last=4M"
    ranks = [RecordedServer(*options, env=make_slurm_environment(rank, 3, 0)) for rank in range(3)]
    for command in ("start", "snapshot", "stop", "stop"):
        for rank_index, rank in enumerate(ranks):
            rank.execute("gemms", rank_index + 1)
        assert len(run_blastrace(command).stderr.splitlines()) == 3
    assert get_gemm_metric_by_rank() == {0: 2, 1: 4, 2: 6}
    assert len(read_gemm_sizes(*Path(DEFAULT_TRACE).glob("*/snapshots/1"))) == 1 + 2 + 3
    assert_trace_complete()
    assert "Specify a trace directory" in run_blastrace("stop", ".", status=2).stderr
    for rank in ranks:
        rank.finish()


def test_graph_captured_while_paused_has_replays_in_each_interval():
    server = RecordedServer("--paused", uses_fake_gpu=True)
    server.execute("capture", 30)
    for count in (3, 2):
        server.execute("replay", 10)
        record_interval(server, ("replay", count))
    server.execute("replay", 10)
    replays = [(call["args"]["m"], call["gpu_ns"], call["site"]) for call in read_log()]
    assert replays == [(30, 30_000, SITE)] * 5
    assert_trace_complete()
    assert "recorded 0 calls and 5 graph replays in" in server.finish()
    assert read_report_rows()[GEMM]["gpu_ns"] == 5 * 30_000
    assert_trace_complete()


def test_cupti_loads_at_first_interval_and_times_all_its_calls():
    server = RecordedServer("--paused", uses_fake_gpu=True)
    maps = Path(f"/proc/{server.pid}/maps")
    server.execute("gemms", 3)
    assert "libcupti" not in maps.read_text()
    for _ in range(2):
        record_interval(server, ("gemms", 4))
        server.execute("gemms", 3)
    assert "libcupti" in maps.read_text()
    assert [call["gpu_ns"] for call in read_log()] == [8000] * 8
    assert "Fake GPU" in run_blastrace("report").stdout
    assert_trace_complete()
    server.finish()


def test_graph_tracking_while_paused_does_not_enable_kernel_activity():
    server = RecordedServer(
        "--paused", uses_fake_gpu=True, env={"FAKE_CUPTI_LOGS_ACTIVITY_ENABLE": "1"}
    )
    server.execute("capture", 30)
    record_interval(server, ("replay", 1))
    assert server.finish().count("CUPTI records kernels") == 1


def test_cupti_failure_at_resume_falls_back_to_upper_bounds():
    server = RecordedServer(
        "--paused", uses_fake_gpu=True, env={"FAKE_CUPTI_FAILS_ACTIVITY_ENABLE": "1"}
    )
    server.execute("capture", 30)
    record_interval(server, ("replay", 1))
    assert "CUDA graph replays are neither counted nor timed" in read_report()["warnings"][0]
    record_interval(server, ("gemms", 2))
    assert "upper bounds from CUDA events, because CUPTI returned" in server.finish()
    assert [call["gpu_method"] for call in read_log()] == ["events"] * 2


def test_driver_capture_hook_loads_cupti_while_paused():
    server = RecordedServer("--paused", uses_fake_gpu=True)
    server.execute("begin_driver_capture")
    assert "libcupti" in Path(f"/proc/{server.pid}/maps").read_text()
    server.finish()


@pytest.mark.parametrize(
    "profile_command", ["profile_by_linking", "profile_by_dlsym", "profile_by_driver"]
)
def test_capture_range_spans_cuda_profiler_start_to_stop(profile_command):
    server = RecordedServer("--capture-range=cuda", uses_fake_gpu=True)
    server.execute("capture", 30)
    for _ in range(2):
        for step in (
            ("gemms", 2),
            (profile_command, 1),
            ("gemms", 1),
            ("replay", 1),
            (profile_command, 0),
            ("replay", 5),
        ):
            server.execute(*step)
    wait_until(lambda: "2 intervals" in run_blastrace("report", status=None).stdout)
    assert sorted(read_gemm_sizes()) == [1, 1, 4, 7]
    assert_trace_complete()
    assert len(re.findall("driver: cuProfilerSt", server.finish())) == 4 * (
        profile_command == "profile_by_driver"
    )


def test_cuda_profiler_stop_is_ignored_without_capture_range():
    server = RecordedServer()
    for step in (
        ("profile_by_linking", 1),
        ("profile_by_linking", 0),
        ("profile_by_driver", 0),
        ("gemms", 1),
    ):
        server.execute(*step)
    server.finish()
    assert read_gemm_sizes() == [1]
    assert read_report()["spans"] == []


def test_record_rejects_unknown_capture_range():
    assert (
        "cuda" in run_blastrace("record", "--capture-range=nvtx", "--", "true", status=125).stderr
    )


def test_start_waits_for_recording_to_begin():
    starter = start_process(BLASTRACE, "start")
    process = start_process(BLASTRACE, "record", "--paused", "--", "cat")
    assert "recording." in wait_for_process(starter).stderr
    wait_for_process(process, text="")


@contextlib.contextmanager
def hold_recording_lock(server):
    """Holds the lock in the server's control block, as a stopped process would."""
    lock_offset = 16  # of recording.lock in struct control_block
    environment = Path(f"/proc/{server.pid}/environ").read_text()
    run_directory = re.search("BLASTRACE_RUN=([^\0]*)", environment)[1]
    with Path(run_directory, "control").open("r+b") as file:
        control_block = mmap.mmap(file.fileno(), 0)
    lock = ctypes.byref(ctypes.c_char.from_buffer(control_block, lock_offset))
    libc = ctypes.CDLL(None)
    assert libc.pthread_mutex_lock(lock) == 0
    try:
        yield
    finally:
        assert libc.pthread_mutex_unlock(lock) == 0  # EPERM if it had been taken over


def test_lock_timeout_drops_events_with_warnings_and_program_continues():
    server = RecordedServer("--capture-range=cuda", uses_fake_gpu=True)
    with hold_recording_lock(server):
        server.execute("capture", 30)
        server.execute("profile_by_linking", 1)
        server.execute("gemms", 1)
        assert "recording lock" in run_blastrace("start", status=2).stderr
    record_interval(server, ("gemms", 2))
    server.finish()
    assert read_gemm_sizes() == [3, 4]
    warnings = [warning for warning in read_report()["warnings"] if "recording lock" in warning]
    assert len(warnings) == 2
    assert "captured into a CUDA graph" in warnings[0]
    assert "cudaProfilerStart was ignored" in warnings[1]
