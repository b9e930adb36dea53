"""Tests info=, poison= and delay=, with the stand-in and with the fake driver."""

import pytest
from support.cli import read_calls, read_log, record_trace, run_blastrace
from support.expected.fault_effects import CASES
from support.fake_gpu import make_environment, record_scenario
from support.paths import make_client_argv

DATA_TYPES = {"32F": 0, "64F": 1, "16F": 2, "8I": 3, "C_32F": 4, "16BF": 14}


def inject_with_fake_driver(rule, *scenario, status=0):
    command = make_client_argv("fake_faults", *scenario)
    return run_blastrace("inject", rule, "--", *command, env=make_environment(), status=status)


@pytest.mark.parametrize(("scenario", "rule", "expected"), CASES)
def test_effect_changes_exactly_one_element(scenario, rule, expected):
    result = run_blastrace(
        "inject", rule, "--standin", "--", *make_client_argv("fault_effects", scenario), env={}
    )
    assert result.stdout == expected


@pytest.mark.parametrize(
    ("name", "nan", "inf"),
    [
        ("32F", "7fc00000 0", "7f800000 0"),
        ("C_32F", "7fc00000 0", "7f800000 0"),
        ("64F", "0 7ff80000", "0 7ff00000"),
        ("16F", "7e00 0", "7c00 0"),
        ("16BF", "7fc0 0", "7f80 0"),
    ],
)
def test_poison_uses_the_data_type_of_the_result(name, nan, inf):
    for poison, expected_words in (("nan", nan), ("inf", inf)):
        result = inject_with_fake_driver(f"@compute:poison={poison}", "typed", DATA_TYPES[name])
        assert result.stdout == f"0 0 {expected_words} 0 0\n"


def test_poison_never_fires_on_integer_results():
    result = inject_with_fake_driver("@compute:poison=nan", "typed", DATA_TYPES["8I"], status=125)
    assert result.stdout == "0 0 0 0 0 0\n"
    assert "never fired" in result.stderr


def test_poison_skips_host_memory_and_warns():
    result = inject_with_fake_driver("@compute:poison=nan", "on_host", status=125)
    assert result.stdout == "1\n"
    assert "could not write to the output of cublasScalEx" in result.stderr


def test_fault_during_capture_adds_a_node_after_the_call():
    result = inject_with_fake_driver("@solver:info=2:delay=1s", "captured")
    nodes = "allocate\ngemm\nallocate\ngemm\nblastrace_store\n"
    assert result.stdout == f"host function on stream 5\n{nodes}"


def test_trace_has_injected_dev_info_without_its_kernel_time():
    record_scenario("infos", options=["--inject=cusolverDnSpotrf(n=4):info=6"])
    call = read_calls("cusolverDnSpotrf")[0]
    assert (call["dev_info"], call["injected"], call["gpu_ns"]) == (6, True, 8000)
    assert call["status"] == "CUSOLVER_STATUS_SUCCESS"
    assert sum(call["injected"] for call in read_log()) == 1


def test_trace_has_poisoned_result():
    record_trace(
        make_client_argv("fault_effects", "scalar"),
        "--standin",
        "--inject=cublasSasum:poison=inf",
        env={},
    )
    call = read_calls("cublasSasum_v2")[0]
    assert (call["args"]["result_value"], call["injected"]) == ("inf", True)


def test_delay_blocks_the_call_with_standin():
    command = ["inject", "cublasSgemm:when=2:delay=0.3s", "--standin", "--"]
    output = run_blastrace(*command, *make_client_argv("fault_effects", "timed"), env={}).stdout
    assert int(output.split()[0]) >= 300
