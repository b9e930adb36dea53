"""Calls that cannot be traced produce a warning, and ordinary jobs produce none."""

import mmap
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import lttng_session
from support.cli import assert_trace_complete, read_log, read_report, record_trace, run_blastrace
from support.linkage import (
    LINKAGE_DIRECTORY,
    LINKAGE_ENV,
    SECOND_CUBLAS,
    TESTS_BUILD_DIRECTORY,
    VERSION_FUNCTION,
    make_dl_driver_argv,
    make_linkage_argv,
)
from support.paths import BUILD_CONFIG, SOURCE_DIRECTORY
from support.process import run_process

NOBODY_UID = 65534
SIGKILL_STATUS = 128 + 9
MISSING_VARIABLES_WARNING = "is started without blastrace's variables"
requires_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def prepend_traced_call(command):
    """Adds one traced call, so that only the warning shows that the trace is incomplete."""
    return ["sh", "-c", '"$0" call >/dev/null && exec "$@"', LINKAGE_DIRECTORY / "linked", *command]


def assert_warns(command, pattern, status=0):
    """Asserts unchanged output, and one warning that matches pattern in both record and report."""
    command = prepend_traced_call(command)
    result = record_trace(command, env=LINKAGE_ENV, status=status)
    assert result.stdout == run_process(*command, env=LINKAGE_ENV, status=None).stdout
    (warning,) = read_report()["warnings"]
    assert re.search(pattern, warning)
    assert result.stderr.splitlines()[-1] == f"blastrace: {warning}"
    assert f"Warning: {warning}" in run_blastrace("report").stdout


def assert_no_warning(command):
    result = record_trace(prepend_traced_call(command), env=LINKAGE_ENV)
    assert re.fullmatch(r"blastrace: recorded \d+ calls? in \S+\n", result.stderr)
    assert_trace_complete()


@pytest.mark.parametrize("name", ["static_cublas", "static_cublaslt", "static_cusolver"])
def test_warns_about_static_library_in_stripped_program(name):
    assert_warns(
        make_linkage_argv(name, "call"), rf"/{name} has .* linked in statically.* Link it with"
    )


def test_warns_about_static_library_in_the_command():
    assert (
        "static_cublas has cuBLAS"
        in record_trace(make_linkage_argv("static_cublas"), env=LINKAGE_ENV).stderr
    )


def test_warns_about_static_library_in_script_interpreter():
    Path("call").write_text(f"#! {LINKAGE_DIRECTORY}/static_cublas\n")
    Path("call").chmod(0o755)
    assert_warns(["sh", "-c", "./call || true"], "/static_cublas has .* statically")


@pytest.mark.parametrize(
    ("last_steps", "status"), [([], 0), (["unload"], 0), (["raise_sigkill"], SIGKILL_STATUS)]
)
def test_warns_about_static_library_in_plugin(last_steps, status):
    command = make_dl_driver_argv(
        "load=libcuda.so.1", "load=libstatic_plugin.so", "call", *last_steps
    )
    assert_warns(command, "/libstatic_plugin.so has .* statically", status)


