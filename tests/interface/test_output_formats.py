"""JSON keys, CSV headers, JUnit names, finding ids and the accept file's format."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

from support.cli import read_findings, read_report, record_trace, run_blastrace
from support.paths import BUILD_CONFIG, DEFAULT_TRACE, EXAMPLE, SOURCE_DIRECTORY, make_client_argv
from support.process import compile_client
from support.trace_builder import GPU_WORK_CAPTURED, TraceBuilder

GROUPINGS = ["function", "shape", "site", "range", "kernel", "rank"]
INVALID_VALUE, EXECUTION_FAILED, NOT_SUPPORTED, NEVER_RETURNED = 7, 13, 15, -1
HANDLE = 0x5000


def collect_key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in collect_key_paths(item, f"{prefix}[]")}
    if not isinstance(value, dict):
        return set()
    paths = {f"{prefix}.{key}" for key in value}
    return paths.union(*(collect_key_paths(value[key], f"{prefix}.{key}") for key in value))


def describe_json(*arguments, **options):
    document = json.loads(run_blastrace(*arguments, "--format=json", **options).stdout)
    return sorted(collect_key_paths(document))


def describe_csv(*arguments):
    return run_blastrace(*arguments, "--format=csv").stdout.splitlines()[0]


def describe_groupings(*arguments):
    """Returns the key paths that all groupings share, then each one's own and its CSV header."""
    key_paths = {name: set(describe_json(*arguments, f"--by={name}")) for name in GROUPINGS}
    common_paths = set.intersection(*key_paths.values())
    lines = sorted(common_paths)
    for name in GROUPINGS:
        lines += [f"--by={name} json {path}" for path in sorted(key_paths[name] - common_paths)]
        lines.append(f"--by={name} csv {describe_csv(*arguments, f'--by={name}')}")
    return lines


def write_two_rank_trace(trace_directory=DEFAULT_TRACE, gpu_ns=1000):
    """Includes every kind of call that adds an optional key to some output."""
    for rank in 0, 1:
        with TraceBuilder(f"{trace_directory}/{rank}", pid=100 + rank, rank=rank) as trace:
            trace.add_range_event(1, "step")
            trace.add_gemm(gpu_ns * (1 + 4 * rank), injected=0)
            trace.add_range_event(1)
            trace.add_range_event(2, "unfinished")
            trace.add_gpu_time(
                trace.add_gemm(m=300, gpu_work=GPU_WORK_CAPTURED, injected=0), gpu_ns, replay=1
            )
            trace.add_gemm(status=EXECUTION_FAILED, injected=1)
            trace.add_potrf(3)


def test_log_keys(assert_matches_golden):
    record_trace(make_client_argv("calls", "gemms", 1))
    lines = run_blastrace("log", "--format=json", "--where=cublasSgemm").stdout
    assert_matches_golden("log.txt", sorted(collect_key_paths(json.loads(lines))))


def test_report_keys_and_columns(assert_matches_golden):
    write_two_rank_trace()
    assert_matches_golden("report.txt", describe_groupings("report"))


def test_report_non_finite_keys(assert_matches_golden):
    record_trace(make_client_argv("overflows", "propagation"), "--standin", "--check-numerics")
    entries = read_report()["non_finite"]
    assert [entry["origin"] for entry in entries] == ["call", "input"]
    assert_matches_golden("report_non_finite.txt", sorted(collect_key_paths(entries)))
    assert [finding["id"] for finding in read_findings()] == ["made_non_finite"]


def test_diff_keys_and_columns(assert_matches_golden):
    write_two_rank_trace("old")
    write_two_rank_trace("new", gpu_ns=2000)
    assert_matches_golden("diff.txt", describe_groupings("diff", "old", "new"))


def test_check_keys(assert_matches_golden):
    write_two_rank_trace()
    assert_matches_golden("check.txt", describe_json("check", status=1))


def test_replay_keys_and_columns(assert_matches_golden):
    record_trace([EXAMPLE], "--standin")
    arguments = "replay", "--standin", "--repeat=1", "--top=1"
    lines = [*describe_json(*arguments), f"csv {describe_csv(*arguments)}"]
    assert_matches_golden("replay.txt", lines)


def test_perfetto_keys(assert_matches_golden):
    write_two_rank_trace()
    document = json.loads(run_blastrace("export", "--format=perfetto", "-o", "-").stdout)
    key_paths = set()
    for event in document.pop("traceEvents"):
        key_paths |= collect_key_paths(event, f".traceEvents[ph={event['ph']}]")
    assert_matches_golden("export.txt", sorted(key_paths | collect_key_paths(document)))


