"""devInfo, from NVIDIA's libraries on a GPU."""

import pytest
from support.cli import assert_trace_complete, read_log, record_trace
from support.paths import REAL_ENV, has_gpu, make_client_argv
from support.process import run_process

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")


def read_solver_calls():
    return read_log("--where=@solver")


@pytest.mark.parametrize("method", ["kernels", "events", "off"])
def test_dev_info_matches_program_across_device_resets(method):
    output = record_trace(
        make_client_argv("gpu_solver", "across_resets"), f"--gpu-time={method}", env=REAL_ENV
    ).stdout
    assert (
        [call["dev_info"] for call in read_solver_calls()]
        == [int(n) for n in output.split()]
        == [0, 1, 2]
    )
    assert {call["gpu_method"] for call in read_solver_calls()} == {
        None if method == "off" else method
    }
    assert_trace_complete()


def test_batch_reports_first_failed_matrix():
    assert record_trace(make_client_argv("gpu_solver", "batch"), env=REAL_ENV).stdout.split() == [
        "0",
        "5",
    ]
    assert [(c["dev_info"], c["dev_info_index"]) for c in read_solver_calls()] == [
        (0, None),
        (5, 2500),
    ]


def test_dev_info_adds_no_node_to_captured_graph():
    command = make_client_argv("gpu_solver", "captured")
    assert record_trace(command, env=REAL_ENV).stdout == run_process(*command, env=REAL_ENV).stdout
    assert [call["dev_info"] for call in read_solver_calls()] == [None]


def test_successful_routines_have_zero_dev_info():
    record_trace(make_client_argv("solver", "jcuda"), env=REAL_ENV)
    infos = {call["function"]: call["dev_info"] for call in read_solver_calls()}
    assert {name for name, info in infos.items() if info != 0} == {
        f"cusolverDn{precision}laswp" for precision in "SDCZ"
    }
