"""`record` on shared hosts, with exhausted resources, and when LTTng's daemons fail."""

import os
import re
import shutil
import signal
import tempfile
import time
from pathlib import Path

import pytest
from support.cli import (
    assert_trace_complete,
    read_babeltrace_events,
    read_log,
    read_report,
    read_report_rows,
    record_trace,
    run_blastrace,
)
from support.namespaces import IS_ROOT, IsolatedHost
from support.paths import (
    BLASTRACE,
    BUILD_DIRECTORY,
    CLIENT_DIRECTORY,
    DEFAULT_TRACE,
    MOCK_DIRECTORY,
    MOCK_ENV,
    make_client_argv,
    make_library_env,
)
from support.process import run_process, start_process, wait_for_process, wait_until
from support.process_tree import (
    find_descendant,
    is_alive,
    list_descendants,
    read_process_status,
    read_process_variable,
)

GEMM = "cublasSgemm_v2"
RECORD = [BLASTRACE, "record", "--"]
ON_REQUEST = make_client_argv("threads", "on_request")
# More than three times the capacity of one CPU's ring buffer.
OVERFLOW_CALL_COUNT = 200_000


def wait_until_ready(process):
    assert process.stdout.readline() == "ready\n"
    return process


def get_runnable_seconds(pid):
    running_ns, waiting_for_cpu_ns, _ = Path(f"/proc/{pid}/schedstat").read_text().split()
    return (int(running_ns) + int(waiting_for_cpu_ns)) / 1e9


def measure_blocked_seconds(process, line):
    """Sends a request to the program. Returns its blocked time, which excludes waits for a CPU."""
    pid = find_descendant(process.pid, "threads")
    start_time = time.monotonic() - get_runnable_seconds(pid)
    print(line, file=process.stdin, flush=True)
    assert process.stdout.readline() == "done\n"
    return time.monotonic() - get_runnable_seconds(pid) - start_time


def assert_loss_is_reported(stderr, call_count, directory=DEFAULT_TRACE):
    """Checks that `record`, `report` and babeltrace2 agree. Returns the recorded call count."""
    summary = read_report(directory)
    recorded_count = sum(row["calls"] for row in summary["rows"])
    assert recorded_count + summary["lost_events"] == call_count
    assert re.search(rf"recorded {recorded_count:,} calls? in", stderr)
    assert summary["lost_events"] == 0 or f" {call_count - recorded_count:,} event" in stderr
    if recorded_count > 0:
        counter_output = run_process(
            "babeltrace2", directory, "-c", "sink.utils.counter", "-p", "step=+0"
        ).stdout
        assert int(re.search(r"(\d+) Event messages", counter_output)[1]) >= recorded_count
    return recorded_count


def test_concurrent_recordings_contain_only_their_own_events():
    counts = range(1, 17)
    recordings = [
        start_process(
            BLASTRACE, "record", "-o", count, "--", *make_client_argv("calls", "on_request")
        )
        for count in counts
    ]
    for process in recordings:
        wait_until_ready(process)
    for count, process in zip(counts, recordings, strict=True):
        print(f"{count}\n" * count, end="", file=process.stdin, flush=True)
    for process in recordings:
        wait_for_process(process)
    for count in counts:
        assert [call["args"]["m"] for call in read_log(count, "--where=@matmul")] == [count] * count
        assert_trace_complete(count)


def test_record_does_not_affect_system_sessiond():
    host = IsolatedHost()
    daemon = host.start("lttng-sessiond", "--no-kernel", "--group=root")

    def run_lttng(*arguments, **options):
        home = {"LTTNG_HOME": os.getcwd()}
        return host.run("lttng", "--no-sessiond", *arguments, env=home, **options)

    wait_until(lambda: run_lttng("list", status=None).returncode == 0)
    run_lttng("create", "theirs", "--output", Path("theirs").resolve())
    run_lttng("enable-event", "--userspace", "--all")
    run_lttng("start")

    def get_daemon_state():
        return run_lttng("list", "theirs").stdout, host.list_files("/run", "/dev/shm")

    before = get_daemon_state()
    host.run(*RECORD, *make_client_argv("calls", "gemms", 2))
    assert read_report_rows()[GEMM]["calls"] == 2
    assert get_daemon_state() == before
    assert daemon.poll() is None
    run_lttng("destroy")
    assert list(Path("theirs").rglob("metadata")) == []


