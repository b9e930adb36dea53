"""`check` on API misuse, with NVIDIA's libraries on a GPU."""

import pytest
from support.cli import read_findings, record_trace, run_blastrace
from support.paths import REAL_ENV, has_gpu, make_client_argv

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")


def record_and_check(scenario):
    result = record_trace(make_client_argv("api_misuse", scenario), env=REAL_ENV, status=None)
    print(f"status {result.returncode}\n{result.stdout}{result.stderr}")
    print(run_blastrace("check", status=None).stdout)
    return {finding["id"]: finding for finding in read_findings()}


@pytest.mark.parametrize(
    ("scenario", "expected", "expected_text"),
    [
        ("short_workspace", "small_workspace", "cusolverDnSgeqrf_bufferSize returned"),
        ("sticky_error", "broken_context", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ("full_memory", "out_of_memory", "MiB free of"),
        ("host_scalar", "host_scalar", "alpha is in pageable memory"),
        ("device_scalar", "device_scalar", "crashed the process"),
    ],
)
def test_misuse_is_reported_with_diagnostics(scenario, expected, expected_text):
    findings = record_and_check(scenario)
    assert list(findings) == [expected]
    assert expected_text in findings[expected]["message"]


def test_pinned_and_managed_scalars_are_valid_in_both_pointer_modes():
    assert record_and_check("valid_scalars") == {}


def test_errors_and_inefficiencies_are_reported_together():
    findings = record_and_check("errors_and_waste")
    assert "lda 63 is less than m 64" in findings["invalid_argument"]["message"]
    assert "leading minor of order 1" in findings["dev_info"]["message"]
    inefficiencies = {name: f["count"] for name, f in findings.items() if f["at_stake_ns"]}
    assert inefficiencies == {"handle_churn": 10, "small_calls": 40, "misaligned": 1}
