"""Tests `blastrace replay` with the stand-in, the fake GPU and the cublasLt test double."""

import csv
import json
import re
from pathlib import Path

import pytest
from support import fake_gpu
from support.cli import read_log, record_trace, run_blastrace
from support.paths import (
    BLASTRACE,
    BUILD_DIRECTORY,
    DEFAULT_TRACE,
    EXAMPLE,
    REAL_ENV,
    SPY_ENV,
    has_gpu,
    make_client_argv,
    make_library_env,
)
from support.process import run_process
from support.replay import compile_program, read_distinct_calls, run_replay
from support.trace_builder import GPU_WORK_CAPTURED, GPU_WORK_QUEUED, TraceBuilder

STANDIN_ENV = make_library_env(BUILD_DIRECTORY / "lib/blastrace/standin") | {
    "OPENBLAS_NUM_THREADS": "1"
}
LT_ENV = make_library_env(
    BUILD_DIRECTORY / "tests/forwarding_lt", BUILD_DIRECTORY / "lib/blastrace/standin"
)
# On the fake GPU a GEMM is one kernel of m microseconds. Its driver must be preloaded, because only
# a real CUDA runtime would load it.
FAKE_GPU_ENV = fake_gpu.make_environment(
    LD_PRELOAD=str(BUILD_DIRECTORY / "tests/fake_gpu/libcuda.so.1")
)
ADDRESSES = {"handle": 8, "alpha": 24, "beta": 40, "A": 256, "B": 512, "C": 768}


def record_on_standin(command, directory=DEFAULT_TRACE, **options_by_name):
    return record_trace(command, "--standin", "-o", directory, env=STANDIN_ENV, **options_by_name)


def make_replay_argv(*options):
    return [BLASTRACE, "replay", "--repeat=1", *options]


def create_trace(**process_info):
    trace = TraceBuilder(**process_info)
    trace.add_call("cublasCreate_v2", handle=64, handle_value=ADDRESSES["handle"])
    return trace


def add_gemm(trace, gpu_ns, m, k=2, timing=None, **fields):
    sizes = {"transa": 0, "transb": 0, "m": m, "n": 4, "k": k, "lda": m, "ldb": k, "ldc": m}
    defaults = {"alpha_value": 1.0, "beta_value": 0.0, "gpu_work": GPU_WORK_QUEUED if gpu_ns else 0}
    call_id = trace.add_call("cublasSgemm_v2", **ADDRESSES | sizes | defaults | fields)
    if gpu_ns:
        trace.add_gpu_time(call_id, gpu_ns, **timing or {})
    return call_id


def test_rows_have_medians_and_change_sorted_by_total_time():
    with create_trace() as trace:
        add_gemm(trace, 400_000, 500)
        for ns in (90_000, 200_000, 200_000, 200_000, 9_000_000):
            add_gemm(trace, ns, 100)
    frequent, single = run_replay(env=FAKE_GPU_ENV)
    assert (frequent["shape"], frequent["calls"], frequent["runs"]) == (
        "m=100 n=4 k=2 transa=N transb=N",
        5,
        25,
    )
    assert (frequent["traced_method"], frequent["replayed_method"]) == ("kernels", "kernels")
    assert frequent["traced_ns"] == pytest.approx(200_000, rel=0.01)
    assert frequent["replayed_ns"] == pytest.approx(100_000, rel=0.01)
    assert frequent["change_percent"] == pytest.approx(-50, abs=1)
    assert frequent["tflops"] == pytest.approx(2 * 100 * 4 * 2 / 100e-6 / 1e12, rel=0.01)
    assert single["change_percent"] == pytest.approx(25, abs=2)

    lines = run_blastrace("replay", env=FAKE_GPU_ENV).stdout.splitlines()
    assert lines[0].split()[:5] == ["CALLS", "TRACED", "REPLAYED", "CHANGE", "TFLOP/s"]
    # 5 * 200 + 400 us, against 5 * 100 + 500 us.
    calls, traced, _, replayed, _, change = lines[3].split()[:6]
    assert (calls, float(traced), float(change[:-1])) == (
        "6",
        pytest.approx(1.4, abs=0.02),
        pytest.approx(-28.6, abs=1),
    )
    assert float(replayed) in (pytest.approx(1, abs=0.02), pytest.approx(1000, abs=20))


