"""The metrics and filters of `report`, on synthetic traces with known times."""

import csv
import random
import re

import pytest
from pytest import approx
from support.cli import read_log, read_report, read_report_rows, run_blastrace
from support.trace_builder import GPU_WORK_CAPTURED, GPU_WORK_QUEUED, TraceBuilder

GEMM = "cublasSgemm_v2"
FLOPS = 2 * 100 * 200 * 50
INPUT_BYTES = 4 * (100 * 50 + 50 * 200)
OUTPUT_BYTES = 4 * 100 * 200


def read_table_rows(*options):
    """Returns the text table as {label: {column title: cell}}."""
    lines = run_blastrace("report", *options).stdout.split("\n\n")[0].splitlines()
    cells = [re.split(r" {2,}", line.strip(), maxsplit=10) for line in lines]
    return {line[-1]: dict(zip(cells[0], line, strict=True)) for line in cells[1:]}


def read_metric_by_group(grouping, metric, *options):
    return {row[grouping]: row[metric] for row in read_report(f"--by={grouping}", *options)["rows"]}


def test_rates_derive_from_flop_and_byte_counts():
    with TraceBuilder() as trace:
        trace.add_gemm(1000)
        trace.add_gemm(3000, beta=1.0)  # beta != 0 also reads C
        trace.add_gemm(status=7)
        trace.add_axpy(12000)
    gemm, axpy = read_report_rows()[GEMM], read_report_rows()["cublasSaxpy_v2"]
    byte_count = 2 * INPUT_BYTES + 3 * OUTPUT_BYTES
    assert (gemm["flops"], gemm["bytes"]) == (2 * FLOPS, byte_count)
    assert (gemm["tflops"], gemm["gbps"]) == approx(
        (2 * FLOPS / 4e-6 / 1e12, byte_count / 4e-6 / 1e9)
    )
    assert (gemm["gpu_share"], axpy["gpu_share"], axpy["gbps"]) == (0.25, 0.75, 1)
    line = read_table_rows()[f"{GEMM}  m=100 n=200 k=50 transa=N transb=N"]
    expected = ["3", "1", "4.00 us", "25.0%", "2.00 us", "1.00 us", "3.00 us", "1.00", "90.0"]
    assert list(line.values())[:9] == expected


def test_untimed_call_does_not_inflate_rate():
    with TraceBuilder() as trace:
        trace.add_gemm(1000)
        trace.add_gemm(gpu_work=GPU_WORK_QUEUED)
    assert (read_report_rows()[GEMM]["tflops"], read_report_rows()[GEMM]["untimed"]) == (2, 1)


def test_percentiles_are_within_one_percent():
    generator = random.Random(1)
    times = [int(generator.lognormvariate(11, 2)) + 1 for _ in range(3000)]
    with TraceBuilder() as trace:
        for index, gpu_ns in enumerate(times):
            trace.add_gemm(gpu_ns, m=1 + index % 3)
    for percent in (50, 90, 99):
        expected = sorted(times)[30 * percent - 1]
        assert read_report_rows()[GEMM][f"gpu_p{percent}_ns"] == approx(expected, rel=0.01)


def test_metrics_derived_from_upper_bound_are_marked():
    with TraceBuilder() as trace:
        trace.add_gemm(1000, timing={"is_upper_bound": True})
        trace.add_axpy(3000)
    lines = read_table_rows()
    bounded_row = lines[f"{GEMM}  m=100 n=200 k=50 transa=N transb=N"]
    expected_marked = [
        "<=1.00 us",
        "~25.0%",
        "<=1.00 us",
        "<=1.00 us",
        "<=1.00 us",
        ">=2.00",
        ">=140",
    ]
    assert list(bounded_row.values())[2:10] == [*expected_marked, "1.00 us"]
    exact_row = lines["cublasSaxpy_v2  n=1000"]
    assert (exact_row["GPU TIME"], exact_row["SHARE"], exact_row["GB/s"]) == (
        "3.00 us",
        "~75.0%",
        "4.00",
    )
    assert lines["total"]["GPU TIME"] == "<=4.00 us"
    assert read_report()["gpu_method"] == "mixed"


