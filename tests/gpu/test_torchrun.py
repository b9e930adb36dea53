"""Two ranks under real torchrun, on one GPU."""

import importlib.util
import sys

import pytest
from support.cli import assert_trace_complete, read_report, run_blastrace
from support.cluster import get_gemm_metric_by_rank
from support.paths import BLASTRACE, SOURCE_DIRECTORY, has_gpu
from support.process import run_process

pytestmark = pytest.mark.skipif(
    not has_gpu() or not importlib.util.find_spec("torch"), reason="no GPU, or no PyTorch"
)
RENDEZVOUS_OPTIONS = ["--master-addr=127.0.0.1", "--master-port=29611"]
TORCHRUN = [
    sys.executable,
    "-m",
    "torch.distributed.run",
    *RENDEZVOUS_OPTIONS,
    "--nproc-per-node=2",
]
JOB = SOURCE_DIRECTORY / "tests/gpu/jobs/torch_imbalanced_ranks.py"
RECORD = [BLASTRACE, "record", "--"]


@pytest.mark.parametrize(
    "command",
    [[*RECORD, *TORCHRUN, JOB], [*TORCHRUN, "--no-python", *RECORD, sys.executable, JOB]],
    ids=["outside torchrun", "on each rank"],
)
def test_rank_with_larger_matrices_is_straggler(command):
    print(run_process(*command, env={}).stderr)
    print(run_blastrace("report", "--by=rank").stdout)
    assert get_gemm_metric_by_rank() == {0: 20, 1: 20}
    slowest = read_report("--by=rank")["slowest_rank"]
    assert (slowest["rank"], slowest["measure"], slowest["straggles"]) == (1, "gpu_ns", True)
    assert "m=8192 n=8192 k=8192" in slowest["shapes"][0]["shape"]
    assert_trace_complete()
