"""`record --relay`, with a real lttng-relayd that works, is down, dies or hangs."""

import signal
from pathlib import Path

import pytest
from support.cli import (
    assert_trace_complete,
    read_log,
    read_report,
    read_report_rows,
    record_trace,
    run_blastrace,
)
from support.cluster import (
    CONTROL_PORT,
    RELAY_URL,
    Cluster,
    get_gemm_metric_by_rank,
    make_slurm_environment,
    make_torchrun_environment,
)
from support.paths import BLASTRACE, DEFAULT_TRACE, make_client_argv
from support.process import wait_for_process, wait_until

RECORD_TO_RELAY = [BLASTRACE, "record", "--relay", RELAY_URL]
GEMMS = make_client_argv("calls", "gemms", 3)


@pytest.fixture
def cluster():
    return Cluster()


def start_streaming(cluster, **options):
    """Starts a recording, and waits until its first GEMM has reached the relay."""
    job = cluster.start(*RECORD_TO_RELAY, "--", *make_client_argv("calls", "on_request"), **options)
    assert job.stdout.readline() == "ready\n"
    print(64, file=job.stdin, flush=True)
    assert job.stdout.readline() == "0\n"
    wait_until(lambda: "cublasSgemm" in run_blastrace("log", "relay", status=None).stdout)
    return job


def test_jobs_at_one_relay_have_separate_directories(cluster):
    cluster.start_relay()
    for count in (1, 2):
        cluster.run(*RECORD_TO_RELAY, "--", *make_client_argv("calls", "gemms", count))
    assert "has more than one job" in run_blastrace("report", "relay", status=2).stderr
    jobs = list(Path("relay").glob("*/*"))
    assert sorted(read_report_rows(job)["cublasSgemm_v2"]["calls"] for job in jobs) == [1, 2]
    assert_trace_complete(jobs[0])


def test_manifest_warnings_reach_the_relay(cluster):
    cluster.start_relay()
    cluster.run(*RECORD_TO_RELAY, "--", "true", env=make_slurm_environment(0, 3))
    cluster.run(*RECORD_TO_RELAY, "--", *GEMMS, env=make_slurm_environment(1, 3))
    no_call, missing = read_report("relay")["warnings"]
    assert no_call.startswith("On rank 0: No call to cuBLAS")
    assert missing == "The job had 3 ranks, and this trace is missing rank 2."


@pytest.mark.parametrize("relay_runs", [False, True], ids=["down", "wrong data port"])
def test_unreachable_relay_is_reported_and_trace_is_written_locally(cluster, relay_runs):
    if relay_runs:
        cluster.start_relay()
    address = f"net://127.0.0.1:{CONTROL_PORT}:{CONTROL_PORT + 9}"
    result = cluster.run(BLASTRACE, "record", "--relay", address, "--", *GEMMS)
    assert result.stdout == "0\n0\n0\n"
    assert f"cannot stream to the relay at {address}: " in result.stderr
    # -104 is -LTTNG_ERR_RELAYD_CONNECT_FAIL.
    assert ("returned -104" if relay_runs else "Connection refused") in result.stderr
    assert read_report_rows()["cublasSgemm_v2"]["calls"] == 3
    assert_trace_complete()


def test_local_and_relayed_ranks_are_read_as_one_job(cluster):
    cluster.run(*RECORD_TO_RELAY, "--", *GEMMS, env=make_slurm_environment(0, 2))
    cluster.start_relay()
    cluster.run(*RECORD_TO_RELAY, "--", *GEMMS, env=make_slurm_environment(1, 2))
    assert "is missing rank 0" in read_report("relay")["warnings"][0]
    assert read_report(DEFAULT_TRACE)["warnings"][0].startswith(
        "On rank 1: The calls were streamed to a relay"
    )
    assert get_gemm_metric_by_rank("relay", DEFAULT_TRACE) == {0: 3, 1: 3}
    assert_trace_complete("relay", DEFAULT_TRACE)


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
def test_program_continues_after_relay_failure(cluster, signal_number):
    relay = cluster.start_relay()
    job = start_streaming(cluster)
    relay.send_signal(signal_number)
    if signal_number == signal.SIGKILL:
        assert "lost the connection to the relay" in job.stderr.readline()
    call_count = 300_000  # several times the capacity of the ring buffers
    result = wait_for_process(job, text="64\n" * call_count)
    assert result.stdout == "0\n" * call_count
    assert "tried to stream" in result.stderr
    assert "The relay disconnected or stopped accepting events" in result.stderr
    assert [call["function"] for call in read_log("relay")] == ["cublasCreate_v2", "cublasSgemm_v2"]
    assert "lost the relay" in read_report("relay")["warnings"][0]


def test_start_and_stop_apply_to_all_relayed_ranks(cluster):
    cluster.start_relay()
    command = [*RECORD_TO_RELAY, "--paused", "--", *make_client_argv("calls", "on_request")]
    ranks = [cluster.start(*command, env=make_slurm_environment(rank, 2)) for rank in (0, 1)]
    assert [rank.stdout.readline() for rank in ranks] == ["ready\n"] * 2
    for m, subcommand in ((1, "start"), (2, "stop")):
        for rank in ranks:
            print(m, file=rank.stdin, flush=True)
            assert rank.stdout.readline() == "0\n"
        cluster.run(BLASTRACE, subcommand)
    for rank in ranks:
        wait_for_process(rank, text="3\n")
    assert sorted((call["rank"], call["args"]["m"]) for call in read_log("relay")) == [
        (0, 2),
        (1, 2),
    ]
    assert_trace_complete("relay")


def test_relay_requires_job_option_without_launcher_job_id(cluster):
    cluster.start_relay()
    result = cluster.run(
        *RECORD_TO_RELAY, "--", *GEMMS, env=make_torchrun_environment(0, 2), status=125
    )
    assert "--job NAME" in result.stderr and not Path(DEFAULT_TRACE).exists()
    for rank in (0, 1):
        cluster.run(
            *RECORD_TO_RELAY, "--job=monday", "--", *GEMMS, env=make_torchrun_environment(rank, 2)
        )
    assert get_gemm_metric_by_rank("relay") == {0: 3, 1: 3}
    assert_trace_complete("relay")


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "net://", "net://127.0.0.1:0", "net://127.0.0.1:1:70000", "file:///a"]
)
def test_record_rejects_malformed_relay_address(address):
    assert "expected net://HOST" in record_trace(GEMMS, "--relay", address, status=125).stderr
    assert not Path(DEFAULT_TRACE).exists()