def test_other_kernels_are_marked_and_upper_bound_is_not_compared():
    with create_trace() as trace:
        add_gemm(trace, 30_000, 30, timing={"kernels": {"older_gemm": 30_000}})
        add_gemm(trace, 20_000, 20, timing={"is_upper_bound": True})
        add_gemm(trace, 10_000, 10)
    other, bound, same = run_blastrace("replay", env=FAKE_GPU_ENV).stdout.splitlines()[1:4]
    assert other.endswith("(other kernels)")
    assert re.match(r" +1 +<=\S+ us +\S+ us +- ", bound)
    assert same.endswith("transb=N")


def test_long_call_gets_fewer_runs():
    with create_trace() as trace:
        add_gemm(trace, 5_000_000_000, 1)
        add_gemm(trace, 95_000_000, 2)
    assert [row["runs"] for row in run_replay(env=FAKE_GPU_ENV)] == [3, 10]
    assert [row["runs"] for row in run_replay("--repeat=7", env=FAKE_GPU_ENV)] == [7, 7]


def test_captured_call_counts_per_graph_replay_with_capture_settings():
    with create_trace() as trace:
        trace.add_call("cublasSetMathMode", handle=8, mode=3)
        captured = add_gemm(trace, None, 10, gpu_work=GPU_WORK_CAPTURED)
        trace.add_call("cublasSetMathMode", handle=8, mode=0)
        for number in (1, 2, 3):
            trace.add_gpu_time(captured, 7000, delay_ns=number, replay=number)
    (row,) = run_replay(env=FAKE_GPU_ENV)
    assert row["runs"] == 25
    assert (row["calls"], row["traced_ns"]) == (3, pytest.approx(7000, rel=0.01))
    assert "MathMode=TF32_TENSOR_OP_MATH" in row["details"]


def test_calls_are_distinct_if_kernel_selection_can_differ():
    record_on_standin(make_client_argv("workload", "settings"))
    actual = {
        (row["shape"].split()[0], row["calls"], re.sub(r"ld.=\d+ ?", "", row["details"]).strip())
        for row in run_replay("--standin", env=STANDIN_ENV)
    }
    assert actual == {
        ("m=10", 3, "alpha=2.5 beta=0"),
        ("m=10", 1, "alpha=2.5 beta=1"),
        ("m=10", 1, "A%16=4 alpha=2.5 beta=0"),
        ("m=20", 1, "alpha=1 beta=0 MathMode=TF32_TENSOR_OP_MATH Workspace=1048576"),
        ("m=30", 1, "alpha=1 beta=0 MathMode=TF32_TENSOR_OP_MATH"),
        ("m=40", 1, "PointerMode=DEVICE"),
        ("m=50", 1, "alpha=1 beta=0"),
    }
    output = run_blastrace("replay", "--standin", env=STANDIN_ENV).stdout
    assert " m=10 n=4 k=2 transa=N transb=T A%16=4 beta=0\n" in output
    assert "alpha or beta is not in the trace for 1 call, so the value 1 was used." in output


def test_settings_from_filtered_calls_still_apply():
    record_on_standin(make_client_argv("workload", "settings"))
    record_on_standin(make_replay_argv("--where=@matmul(m=20)"), "replayed")
    calls = [(call["function"], call["args"]) for call in read_log("replayed")]
    assert [function.removeprefix("cublas") for function, _ in calls] == [
        *("Create_v2", "SetMathMode", "SetWorkspace_v2", "Sgemm_v2", "Sgemm_v2", "Destroy_v2")
    ]
    assert calls[1][1]["mode"] == "CUBLAS_TF32_TENSOR_OP_MATH"
    assert calls[2][1]["workspaceSizeInBytes"] == 1 << 20


