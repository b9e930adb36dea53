"""JCuda's calls, against NVIDIA's libraries on a GPU."""

import re

import pytest
from support import lttng_session
from support.cli import (
    assert_trace_complete,
    parse_statuses,
    read_calls,
    read_log,
    record_trace,
    run_blastrace,
)
from support.expected import jcuda_calls
from support.paths import REAL_ENV, has_gpu, make_client_argv
from support.process import run_process

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")


@pytest.mark.parametrize("name", jcuda_calls.FUNCTIONS_BY_CLIENT)
def test_results_are_unchanged_and_every_call_is_traced(name):
    untraced = run_process(*make_client_argv(name, "jcuda"), env=REAL_ENV).stdout
    assert set(parse_statuses(untraced)) == {
        (function, 0) for function in jcuda_calls.FUNCTIONS_BY_CLIENT[name]
    }
    assert record_trace(make_client_argv(name, "jcuda"), env=REAL_ENV).stdout == untraced
    assert {call["function"] for call in read_log()} == set(jcuda_calls.FUNCTIONS_BY_CLIENT[name])
    assert [c["function"] for c in read_log("--where=@compute,@transfer") if not c["gpu_ns"]] == []
    assert_trace_complete()


def test_complex_return_values_are_recorded():
    output = record_trace(make_client_argv("legacy", "jcuda"), env=REAL_ENV).stdout
    dots = [float.fromhex(word) for word in output.split("dots ")[1].split()[:4]]
    traced = [read_calls(name)[0]["args"] for name in ("cublasCdotc", "cublasCdotu")]
    assert [a[n] for a in traced for n in ("return_value", "return_value_imag")] == pytest.approx(
        dots
    )
    assert all(dots)


@pytest.mark.parametrize(
    ("name", "functions", "status"),
    [
        ("legacy", jcuda_calls.COMPLEX_FUNCTIONS + jcuda_calls.TRANSFER_FUNCTIONS, 8),
        ("solver", jcuda_calls.SOLVER_FUNCTIONS, 4),
    ],
)
def test_error_can_be_injected_into_every_call(name, functions, status):
    rules = [f"{function}:error=ARCH_MISMATCH" for function in functions]
    output = run_blastrace(
        "inject", *rules, "--", *make_client_argv(name, "jcuda"), env=REAL_ENV
    ).stdout
    assert {pair for pair in parse_statuses(output) if pair[1]} == {(f, status) for f in functions}


def test_real_and_injected_failures_set_same_error_value():
    failing, valid = (
        make_client_argv("legacy", "error_value", 1),
        make_client_argv("legacy", "error_value", 2),
    )
    rule = "cublasSgemm:error=INVALID_VALUE"
    untraced = run_process(*failing, env=REAL_ENV).stdout
    assert re.sub(r" \*\* On entry to .*\n", "", untraced) == jcuda_calls.ERROR_VALUE_OUTPUT
    assert record_trace(failing, env=REAL_ENV).stdout == untraced
    assert (
        run_blastrace("inject", rule, "--", *valid, env=REAL_ENV).stdout
        == jcuda_calls.ERROR_VALUE_OUTPUT
    )


def test_manual_lttng_session_gets_calls_and_gpu_time():
    with lttng_session.start_daemon() as daemon, daemon.session("manual"):
        run_process(*make_client_argv("gpu_blas", "threads"), env=daemon.make_client_env(REAL_ENV))
    output = run_process("babeltrace2", "manual").stdout.splitlines()
    small = [line for line in output if "cublas:cublasSgemm_v2:" in line and " m = 64, " in line]
    assert len(small) == 200
    assert 'status = ( "CUBLAS_STATUS_SUCCESS"' in small[0]
    assert all(call["gpu_ns"] for call in read_calls("cublasSgemm_v2", "manual"))
