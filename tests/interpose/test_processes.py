"""Tracing does not change a process's lifecycle, and each call is recorded or counted as lost."""

import os
import re
import signal
from collections import Counter
from pathlib import Path

import pytest
from support.cli import (
    assert_trace_complete,
    read_calls,
    read_log,
    read_report,
    read_report_rows,
    record_trace,
    run_blastrace,
)
from support.namespaces import IsolatedHost
from support.paths import BLASTRACE, CLIENT_DIRECTORY, DEFAULT_TRACE, MOCK_ENV, make_client_argv
from support.process import run_process, start_process, wait_for_process, wait_until
from support.process_tree import find_descendant

GEMM = "cublasSgemm_v2"
MOCK_K_CRASHES, MOCK_K_HANGS = 666, 667


def read_gemm_sizes():
    return [call["args"]["m"] for call in read_calls(GEMM)]


def start_recording(command, first_line="ready\n", **options):
    process = start_process(BLASTRACE, "record", "--", *command, **options)
    assert process.stdout.readline() == first_line
    return process


def test_calls_of_64_threads_have_their_own_tids():
    record_trace(make_client_argv("threads", "rounds", 64, 64 * 200))
    calls = read_log()
    by_thread = Counter((call["tid"], call["args"]["m"]) for call in calls)
    assert sorted((m, count) for (_, m), count in by_thread.items()) == [
        (m, 200) for m in range(1, 65)
    ]
    assert len({call["tid"] for call in calls}) == 64
    assert len({call["call_id"] for call in calls}) == len(calls)
    assert_trace_complete()


def test_sequential_threads_have_distinct_tids():
    record_trace(make_client_argv("threads", "sequential", 300))
    assert read_gemm_sizes() == list(range(1, 301))
    assert len({call["tid"] for call in read_log()}) == 300
    assert_trace_complete()


def test_call_is_not_a_cancellation_point():
    record_trace(make_client_argv("threads", "canceled"))
    assert read_gemm_sizes() == [1, 2]
    assert_trace_complete()


def test_first_call_fits_small_stack():
    record_trace(make_client_argv("threads", "small_stack", 32 * 1024))
    assert read_gemm_sizes() == [1]


def test_child_processes_are_traced_separately():
    record_trace(make_client_argv("forks", "process_tree"))
    calls = read_log()
    assert read_gemm_sizes() == [1, 2, 3, 4, 5, 6, 7, 8, 1]
    pids = {call["args"]["m"]: call["pid"] for call in calls}
    assert pids.pop(4) == pids[5]
    assert len(set(pids.values())) == len(pids)
    assert all(call["tid"] == call["pid"] for call in calls)
    assert all(call["site"].startswith("gemm (gemm.h:") for call in calls)
    assert_trace_complete()


def test_exec_keeps_earlier_calls_and_unique_call_ids():
    record_trace(make_client_argv("forks", "execs_itself", 4))
    assert read_gemm_sizes() == [4, 3, 2, 1]
    assert len({call["pid"] for call in read_log()}) == 1
    assert len({call["call_id"] for call in read_log()}) == 4
    assert_trace_complete()


@pytest.mark.parametrize("name", ["worker/0", "a/../../../b", 'say "hi"\\', "fifteen letters"])
def test_thread_name_does_not_affect_trace_path(name):
    record_trace(make_client_argv("forks", "renames_thread", name))
    assert read_gemm_sizes() == [1]
    assert len(list(Path(DEFAULT_TRACE).glob("ust/pid/*/metadata"))) == 1
    assert_trace_complete()


@pytest.mark.parametrize(("scenario", "earlier_sizes"), [("at_start", []), ("in_child", [2])])
def test_first_call_concurrent_with_library_constructor_is_traced(scenario, earlier_sizes):
    record_trace(
        make_client_argv(
            "concurrent_dlopen", scenario, CLIENT_DIRECTORY / "libctor_dtor_library.so"
        )
    )
    assert sorted(read_gemm_sizes()) == sorted([*earlier_sizes, 1, 10, 20])
    assert_trace_complete()