def test_group_by_kernel_splits_time_and_keeps_every_call():
    with TraceBuilder() as trace:
        trace.add_gemm(500, timing={"kernels": {"_Z4tileILi8EEvPf": 400, "reduce": 100}})
        trace.add_gemm(700, timing={"kernels": {"_Z4tileILi8EEvPf": 700}})
        trace.add_gemm(250, timing={"kernels": {"small": 250}})
        trace.add_gemm(90, timing={"is_upper_bound": True})
        trace.add_gemm(status=7)
    assert read_metric_by_group("kernel", "gpu_ns") == {
        "tile<8>": 1100,
        "small": 250,
        "reduce": 100,
        None: 90,
    }
    assert read_metric_by_group("kernel", "calls") == {
        "tile<8>": 2,
        "small": 1,
        "reduce": 1,
        None: 2,
    }
    assert read_metric_by_group("kernel", "errors")[None] == 1
    rates = read_metric_by_group("kernel", "tflops")
    assert (rates["small"], rates["tile<8>"], rates["reduce"]) == (8, None, None)
    assert read_table_rows("--by=kernel")["total"]["CALLS"] == "5"


def test_call_belongs_to_innermost_range_of_its_thread():
    with TraceBuilder() as trace:
        trace.add_gemm(1)
        trace.add_range_event(1, "step")
        trace.add_gemm(2)
        trace.add_range_event(2, "layer")
        trace.add_gemm(4, timing={"delay_ns": 10**6})
        trace.add_gemm(8, tid=101)
        trace.add_range_event(2)
        trace.add_gemm(16)
        trace.add_range_event(3, "load")
        trace.add_range_event(1, tid=101)  # nvtxRangeEnd may come from any thread, in any order
        trace.add_gemm(32)
        trace.add_range_event(3)
        trace.add_gemm(64)
    assert read_metric_by_group("range", "gpu_ns") == {
        None: 1 + 8 + 64,
        "step": 2 + 16,
        "layer": 4,
        "load": 32,
    }
    assert read_table_rows("--by=range")["(no range)"]["CALLS"] == "3"
    assert run_blastrace("log", "--where=*(range=load)").stdout.endswith(" in load\n")


def test_pytorch_counters_do_not_split_range():
    with TraceBuilder() as trace:
        for step in range(3):
            trace.add_range_event(
                step, f"aten::mm, seq = {step}, op_id = {step + 9}, sizes = [[2, 2]]"
            )
            trace.add_gemm(1)
            trace.add_range_event(step)
    assert read_metric_by_group("range", "calls") == {"aten::mm, sizes = [[2, 2]]": 3}


def test_graph_replay_has_capture_range_and_own_time():
    with TraceBuilder() as trace:
        trace.add_range_event(1, "capture")
        call = trace.add_gemm(gpu_work=GPU_WORK_CAPTURED)
        trace.add_range_event(1)
        trace.add_range_event(2, "replay")
        for replay in (1, 2, 3):
            trace.add_gpu_time(call, 10**replay, delay_ns=replay * 10**9, replay=replay)
        trace.add_gpu_time(call + 1, 5, replay=1)
    assert read_metric_by_group("range", "gpu_ns") == {"capture": 1110}
    assert read_report_rows()[GEMM]["flops"] == 3 * FLOPS
    second_replay = read_report_rows("--from=1.5", "--to=2.5")[GEMM]
    assert (second_replay["calls"], second_replay["replays"], second_replay["gpu_ns"]) == (
        0,
        1,
        100,
    )
    assert read_report_rows("--where=*(replay>1)")[GEMM]["gpu_ns"] == 1100
    assert read_report()["warnings"] == ["Omitted 1 graph replay whose captured call is unknown."]


def test_ranks_with_same_pid_on_two_hosts_are_distinct():
    for rank in (2, 10):
        with TraceBuilder(f"job/{rank}", host=f"node{rank}", rank=rank) as trace:
            trace.add_gemm(rank * 100)
            trace.add_axpy(rank)
    assert read_metric_by_group("rank", "gpu_ns", "job", "--where=@matmul") == {2: 200, 10: 1000}
    assert read_table_rows("job", "--by=rank")["rank 10"]["GPU TIME"] == "1.01 us"


def test_gpu_time_reported_before_its_call_is_joined():
    with TraceBuilder() as trace:
        trace.add_gemm(700, timing={"delay_ns": -500, "start_ns": 1100})
    assert read_report_rows()[GEMM]["gpu_ns"] == 700
    assert [(call["gpu_start_ns"], call["kernels"]) for call in read_log()] == [(1100, "gemm")]


