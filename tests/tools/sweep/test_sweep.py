"""Tests `blastrace sweep` with the stand-in and the mock libraries."""

import json
import os
import shutil
import signal
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.cli import run_blastrace
from support.paths import BLASTRACE, CLIENT_DIRECTORY, MOCK_ENV, make_client_argv
from support.process import compile_client, run_process, start_process, wait_for_process, wait_until
from support.sweep import INJECT_CLIENT_DIRECTORY, assert_expected_verdicts, run_sweep

STANDIN_OPTIONS = ["--standin", "-j2"]
LEGACY_ARGV = make_client_argv("error_handling_legacy")
GEMMS_ARGV = make_client_argv("calls", "gemms", 3)


def calibrate_timeout(*argv):
    """Returns a --timeout option for a command that hangs under some fault.

    The test waits for the full timeout, so it is scaled to the current load: a sweep whose --only
    matches no call performs just the baseline run.
    """
    start = time.monotonic()
    run_blastrace("sweep", "--standin", "--only=cublasZgemm", "--", *argv, env={}, status=125)
    return f"--timeout={2 + 10 * (time.monotonic() - start):.1f}"


@pytest.mark.parametrize(
    ("program", "source"),
    [
        ("error_handling", "error_handling.c"),
        ("error_handling_optimized", "error_handling.c"),
        ("error_handling_legacy", "error_handling_legacy.c"),
    ],
)
def test_seeded_error_handling_gets_expected_verdicts(program, source):
    argv = make_client_argv(program)
    points = run_sweep(*STANDIN_OPTIONS, calibrate_timeout(*argv), "--", *argv)["points"]
    assert_expected_verdicts(points, source)


def test_nondeterministic_output_and_call_counts_are_not_evidence():
    points = run_sweep(
        *STANDIN_OPTIONS, "--only=cublasSscal", "--", *make_client_argv("nondeterministic")
    )["points"]
    assert_expected_verdicts(points, "nondeterministic.c")


def test_under_ctest_verdict_is_on_faulted_process():
    tests = [
        f'add_test({name} "{CLIENT_DIRECTORY / name}")'
        for name in ("error_handling", "error_handling_legacy")
    ]
    Path("CTestTestfile.cmake").write_text("\n".join(tests))
    points = run_sweep(*STANDIN_OPTIONS, calibrate_timeout("ctest"), "--", "ctest")["points"]
    for source in ("error_handling.c", "error_handling_legacy.c"):
        assert_expected_verdicts([point for point in points if source in point["site"]], source)


@pytest.mark.parametrize("script", ['"$0" >log.$$ 2>&1 || echo failed', '"$0" 2>/dev/null | cat'])
def test_shell_that_hides_status_and_output_does_not_change_verdicts(script):
    assert_expected_verdicts(
        run_sweep(*STANDIN_OPTIONS, "--", "sh", "-c", script, *LEGACY_ARGV)["points"],
        "error_handling_legacy.c",
    )


def test_under_java_each_call_is_a_point():
    if not shutil.which("javac"):
        pytest.skip("no JDK")
    run_process("javac", "-d", ".", INJECT_CLIENT_DIRECTORY / "ErrorHandling.java", env={})
    java = [
        "java",
        "-Xshare:auto",
        "-XX:TieredStopAtLevel=1",
        "ErrorHandling",
        CLIENT_DIRECTORY / "libjni_binding.so",
    ]
    points = run_sweep(
        *STANDIN_OPTIONS, calibrate_timeout(*java), "--only=cublasSscal", "--", *java
    )["points"]
    assert [(p["call"], p["verdict"]) for p in points if p["fault"] == "once"] == [
        (1, "reported"),
        (2, "ignored"),
        (3, "crashed"),
        (4, "recovered"),
        (5, "hung"),
    ]
    assert "cannot scale" in points[0]["evidence"]


def test_reproduce_command_injects_same_fault():
    env = {"PATH": f"{BLASTRACE.parent}:{os.environ['PATH']}"}
    shutil.copy(*LEGACY_ARGV, 'it\'s a "name"')
    for point in run_sweep(
        *STANDIN_OPTIONS, "--only=@compute", "--", './it\'s a "name"', "$HOME\n"
    )["points"]:
        result = run_process(
            "bash", "-c", point["reproduce"], env=env, status=int(point["verdict"] == "reported")
        )
        assert (
            f"{point['function']} = CUBLAS_STATUS_{point['status']} at {point['site']}"
            in result.stderr
        )


