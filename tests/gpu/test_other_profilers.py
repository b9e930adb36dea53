"""Other profilers work together with blastrace, and frameworks' CUDA graphs are timed."""

import shutil
from pathlib import Path

import pytest
from support.cli import read_calls, read_log, read_report, record_trace
from support.gpu_jobs import make_job_argv, make_module_param, require_module
from support.paths import BLASTRACE, REAL_ENV, has_gpu, make_client_argv
from support.process import run_process

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")


def find_tool(name):
    bundled_paths = Path("/opt/nvidia").glob(f"nsight-compute/*/host/target-linux-x64/{name}")
    return shutil.which(name) or next(bundled_paths, None) or pytest.skip(f"no {name}")


@pytest.mark.parametrize("order", ["first", "later"])
@pytest.mark.parametrize(
    ("module", "selector"),
    [make_module_param("torch", "@matmul"), make_module_param("jax", "@solver")],
)
def test_framework_profiler_records_its_kernels(module, selector, order):
    command = make_job_argv("framework_profiler.py", module, order)
    kernel_counts = record_trace(
        command, env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    ).stdout.split()
    assert kernel_counts
    assert "0" not in kernel_counts
    methods = {call["args"]["n"]: call["gpu_method"] for call in read_log(f"--where={selector}")}
    assert methods == {256: "events", 512: "events"} | (
        {128: "kernels"} if order == "later" else {}
    )


def test_nsys_records_kernels():
    command = make_client_argv("gpu_blas", "one_large_gemm")
    record_trace(
        [
            find_tool("nsys"),
            "profile",
            "--trace=cuda",
            "--sample=none",
            "-o",
            "nsys_report",
            *command,
        ],
        env=REAL_ENV,
        status=None,
    )
    assert [call["gpu_method"] for call in read_calls("cublasSgemm_v2")] == ["events"] * 2
    assert b"gemm" in next(Path().glob("nsys_report.*")).read_bytes()


@pytest.mark.parametrize("outermost", ["blastrace", "ncu"])
def test_ncu_measures_kernels(outermost):
    ncu = [find_tool("ncu"), "--clock-control=none", "--metrics=gpu__time_duration.sum"]
    program = make_client_argv("gpu_blas", "device_scalars")
    expected_count = run_process(*ncu, *program, env=REAL_ENV, status=None).stdout.count(
        "gpu__time_duration.sum"
    )
    if not expected_count:
        pytest.skip("ncu cannot read this GPU's counters")
    record_argv = [BLASTRACE, "record", "--"]
    combined_argv = [*ncu, *record_argv] if outermost == "ncu" else [*record_argv, *ncu]
    assert (
        run_process(*combined_argv, *program, env=REAL_ENV).stdout.count("gpu__time_duration.sum")
        == expected_count
    )
    assert read_calls("cublasSscal_v2")[0]["gpu_method"] == "events"


def test_compute_sanitizer_checks_kernels():
    command = [find_tool("compute-sanitizer"), *make_client_argv("gpu_solver", "batch")]
    assert "ERROR SUMMARY: 0 errors" in record_trace(command, env=REAL_ENV).stdout
    assert [(c["dev_info"], c["gpu_method"]) for c in read_log("--where=@solver")] == [
        (0, "events"),
        (5, "events"),
    ]


@require_module("torch")
@pytest.mark.parametrize("mode", ["manual", "compile"])
def test_pytorch_graph_replays_have_shapes_and_times(mode):
    record_trace(make_job_argv("torch_graph.py", mode), env={})
    (row,) = read_report("--by=shape", "--where=@matmul")["rows"]
    assert row["shape"].startswith("m=768 n=96 k=1024")
    assert (row["replays"], row["gpu_method"], row["untimed"]) == (20, "kernels", 0)
