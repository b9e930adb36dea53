"""`record`, and the default command, which records and prints a report."""

import os
import re
import shutil
import socket
from pathlib import Path

import pytest
from support.cli import read_log, read_report, read_report_rows, record_trace, run_blastrace
from support.paths import (
    BLASTRACE,
    BUILD_DIRECTORY,
    DEFAULT_TRACE,
    EXAMPLE,
    MOCK_ENV,
    make_client_argv,
)
from support.process import run_process, start_process, wait_for_process

GEMMS = make_client_argv("calls", "gemms", 2)


def test_record_preserves_standard_streams_and_exit_status():
    result = record_trace(["sh", "-c", "cat; echo err >&2; exit 42"], text="in\n", status=42)
    assert result.stdout == "in\n"
    program_line, *blastrace_lines = result.stderr.splitlines()
    assert program_line == "err"
    assert all(line.startswith("blastrace: ") for line in blastrace_lines)
    record_trace(["sh", "-c", "kill -USR2 $$"], status=128 + 12)


def test_record_prints_call_counts_at_exit():
    result = record_trace(make_client_argv("calls", "mixed"))
    assert result.stderr == f"blastrace: recorded 9 calls in {DEFAULT_TRACE}, and counted 5 more.\n"


def test_default_command_reports_to_stderr_and_removes_trace():
    Path("tmp").mkdir()
    result = run_blastrace("--", *GEMMS, env=MOCK_ENV | {"TMPDIR": str(Path("tmp").resolve())})
    assert result.stdout == "0\n0\n"
    assert re.search(r"2 +0 .* cublasSgemm_v2  m=64 n=32 k=16 transa=N transb=T", result.stderr)
    assert [str(path) for path in Path().rglob("*")] == ["tmp"]


def test_previous_trace_is_renamed_to_first_unused_suffix():
    Path(f"{DEFAULT_TRACE}.2").write_text("user data")
    for count in (1, 2, 3):
        record_trace(make_client_argv("calls", "gemms", count))
    directories = (f"{DEFAULT_TRACE}.1", f"{DEFAULT_TRACE}.3", DEFAULT_TRACE)
    assert [
        read_report_rows(directory)["cublasSgemm_v2"]["calls"] for directory in directories
    ] == [1, 2, 3]
    assert Path(f"{DEFAULT_TRACE}.2").read_text() == "user data"


def test_output_pattern_expands_host_pid_and_time():
    process = start_process(BLASTRACE, "record", "-o", "new directory/%h-%p-%t-100%%", "--", *GEMMS)
    wait_for_process(process)
    (directory,) = Path("new directory").iterdir()
    assert re.fullmatch(
        rf"{socket.gethostname()}-{process.pid}-\d{{8}}-\d{{6}}-100%", directory.name
    )
    assert len(read_log(directory)) == 4


def read_directory_tree():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (
            ["record", "-o", "user_files", "--", "touch", "ran"],
            125,
            "user_files is not empty and is not a trace",
        ),
        (["record", "-o", "user_files/notes", "--", "touch", "ran"], 125, "Not a directory"),
        (
            ["record", "-o", "/proc/trace", "--", "touch", "ran"],
            125,
            "cannot record to /proc/trace",
        ),
        (["record", "-o", "a%x", "--", "touch", "ran"], 125, "'%' must be followed by"),
        (["record", "-o", "", "--", "touch", "ran"], 125, "expected a directory name"),
        (
            ["record", "--only", "cublasSgem", "--", "touch", "ran"],
            125,
            "Did you mean cublasSgemm?",
        ),
        (["record", "--inject", "cublasSgemm:when=x", "--", "touch", "ran"], 125, "character 18"),
        (["record", "--gpu-time", "fast", "--", "touch", "ran"], 125, "expected auto"),
        (["record", "--fast", "--", "touch", "ran"], 125, "Unknown option --fast"),
        (["record"], 125, "no command to run"),
        (["record", "--", "no-such-program"], 127, "no-such-program: command not found"),
        (["record", "--", "./user_files/notes"], 126, "Permission denied"),
        (["record", "--", "./user_files"], 126, "Is a directory"),
        (["inject", "cublasSgemm"], 125, "no command to run"),
        (["inject", "--", "touch", "ran"], 125, "no rule"),
        (["inject", " ", "--", "touch", "ran"], 125, "a rule is empty"),
        (["inject", "cublasSgemm", "--", "no-such-program"], 127, "command not found"),
        (["--standin", "record", "--", "touch", "ran"], 125, "`blastrace record --standin ...`"),
        (["--", "record"], 127, "record: command not found"),
        (["recrod"], 125, "Did you mean record?"),
        (["./solver"], 125, "blastrace -- ./solver"),
        ([], 125, "no command to run"),
    ],
)
def test_invalid_arguments_print_one_error_and_modify_no_file(arguments, status, message):
    Path("user_files").mkdir()
    Path("user_files/notes").write_text("user data")
    record_trace(GEMMS)
    before = read_directory_tree()
    result = run_blastrace(*arguments, status=status)
    assert re.fullmatch(r"blastrace: [^\n]+\n", result.stderr)
    assert message in result.stderr
    assert read_directory_tree() == before


def test_record_rejects_output_directory_in_use():
    first = start_process(BLASTRACE, "record", "--", *make_client_argv("calls", "on_request"))
    assert first.stdout.readline() == "ready\n"
    assert "another recording is writing" in record_trace(GEMMS, status=125).stderr
    wait_for_process(first, text="64\n")
    assert len(read_log()) == 3


def test_missing_sessiond_error_names_the_package():
    result = record_trace(["/bin/true"], env={"PATH": "/nonexistent"}, status=125)
    assert "lttng-tools" in result.stderr
    assert os.listdir() == []


def test_record_does_not_need_lttng_client():
    Path("lttng-sessiond").symlink_to(shutil.which("lttng-sessiond"))
    record_trace(GEMMS, env=MOCK_ENV | {"PATH": str(Path.cwd())})
    assert read_report_rows()["cublasSgemm_v2"]["calls"] == 2


def test_only_recording_needs_liblttng_ctl():
    record_trace(GEMMS, "-o", "previous")
    Path("liblttng-ctl.so.0").touch()  # the dynamic loader finds this file first, and rejects it
    env = {"LD_LIBRARY_PATH": f"{Path.cwd()}:{MOCK_ENV['LD_LIBRARY_PATH']}"}
    result = record_trace(["touch", "ran"], env=env, status=125)
    assert "liblttng-ctl.so.0" in result.stderr
    assert not Path("ran").exists()
    assert "cublasSgemm_v2" in run_blastrace("report", "previous", env=env).stdout
    injected = run_blastrace("inject", "cublasSgemm:error=ALLOC_FAILED", "--", *GEMMS, env=env)
    assert injected.stdout == "3\n3\n"


def test_standin_computes_correct_results_and_is_reported():
    assert record_trace([EXAMPLE], "--standin", env={}).stdout.count(": correct\n") == 2
    assert read_report()["standin"] is True
    assert "stand-in" in run_blastrace("report").stdout
    assert {call["gpu_ns"] for call in read_log()} == {None}


def test_installed_tree_is_relocatable():
    run_process("cmake", "--install", BUILD_DIRECTORY, "--prefix", "prefix")
    moved = Path(shutil.move("prefix", "a new: prefix"))
    assert (moved / "lib/libblastrace.so").is_file()
    run_process(moved / "bin/blastrace", "record", "--standin", "--", EXAMPLE, env={})
    assert read_report_rows()["cublasDgemm_v2"]["calls"] == 4
