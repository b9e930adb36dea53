"""Reads a stored format 1 trace, which every later release must read completely.

It was recorded on an H200 from `least_squares` and then `gpu_work graph 0`. The expected times are
those that babeltrace2 prints.
"""

import json
from pathlib import Path

import pytest
from support.cli import (
    assert_trace_complete,
    read_log,
    read_report,
    read_report_rows,
    run_blastrace,
)
from support.paths import DEFAULT_TRACE, SOURCE_DIRECTORY
from support.process import run_process

LARGE_GEMM_REPLAY_NS = [339776, 339745, 340096, 339777, 340320]


@pytest.fixture(autouse=True)
def extract_stored_trace(change_to_temp_directory):
    run_process("tar", "-xf", SOURCE_DIRECTORY / "tests/traces/h200-format-1.tar.gz")
    Path("trace").rename(DEFAULT_TRACE)


def test_stored_trace_is_complete():
    assert_trace_complete()
    assert sum(row["calls"] for row in read_report()["rows"]) == 22
    assert run_blastrace("check").stdout.startswith("0 errors and 0 warnings in 22 calls.")


def test_calls_have_gpu_time_and_dev_info():
    assert read_report_rows()["cublasDgemm_v2"]["gpu_ns"] == 5537 + 3936 + 12257 + 4287
    solves = [(c["args"]["n"], c["gpu_ns"], c["dev_info"]) for c in read_log("--where=*potrf")]
    assert solves == [(64, 22913, 0), (256, 103808, 0)]


def test_graph_replays_are_attributed_to_the_captured_call():
    (row,) = read_report("--by=shape", "--where=cublasSgemm(m=2048)")["rows"]
    assert (row["calls"], row["replays"], row["gpu_ns"]) == (1, 5, sum(LARGE_GEMM_REPLAY_NS))
    assert row["tflops"] == pytest.approx(5 * 2 * 2048**3 / sum(LARGE_GEMM_REPLAY_NS) / 1000)


def test_perfetto_export_has_graph_replays():
    run_blastrace("export", "--format=perfetto", "-o", "timeline.json")
    events = json.loads(Path("timeline.json").read_text())["traceEvents"]
    durations = [round(event["dur"] * 1000) for event in events if "dur" in event]
    assert set(LARGE_GEMM_REPLAY_NS) <= set(durations)
