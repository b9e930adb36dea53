"""--check-numerics, with NVIDIA's libraries on a GPU."""

import pytest
from support.cli import read_report, record_trace
from support.expected.non_finite import CASES, LT_CASES, read_non_finite_findings
from support.gpu_jobs import make_job_argv, require_module
from support.paths import REAL_ENV, has_gpu, make_client_argv
from support.process import run_process

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")
CHECK_NUMERICS = "--check-numerics"


@pytest.mark.parametrize("scenario", CASES | LT_CASES)
def test_findings_match_those_without_gpu(scenario):
    print(
        record_trace(
            make_client_argv("overflows", *scenario.split()), CHECK_NUMERICS, env=REAL_ENV
        ).stderr
    )
    assert read_non_finite_findings() == [(CASES | LT_CASES)[scenario]]


def test_captured_call_is_skipped_with_warning():
    result = record_trace(
        make_client_argv("fault_effects", "captured"), CHECK_NUMERICS, env=REAL_ENV
    )
    assert result.stdout.splitlines()[:2] == ["1 1 1 1 1 1 1 1", "1 3 3 1 3 3 1 1"]
    assert "skipped the calls that were captured" in result.stderr


@require_module("torch")
def test_overflowing_pytorch_layer_is_reported():
    job = make_job_argv("torch_nvtx.py", "overflow")
    print(record_trace(job, CHECK_NUMERICS, env={}).stderr)
    [finding] = [finding for finding in read_report()["non_finite"] if finding["origin"] == "call"]
    assert (finding["range"], finding["value"], finding["element"][1:]) == (
        "second",
        "Inf",
        "[7,0]",
    )


@require_module("torch")
def test_finite_pytorch_job_has_no_finding():
    result = record_trace(make_job_argv("torch_job.py"), CHECK_NUMERICS, env={})
    print(result.stderr)
    assert read_report()["non_finite"] == []
    assert "No checked call turned" in result.stderr


@require_module("torch")
def test_large_results_are_unchanged():
    job = make_job_argv("torch_large_matmuls.py")
    untraced, checked = run_process(*job, env={}), record_trace(job, CHECK_NUMERICS, env={})
    print("untraced:", untraced.stderr, "checked:", checked.stderr, sep="\n")
    assert checked.stdout == untraced.stdout
    assert read_non_finite_findings() == []
