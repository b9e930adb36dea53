"""Tracing of NVIDIA's real libraries, with calls that need no GPU."""

from support.cli import (
    assert_trace_complete,
    parse_statuses,
    read_calls,
    read_log,
    read_report_rows,
    record_trace,
    run_blastrace,
)
from support.paths import EXAMPLE, REAL_ENV, make_client_argv
from support.process import run_process

NO_GPU_ENV = REAL_ENV | {"CUDA_VISIBLE_DEVICES": ""}


def test_errors_without_a_gpu_are_traced_and_unchanged():
    untraced = run_process(*make_client_argv("no_gpu", "errors"), env=NO_GPU_ENV).stdout
    assert record_trace(make_client_argv("no_gpu", "errors"), env=NO_GPU_ENV).stdout == untraced
    # The status of cublasAlloc without a GPU depends on the release.
    alloc_status = parse_statuses(untraced)[3][1]
    label = {3: "CUBLAS_STATUS_ALLOC_FAILED", 14: "CUBLAS_STATUS_INTERNAL_ERROR"}[alloc_status]
    assert [status for _, status in parse_statuses(untraced)] == [
        1,
        1,
        1,
        alloc_status,
        7,
        11,
        7,
        1,
    ]
    assert [(call["function"], call["status"]) for call in read_log()] == [
        ("cublasInit", "CUBLAS_STATUS_NOT_INITIALIZED"),
        ("cublasCreate_v2", "CUBLAS_STATUS_NOT_INITIALIZED"),
        ("cusolverDnCreate", "CUSOLVER_STATUS_NOT_INITIALIZED"),
        ("cublasAlloc", label),
        ("cublasAlloc", "CUBLAS_STATUS_INVALID_VALUE"),
        ("cublasSetVector", "CUBLAS_STATUS_MAPPING_ERROR"),
        ("cublasSetVector", "CUBLAS_STATUS_INVALID_VALUE"),
        ("cublasGetError", "CUBLAS_STATUS_NOT_INITIALIZED"),
    ]
    assert_trace_complete()


def test_missing_gpu_suggests_standin_option():
    option = "--standin"
    assert option in run_blastrace("--", EXAMPLE, env=NO_GPU_ENV, status=1).stderr
    injected = run_blastrace("--inject=cublasCreate", "--", EXAMPLE, env=NO_GPU_ENV, status=1)
    assert option not in injected.stderr


def record_matmul(*options):
    record_trace(
        make_client_argv("no_gpu", "lt_descriptors"),
        "--inject=cublasLtMatmul",
        *options,
        env=NO_GPU_ENV,
    )


def test_lt_matmul_records_descriptor_attributes():
    record_matmul()
    (call,) = read_calls("cublasLtMatmul")
    expected = {"m": 64, "n": 32, "k": 48, "transa": "CUBLAS_OP_T", "transb": "CUBLAS_OP_N"}
    expected |= {"lda": 56, "ldb": 48, "ldc": 72, "ldd": 72, "batchCount": 3, "strideA": 56 * 64}
    expected |= {"Atype": "CUDA_R_16BF", "Dtype": "CUDA_R_32F", "scaleType": "CUDA_R_32F"}
    expected |= {"computeType": "CUBLAS_COMPUTE_32F", "epilogue": "CUBLASLT_EPILOGUE_GELU_BIAS"}
    expected |= {"Arows": 48, "Acols": 64, "algoId": None, "stream": "0x7000"}
    assert {name: call["args"][name] for name in expected} == expected


def test_descriptor_calls_are_counted_unless_they_fail():
    record_matmul()
    assert [(call["function"], call["status"]) for call in read_log()] == [
        ("cublasLtMatmulDescSetAttribute", "CUBLAS_STATUS_INVALID_VALUE"),
        ("cublasLtMatmul", "CUBLAS_STATUS_EXECUTION_FAILED"),
    ]
    row = read_report_rows()["cublasLtMatmulDescSetAttribute"]
    assert (row["calls"], row["counted_only"], row["errors"], row["host_ns"]) == (3, 2, 1, None)
    assert read_report_rows()["cublasLtMatrixLayoutSetAttribute"]["calls"] == 6


def test_descriptor_calls_are_recorded_under_all_or_by_name():
    record_matmul("--all")
    assert len(read_log()) == 18
    record_matmul("--only=cublasLtMatrixLayoutCreate,@matmul")
    assert [call["args"].get("ld") for call in read_log()] == [56, 48, 72, None]