@pytest.mark.parametrize("shared_memory", ["64m", "1m"])
def test_no_events_are_lost_with_200_cpus_and_small_dev_shm(shared_memory):
    host = IsolatedHost(shared_memory)
    host.set_cpus(200)
    temporary = host.add_disk("temporary", "8m")
    command = [
        "prlimit",
        "--nofile=1024:4096",
        *RECORD,
        *make_client_argv("threads", "rounds", 4, 20_000),
    ]
    host.run(*command, env=MOCK_ENV | {"TMPDIR": str(temporary)})
    assert len(list(Path(DEFAULT_TRACE).rglob("calls_199"))) > 0
    assert read_report_rows()[GEMM]["calls"] == 20_000
    assert_trace_complete()
    assert host.list_files("/dev/shm", temporary) == []


def test_full_dev_shm_is_reported_and_calls_are_recorded():
    fill = 'head -c 1G /dev/zero >/dev/shm/all 2>/dev/null; "$@"'
    command = ["sh", "-c", fill, "sh", *make_client_argv("calls", "gemms", 3)]
    result = IsolatedHost("64m").run(*RECORD, *command)
    assert result.stdout == "0\n" * 3
    assert "No space left" in result.stderr
    assert read_report_rows()[GEMM]["calls"] == 3


def test_open_file_limit_is_reported_as_cause_of_loss():
    host = IsolatedHost()
    host.set_cpus(200)
    command = ["prlimit", "--nofile=256:256", *RECORD, *make_client_argv("calls", "gemms", 3)]
    result = host.run(*command)
    assert result.stdout == "0\n" * 3
    assert assert_loss_is_reported(result.stderr, 5) == 0
    assert "open files" in result.stderr


@pytest.mark.parametrize("size", ["100k", "3m"])
def test_full_disk_blocks_program_briefly_and_leaves_readable_trace(size):
    host = IsolatedHost()
    disk = host.add_disk("disk", size)
    process = wait_until_ready(host.start(BLASTRACE, "record", "-o", disk / "t", "--", *ON_REQUEST))
    assert measure_blocked_seconds(process, OVERFLOW_CALL_COUNT) < 2
    assert measure_blocked_seconds(process, "new") < 2
    stderr = wait_for_process(process).stderr
    host.run("cp", "-a", disk / "t", DEFAULT_TRACE)
    recorded_count = assert_loss_is_reported(stderr, OVERFLOW_CALL_COUNT + 3)
    assert recorded_count < OVERFLOW_CALL_COUNT
    assert recorded_count > 10_000 or size == "100k"
    assert "The disk filled up" in stderr
    assert any("The disk filled up" in warning for warning in read_report()["warnings"])


def test_recording_stops_before_disk_is_full_and_suggests_keep_last():
    host = IsolatedHost()
    disk = host.add_disk("disk", "10m")
    process = wait_until_ready(host.start(BLASTRACE, "record", "-o", disk / "t", "--", *ON_REQUEST))
    measure_blocked_seconds(process, OVERFLOW_CALL_COUNT)
    assert re.search(r"nearly full.*continues.*--keep-last", process.stderr.readline())
    measure_blocked_seconds(process, OVERFLOW_CALL_COUNT)
    assert "nearly full" in host.run(BLASTRACE, "start", disk / "t", status=2).stderr
    host.run("dd", "if=/dev/zero", f"of={disk}/own", "bs=900k", "count=1")
    stderr = wait_for_process(process).stderr
    host.run("cp", "-a", disk / "t", DEFAULT_TRACE)
    assert assert_loss_is_reported(stderr, 2 * OVERFLOW_CALL_COUNT) > 40_000


def test_record_rejects_full_disk():
    host = IsolatedHost()
    disk = host.add_disk("disk", "4k")
    result = host.run(BLASTRACE, "record", "-o", disk / "t", "--", "touch", "ran", status=125)
    assert "No space left" in result.stderr
    assert not Path("ran").exists()
    assert host.list_files("/dev/shm") == []


