"""CUDA graph replays, on a GPU."""

import pytest
from support.cli import assert_trace_complete, read_calls, read_report, record_trace
from support.paths import BUILD_CONFIG, REAL_ENV, has_gpu, make_client_argv
from support.process import run_process

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")
while_recording_and_paused = pytest.mark.parametrize(
    "options", [[], ["--capture-range=cuda"]], ids=["recording", "paused"]
)


def record_scenario(*scenario, options=()):
    return record_trace(make_client_argv("gpu_graphs", *scenario), *options, env=REAL_ENV).stdout


@pytest.mark.parametrize("options", [[], ["--only=@matmul"]], ids=["from the start", "in capture"])
@pytest.mark.parametrize("mode", [0, 1, 2], ids=["global", "thread-local", "relaxed"])
def test_graph_replays_are_attributed_to_captured_call(mode, options):
    assert (
        record_scenario("graph", mode, options=options)
        == run_process(*make_client_argv("gpu_graphs", "graph", mode), env=REAL_ENV).stdout
    )
    large, small = read_report("--by=shape", "--where=@matmul")["rows"]
    assert [(row["calls"], row["replays"]) for row in (large, small)] == [(1, 5), (1, 5)]
    assert large["shape"].startswith("m=2048")
    assert 4 < large["gpu_ns"] / small["gpu_ns"] < 10
    assert_trace_complete()


@pytest.mark.parametrize("scenario", ["updated_graph", "child_graph"])
def test_graph_replays_after_update_are_attributed_to_new_calls(scenario):
    record_scenario(scenario)
    calls = [call for call in read_calls("cublasSgemm_v2") if call["replay"]]
    assert sorted(call["args"]["m"] for call in calls) == [1024] * 2 + [2048] * 5 + [4096] * 3
    same_shape = [call["gpu_ns"] for call in calls if call["args"]["m"] == 2048]
    assert max(same_shape) < 1.5 * min(same_shape)
    assert_trace_complete()


def test_each_use_of_capture_in_nested_graphs_is_a_replay():
    record_scenario("nested_graph")
    rows = read_report("--by=shape", "--where=@matmul")["rows"]
    assert [row["replays"] for row in rows] == [2 * 2, 2 * 2]
    assert_trace_complete()


@while_recording_and_paused
def test_nodes_without_activity_records_do_not_block_replays(options):
    record_scenario("multi_routine_graph", options=["--no-dev-info", *options])
    replayed = {row["function"]: row["replays"] for row in read_report("--where=@compute")["rows"]}
    blas = [f"cublasS{name}_v2" for name in ("gemm", "trsm", "nrm2", "asum")]
    solvers = [f"cusolverDnS{name}" for name in ("potrf", "getrf", "geqrf")]
    assert replayed == dict.fromkeys(blas + solvers, 5)
    assert_trace_complete()


@while_recording_and_paused
@pytest.mark.skipif(BUILD_CONFIG["cuda_major"] < 13, reason="needs CUDA 13")
def test_conditional_body_and_moved_child_graph_have_replays(options):
    record_scenario("conditional_graph", options=options)
    rows = read_report("--by=shape", "--where=@matmul")["rows"]
    assert [row["replays"] for row in rows] == [3] * 4
    assert_trace_complete()


@pytest.mark.parametrize("mode", [0, 1, 2], ids=["global", "thread-local", "relaxed"])
def test_cuda_events_add_no_node_to_capture(mode):
    untraced = run_process(*make_client_argv("gpu_graphs", "graph", mode), env=REAL_ENV).stdout
    assert record_scenario("graph", mode, options=["--gpu-time=events"]) == untraced
