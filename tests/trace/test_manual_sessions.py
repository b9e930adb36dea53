"""LD_PRELOAD with a manual LTTng session, without the blastrace command."""

import pytest
from support import lttng_session
from support.cli import (
    assert_trace_complete,
    read_babeltrace_events,
    read_log,
    read_report,
    read_report_rows,
    run_blastrace,
)
from support.paths import MOCK_ENV, PRELOAD, make_client_argv
from support.process import run_process, start_process, wait_for_process


@pytest.fixture(scope="module")
def daemon():
    with lttng_session.start_daemon() as session_daemon:
        yield session_daemon


def read_event_names(directory):
    return [name for name, _ in read_babeltrace_events(directory)]


def test_stock_babeltrace_shows_a_gemm_with_labels(daemon):
    with daemon.session("manual"):
        run_process(*make_client_argv("calls", "gemms", 1), env=daemon.make_client_env())
    (line,) = [
        line
        for line in run_process("babeltrace2", "manual").stdout.splitlines()
        if "cublasSgemm" in line
    ]
    assert "cublas:cublasSgemm_v2:" in line
    assert " m = 64, " in line
    assert 'status = ( "CUBLAS_STATUS_SUCCESS" : container = 0 )' in line
    assert 'transb = ( "CUBLAS_OP_T" : container = 1 )' in line
    assert read_report_rows("manual")["cublasSgemm_v2"]["calls"] == 1
    assert_trace_complete("manual")


@pytest.mark.parametrize(
    ("condition", "sizes"),
    [
        ("status != 0", [64]),
        ("m == 128", [128]),
        ("alpha_value > 1.2 && k == 16", [64, 64, 64, 128]),
    ],
)
def test_lttng_filters_match_call_fields(daemon, condition, sizes):
    with daemon.session("filtered", "cublas:*", "--filter", condition):
        run_process(*make_client_argv("calls", "mixed"), env=daemon.make_client_env())
    assert [call["args"]["m"] for call in read_log("filtered")] == sizes
    assert "did not enable blastrace:*" in read_report("filtered")["warnings"][0]


def test_descriptor_calls_are_recorded_at_debug_level(daemon):
    with daemon.session("all", "cublas:*"), daemon.session("info", "cublas:*", "--loglevel=INFO"):
        run_process(*make_client_argv("calls", "mixed"), env=daemon.make_client_env())
    assert read_event_names("all").count("cublas:cublasLtMatmulDescDestroy") == 5
    assert [name for name in read_event_names("all") if "Desc" not in name] == read_event_names(
        "info"
    )


def test_nested_calls_are_excluded_even_if_outer_event_is_disabled(daemon):
    with daemon.session("inner", "cublas:*"):
        run_process(*make_client_argv("calls", "nested"), env=daemon.make_client_env())
    assert read_event_names("inner") == [
        f"cublas:cublas{name}_v2" for name in ("Create", "Sgemm", "Destroy")
    ]


def test_late_session_gets_its_own_state_dump(daemon):
    program = start_process(*make_client_argv("calls", "on_request"), env=daemon.make_client_env())

    def request_call(m):
        print(m, file=program.stdin, flush=True)
        assert program.stdout.readline() == "0\n"

    assert program.stdout.readline() == "ready\n"
    request_call(1)
    with daemon.session("first"):
        request_call(2)
    request_call(3)
    with daemon.session("second"):
        request_call(4)
        wait_for_process(program)
    for directory, m in (("first", 2), ("second", 4)):
        (gemm,) = read_log(directory, "--where=@matmul")
        assert gemm["args"]["m"] == m
        assert gemm["site"].startswith("gemm (gemm.h:")
        assert "blastrace:process" in read_event_names(directory)
    assert_trace_complete("second")
    assert "no final count" in read_report("first")["warnings"][0]


def test_loss_in_small_buffers_is_counted_exactly(daemon):
    small_buffers = ("--subbuf-size=4096", "--num-subbuf=2", "--read-timer=200000")
    with daemon.session("small", channel=small_buffers):
        program = start_process(
            *make_client_argv("calls", "on_request"), env=daemon.make_client_env()
        )
        print("64\n" * 5000, end="", file=program.stdin, flush=True)
        assert [program.stdout.readline() for _ in range(5001)][-1] == "0\n"
        daemon.lttng("stop", "small")  # flushes the buffers, so that the final count fits
        daemon.lttng("start", "small")
        wait_for_process(program)
    assert 0 < read_report("small")["lost_events"] == 5002 - len(read_log("small"))
    assert "incomplete" in run_blastrace("report", "small").stdout


def test_environment_variables_configure_recording(daemon):
    variables = {"BLASTRACE_ONLY": " @matmul\n", "BLASTRACE_NESTED": "1"}
    with daemon.session("variables"):
        run_process(
            *make_client_argv("calls", "nested"),
            env=daemon.make_client_env(BLASTRACE_INJECT="cublasSgemm", **variables),
        )
    assert [(c["depth"], c["injected"]) for c in read_log("variables")] == [
        (1, False),
        (1, False),
        (0, True),
    ]


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("BLASTRACE_INJECT", "cublasSgem:when=3", "Did you mean cublasSgemm?"),
        ("BLASTRACE_ONLY", "@matmal", "there is no class"),
        ("BLASTRACE_NESTED", "2", "expected 1 or 0"),
        ("BLASTRACE_GPU_TIME", "fast", "expected auto"),
    ],
)
def test_malformed_variable_terminates_program_at_first_call(variable, value, message):
    environment = MOCK_ENV | {"LD_PRELOAD": str(PRELOAD), variable: value}
    result = run_process(*make_client_argv("calls", "gemms", 1), env=environment, status=125)
    assert result.stdout == ""
    assert result.stderr.startswith(f"blastrace: {variable} '{value}'")
    assert message in result.stderr
    assert run_process("echo", "no calls", env=environment).stderr == ""


def test_process_without_calls_does_not_load_lttng():
    maps = run_process("cat", "/proc/self/maps", env={"LD_PRELOAD": str(PRELOAD)}).stdout
    assert "libblastrace" in maps
    assert "lttng" not in maps.replace("lttng-bundle", "")
