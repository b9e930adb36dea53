"""The documented BLASTRACE_* variables, with LD_PRELOAD and a manual LTTng session."""

import pytest
from support import fake_gpu, lttng_session
from support.cli import read_log, read_report
from support.paths import (
    BUILD_DIRECTORY,
    DEFAULT_TRACE,
    MOCK_ENV,
    make_client_argv,
    make_library_env,
)
from support.process import run_process

STANDIN_ENV = make_library_env(BUILD_DIRECTORY / "lib/blastrace/standin")
FAKE_GPU_ENV = fake_gpu.make_environment()


@pytest.fixture(scope="module")
def daemon():
    with lttng_session.start_daemon() as running_daemon:
        yield running_daemon


@pytest.mark.parametrize(
    ("assignment", "command", "environment", "selector", "expected_counts"),
    [
        ("BLASTRACE_TRACE=0", "calls gemms 1", MOCK_ENV, "*", [3, 0]),
        ("BLASTRACE_ONLY=cublasSgemm", "calls gemms 1", MOCK_ENV, "*", [3, 1]),
        ("BLASTRACE_ALL=0", "calls mixed", MOCK_ENV, "cublasLtMatmulDescDestroy", [5, 0]),
        ("BLASTRACE_NESTED=1", "calls nested", MOCK_ENV, "cublasSgemm(depth>0)", [0, 2]),
        (
            "BLASTRACE_INJECT=cublasSgemm;cublasSdot",
            "calls gemms 1",
            MOCK_ENV,
            "*(injected=1)",
            [0, 1],
        ),
        ("BLASTRACE_DEV_INFO=0", "fake_work infos", FAKE_GPU_ENV, "*potrf(dev_info=3)", [1, 0]),
        ("BLASTRACE_GPU_TIME=off", "fake_work gemms 3", FAKE_GPU_ENV, "*(gpu_ns>0)", [1, 0]),
        *(
            (f"BLASTRACE_GPU_TIME={mode}", "fake_work gemms 3", FAKE_GPU_ENV, selector, counts)
            for mode, selector, counts in [
                ("auto", "*(gpu_method=kernels)", [1, 1]),
                ("kernels", "*(gpu_method=kernels)", [1, 1]),
                ("events", "*(gpu_method=events)", [0, 1]),
            ]
        ),
    ],
)
def test_variable_effect(daemon, assignment, command, environment, selector, expected_counts):
    """Runs the client as rank 0 without the variable, and as rank 1 with it."""
    name, value = assignment.split("=")
    with daemon.session(DEFAULT_TRACE):
        for variables in {"RANK": "0"}, {"RANK": "1", name: value}:
            run_process(
                *make_client_argv(*command.split()),
                env=daemon.make_client_env(environment, **variables),
            )
    ranks = [call["rank"] for call in read_log(f"--where={selector}")]
    assert [ranks.count(0), ranks.count(1)] == expected_counts


@pytest.mark.parametrize(("value", "expected_origins"), [("0", []), ("1", ["call", "input"])])
def test_check_numerics_variable(daemon, value, expected_origins):
    environment = daemon.make_client_env(STANDIN_ENV, BLASTRACE_CHECK_NUMERICS=value)
    with daemon.session(DEFAULT_TRACE):
        run_process(*make_client_argv("overflows", "propagation"), env=environment)
    assert [entry["origin"] for entry in read_report()["non_finite"]] == expected_origins


@pytest.mark.parametrize(
    "suffix", ["TRACE", "ONLY", "ALL", "NESTED", "INJECT", "DEV_INFO", "GPU_TIME", "CHECK_NUMERICS"]
)
def test_malformed_variable_exits_with_125(daemon, suffix):
    environment = daemon.make_client_env(**{f"BLASTRACE_{suffix}": "malformed"})
    result = run_process(*make_client_argv("calls", "gemms", 1), env=environment, status=125)
    assert result.stderr.startswith("blastrace: ")
