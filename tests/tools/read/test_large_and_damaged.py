"""Tests reading traces that are long, truncated or corrupted."""

import fcntl
import os
import pty
import random
import re
import shutil
import signal
import termios
import time
from pathlib import Path

import pytest
from support.cli import read_log, read_report, record_trace, run_blastrace
from support.paths import BLASTRACE, DEFAULT_TRACE, make_client_argv
from support.process import start_process, wait_for_process
from support.trace_builder import TraceBuilder

CALL_COUNT = 20000


@pytest.fixture(scope="module")
def recorded_trace(tmp_path_factory):
    directory = tmp_path_factory.mktemp("recorded") / "trace"
    record_trace(
        [
            "taskset",
            "-c",
            min(os.sched_getaffinity(0)),
            *make_client_argv("calls", "gemms", CALL_COUNT),
        ],
        "-o",
        directory,
    )
    return directory


@pytest.fixture
def stream(recorded_trace):
    """Copies the recorded trace, and returns the copy's stream file that holds the calls."""
    shutil.copytree(recorded_trace, DEFAULT_TRACE)
    return max(Path(DEFAULT_TRACE).rglob("calls_*"), key=lambda path: path.stat().st_size)


@pytest.fixture
def temp_directory_env():
    Path("tmp").mkdir()
    return {"TMPDIR": str(Path("tmp").resolve())}


def read_trace_files():
    return {path: path.read_bytes() for path in Path(DEFAULT_TRACE).rglob("*") if path.is_file()}


@pytest.mark.parametrize("fraction", [0.01, 0.5, 0.9])
def test_truncated_stream_yields_the_preceding_calls(stream, temp_directory_env, fraction):
    all_calls = read_log()
    os.truncate(stream, int(fraction * stream.stat().st_size))
    original_files = read_trace_files()
    result = run_blastrace("report", env=temp_directory_env)
    calls = read_log()
    assert calls == all_calls[: len(calls)]
    assert len(calls) == pytest.approx(fraction * CALL_COUNT, rel=0.1)
    assert f"{stream.parent} is damaged or truncated" in result.stdout
    assert f"{len(all_calls) - len(calls):,} events lost" in result.stdout
    assert read_trace_files() == original_files and os.listdir("tmp") == []


def test_truncated_metadata_yields_the_declared_calls(stream):
    with (stream.parent / "metadata").open("r+b") as metadata:
        first_packet = metadata.read(100)
        metadata.seek(0, os.SEEK_END)
        metadata.write(first_packet)  # a partial packet, as after a full disk
    summary = read_report()
    assert sum(row["calls"] for row in summary["rows"]) == CALL_COUNT + 2
    assert "truncated" in summary["warnings"][0]


def test_unreadable_process_does_not_affect_the_others(stream):
    broken = Path(shutil.copytree(stream.parent, stream.parent.with_name("broken")))
    (broken / "metadata").write_text("nonsense")
    summary = read_report()
    assert sum(row["calls"] for row in summary["rows"]) == CALL_COUNT + 2
    assert summary["warnings"] == [
        f"{broken} is damaged or truncated, and was only partially read."
    ]


def test_babeltrace_abort_is_reported_as_damage():
    with TraceBuilder() as trace:
        trace.add_gemm(5)
    metadata = Path(DEFAULT_TRACE, "metadata")
    metadata.write_text(metadata.read_text().replace(" _lda;", " _ldb;"))
    assert "is damaged" in run_blastrace("report", status=2).stderr


@pytest.mark.parametrize("seed", range(6))
def test_corrupted_bytes_crash_no_command(seed):
    with TraceBuilder() as trace:
        for number in range(40):
            trace.add_range_event(number, "step")
            trace.add_gemm(500 + number, timing={"kernels": {"a": 1, "b": 2}})
            trace.add_potrf(number % 2)
            trace.add_range_event(number)
    shutil.copytree(DEFAULT_TRACE, "intact")
    generator = random.Random(seed)
    for path in Path(DEFAULT_TRACE).glob("stream_*"):
        data = bytearray(path.read_bytes())
        for _ in range(6):
            data[generator.randrange(len(data) // 2, len(data))] = generator.randrange(256)
        path.write_bytes(data)
    for command in (
        "report --by=kernel",
        "log",
        f"diff intact {DEFAULT_TRACE}",
        "export -o a.html",
        "export -o a.json",
    ):
        assert run_blastrace(*command.split(), status=None).returncode in (0, 2)
    assert run_blastrace("check", status=None).returncode in (0, 1, 2)


@pytest.fixture(scope="module")
def long_trace(tmp_path_factory):
    directory = tmp_path_factory.mktemp("long") / "trace"
    with TraceBuilder(directory) as trace:
        for number in range(100000):
            trace.add_gemm(1 + number % 1000, timing={"delay_ns": 5000})
    return directory


def test_long_streams_are_merged_completely_and_in_order(long_trace):
    lines = run_blastrace("log", long_trace).stdout.splitlines()
    times = [re.search(r"gpu ([\d.]+ .s)", line)[1] for line in lines]
    assert times == ([f"{ns} ns" for ns in range(1, 1000)] + ["1.00 us"]) * 100


def close_stdout_and_wait(process):
    """The workers inherit stderr, so this returns only after they have also exited."""
    process.stdout.close()
    errors = process.stderr.read()
    return process.wait(), errors


@pytest.mark.parametrize("where", ["*", "*(call_id=1)"])
def test_log_exits_on_closed_pipe(long_trace, where):
    reader, writer = os.pipe()
    os.close(reader)
    process = start_process(BLASTRACE, "log", long_trace, "--where", where, stdout=writer)
    os.close(writer)
    assert wait_for_process(process, -signal.SIGPIPE).stderr == ""


def test_log_exits_on_closed_pipe_without_writing(long_trace):
    process = start_process(BLASTRACE, "log", long_trace, "--failed")
    assert close_stdout_and_wait(process) == (-signal.SIGPIPE, "")


def test_sigint_removes_temporary_copy(stream, temp_directory_env):
    os.truncate(stream, stream.stat().st_size - 5000)
    process = start_process(BLASTRACE, "log", env=temp_directory_env, start_new_session=True)
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert close_stdout_and_wait(process) == (-signal.SIGINT, "")
    assert os.listdir("tmp") == []


def test_long_read_shows_and_clears_progress_on_terminal(long_trace):
    terminal, device = pty.openpty()
    process = start_process(
        *(BLASTRACE, "export", long_trace, "--format=perfetto", "-o", "-"),
        env={"TERM": "xterm"},
        stderr=device,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0),
    )
    process.stdout.read(1)
    time.sleep(0.6)  # the full pipe blocks the export
    wait_for_process(process)
    output = os.read(terminal, 65536).decode()
    os.close(terminal)
    os.close(device)
    assert re.fullmatch(r"(\r\x1b\[Kblastrace: read [\d,]+ events \(\d+%\))+\r\x1b\[K", output)
