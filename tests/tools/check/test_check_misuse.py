"""Tests `check` on API misuse and waste, and on valid patterns that resemble them."""

import pytest
from support import lttng_session
from support.cli import (
    assert_trace_complete,
    read_calls,
    read_findings,
    record_trace,
    run_blastrace,
)
from support.fake_gpu import make_environment, read_events
from support.findings import read_finding_summaries
from support.paths import DEFAULT_TRACE, find_line_number, make_client_argv
from support.process import start_process, wait_for_process
from support.trace_builder import GPU_WORK_QUEUED, TraceBuilder

HANDLE = 0x5000
INVALID_VALUE, EXECUTION_FAILED = 7, 13


def add_destroy(trace, **fields):
    trace.add_call("cublasDestroy_v2", handle=HANDLE, **fields)


def add_use_after_destroy(trace):
    trace.add_create_call(HANDLE)
    add_destroy(trace, site=0x2000)
    trace.add_gemm(handle=HANDLE)


def test_use_and_second_destroy_after_destroy_are_errors():
    with TraceBuilder() as trace:
        add_use_after_destroy(trace)
        add_destroy(trace)
    assert read_finding_summaries() == [("use_after_destroy", "error", 1)] * 2
    assert read_findings()[0]["message"] == "Handle 0x5000 was already destroyed at 0x2000."
    assert read_finding_summaries("--where=@matmul") == [("use_after_destroy", "error", 1)]


def test_reused_address_is_a_new_handle_with_any_filter():
    with TraceBuilder() as trace:
        for _ in range(2):
            trace.add_create_call(HANDLE)
            trace.add_gemm(handle=HANDLE)
            add_destroy(trace)
        trace.add_call("cusolverDnSpotrf", handle=HANDLE)
    assert read_findings() == read_findings("--where=*,!cublasCreate") == []


def test_create_may_precede_the_destroy_that_freed_its_address_on_another_thread():
    with TraceBuilder() as trace:
        trace.add_create_call(HANDLE)
        trace.add_create_call(HANDLE, tid=101)
        add_destroy(trace)
        trace.add_gemm(handle=HANDLE, tid=101)
    assert read_findings() == []


def test_failed_or_unmatched_destroy_does_not_invalidate_the_handle():
    with TraceBuilder() as trace:
        add_destroy(trace)
        trace.add_gemm(handle=HANDLE)
        trace.add_create_call(HANDLE)
        add_destroy(trace, status=1, injected=1)
        trace.add_gemm(handle=HANDLE)
    assert [f["severity"] for f in read_findings()] == ["warning"]


def test_handles_are_tracked_per_process():
    with TraceBuilder("one") as trace:
        trace.add_create_call(HANDLE)
        add_destroy(trace)
    with TraceBuilder("two", pid=200) as trace:
        trace.add_gemm(handle=HANDLE, gap_ns=9000)
    assert read_findings("one", "two") == []


@pytest.mark.parametrize("cause", ["lost", "paused"])
def test_use_after_destroy_is_a_warning_in_an_incomplete_trace(cause):
    with TraceBuilder(lost_event_count=int(cause == "lost")) as trace:
        add_use_after_destroy(trace)
        if cause == "paused":
            trace.add_builtin_event(
                "count", trace.now_ns, process_id=0, phase=0, events=trace.event_count
            )
    assert read_finding_summaries() == [("use_after_destroy", "warning", 1)]
    assert "cublasCreate_v2 may be missing" in read_findings()[0]["message"]


def test_restarted_manual_session_counts_as_incomplete():
    with lttng_session.start_daemon() as daemon, daemon.session(DEFAULT_TRACE):
        program = start_process(
            *make_client_argv("fake_api_misuse", "reused_address"),
            env=daemon.make_client_env(make_environment()),
        )
        for command in "stop", "start":
            assert program.stdout.readline()
            daemon.lttng(command, DEFAULT_TRACE)
            program.stdin.write("\n")
            program.stdin.flush()
        wait_for_process(program)
    assert len(read_calls("cublasCreate_v2")) == 16
    destroyed = [call["args"]["handle"] for call in read_calls("cublasDestroy_v2")]
    # True with glibc's malloc, and false with ASan's.
    is_address_reused = destroyed[-1] in destroyed[:-1]
    assert read_finding_summaries() == [("use_after_destroy", "warning", 1)] * 2 * is_address_reused


def add_calls_on_two_threads(trace, function, host_ns, **fields):
    """Adds a GEMM, and a call on another thread that returns 1 us later and took host_ns."""
    trace.add_gemm(handle=HANDLE)
    trace.add_call(
        function, host_ns=host_ns, gap_ns=1000 - host_ns, handle=HANDLE, tid=101, **fields
    )


