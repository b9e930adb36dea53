"""The fields of a call's event, and the selection of calls to record."""

import pytest
from support.cli import (
    assert_trace_complete,
    parse_statuses,
    read_babeltrace_events,
    read_calls,
    read_log,
    read_report,
    read_report_rows,
    record_trace,
)
from support.expected import jcuda_calls
from support.paths import BUILD_CONFIG, MOCK_ENV, find_line_number, make_client_argv


def test_call_has_stream_site_and_ids():
    record_trace(make_client_argv("calls", "mixed"))
    (call,) = read_calls("cublasSaxpy_v2_64")
    line = find_line_number("tests/clients/basic/calls.c", "cublasSaxpy_64")
    assert call["site"] == f"mixed (calls.c:{line})"
    assert (call["stream"], call["args"]["n"]) == ("0x5000", 5_000_000_000)
    assert (call["injected"], call["returned"], call["depth"]) == (False, True, 0)
    assert (call["gpu_ns"], call["dev_info"], call["rank"]) == (None, None, None)
    assert call["pid"] == call["tid"]
    assert [call["call_id"] for call in read_log()] == list(range(1, 10))
    assert_trace_complete()


def test_scalars_are_read_in_their_own_types():
    record_trace(make_client_argv("calls", "scalars"))
    values = {
        call["function"]: {name: value for name, value in call["args"].items() if "_value" in name}
        for call in read_log("--where=@compute")
    }
    assert values == {
        "cublasCscal_v2": {"alpha_value": 0.5, "alpha_value_imag": -2},
        "cublasSscal_v2": {"alpha_value": 0.1},
        "cublasScalEx": {"alpha_value": 3, "alpha_value_imag": 0},
        "cublasGemmEx": {
            "alpha_value": 3,
            "alpha_value_imag": 4,
            "beta_value": 3,
            "beta_value_imag": 4,
        },
        "cublasSdot_v2": {"result_value": 42},
    }


def test_pointers_unused_by_the_library_are_not_dereferenced():
    record_trace(make_client_argv("calls", "invalid_scalar_pointers"))
    values = [
        v for call in read_log("--where=@compute") for n, v in call["args"].items() if "_value" in n
    ]
    assert values == [None] * 7
    gemm = next(
        fields for name, fields in read_babeltrace_events() if name == "cublas:cublasSgemm_v2"
    )
    assert (gemm["alpha_value"], gemm["unread"]) == ("nan", "0xC000")


def test_nested_calls_are_not_recorded_by_default():
    record_trace(make_client_argv("calls", "nested"))
    assert [call["function"] for call in read_log()] == [
        "cusolverDnCreate",
        "cusolverDnSetStream",
        "cusolverDnSpotrf",
        "cublasCreate_v2",
        "cublasSgemm_v2",
        "cublasDestroy_v2",
        "cusolverDnDestroy",
    ]
    assert read_calls("cusolverDnSpotrf")[0]["stream"] == "0x6000"


def test_nested_option_records_nested_calls_in_separate_rows():
    record_trace(make_client_argv("calls", "nested"), "--nested", "--only=cublasSgemm,*Stream")
    assert [(call["function"], call["depth"]) for call in read_log()] == [
        ("cublasSetStream_v2", 1),
        ("cusolverDnSetStream", 0),
        ("cublasSgemm_v2", 1),
        ("cublasSgemm_v2", 1),
        ("cublasSgemm_v2", 0),
    ]
    gemms = [row for row in read_report()["rows"] if row["function"] == "cublasSgemm_v2"]
    assert [(row["nested"], row["calls"]) for row in gemms] == [(False, 1), (True, 2)]


def test_only_records_selected_calls_and_counts_the_rest():
    record_trace(make_client_argv("calls", "mixed"), "--only", "cublasSaxpy")
    assert list(read_report_rows()) == ["cublasSaxpy_v2_64"]
    assert read_report()["excluded"]["cublasSgemm_v2"] == 5
    assert_trace_complete()


def test_process_event_has_rank_command_and_versions():
    record_trace(
        make_client_argv("calls", "gemms", 1), env=MOCK_ENV | {"OMPI_COMM_WORLD_RANK": "3"}
    )
    process = [fields for name, fields in read_babeltrace_events() if name == "blastrace:process"][
        -1
    ]
    assert (process["format_version"], process["rank"], process["standin"]) == ("1", "3", "0")
    assert process["command"].endswith('calls gemms 1"')
    assert f"cublas={BUILD_CONFIG['cuda_major']}.1.2" in process["libraries"]
    assert {call["rank"] for call in read_log()} == {3}


@pytest.fixture(scope="module")
def jcuda_traces(tmp_path_factory):
    """Returns the printed statuses and the log of each JCuda-style client, by name."""
    directory = tmp_path_factory.mktemp("jcuda")
    outputs = {
        name: record_trace(make_client_argv(name, "jcuda"), "-o", directory / name).stdout
        for name in jcuda_calls.FUNCTIONS_BY_CLIENT
    }
    return {
        name: (parse_statuses(output), read_log(directory / name))
        for name, output in outputs.items()
    }


@pytest.mark.parametrize(("name", "function"), jcuda_calls.CLIENT_FUNCTION_PAIRS)
def test_each_jcuda_call_is_traced(jcuda_traces, name, function):
    printed_statuses, logged = jcuda_traces[name]
    expected_count = printed_statuses.count((function, 0)) + (
        len(jcuda_calls.COMPLEX_FUNCTIONS) if function == "cublasGetError" else 0
    )
    traced = [call for call in logged if call["function"] == function]
    assert len(traced) == expected_count > 0
    assert all(call["status"].endswith("_STATUS_SUCCESS") for call in traced)


def test_legacy_calls_have_complex_values_strides_and_the_kernel_stream(jcuda_traces):
    by_function = {call["function"]: call for call in jcuda_traces["legacy"][1]}
    gemm = by_function["cublasCgemm"]
    expected = {"transa": "T", "alpha": 0.5, "alpha_imag": -2, "beta": -1, "beta_imag": 0.25}
    assert {name: gemm["args"][name] for name in expected} == expected
    assert gemm["stream"] == "0x2"
    vector = by_function["cublasSetVector"]["args"]
    assert (vector["elemSize"], vector["incx"], vector["incy"]) == (8, 3, 2)