def test_from_to_top_and_gpu_time_select_calls():
    with create_trace() as trace:
        for m in (1, 2, 3, 4):
            add_gemm(trace, 1000 * m, m, gap_ns=10**9)

    def list_timed_shapes(*options):
        return [row["shape"][:3] for row in run_replay(*options, env=FAKE_GPU_ENV) if row["runs"]]

    assert list_timed_shapes("--from=1.5", "--to=3.5") == ["m=3", "m=2"]
    assert list_timed_shapes("--top=1") == ["m=4"]
    assert list_timed_shapes("--where=*(gpu_ns<2500)") == ["m=2", "m=1"]


def test_trace_recorded_with_only_reports_missing_calls():
    record_trace([EXAMPLE], "--standin", "--only=@matmul", env=STANDIN_ENV)
    output = run_blastrace("replay", "--standin", "--repeat=1", env=STANDIN_ENV).stdout
    assert "cusolverDnDpotrf (2 calls): --only excluded its arguments from the trace." in output
    assert "Warning: The calls that set up a cuBLAS handle are not in the trace" in output


def test_two_recorded_replays_can_be_compared():
    record_on_standin([EXAMPLE])
    for directory in ("old", "new"):
        output = record_on_standin([BLASTRACE, "replay", "--repeat=3"], directory).stdout
    assert "Under `record`, the exact times are in its trace." in output
    compared = json.loads(run_blastrace("diff", "old", "new", "--format=json").stdout)["rows"]
    # For each of its two sizes, the example makes two gemms, a potrf and a potrs.
    assert [(row["old_calls"], row["new_calls"], row["not_compared"]) for row in compared] == [
        (4, 4, None)
    ] * 8
    assert read_distinct_calls("new") == read_distinct_calls(DEFAULT_TRACE)


CONFORMANCE_PATTERNS = {
    "matmul": "cublas@([CDH]gemm|Gemm|SgemmEx)?(Strided)?(Batched)?(Ex|_v2|_v2_64)",
    "gemv and trsm": "cublas[SZ]@(gemv|trsm)*",
    "batched solvers": "cublas[SZ]@(getr|geqrf|gels|matinv)*",
    "cusolver": "cusolverDn[DC]*",
    "generic cusolver": "cusolverDnX*",
    "other arithmetic": "cublas@(Z@(dot|herk|dgmm|geam|trmm|axpy)|Isamax)*",
}


@pytest.mark.parametrize("family", CONFORMANCE_PATTERNS)
def test_worker_and_emitted_program_make_traced_calls(family):
    """The stand-in also checks that each array is in the right memory space and is large enough."""
    record_on_standin(make_client_argv("conformance", CONFORMANCE_PATTERNS[family]))
    # getrf reports an invalid lda only in devInfo.
    where_valid = "--where=@compute(status=0),!cusolverDn?getrf(m=5,lda=4)"
    rows = json.loads(
        record_on_standin(make_replay_argv(where_valid, "--format=json"), "replayed").stdout
    )["rows"]
    assert {row["skipped"] for row in rows} <= {None, "the call is a no-op with these sizes"}
    assert sum(row["runs"] for row in rows) > 50

    def read_successful_calls(directory):
        return read_distinct_calls(directory, "@compute(status=0)")

    untimed_functions = {row["function"] for row in rows} - {
        row["function"] for row in rows if row["runs"]
    }
    assert not untimed_functions
    assert read_successful_calls("replayed") - read_successful_calls(DEFAULT_TRACE) == set()
    assert len(read_successful_calls("replayed")) > 50

    run_blastrace("replay", where_valid, "--repeat=1", "--emit-c", "calls.c")
    record_on_standin(compile_program("calls.c"), "emitted")
    assert read_successful_calls("emitted") == read_successful_calls("replayed")


def test_emitted_program_compiles_for_every_function():
    record_trace(make_client_argv("all_functions"), env=SPY_ENV)
    stderr = run_blastrace("replay", "--emit-c", "all.c").stderr
    assert set(re.findall(r"does not record what (\w+) points to", stderr)) == {"param", "sparam"}
    assert int(re.search(r"wrote ([\d,]+) distinct", stderr)[1].replace(",", "")) > 1000
    compile_program("all.c", "-fsyntax-only")


