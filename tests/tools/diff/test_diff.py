"""`diff`, on synthetic traces with known times."""

import csv
import json
import math
import random
import re

import pytest
from pytest import approx
from support.cli import run_blastrace
from support.fake_gpu import record_scenario
from support.trace_builder import TraceBuilder


def write_trace(directory, gpu_times_by_m, timing=None, **process_info):
    """gpu_times_by_m maps m to the GPU time in ns of each GEMM of that size."""
    with TraceBuilder(directory, **process_info) as trace:
        for m, gpu_times in gpu_times_by_m.items():
            for duration_ns in gpu_times:
                trace.add_gemm(duration_ns, m=m, timing=timing)


def read_diff(*options):
    return json.loads(run_blastrace("diff", "old", "new", "--format=json", *options).stdout)


def index_rows_by_m(result):
    return {int(row["shape"].split()[0][2:]): row for row in result["rows"]}


def run_with_fail_above(percent, status, *options):
    return run_blastrace("diff", "old", "new", f"--fail-above={percent}", *options, status=status)


def test_mean_times_are_weighted_by_old_call_counts():
    write_trace("old", {1: [1000] * 30, 2: [10000] * 2})
    write_trace("new", {1: [1500] * 3, 2: [8000] * 50})
    result = read_diff()
    assert {m: row["change_percent"] for m, row in index_rows_by_m(result).items()} == {
        1: 50,
        2: -20,
    }
    total = result["total"]
    assert (total["old_weighted_ns"], total["new_weighted_ns"]) == (50000, 45000 + 16000)
    assert (total["change_percent"], total["old_calls"], total["new_calls"]) == (22, 32, 53)
    assert [row["change_percent"] for row in read_diff("--by=function")["rows"]] == [22]
    text = run_blastrace("diff", "old", "new").stdout
    assert re.search(r"30 +3 +1.00 us +1.50 us +\+50.0% +[\d.]+% +\+15.0 us  cublasSgemm", text)
    assert "take 61.0 us of GPU time instead of 50.0 us: slower." in text


def test_noise_is_three_standard_errors():
    write_trace("old", {1: [900, 1000, 1100]})
    write_trace("new", {1: [2000]})
    # Each trace adds one assumed deviation of 5% of its mean: 50 and 100 ns.
    variance = (100**2 + 100**2 + 50**2) / 3**2 + 100**2
    assert read_diff()["total"]["noise_percent"] == approx(100 * 3 * math.sqrt(variance) / 1000)


@pytest.mark.parametrize("grouping", ["function", "shape", "site", "range", "kernel", "rank"])
def test_fail_above_uses_total_for_every_grouping(grouping):
    write_trace("old", {1: [1000] * 20}, rank=0)
    write_trace("new", {1: [1100] * 20}, timing={"kernels": {"other": 1100}}, rank=1)
    assert "10.0% slower" in run_with_fail_above("9.5%", 1, f"--by={grouping}").stderr
    assert run_with_fail_above(10.5, 0, f"--by={grouping}").stderr == ""


def test_speedup_passes_fail_above():
    write_trace("old", {1: [2000] * 20})
    write_trace("new", {1: [1000] * 20})
    assert "faster." in run_with_fail_above(0, 0).stdout


@pytest.mark.parametrize("seed", range(8))
def test_fail_above_ignores_noise_and_detects_regression(seed):
    generator = random.Random(seed)

    def generate_times(scale):
        return {
            m: [int(scale * m * generator.lognormvariate(8, 0.3)) for _ in range(40)]
            for m in (1, 2, 3)
        }

    write_trace("old", generate_times(1))
    write_trace("new", generate_times(1))
    write_trace("slower", generate_times(1.4))
    run_with_fail_above(0, 0)
    run_blastrace("diff", "old", "slower", "--fail-above=10", status=1)


def test_slow_first_call_is_trimmed():
    write_trace("old", {1: [1000] * 20})
    write_trace("new", {1: [10**8] + [1000] * 19})
    write_trace("slower", {1: [10**8] + [1300] * 19})
    run_with_fail_above(0, 0)
    run_blastrace("diff", "new", "slower", "--fail-above=20", status=1)


def test_change_within_noise_is_reported_and_passes():
    write_trace("old", {1: [1000]})
    write_trace("new", {1: [1100]})
    assert "but within the noise" in run_with_fail_above(5, 0).stderr


def test_unmatched_shapes_are_listed_and_excluded_from_total():
    write_trace("old", {1: [1000] * 5, 2: [700]})
    write_trace("new", {1: [1000] * 5, 3: [9000] * 2})
    result = read_diff()
    reasons = {m: row["not_compared"] for m, row in index_rows_by_m(result).items()}
    assert reasons == {1: None, 2: "only in OLD", 3: "only in NEW"}
    assert (index_rows_by_m(result)[2]["new_each_ns"], result["total"]["change_percent"]) == (
        None,
        0,
    )
    assert "took 700 ns in OLD and 18.0 us in NEW" in run_with_fail_above(1, 0).stdout


