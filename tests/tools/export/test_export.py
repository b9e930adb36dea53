"""The Perfetto timeline of `export`, and its handling of the output file."""

import json
from decimal import Decimal
from itertools import combinations
from pathlib import Path

import pytest
from support.cli import run_blastrace
from support.fake_gpu import record_scenario
from support.trace_builder import GPU_WORK_CAPTURED, TraceBuilder


def export_slices(*options):
    """Returns the events, each with its process name, track name and (start, end) in ns."""
    run_blastrace("export", "--format=perfetto", "-o", "out", *options)
    events = json.loads(Path("out").read_text(), parse_float=Decimal)["traceEvents"]
    metadata_events = [event for event in events if event["ph"] == "M"]
    processes = {
        e["pid"]: e["args"]["name"] for e in metadata_events if e["name"] == "process_name"
    }
    tracks = {e["tid"]: e["args"]["name"] for e in metadata_events if e["name"] == "thread_name"}
    return [
        event
        | {"process": processes[event["pid"]], "track": tracks[event["tid"]]}
        | {"span": (1000 * event["ts"], 1000 * (event["ts"] + event.get("dur", 0)))}
        for event in events
        if event["ph"] != "M"
    ]


def find_flows(slices):
    flow_sources = {event["bind_id"]: event for event in slices if event.get("flow_out")}
    return [(flow_sources[event["bind_id"]], event) for event in slices if event.get("flow_in")]


def assert_valid_for_perfetto(slices):
    """Perfetto requires that a track's slices nest, and that flows point forward in time."""
    for a, b in combinations(sorted(slices, key=lambda s: (s["span"][0], -s["span"][1])), 2):
        assert a["tid"] != b["tid"] or a["span"][1] <= b["span"][0] or b["span"][1] <= a["span"][1]
    assert all(call["ts"] <= gpu_slice["ts"] for call, gpu_slice in find_flows(slices))


def test_call_slice_has_flow_to_its_stream():
    with TraceBuilder(rank=2) as trace:
        trace.add_gemm(
            3001, host_ns=700, gap_ns=1000, tid=101, timing={"start_ns": 2500, "delay_ns": 10**6}
        )
    ((call, gpu_slice),) = find_flows(export_slices())
    assert (call["track"], call["span"]) == ("thread 101", (1000, 1700))
    assert (gpu_slice["track"], gpu_slice["span"]) == ("GPU 1 stream 0x7", (2500, 5501))
    assert call["name"] == gpu_slice["name"] == "cublasSgemm_v2"
    assert call["process"] == gpu_slice["process"] == "rank 2: job on node"
    assert call["args"]["shape"] == "m=100 n=200 k=50 transa=N transb=N"
    assert gpu_slice["args"]["kernels"] == "gemm"


def test_only_overlapping_gpu_work_gets_extra_track():
    with TraceBuilder() as trace:
        for start in (30000, 10000, 10500, 20000):
            trace.add_gemm(1000, timing={"start_ns": start})
    slices = export_slices()
    overlaps = ["overlap" in gpu_slice["track"] for _, gpu_slice in find_flows(slices)]
    assert overlaps == [False, False, True, False]
    assert_valid_for_perfetto(slices)


@pytest.mark.parametrize(("scenario", "min_flow_count"), [(["infos"], 4), (["gemms", 1, 2, 3], 3)])
def test_recording_with_nested_calls_is_valid_for_perfetto(scenario, min_flow_count):
    record_scenario(*scenario, options=["--nested"])
    slices = export_slices()
    assert len(find_flows(slices)) >= min_flow_count
    assert_valid_for_perfetto(slices)


def test_call_with_late_event_starts_before_its_gpu_work():
    with TraceBuilder() as trace:
        trace.add_gemm(depth=1, gap_ns=50_000)
        trace.add_gemm(1000, host_ns=5000, gap_ns=0, timing={"start_ns": 20_000})
    slices = export_slices()
    assert len(find_flows(slices)) == 1
    assert_valid_for_perfetto(slices)


def test_graph_replays_ranges_and_failures_are_exported():
    with TraceBuilder() as trace:
        trace.add_range_event(1, "outer")
        trace.add_range_event(2, '"inner"')
        call = trace.add_gemm(gpu_work=GPU_WORK_CAPTURED)
        trace.add_range_event(2)
        trace.add_range_event(3, "unended")
        trace.add_range_event(1)
        trace.add_gpu_time(call, 50, start_ns=9000, replay=1)
        trace.add_potrf(3)
        trace.add_gemm(status=-1, host_ns=0)
    assert {(event["name"], event["ph"], event["span"]) for event in export_slices()} == {
        ("outer", "b", (10, 10)),
        ("outer", "e", (2050, 2050)),
        ('"inner"', "X", (20, 2030)),
        ("unended", "X", (2040, 5051)),
        ("cublasSgemm_v2", "X", (1020, 2020)),
        ("cublasSgemm_v2", "X", (9000, 9050)),
        ("cusolverDnSpotrf (failed)", "X", (3050, 4050)),
        ("cublasSgemm_v2 (never returned)", "X", (5050, 5050)),
    }


def test_same_pid_on_two_hosts_is_two_processes():
    for host in ("a", "b"):
        with TraceBuilder(host, host=host) as trace:
            trace.add_gemm(5)
    calls = [call for call, _ in find_flows(export_slices("a", "b"))]
    assert {call["process"] for call in calls} == {"job on a", "job on b"}
    assert len({call["tid"] for call in calls}) == len({call["bind_id"] for call in calls}) == 2


def test_timeline_contains_warnings():
    with TraceBuilder(standin=1, lost_event_count=3) as trace:
        trace.add_gemm(5, timing={"is_upper_bound": True})
    slices = export_slices()
    warnings = " ".join(event["name"] for event in slices if event["track"] == "note")
    assert all(phrase in warnings for phrase in ("stand-in", "3 events lost", "upper bounds"))
    assert find_flows(slices)[0][1]["name"] == "cublasSgemm_v2 (at most)"


def test_filters_apply_and_may_select_nothing():
    with TraceBuilder() as trace:
        trace.add_gemm(5)
        trace.add_axpy(6)
    assert {event["name"] for event in export_slices("--where=*(gpu_ns=6)")} == {"cublasSaxpy_v2"}
    assert export_slices("--from=1h") == []


@pytest.mark.parametrize(
    ("name", "expected_prefix"), [("out.html", "<!DOCTYPE"), ("out.json", "{")]
)
def test_failed_export_leaves_existing_file_intact(name, expected_prefix):
    run_blastrace("export", "-o", name, status=2)
    assert not Path(name).exists()
    Path(name).write_text("#" * 10**6)
    run_blastrace("export", "-o", name, status=2)
    assert Path(name).read_text() == "#" * 10**6
    with TraceBuilder() as trace:
        trace.add_gemm(5)
    run_blastrace("export", "-o", name)
    text = Path(name).read_text()
    assert text.startswith(expected_prefix) and "##" not in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format=html"], "needs --format and --output"),
        (["-o", "out"], "needs --format and --output"),
        (["--format=html", "-o", "missing/out.html"], "No such file"),
        (["--format=html", "-o", "/dev/full"], "No space left"),
        (["--format=perfetto", "-o", "/dev/full"], "No space left"),
    ],
)
def test_invalid_arguments_exit_with_2(arguments, message):
    with TraceBuilder() as trace:
        trace.add_gemm(5)
    assert message in run_blastrace("export", *arguments, status=2).stderr
