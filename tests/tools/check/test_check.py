"""Tests how `check` explains failed calls, and its output."""

import json
import re

import pytest
from support.cli import read_findings, record_trace, run_blastrace
from support.findings import read_finding_summaries, read_single_finding
from support.paths import EXAMPLE, REAL_ENV, has_gpu, make_client_argv
from support.trace_builder import TraceBuilder

# From cublas_api.h and cusolver_common.h.
NOT_INITIALIZED, ALLOC_FAILED, INVALID_VALUE, EXECUTION_FAILED, NOT_SUPPORTED = 1, 3, 7, 13, 15
SOLVER_INVALID_VALUE = 3
MIB = 1 << 20
GIB = 1 << 30


def test_valid_program_has_no_findings():
    record_trace([EXAMPLE], "--standin")
    assert read_findings() == []
    assert run_blastrace("check").stdout.startswith("0 errors and 0 warnings in ")


@pytest.mark.parametrize(
    ("arguments", "expected_cause"),
    [
        ({"m": 64, "lda": 63}, "lda 63 is less than m 64, the row count of A"),
        ({"transa": 1, "k": 64, "lda": 63, "m": 8}, "lda 63 is less than k 64, the row count of A"),
        ({"transb": 1}, "ldb 50 is less than n 200, the row count of B"),
        ({"ldb": 49, "ldc": 1}, "ldb 49 is less than k 50, the row count of B"),
        ({"ldc": 99}, "ldc 99 is less than m 100, the row count of C"),
        ({"m": 0}, "lda 0 is less than 1, the minimum even for an empty matrix"),
        ({"n": -1}, "n must not be negative, but is -1"),
        ({"transb": 9}, "transb 9 is not a value of cublasOperation_t"),
        ({"alpha": 0}, "alpha must not be NULL"),
    ],
)
def test_invalid_gemm_argument_is_reported_with_its_value(arguments, expected_cause):
    with TraceBuilder() as trace:
        trace.add_gemm(status=INVALID_VALUE, **arguments)
    assert read_finding_summaries() == [("invalid_argument", "error", 1)]
    assert read_single_finding()["message"] == f"The call returned INVALID_VALUE: {expected_cause}."


VALID_LT_MATMUL = {"transa": 0, "transb": 0, "Arows": 4, "Acols": 6, "lda": 4, "Aorder": 0, "A": 16}
VALID_LT_MATMUL |= {"Brows": 6, "Bcols": 5, "ldb": 6, "Crows": 4, "Ccols": 5, "ldc": 4}
VALID_GBMV = {"m": 9, "n": 9, "kl": 2, "ku": 3, "A": 16, "lda": 6, "incx": 1}


@pytest.mark.parametrize(
    ("function", "status", "arguments", "expected_cause"),
    [
        ("cublasSgbmv_v2", 7, VALID_GBMV | {"lda": 5}, "lda 5 is less than 6, the row count of A"),
        ("cublasSgbmv_v2", 7, VALID_GBMV | {"incx": 0}, "incx must not be 0"),
        ("cublasSgemm", 7, {"transa": ord("x")}, "transa must be one of N, T, C, but is x"),
        ("cublasStrsm_v2", 7, {"side": 1, "m": 2, "n": 3, "lda": 2}, "lda 2 is less than n 3"),
        ("cublasAlloc", 7, {"n": 0, "elemSize": 4}, "n must be positive, but is 0"),
        ("cublasSetVector", 7, {"n": 1, "incx": -1}, "incx must be positive, but is -1"),
        ("cublasSetMatrix", 11, {"rows": 3, "cols": 1, "lda": 2}, "lda 2 is less than rows 3"),
        ("cusolverDnSgesvd", 3, {"m": 2, "n": 3, "lda": 2}, "m 2 is less than n 3"),
        ("cusolverDnSorgqr", 3, {"m": 4, "n": 3, "k": 4}, "n 3 is less than k 4"),
        ("cusolverDnDDgels_bufferSize", 3, {"m": 2, "n": 3}, "m 2 is less than n 3"),
        ("cusolverDnSgesvdj", 3, {"m": 4, "n": 1, "lda": 4, "ldu": 3}, "ldu 3 is less than m 4"),
        (
            "cublasLtMatmul",
            7,
            VALID_LT_MATMUL | {"Aorder": 1},
            "lda 4 is less than Acols 6, the column count of A",
        ),
        ("cublasLtMatmul", 7, VALID_LT_MATMUL | {"transa": 1}, "Acols 6 differs from Crows 4"),
        ("cublasLtMatmul", 15, VALID_LT_MATMUL | {"Brows": 5}, "Brows 5 differs from Acols 6"),
    ],
)
def test_routine_specific_argument_rules_are_applied(function, status, arguments, expected_cause):
    with TraceBuilder() as trace:
        trace.add_call(function, status=status, **arguments)
    assert f": {expected_cause}" in read_single_finding()["message"]