def has_100_calls_on_disk():
    return run_blastrace("log", status=None).stdout.count(GEMM) == 100


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
@pytest.mark.parametrize("target", ["lttng-sessiond", "lttng-consumerd"])
def test_killed_or_stopped_daemon_blocks_program_briefly(target, signal_number):
    process = wait_until_ready(start_process(*RECORD, *ON_REQUEST))
    measure_blocked_seconds(process, 100)
    wait_until(has_100_calls_on_disk)
    descendants = list_descendants(process.pid)
    os.kill(find_descendant(process.pid, target), signal_number)
    assert measure_blocked_seconds(process, "new") < 2
    assert measure_blocked_seconds(process, OVERFLOW_CALL_COUNT) < 2
    stderr = wait_for_process(process).stderr
    call_count = 100 + 3 + OVERFLOW_CALL_COUNT
    recorded_count = assert_loss_is_reported(stderr, call_count)
    assert recorded_count >= 100
    assert recorded_count == call_count or "LTTng's daemon" in stderr
    assert recorded_count == call_count or signal_number != signal.SIGSTOP
    assert not any(map(is_alive, descendants))


def test_stalled_consumer_blocks_program_briefly():
    process = wait_until_ready(start_process(*RECORD, *ON_REQUEST))
    measure_blocked_seconds(process, 1)
    stopped = [find_descendant(process.pid, name) for name in ("trace-keeper", "lttng-consumerd")]
    for pid in stopped:
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda pid=pid: read_process_status(pid)["State"].startswith("T"))
    assert measure_blocked_seconds(process, OVERFLOW_CALL_COUNT) < 2
    for pid in stopped:
        os.kill(pid, signal.SIGCONT)
    stderr = wait_for_process(process).stderr
    assert 0 < assert_loss_is_reported(stderr, 1 + OVERFLOW_CALL_COUNT) < OVERFLOW_CALL_COUNT
    assert "did not keep up" in stderr


def start_isolated_recording(host, *arguments):
    temporary = host.add_disk("temporary", "1g")
    command = [BLASTRACE, *arguments, "--", *ON_REQUEST]
    environment = MOCK_ENV | {"TMPDIR": str(temporary), "HOME": str(temporary)}
    process = wait_until_ready(host.start(*command, env=environment, start_new_session=True))
    measure_blocked_seconds(process, 10)
    directories = ("/dev/shm", "/run", temporary)
    assert host.list_files(*directories) != []
    return process, directories


@pytest.mark.parametrize("shared_memory", ["2g", "1m"])
@pytest.mark.parametrize(
    ("target", "signal_number"),
    [
        (None, 0),
        ("group", signal.SIGTERM),
        ("group", signal.SIGKILL),
        ("blastrace", signal.SIGKILL),
        ("trace-keeper", signal.SIGKILL),
    ],
)
def test_no_process_or_file_remains_after_exit(target, signal_number, shared_memory):
    host = IsolatedHost(shared_memory)
    process, directories = start_isolated_recording(host)
    descendants = list_descendants(process.pid)
    if target == "group":
        os.killpg(process.pid, signal_number)
    for pid, name in ({process.pid: "blastrace"} | descendants).items():
        if name == target:
            os.kill(pid, signal_number)
    wait_for_process(process, status=None)
    wait_until(lambda: not any(map(is_alive, descendants)))
    assert host.list_files(*directories) == []


def test_next_run_removes_files_of_killed_run():
    host = IsolatedHost()
    process, directories = start_isolated_recording(host)
    descendants = list_descendants(process.pid)
    blastrace_pids = [process.pid, find_descendant(process.pid, "trace-keeper")]
    for signal_number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in blastrace_pids:
            os.kill(pid, signal_number)
    wait_until(lambda: not any(map(is_alive, descendants)))
    host.run(BLASTRACE, "--", "true", env={"TMPDIR": str(directories[-1])})
    assert host.list_files(*directories) == []


def test_lttng_conf_and_debug_variables_are_ignored():
    host = IsolatedHost()
    Path("etc/lttng").mkdir(parents=True)
    Path("etc/lttng/lttng.conf").write_text("[sessiond]\nverbose=3\n")
    layers = f"lowerdir={Path('etc').resolve()}:/etc"
    if host.run(
        "mount", "--no-mtab", "-t", "overlay", "-o", layers, "none", "/etc", status=None
    ).returncode:
        pytest.skip("needs an overlay mount")
    env = MOCK_ENV | {"LTTNG_ABORT_ON_ERROR": "1", "LTTNG_UST_DEBUG": "1"}
    host.run(BLASTRACE, "record", "--", *make_client_argv("calls", "gemms", 3), env=env)
    assert read_report_rows()[GEMM]["calls"] == 3
    assert_trace_complete()


