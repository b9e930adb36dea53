"""Runs the examples in docs/babeltrace.md. On the fake GPU, a GEMM takes m microseconds."""

import importlib.util
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support import lttng_session
from support.cli import assert_trace_complete, read_log, read_report_rows
from support.fake_gpu import make_environment
from support.paths import (
    BLASTRACE,
    BUILD_CONFIG,
    BUILD_DIRECTORY,
    CLIENT_DIRECTORY,
    SOURCE_DIRECTORY,
)
from support.process import run_process

PAGE = (SOURCE_DIRECTORY / "docs/babeltrace.md").read_text()
COMBINED_EXAMPLE, BLOCKING_EXAMPLE, FILTER_EXAMPLE = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
(JOIN_SCRIPT,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def run_example(example):
    """Runs the example verbatim, with an `lttng` that connects only to the test's daemon."""
    Path("solver").symlink_to(CLIENT_DIRECTORY / "user_tracepoint")
    with lttng_session.start_daemon() as daemon:
        assignments = [f"{name}={value}" for name, value in daemon.env.items()]
        lttng = shlex.join(
            ["env", *assignments, shutil.which("lttng"), "--no-sessiond", "--group=none"]
        )
        variables = {"PREFIX": str(BUILD_DIRECTORY), "LTTNG_HOME": daemon.home}
        variables["PATH"] = f"{BLASTRACE.parent}:{os.environ['PATH']}"
        if runtime := BUILD_CONFIG["sanitizer_runtime"]:
            example = example.replace("libblastrace.so", f"libblastrace.so:{runtime}")
        script = f'lttng() {{ {lttng} "$@"; }}\n{example}'
        return run_process("bash", "-ec", script, env=make_environment(**variables)).stdout


def test_session_records_calls_with_user_tracepoints():
    output = run_example(COMBINED_EXAMPLE)
    events = re.findall(r"(solver:step|cublas:cublasSgemm_v2): .*? m = (\d+)", output)
    step = ["solver:step", "cublas:cublasSgemm_v2", "cublas:cublasSgemm_v2"]
    assert events[:9] == [(name, m) for m in ("128", "256", "512") for name in step]
    assert re.search(r"\n +7 +1 +1.79 ms .* cublasSgemm_v2\n", output)
    assert_trace_complete("job-trace")


def test_blocking_channel_loses_no_call():
    run_example(BLOCKING_EXAMPLE)
    assert read_report_rows("blocking-trace")["cublasSgemm_v2"]["calls"] == 5007


def test_filters_select_failed_and_large_calls():
    run_example(FILTER_EXAMPLE)
    recorded = [(call["args"]["m"], call["gpu_ns"]) for call in read_log("filtered-trace")]
    assert recorded == [(256, 256000)] * 2 + [(512, 512000)] * 2 + [(64, None)]


@pytest.mark.skipif(not importlib.util.find_spec("bt2"), reason="needs python3-bt2")
def test_script_joins_calls_to_gpu_time():
    run_example(COMBINED_EXAMPLE)
    output = run_process(sys.executable, "-c", JOIN_SCRIPT, "job-trace").stdout.splitlines()
    assert output == [f"cublasSgemm_v2 m={m}: {2000 * m} ns" for m in (512, 256, 128)]