@pytest.mark.parametrize(
    ("function", "arguments", "expected_id", "expected_names"),
    [
        ("cublasLtMatmulDescGetAttribute", {"sizeInBytes": 3, "sizeWritten": 0}, "declined", set()),
        ("cublasSetMathMode", {"mode": 17}, "failed", set()),
        (
            "cublasSdgmm",
            {"m": 4, "n": 4, "lda": 4, "ldc": 3, "incx": 0, "A": 16, "C": 32},
            "invalid_argument",
            {"ldc", "m"},
        ),
    ],
)
def test_valid_argument_is_not_reported(function, arguments, expected_id, expected_names):
    with TraceBuilder() as trace:
        trace.add_call(function, status=INVALID_VALUE, **arguments)
    finding = read_single_finding()
    parameter_names = set(re.findall(r"\w+", finding["message"])) & set(arguments) - {"A", "C"}
    assert (finding["id"], parameter_names) == (expected_id, expected_names)


def test_successful_gemv_with_invalid_argument_is_a_warning():
    with TraceBuilder() as trace:
        trace.add_call("cublasSgemv_v2", m=4, n=-4, incx=1, incy=1)
        trace.add_call("cublasSscal_v2", n=-4, incx=0)  # valid: BLAS defines it as a no-op
    assert read_finding_summaries() == [("invalid_argument", "warning", 1)]
    assert "n must not be negative, but is -4" in read_single_finding()["message"]


def test_handle_map_overflow_warns_without_false_findings():
    with TraceBuilder() as trace:
        for handle in range(1, 40000):
            trace.add_create_call(handle)
        trace.add_call("cublasDestroy_v2", handle=1)
        trace.add_gemm(handle=2)
    assert read_findings() == []
    assert "findings may be missing" in run_blastrace("check").stdout


def test_invalid_argument_needs_both_a_violation_and_a_matching_status():
    with TraceBuilder() as trace:
        trace.add_call("cublasSaxpy_v2", n=4, incx=0, incy=1, status=EXECUTION_FAILED)
        trace.add_gemm(status=INVALID_VALUE)
    assert read_finding_summaries() == [("failed", "error", 1)] * 2


def add_call_with_dev_info(trace, function, info):
    call_id = trace.add_call(function, n=8, devInfo=64, info=64)
    trace.event_count += 1
    trace.add_builtin_event("dev_info", trace.now_ns + 1, call_id=call_id, info=info, index=0)


@pytest.mark.parametrize(
    ("function", "info", "expected_meaning"),
    [
        ("cusolverDnDpotrf", 3, "the leading minor of order 3 is not positive definite"),
        ("cusolverDnXpotrf", 3, "the leading minor of order 3 is not positive definite"),
        ("cusolverDnSgetrf", 2, "singular: element 2 of U's diagonal is 0"),
        ("cublasDgetriBatched", 2, "singular: element 2 of U's diagonal is 0"),
        ("cusolverDnSsytrf", 2, "singular: element 2 of D's diagonal is 0"),
        ("cusolverDnSgesvd", 4, "4 of the superdiagonals did not reach 0"),
        ("cusolverDnSsyevd", 4, "the iteration did not converge"),
        ("cusolverDnSsyevj", 9, "the Jacobi method did not converge"),
        ("cusolverDnSsygvd", 8, "the iteration did not converge"),
        ("cusolverDnSsygvd", 10, "B's leading minor of order 2 is not positive definite"),
        ("cusolverDnSsygvj", 8, "B's leading minor of order 8 is not positive definite"),
        ("cusolverDnSsygvj", 9, "the Jacobi method did not converge"),
        ("cusolverDnSpotrs", -5, "argument 5 is invalid"),
    ],
)
def test_dev_info_is_explained_for_its_routine(function, info, expected_meaning):
    with TraceBuilder() as trace:
        add_call_with_dev_info(trace, function, info)
    assert read_finding_summaries() == [("dev_info", "error", 1)]
    assert f"devInfo={info}" in read_single_finding()["message"]
    assert expected_meaning in read_single_finding()["message"]


