"""NVTX ranges, with NVIDIA's libraries on a GPU."""

from collections import Counter

import pytest
from support.cli import assert_trace_complete, read_log, record_trace
from support.expected.nvtx_ranges import EXPECTED_RANGES, read_call_ranges
from support.gpu_jobs import make_job_argv, require_module
from support.paths import REAL_ENV, has_gpu, make_client_argv

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")


def test_cublas_internal_nvtx_ranges_are_ignored():
    record_trace(
        make_client_argv("nvtx_ranges", "nested"),
        "--nested",
        env=REAL_ENV | {"CUBLAS_NVTX_LEVEL": "2"},
    )
    assert read_call_ranges() == EXPECTED_RANGES["nested"]
    assert {call["range"] for call in read_log()} == set(EXPECTED_RANGES["nested"])
    assert_trace_complete()


def count_matmuls_by_range(*arguments):
    record_trace(make_job_argv("torch_nvtx.py", *arguments), env={})
    calls = read_log("--where=@matmul")
    counts = Counter(call["range"] for call in calls)
    print(counts)
    assert all(call["gpu_ns"] for call in calls)
    assert_trace_complete()
    return counts


@require_module("torch")
def test_pytorch_ranges_contain_forward_pass():
    """In each of 3 steps, backward has a GEMM for each weight and one for the hidden values."""
    assert count_matmuls_by_range() == {"first": 3, "second": 3, None: 9}


@require_module("torch")
def test_emit_nvtx_names_each_operator():
    counts = count_matmuls_by_range("emit")
    assert counts == {"aten::addmm": 6, "aten::mm": 9}
