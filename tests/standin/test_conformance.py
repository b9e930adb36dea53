"""Runs the conformance program on the stand-in, which must match a GPU's statuses and results."""

import re
from pathlib import Path

from support.cli import read_log, record_trace
from support.paths import (
    BUILD_CONFIG,
    BUILD_DIRECTORY,
    CLIENT_DIRECTORY,
    MOCK_ENV,
    make_client_argv,
)
from support.process import run_process

STANDIN_DIRECTORY = BUILD_DIRECTORY / "lib/blastrace/standin"
STANDIN_ENV = {"LD_LIBRARY_PATH": str(STANDIN_DIRECTORY)}


def read_dynamic_symbols(file, symbol_type):
    listing = run_process("nm", "--dynamic", "--format=posix", file).stdout
    return set(re.findall(rf"^(cu\w+)\S* {symbol_type} ", listing, re.MULTILINE))


def test_standin_passes_all_cases():
    output = run_process(*make_client_argv("conformance"), env=STANDIN_ENV).stdout
    assert re.fullmatch(r"\d{5,} cases, 0 mismatches\n", output)


def test_conformance_program_detects_no_op_library():
    preload = next(Path(MOCK_ENV["LD_LIBRARY_PATH"].split(":")[0]).glob("libcublas.so.*"))
    env = STANDIN_ENV | {"LD_LIBRARY_PATH": f"{STANDIN_DIRECTORY}:{MOCK_ENV['LD_LIBRARY_PATH']}"}
    command = make_client_argv("conformance", "cublasZhpr2_v2")
    output = run_process(*command, env=env | {"LD_PRELOAD": str(preload)}, status=1).stdout
    assert "A differs by" in output
    assert "[n<0]: status is 0, expected 7" in output


def test_every_exported_function_has_a_case():
    tested = set(
        run_process(*make_client_argv("conformance", "--list"), env=STANDIN_ENV).stdout.split()
    )
    tested |= read_dynamic_symbols(CLIENT_DIRECTORY / "conformance", "U")
    major = BUILD_CONFIG["cuda_major"]
    libraries = [f"libcublas.so.{major}", f"libcusolver.so.{major - 1}", f"libcudart.so.{major}"]
    exported = set().union(
        *(read_dynamic_symbols(STANDIN_DIRECTORY / library, "T") for library in libraries)
    )
    assert len(exported) > 700
    # These destroy the context or terminate the process, so test_limits.py covers them.
    assert exported - tested == {"cudaDeviceReset", "cudaLaunchKernel", "cudaLaunchKernelExC"}


def test_cases_pass_under_record():
    output = record_trace(make_client_argv("conformance", "*potr*"), "--standin", env={}).stdout
    assert output.endswith(" cases, 0 mismatches\n")
    calls = read_log("--where=cusolverDnZpotrf")
    assert {call["status"] for call in calls} == {
        "CUSOLVER_STATUS_SUCCESS",
        "CUSOLVER_STATUS_INVALID_VALUE",
    }
    assert {call["gpu_ns"] for call in calls} == {None}
