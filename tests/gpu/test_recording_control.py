"""Pause and resume, capture ranges and the flight recorder, in framework jobs on a GPU."""

import re
from collections import Counter

import pytest
from support.cli import assert_trace_complete, read_log, read_report, record_trace, run_blastrace
from support.gpu_jobs import make_job_argv, require_module
from support.paths import (
    BLASTRACE,
    CLIENT_DIRECTORY,
    DEFAULT_TRACE,
    REAL_ENV,
    has_gpu,
    make_client_argv,
)
from support.process import start_process, wait_for_process

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")
# As m, n and k. To cuBLAS, PyTorch's matrices are transposed.
REPLAYED, EAGER = (768, 96, 1024), (768, 32, 1024)


def start_server(*options, job="torch_server.py"):
    command = make_job_argv(job)
    process = start_process(BLASTRACE, "record", *options, "--", *command, env={})
    assert process.stdout.readline() == "ready\n", process.stderr.read()
    return process


def send_commands(process, *lines):
    for line in lines:
        print(line, file=process.stdin, flush=True)
        assert process.stdout.readline() == "done\n", process.stderr.read()


def count_timed_shapes(directory=DEFAULT_TRACE):
    print(run_blastrace("report", "--by=shape", directory).stdout)
    calls = read_log(directory, "--where=@matmul")
    assert all(call["gpu_ns"] and 1000 < call["gpu_ns"] < 100_000_000 for call in calls)
    return Counter(tuple(call["args"][size] for size in "mnk") for call in calls)


@require_module("torch")
def test_graph_captured_while_paused_is_timed_after_resume():
    process = start_server("--paused")
    send_commands(process, "capture 1", "replay 30")
    run_blastrace("start")
    send_commands(process, "replay 20")
    run_blastrace("stop")
    send_commands(process, "replay 30", "eager 30", "check 1")
    assert count_timed_shapes() == {REPLAYED: 20}
    assert_trace_complete()
    run_blastrace("start")
    send_commands(process, "replay 5", "eager 3", "check 1")
    print(wait_for_process(process).stderr)
    assert count_timed_shapes() == {REPLAYED: 25, EAGER: 3}
    assert_trace_complete()


@require_module("torch")
def test_capture_range_follows_pytorch_profiler_start_and_stop():
    """CUPTI's activity records are enabled and disabled again before the capture."""
    process = start_server("--capture-range=cuda")
    send_commands(process, "eager 9", "start 1", "eager 3", "stop 1", "capture 1", "replay 9")
    send_commands(process, "start 1", "replay 4", "stop 1", "replay 9", "eager 9", "check 1")
    print(wait_for_process(process).stderr)
    assert count_timed_shapes() == {REPLAYED: 4, EAGER: 3}
    assert_trace_complete()


@require_module("torch")
def test_pause_and_resume_during_captures_and_graph_replays():
    process = start_server("--paused")
    send_commands(process, "recapture 1")
    for _ in range(10):
        print("recapture 40", file=process.stdin, flush=True)
        run_blastrace("start")
        run_blastrace("stop")
        assert process.stdout.readline() == "done\n", process.stderr.read()
    print(wait_for_process(process).stderr)
    (row,) = read_report("--by=shape", "--where=@matmul")["rows"]
    print(row)
    assert row["replays"] > 0
    assert_trace_complete()


@require_module("jax")
def test_xla_graphs_are_timed_after_resume():
    process = start_server("--paused", job="jax_server.py")
    send_commands(process, "20")
    run_blastrace("start")
    send_commands(process, "10")
    run_blastrace("stop")
    send_commands(process, "20")
    print(wait_for_process(process).stderr)
    assert count_timed_shapes() == {(512, 96, 512): 4 * 10}
    assert any(call["replay"] for call in read_log())
    assert_trace_complete()


@pytest.mark.skipif(not (CLIENT_DIRECTORY / "static_range").exists(), reason="no static runtime")
@pytest.mark.parametrize(("scenario", "size"), [("eager", 4096), ("replayed", 512)])
def test_capture_range_follows_statically_linked_runtime(scenario, size):
    print(
        record_trace(
            make_client_argv("static_range", scenario), "--capture-range=cuda", env=REAL_ENV
        ).stderr
    )
    assert count_timed_shapes() == {(size, size, size): 1}


@require_module("torch")
def test_failure_report_names_kernel_that_caused_sticky_error():
    process = start_server("--keep-last=16M")
    send_commands(process, "capture 1", "replay 6")
    run_blastrace("snapshot")
    stderr = wait_for_process(process, status=None, text="fault 1\n").stderr
    print(stderr)
    assert "sticky error CUDA_ERROR_ASSERT" in stderr
    assert re.search(r"^blastrace:     .*(index|gather)", stderr, re.MULTILINE | re.IGNORECASE)
    assert read_log(f"{DEFAULT_TRACE}/snapshots/failure-1")[-1]["status"] != "CUBLAS_STATUS_SUCCESS"
    replays = read_log(f"{DEFAULT_TRACE}/snapshots/1", "--where=@matmul(n=96,gpu_ns>0)")
    assert len(replays) == 6 + 1  # plus the warm-up call