def test_child_can_call_after_fork_during_dlopen():
    record_trace(make_client_argv("forks", "in_rt_add_state"))
    assert read_gemm_sizes() == [1, 2]


def test_raw_fork_child_does_not_change_parent_counts():
    record_trace(make_client_argv("forks", "raw_fork"))
    assert read_gemm_sizes() == [1, 1]
    assert_trace_complete()


def test_calls_from_fork_handlers_are_traced():
    record_trace(make_client_argv("forks", "calls_from_fork_handlers"))
    assert len({(call["args"]["m"], call["pid"]) for call in read_calls(GEMM)}) == 2
    assert len({call["pid"] for call in read_log()}) == 2
    assert sorted(read_gemm_sizes()) == [1, 1, 2]
    assert_trace_complete()


def test_fork_preserves_signal_mask():
    record_trace(make_client_argv("forks", "preserves_signal_mask"))
    assert sorted(read_gemm_sizes()) == [1, 1, 2]


def assert_workers_are_traced(program="forks", **options):
    result = record_trace(make_client_argv(program, "workers", 24), **options)
    assert Counter(read_gemm_sizes()) == {1: int(result.stdout), 2: 24 // 4}
    assert_trace_complete()
    return result


@pytest.mark.parametrize("attempt", range(3))
def test_fork_workers_while_other_threads_call(attempt):
    assert_workers_are_traced()


def test_child_can_exit_with_loader_lock_held():
    record_trace(make_client_argv("forks", "with_loader_locked"))
    assert_trace_complete()


def test_fork_workers_while_another_thread_loads_libraries():
    result = record_trace(make_client_argv("forks", "during_dlopen_loop", 200))
    assert read_report_rows()[GEMM]["calls"] == int(result.stdout)
    assert_trace_complete()


def test_short_lived_daemon_is_traced_completely():
    assert record_trace(make_client_argv("forks", "daemonizes"), text="\n").stdout.endswith(
        "ended\n"
    )
    assert read_gemm_sizes() == [1, 2, 3, 3]
    assert_trace_complete()


def test_warns_about_daemon_that_outlives_recording():
    process = start_process(BLASTRACE, "record", "--", *make_client_argv("forks", "daemonizes"))
    pid = int(process.stdout.readline())
    assert process.wait(60) == 0
    result = wait_for_process(process, text="\n")
    assert result.stdout == "ended\n"
    assert f"left forks (pid {pid}) still running" in result.stderr
    assert read_gemm_sizes() == [1, 2]
    assert "still running" in read_report()["warnings"][0]


# If the hard limit exceeds the soft one, LTTng's descriptors are moved above the soft limit.
HIGH_HARD_LIMIT, EQUAL_LIMITS = "--nofile=1024:4096", "--nofile=1024:1024"
CLOSE_SCENARIO_CALL_COUNT = 5004


@pytest.mark.parametrize("limits", [HIGH_HARD_LIMIT, EQUAL_LIMITS])
@pytest.mark.parametrize("method", ["close", "close_range", "closefrom", "syscall"])
def test_closing_all_descriptors_loses_no_event(method, limits):
    record_trace(["prlimit", limits, *make_client_argv("descriptors", "close_all", f"by_{method}")])
    assert sum(row["calls"] for row in read_report_rows().values()) == CLOSE_SCENARIO_CALL_COUNT
    assert_trace_complete()


@pytest.mark.parametrize("limits", [HIGH_HARD_LIMIT, EQUAL_LIMITS])
@pytest.mark.parametrize("method", ["raw_syscall", "dup2"])
def test_replacing_lttng_descriptors_reports_any_loss(method, limits):
    result = record_trace(
        ["prlimit", limits, *make_client_argv("descriptors", "close_all", f"by_{method}")]
    )
    lost = read_report()["lost_events"]
    assert (
        sum(row["calls"] for row in read_report_rows().values()) + lost == CLOSE_SCENARIO_CALL_COUNT
    )
    assert (lost > 0) == ("descriptor" in result.stderr)
    assert lost == 0 or (method, limits) != ("dup2", HIGH_HARD_LIMIT)


@pytest.mark.parametrize("method", ["close", "raw_syscall", "dup2"])
def test_session_teardown_sends_nothing_to_program_sockets(method):
    program = [
        "prlimit",
        EQUAL_LIMITS,
        *make_client_argv("descriptors", "close_all", f"by_{method}"),
    ]
    in_background = '{ "$@" <&3; echo "status $?"; } & read -r _ <ready'
    os.mkfifo("ready")
    process = start_recording(["sh", "-c", f"exec 3<&0; {in_background}", "sh", *program])
    with open("ready", "w") as ready:
        print(file=ready)
    assert process.wait(60) == 0
    assert wait_for_process(process).stdout == "status 0\n"


@pytest.mark.parametrize("limits", [HIGH_HARD_LIMIT, EQUAL_LIMITS])
def test_descriptor_numbers_and_limits_are_unchanged(limits):
    program = ["prlimit", limits, *make_client_argv("descriptors", "print_fds")]
    assert record_trace(program).stdout == run_process(*program).stdout


def test_closed_standard_descriptors_stay_closed():
    script = f'"{BLASTRACE}" record -- sh -c "ls /proc/\\$\\$/fd; :" <&- 2>&-'
    assert run_process("sh", "-c", script).stdout == "1\n"


def test_underscore_exit_keeps_status_and_counts():
    record_trace(make_client_argv("exit_modes", "exits_immediately"), status=7)
    assert read_gemm_sizes() == [1]
    assert read_report_rows()["cublasLtMatmulDescDestroy"]["counted_only"] == 1
    assert_trace_complete()


def test_quick_exit_triggers_no_snapshot():
    result = record_trace(
        make_client_argv("exit_modes", "calls_quick_exit"), "--keep-last=4M", status=7
    )
    (summary_line,) = result.stderr.splitlines()
    assert DEFAULT_TRACE in summary_line
    assert not Path(DEFAULT_TRACE, "snapshots").exists()
    assert read_gemm_sizes() == [1]


def test_signal_handler_can_exec_on_small_stack():
    if run_process(
        *make_client_argv("exit_modes", "execs_from_signal_stack"), status=None
    ).returncode:
        pytest.skip("this CPU's signal frame overflows the stack even without tracing")
    assert (
        record_trace(make_client_argv("exit_modes", "execs_from_signal_stack")).stdout
        == "reported\n"
    )


def test_abort_outside_cublas_leaves_no_unfinished_call():
    record_trace(make_client_argv("exit_modes", "aborts"), status=128 + signal.SIGABRT)
    assert [call["returned"] for call in read_log()] == [True]
    assert_trace_complete()


def test_calls_from_constructors_exit_handlers_and_destructors_are_traced():
    record_trace(make_client_argv("with_ctor_dtor_library", "has_exit_handler"))
    assert read_gemm_sizes() == [10, 1, 2, 20]
    assert read_log()[-1]["function"] == "cublasDestroy_v2"
    assert_trace_complete()


def test_calls_from_plugin_destructor_at_exit_are_traced():
    record_trace(
        make_client_argv("exit_modes", "loads_plugin", CLIENT_DIRECTORY / "libctor_dtor_library.so")
    )
    assert read_gemm_sizes() == [1, 10, 20]
    assert read_log()[-1]["function"] == "cublasDestroy_v2"
    assert_trace_complete()


def test_exit_while_threads_call_has_bounded_loss():
    thread_count, deferred_call_limit = 3, 20_000
    wait_for_process(start_recording(make_client_argv("exit_modes", "exits_while_calling")))
    assert read_gemm_sizes()[0] == 1
    # Each thread may be terminated while it writes a call. More calls may be lost only after the
    # limit on calls that follow LTTng's destructor, which trace-keeper writes, has been reached.
    if read_report()["lost_events"] > thread_count:
        (supervisor_trace,) = Path(DEFAULT_TRACE).rglob("trace-keeper-*")
        assert len(read_log(supervisor_trace)) >= deferred_call_limit - thread_count


def assert_ends_with_unfinished_gemm(k):
    *earlier, last = read_log()
    assert all(call["returned"] for call in earlier)
    assert (last["function"], last["returned"], last["status"]) == (GEMM, False, None)
    assert [last["args"][name] for name in ("m", "n", "k", "transb")] == [77, 32, k, "CUBLAS_OP_T"]
    assert last["site"].startswith("gemm (gemm.h:")
    assert re.search(rf"k={k}.*NEVER_RETURNED", run_blastrace("log").stdout.splitlines()[-1])
    assert read_gemm_sizes() == [1, 77]
    assert_trace_complete()


def test_log_ends_with_the_call_that_crashed():
    record_trace(make_client_argv("exit_modes", "crashes"), status=128 + signal.SIGSEGV)
    assert_ends_with_unfinished_gemm(MOCK_K_CRASHES)


@pytest.mark.parametrize(
    ("target", "signal_number"),
    [
        ("program", signal.SIGKILL),
        ("record", signal.SIGTERM),
        ("group", signal.SIGINT),
        ("group", signal.SIGKILL),
        ("record", signal.SIGKILL),
    ],
)
def test_log_ends_with_the_call_that_hung(target, signal_number):
    process = start_recording(
        make_client_argv("exit_modes", "hangs"), "hanging\n", start_new_session=True
    )
    pids = {"program": find_descendant(process.pid, "exit_modes"), "group": -process.pid}
    os.kill(pids.get(target, process.pid), signal_number)
    is_killed = signal_number == signal.SIGKILL and target != "program"
    wait_for_process(process, status=-signal_number if is_killed else 128 + signal_number)
    assert_ends_with_unfinished_gemm(MOCK_K_HANGS)


def test_call_hung_in_another_thread_is_logged_after_normal_exit():
    wait_for_process(
        start_recording(make_client_argv("exit_modes", "hangs_in_thread"), "hanging\n")
    )
    assert_ends_with_unfinished_gemm(MOCK_K_HANGS)


@pytest.mark.parametrize("attempt", range(3))
def test_sigkill_under_load_leaves_readable_trace(attempt):
    process = start_recording(make_client_argv("exit_modes", "exits_while_calling"))
    program = find_descendant(process.pid, "exit_modes")
    wait_until(lambda: any(path.stat().st_size for path in Path(DEFAULT_TRACE).rglob("calls_?")))
    os.kill(program, signal.SIGKILL)
    stderr = wait_for_process(process, status=128 + signal.SIGKILL).stderr
    summary = read_report()
    assert summary["rows"][0]["calls"] > 0
    assert (summary["lost_events"] > 0) == ("in the middle of writing" in stderr)
    assert all(warning in stderr for warning in summary["warnings"])


@pytest.mark.parametrize(
    "signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1]
)
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_signal_is_delivered_once(send, signal_number):
    process = start_recording(
        make_client_argv("exit_modes", "prints_signals"), start_new_session=True
    )
    send(process.pid, signal_number)
    assert process.stdout.readline() == f"{signal_number}\n"
    process.send_signal(signal.SIGRTMIN)
    assert wait_for_process(process).stdout == ""
    assert read_gemm_sizes() == [1, 2]
    assert_trace_complete()


@pytest.mark.parametrize("arguments", [[], ["new_process_group"]])
def test_terminal_sigint_is_delivered_once(arguments):
    pty_master, pty_slave = os.openpty()
    command = ["setsid", "--ctty", BLASTRACE, "record", "--"]
    process = start_process(
        *command, *make_client_argv("exit_modes", "prints_signals", *arguments), stdin=pty_slave
    )
    assert process.stdout.readline() == "ready\n"
    os.write(pty_master, b"\x03")
    assert process.stdout.readline() == f"{signal.SIGINT}\n"
    process.send_signal(signal.SIGRTMIN)
    assert wait_for_process(process).stdout == ""
    os.close(pty_master)
    os.close(pty_slave)


def test_ignored_and_blocked_signals_are_inherited():
    launcher = ["env", "--ignore-signal=HUP,CHLD,PIPE", "--block-signal=USR2"]
    print_masks = ["grep", "^Sig[BI]", "/proc/self/status"]
    assert (
        run_process(*launcher, BLASTRACE, "record", "--", *print_masks).stdout
        == run_process(*launcher, *print_masks).stdout
    )


def make_preload_env(*libraries):
    return MOCK_ENV | {"LD_PRELOAD": ":".join(map(str, libraries))}


def test_preloaded_allocator_shim_works():
    result = assert_workers_are_traced(
        env=make_preload_env(CLIENT_DIRECTORY / "liballocator_shim.so")
    )
    assert "the shim was used" in result.stderr


def test_preloaded_gemm_wrapper_receives_each_call_once():
    result = record_trace(
        make_client_argv("calls", "gemms", 2),
        env=make_preload_env(CLIENT_DIRECTORY / "libgemm_wrapper.so"),
    )
    assert result.stdout == "wrapped 64\n0\n" * 2
    assert read_gemm_sizes() == [64, 64]
    assert_trace_complete()


def test_preloaded_dlopen_wrapper_finds_its_own_file():
    preload = f"LD_PRELOAD=$LD_PRELOAD:{CLIENT_DIRECTORY / 'libdlopen_wrapper.so'}"
    result = record_trace(
        ["sh", "-c", f'{preload} exec "$@"', "sh", *make_client_argv("calls", "gemms", 1)]
    )
    assert result.stdout == "libdlopen_wrapper.so\n0\n"
    assert read_gemm_sizes() == [64]


@pytest.mark.parametrize("helper", ["fork", "fd"])
def test_lttng_helper_preloads_work(helper):
    # These preloads make LTTng look for the global daemon, and leave files in /dev/shm.
    host = IsolatedHost()
    preload = f"LD_PRELOAD=liblttng-ust-{helper}.so.1"
    recording = ["env", f"LTTNG_HOME={os.getcwd()}", preload, BLASTRACE, "record", "--"]
    result = host.run(*recording, *make_client_argv("forks", "workers", 24))
    assert Counter(read_gemm_sizes()) == {1: int(result.stdout), 2: 24 // 4}
    assert_trace_complete()
    host.run(
        *recording,
        "prlimit",
        EQUAL_LIMITS,
        *make_client_argv("descriptors", "close_all", "by_close_range"),
    )
    assert_trace_complete()
    host.run(*recording, *make_client_argv("exit_modes", "crashes"), status=128 + signal.SIGSEGV)
    assert_ends_with_unfinished_gemm(MOCK_K_CRASHES)


for_each_sanitizer = pytest.mark.parametrize("sanitizer", ["address", "thread"])


@for_each_sanitizer
@pytest.mark.parametrize(
    ("program", "calls"),
    [
        (["threads", "rounds", 8, 8000, 8000], 16000),
        (["threads", "sequential", 20], 20),
        (["forks", "process_tree"], 9),
        (["exit_modes", "has_exit_handler"], 2),
    ],
)
def test_sanitized_program_gets_no_false_report(sanitizer, program, calls):
    result = record_trace(make_client_argv(f"{program[0]}_{sanitizer}", *program[1:]))
    # LeakSanitizer prints this in any child of a process that has a second thread, such as LTTng's.
    stderr = re.sub(r"==\d+==Running thread \d+ was not suspended.*\n", "", result.stderr)
    assert stderr == f"blastrace: recorded {calls:,} calls in blastrace.data.\n"


@pytest.mark.parametrize(
    ("sanitizer", "scenario", "finding", "status"),
    [("address", "leaks", "detected memory leaks", 1), ("thread", "races", "data race", 66)],
)
def test_sanitized_program_gets_its_own_reports(sanitizer, scenario, finding, status):
    assert (
        finding
        in record_trace(make_client_argv(f"threads_{sanitizer}", scenario), status=status).stderr
    )
