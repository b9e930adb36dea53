"""Real jobs in Python frameworks."""

import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from support.cli import assert_trace_complete, read_report, record_trace, run_blastrace
from support.gpu_jobs import make_job_argv, make_module_param, require_module
from support.paths import SOURCE_DIRECTORY, has_gpu
from support.process import run_process

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")
TORCH_JOB = [sys.executable, SOURCE_DIRECTORY / "tools/examples/job.py"]


@require_module("torch")
def test_pytorch_job_prints_report_and_unchanged_results():
    result = run_blastrace("--", *TORCH_JOB, env={})
    assert result.stdout == run_process(*TORCH_JOB, env={}).stdout
    time = r"[\d.]+ [num]?s"
    assert re.search(rf"\n +50 +0 +{time} +[\d.]+% .* m=2048 n=4096 k=1024 .*16BF", result.stderr)
    assert re.search(rf"\n +1 +0 +{time} .* cusolverDn\w+getrf  m=2048 n=2048", result.stderr)
    record_trace(TORCH_JOB, env={})
    assert_trace_complete()


@require_module("torch")
def test_injected_fault_raises_pytorch_error():
    result = run_blastrace("inject", "@matmul:when=10+", "--", *TORCH_JOB, env={}, status=1)
    assert re.search(
        r"RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling", result.stderr
    )


FRAMEWORKS = [make_module_param(name) for name in ("torch", "jax", "cupy")]
# XLA picks its kernels by timing them, and prefers its own to cuBLAS's.
DETERMINISTIC_ENV = {"XLA_FLAGS": "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false"}
NVIDIA_LOG_ENV = {
    "CUBLAS_LOGINFO_DBG": "1",
    "CUBLAS_LOGDEST_DBG": "cublas.log",
    "CUBLASLT_LOG_LEVEL": "5",
    "CUBLASLT_LOG_FILE": "cublasLt.log",
    "CUSOLVERDN_LOG_LEVEL": "5",
    "CUSOLVERDN_LOG_FILE": "cusolver.log",
}
# With NVIDIA's logs on, an untraced PyTorch corrupts its heap as it exits.
WITHOUT_TEARDOWN = "import os, runpy, sys; runpy.run_path(sys.argv[1]); os._exit(0)"
# The log also has the calls within a library, which a preload cannot intercept.
INTERNAL_CALLERS = {
    f"cusolverDnX{name}": f"^cusolverDn[SDCZ]{name}$"
    for routine in ("getrf", "potrf")
    for name in (routine, f"{routine}_bufferSize")
}
LOGGED_CALL = re.compile(r"^I! cuBLAS .*? (cublas\w+)\(|\[Api\]\[(\w+)\]", re.MULTILINE)


def list_public_functions(selector):
    return set(re.findall(r"^(\w+)\(", run_blastrace("list", selector).stdout, re.MULTILINE))


def count_logged_calls():
    text = "".join(path.read_text() for path in Path().glob("*.log"))
    return Counter(match[match.lastindex] for match in LOGGED_CALL.finditer(text))


def count_traced_calls(is_nested):
    rows = read_report()["rows"]
    return Counter({row["function"]: row["calls"] for row in rows if row["nested"] == is_nested})


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_results_are_bit_identical_and_trace_is_complete(framework):
    untraced = run_process(*make_job_argv(f"{framework}_job.py"), env=DETERMINISTIC_ENV).stdout
    assert len(set(untraced.split())) == 7
    assert (
        record_trace(make_job_argv(f"{framework}_job.py"), env=DETERMINISTIC_ENV).stdout == untraced
    )
    assert_trace_complete()


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_call_counts_match_nvidia_logs(framework):
    # The log is of an untraced run, because blastrace's own queries would show in it.
    python, script = make_job_argv(f"{framework}_job.py")
    command = [python, "-c", WITHOUT_TEARDOWN, script]
    run_process(*command, env=DETERMINISTIC_ENV | NVIDIA_LOG_ENV)
    record_trace(command, "--nested", "--all", env=DETERMINISTIC_ENV)
    logged, top_level, nested = (
        count_logged_calls(),
        count_traced_calls(False),
        count_traced_calls(True),
    )
    traced = top_level + nested
    for name, callers in INTERNAL_CALLERS.items():
        traced[name] += sum(
            n for caller, n in (top_level + nested).items() if re.search(callers, caller)
        )
    print("logged    top nested")
    for name in sorted((logged + traced).keys() & list_public_functions("*")):
        mark = "" if logged[name] == traced[name] else "  differs"
        print(f"{logged[name]:6} {top_level[name]:6} {nested[name]:6} {name}{mark}")
    print("logged under no public name:", sorted(logged.keys() - list_public_functions("*")))

    assert top_level.keys() & list_public_functions("@matmul")
    assert top_level.keys() & list_public_functions("@solver")
    compared = (logged.keys() & list_public_functions("*")) | (
        traced.keys() & list_public_functions("@compute")
    )
    compared.discard("cublasGetMathMode")  # also called internally by cuBLAS
    assert {name: traced[name] for name in compared} == {name: logged[name] for name in compared}
