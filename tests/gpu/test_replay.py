"""`blastrace replay` against NVIDIA's libraries."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support.cli import read_report, record_trace, run_blastrace
from support.gpu_jobs import require_module
from support.paths import (
    BLASTRACE,
    BUILD_CONFIG,
    REAL_ENV,
    SOURCE_DIRECTORY,
    has_gpu,
    make_client_argv,
    make_library_env,
)
from support.replay import compile_program, read_distinct_calls, run_replay

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")

# PyTorch bundles its own cuBLAS, and the replay must load the same library.
JOB = """
import runpy, sys
runpy.run_path(sys.argv[1])
mapped = {line.split()[-1] for line in open("/proc/self/maps")}
open("mapped", "w").write("\\n".join(sorted(mapped)))
"""


def read_job_library_directories():
    paths = Path("mapped").read_text().splitlines()
    names = ["libcublas.", "libcudart.", "libcusolver.", "libcusparse.", "libnvJit", "libcupti."]
    return dict.fromkeys(Path(path).parent for name in names for path in paths if name in path)


def print_kernels(row):
    for source in ("traced", "replayed"):
        print(f"    {source:8} {row[source + '_kernels']!s:.400}")


def index_rows_by_shape(rows):
    """Maps each function and shape to the row of its most expensive distinct call."""
    return {(row["function"], row["shape"]): row for row in reversed(rows) if row["runs"]}


@require_module("torch")
def test_ten_most_expensive_pytorch_shapes_replay_within_ten_percent():
    record_trace([sys.executable, "-c", JOB, SOURCE_DIRECTORY / "tools/examples/job.py"], env={})
    env = make_library_env(*read_job_library_directories())
    print(run_blastrace("replay", env=env, status=None).stdout)
    states = ["fresh", "warm", "cold"]
    replayed = [
        index_rows_by_shape(run_replay("--cache", state, env=env, status=None)) for state in states
    ]

    top_rows = read_report("--by=shape", "--where=@compute")["rows"][:10]
    assert len(top_rows) == 10
    print("calls  traced us", *(f"{state:>16}" for state in states))
    changes = {}
    for traced in top_rows:
        key = traced["function"], traced["shape"]
        times = [rows[key]["replayed_ns"] if key in rows else float("nan") for rows in replayed]
        ratios = [time / traced["gpu_p50_ns"] - 1 for time in times]
        cells = [f"{t / 1e3:8.1f} {r:+7.1%}" for t, r in zip(times, ratios, strict=True)]
        print(f"{traced['calls']:5} {traced['gpu_p50_ns'] / 1e3:10.1f}", *cells, *key)
        changes[key] = ratios[0]
        if (row := replayed[0].get(key)) and row["traced_kernels"] != row["replayed_kernels"]:
            print_kernels(row)
    assert {row["replayed_method"] for row in replayed[0].values()} == {"kernels"}
    assert {key: change for key, change in changes.items() if not abs(change) <= 0.1} == {}


@pytest.mark.parametrize("scenario", ["lt", "settings"])
def test_replay_runs_same_kernels(scenario):
    record_trace(make_client_argv("workload", scenario), env=REAL_ENV)
    rows = run_replay(env=REAL_ENV, status=None)
    for row in rows:
        print(row["shape"], row["failure"], row["traced_ns"], row["replayed_ns"])
        print_kernels(row)
    assert len(rows) == {"lt": 4, "settings": 7}[scenario]
    for row in rows:
        assert row["traced_kernels"]
        assert row["replayed_kernels"] == row["traced_kernels"]


def test_recorded_replays_are_comparable_and_emitted_program_makes_same_calls():
    record_trace(make_client_argv("workload", "lt"), "-o", "job", env=REAL_ENV)
    for directory in ("old", "new"):
        record_trace([BLASTRACE, "replay", "job"], "-o", directory, env=REAL_ENV)
    print(run_blastrace("diff", "old", "new").stdout)
    compared = json.loads(run_blastrace("diff", "old", "new", "--format=json").stdout)
    assert compared["time"] == "gpu"
    assert [row["not_compared"] for row in compared["rows"]] == [None] * 4

    if not shutil.which("cc") or not Path(BUILD_CONFIG["includes"].split(";")[0]).is_dir():
        pytest.skip("no compiler or no headers for the emitted program")
    run_blastrace("replay", "job", "--emit-c", "job.c")
    print(record_trace(compile_program("job.c"), "-o", "emitted", env=REAL_ENV).stdout)
    assert read_distinct_calls("emitted") == read_distinct_calls("old")


def test_nvidia_libraries_accept_generated_arguments():
    solvers = "cusolverDnZ*|cusolverDnX@(getr|potr|geqrf)*|cublasZ@(get|geq|gel)*"
    cases = f"@({solvers}|cublasZ@(gemm|gemv|trsm)?(_v2|Batched)|cublasHgemm)"
    record_trace(make_client_argv("conformance", cases), env=REAL_ENV, status=None)
    rows = run_replay(
        "--where=@compute(status=0)", "--repeat=1", "--cache=warm", env=REAL_ENV, status=None
    )
    # The conformance program also passes bad arguments that only devInfo reports.
    failed = [row for row in rows if row["failure"] and "devInfo of -" not in row["failure"]]
    ran = {row["function"] for row in rows if row["runs"]}
    print(f"{len(rows)} distinct calls, {len(ran)} functions ran, {len(failed)} calls failed")
    for row in failed[:20]:
        print(row["function"], row["shape"], row["details"], row["failure"])
    assert len(ran) >= 30
    assert not failed
