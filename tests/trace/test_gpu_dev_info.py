"""Collection of the devInfo that solvers write to device memory."""

import pytest
from support.cli import (
    assert_trace_complete,
    read_log,
    read_report,
    read_report_rows,
    run_blastrace,
)
from support.fake_gpu import make_environment, read_events, record_scenario


def read_dev_infos(*options):
    return {c["args"]["n"]: c["dev_info"] for c in read_log("--where=@solver", *options)}


@pytest.mark.parametrize("method", ["auto", "events", "off"])
def test_dev_info_is_read_only_from_valid_device_memory(method):
    record_scenario("infos", options=[f"--gpu-time={method}"])
    empty, null, on_host, out_of_bounds = 0, 6, 7, 10
    unread = dict.fromkeys([empty, null, on_host, out_of_bounds])
    assert read_dev_infos() == {4: 0, 5: 3, 8: 0, 9: 2, 11: 0} | unread
    assert read_report()["lost_events"] == 0


def test_nonzero_dev_info_is_a_failure():
    record_scenario("infos")
    assert read_dev_infos("--failed") == {5: 3, 9: 2}
    assert [call["dev_info_index"] for call in read_log("--failed")] == [0, 7]
    assert {name: row["errors"] for name, row in read_report_rows().items() if row["errors"]} == {
        "cusolverDnSpotrf": 1,
        "cublasSgetrfBatched": 1,
    }
    assert "cusolverDnSpotrf: 1 call left a non-zero devInfo" in run_blastrace("report").stdout
    first, second = run_blastrace("log", "--failed").stdout.splitlines()
    assert "= SUCCESS devInfo=3 " in first
    assert "= SUCCESS devInfo[7]=2 " in second
    assert_trace_complete()


def test_dev_info_is_read_after_device_reset():
    record_scenario("reset")
    assert read_dev_infos() == {2: 2, 3: 3, 4: 4}


def test_dev_info_is_skipped_with_warning_during_capture():
    assert "devInfo is not collected in CUDA graphs" in record_scenario("capture").stderr
    assert read_dev_infos() == {4: 0, 8: None}


def test_kernel_load_failure_is_reported():
    result = record_scenario("infos", env=make_environment(FAKE_DRIVER_HAS_NO_JIT="1"))
    assert "because the CUDA driver returned CUDA_ERROR_JIT_COMPILER_NOT_FOUND" in result.stderr
    assert set(read_dev_infos().values()) == {None}


def test_no_dev_info_option_disables_the_event():
    record_scenario("infos", options=["--no-dev-info"])
    assert read_events("dev_info") == []