@pytest.fixture
def mixed_trace():
    with TraceBuilder(rank=3) as trace:
        trace.add_range_event(1, "warm up")
        trace.add_gemm(500, host_ns=70)
        trace.add_range_event(1)
        trace.add_gemm(9000, m=300, tid=101, site=0x2000, timing={"kernels": {"a": 1, "b": 2}})
        trace.add_gemm(status=7, stream=9, depth=1)
        trace.add_gemm(40, timing={"is_upper_bound": True})
        trace.add_potrf(0)
        trace.add_potrf(3)
        trace.add_call("cublasDestroy_v2", status=-1, host_ns=0, injected=1)


def test_where_accepts_every_log_field(mixed_trace):
    calls = read_log()
    for field in calls[0].keys() - {"args"}:
        for value in {call[field] for call in calls}:
            text = "null" if value is None else f'"{value}"'
            expected = [call for call in calls if call[field] == value]
            assert read_log(f"--where=*({field}={text})") == expected, (field, value)


@pytest.mark.parametrize(
    ("selector", "calls", "errors", "gpu_ns"),
    [
        ("*(gpu_ns>=500)", 2, 0, 9500),
        ("@matmul(gpu_ns<1e3,gpu_method=kernels)", 1, 0, 500),
        ("@matmul(args.m=300),*(dev_info>0)", 2, 1, 9000),
        ("@matmul,!*(kernels=*b)", 3, 1, 540),
        ("*(status=invalid_value)", 1, 1, 0),
    ],
)
def test_report_sums_only_selected_calls(mixed_trace, selector, calls, errors, gpu_ns):
    rows = read_report("--where", selector)["rows"]
    sums = [sum(row[key] or 0 for row in rows) for key in ("calls", "errors", "gpu_ns")]
    assert sums == [calls, errors, gpu_ns]


def test_misspelled_field_gets_suggestion(mixed_trace):
    assert "Did you mean gpu_ns?" in run_blastrace("log", "--where=*(gpu_nss>1)", status=2).stderr


def test_late_gpu_time_and_dev_info_are_counted():
    with TraceBuilder() as trace:
        trace.add_gemm(10**9, timing={"delay_ns": 10**9})
        trace.add_potrf(5, delay_ns=10**9)
        for _ in range(60000):
            trace.add_gemm(1)
    assert read_report_rows()[GEMM]["gpu_ns"] == 10**9 + 60000
    assert read_report_rows("--where=*(gpu_ns>1)")[GEMM]["gpu_ns"] == 10**9
    assert [call["dev_info"] for call in read_log("--failed")] == [5]
    assert "GPU time of 1 call arrived too late" in run_blastrace("log").stderr
    assert "--where wrongly selected 1 call" in read_report("--where=*(gpu_ns=null)")["warnings"][0]


def test_rows_over_limit_are_summed_with_warning():
    with TraceBuilder() as trace:
        for m in range(1, 40101):
            trace.add_gemm(m=m)
    report = read_report("--by=shape")
    calls = {row["shape"]: row["calls"] for row in report["rows"]}
    assert (calls["(others)"], sum(calls.values())) == (100, 40100)
    assert "limit of 40000 rows" in report["warnings"][0]


def test_csv_flags_incomplete_and_standin_traces():
    with TraceBuilder(lost_event_count=2, standin=1) as trace:
        trace.add_gemm()
    result = run_blastrace("report", "--format=csv")
    (row,) = csv.DictReader(result.stdout.splitlines())
    assert (row["standin"], row["incomplete"], row["tflops"]) == ("true", "true", "")
    assert "stand-in" in result.stderr and "2 events lost" in result.stderr


@pytest.mark.parametrize("grouping", ["range", "kernel"])
def test_labels_are_sanitized_in_every_format(grouping):
    name = ' =1+1,"\x1b[2J\n\udcff'
    with TraceBuilder() as trace:
        trace.add_range_event(1, name)
        trace.add_gemm(5, timing={"kernels": {name: 5}})
    expected_text = ' =1+1,"?[2J?\ufffd'
    assert read_metric_by_group(grouping, "calls") == {expected_text: 1}
    text = run_blastrace("report", f"--by={grouping}", "--format=csv").stdout
    assert [row[grouping] for row in csv.DictReader(text.splitlines())] == [f"'{expected_text}"]
    assert expected_text in run_blastrace("report", f"--by={grouping}").stdout
    assert (read_log()[0]["range"], read_log()[0]["kernels"]) == (expected_text, expected_text)
