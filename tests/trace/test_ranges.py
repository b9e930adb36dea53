"""NVTX ranges, from the program's NVTX calls to log and export."""

import json
import signal
import time
from pathlib import Path

import pytest
from support import lttng_session
from support.cli import assert_trace_complete, read_log, record_trace, run_blastrace
from support.expected.nvtx_ranges import EXPECTED_RANGES, read_call_ranges
from support.fake_gpu import read_events
from support.paths import (
    BLASTRACE,
    BUILD_DIRECTORY,
    CLIENT_DIRECTORY,
    MOCK_ENV,
    PRELOAD,
    REAL_ENV,
    make_client_argv,
    make_library_env,
)
from support.process import start_process, wait_for_process

OTHER_TOOL_VARIABLE = f"NVTX_INJECTION64_PATH={CLIENT_DIRECTORY / 'libnvtx_tool.so'}"


def record_scenario(scenario, *options, program="nvtx_ranges", **keywords):
    return record_trace(make_client_argv(program, scenario), "--standin", *options, **keywords)


@pytest.mark.parametrize("scenario", EXPECTED_RANGES)
def test_call_has_innermost_range_of_its_thread(scenario):
    record_scenario(scenario)
    assert read_call_ranges() == EXPECTED_RANGES[scenario]
    assert_trace_complete()


def test_ranges_from_nvtx_shared_library_are_recorded():
    if not (CLIENT_DIRECTORY / "nvtx_ranges_by_library").exists():
        pytest.skip("this toolkit has only NVTX's headers")
    record_scenario("api_variants", program="nvtx_ranges_by_library")
    assert read_call_ranges() == EXPECTED_RANGES["api_variants"]


def test_push_and_pop_return_same_values_as_without_tool():
    assert record_scenario("nested").stdout == "-2 -2\n"  # NVTX_NO_PUSH_POP_TRACKING


def test_forked_child_inherits_open_ranges():
    record_scenario("forked")
    assert read_call_ranges() == ["inner", "outer", None, "inner"]
    assert_trace_complete()


def test_empty_ranges_have_no_event_and_depth_is_limited_to_256():
    record_scenario("empty_ranges")
    begin_events = {
        event["range_id"]: event["name"] for event in read_events("range") if event["begins"] == "1"
    }
    assert list(begin_events.values()) == ['"outer"', *['"leaked"'] * 255, '"last"']


def test_process_with_ranges_but_no_calls_writes_no_trace():
    record_scenario("on_request", text="+step\n-\n")
    assert not list(Path("blastrace.data").rglob("metadata"))


def send_lines(process, *lines):
    for line in lines:
        print(line, file=process.stdin, flush=True)
        assert process.stdout.readline() == "done\n"


def test_exported_range_begins_at_push():
    process = start_process(
        BLASTRACE, "record", "--standin", "--", *make_client_argv("nvtx_ranges", "on_request")
    )
    send_lines(process, 1, "+step")
    time.sleep(0.2)
    send_lines(process, 2, "-")
    wait_for_process(process)
    run_blastrace("export", "--format=perfetto", "-o", "timeline.json")
    slices = json.loads(Path("timeline.json").read_text())["traceEvents"]
    [step] = [event for event in slices if event["name"] == "step"]
    first, second = (event["ts"] for event in slices if event["name"] == "cublasSscal_v2")
    assert first < step["ts"] <= second - 200_000 < second < step["ts"] + step["dur"]


def test_partially_overlapping_ranges_get_separate_tracks():
    record_scenario("domains")
    events = json.loads(run_blastrace("export", "--format=perfetto", "-o", "-").stdout)[
        "traceEvents"
    ]
    phases = {
        event["name"]: event["ph"]
        for event in events
        if event["name"] in EXPECTED_RANGES["domains"]
    }
    assert phases == {"in domain": "X", "in default": "e", "started": "e"}


def test_call_that_never_returns_has_its_range():
    record_trace(make_client_argv("nvtx_ranges", "crashes"), status=128 + signal.SIGSEGV)
    assert [(call["returned"], call["range"]) for call in read_log()][-1] == (False, "fatal")


def test_other_nvtx_tool_takes_precedence():
    outside = record_scenario("nested", env=MOCK_ENV | dict([OTHER_TOOL_VARIABLE.split("=")]))
    assert "tool received layer" in outside.stdout
    assert read_call_ranges() == [None] * 4
    assert "No call is in an NVTX range" in run_blastrace("report", "--by=range").stdout
    inside = record_trace(
        ["env", OTHER_TOOL_VARIABLE, *make_client_argv("nvtx_ranges", "nested")], "--standin"
    )
    assert inside.stdout == outside.stdout


def test_no_ranges_option_records_no_range():
    record_scenario("nested", "--no-ranges")
    assert read_call_ranges() == [None] * 4


def test_ranges_opened_by_cublas_are_ignored():
    record_trace(
        make_client_argv("nvtx_ranges", "creates_handle"),
        "--nested",
        env=REAL_ENV | {"CUBLAS_NVTX_LEVEL": "2"},
    )
    assert read_log()
    assert read_events("range") == []


def test_late_or_restarted_session_gets_open_ranges():
    standin = make_library_env(BUILD_DIRECTORY / "lib/blastrace/standin")
    with lttng_session.start_daemon() as daemon:
        env = daemon.make_client_env(standin, NVTX_INJECTION64_PATH=str(PRELOAD))
        process = start_process(*make_client_argv("nvtx_ranges", "on_request"), env=env)
        with daemon.session("first"):
            send_lines(process, "+job", 1)
        with daemon.session("second"):
            send_lines(process, 2, "+warm-up", 3)
            daemon.lttng("stop", "second")
            send_lines(process, "-")
            daemon.lttng("start", "second")
            send_lines(process, 4, "-", 5)
            wait_for_process(process)
    assert read_call_ranges("second") == ["job", "warm-up", "job", None]
    assert_trace_complete("second")
