"""Gives each test its own working directory and a timeout, and applies the sanitizer checks."""

import os
import signal

import pytest

pytest.register_assert_rewrite("support")

from support import paths, process, process_tree, sanitizers  # noqa: E402

CTEST_SKIPPED = 77
TEST_TIMEOUT_SECONDS = int(os.environ.get("BLASTRACE_TEST_SECONDS", "600"))


@pytest.fixture(autouse=True)
def change_to_temp_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def enforce_timeout_and_kill_children():
    signal.signal(
        signal.SIGALRM, lambda *_: pytest.fail(f"the test exceeded {TEST_TIMEOUT_SECONDS} s")
    )
    signal.alarm(TEST_TIMEOUT_SECONDS)
    process.started_processes.clear()  # a fixture of wider scope stops its own processes
    yield
    signal.alarm(0)
    for child in process.started_processes:
        if child.poll() is None:
            process_tree.kill_process_tree(child.pid)


@pytest.fixture(scope="session", autouse=True)
def take_sanitizer_reports():
    """Yields a function that returns the list of new sanitizer reports."""
    if not paths.BUILD_CONFIG["sanitize"]:
        yield list
        return
    with sanitizers.collect_reports() as take_reports:
        yield take_reports


@pytest.fixture(autouse=True)
def fail_on_sanitizer_report(take_sanitizer_reports):
    yield
    if reports := take_sanitizer_reports():
        pytest.fail("\n".join(reports), pytrace=False)


def pytest_runtest_setup(item):
    if reason := sanitizers.get_skip_reason(paths.BUILD_CONFIG["sanitize"], item.nodeid):
        pytest.skip(reason)


def pytest_sessionfinish(session, exitstatus):
    """Makes CTest report a file as skipped if all of its tests were skipped."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == 0 and "passed" not in outcomes:
        session.exitstatus = CTEST_SKIPPED
