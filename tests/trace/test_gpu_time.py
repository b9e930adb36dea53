"""GPU time from CUPTI activity records. On the fake driver, a GEMM runs for m microseconds."""

import re

import pytest
from support import lttng_session
from support.cli import assert_trace_complete, read_calls, read_log, read_report
from support.fake_gpu import make_environment, read_events, record_scenario
from support.paths import make_client_argv
from support.process import run_process


def read_gpu_times(function="cublasSgemm_v2", *options):
    return [call["gpu_ns"] for call in read_calls(function, *options)]


def test_call_time_excludes_application_kernels():
    record_scenario("gemms", 1, 30, 0, 100000)
    assert read_gpu_times() == [1000, 30000, None, 100000000]
    assert {call["gpu_method"] for call in read_log()} == {"kernels", None}
    assert {(e["device"], e["stream"], e["kernels"]) for e in read_events("gpu_time")} == {
        ("0", "0x5", '"gemm"')
    }
    assert_trace_complete()


def test_start_time_uses_trace_clock():
    record_scenario("gemms", 1)
    output = run_process("babeltrace2", "--clock-cycles", "blastrace.data").stdout
    create_ns, _, _, event_ns = re.findall(r"^\[(\d+)\].*:(?:cublas[CS]|gpu_time)", output, re.M)
    assert int(create_ns) < int(read_events("gpu_time")[0]["start_ns"]) < int(event_ns)


def test_time_includes_memcpy_and_memset_and_counts_overlap_once():
    record_scenario("overlap")
    assert read_gpu_times() == [100 + 8000 + 4000 + 20] * 7
    first = read_events("gpu_time")[0]
    assert first["kernels"] == '"[fill];gemm;reduce;[copy]"'
    assert re.findall(r"= (\d+)", first["kernel_ns"]) == ["100", "8000", "8000", "20"]


def test_outer_call_includes_nested_calls_but_not_dev_info_kernel():
    record_scenario("infos", options=["--nested"])
    assert read_gpu_times("cusolverDnSpotrf")[:2] == [2 * 4000, 2 * 5000]
    assert set(read_gpu_times()) == {None}


def test_times_are_attributed_across_threads_streams_and_devices():
    record_scenario("threads")
    calls = read_calls("cublasSgemm_v2")
    assert len(calls) == 3000
    assert all(call["gpu_ns"] == 1000 * call["args"]["m"] for call in calls)
    streams_and_devices = {
        (int(e["stream"], 16), int(e["device"])) for e in read_events("gpu_time")
    }
    assert streams_and_devices == {(m, m % 2) for m in range(3, 9)}
    assert_trace_complete()


def test_cublasxt_call_includes_worker_thread_kernels():
    record_scenario("xt")
    assert [e["kernels"] for e in read_events("gpu_time")] == ['"left;right"'] * 2
    assert [re.findall(r"= (\d+)", e["kernel_ns"]) for e in read_events("gpu_time")] == [
        ["1000", "1000"],
        ["2000", "2000"],
    ]


def test_exit_wait_times_out_and_report_warns():
    record_scenario("gemms", 7, 1000000000)
    assert read_gpu_times() == [7000, None]
    assert read_report()["warnings"] == ["The GPU times leave out 1 call whose time is not known."]


@pytest.mark.parametrize("nesting", [[], ["child"]], ids=["top-level", "child"])
def test_graph_replays_are_attributed_across_graph_update(nesting):
    record_scenario("graph", *nesting)
    rows = read_report("--by=shape", "--where=@matmul")["rows"]
    actual = {int(row["shape"].split()[0][2:]): (row["replays"], row["gpu_ns"]) for row in rows}
    assert actual == {
        10: (2, 2 * 10000),
        20: (2, 2 * 30120),
        100: (3, 3 * 100000),
        200: (3, 3 * 300120),
    }
    assert [c["replay"] for c in read_calls("cublasSgemm_v2") if c["args"]["m"] == 100] == [
        None,
        1,
        2,
        3,
    ]
    assert_trace_complete()


def test_graph_replay_pending_at_exit_is_collected_or_reported():
    record_scenario("last_replay", 50000, 1)
    assert read_report()["rows"][0]["replays"] == 2
    assert_trace_complete()
    assert "CUDA graph replays are missing" in record_scenario("last_replay", 100000000, 1).stderr


def test_partial_graph_replay_is_dropped_with_warning():
    assert "CUDA graph replays are missing" in record_scenario("disabled_node").stderr
    rows = read_report("--by=shape", "--where=@matmul")["rows"]
    assert [(row["replays"], row["gpu_ns"]) for row in rows] == [(1, 30120), (2, 2 * 10000)]


def test_each_loop_iteration_is_a_graph_replay():
    record_scenario("last_replay", 10, 3)
    replays = [(c["args"]["m"], c["replay"], c["gpu_ns"]) for c in read_calls("cublasSgemm_v2")]
    assert sorted(replay for replay in replays if replay[1]) == [
        (m, number, ns) for m, ns in ((10, 10000), (20, 30120)) for number in (1, 2, 3)
    ]
    assert_trace_complete()


def test_graph_update_without_cupti_callback_produces_warning():
    result = record_scenario("graph", env=make_environment(FAKE_CUPTI_HAS_NO_UPDATE_CALLBACK="1"))
    assert "A CUDA graph was updated" in result.stderr


def test_timing_starts_without_traced_handle_creation():
    record_scenario("gemms", 3, options=["--only=@matmul"])
    assert read_gpu_times() == [3000]


def test_manual_lttng_session_gets_gpu_times():
    with lttng_session.start_daemon() as daemon, daemon.session("manual"):
        run_process(
            *make_client_argv("fake_work", "gemms", 3, 4),
            env=daemon.make_client_env(make_environment()),
        )
    assert read_gpu_times("cublasSgemm_v2", "manual") == [3000, 4000]


def test_gpu_time_off_disables_the_event():
    record_scenario("gemms", 3, options=["--gpu-time=off"])
    assert read_events("gpu_time") == []
    summary = read_report()
    assert (summary["gpu_method"], {row["gpu_ns"] for row in summary["rows"]}) == (None, {None})
