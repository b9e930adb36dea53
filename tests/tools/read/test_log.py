"""Tests how `report` and `log` read, filter and print a trace."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import lttng_session
from support.cli import (
    read_calls,
    read_log,
    read_report,
    read_report_rows,
    record_trace,
    run_blastrace,
)
from support.paths import (
    BLASTRACE,
    CLIENT_DIRECTORY,
    DEFAULT_TRACE,
    MOCK_ENV,
    SOURCE_DIRECTORY,
    find_line_number,
    make_client_argv,
)
from support.process import compile_client, run_process
from support.trace_builder import TraceBuilder


@pytest.fixture(autouse=True)
def record_mixed_trace(change_to_temp_directory):
    record_trace(make_client_argv("calls", "mixed"))


def test_report_rows_equal_log_totals():
    row = read_report_rows()["cublasSgemm_v2"]
    assert (row["calls"], row["errors"], row["gpu_ns"]) == (5, 1, None)
    assert row["host_ns"] == sum(call["host_ns"] for call in read_calls("cublasSgemm_v2"))
    assert sum(row["calls"] for row in read_report_rows().values()) == 14


def test_report_groups_by_shape_and_site():
    by_shape = read_report("--by=shape", "--where=@matmul")["rows"]
    assert {row["shape"]: (row["calls"], row["errors"]) for row in by_shape} == {
        "m=64 n=32 k=16 transa=N transb=T": (3, 0),
        "m=128 n=32 k=16 transa=N transb=T": (1, 0),
        "m=64 n=1 k=1 transa=N transb=N": (1, 1),
    }
    by_site = read_report("--by", " Site ", "--where=@matmul")["rows"]
    assert {row["site"].split()[0]: row["calls"] for row in by_site} == {"gemm": 4, "mixed": 1}


def test_where_site_and_its_negation_partition_the_calls():
    def count_matmuls(condition):
        return len(read_log(f"--where=@matmul({condition})"))

    site_name = read_calls("cublasSgemm_v2", "--failed")[0]["site"]
    line = re.fullmatch(r"mixed \(calls.c:(\d+)\)", site_name)[1]
    for site in ("mixed", "MIX*", "calls.c", f"calls.c:{line}", f'"{site_name}"', f'"*.c:{line}*"'):
        assert (count_matmuls(f"site={site}"), count_matmuls(f"site!={site}")) == (1, 4), site
    assert count_matmuls("site=mix") == count_matmuls(f"site=calls.c:{line[:-1]}") == 0
    assert count_matmuls("site=calls") == 5  # the module


def test_report_table_groups_setup_calls_and_describes_errors():
    table = run_blastrace("report").stdout
    assert re.search(r"\n +8 +0 .* handles, settings, descriptors and workspace sizes", table)
    assert re.search(r"\n +14 +1 .* total", table)
    assert "cublasCreate" not in table
    assert re.search(
        r"cublasSgemm_v2: 1 call returned INVALID_VALUE, from mixed \(calls.c:\d+\) with m=64 n=1",
        table,
    )


def test_csv_rows_equal_json_rows():
    table = csv.DictReader(run_blastrace("report", "--format=csv").stdout.splitlines())
    assert [(r["function"], r["calls"], r["host_ns"], r["gpu_ns"]) for r in table] == [
        (r["function"], str(r["calls"]), str(r["host_ns"] or ""), "") for r in read_report()["rows"]
    ]


def test_log_line_format():
    line = find_line_number("tests/clients/basic/calls.c", "cublasSaxpy_64")
    assert re.fullmatch(
        r"\d+\.\d{6} \[\d+\] cublasSaxpy_v2_64\(handle=0x\w+, n=5000000000, "
        r"alpha=\[1\], x=NULL, incx=1, "
        rf"y=NULL, incy=1\) = SUCCESS <host [\d.]+ [num]s> from mixed \(calls.c:{line}\)\n",
        run_blastrace("log", "--where=cublasSaxpy").stdout,
    )


def test_log_filters_by_failure_and_time():
    assert [call["args"]["ldc"] for call in read_log("--failed")] == [63]
    times = [call["time_ns"] for call in read_log()]
    assert times == sorted(times)
    interval_calls = read_log("--from", f"{times[2]}ns", "--to", f"{times[4]} ns")
    assert [call["time_ns"] for call in interval_calls] == times[2:5]


def test_multiple_traces_are_merged_and_deduplicated():
    record_trace(make_client_argv("calls", "gemms", 2), "-o", "other", env=MOCK_ENV | {"RANK": "1"})
    assert (
        read_report_rows(DEFAULT_TRACE, "other", f"./{DEFAULT_TRACE}/")["cublasSgemm_v2"]["calls"]
        == 7
    )
    by_rank = read_report(DEFAULT_TRACE, "other", "--by=rank", "--where=@matmul")["rows"]
    assert {row["rank"]: row["calls"] for row in by_rank} == {None: 5, 1: 2}


def test_rebuilt_program_shows_offsets_with_sanitized_name():
    name = '=cmd|"a\x1b,b'
    shutil.copy(CLIENT_DIRECTORY / "calls", name)
    record_trace([f"./{name}", "gemms", 1])
    shutil.copy(CLIENT_DIRECTORY / "legacy", name)
    assert re.fullmatch(r'=cmd\|"a\?,b\+0x\w+', read_log()[0]["site"])
    table = csv.DictReader(run_blastrace("report", "--by=site", "--format=csv").stdout.splitlines())
    assert all(row["site"].startswith("'=cmd|\"a?,b+0x") for row in table)


@pytest.mark.parametrize("build_id", ["none", "sha1"])
def test_rebuild_is_detected_with_or_without_build_id(build_id):
    def build_client(text):
        compile_client("edited.c", text, f"-Wl,--build-id={build_id}")

    source = (SOURCE_DIRECTORY / "tests/clients/inject/error_handling_legacy.c").read_text()
    build_client(source)
    record_trace(["./edited"], "--standin", env={})
    original_site = read_log()[0]["site"]
    assert re.fullmatch(r"\w+ \(edited.c:\d+\)", original_site)
    build_client(source)
    assert read_log()[0]["site"] == original_site
    build_client("int added(void) { return 1; }\n" + source)
    assert read_log()[0]["site"].startswith("edited+0x")


def make_foreign_trace():
    with lttng_session.start_daemon() as daemon, daemon.session("foreign", "lttng_ust_statedump:*"):
        run_process(*make_client_argv("calls", "gemms", 1), env=daemon.make_client_env())


def make_newer_trace():
    manifest = Path(shutil.copytree(DEFAULT_TRACE, "newer")) / "blastrace.json"
    manifest.write_text(json.dumps({"blastrace_format_version": 2}))


@pytest.mark.parametrize(
    "command", ["report", "log", "check", f"diff {DEFAULT_TRACE}", "export -o out.json"]
)
@pytest.mark.parametrize(
    ("arguments", "prepare", "message"),
    [
        (["missing"], None, "No such file or directory"),
        (["empty"], lambda: Path("empty").mkdir(), "it is empty"),
        (["other"], lambda: Path("other/stuff").mkdir(parents=True), "is not a trace"),
        ([f"{DEFAULT_TRACE}/blastrace.json"], None, "Not a directory"),
        (["."], None, f"but ./{DEFAULT_TRACE} in it is"),
        (["foreign"], make_foreign_trace, "has no blastrace events"),
        (["newer"], make_newer_trace, "has trace format 2"),
        (["later"], lambda: TraceBuilder("later", format_version=2).write(), "has trace format 2"),
        (["--format=xml"], None, "expected one of"),
        (["--where=cublasSgem"], None, "Did you mean"),
        (["--from=soon"], None, "expected a time"),
        (["--fast"], None, "Unknown option"),
    ],
)
def test_bad_input_prints_one_error_and_exits_2(command, arguments, prepare, message):
    if prepare:
        prepare()
    result = run_blastrace(*command.split(), *arguments, status=2)
    assert result.stdout == ""
    assert re.fullmatch(r"blastrace: [^\n]+\n", result.stderr)
    assert message in result.stderr


def test_missing_stream_file_is_reported_as_lost_events():
    for stream in Path(DEFAULT_TRACE).rglob("calls_*"):
        stream.unlink()
    assert read_report()["lost_events"] == 9
    assert "incomplete" in run_blastrace("log").stderr


def test_write_error_on_stdout_exits_2():
    with open("/dev/full", "w") as full:
        result = run_process(BLASTRACE, "log", stdout=full, stderr=subprocess.PIPE, status=2)
    assert "No space left" in result.stderr


def test_scalar_condition_compares_value_not_address():
    record_trace(make_client_argv("calls", "gemms", 2))
    [call, _] = read_log("--where=@matmul")
    alpha = call["args"]["alpha_value"]
    assert len(read_log(f"--where=@matmul(alpha={alpha})")) == 2
    assert read_log(f"--where=@matmul(alpha!={alpha})") == []
    assert len(read_log(f"--where=@matmul(args.alpha={call['args']['alpha']})")) == 2
