"""Tests the statuses that a program receives from injected faults."""

import pytest
from support.cli import parse_statuses, read_calls, read_log, record_trace, run_blastrace
from support.expected import jcuda_calls
from support.paths import BLASTRACE, MOCK_ENV, PRELOAD, find_line_number, make_client_argv
from support.process import run_process


def run_inject(rules, command, **options):
    return run_blastrace("inject", *rules, "--", *command, **options)


def get_failed_calls(*rules, count=25):
    output = run_inject(rules, make_client_argv("calls", "gemms", count)).stdout.split()
    return {number: int(status) for number, status in enumerate(output, 1) if status != "0"}


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("3", [3]),
        ("23+", [23, 24, 25]),
        ("3..5", [3, 4, 5]),
        ("3+10", [3, 13, 23]),
        ("2..6+2", [2, 4, 6]),
    ],
)
def test_when_selects_call_numbers(when, expected):
    assert get_failed_calls(f"cublasSgemm:when={when}:error=ALLOC_FAILED") == dict.fromkeys(
        expected, 3
    )


def test_rule_without_keys_fails_every_call_with_default_status():
    assert get_failed_calls("cublasSgemm", count=2) == {1: 13, 2: 13}


def test_rules_count_independently_and_first_takes_precedence():
    rules = ("cublasSgemm:when=1..2:error=ALLOC_FAILED", "@matmul:when=2..3:error=NOT_SUPPORTED")
    assert get_failed_calls(*rules) == get_failed_calls(";".join(rules)) == {1: 3, 2: 3, 3: 15}


def test_status_name_resolves_per_library():
    result = run_inject(["@compute:error=INVALID_VALUE"], make_client_argv("calls", "nested"))
    assert result.stdout == "cusolverDnSpotrf 3\ngemm 7\n"


def test_nested_calls_are_neither_counted_nor_failed():
    result = run_inject(["cublasSgemm:when=1"], make_client_argv("calls", "nested"))
    assert result.stdout == "cusolverDnSpotrf 0\ngemm 13\n"


def test_each_process_counts_from_one():
    script = '"$0" gemms 2 && "$0" gemms 2'
    result = run_inject(["cublasSgemm:when=2"], ["sh", "-c", script, *make_client_argv("calls")])
    assert result.stdout.split() == ["0", "13", "0", "13"]
    assert "fired 2 times" in result.stderr


def test_inject_reports_rule_status_and_site():
    result = run_inject(["cublasSaxpy"], make_client_argv("calls", "mixed"))
    line = find_line_number("tests/clients/basic/calls.c", "cublasSaxpy_64")
    assert result.stderr.startswith(
        "blastrace: rule 'cublasSaxpy' fired once: cublasSaxpy_v2_64 = "
        f"CUBLAS_STATUS_EXECUTION_FAILED at mixed (calls.c:{line}), pid "
    )


@pytest.mark.parametrize("command", [["inject"], ["record", "--inject"]])
def test_unfired_rule_exits_125_only_if_command_succeeded(command):
    result = run_blastrace(
        *command, "cublasSgemm:when=3", "--", *make_client_argv("calls", "gemms", 2), status=125
    )
    assert "rule 'cublasSgemm:when=3' never fired" in result.stderr
    run_blastrace(*command, "cublasSgemm", "--", "sh", "-c", "exit 9", status=9)


def test_inject_does_not_load_lttng():
    script = '"$0" gemms 1; LD_DEBUG=files "$0" gemms 1'
    environment = MOCK_ENV | {"PATH": "/nonexistent"}
    result = run_process(
        BLASTRACE,
        "inject",
        "cublasSgemm",
        "--",
        "/bin/sh",
        "-c",
        script,
        *make_client_argv("calls"),
        env=environment,
    )
    assert result.stdout == "13\n13\n"
    assert "libcublas" in result.stderr
    assert "liblttng" not in result.stderr


def test_environment_variable_injects_without_the_command():
    environment = MOCK_ENV | {"LD_PRELOAD": str(PRELOAD), "LTTNG_HOME": "/nonexistent"}
    environment["BLASTRACE_INJECT"] = " cublasSgemm : when = 2 ;\r\n"
    assert (
        run_process(*make_client_argv("calls", "gemms", 3), env=environment).stdout == "0\n13\n0\n"
    )


def test_trace_marks_injected_calls():
    record_trace(
        make_client_argv("calls", "gemms", 2), "--inject", "cublasSgemm:when=2:error=ALLOC_FAILED"
    )
    assert [
        (c["status"], c["injected"], c["host_ns"] is None) for c in read_calls("cublasSgemm_v2")
    ] == [
        ("CUBLAS_STATUS_SUCCESS", False, False),
        ("CUBLAS_STATUS_ALLOC_FAILED", True, True),
    ]


@pytest.mark.parametrize(("name", "function"), jcuda_calls.CLIENT_FUNCTION_PAIRS)
def test_every_jcuda_call_accepts_a_fault(name, function):
    output = parse_statuses(
        run_inject([f"{function}:error=ARCH_MISMATCH"], make_client_argv(name, "jcuda")).stdout
    )
    status = 4 if name == "solver" else 8
    failed_functions = {called for called, result in output if result == status}
    assert failed_functions == {
        function,
        *(jcuda_calls.COMPLEX_FUNCTIONS if function == "cublasGetError" else []),
    }


def test_real_legacy_error_is_preserved_with_any_selector():
    command = make_client_argv("legacy", "error_value", 1)
    assert run_process(*command).stdout == jcuda_calls.ERROR_VALUE_OUTPUT
    assert record_trace(command, "--only=cublasSgemm").stdout == jcuda_calls.ERROR_VALUE_OUTPUT
    assert record_trace(command).stdout == jcuda_calls.ERROR_VALUE_OUTPUT
    assert [c["status"] for c in read_calls("cublasSgemm")] == ["CUBLAS_STATUS_INVALID_VALUE"] * 4
    assert [c["status"] for c in read_calls("cublasSscal")] == ["CUBLAS_STATUS_SUCCESS"]


def test_injected_legacy_error_behaves_like_a_real_one():
    rule = "cublasSgemm:error=INVALID_VALUE"
    command = make_client_argv("legacy", "error_value", 2)
    assert run_inject([rule], command).stdout == jcuda_calls.ERROR_VALUE_OUTPUT
    assert record_trace(command, "--inject", rule).stdout == jcuda_calls.ERROR_VALUE_OUTPUT
    assert [call["function"] for call in read_log() if call["injected"]] == ["cublasSgemm"] * 4


def test_injected_legacy_error_overwrites_unread_real_error():
    result = run_inject(
        ["cublasSscal:error=ALLOC_FAILED"], make_client_argv("legacy", "error_value", 1)
    )
    assert "after a later BLAS call 3\n" in result.stdout