def test_kernel_change_lists_both_kernels():
    write_trace("old", {1: [500]}, timing={"kernels": {"tile64": 500}}, libraries="cublas=12.4")
    write_trace(
        "new", {1: [900]}, timing={"kernels": {"=x": 800, "sum": 100}}, libraries="cublas=13.0"
    )
    text = run_blastrace("diff", "old", "new").stdout
    assert ":\n  OLD  tile64\n  NEW  =x;sum\n" in text
    assert "Libraries: cublas=12.4 -> cublas=13.0." in text
    (row,) = csv.DictReader(run_blastrace("diff", "old", "new", "--format=csv").stdout.splitlines())
    assert (row["old_kernels"], row["new_kernels"]) == ("tile64", "'=x;sum")
    assert "tile64" not in run_blastrace("diff", "old", "old").stdout


def test_time_outside_libraries_is_reported_separately():
    for directory, gap_ns, duration_ns in (("old", 10000, 3000), ("new", 50000, 4000)):
        with TraceBuilder(directory) as trace:
            for _ in range(2):  # the GPU starts halfway through each call
                trace.add_gemm(
                    duration_ns,
                    host_ns=1000,
                    gap_ns=gap_ns,
                    timing={"start_ns": trace.now_ns + gap_ns + 500},
                )
    result = read_diff()
    assert (result["old"]["span_ns"], result["old"]["outside_ns"]) == (14500, 7500)
    assert (result["new"]["span_ns"], result["new"]["outside_ns"]) == (55500, 46500)
    assert (
        "+2.00 us in these calls, and +39.0 us outside"
        in run_blastrace("diff", "old", "new").stdout
    )


def test_upper_bounds_are_not_compared_with_exact_times():
    write_trace("old", {1: [1000] * 9})
    write_trace("new", {1: [4000] * 9}, timing={"is_upper_bound": True})
    assert index_rows_by_m(read_diff())[1]["not_compared"] == "not timed alike"
    result = run_with_fail_above(5, 2)
    assert re.search(r" 1.00 us +<=4.00 us +- ", result.stdout)
    assert "cannot evaluate --fail-above 5" in result.stderr


def test_comparison_of_upper_bounds_is_marked():
    write_trace("old", {1: [1000] * 9}, timing={"is_upper_bound": True})
    write_trace("new", {1: [2000] * 9}, timing={"is_upper_bound": True})
    text = run_with_fail_above(5, 1).stdout
    assert re.search(r"<=1.00 us +<=2.00 us +~\+100.0% .* ~\+9.00 us", text)
    assert "upper bounds" in text and read_diff()["total"]["new_gpu_method"] == "events"


@pytest.mark.parametrize(
    ("standin", "expected_warning"), [(1, "stand-in"), (0, "only how long a call")]
)
def test_host_time_is_compared_with_warning_without_gpu_times(standin, expected_warning):
    for directory, duration_ns in (("old", 1000), ("new", 3000)):
        with TraceBuilder(directory, standin=standin) as trace:
            for _ in range(9):
                trace.add_gemm(host_ns=duration_ns)
            trace.add_gemm(host_ns=1, status=7)
    assert (read_diff()["time"], read_diff()["total"]["change_percent"]) == ("host", 200)
    assert expected_warning in run_with_fail_above(50, 1).stdout
    assert expected_warning in run_blastrace("diff", "old", "new", "--format=csv").stderr


@pytest.mark.parametrize("old_ns", [1000, None])
def test_standin_is_not_compared_with_real_libraries(old_ns):
    write_trace("old", {1: [old_ns]})
    write_trace("new", {1: [None]}, standin=1)
    assert "No shape can be compared" in run_with_fail_above(5, 2).stdout


def test_incomplete_trace_is_identified():
    write_trace("old", {1: [1000]})
    write_trace("new", {1: [1000]}, lost_event_count=4)
    assert read_diff()["incomplete"]
    assert (
        "NEW: Warning: The trace is incomplete: 4 events lost." in run_with_fail_above(5, 0).stdout
    )


def test_diff_matches_shapes_of_two_recordings():
    record_scenario("gemms", 3, 3, 5, options=["-o", "old"])
    record_scenario("gemms", 5, 7, options=["-o", "new"])
    means = {
        m: (row["old_each_ns"], row["new_each_ns"])
        for m, row in index_rows_by_m(read_diff()).items()
    }
    assert means == {3: (3000, None), 5: (5000, 5000), 7: (None, 7000)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "takes two traces"),
        (["old", "old", "old"], "takes two traces"),
        (["old", "missing"], "No such file"),
        (["old", "old", "--fail-above=lots"], "expected a percentage"),
        (["old", "old", "--fail-above=nan"], "expected a percentage"),
        (["old", "old", "--by=color"], "expected one of"),
    ],
)
def test_invalid_arguments_exit_with_2(arguments, message):
    write_trace("old", {1: [1000]})
    result = run_blastrace("diff", *arguments, status=2)
    assert (result.stdout, message in result.stderr) == ("", True)
