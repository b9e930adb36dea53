"""Faults and sweeps, against NVIDIA's libraries on a GPU."""

import os

import pytest
from support.cli import run_blastrace
from support.expected.fault_effects import CASES
from support.gpu_jobs import make_job_argv, make_module_param
from support.paths import BLASTRACE, REAL_ENV, has_gpu, make_client_argv
from support.process import run_process
from support.sweep import assert_expected_verdicts, run_sweep

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")


def run_with_fault(rule, scenario):
    return run_blastrace(
        "inject", rule, "--", *make_client_argv("fault_effects", scenario), env=REAL_ENV
    ).stdout


@pytest.mark.parametrize(("scenario", "rule", "expected"), CASES)
def test_fault_changes_exactly_one_result_element(scenario, rule, expected):
    assert run_with_fault(rule, scenario) == expected


def test_delay_blocks_stream_but_not_thread():
    call_ms, stream_ms = map(int, run_with_fault("cublasSgemm:when=2:delay=500ms", "timed").split())
    assert call_ms < 500 <= stream_ms


def test_captured_faults_apply_at_graph_replay():
    before, after, ms = run_with_fault(
        "cublasSgemm:poison=nan:delay=200ms", "captured"
    ).splitlines()
    assert (before, after) == ("1 1 1 1 1 1 1 1", "1 nan 3 1 3 3 1 1")
    assert int(ms) >= 200


@pytest.mark.parametrize("program", ["error_handling", "error_handling_legacy"])
def test_sweep_verdicts_match_standin(program):
    points = run_sweep("-j6", "--timeout=25", "--", *make_client_argv(program), env=REAL_ENV)[
        "points"
    ]
    assert_expected_verdicts(points, f"{program}.c")


@pytest.mark.parametrize("module", [make_module_param("torch"), make_module_param("cupy")])
def test_framework_findings_are_reproducible(module):
    job = make_job_argv("small_solve.py", module)
    points = run_sweep("-j6", "--", *job, status=None)["points"]
    assert {"reported"} <= {point["verdict"] for point in points}
    path = {"PATH": f"{BLASTRACE.parent}:{os.environ['PATH']}"}
    for point in points:
        print(point["verdict"], point["function"], point["fault"], point["evidence"], sep=" | ")
        if point["verdict"] in ("ignored", "crashed"):
            result = run_process("bash", "-c", point["reproduce"], env=path, status=None)
            print("    again:", result.returncode, result.stdout, result.stderr[-300:])
            assert " fired " in result.stderr
            assert (result.returncode > 128) == (point["verdict"] == "crashed")