def test_loop_of_million_calls_is_one_site():
    result = run_sweep(
        "--only=@matmul", "--", *make_client_argv("calls", "gemms", 1000000), env=MOCK_ENV
    )
    assert [point["fault"] for point in result["points"]] == ["once", "persistent"]


def test_per_call_points_stop_at_limit_with_warning():
    command = make_client_argv("calls", "gemms", 600)
    result = run_sweep(
        "--only=@matmul", "--points=call", "--shard=100/100", "--", *command, env=MOCK_ENV
    )
    assert [point["call"] for point in result["points"]] == [100, 200, 300, 400, 500]
    assert "omitted 100 later calls" in result["warnings"][0]


def test_only_accepts_conditions_and_functions_not_swept_by_default():
    only = "--only=cublasSgemm(m=128),cublasSetStream"
    points = run_sweep(only, "--", *make_client_argv("calls", "mixed"), env=MOCK_ENV)["points"]
    assert [(p["function"], p["verdict"]) for p in points if p["fault"] == "once"] == [
        ("cublasSetStream_v2", "reported"),
        ("cublasSgemm_v2", "ignored"),
    ]


def test_shards_partition_points():
    unsharded = [
        point["reproduce"] for point in run_sweep(*STANDIN_OPTIONS, "--", *LEGACY_ARGV)["points"]
    ]
    shards = [
        run_sweep(*STANDIN_OPTIONS, f"--shard={i}/3", "--", *LEGACY_ARGV, status=None)
        for i in (1, 2, 3)
    ]
    assert all(shard["points"] for shard in shards)
    assert sorted(point["reproduce"] for shard in shards for point in shard["points"]) == sorted(
        unsharded
    )


def test_ignored_cleanup_failure_is_warning():
    points = run_sweep(*STANDIN_OPTIONS, "--only=cublasShutdown", "--", *LEGACY_ARGV, status=0)[
        "points"
    ]
    assert {(p["verdict"], p["warning"], p["fails"]) for p in points} == {("ignored", True, False)}


def test_expect_and_fail_on_determine_exit_status():
    options = [*STANDIN_OPTIONS, "--only=cublasInit"]
    run_sweep(*options, "--expect=CudaExc", "--fail-on=inconclusive", "--", *LEGACY_ARGV, status=0)
    result = run_sweep(
        *options, "--expect=other", "--fail-on= Hung, INCONCLUSIVE", "--", *LEGACY_ARGV
    )
    assert result["verdicts"]["inconclusive"] == 2
    run_sweep(
        *STANDIN_OPTIONS, "--only=cublasSscal", "--fail-on=none", "--", *LEGACY_ARGV, status=0
    )


def test_call_made_only_in_baseline_run_is_unreached():
    script = 'test -e seen || { touch seen; exec "$0" gemms 1; }'
    result = run_sweep("--", "sh", "-c", script, GEMMS_ARGV[0], env=MOCK_ENV, status=0)
    assert {point["verdict"] for point in result["points"]} == {"unreached"}


def test_error_path_that_standin_does_not_implement_is_unsupported():
    script = '"$0" || "$1" xt'
    result = run_sweep(
        *STANDIN_OPTIONS,
        "--only=cublasInit",
        "--",
        "sh",
        "-c",
        script,
        *LEGACY_ARGV,
        *make_client_argv("gpu_blas"),
        status=0,
    )
    assert {point["verdict"] for point in result["points"]} == {"unsupported"}
    assert "cublasXtCreate" in result["points"][0]["evidence"]


def test_accept_file_matches_moved_lines_but_not_new_findings():
    source = (INJECT_CLIENT_DIRECTORY / "error_handling_legacy.c").read_text()
    compile_client("edited.c", source)
    run_sweep(*STANDIN_OPTIONS, "--write-accept=accepted.txt", "--", "./edited", status=0)
    compile_client(
        "edited.c", "\n\n\n" + source.replace("    float *x =", '\n    puts("");\n    float *x =')
    )
    reformatted = (
        Path("accepted.txt").read_text().upper().replace(" ", " \t").replace("\n", " \r\n\r\n")
    )
    Path("accepted.txt").write_text("\ufeff" + reformatted)
    assert any(
        p["accepted"]
        for p in run_sweep(*STANDIN_OPTIONS, "--accept=accepted.txt", "--", "./edited", status=0)[
            "points"
        ]
    )
    compile_client("edited.c", source.replace("checkResult(cublasInit());", "cublasInit();"))
    points = run_sweep(*STANDIN_OPTIONS, "--accept=accepted.txt", "--", "./edited")["points"]
    assert {point["function"] for point in points if point["fails"]} == {"cublasInit"}


