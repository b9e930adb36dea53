"""Releasing CUPTI to other profilers, and timing with CUDA events instead."""

import pytest
from support.cli import (
    assert_trace_complete,
    read_calls,
    read_report,
    read_report_rows,
    run_blastrace,
)
from support.fake_gpu import make_environment, read_events, record_scenario

USE_EVENTS = ["--gpu-time=events"]
CUPTI_IN_USE_WARNING = (
    "GPU times are upper bounds from CUDA events, because another profiler has CUPTI."
)
with_each_linkage = pytest.mark.parametrize("uses_dlsym", [0, 1], ids=["linked", "dlsym"])


def read_gpu_methods():
    return [call["gpu_method"] for call in read_calls("cublasSgemm_v2")]


def assert_upper_bounds(count):
    calls = read_calls("cublasSgemm_v2")
    assert read_gpu_methods() == ["events"] * count
    # cuEventElapsedTime returns milliseconds as a float.
    assert all(call["gpu_ns"] >= 1000 * call["args"]["m"] * (1 - 1e-6) for call in calls)


@with_each_linkage
def test_earlier_profiler_keeps_cupti(uses_dlsym):
    assert (
        record_scenario("profiler_first", uses_dlsym, program="fake_profiled").stdout == "20000\n"
    )
    assert_upper_bounds(1)
    assert read_report()["warnings"] == [CUPTI_IN_USE_WARNING]


@with_each_linkage
def test_later_profiler_gets_cupti_and_only_its_own_records(uses_dlsym):
    assert (
        record_scenario("profiler_later", uses_dlsym, program="fake_profiled").stdout == "20000\n"
    )
    assert read_gpu_methods() == ["kernels", "events"]
    assert read_report()["warnings"] == [CUPTI_IN_USE_WARNING]


def test_every_output_marks_upper_bounds():
    record_scenario("profiler_later", 0, program="fake_profiled")
    assert read_report_rows()["cublasSgemm_v2"]["gpu_method"] == "mixed"
    assert ",mixed," in run_blastrace("report", "--format=csv").stdout
    table = run_blastrace("report").stdout.splitlines()
    marks = {line.split("m=")[1][:2]: "<=" in line for line in table if " m=" in line}
    assert marks == {"10": False, "20": True}
    assert all("<=" in line for line in table if line.endswith(("total", "cublasSgemm_v2")))
    lines = run_blastrace("log", "--where=@matmul").stdout.splitlines()
    assert ["gpu at most" in line for line in lines] == [False, True]


def test_kernels_method_does_not_fall_back_to_events():
    result = record_scenario(
        "profiler_later", 0, program="fake_profiled", options=["--gpu-time=kernels"]
    )
    assert result.stdout == "20000\n"
    assert read_gpu_methods() == ["kernels", None]
    assert "no GPU time, because another profiler has CUPTI" in result.stderr


def test_graph_replays_without_cupti_produce_warning():
    assert (
        "CUDA graph replays are neither"
        in record_scenario("after_capture", program="fake_profiled").stderr
    )
    assert "CUDA graph replays are neither" in record_scenario("graph", options=USE_EVENTS).stderr


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        (make_environment("no_cupti"), "CUPTI (libcupti) is not found"),
        (make_environment(FAKE_CUPTI_IS_TOO_OLD="1"), "CUPTI returned CUPTI_ERROR_INVALID_DEVICE"),
        (
            make_environment(FAKE_CUPTI_FAILS_ACTIVITY_ENABLE="1"),
            "CUPTI returned CUPTI_ERROR_INVALID_DEVICE",
        ),
        (make_environment(CUDA_INJECTION64_PATH="libtool.so"), "another profiler has CUPTI"),
        (make_environment(NV_NSIGHT_INJECTION_PORT_BASE="49152"), "another profiler has CUPTI"),
    ],
    ids=["missing", "subscribe fails", "enable fails", "under nsys", "under ncu"],
)
def test_unavailable_cupti_falls_back_to_events_with_reason(env, reason):
    assert reason in record_scenario("gemms", 5, 50000, env=env).stderr
    assert_upper_bounds(2)


def test_events_time_multiple_threads_and_devices():
    record_scenario("threads", options=USE_EVENTS)
    assert_upper_bounds(3000)
    assert {e["device"] for e in read_events("gpu_time")} == {"0", "1"}
    assert_trace_complete()


def test_event_start_time_follows_previous_call_on_stream():
    record_scenario("gemms", 1, 300000, 1000, options=USE_EVENTS)
    _, first, second = sorted(read_events("gpu_time"), key=lambda e: int(e["call_id"]))
    assert int(second["start_ns"]) - int(first["start_ns"]) > 299000000


def test_event_pool_is_bounded():
    record_scenario("backlog", 20000, options=USE_EVENTS)  # the fake aborts beyond 16,384 events
    assert read_report_rows()["cublasSgemm_v2"]["untimed"] == 20001


def test_events_of_destroyed_context_are_not_used():
    record_scenario("reset", options=USE_EVENTS)
    assert [c["gpu_method"] for c in read_calls("cusolverDnSpotrf")] == ["events"] * 3


@pytest.mark.parametrize("method", ["kernels", "events"])
def test_capture_is_not_invalidated_from_any_thread(method):
    assert record_scenario("capture", options=[f"--gpu-time={method}"]).stdout == "4 nodes, valid\n"
    assert [c["gpu_method"] for c in read_calls("cusolverDnSpotrf")] == [method] * 3 + [None]
