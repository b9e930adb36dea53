"""Tests which calls a rule fires on: conditions, prob=, rank=, site= and sticky=."""

import re

import pytest
from support.cli import (
    parse_statuses,
    read_calls,
    read_log,
    read_report,
    read_report_rows,
    record_trace,
    run_blastrace,
)
from support.paths import MOCK_ENV, PRELOAD, REAL_ENV, find_line_number, make_client_argv
from support.process import run_process

CALLS_SOURCE = "tests/clients/basic/calls.c"


def record_injected_calls(rule, *scenario):
    record_trace(make_client_argv("calls", *scenario), f"--inject={rule}")
    return [call for call in read_log() if call["injected"]]


def get_failed_call_numbers(rule, count=400, env=MOCK_ENV, status=0):
    output = run_blastrace(
        "inject", rule, "--", *make_client_argv("calls", "gemms", count), env=env, status=status
    )
    return [number for number, value in enumerate(output.stdout.split(), 1) if value != "0"]


def test_when_counts_only_calls_that_match_the_conditions():
    (call,) = record_injected_calls("@matmul(m<=64,transb=T):when=3", "mixed")
    assert call["call_id"] == read_calls("cublasSgemm_v2")[2]["call_id"]
    assert [c["args"]["m"] for c in record_injected_calls("@matmul,!*(m=64)", "mixed")] == [128]


def test_only_accepts_conditions_and_counts_excluded_calls():
    record_trace(make_client_argv("calls", "mixed"), "--only=cublasSgemm(m>64)")
    assert [call["args"]["m"] for call in read_log()] == [128]
    assert read_report()["excluded"]["cublasSgemm_v2"] == 4
    assert read_report_rows()["cublasSgemm_v2"]["calls"] == 1


def test_condition_matches_descriptor_fields():
    env = REAL_ENV | {"CUDA_VISIBLE_DEVICES": ""}
    command = make_client_argv("no_gpu", "lt_descriptors")
    record_trace(command, "--inject=cublasLtMatmul:error=ALLOC_FAILED", env=env)
    arguments = read_calls("cublasLtMatmul")[0]["args"]
    rule = f"@matmul(m={arguments['m']},k={arguments['k']},epilogue={arguments['epilogue']})"
    assert "fired once" in run_blastrace("inject", rule, "--", *command, env=env).stderr


def test_prob_is_deterministic_per_seed_and_near_the_probability():
    seed_7_calls = get_failed_call_numbers("cublasSgemm:prob=0.25:seed=7")
    assert seed_7_calls == get_failed_call_numbers("cublasSgemm:prob=25%:seed=7")
    assert seed_7_calls != get_failed_call_numbers("cublasSgemm:prob=0.25:seed=8")
    assert 60 < len(seed_7_calls) < 140
    assert get_failed_call_numbers("cublasSgemm:prob=0.25:seed=7:when=200+") == [
        number for number in seed_7_calls if number >= 200
    ]


def test_rule_for_another_rank_need_not_fire():
    rule = "cublasSgemm:when=2:rank=3"
    assert get_failed_call_numbers(rule, 4, MOCK_ENV | {"RANK": "3"}) == [2]
    assert get_failed_call_numbers(rule, 4, MOCK_ENV | {"OMPI_COMM_WORLD_RANK": "1"}) == []
    assert get_failed_call_numbers(rule, 1, MOCK_ENV | {"RANK": "3"}, status=125) == []
    assert get_failed_call_numbers(rule, 4, status=125) == []


def test_rank_rule_around_a_launcher_fails_only_that_rank():
    script = 'for rank in 0 1 2; do RANK=$rank "$0" gemms 1; done'
    result = run_blastrace(
        "inject", "cublasSgemm:rank=1", "--", "sh", "-c", script, *make_client_argv("calls")
    )
    assert result.stdout.split() == ["0", "13", "0"]


@pytest.mark.parametrize(
    ("site", "count"),
    [
        ('"calls.c:{direct}"', 1),
        ('" basic/calls.c:{direct} "', 1),
        ('"mixed (calls.c:{direct})"', 1),
        ("gemm", 4),
        ("gemm.h", 4),
        ('"gemm < calls.c:{caller}"', 1),
        ("calls", 5),
    ],
)
def test_site_accepts_line_function_file_and_module(site, count):
    lines = {
        "direct": find_line_number(CALLS_SOURCE, "64, 1, 1, &one"),
        "caller": find_line_number(CALLS_SOURCE, "128, 16"),
    }
    # With env(1) as a launcher, the command cannot inspect the executable in advance.
    rule = f"cublasSgemm:site={site.format(**lines)}"
    record_trace(["env", *make_client_argv("calls", "mixed")], f"--inject={rule}")
    assert sum(call["injected"] for call in read_log()) == count


def test_unmatched_site_exits_125():
    rule = 'cublasSgemm:site="calls.c:1"'
    result = run_blastrace("inject", rule, "--", *make_client_argv("calls", "mixed"), status=125)
    assert "no call matched it" in result.stderr


def test_preload_alone_accepts_only_module_sites():
    disassembly = run_process(
        "objdump", "--disassemble", "--no-show-raw-insn", *make_client_argv("calls")
    ).stdout
    offset = re.search(r"<gemm\b[^>]*>:\n(?:.+\n)*?.*call.*cublasSgemm.*\n\s*(\w+):", disassembly)[
        1
    ]
    env = MOCK_ENV | {"LD_PRELOAD": str(PRELOAD), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    for site, status, expected_output in (
        (f"calls+0x{offset}", 0, "13\n"),
        ("calls+0x1", 0, "0\n"),
        ("gemm", 125, ""),
    ):
        rule = {"BLASTRACE_INJECT": f"cublasSgemm:site={site}"}
        command = make_client_argv("calls", "gemms", 1)
        assert run_process(*command, env=env | rule, status=status).stdout == expected_output


def test_sticky_fault_fails_every_later_gpu_call():
    failed = record_injected_calls("cublasSgemm:when=4:error=INTERNAL_ERROR:sticky=1", "mixed")
    assert [(call["function"], call["status"]) for call in failed] == [
        ("cublasSgemm_v2", "CUBLAS_STATUS_INTERNAL_ERROR"),
        ("cublasSgemm_v2", "CUBLAS_STATUS_INTERNAL_ERROR"),
        ("cublasSaxpy_v2_64", "CUBLAS_STATUS_EXECUTION_FAILED"),
    ]


def test_sticky_fault_fails_handle_creation():
    command = make_client_argv("calls", "nested")
    result = run_blastrace("inject", "@solver:sticky=1", "--", *command, status=3)
    assert parse_statuses(result.stdout) == [("cusolverDnSpotrf", 7)]
    assert "requirement failed: cublasCreate" in result.stderr
