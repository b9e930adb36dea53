"""Commands, options, selector and rule keywords, and exit statuses."""

import re
import signal
from pathlib import Path

import pytest
from support.cli import read_log, run_blastrace
from support.paths import BLASTRACE, DEFAULT_TRACE, MOCK_ENV, make_client_argv
from support.process import start_process, wait_for_process
from support.trace_builder import GPU_WORK_CAPTURED, GPU_WORK_QUEUED, TraceBuilder

COMMANDS = [
    *("record", "start", "stop", "snapshot", "report", "log", "check"),
    *("diff", "export", "replay", "inject", "sweep", "list", "doctor"),
]
VERDICTS = "reported,recovered,ignored,crashed,hung,unreached,unsupported,inconclusive"
ONE_GEMM = make_client_argv("calls", "gemms", 1)
EXECUTION_FAILED = 13


def describe_options(*command):
    """Omits descriptions and the names of placeholders, but keeps enumerated values."""
    help_text = run_blastrace(*command, "--help").stdout
    pattern = r"^  (?:(-\w), )?(--[\w-]+)(?:=(\S+))?"
    for short_name, long_name, value in re.findall(pattern, help_text, re.MULTILINE):
        suffix = value and f"={value if value.islower() else 'VALUE'}"
        yield " ".join(filter(None, ["blastrace", *command, long_name + suffix, short_name]))


def test_commands_and_options(assert_matches_golden):
    lines = [*describe_options(), *(line for name in COMMANDS for line in describe_options(name))]
    assert_matches_golden("options.txt", sorted(lines))


def test_help_and_version():
    overview = run_blastrace("help").stdout
    assert set(COMMANDS) <= set(re.findall(r"^  (\w+) ", overview, re.MULTILINE))
    assert run_blastrace("help", "log").stdout == run_blastrace("log", "--help").stdout
    assert re.fullmatch(r"blastrace \d+\.\d+\.\d+\n", run_blastrace("--version").stdout)


@pytest.mark.parametrize(
    "condition",
    [
        "function=cusolverDnSpotrf",
        "time_ns=2010",
        "host=node",
        "rank=3",
        "pid=100",
        "tid=101",
        "call_id=1",
        "depth=0",
        "site=0x1000",
        "range=step",
        "status=SUCCESS",
        "injected=0",
        "returned=1",
        "host_ns=1000",
        "stream=7",
        "gpu_ns=500",
        "gpu_method=kernels",
        "gpu_start_ns=2010",
        "device=1",
        "kernels=potrf_kernel",
        "dev_info=4",
        "dev_info_index=2",
        "n=8",
    ],
)
def test_where_field(condition):
    with TraceBuilder(rank=3) as trace:
        trace.add_range_event(1, "step", tid=101)
        call_id = trace.add_call(
            "cusolverDnSpotrf", n=8, devInfo=64, tid=101, gpu_work=GPU_WORK_QUEUED
        )
        trace.add_gpu_time(call_id, 500, {"potrf_kernel": 500})
        trace.add_builtin_event("dev_info", trace.now_ns + 2, call_id=call_id, info=4, index=2)
        trace.event_count += 1
    assert len(read_log(f"--where=*({condition})")) == 1
    assert read_log(f"--where=*({condition.replace('=', '!=')})") == []


def test_where_field_replay():
    with TraceBuilder() as trace:
        call_id = trace.add_gemm(gpu_work=GPU_WORK_CAPTURED)
        for replay in 1, 2:
            trace.add_gpu_time(call_id, 100 * replay, replay=replay, delay_ns=replay)
    assert [call["gpu_ns"] for call in read_log("--where=*(replay=2)")] == [200]


@pytest.mark.parametrize(
    ("class_name", "function"),
    [
        ("@matmul", "cublasSgemm_v2"),
        ("@solver", "cusolverDnSpotrf"),
        ("@compute", "cublasSaxpy_v2"),
        ("@transfer", "cublasSetVector"),
        ("@setup", "cublasCreate_v2"),
    ],
)
def test_selector_class(class_name, function):
    assert f"\n{function}(" in "\n" + run_blastrace("list", class_name).stdout


