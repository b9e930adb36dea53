"""The benchmarks that need a GPU: small calls and real models, beside nsys and other tools."""

import importlib.util
import shutil
import statistics
import sys
from argparse import Namespace
from pathlib import Path

from paths import BENCH_DIRECTORY, PROGRAM_DIRECTORY, Command, make_record_prefix
from tables import (
    UNTRACED,
    Timings,
    compute_overhead_ratios,
    compute_overheads,
    compute_relative_overheads,
    format_percent,
    format_range,
    format_ratio,
    print_overheads,
    print_table,
)
from workers import make_commands, measure_workloads

SMALL_CALLS = ["saxpy1024", "sgemm64", "sgemm512", "ltmatmul64"]
NVIDIA_LOG: Command = ["env", "CUBLAS_LOGINFO_DBG=1", "CUBLAS_LOGDEST_DBG=cublas.log"]
NVIDIA_LOG += ["CUBLASLT_LOG_LEVEL=5", "CUBLASLT_LOG_FILE=lt.log"]
NVIDIA_LOG += ["CUSOLVERDN_LOG_LEVEL=5", "CUSOLVERDN_LOG_FILE=solver.log"]
MODEL_WORKER: Command = [sys.executable, BENCH_DIRECTORY / "models.py"]


def make_nsys_prefix() -> Command:
    """Nsight Compute ships a copy of nsys that collects, though it cannot write a report."""
    copies = Path("/opt/nvidia").glob("nsight-compute/*/host/target-linux-x64/nsys")
    nsys = shutil.which("nsys") or next(copies, None) or sys.exit("nsys is not on PATH.")
    return [nsys, "profile", "--trace=cuda,cublas-verbose", "--sample=none", "--cpuctxsw=none"]


def make_tool_prefixes() -> dict[str, Command]:
    return {
        UNTRACED: [],
        "blastrace": make_record_prefix(),
        "nsys": make_nsys_prefix(),
        "CUPTI alone": ["env", f"CUDA_INJECTION64_PATH={PROGRAM_DIRECTORY}/libcupti_baseline.so"],
    }


def is_installed(module: str) -> bool:
    if not importlib.util.find_spec(module):
        print(f"\n{module} is not installed, so its workloads did not run.")
        return False
    return True


def run_calls_suite(options: Namespace) -> None:
    worker: Command = [PROGRAM_DIRECTORY / "gpu_calls"]
    prefixes = make_tool_prefixes() | {"`--no-dev-info`": make_record_prefix("--no-dev-info")}
    commands = make_commands(prefixes, worker, options.processes)
    commands |= make_commands({"NVIDIA's log": NVIDIA_LOG}, worker, 1)
    workloads = [*SMALL_CALLS, "potrf16", "batched16", "replay16"]
    results = measure_workloads(commands, workloads, options.rounds)
    print_overheads("Small calls in a hot loop", results)
    ratios = [
        statistics.median(compute_overhead_ratios(results[workload], "blastrace", "nsys"))
        for workload in SMALL_CALLS
    ]
    mean = format_ratio(statistics.geometric_mean(ratios)) if min(ratios) > 0 else "below the noise"
    print(f"\nGeometric mean of the first four ratios: {mean}.")
    dev_info_ns = compute_overheads(results["potrf16"], "blastrace", baseline="`--no-dev-info`")
    print(f"Collecting devInfo after potrf16: {format_range(dev_info_ns)}.")


def measure_models(module: str, workloads: list[str], options: Namespace) -> dict[str, Timings]:
    if not is_installed(module):
        return {}
    worker: Command = ["env", "XLA_PYTHON_CLIENT_PREALLOCATE=false", *MODEL_WORKER]
    commands = make_commands(make_tool_prefixes(), worker, options.processes)
    if module == "torch":
        commands |= make_commands(
            {"`--all`": make_record_prefix("--all")}, worker, options.processes
        )
        commands |= make_commands({"NVIDIA's log": NVIDIA_LOG}, worker, 1)
        commands["`torch.profiler`"] = [[*worker, "--profile"]]
    return measure_workloads(commands, workloads, options.rounds)


def run_pytorch_suite(options: Namespace) -> None:
    results = measure_models("torch", ["gpt2_decode", "training_step"], options)
    if not results:
        return
    print_overheads("A step of a model in PyTorch", results)
    ratios = compute_overhead_ratios(results["gpt2_decode"], "`--all`", "nsys")
    print(f"\ngpt2_decode with `--all` ÷ nsys: {format_range(ratios, format_ratio)}.")
    overheads = compute_relative_overheads(results["training_step"], "blastrace")
    print(f"Added to training_step: {format_range(overheads, format_percent)}.")


def run_paused_suite(options: Namespace) -> None:
    if not is_installed("torch"):
        return
    paused = [*make_record_prefix("--paused"), *MODEL_WORKER]
    capture_range = [*make_record_prefix("--capture-range=cuda"), *MODEL_WORKER]
    states = {
        "before the first `start`": paused,
        "after a graph capture": [*paused, "--after-capture"],
        "after `stop`": [*capture_range, "--after-stop"],
    }
    # In this order, because a process that has run graph_replay has captured a graph.
    workloads = ["gpt2_decode", "graph_replay"]
    commands = make_commands({UNTRACED: MODEL_WORKER} | states, [], options.processes)
    results = measure_workloads(commands, workloads, options.rounds).values()
    rows = [[UNTRACED, *(format_range(timings[UNTRACED]) for timings in results)]]
    for state in states:
        overheads = [compute_relative_overheads(timings, state) for timings in results]
        rows.append([state, *(format_range(values, format_percent) for values in overheads)])
    rows[1][2] = ""  # a graph replay implies a capture
    print_table("Added to a step while recording is paused", ["state", *workloads], rows)


def run_other_frameworks_suite(options: Namespace) -> None:
    results = measure_models("jax", ["jax_step"], options)
    print_overheads("JAX and CuPy", results | measure_models("cupy", ["cupy_solve"], options))