def test_list_columns():
    (line,) = run_blastrace("list", "cusolverDnSpotrf").stdout.splitlines()
    assert line.split("  ")[:5] == [
        "cusolverDnSpotrf(handle, uplo, n, A, lda, Workspace, Lwork, devInfo)",
        "@solver",
        "error=INTERNAL_ERROR",
        "info=",
        "poison=",
    ]


def test_documented_finding_ids(assert_matches_golden):
    """The tests of `check` produce each of these ids."""
    manual = (SOURCE_DIRECTORY / "docs/check.md").read_text()
    tables = re.findall(r"^\| id \|.*\n((?:\|.*\n)+)", manual, re.MULTILINE)
    finding_ids = re.findall(r"^\| `(\w+)` \|", "".join(tables), re.MULTILINE)
    assert_matches_golden("finding_ids.txt", sorted(finding_ids))


def test_reported_finding_ids_and_severities():
    with TraceBuilder() as trace:
        trace.add_gemm(lda=1, status=INVALID_VALUE)
        trace.add_call("cublasSaxpy_v2", handle=0, status=1)
        trace.add_potrf(3)
        trace.add_gemm(m=7, status=EXECUTION_FAILED)
        trace.add_create_call(HANDLE)
        trace.add_call("cublasDestroy_v2", handle=HANDLE)
        trace.add_call("cublasSscal_v2", handle=HANDLE)
        trace.add_call("cublasLtMatmulAlgoGetHeuristic", status=NOT_SUPPORTED)
        trace.add_call("cublasSdot_v2", status=EXECUTION_FAILED, injected=1)
        trace.add_device_state(error="CUDA_ERROR_ASSERT")
        trace.add_call("cublasSasum_v2", status=EXECUTION_FAILED)
        trace.add_call("cublasSnrm2_v2", status=NEVER_RETURNED)
    assert {finding["id"]: finding["severity"] for finding in read_findings()} == {
        "invalid_argument": "error",
        "null_handle": "error",
        "dev_info": "error",
        "failed": "error",
        "use_after_destroy": "error",
        "broken_context": "error",
        "never_returned": "error",
        "declined": "warning",
        "injected": "warning",
    }


UNCHECKED_CALLS_SOURCE = """
#include <cublas_v2.h>
static void set_vector(float *device_vector)
{
    float host_vector[1] = {1};
    cublasSetVector(1, sizeof(float), host_vector, 1, device_vector, 1);
}
int main(void)
{
    cublasHandle_t handle;
    float *device_vector;
    if (cublasCreate(&handle) || cudaMalloc((void **)&device_vector, sizeof(float)))
        return 1;
    set_vector(device_vector);
    cublasDestroy(handle);
    return 0;
}
"""


def run_sweep(*options, status):
    """Ignoring the status of SetVector fails the sweep. For Destroy it is only a warning."""
    cudart = BUILD_CONFIG["libraries"][3]
    compile_client("unchecked.c", UNCHECKED_CALLS_SOURCE, "-include", "cuda_runtime_api.h", cudart)
    options = "--format=json", "--standin", "--only=cublasSetVector,cublasDestroy", *options
    result = run_blastrace("sweep", *options, "--", "./unchecked", status=status)
    return json.loads(result.stdout)


def describe_xml(element, prefix=""):
    path = f"{prefix}/{element.tag}"
    paths = {path, *(f"{path}/@{name}" for name in element.attrib)}
    return paths.union(*(describe_xml(child, path) for child in element))


def test_sweep_keys_and_junit_names(assert_matches_golden):
    document = run_sweep("--junit=junit.xml", status=1)
    assert_matches_golden("sweep.txt", sorted(collect_key_paths(document)))
    assert {point["fault"] for point in document["points"]} == {"once", "persistent"}
    test_suite = ElementTree.parse("junit.xml").getroot()
    assert_matches_golden("junit.txt", sorted(describe_xml(test_suite)))


def test_accept_file_is_written_in_the_released_format(assert_matches_golden):
    run_sweep("--write-accept=accepted.txt", status=None)
    lines = Path("accepted.txt").read_text().splitlines()
    assert_matches_golden("accepted.txt", [line for line in lines if not line.startswith("#")])


def test_accept_file_in_the_released_format_is_read():
    entries = (Path(__file__).parent / "golden/accepted.txt").read_text().splitlines()
    Path("accepted.txt").write_text("".join(f"{entry}  # comment\n\n" for entry in entries))
    points = run_sweep("--accept=accepted.txt", status=0)["points"]
    assert sum(point["accepted"] for point in points) == len(entries)
