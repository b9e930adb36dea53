"""In a build with BLASTRACE_SANITIZE, a report from any process fails the test that started it."""

import contextlib
import os
import re
import tempfile
from pathlib import Path

# The sanitizer is loaded into every traced program, and a shell's leaks are not ours.
# Only these programs are checked for leaks.
CHECKED_FOR_LEAKS = ["blastrace", "calls", "all_functions", "threads"]

# Tests that are skipped under a sanitizer: a substring of the test's id, and the reason.
DEEP_BINDING = "sanitizers refuse RTLD_DEEPBIND"
LOCKS_AT_FORK = "the sanitizer hangs in a child if the fork caught another thread inside it"
SLOW_VARIANT = "it is slow under a sanitizer, and a quicker test runs the same code"
SKIPPED_UNDER_ALL = {
    "test_sanitized_program": "the program has a sanitizer of its own",
    "test_preloaded_allocator_shim": "the sanitizer must be the allocator",
    "test_preloaded_dlopen_wrapper": "the sanitizer hooks dlopen ahead of that tool",
    "small_stack": "the sanitizer needs a larger one",
    "deepbind": DEEP_BINDING,
    "test_fork_workers_while": LOCKS_AT_FORK,
    "test_lttng_helper_preloads": LOCKS_AT_FORK,
    "test_loop_of_million_calls": SLOW_VARIANT,
    "test_under_ctest_verdict": SLOW_VARIANT,
    "expected_verdicts[error_handling_optimized": SLOW_VARIANT,
    "make_traced_calls[cusolver]": SLOW_VARIANT,
    "make_traced_calls[gemv and trsm]": SLOW_VARIANT,
    "make_traced_calls[other arithmetic]": SLOW_VARIANT,
}
SKIPPED_TESTS = {
    "address": SKIPPED_UNDER_ALL,
    "thread": SKIPPED_UNDER_ALL
    | {
        "with_loader_lock_held": "TSan itself needs the loader's lock",
        "dlopen_and_dlclose": "TSan does not see the loader's lock, so it finds races there",
        "around_the_launcher": "TSan is loaded into mpirun too, and finds races in Open MPI",
        "test_babeltrace_page": "LTTng is linked in, and calls our hooks before TSan has started",
        "test_under_java": "TSan is loaded into the JVM too, and objects to its crash handler",
        "test_calls_from_constructors": "the call comes before a preloaded TSan has started",
    },
}


def get_skip_reason(sanitizers, test):
    tables = [SKIPPED_TESTS.get(sanitizer, {}) for sanitizer in sanitizers.split(",")]
    return next(
        (reason for table in tables for part, reason in table.items() if part in test), None
    )


@contextlib.contextmanager
def collect_reports():
    """Yields a function that returns and deletes the reports written so far."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        directory = Path(name)
        directory.chmod(0o1777)  # some tests act as other users
        for program in CHECKED_FOR_LEAKS:
            (directory / program).write_text("detect_leaks=1")
        # glibc reuses a thread's storage under a lock that TSan does not see.
        (directory / "glibc").write_text("race:_dl_deallocate_tls\n")
        # A crash is left to end the program, as the tests of crashes expect.
        common = f"log_path={directory}/report:log_exe_name=1:handle_segv=0"
        os.environ |= {
            "ASAN_OPTIONS": f"{common}:verify_asan_link_order=0:detect_leaks=0"
            f":include_if_exists={directory}/%b",
            # A leak changes no exit status: its report fails the test, if is_finding agrees.
            "LSAN_OPTIONS": "exitcode=0:print_suppressions=0",
            "UBSAN_OPTIONS": f"{common}:print_stacktrace=1",
            "TSAN_OPTIONS": f"{common}:die_after_fork=0:atexit_sleep_ms=0"
            f":suppressions={directory}/glibc",
            "G_SLICE": "always-malloc",  # GLib's own allocator is hidden from both sanitizers
        }

        def take_reports():
            reports = {
                path: path.read_text(errors="replace") for path in directory.glob("report.*")
            }
            for path in reports:
                path.unlink()
            return [f"{path.name}:\n{text}" for path, text in reports.items() if is_finding(text)]

        yield take_reports


def is_quark_table(leak):
    """GLib abandons its table of interned strings each time that it grows it by 16 KiB.

    A suppression cannot select that leak without slow unwinding, which doubles the tests' time.
    """
    match = re.match(r"Direct leak of (\d+) byte.*\n.*\n +#1 .*libglib", leak)
    return match and int(match[1]) % (16 * 1024) == 0


def is_finding(text):
    if "LeakSanitizer: detected memory leaks" in text and text.count("ERROR: ") == 1:
        leaks = re.findall(r"^\w+ leak of (?:.+\n)+", text, re.MULTILINE)
        return not leaks or not all(map(is_quark_table, leaks))
    # In a forked child, LeakSanitizer also prints a notice about the parent's threads.
    return any("was not suspended" not in line for line in text.splitlines())
