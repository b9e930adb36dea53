"""`record` and `inject` with eight ranks under Open MPI."""

import os
from pathlib import Path

import pytest
from support.cli import assert_trace_complete, read_report, run_blastrace
from support.cluster import RELAY_URL, Cluster, get_gemm_metric_by_rank
from support.paths import BLASTRACE, make_client_argv

MPIRUN = ["mpirun", "--oversubscribe", "-n", "8"]
RECORD = [BLASTRACE, "record", "-o", "job"]


def make_rank_argv(call_count):
    return make_client_argv("mpi_rank", "gemms", call_count)


def get_expected_counts(call_count, rank_count=8):
    return {rank: (rank + 1) * call_count for rank in range(rank_count)}


def parse_failure_counts(result):
    return dict(map(int, line.split()) for line in result.stdout.splitlines())


@pytest.fixture
def cluster():
    return Cluster()


def test_per_rank_recording_has_exact_counts_and_separates_jobs(cluster):
    cluster.run_mpi(*MPIRUN, *RECORD, "--", *make_rank_argv(2000))
    result = cluster.run_mpi(*MPIRUN, *RECORD, "--", *make_rank_argv(3))
    assert result.stderr.count("moved the trace") == 1
    assert "recorded 14 calls in job/rank-3.\n" in result.stderr
    assert sorted(os.listdir()) == ["job", "job.1"]
    for directory, call_count in (("job.1", 2000), ("job", 3)):
        assert get_gemm_metric_by_rank(directory) == get_expected_counts(call_count)
        assert_trace_complete(directory)


def test_recording_around_the_launcher_has_exact_counts(cluster):
    cluster.run_mpi(*RECORD, "--", *MPIRUN, *make_rank_argv(2000))
    assert get_gemm_metric_by_rank("job") == get_expected_counts(2000)
    assert_trace_complete("job")


def test_relayed_recording_has_exact_counts(cluster):
    cluster.start_relay()
    result = cluster.run_mpi(*MPIRUN, *RECORD, "--relay", RELAY_URL, "--", *make_rank_argv(2000))
    (job,) = Path("relay").glob("*/*")
    assert result.stderr.count(f"the trace is */{job.name}.\n") == 8
    assert get_gemm_metric_by_rank("relay") == get_expected_counts(2000)
    assert_trace_complete("relay")
    assert not list(Path("job").rglob("metadata"))
    assert f"*/{job.name}" in run_blastrace("report", "job", status=2).stderr


@pytest.mark.parametrize(
    "wraps_launcher", [True, False], ids=["around_the_launcher", "on_each_rank"]
)
def test_rank_rule_fails_only_that_rank(cluster, wraps_launcher):
    inject = [BLASTRACE, "inject", "cublasSgemm:rank=5:when=2+", "--"]
    arguments = [*inject, *MPIRUN] if wraps_launcher else [*MPIRUN, *inject]
    result = cluster.run_mpi(*arguments, *make_rank_argv(1))
    assert parse_failure_counts(result) == dict.fromkeys(range(8), 0) | {5: 5}


def test_recording_around_the_launcher_reports_remote_ranks_missing(cluster):
    # Like ssh, this remote shell does not forward the launcher's environment.
    ssh = Path("remote-shell").resolve()
    names = ["PATH", "LD_LIBRARY_PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS"]
    assignments = " ".join(f'{name}="${name}"' for name in names)
    ssh.write_text(
        f'#!/bin/sh\nshift\nexec env -i {assignments} unshare -u sh -c "hostname far; $*"\n'
    )
    ssh.chmod(0o755)
    hosts = ["--mca", "plm_rsh_agent", ssh, "--host", "localhost:2,far:2"]
    result = cluster.run_mpi(*RECORD, "--", "mpirun", *hosts, *make_rank_argv(1))
    assert parse_failure_counts(result) == dict.fromkeys(range(4), 0)
    assert "Nothing was recorded of ranks 2-3 of 4" in result.stderr
    assert get_gemm_metric_by_rank("job") == get_expected_counts(1, 2)
    assert (
        "this trace is missing ranks 2-3. To reach ranks on other"
        in read_report("job")["warnings"][-1]
    )

    cluster.run_mpi("mpirun", *hosts, *RECORD, "--", *make_rank_argv(1))
    assert get_gemm_metric_by_rank("job") == get_expected_counts(1, 4)
    assert_trace_complete("job")
