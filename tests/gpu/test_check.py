"""`check` on correct jobs in Python frameworks."""

import pytest
from support.cli import read_findings, read_log, record_trace, run_blastrace
from support.gpu_jobs import make_job_argv, require_module
from support.paths import has_gpu

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")


@pytest.mark.parametrize(
    "job",
    [
        pytest.param(job, marks=require_module(job.split("_")[0]))
        for job in ("torch_job", "torch_threads", "jax_job", "cupy_job")
    ],
)
def test_correct_job_has_no_error(job):
    record_trace(make_job_argv(f"{job}.py"), env={})
    print(run_blastrace("check", status=None).stdout)
    assert read_log("--where=@solver")
    findings = read_findings()
    assert [f for f in findings if f["severity"] == "error"] == []
    assert not {f["id"] for f in findings} & {"host_scalar", "device_scalar", "wrong_device"}
