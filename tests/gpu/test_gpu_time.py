"""GPU time, on a GPU."""

import statistics
from pathlib import Path

import pytest
from support.cli import (
    assert_trace_complete,
    read_babeltrace_events,
    read_calls,
    read_log,
    read_report,
    record_trace,
)
from support.paths import BUILD_CONFIG, REAL_ENV, has_gpu, make_client_argv, make_library_env
from support.process import run_process

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")


def record_scenario(*scenario, options=()):
    return record_trace(make_client_argv("gpu_blas", *scenario), *options, env=REAL_ENV).stdout


def test_long_kernel_matches_cuda_events_without_synchronizing():
    expected_ns = int(record_scenario("one_large_gemm"))
    call = read_calls("cublasSgemm_v2")[1]
    assert call["gpu_ns"] == pytest.approx(expected_ns, rel=0.02)
    assert call["host_ns"] < call["gpu_ns"] / 10
    times = [fields for name, fields in read_babeltrace_events() if name == "blastrace:gpu_time"]
    assert "gemm" in times[-1]["kernels"]
    assert_trace_complete()


def test_pending_work_is_collected_at_exit():
    record_scenario("exits_while_busy")
    assert [bool(call["gpu_ns"]) for call in read_calls("cublasSgemm_v2")] == [True] * 10


def test_times_are_attributed_across_threads_and_streams():
    record_scenario("threads")
    rows = read_report("--by=shape", "--where=@matmul")["rows"]
    assert [(row["calls"], row["gpu_runs"]) for row in rows] == [(200, 200)] * 6
    assert rows[0]["shape"].startswith("m=1024")
    assert_trace_complete()


def test_device_and_unused_scalars_are_not_read():
    record_scenario("device_scalars")
    values = [
        v for call in read_log("--where=@compute") for n, v in call["args"].items() if "_value" in n
    ]
    assert values == [None] * 4


def test_gpu_time_off_records_no_time():
    record_scenario("one_large_gemm", options=["--gpu-time=off"])
    assert {call["gpu_ns"] for call in read_log()} == {None}


def test_cublasxt_call_includes_worker_thread_kernels():
    record_scenario("xt")
    call = read_calls("cublasXtSgemm")[1]
    assert 1e6 < call["gpu_ns"] < call["host_ns"]
    kernels = [
        fields["kernels"]
        for name, fields in read_babeltrace_events()
        if name == "blastrace:gpu_time"
    ]
    assert "gemm" in kernels[-1]
    assert "[copy]" in kernels[-1]
    assert_trace_complete()


def test_times_match_independent_cupti_profiler():
    repeat_count = 9
    directories = [Path(library).parent for library in BUILD_CONFIG["libraries"]]
    env = make_library_env(
        *directories, *(Path(p).parent / "lib64" for p in BUILD_CONFIG["includes"].split(";"))
    )
    reference_times = run_process(
        *make_client_argv("gpu_profiled", "self_profiled"), env=env
    ).stdout.split()
    record_trace(make_client_argv("gpu_profiled", "unprofiled"), env=env)
    calls = read_log("--where=@compute")
    assert len(calls) == len(reference_times)
    actual, expected = {}, {}
    for index in range(0, len(calls), repeat_count):
        name = f"{calls[index]['function']} n={calls[index]['args']['n']}"
        actual[name] = statistics.median(
            call["gpu_ns"] for call in calls[index : index + repeat_count]
        )
        expected[name] = statistics.median(map(int, reference_times[index : index + repeat_count]))
        print(f"| {name} | {expected[name]:,} | {actual[name]:,} |")
    assert actual == pytest.approx(expected, rel=0.02, abs=200)


def test_cuda_events_give_upper_bounds():
    record_scenario("threads")
    exact = {
        row["shape"]: row["gpu_ns"] for row in read_report("--by=shape", "--where=@matmul")["rows"]
    }
    record_scenario("threads", options=["--gpu-time=events"])
    rows = read_report("--by=shape", "--where=@matmul")["rows"]
    assert [(row["gpu_method"], row["gpu_runs"]) for row in rows] == [("events", 200)] * 6
    assert sum(row["gpu_ns"] for row in rows) > sum(exact.values())
    assert_trace_complete()


def test_cuda_events_collect_pending_work_at_exit():
    record_scenario("exits_while_busy", options=["--gpu-time=events"])
    assert [bool(call["gpu_ns"]) for call in read_calls("cublasSgemm_v2")] == [True] * 10
