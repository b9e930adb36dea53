"""record --check-numerics."""

import json
import re

import pytest
from support import lttng_session
from support.cli import read_calls, read_report, record_trace, run_blastrace
from support.expected.non_finite import CASES, LT_CASES, read_non_finite_findings
from support.fake_gpu import read_events, record_scenario
from support.paths import (
    BUILD_DIRECTORY,
    CLIENT_DIRECTORY,
    EXAMPLE,
    REAL_ENV,
    make_client_argv,
    make_library_env,
)
from support.process import run_process

CHECK_NUMERICS = "--check-numerics"
NO_FINDING_MESSAGE = "No checked call turned finite inputs into NaN or Inf."


def record_on_standin(scenario, *options):
    return record_trace(
        make_client_argv("overflows", *scenario.split()), CHECK_NUMERICS, "--standin", *options
    )


def record_on_fake_gpu(*scenario):
    return record_scenario(*scenario, options=[CHECK_NUMERICS], program="fake_overflows")


@pytest.mark.parametrize("scenario", CASES)
def test_first_non_finite_referenced_element_is_reported(scenario):
    record_on_standin(scenario)
    assert read_non_finite_findings() == [CASES[scenario]]


def record_lt_scenario(scenario):
    env = REAL_ENV | {"LD_PRELOAD": str(CLIENT_DIRECTORY / "liblt_without_gpu.so")}
    return record_trace(make_client_argv("overflows", scenario), CHECK_NUMERICS, env=env)


@pytest.mark.parametrize("scenario", LT_CASES)
def test_cublaslt_order_and_bias_are_supported(scenario):
    record_lt_scenario(scenario)
    assert read_non_finite_findings() == [LT_CASES[scenario]]


def test_planar_complex_matrix_is_skipped_with_warning():
    assert "does not support planar" in record_lt_scenario("lt_planar").stderr
    assert read_report()["non_finite"] == []


def test_record_and_report_name_first_call_and_count_later_calls():
    first, *_, last = record_on_standin("propagation").stderr.splitlines()
    assert "waits for the GPU" in first
    second_call = read_calls("cublasSgemm_v2")[1]
    assert last == (
        "blastrace: cublasSgemm_v2 turned finite inputs into Inf in C[1,0], at "
        f"{second_call['site']} (call_id={second_call['call_id']}). "
        "1 later call also created NaN or Inf."
    )
    assert last.removeprefix("blastrace: ") in run_blastrace("report").stdout.splitlines()
    assert "into Inf in C[1,0]" in run_blastrace("export", "--format=html", "-o", "-").stdout
    origins = [re.search(r'"(\w+)"', event["origin"])[1] for event in read_events("non_finite")]
    assert origins == ["call", "input", "call"]


def test_check_fails_only_for_origin_call():
    record_on_standin("propagation")
    [finding] = json.loads(run_blastrace("check", "--format=json", status=1).stdout)["findings"]
    assert (finding["id"], finding["severity"], finding["count"]) == ("made_non_finite", "error", 2)
    assert "C[1,0] is Inf" in finding["message"]
    record_on_standin("nan_input")
    assert json.loads(run_blastrace("check", "--format=json").stdout)["findings"] == []


def test_nan_input_has_origin_input():
    *_, finding_line, verdict = record_on_standin("nan_input").stderr.splitlines()
    assert "cublasSgemm_v2 produced NaN in C[0,1]" in finding_line
    assert "Its input C was already not finite" in finding_line
    assert verdict == f"blastrace: {NO_FINDING_MESSAGE}"


def test_finite_job_has_no_finding_and_unchanged_output():
    result = run_blastrace(CHECK_NUMERICS, "--standin", "--", EXAMPLE)
    assert NO_FINDING_MESSAGE in result.stderr
    assert result.stdout == run_blastrace("--standin", "--", EXAMPLE).stdout


def test_no_verdict_without_check_numerics():
    record_trace(make_client_argv("overflows", "propagation"), "--standin")
    assert read_non_finite_findings() == []
    # The table is followed by one line, which is about the stand-in.
    _, footer = run_blastrace("report").stdout.strip().split("\n\n")
    assert len(footer.splitlines()) == 1


def test_injected_nan_is_found_and_marked():
    result = record_trace(
        [EXAMPLE], CHECK_NUMERICS, "--standin", "--inject=cusolverDnDpotrs:poison=nan", status=None
    )
    verdict = "cusolverDnDpotrs turned finite inputs into NaN (injected) in B[0,0]"
    assert f"{verdict}, at fit (least_squares.c:" in result.stderr


def test_finding_includes_nvtx_range_and_rank():
    options = [CHECK_NUMERICS, "--standin", "--inject=cublasSscal(n=2):poison=inf"]
    result = record_trace(["env", "RANK=3", *make_client_argv("nvtx_ranges", "nested")], *options)
    assert ", in range layer, on rank 3 (call_id=" in result.stderr


def test_only_option_restricts_checked_calls():
    assert NO_FINDING_MESSAGE in record_on_standin("unreferenced_triangle", "--only=@solver").stderr


def test_environment_variable_enables_check_in_manual_session():
    standin = make_library_env(BUILD_DIRECTORY / "lib/blastrace/standin")
    with lttng_session.start_daemon() as daemon, daemon.session("blastrace.data"):
        env = daemon.make_client_env(standin, BLASTRACE_CHECK_NUMERICS="1")
        run_process(*make_client_argv("overflows", "negative_increment"), env=env)
    assert read_non_finite_findings() == [CASES["negative_increment"]]


@pytest.mark.parametrize(
    ("nan_index", "expected"), [(39 * 64 + 59, ["C[59,39]"]), (38 * 64 + 60, [])]
)
def test_large_result_is_scanned_by_kernel_excluded_from_gpu_time(nan_index, expected):
    assert record_on_fake_gpu("seeded_nan", 40, nan_index).stdout == "scan kernel on stream 5\n"
    assert [finding[2] for finding in read_non_finite_findings()] == expected
    assert [(call["kernels"], call["gpu_ns"]) for call in read_calls("cublasSgemm_v2")] == [
        ("gemm", 60_000)
    ]


def test_scan_kernel_does_not_read_beyond_allocation():
    result = record_on_fake_gpu("seeded_nan", 100, 0)
    assert result.stdout == ""
    assert "could not check C of cublasSgemm_v2" in result.stderr


def test_captured_call_is_skipped_with_warning():
    assert record_on_fake_gpu("captured").stdout == "allocate\ngemm\n"
    [warning] = read_report()["warnings"]
    assert "skipped the calls that were captured in CUDA graphs" in warning


E4M3, E5M2, INT8 = 28, 29, 3


@pytest.mark.parametrize(
    ("data_type", "bits", "expected"),
    [
        (E4M3, 0x7E7C, []),
        (E4M3, 0xFF00, [("NaN", "x[5]")]),
        (E5M2, 0xFC7B, [("Inf", "x[5]")]),
        (E5M2, 0x7D, [("NaN", "x[4]")]),
        (INT8, 0xFFFF, []),
    ],
)
def test_eight_bit_formats(data_type, bits, expected):
    record_on_fake_gpu("typed_vector", data_type, bits)
    assert [finding[1:3] for finding in read_non_finite_findings()] == expected


def test_possibly_unreferenced_nan_input_has_origin_unknown():
    stderr = record_on_fake_gpu("banded").stderr
    assert read_non_finite_findings() == [("unknown", "NaN", "y[1]", None)]
    assert "inputs were finite is unknown" in stderr.splitlines()[-1]
    assert NO_FINDING_MESSAGE not in stderr  # other tests assert that this constant is printed