def test_rule_keys():
    """The first rule fires, and the others are for a rank that this process does not have."""
    effects = ["info=3", "poison=nan", "poison=inf", "delay=1ms", "error=ALLOC_FAILED:sticky=1"]
    rules = [f"cusolverDnSpotrf:rank=1:{effect}" for effect in effects]
    first_rule = 'cublasSgemm:when=1+:prob=1:seed=7:rank=0:site="calls":error=ALLOC_FAILED'
    environment = MOCK_ENV | {"RANK": "0", "WORLD_SIZE": "2"}
    assert (
        run_blastrace("inject", first_rule, *rules, "--", *ONE_GEMM, env=environment).stdout
        == "3\n"
    )


@pytest.mark.parametrize(
    ("arguments", "expected_status"),
    [
        (["no-such-command"], 125),
        (["--", "sh", "-c", "exit 7"], 7),
        (["record", "--", "sh", "-c", "exit 7"], 7),
        (["record", "--no-such-option", "--", "true"], 125),
        (["record", "--", "./not-executable"], 126),
        (["record", "--", "./missing"], 127),
        (["inject", "cublasSgemm", "--", *ONE_GEMM], 0),
        (["inject", "cublasSgemm", "--", "sh", "-c", "exit 7"], 7),
        (["inject", "cublasSgemm", "--", "sh", "-c", "kill -TERM $$"], 128 + signal.SIGTERM),
        (["inject", "cublasSgemm:when=2", "--", *ONE_GEMM], 125),
        (["inject", "cublasSgemm:no_such_key=1", "--", *ONE_GEMM], 125),
        (["inject", "cublasSgemm", "--", "./not-executable"], 126),
        (["inject", "cublasSgemm", "--", "./missing"], 127),
        (["sweep", "--", "false"], 125),
        (["sweep", "--", "true"], 125),
        (["sweep", "--only=cublasSgemm", f"--fail-on={VERDICTS}", "--", *ONE_GEMM], 1),
        (["sweep", "--only=cublasSgemm", "--fail-on=none", "--", *ONE_GEMM], 0),
    ],
)
def test_exit_status_of_commands_that_run_a_program(arguments, expected_status):
    Path("not-executable").touch()
    assert run_blastrace(*arguments, status=None).returncode == expected_status


@pytest.mark.parametrize(
    "command",
    [["log"], ["report"], ["check"], ["diff", DEFAULT_TRACE], ["export", "-o", "timeline.json"]],
)
def test_exit_status_of_commands_that_read_a_trace(command):
    with TraceBuilder() as trace:
        trace.add_gemm(1000)
    run_blastrace(*command, DEFAULT_TRACE, status=0)
    run_blastrace(*command, DEFAULT_TRACE, "--no-such-option", status=2)
    assert run_blastrace(*command, "missing", status=2).stderr.startswith("blastrace: ")


def test_check_exits_with_1_only_for_an_error():
    for name, injected in ("error", 0), ("warning", 1):
        with TraceBuilder(name) as trace:
            trace.add_gemm(status=EXECUTION_FAILED, injected=injected)
    run_blastrace("check", "error", status=1)
    run_blastrace("check", "warning", status=0)


def test_exit_status_of_diff_fail_above():
    for name, gpu_ns, m in ("old", 1000, 100), ("slower", 2000, 100), ("disjoint", 1000, 7):
        with TraceBuilder(name) as trace:
            for _ in range(20):
                trace.add_gemm(gpu_ns, m=m)
    for name, expected_status in ("old", 0), ("slower", 1), ("disjoint", 2):
        run_blastrace("diff", "old", name, "--fail-above=5", status=expected_status)


def test_control_commands_exit_with_2_without_a_recording():
    # Concurrently, because each waits 3 seconds for a recording to begin.
    for process in [start_process(BLASTRACE, name) for name in ("start", "stop", "snapshot")]:
        wait_for_process(process, status=2)


@pytest.mark.parametrize(
    ("environment", "expected_status", "label"),
    [({}, 0, "ok"), ({"PATH": "/nonexistent"}, 1, "PROBLEM")],
)
def test_exit_status_and_labels_of_doctor(environment, expected_status, label):
    lines = run_blastrace("doctor", env=environment, status=expected_status).stdout.splitlines()
    assert {label} <= {line.split()[0] for line in lines} <= {"ok", "note", label}