def test_static_marker_strings_occur_in_real_libraries():
    source = (SOURCE_DIRECTORY / "tests/clients/linkage/static_cublas_marker.c").read_text()
    branches = re.findall(r"defined CU\w+\n([^#]*)", source)
    for branch, library in zip(branches, BUILD_CONFIG["libraries"][:3], strict=True):
        with open(library, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            found = [data.find(text.encode()) >= 0 for text in re.findall('"(.*?)"', branch)]
        assert found == [True] * 3, library


def test_stubs_are_not_reported_as_static_library():
    assert_no_warning(make_dl_driver_argv("load=libcuda.so.1", "load=libstubs.so", "call"))


@pytest.mark.parametrize(
    ("last_steps", "status"), [([], 0), (["unload"], 0), (["raise_sigkill"], SIGKILL_STATUS)]
)
@pytest.mark.parametrize("load", ["load_deepbind", "load_deepbind_now"])
def test_warns_about_deepbind_plugin(load, last_steps, status):
    command = make_dl_driver_argv(f"{load}=libplugin13.so", "call", *last_steps)
    assert_warns(
        command,
        rf"libplugin13.so calls {VERSION_FUNCTION} .* RTLD_DEEPBIND. Load it without",
        status,
    )


def test_warns_about_deepbind_plugin_that_calls_from_its_constructor():
    assert_warns(
        make_dl_driver_argv("load_deepbind=libctor_dtor_plugin.so", "unload"),
        "libctor_dtor_plugin.so calls .* RTLD_DEEPBIND",
    )


def test_warns_about_deepbind_plugin_that_uses_dlsym():
    command = make_dl_driver_argv(
        "load_deepbind=libdlopen_caller.so",
        f"lookup_from_library=handle,{VERSION_FUNCTION}",
        "unload",
    )
    assert_warns(command, "libdlopen_caller.so was loaded with RTLD_DEEPBIND")


def test_deepbind_without_untraced_calls_has_no_warning():
    deepbind_steps = [
        "load_deepbind=libdlsym_caller.so",
        "load_deepbind=libcusolver.so.12",
        f"lookup=handle,{VERSION_FUNCTION}",
    ]
    assert_no_warning(make_dl_driver_argv(*deepbind_steps, "load=libplugin12.so", "call"))
    assert len(read_log()) == 3


def test_warns_about_dlmopen():
    assert_warns(
        make_dl_driver_argv("load_in_new_namespace=libplugin13.so", "call"),
        "libplugin13.so .* with dlmopen",
    )


@pytest.mark.parametrize(
    "command",
    [
        make_linkage_argv("linked14", "call"),
        make_dl_driver_argv("load=libplugin14.so", "call", "unload"),
    ],
    ids=["program", "plugin"],
)
def test_warns_about_caller_linked_to_unsupported_version(command):
    assert_warns(
        command,
        rf"{VERSION_FUNCTION} in libcublas.so.14, which is not traced because "
        ".*only .* CUDA 12 and 13",
    )


def test_warns_about_lookup_in_unsupported_version():
    command = make_dl_driver_argv("load=libcublas.so.14", f"lookup=handle,{VERSION_FUNCTION}")
    assert_warns(command, "dl_driver looks up functions in .*/libcublas.so.14")


@pytest.mark.parametrize(
    "steps",
    [["load=libfuture_function_plugin.so", "call"], ["lookup=handle,cublasFutureFunction"]],
    ids=["linked", "dlsym"],
)
def test_warns_about_function_newer_than_the_build(steps):
    assert_warns(
        make_dl_driver_argv(f"load={SECOND_CUBLAS}", *steps),
        "cublasFutureFunction.* Rebuild blastrace",
    )


def test_warns_about_unversioned_reference():
    command = make_dl_driver_argv("load_global=libcublas.so.13", "load=libunversioned.so", "call")
    assert_warns(
        command,
        rf"libunversioned.so calls {VERSION_FUNCTION}, which is not traced because "
        ".*Link it with -lcublas",
    )


def test_warns_about_unresolvable_rtld_next():
    loads = ["load=libcublas.so.13", "load=libdlsym_caller_then_cublas.so"]
    assert_warns(
        make_dl_driver_argv(*loads, f"lookup_from_library=next,{VERSION_FUNCTION}"),
        "libdlsym_caller.so .* with RTLD_NEXT",
    )


def test_warns_about_cublas_preloaded_before_blastrace():
    script = ["sh", "-c", 'LD_PRELOAD=libcublas.so.13:$LD_PRELOAD exec "$@"', "sh"]
    assert_warns(
        [*script, *make_linkage_argv("linked", "call")], "libcublas.so.13 is preloaded ahead"
    )


def test_warns_about_too_many_library_instances():
    command = make_dl_driver_argv()
    for number in range(4):
        copy = shutil.copy(SECOND_CUBLAS, f"./copy{number}.so")
        command += [f"load={copy}", f"lookup=handle,{VERSION_FUNCTION}"]
    assert_warns(command, "looks up functions in ./copy3.so")
    assert len(read_log()) == 1 + 3


def test_warns_when_caller_of_renamed_library_reaches_another_instance():
    result = record_trace(
        make_dl_driver_argv("load=libplugin13.so", "load=librenamed_cublas_plugin.so", "call"),
        env=LINKAGE_ENV,
    )
    (warning,) = read_report()["warnings"]
    assert re.search(
        rf"librenamed_cublas_plugin.so .* calls {TESTS_BUILD_DIRECTORY}/mock13/libcublas.so.13",
        warning,
    )
    assert warning in result.stderr


@requires_root
@pytest.mark.parametrize("mode", [0o4755, 0o2755], ids=["setuid", "setgid"])
def test_warns_about_setuid_and_setgid_programs(mode):
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("the directory is mounted nosuid")
    copy = shutil.copy(LINKAGE_DIRECTORY / "dl_driver", "./privileged")
    os.chown(copy, NOBODY_UID, NOBODY_UID)
    os.chmod(copy, mode)
    assert_warns([copy], "privileged gains privileges .* Run blastrace as that user")


@requires_root
def test_warns_about_user_switch():
    assert_warns(make_dl_driver_argv(f"set_uid={NOBODY_UID}"), "dl_driver switches to another user")


@pytest.mark.parametrize(
    "options", [["-i"], ["-u", "LD_PRELOAD"], ["-u", "BLASTRACE_RUN"], ["LD_PRELOAD=libm.so.6"]]
)
def test_warns_when_env_removes_variables(options):
    path = f"LD_LIBRARY_PATH={LINKAGE_ENV['LD_LIBRARY_PATH']}"
    command = ["env", *options, path, f"PATH=/nonexistent:{LINKAGE_DIRECTORY}", "linked", "call"]
    assert_warns(
        command, f"{LINKAGE_DIRECTORY}/linked {MISSING_VARIABLES_WARNING}.* Pass on LD_PRELOAD"
    )


SPAWN_FUNCTIONS = [
    "execl",
    "execle",
    "execv",
    "execve",
    "execvp",
    "fexecve",
    "posix_spawn",
    "posix_spawnp",
]


@pytest.mark.parametrize("function", SPAWN_FUNCTIONS)
def test_warns_about_each_spawn_function_after_clearenv(function):
    spawn_step = f"spawn={function},{LINKAGE_DIRECTORY}/dl_driver"
    assert_no_warning(make_dl_driver_argv(spawn_step))
    assert_warns(
        make_dl_driver_argv("clear_environment", spawn_step),
        f"/dl_driver {MISSING_VARIABLES_WARNING}",
    )


def test_warns_about_self_exec_after_clearenv():
    command = make_dl_driver_argv("clear_environment", "spawn=execv,/proc/self/exe")
    assert_warns(command, f"/dl_driver {MISSING_VARIABLES_WARNING}")


def test_warns_about_untraced_program_that_was_deleted():
    script = f"cp {LINKAGE_DIRECTORY}/dl_driver job && env -i ./job && rm job"
    assert_warns(["sh", "-c", script], f"/job {MISSING_VARIABLES_WARNING}")


def test_warns_about_run_without_calls():
    last_line = record_trace(["true"]).stderr.splitlines()[-1]
    assert re.match("blastrace: No call .* was seen.*blastrace doctor", last_line)
    assert read_report()["warnings"] == [last_line.removeprefix("blastrace: ")]
    assert "Warning: No call" in run_blastrace("report").stdout


def test_short_form_and_inject_warn_about_deepbind():
    command = make_dl_driver_argv(
        "load=libplugin12.so", "call", "load_deepbind=libplugin13.so", "call"
    )
    assert "RTLD_DEEPBIND" in run_blastrace("--", *command, env=LINKAGE_ENV).stderr
    assert (
        "RTLD_DEEPBIND"
        in run_blastrace("inject", "cublasGetVersion", "--", *command, env=LINKAGE_ENV).stderr
    )


@pytest.mark.parametrize("order", [1, -1], ids=["after a call", "before any"])
def test_manual_session_records_deepbind_warning(order):
    step_groups = [["load=libplugin12.so", "call"], ["load_deepbind=libplugin13.so", "call"]][
        ::order
    ]
    with lttng_session.start_daemon() as daemon, daemon.session("manual"):
        run_process(
            *make_dl_driver_argv(*step_groups[0], *step_groups[1]),
            env=daemon.make_client_env(LINKAGE_ENV),
        )
    (warning,) = read_report("manual")["warnings"]
    assert "RTLD_DEEPBIND" in warning


def test_ordinary_shell_script_has_no_warning():
    script = """
        ls -l / | sort | head -n 1; no-such-command 2>/dev/null; (cd / && uname -a) & wait
        echo 'echo hello' >inner && chmod +x inner && ./inner && rm inner
        env -i date; env -i ./no-such-command 2>/dev/null; find . -maxdepth 0 -exec true {} +
    """
    assert_no_warning(["bash", "-c", script])


def test_ordinary_python_job_has_no_warning():
    script = """
import ctypes.util, multiprocessing, os, platform, sqlite3, ssl, subprocess
ctypes.CDLL("libcuda.so.1")
ctypes.CDLL(ctypes.util.find_library("m"))
assert not hasattr(ctypes.CDLL(None), "cublasCreate_v2")
platform.processor()
os.system("true")
subprocess.run(["uname"], env={"LC_ALL": "C"}, check=True)
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(abs, range(4))
"""
    assert_no_warning([sys.executable, "-c", script])