@pytest.mark.parametrize(
    ("function", "host_ns", "expected"),
    [
        ("cublasSetStream_v2", 1001, [("shared_handle", "error", 1)]),
        ("cublasSscal_v2", 1001, [("shared_handle", "warning", 1)]),
        ("cublasSetStream_v2", 1000, []),  # no overlap, as with a handle pool
    ],
)
def test_shared_handle_needs_overlapping_calls(function, host_ns, expected):
    with TraceBuilder() as trace:
        add_calls_on_two_threads(trace, function, host_ns)
    assert read_finding_summaries() == expected


def test_threads_may_share_a_cublaslt_handle():
    with TraceBuilder() as trace:
        trace.add_call("cublasLtMatmul", lightHandle=HANDLE)
        trace.add_call("cublasLtMatmul", host_ns=5000, gap_ns=-4000, lightHandle=HANDLE, tid=101)
    assert read_findings() == []


def test_null_handle_is_an_error_except_in_destroy():
    with TraceBuilder() as trace:
        trace.add_gemm(handle=0, status=1)
        trace.add_call("cublasDestroy_v2", handle=0, status=1)
    assert read_finding_summaries() == [("null_handle", "error", 1), ("null_handle", "warning", 1)]


def test_failure_on_another_device_is_wrong_device():
    with TraceBuilder() as trace:
        trace.add_create_call(HANDLE, device=0)
        trace.add_device_state(1)
        trace.add_gemm(handle=HANDLE, status=EXECUTION_FAILED)
    assert read_finding_summaries() == [("wrong_device", "error", 1)]


def record_fake_scenario(*scenario, status=0, options=(), **variables):
    command = make_client_argv("fake_api_misuse", *scenario)
    record_trace(command, *options, env=make_environment(**variables), status=status)


@pytest.mark.parametrize("method", ["kernels", "events"])
def test_handle_device_is_recorded(method):
    record_fake_scenario("other_device", options=[f"--gpu-time={method}"])
    assert read_finding_summaries() == [("wrong_device", "warning", 1)]
    assert read_findings()[0]["message"].endswith("was created on GPU 1 and used on GPU 0.")