def test_table_and_junit_include_every_point():
    table = run_blastrace(
        "sweep", *STANDIN_OPTIONS, "--junit=a.xml", "--", *LEGACY_ARGV, "<&\x01", env={}, status=1
    ).stdout
    assert "30 points in " in table
    assert ": 18 reported, 12 ignored. 8 of them fail the sweep." in table
    assert "stand-in" in table
    suite = ElementTree.parse("a.xml").getroot()
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["30", "8", "4"]
    assert [len(suite.findall(name)) for name in ("testcase", "*/failure")] == [30, 8]
    assert "blastrace inject" in suite.find("*/system-out").text


@pytest.mark.parametrize("option", ["--junit", "--write-accept"])
def test_output_file_is_written_through_symlink(option):
    Path("link").symlink_to("target")
    Path("target").touch()
    run_blastrace(
        "sweep", *STANDIN_OPTIONS, f"{option}=link", "--fail-on=none", "--", *LEGACY_ARGV, env={}
    )
    assert Path("link").is_symlink()
    assert "blastrace sweep" in Path("target").read_text()


def test_sweep_rejects_unusable_baseline_run():
    result = run_blastrace("sweep", "--", "sh", "-c", "echo no input; exit 3", status=125)
    assert "already fails without faults, with status 3" in result.stderr
    assert "no input" in result.stderr
    assert "nothing to sweep" in run_blastrace("sweep", "--", "true", status=125).stderr
    run_blastrace("sweep", "--", "no-such-program", status=127)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--shard=3/2", "expected I/N"),
        ("-j0", "from 1 to 256"),
        ("--timeout=soon", "number of seconds"),
        ("--fail-on=ignore", "expected one of"),
        ("--expect=(", "--expect"),
        ("--only=cublasSgem", "Did you mean"),
        ("--accept=missing", "cannot read missing: No such file"),
        ("--accept=.", "not a regular file"),
        ("--junit=.", "Is a directory"),
        ("--accept=malformed", "line 2"),
        ("--junit=no/such.xml", "cannot write"),
    ],
)
def test_invalid_option_is_rejected_before_command_runs(option, message):
    Path("malformed").write_text("# a comment\nignored cublasSgemm 1 main\n")
    assert message in run_blastrace("sweep", option, "--", "touch", "ran", status=125).stderr
    assert not Path("ran").exists()


# From the second run on, hangs together with a child that has called setsid().
HANGING_SCRIPT = """
import os, pathlib, subprocess, sys, time
if os.path.exists("seen"):
    if os.fork() == 0:
        os.setsid()
    with open("pids", "a") as pids:
        print(os.getpid(), file=pids)
    time.sleep(600)
pathlib.Path("seen").touch()
subprocess.run(sys.argv[1:])
"""


def list_surviving_pids():
    return [pid for pid in Path("pids").read_text().split() if Path("/proc", pid).exists()]


def test_timeout_kills_process_and_descendants():
    timeout = calibrate_timeout(sys.executable, "-c", HANGING_SCRIPT, *GEMMS_ARGV)
    Path("seen").unlink()
    run_sweep(
        "--only=@matmul",
        timeout,
        "--",
        sys.executable,
        "-c",
        HANGING_SCRIPT,
        *GEMMS_ARGV,
        env=MOCK_ENV,
        status=0,
    )
    assert len(Path("pids").read_text().split()) == 2
    assert list_surviving_pids() == []


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_terminated_sweep_leaves_no_process_running(signal_number):
    process = start_process(
        BLASTRACE, "sweep", "--timeout=600", "--", sys.executable, "-c", HANGING_SCRIPT, *GEMMS_ARGV
    )
    wait_until(lambda: Path("pids").exists() and len(Path("pids").read_text().split()) == 2)
    process.send_signal(signal_number)
    wait_for_process(process, status=None)
    assert process.returncode in (128 + signal_number, -signal_number)
    wait_until(lambda: not list_surviving_pids())


def test_call_that_fails_in_baseline_run_gets_warning():
    arguments = ["sweep", "--standin", "--fail-on=none", "--format=json"]
    output = run_blastrace(*arguments, "--", *make_client_argv("api_misuse", "short_lda")).stdout
    (warning,) = json.loads(output)["warnings"]
    assert warning.startswith("cublasSgemm_v2 at short_lda (api_misuse.c:")
    assert (
        "returned CUBLAS_STATUS_INVALID_VALUE even without faults, so it was not swept" in warning
    )