@pytest.mark.parametrize(
    ("user_value", "expected"), [("0", "30000"), ("90000", "90000"), ("-1", "-1")]
)
def test_register_timeout_is_at_least_30_seconds(user_value, expected):
    name = "LTTNG_UST_REGISTER_TIMEOUT"
    assert (
        record_trace(["printenv", name], env=MOCK_ENV | {name: user_value}).stdout
        == f"{expected}\n"
    )


def test_record_listens_on_no_network_port():
    host = IsolatedHost()
    host.run("ip", "link", "set", "lo", "up")
    process, _ = start_isolated_recording(host, "record")
    sockets = {kind: Path(f"/proc/{process.pid}/net/{kind}") for kind in ("tcp", "udp", "unix")}
    assert [len(sockets[kind].read_text().splitlines()) for kind in ("tcp", "udp")] == [1, 1]
    directory = read_process_variable(find_descendant(process.pid, "threads"), "BLASTRACE_RUN")
    lines = map(str.split, sockets["unix"].read_text().splitlines()[1:])
    names = [fields[7] for fields in lines if len(fields) > 7]
    assert names
    assert all(name.startswith(f"{directory}/") for name in names)
    wait_for_process(process)


def test_trace_is_private_regardless_of_umask():
    result = record_trace(
        ["sh", "-c", 'umask; "$@"', "sh", *make_client_argv("exit_modes", "aborts")],
        status=134,
        umask=0,
    )
    assert result.stdout == "0000\n"
    files = [Path(DEFAULT_TRACE), *Path(DEFAULT_TRACE).rglob("*")]
    assert len(files) > 5
    assert {(path.stat().st_uid, path.stat().st_mode & 0o077) for path in files} == {
        (os.geteuid(), 0)
    }


@pytest.fixture
def shared_directory():
    """A world-writable directory with a copy of blastrace and a client."""
    if not IS_ROOT:
        pytest.skip("needs root, to act as other users")
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        directory = Path(name)
        shutil.copytree(BUILD_DIRECTORY / "bin", directory / "bin")
        shutil.copytree(BUILD_DIRECTORY / "lib", directory / "lib")
        shutil.copytree(MOCK_DIRECTORY, directory / "mock")
        shutil.copy(BUILD_DIRECTORY / "tests/doubles/libspy.so", directory / "mock")
        shutil.copy(CLIENT_DIRECTORY / "threads", directory)
        run_process("chmod", "-R", "a+rwX", directory)
        yield directory


def make_setpriv_argv(uid):
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]


# The shim presents root to LTTng as uid 65534. That uid must gain no access as a result.
@pytest.mark.parametrize("owner", [0, 61234], ids=["root", "a user with no name or home"])
def test_any_user_can_record_and_other_users_have_no_access(shared_directory, owner):
    environment = make_library_env(shared_directory / "mock") | {
        "HOME": "/nonexistent",
        "TMPDIR": str(shared_directory),
    }
    command = [
        shared_directory / "bin/blastrace",
        "record",
        "--",
        shared_directory / "threads",
        "on_request",
    ]
    process = wait_until_ready(
        start_process(
            *make_setpriv_argv(owner), *command, env=environment, cwd=shared_directory, umask=0
        )
    )
    measure_blocked_seconds(process, 10)
    directory = read_process_variable(find_descendant(process.pid, "threads"), "BLASTRACE_RUN")
    assert {read_process_status(pid)["Uid"] for pid in list_descendants(process.pid)} == {
        "\t".join([str(owner)] * 4)
    }
    for path in (directory, shared_directory / DEFAULT_TRACE):
        for user, status in ((owner, 0), (65534, 1)):
            run_process(
                *make_setpriv_argv(user),
                "test",
                "-r",
                path,
                "-o",
                "-x",
                path,
                status=status,
                cwd=shared_directory,
            )
    wait_for_process(process)
    assert (
        sum(
            name == f"cublas:{GEMM}"
            for name, _ in read_babeltrace_events(shared_directory / DEFAULT_TRACE)
        )
        == 10
    )
    assert {path.stat().st_uid for path in (shared_directory / DEFAULT_TRACE).rglob("*")} == {owner}
    assert not Path(directory).exists()