def test_cublaslt_matmul_gets_descriptors_arrays_and_algorithm():
    record_trace(make_client_argv("workload", "lt"), env=LT_ENV)
    assert {call["args"]["algoCluster"] is None for call in read_log("--where=@matmul")} == {
        True,
        False,
    }
    run_blastrace("replay", "--emit-c", "lt.c", "--repeat=1")
    for directory, command in {
        "replayed": make_replay_argv(),
        "emitted": compile_program("lt.c"),
    }.items():
        stderr = record_trace(command, "-o", directory, env=LT_ENV).stderr.splitlines()
        assert read_distinct_calls(directory) == read_distinct_calls(DEFAULT_TRACE)
        assert {line for line in stderr if not line.startswith("blastrace:")} == {
            "heuristic: workspace 1048576, B aligned to 64",
            "matmul: m=64 bias auxiliary",
            "matmul: m=128",
            "matmul: m=192 bias",
            "matmul: m=256 bias scale",
        }


def test_other_cublaslt_release_uses_first_heuristic_result():
    record_trace(make_client_argv("workload", "lt"), env=LT_ENV)
    assert read_log("--where=@matmul(m=192)")[0]["args"]["algoId"] == 12
    record_trace(make_replay_argv(), "-o", "replayed", env=LT_ENV | {"LT_IS_NEWER": "1"})
    assert read_log("replayed", "--where=@matmul(m=192)")[0]["args"]["algoId"] == 10


def test_skipped_calls_are_listed_with_reason():
    with create_trace() as trace:
        add_gemm(trace, 1000, 1)
        add_gemm(trace, None, 0)
        add_gemm(trace, None, 2, status=-1)
        add_gemm(trace, None, 2**31 - 1, ldc=2**60)
        trace.add_call("cublasDgemm_v2", m=3)
        for function in ("SetVector", "SetVector", "XtSgemm", "SgemmGroupedBatched", "Future"):
            trace.add_call(f"cublas{function}")
    rows = run_replay(env=FAKE_GPU_ENV)
    assert {(row["function"], row["calls"], row["skipped"]) for row in rows} == {
        ("cublasSgemm_v2", 1, None),
        ("cublasSgemm_v2", 1, "the call is a no-op with these sizes"),
        ("cublasSgemm_v2", 1, "the traced call never returned; only --emit-c includes it"),
        ("cublasSgemm_v2", 1, "C is larger than any GPU's memory"),
        ("cublasDgemm_v2", 1, "argument handle is missing from the trace"),
        (
            "cublasSetVector",
            2,
            "it is a transfer, and the trace does not record the kind of host memory",
        ),
        (
            "cublasXtSgemm",
            1,
            "the trace does not record whether cublasXt's operands were in host or device memory",
        ),
        ("cublasSgemmGroupedBatched", 1, "the trace records the sizes of the first group only"),
        ("cublasFuture", 1, "the function is unknown to this build of blastrace"),
    }
    output = run_blastrace("replay", env=FAKE_GPU_ENV).stdout
    assert all(f": {row['skipped']}.\n" in output for row in rows if row["skipped"])
    table = csv.DictReader(
        run_blastrace("replay", "--format=csv", env=FAKE_GPU_ENV).stdout.splitlines()
    )
    assert [line["skipped"] or None for line in table] == [row["skipped"] for row in rows]


def test_standin_skips_unsupported_functions():
    record_trace(make_client_argv("workload", "lt"), env=LT_ENV)
    rows = run_replay("--standin", env=STANDIN_ENV)
    assert [row["skipped"] for row in rows] == ["the stand-in does not support the function"] * 4


def test_crash_or_allocation_failure_affects_only_that_call():
    with create_trace() as trace:
        add_gemm(trace, 4000, 4)
        add_gemm(trace, 3000, 3, k=666)  # the mock crashes on this k
        add_gemm(trace, 2000, 2**31 - 1, k=4000)
        add_gemm(trace, 1000, 1)
    rows = run_replay(env=FAKE_GPU_ENV, status=1)
    assert [row["failure"] for row in rows] == [
        None,
        "crashed with signal 11",
        "allocating C failed with cudaErrorMemoryAllocation",
        None,
    ]
    assert rows[3]["replayed_ns"] == pytest.approx(1000, rel=0.01)


