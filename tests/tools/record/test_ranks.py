"""Ranks that share one output directory. Each gets the variables that its launcher would set."""

import os
import shutil
from pathlib import Path

import pytest
from support.cli import assert_trace_complete, read_report, record_trace, run_blastrace
from support.cluster import (
    get_gemm_metric_by_rank,
    make_slurm_environment,
    make_torchrun_environment,
)
from support.paths import BLASTRACE, DEFAULT_TRACE, MOCK_ENV, make_client_argv
from support.process import start_process, wait_for_process


def make_gemm_argv(count):
    return make_client_argv("calls", "gemms", count)


def start_waiting_rank(env):
    rank = start_process(
        BLASTRACE, "record", "--", *make_client_argv("calls", "on_request"), env=env
    )
    assert rank.stdout.readline() == "ready\n"
    return rank


def write_script(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)
    return f"./{name}"


@pytest.mark.parametrize("has_id", [True, False])
def test_concurrent_ranks_share_directory_and_rename_previous_job_once(has_id):
    for job, size in enumerate([6, 6, 3]):
        environments = [
            make_slurm_environment(rank, size, job)
            if has_id
            else make_torchrun_environment(rank, size)
            for rank in range(size)
        ]
        ranks = [
            start_process(BLASTRACE, "record", "--", *make_gemm_argv(job + 1), env=env)
            for env in environments
        ]
        assert sum("moved" in wait_for_process(rank).stderr for rank in ranks) == (job > 0)
    assert sorted(os.listdir()) == [DEFAULT_TRACE, f"{DEFAULT_TRACE}.1", f"{DEFAULT_TRACE}.2"]
    assert get_gemm_metric_by_rank(f"{DEFAULT_TRACE}.1") == dict.fromkeys(range(6), 1)
    assert get_gemm_metric_by_rank(f"{DEFAULT_TRACE}.2") == dict.fromkeys(range(6), 2)
    assert get_gemm_metric_by_rank(DEFAULT_TRACE) == dict.fromkeys(range(3), 3)
    assert_trace_complete()


def test_rank_does_not_join_previous_job_that_lacks_it():
    record_trace(make_gemm_argv(1), env=make_slurm_environment(0, 2, step=0))
    record_trace(make_gemm_argv(2), env=make_slurm_environment(1, 2, step=1))
    assert get_gemm_metric_by_rank() == {1: 2}
    record_trace(make_gemm_argv(3), env=make_torchrun_environment(0, 2))
    os.utime(DEFAULT_TRACE, (0, 0))  # older than the join timeout
    record_trace(make_gemm_argv(4), env=make_torchrun_environment(1, 2))
    assert get_gemm_metric_by_rank() == {1: 4}


def test_running_job_is_not_renamed_by_another_job():
    running = start_waiting_rank(make_torchrun_environment(0, 2))
    for env in (make_slurm_environment(1, 2), make_torchrun_environment(0, 2), MOCK_ENV):
        assert (
            "another recording is writing"
            in record_trace(make_gemm_argv(1), env=env, status=125).stderr
        )
    assert read_report()["warnings"][0].startswith("On rank 0: The recording is still in progress")
    wait_for_process(running, text="64\n")
    assert get_gemm_metric_by_rank() == {0: 1}


def test_restarted_rank_keeps_both_recordings_with_warning():
    running = start_waiting_rank(make_torchrun_environment(0, 2))
    for count in (1, 2):
        record_trace(make_gemm_argv(count), env=make_torchrun_environment(1, 2))
    wait_for_process(running)
    assert get_gemm_metric_by_rank() == {1: 3}
    assert read_report()["warnings"] == [
        "There is more than one recording of rank 1, and all are counted."
    ]


def test_report_distinguishes_missing_ranks_from_idle_ranks():
    for rank, command in {1: make_gemm_argv(1), 3: ["true"], 4: ["true"]}.items():
        record_trace(command, env=make_slurm_environment(rank, 8))
    idle, missing = read_report()["warnings"]
    assert idle.startswith("On ranks 3-4: No call to cuBLAS")
    assert missing == "The job had 8 ranks, and this trace is missing ranks 0, 2, 5-7."
    assert missing in run_blastrace("log").stderr


def test_corrupt_rank_does_not_prevent_reading_other_ranks():
    for rank in (0, 1):
        record_trace(make_gemm_argv(2), env=make_slurm_environment(rank, 2))
    shutil.rmtree(f"{DEFAULT_TRACE}/rank-1/ust")
    assert read_report()["lost_events"] == 4
    Path(f"{DEFAULT_TRACE}/rank-1/blastrace.json").write_text("")
    assert get_gemm_metric_by_rank() == {0: 2}
    assert "is missing rank 1" in read_report()["warnings"][-1]


def test_slurm_batch_script_is_not_treated_as_rank():
    record_trace(
        make_gemm_argv(1),
        env=MOCK_ENV | {"SLURM_PROCID": "0", "SLURM_NTASKS": "8", "SLURM_JOB_ID": "77"},
    )
    assert sorted(os.listdir(DEFAULT_TRACE)) == ["blastrace.json", "ust"]
    assert_trace_complete()


@pytest.mark.parametrize("under_srun", [True, False])
def test_recording_around_torchrun_on_each_node_has_all_ranks(under_srun):
    workers = 'for i in 0 1; do RANK=$((2 * $3 + i)) WORLD_SIZE=4 "$4" "$5" "$6"; done'
    torchrun = write_script("torchrun", workers)
    for node in (0, 1):
        command = [torchrun, "--nnodes=2", "--node_rank", node, *make_gemm_argv(1)]
        result = record_trace(
            command, env=make_slurm_environment(node, 2) if under_srun else MOCK_ENV
        )
        assert len(result.stderr.splitlines()) == 1
        expected_warnings = ["The job had 4 ranks, and this trace is missing ranks 2-3."]
        assert read_report()["warnings"] == ([] if node else expected_warnings)
    assert get_gemm_metric_by_rank() == dict.fromkeys(range(4), 1)


def test_recording_around_srun_leaves_remote_task_untraced_with_hint():
    # srun forwards every variable, but the run directory does not exist on the remote host.
    remote_variables = (
        "BLASTRACE_RUN=$PWD/absent LTTNG_HOME=$PWD/absent SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2"
    )
    result = record_trace([write_script("srun", f'{remote_variables} "$@"'), *make_gemm_argv(2)])
    assert result.stdout == "0\n0\n"
    hint = "No rank was seen on this machine. To reach ranks on other machines, put blastrace"
    assert hint in result.stderr
    assert any(hint in warning for warning in read_report()["warnings"])


def test_rule_for_unreachable_rank_exits_125():
    def inject_on_rank(rank, *prefix, **options):
        return run_blastrace(
            "inject", f"cublasSgemm:rank={rank}", "--", *prefix, *make_gemm_argv(1), **options
        )

    assert inject_on_rank(7, env=make_slurm_environment(0, 8)).stderr == ""
    assert (
        "the job's last rank is 7"
        in inject_on_rank(8, env=make_slurm_environment(0, 8), status=125).stderr
    )
    around = inject_on_rank(7, "env", "RANK=0", "WORLD_SIZE=8", status=125)
    assert "rank 7 did not run on this machine" in around.stderr


def test_stale_directory_lock_is_removed():
    os.mkdir(".blastrace-turn")
    record_trace(make_gemm_argv(1), env=make_slurm_environment(0, 2))
    assert os.listdir() == [DEFAULT_TRACE]