def test_positive_dev_info_is_a_warning_if_routine_cannot_fail_numerically():
    with TraceBuilder() as trace:
        add_call_with_dev_info(trace, "cusolverDnSgeqrf", 77)
    assert read_finding_summaries() == [("dev_info", "warning", 1)]


def add_potrf(trace, passed_size, n=8, **fields):
    trace.add_call(
        "cusolverDnSpotrf", uplo=0, n=n, A=16, lda=n, Lwork=passed_size, **{"status": 0} | fields
    )


def test_workspace_is_compared_with_buffer_size_for_the_same_arguments():
    with TraceBuilder() as trace:
        for n, required_size in (8, 100), (8, 150), (16, 400):
            trace.add_call(
                "cusolverDnSpotrf_bufferSize", uplo=0, n=n, A=0, lda=n, Lwork_value=required_size
            )
        add_potrf(trace, 100)
        add_potrf(trace, 1, n=9)
        add_potrf(trace, 399, n=16)
        add_potrf(trace, 99, status=SOLVER_INVALID_VALUE)
    assert read_finding_summaries() == [("small_workspace", "error", 1)] * 2
    assert [f["message"].split(" that ")[0] for f in read_findings()] == [
        "Lwork 399 is less than the 400",
        "Lwork 99 is less than the 100",
    ]


def test_workspace_size_is_matched_when_buffer_size_spells_it_differently():
    with TraceBuilder() as trace:
        trace.add_call("cusolverDnSgeqrf_bufferSize", m=4, n=4, lda=4, lwork_value=32)
        trace.add_call("cusolverDnSgeqrf", m=4, n=4, lda=4, Lwork=31)
    assert read_single_finding()["message"].startswith("Lwork 31 is less than the 32 ")


def test_host_workspace_is_checked():
    with TraceBuilder() as trace:
        required_sizes = {"workspaceInBytesOnDevice_value": 64, "workspaceInBytesOnHost_value": 32}
        trace.add_call("cusolverDnXgetrf_bufferSize", m=4, n=4, lda=4, **required_sizes)
        passed_sizes = {"workspaceInBytesOnDevice": 64, "workspaceInBytesOnHost": 0}
        trace.add_call(
            "cusolverDnXgetrf", m=4, n=4, lda=4, status=SOLVER_INVALID_VALUE, **passed_sizes
        )
    assert read_single_finding()["message"].startswith(
        "workspaceInBytesOnHost 0 is less than the 32 "
    )


@pytest.mark.parametrize(
    ("status", "free_bytes", "expected_id"),
    [
        (NOT_INITIALIZED, 3 * MIB, "out_of_memory"),
        (ALLOC_FAILED, 511 * MIB, "out_of_memory"),
        (ALLOC_FAILED, 512 * MIB, "failed"),
        (INVALID_VALUE, 3 * MIB, "failed"),
    ],
)
def test_out_of_memory_needs_low_free_memory_and_an_allocation_status(
    status, free_bytes, expected_id
):
    with TraceBuilder() as trace:
        trace.add_device_state(1, free_bytes=free_bytes, total_bytes=80 * GIB)
        trace.add_create_call(0, status=status)
    assert read_finding_summaries() == [(expected_id, "error", 1)]
    assert (
        f"GPU 1 had {free_bytes // MIB}.0 MiB free of 80.0 GiB." in read_single_finding()["message"]
    )