def test_traced_failure_is_reproduced():
    with create_trace() as trace:
        add_gemm(trace, None, 64, ldc=63, status=7)
    output = run_blastrace("replay", "--standin", env=STANDIN_ENV).stdout
    assert "(1 call): returned INVALID_VALUE, as in the trace.\n" in output
    run_blastrace("replay", "--emit-c", "bug.c")
    output = run_process(*compile_program("bug.c"), env=STANDIN_ENV, status=1).stdout
    assert re.search(r"cublasSgemm_v2\(handle, .*, 63\) returned 7\n", output)


def test_injected_fault_fails_replay():
    record_on_standin([EXAMPLE])
    rules = ["cusolverDnDpotrf(n=64):info=3", "cusolverDnDpotrs(n=64):error=ALLOC_FAILED"]
    result = run_blastrace(
        "inject", "--standin", *rules, "--", *make_replay_argv(), env=STANDIN_ENV, status=1
    )
    assert "n=64 uplo=LOWER (1 call): returned a devInfo of 3.\n" in result.stdout
    assert "n=64 nrhs=1 uplo=LOWER (1 call): returned ALLOC_FAILED.\n" in result.stdout


def test_trace_strings_are_sanitized_in_emitted_program():
    special_text = 'GPU */ int main; /* "??/\\\n#error'
    with create_trace(gpus=special_text, libraries=special_text) as trace:
        add_gemm(trace, 1000, 8, alpha_value=float("nan"), beta_value=float("-inf"))
    run_blastrace("replay", "--emit-c", "calls.c")
    assert " * Traced on: GPU __ int main, " in Path("calls.c").read_text()
    output = run_process(*compile_program("calls.c"), env=STANDIN_ENV).stdout
    assert re.fullmatch(r"cublasSgemm_v2  m=8 n=4 k=2 \S+ \S+\n    at most \S+ us\n", output)


def test_scalar_values_are_preserved_in_each_type():
    record_on_standin(make_client_argv("conformance", "cublas@(Hgemm|Cgemm|Zgemm|Cgemm_v2|GemmEx)"))
    record_on_standin(make_replay_argv("--where=@matmul(status=0)"), "replayed")

    def read_alphas(directory):
        names = ("alpha", "alpha_imag", "alpha_value", "alpha_value_imag")
        return {
            (call["function"], name, value)
            for call in read_log(directory, "--where=@matmul(status=0,m>0,n>0,k>0)")
            for name in names
            if isinstance(value := call["args"].get(name), float) and value not in (0, 1)
        }

    assert read_alphas("replayed") == read_alphas(DEFAULT_TRACE)
    assert len({function for function, *_ in read_alphas(DEFAULT_TRACE)}) == 5


@pytest.mark.skipif(has_gpu(), reason="there is a GPU")
def test_error_without_gpu_suggests_standin():
    record_on_standin([EXAMPLE])
    result = run_blastrace("replay", env=REAL_ENV, status=1)
    assert result.stdout == ""
    assert re.fullmatch(
        r"blastrace: no GPU is available for the replay: .*--standin.*\n", result.stderr
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--top=0"], "--top '0': expected a number from 1"),
        (["--repeat=x"], "--repeat 'x': expected a number from 1"),
        (["--cache=hot"], "expected one of fresh, warm, cold"),
        (["missing"], "missing"),
        (["--emit-c=no/such.c"], "cannot write no/such.c: No such file"),
        (["--emit-c=none.c", "--where=@solver"], "there is no call to write"),
    ],
)
def test_invalid_usage_is_rejected(options, message):
    with create_trace() as trace:
        add_gemm(trace, 1000, 1)
    assert message in run_blastrace("replay", *options, status=2).stderr
    assert not list(Path().glob("*.c"))


def test_command_and_worker_link_no_cuda_library():
    for program in (BLASTRACE, BUILD_DIRECTORY / "lib/blastrace/replayer"):
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run_process("readelf", "-d", program).stdout)
        assert "libc.so.6" in needed
        assert not [name for name in needed if name.startswith("libcu")]