@pytest.mark.parametrize(
    ("variables", "expected_id", "expected_text"),
    [
        ({"FAKE_FREE_MIB": "12"}, "out_of_memory", "GPU 0 had 12.0 MiB free of 16.0 GiB."),
        ({"FAKE_HAS_STICKY_ERROR": "1"}, "broken_context", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ({}, "failed", "GPU 0 had 8.0 GiB free of 16.0 GiB."),
    ],
)
def test_device_state_is_recorded_on_failure(variables, expected_id, expected_text):
    record_fake_scenario("failure_during_capture", **variables)
    assert read_finding_summaries() == [(expected_id, "error", 1)]
    assert expected_text in read_findings()[0]["message"]
    assert len(read_events("device_state")) == 2  # one for the Create, one for the failure
    assert_trace_complete()


HOST, DEVICE = 0, 1
CRASHING_K = 666  # the mock cuBLAS crashes in a GEMM with this k


@pytest.mark.parametrize(
    ("pointer_mode", "beta_location", "k", "variables", "expected"),
    [
        (HOST, HOST, 1, {}, []),
        (DEVICE, DEVICE, 1, {}, []),
        (DEVICE, HOST, 1, {}, [("host_scalar", "error", 1)]),
        (DEVICE, HOST, 0, {}, []),
        (DEVICE, HOST, 1, {"FAKE_HAS_PAGEABLE_ACCESS": "1"}, [("host_scalar", "warning", 1)]),
        (HOST, DEVICE, CRASHING_K, {}, [("device_scalar", "error", 1)]),
        (HOST, DEVICE, 1, {}, [("device_scalar", "warning", 1)]),
        (HOST, DEVICE, 1, {"FAKE_MEMORY_IS_MANAGED": "1"}, []),
        (HOST, HOST, CRASHING_K, {}, [("never_returned", "error", 1)]),
    ],
)
def test_scalar_location_must_match_pointer_mode(
    pointer_mode, beta_location, k, variables, expected
):
    record_fake_scenario(
        "scalars",
        pointer_mode,
        beta_location,
        k,
        status=None if k == CRASHING_K else 0,
        **variables,
    )
    assert read_finding_summaries() == expected
    assert all(
        f["message"].startswith("beta is in") for f in read_findings() if "scalar" in f["id"]
    )


@pytest.mark.parametrize(
    ("scenario", "expected"),
    [
        ("short_lda", [("invalid_argument", "error", 1)]),
        ("short_workspace", [("small_workspace", "error", 1)]),
        ("host_scalar", [("host_scalar", "error", 1)]),
        ("valid_scalars", []),
    ],
)
def test_misuse_is_found_on_the_standin(scenario, expected):
    record_trace(make_client_argv("api_misuse", scenario), "--standin")
    assert read_finding_summaries() == expected


def test_overwritten_legacy_error_is_reported():
    record_trace(make_client_argv("error_handling_legacy"), "--standin", "--inject=cublasSscal")
    line = find_line_number("tests/clients/inject/error_handling_legacy.c", "cublasSscal(")
    error = read_findings()[0]
    assert read_finding_summaries() == [("unread_error", "error", 1), ("injected", "warning", 1)]
    assert error["site"] == f"main (error_handling_legacy.c:{line})"
    assert (
        f"cublasSasum from main (error_handling_legacy.c:{line + 1}) overwrote it"
        in error["message"]
    )


def test_legacy_error_that_is_read_is_one_finding():
    with TraceBuilder() as trace:
        trace.add_call("cublasSgemv", n=-1, status=INVALID_VALUE)
        trace.add_call("cublasGetVector")
        trace.add_call("cublasGetError", status=INVALID_VALUE)
        trace.add_call("cublasSscal")
    assert read_finding_summaries() == [("invalid_argument", "error", 1)]


def test_unread_error_is_a_warning_if_cublasgeterror_is_excluded():
    options = "--standin", "--inject=cublasSscal", "--only=@compute"
    record_trace(make_client_argv("error_handling_legacy"), *options)
    assert ("unread_error", "warning", 1) in read_finding_summaries()


def add_handle_churn(trace, cycle_count):
    for _ in range(cycle_count):
        trace.add_create_call(HANDLE, host_ns=300)
        add_destroy(trace, host_ns=50)


def add_small_gemms(trace, count, gpu_ns=3000, c_stride=0x100, **fields):
    for i in range(count):
        trace.add_gemm(gpu_ns, **{"C": 0x10000 + i * c_stride} | fields)


def add_half_gemm(trace, gpu_ns, **fields):
    shape = {"transa": 0, "transb": 0, "m": 64, "n": 33, "k": 64, "lda": 64, "ldb": 64, "ldc": 64}
    types = {"Atype": 2, "Btype": 2, "Ctype": 2, "computeType": 68}  # 16F, and COMPUTE_32F
    arguments = shape | types | {"A": 256, "B": 512, "C": 768} | fields
    trace.add_gpu_time(
        trace.add_call("cublasGemmEx", gpu_work=GPU_WORK_QUEUED, **arguments), gpu_ns
    )


def test_waste_is_sorted_by_time_spent():
    with TraceBuilder() as trace:
        add_handle_churn(trace, 11)
        add_small_gemms(trace, 20)
        add_half_gemm(trace, 4000, lda=65)
        add_half_gemm(trace, 5000, lda=65)
    assert [(f["id"], f["severity"], f["count"], f["at_stake_ns"]) for f in read_findings()] == [
        ("small_calls", "warning", 20, 20 * 3000),
        ("misaligned", "warning", 2, 4000 + 5000),
        ("handle_churn", "warning", 10, 10 * (300 + 50)),
    ]
    assert "cublasSgemmStridedBatched" in read_findings()[0]["message"]


def test_handle_pool_and_few_recreations_are_not_waste():
    with TraceBuilder() as trace:
        for i in range(64):
            trace.add_create_call(0x9000 + i)
        add_handle_churn(trace, 8)
    assert read_findings() == []


@pytest.mark.parametrize(
    "options",
    [
        {"count": 15},
        {"count": 40, "c_stride": 0},  # every call writes the same C
        {"count": 40, "m": 512, "n": 512, "k": 512},
    ],
)
def test_few_dependent_or_large_calls_are_not_small_calls(options):
    with TraceBuilder() as trace:
        add_small_gemms(trace, **options)
    assert read_findings() == []


def test_dependency_chain_is_not_small_calls():
    with TraceBuilder() as trace:
        for i in range(40):
            trace.add_gemm(A=0x1000 * (i + 1), C=0x1000 * (i + 2))
    assert read_findings() == []


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({}, None),
        ({"m": 60}, "m 60 is not a multiple of 8"),
        ({"k": 60}, "k 60 is not a multiple of 8"),
        ({"transb": 1}, "n 33 is not a multiple of 8"),
        ({"B": 514}, "B at 0x202 is not aligned to 16 bytes"),
        ({"Ctype": 0, "ldc": 68}, None),
        ({"Atype": 3, "Btype": 3, "Ctype": 10, "lda": 72}, "lda 72 is not a multiple of 16"),
        ({"Atype": 0, "Btype": 0, "Ctype": 0, "lda": 65}, None),
        (
            {"Atype": 0, "Btype": 0, "Ctype": 0, "lda": 65, "computeType": 77},
            "lda 65 is not a multiple of 4",
        ),
        ({"n": 1, "lda": 65}, None),
    ],
)
def test_tensor_core_matmul_needs_16_byte_alignment(overrides, expected_message):
    with TraceBuilder() as trace:
        add_half_gemm(trace, 1000, **overrides)
    assert [f["message"].split(",")[0] for f in read_findings()] == (
        [expected_message] if expected_message else []
    )


def test_calls_excluded_by_only_are_reported():
    record_trace(make_client_argv("calls", "gemms", 3), "--only=!cublasSgemm")
    assert (
        "--only excluded 3 other calls, which could not be checked" in run_blastrace("check").stdout
    )
    assert "--only excluded 3 other calls" in run_blastrace("log", "--failed").stderr