def test_cusolver_create_internal_error_with_low_memory_is_out_of_memory():
    with TraceBuilder() as trace:
        trace.add_device_state(free_bytes=5 * MIB, total_bytes=80 * GIB)
        trace.add_create_call(0, "cusolverDnCreate", status=7)  # CUSOLVER_STATUS_INTERNAL_ERROR
    assert read_finding_summaries() == [("out_of_memory", "error", 1)]


def test_allocation_larger_than_free_memory_is_out_of_memory():
    with TraceBuilder() as trace:
        trace.add_device_state(free_bytes=7 * GIB, total_bytes=80 * GIB)
        trace.add_call("cublasAlloc", n=GIB, elemSize=8, status=ALLOC_FAILED)
    assert read_finding_summaries() == [("out_of_memory", "error", 1)]


def test_failures_after_a_sticky_error_are_one_finding():
    with TraceBuilder() as trace:
        trace.add_gemm()
        for function in "cublasSscal_v2", "cublasSdot_v2", "cublasDestroy_v2":
            trace.add_device_state(error="CUDA_ERROR_ASSERT")
            trace.add_call(function, status=EXECUTION_FAILED)
    assert read_finding_summaries() == [("broken_context", "error", 3)]
    assert read_single_finding()["function"] == "cublasSscal_v2"
    assert "CUDA_ERROR_ASSERT" in read_single_finding()["message"]


@pytest.mark.skipif(has_gpu(), reason="has a GPU")
def test_real_libraries_without_a_gpu_report_only_no_context():
    record_trace(make_client_argv("api_misuse", "handle_creation"), env=REAL_ENV)
    assert read_finding_summaries() == [("no_context", "error", 1)]


WHEEL_CUBLAS, TOOLKIT_CUBLAS = "/venv/nvidia/lib/libcublas", "/opt/cuda/lib64/libcublas"


@pytest.mark.parametrize(
    ("files", "is_mismatch"),
    [
        ([f"{WHEEL_CUBLAS}.so.12", f"{WHEEL_CUBLAS}Lt.so.12"], False),
        ([f"{WHEEL_CUBLAS}.so.12", f"{TOOLKIT_CUBLAS}Lt.so.12.4.5.8"], True),
        ([f"{TOOLKIT_CUBLAS}.so.12.4.2.1", f"{TOOLKIT_CUBLAS}Lt.so.12.4.5.8"], True),
        ([f"{TOOLKIT_CUBLAS}.so.12.4.5.8", f"{WHEEL_CUBLAS}Lt.so.12.4.5.8"], False),
        ([f"{WHEEL_CUBLAS}.so.12", f"{TOOLKIT_CUBLAS}Lt.so.13.1.0.3"], False),
        (
            [f"{WHEEL_CUBLAS}.so.12", f"{TOOLKIT_CUBLAS}Lt.so.12.4.5.8", f"{WHEEL_CUBLAS}Lt.so.12"],
            False,
        ),
    ],
)
def test_cublas_and_cublaslt_from_different_installations_are_a_mismatch(files, is_mismatch):
    with TraceBuilder(library_files=";".join(files)) as trace:
        trace.add_create_call(0x100)
        trace.add_gemm(status=INVALID_VALUE)
    mismatch_summaries = [("version_mismatch", "error", 1), ("version_mismatch", "warning", 1)]
    assert read_finding_summaries() == (
        mismatch_summaries if is_mismatch else [("failed", "error", 1)]
    )
    assert (f"{files[0]} is loaded with {files[1]}" in read_findings()[0]["message"]) == is_mismatch


def test_probes_fallbacks_and_cleanup_failures_are_warnings():
    with TraceBuilder() as trace:
        trace.add_call("cublasLtMatmulAlgoGetHeuristic", status=NOT_SUPPORTED)
        trace.add_call("cublasLtMatmulAlgoCheck", status=INVALID_VALUE)
        trace.add_call("cublasGemmEx", algo=5, status=NOT_SUPPORTED)
        trace.add_call("cublasLtMatmul", m=200, n=100, k=50, status=NOT_SUPPORTED)
        trace.add_gemm(m=100, n=200, k=50)
        trace.add_device_state(-1, "CUDA_ERROR_DEINITIALIZED")
        trace.add_call("cublasDestroy_v2", handle=0x100, status=NOT_INITIALIZED)
        trace.add_call("cusolverDnDestroy", handle=0x200, status=7)
    expected_ids = ["declined"] * 3 + ["failed", "after_shutdown", "failed"]
    assert read_finding_summaries() == [(name, "warning", 1) for name in expected_ids]


