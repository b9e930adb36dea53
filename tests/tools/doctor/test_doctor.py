"""`blastrace doctor` detects each problem of a host or a command, and suggests a fix."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support.cli import run_blastrace
from support.linkage import LINKAGE_DIRECTORY, LINKAGE_ENV, TESTS_BUILD_DIRECTORY
from support.paths import BLASTRACE, BUILD_DIRECTORY, has_gpu
from support.process import run_process

TEST_RECORDING_PASSED = "A test recording was written and read back."
IS_LINKED = "is linked to cuBLAS"


def get_result_lines(result, label):
    return re.findall(rf"^{label} +(.*)", result.stdout, re.MULTILINE)


def assert_problem(result, pattern):
    """The first problem matches `pattern`. Any other is the resulting test recording failure."""
    first, *others = get_result_lines(result, "PROBLEM")
    assert re.search(pattern, first)
    assert all(other.startswith("A test recording failed") for other in others)
    assert result.returncode == 1


def run_doctor(*command, env=LINKAGE_ENV, status=None):
    return run_blastrace("doctor", "--", *command, env=env, status=status)


def run_doctor_after_script(script, *prefix):
    return run_process(*prefix, "sh", "-c", f'{script} && exec "$0" doctor', BLASTRACE, status=None)


def run_doctor_with_mounts(script):
    prefix = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if run_process(*prefix, "mount", "-t", "tmpfs", "none", ".", status=None).returncode != 0:
        pytest.skip("cannot mount in a namespace of its own")
    return run_doctor_after_script(script, *prefix)


def test_healthy_host_passes_and_no_file_remains():
    result = run_blastrace("doctor")
    assert TEST_RECORDING_PASSED in get_result_lines(result, "ok")
    assert (get_result_lines(result, "PROBLEM"), result.stderr) == ([], "")
    assert list(Path().iterdir()) == []


def test_blastrace_variables_do_not_affect_test_recording():
    settings = {"BLASTRACE_ONLY": "cublasSgemm", "BLASTRACE_INJECT": "cublasCreate"}
    result = run_blastrace("doctor", env=settings)
    assert TEST_RECORDING_PASSED in get_result_lines(result, "ok")
    assert (get_result_lines(result, "PROBLEM"), result.stderr) == ([], "")


def test_doctor_reports_missing_gpu():
    is_noted = any(
        "no usable GPU" in line for line in get_result_lines(run_blastrace("doctor"), "note")
    )
    assert is_noted != has_gpu()


def test_doctor_reports_missing_sessiond():
    result = run_blastrace("doctor", env={"PATH": "/nonexistent"}, status=1)
    assert_problem(result, "lttng-sessiond .*not on PATH.*lttng-tools")


def test_doctor_reports_sessiond_start_failure():
    Path("lttng-sessiond").symlink_to(shutil.which("false"))
    result = run_blastrace("doctor", env={"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}, status=1)
    assert_problem(result, "A test recording failed.* install lttng-tools")
    assert "session daemon" in result.stderr


def test_doctor_reports_missing_preload_library():
    shutil.copytree(
        BUILD_DIRECTORY / "lib", "lib", ignore=shutil.ignore_patterns("libblastrace.so")
    )
    Path("bin").mkdir()
    result = run_process(shutil.copy(BLASTRACE, "bin"), "doctor", status=1)
    assert_problem(result, "A test recording failed")
    assert re.search("libblastrace.so.* Reinstall blastrace", result.stderr)


def test_doctor_reports_low_open_file_limit():
    assert_problem(run_doctor_after_script("ulimit -n 100"), "the hard limit is 100. Raise it")


def test_doctor_accepts_small_dev_shm():
    assert run_doctor_with_mounts("mount -t tmpfs -o size=1m none /dev/shm").returncode == 0


@pytest.mark.parametrize(("option", "note"), [("ro", "not writable"), ("size=1m", "has only")])
def test_doctor_notes_read_only_or_small_working_directory(option, note):
    result = run_doctor_with_mounts(f"mkdir cwd && mount -t tmpfs -o {option} none cwd && cd cwd")
    assert any(re.search(f"{note}.* with -o", line) for line in get_result_lines(result, "note"))
    assert result.returncode == 0


@pytest.mark.parametrize("launcher", [[], ["timeout", "5"], ["env", "A=1"]])
def test_doctor_accepts_dynamically_linked_program(launcher):
    result = run_doctor(*launcher, LINKAGE_DIRECTORY / "linked", status=0)
    assert get_result_lines(result, "ok")[-1].startswith(f"{LINKAGE_DIRECTORY}/linked {IS_LINKED}")


def test_doctor_does_not_run_the_command():
    result = run_doctor("sh", "-c", "echo >ran", status=0)
    assert "loads at run time were not checked" in get_result_lines(result, "note")[-1]
    assert not any(IS_LINKED in line for line in get_result_lines(result, "ok"))
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("command", "pattern"),
    [
        (["no-such-program"], "no such program. Check its name and PATH"),
        ([LINKAGE_DIRECTORY / "static_cublas"], "static_cublas has .* statically.* Link it with"),
        (
            ["timeout", "5", LINKAGE_DIRECTORY / "static_cublaslt"],
            "static_cublaslt has .* statically",
        ),
        (
            [LINKAGE_DIRECTORY / "linked14"],
            "in libcublas.so.14, which is not traced because .*CUDA 12 and 13",
        ),
        (
            ["env", "-i", LINKAGE_DIRECTORY / "linked"],
            "linked is started without .* Pass on LD_PRELOAD",
        ),
        (
            ["nice", "env", "-u", "LD_PRELOAD", LINKAGE_DIRECTORY / "linked"],
            "linked is started without",
        ),
    ],
)
def test_doctor_reports_untraceable_command(command, pattern):
    assert_problem(run_doctor(*command), pattern)


@pytest.mark.parametrize(
    ("library", "pattern"),
    [
        ("libstatic_plugin.so", "libdlsym_caller.so has .* statically"),
        ("libplugin14.so", "libdlsym_caller.so calls .* in libcublas.so.14, which is not traced"),
        (
            "libunversioned.so",
            "libdlsym_caller.so calls .*, which is not traced because .*Link it with -lcublas",
        ),
    ],
)
def test_doctor_reports_untraceable_library(library, pattern):
    shutil.copy(LINKAGE_DIRECTORY / library, "libdlsym_caller.so")
    path = {"LD_LIBRARY_PATH": f"{Path.cwd()}:{LINKAGE_ENV['LD_LIBRARY_PATH']}"}
    assert_problem(run_doctor(LINKAGE_DIRECTORY / "with_dlsym_caller", env=path), pattern)


def test_doctor_reports_missing_library_until_path_is_set():
    environment = {"LD_LIBRARY_PATH": str(TESTS_BUILD_DIRECTORY / "mock13")}
    result = run_doctor(LINKAGE_DIRECTORY / "with_dlsym_caller", env=environment)
    assert_problem(result, "needs libdlsym_caller.so, .* Add its directory to LD_LIBRARY_PATH")
    assignment = f"LD_LIBRARY_PATH={LINKAGE_ENV['LD_LIBRARY_PATH']}"
    run_doctor(
        "env", assignment, LINKAGE_DIRECTORY / "with_dlsym_caller", env=environment, status=0
    )


def test_doctor_checks_script_interpreter():
    Path("job").write_text(f"#!{LINKAGE_DIRECTORY}/static_cublas\n")
    assert_problem(run_doctor("./job"), "./job is not executable. Run chmod")
    Path("job").chmod(0o755)
    assert_problem(run_doctor("./job"), "static_cublas has .* statically")


@pytest.mark.parametrize("size", [4, 64, 1000])
def test_doctor_tolerates_truncated_executable(size):
    Path("cut").write_bytes((LINKAGE_DIRECTORY / "linked").read_bytes()[:size])
    Path("cut").chmod(0o755)
    assert (
        "loads at run time were not checked"
        in get_result_lines(run_doctor("./cut", status=0), "note")[-1]
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change a file's owner")
def test_doctor_reports_setuid_program_unless_no_new_privs():
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("the file system is mounted nosuid")
    copy = shutil.copy(LINKAGE_DIRECTORY / "linked", "./privileged")
    os.chown(copy, 65534, -1)
    os.chmod(copy, 0o4755)
    assert_problem(run_doctor(copy), "gains privileges .* on a plain copy")
    run_process("setpriv", "--no-new-privs", BLASTRACE, "doctor", "--", copy, env=LINKAGE_ENV)