@pytest.mark.parametrize("next_call", [{"k": 51}, {"tid": 101}])
def test_failed_matmul_without_fallback_is_an_error(next_call):
    with TraceBuilder() as trace:
        trace.add_call("cublasGemmEx", m=100, n=200, k=50, algo=-1, status=NOT_SUPPORTED)
        trace.add_gemm(**next_call)
    assert read_finding_summaries() == [("failed", "error", 1)]


def test_injected_fault_is_a_warning():
    record_trace([EXAMPLE], "--standin", "--inject=@matmul:error=INVALID_VALUE", status=None)
    assert {(f["id"], f["severity"]) for f in read_findings()} == {("injected", "warning")}


def test_nested_calls_get_no_findings():
    with TraceBuilder() as trace:
        trace.add_gemm(status=INVALID_VALUE, lda=1, depth=1)
    assert read_findings() == []


def test_where_from_and_to_filter_the_findings():
    with TraceBuilder() as trace:  # the calls return 2 us apart
        for m in 10, 20, 30:
            trace.add_gemm(m * 1000, m=m, lda=1, status=INVALID_VALUE)
    assert read_single_finding()["count"] == 3
    assert "m 20" in read_single_finding("--where=@matmul(m>10)")["message"]
    assert "m 30" in read_single_finding("--where=*(gpu_ns>20000)")["message"]
    assert read_single_finding("--from=3us", "--to=5us")["first"]["time_ns"] == 4000
    assert read_findings("--where=@solver") == []


def test_text_output_has_first_call_message_and_remedy():
    with TraceBuilder(rank=2) as trace:
        trace.add_range_event(1, "step\x1b[2J")
        trace.add_gemm(n=-1, status=INVALID_VALUE)
        trace.add_gemm(n=-2, status=INVALID_VALUE)
    assert run_blastrace("check", status=1).stdout.splitlines() == [
        "error invalid_argument: 2 calls of cublasSgemm_v2 from 0x1000",
        "  First at 0.000002 s in process 100 (rank 2), in step?[2J, with m=100 n=-1 k=50 "
        "transa=N transb=N.",
        "  The call returned INVALID_VALUE: n must not be negative, but is -1.",
        "  Correct that argument.",
        "",
        "1 error and 0 warnings in 2 calls.",
    ]


def test_findings_beyond_the_limits_are_merged_and_still_counted():
    with TraceBuilder(lost_event_count=1) as trace:
        for site in range(2500):
            trace.add_gemm(status=EXECUTION_FAILED, site=0x1000 + site)
    findings = read_findings()
    assert (len(findings), sum(f["count"] for f in findings)) == (2001, 2500)
    assert (findings[-1]["site"], findings[-1]["count"]) == (None, 500)
    text = run_blastrace("check", status=1).stdout
    assert text.count("error failed") == 10
    assert "the 1,991 not shown" in text
    assert "Warning: The trace is incomplete: 1 event lost." in text
    assert json.loads(run_blastrace("check", "--format=json", status=1).stdout)["lost_events"] == 1


def test_invalid_usage_and_unreadable_trace_exit_with_status_2():
    assert "cannot read the trace" in run_blastrace("check", status=2).stderr
    assert "expected one of text, json" in run_blastrace("check", "--format=csv", status=2).stderr


def test_report_suggests_check_if_a_call_failed():
    with TraceBuilder() as trace:
        trace.add_gemm()
        trace.add_gemm(m=7, lda=1, status=INVALID_VALUE)
    command = "blastrace check"
    assert command in run_blastrace("report").stdout
    assert command not in run_blastrace("report", "--where=*(m=100)").stdout
