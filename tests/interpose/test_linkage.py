"""With each kind of linkage, a traced program reaches the same library as it does untraced."""

import re
import shutil
import sys

import pytest
from support.cli import (
    assert_trace_complete,
    parse_statuses,
    read_calls,
    read_log,
    record_trace,
    run_blastrace,
)
from support.linkage import (
    LINKAGE_DIRECTORY,
    LINKAGE_ENV,
    RENAMED_CUBLAS,
    SECOND_CUBLAS,
    TESTS_BUILD_DIRECTORY,
    VERSION_FUNCTION,
    make_dl_driver_argv,
    make_linkage_argv,
)
from support.paths import MOCK_ENV, PRELOAD, SOURCE_DIRECTORY, make_client_argv, make_library_env
from support.process import run_process

for_dlsym_and_dlvsym = pytest.mark.parametrize(
    "version", ["", ",libcublas.so.13"], ids=["dlsym", "dlvsym"]
)


def run_and_compare_output(command, env=LINKAGE_ENV):
    """Asserts that stdout is equal untraced, with only LD_PRELOAD, and recorded. Returns it."""
    output = run_process(*command, env=env).stdout
    preloads = f"{PRELOAD} {env.get('LD_PRELOAD', '')}"
    preloaded = run_process(
        *command, env=env | {"LD_PRELOAD": preloads, "LTTNG_HOME": "/nonexistent"}
    )
    assert preloaded.stdout == output
    assert record_trace(command, env=env).stdout == output
    return output


def assert_traced(command, expected_versions, env=LINKAGE_ENV):
    """Asserts that both the command's output and its trace have expected_versions."""
    assert run_and_compare_output(command, env).split() == [
        str(version) for version in expected_versions
    ]
    assert [
        call["args"]["version_value"] for call in read_calls(VERSION_FUNCTION)
    ] == expected_versions
    assert_trace_complete()


@pytest.mark.parametrize("name", ["linked", "no_plt", "no_pie"])
def test_linked_program_is_traced(name):
    assert_traced(
        make_linkage_argv(name, "call", "tail_call", f"lookup=default,{VERSION_FUNCTION}"),
        [13, 13, 13],
    )


def test_tail_call_client_compiles_to_a_jump():
    listing = run_process(
        "objdump", "--disassemble=get_version_by_tail_call", LINKAGE_DIRECTORY / "libplugin13.so"
    ).stdout
    assert re.search(rf"jmp .*<{VERSION_FUNCTION}", listing)


@pytest.mark.parametrize("load", ["load", "load_global"])
def test_plugin_is_traced(load):
    assert_traced(make_dl_driver_argv(f"{load}=libplugin13.so", "call", "tail_call"), [13, 13])


def test_plugin_constructor_and_destructor_are_traced():
    load_and_unload = ["load=libctor_dtor_plugin.so", "unload"]
    assert_traced(make_dl_driver_argv(*load_and_unload, *load_and_unload), [13] * 4)


@for_dlsym_and_dlvsym
@pytest.mark.parametrize("library", ["libcublas.so.13", "libplugin13.so", "libcusolver.so.12"])
def test_lookup_on_library_handle_is_traced(library, version):
    assert_traced(
        make_dl_driver_argv(f"load={library}", f"lookup=handle,{VERSION_FUNCTION}{version}"), [13]
    )


@for_dlsym_and_dlvsym
@pytest.mark.parametrize("scope", ["default", "next", "program"])
def test_lookup_in_global_scope_is_traced(scope, version):
    assert_traced(
        make_dl_driver_argv(
            "load_global=libcublas.so.13", f"lookup={scope},{VERSION_FUNCTION}{version}"
        ),
        [13],
    )


@for_dlsym_and_dlvsym
@pytest.mark.parametrize("scope", ["default", "next"])
@pytest.mark.parametrize("plugin", ["liblinked_dlsym_caller.so", "libdlsym_caller_then_cublas.so"])
def test_lookup_in_plugin_local_scope_is_traced(plugin, scope, version):
    assert_traced(
        make_dl_driver_argv(
            f"load={plugin}", f"lookup_from_library={scope},{VERSION_FUNCTION}{version}"
        ),
        [13],
    )


@for_dlsym_and_dlvsym
def test_rtld_next_from_linked_library_is_traced(version):
    command = make_linkage_argv(
        "with_dlsym_caller",
        "load=libdlsym_caller.so",
        f"lookup_from_library=next,{VERSION_FUNCTION}{version}",
    )
    assert_traced(command, [13])


def test_rtld_next_from_plugin_skips_global_instance():
    command = make_dl_driver_argv(
        "load_global=libcublas.so.12",
        "load=liblinked_dlsym_caller.so",
        f"lookup_from_library=next,{VERSION_FUNCTION}",
        f"lookup_from_library=default,{VERSION_FUNCTION}",
    )
    assert_traced(command, [13, 12])


@for_dlsym_and_dlvsym
@pytest.mark.parametrize("scope", ["default", "next", "program"])
@pytest.mark.parametrize("lookup_step", ["lookup", "lookup_from_library"])
def test_lookup_does_not_find_library_outside_its_scope(lookup_step, scope, version):
    command = make_dl_driver_argv(
        "load=libplugin13.so",
        "load=libdlsym_caller.so",
        f"{lookup_step}={scope},{VERSION_FUNCTION}{version}",
    )
    assert f"undefined symbol: {VERSION_FUNCTION}" in run_and_compare_output(command)


@for_dlsym_and_dlvsym
@pytest.mark.parametrize("scope", ["handle", "default", "next", "program"])
def test_lookup_of_missing_function_fails(scope, version):
    lookups = (f"lookup={scope},{name}{version}" for name in ("cublasSgemm_v2", VERSION_FUNCTION))
    absent, present = run_and_compare_output(
        make_dl_driver_argv(f"load_global={SECOND_CUBLAS}", *lookups)
    ).splitlines()
    assert "undefined symbol: cublasSgemm_v2" in absent
    assert present == "131"
    assert_trace_complete()


def test_call_of_missing_function_exits_with_loader_error():
    environment = make_library_env(SECOND_CUBLAS.parent, TESTS_BUILD_DIRECTORY / "others13")
    untraced = run_process(
        *make_linkage_argv("calls_others13", "call"), env=environment, status=127
    )
    traced = record_trace(make_linkage_argv("calls_others13", "call"), env=environment, status=127)
    assert re.search("undefined symbol: .*", untraced.stderr)[0] in traced.stderr


def test_ctypes_calls_are_traced():
    script = f"""
import ctypes, ctypes.util
ctypes.util.find_library("m")
for name in ("libcublas.so.12", "libcublas.so.13"):
    cublas, version = ctypes.CDLL(name), ctypes.c_int()
    assert not hasattr(cublas, "cublasNoSuchFunction")
    cublas.{VERSION_FUNCTION}(None, ctypes.byref(version))
    print(version.value)
"""
    assert_traced([sys.executable, "-c", script], [12, 13])


@pytest.mark.skipif(not shutil.which("javac"), reason="no JDK")
def test_jni_calls_are_traced():
    run_process("javac", "-d", ".", SOURCE_DIRECTORY / "tests/clients/linkage/Caller.java")
    assert_traced(["java", "-cp", ".", "Caller", LINKAGE_DIRECTORY / "libplugin13.so"], [13, 13])
    assert len({call["tid"] for call in read_log()}) == 2


@pytest.mark.parametrize(
    ("library", "call_step"),
    [("libplugin{}.so", "call"), ("libcublas.so.{}", f"lookup=handle,{VERSION_FUNCTION}")],
    ids=["linked", "dlsym"],
)
def test_library_reloaded_at_another_address_is_traced(library, call_step):
    load12, load13 = (f"load={library.format(release)}" for release in (12, 13))
    # CUDA 12 is mapped at the addresses that CUDA 13 has freed.
    command = make_dl_driver_argv(
        load13,
        call_step,
        "unload",
        "print_load_state=libcublas.so.13",
        load12,
        call_step,
        load13,
        call_step,
    )
    assert run_and_compare_output(command).split() == ["13", "unloaded", "12", "13"]
    assert [call["args"]["version_value"] for call in read_log()] == [13, 12, 13]
    assert_trace_complete()


def test_library_replaced_by_another_instance_is_traced():
    call_step = ["load=libplugin13.so", "call", "unload"]
    assert_traced(make_dl_driver_argv(*call_step, f"load={SECOND_CUBLAS}", *call_step), [13, 131])


def test_concurrent_dlopen_and_dlclose_lose_no_call():
    output = run_and_compare_output(
        make_dl_driver_argv("reload_concurrently=libplugin12.so,libplugin13.so")
    )
    assert output.split() == [str(300 * release) for release in (12, 13, 12, 13)]
    assert len(read_log()) == 4 * 300
    assert_trace_complete()


def test_wheel_library_found_through_runpath_is_traced(tmp_path):
    for file, directory in (
        (SECOND_CUBLAS, "nvidia/cublas/lib"),
        (LINKAGE_DIRECTORY / "libwheel_plugin.so", "package"),
    ):
        (tmp_path / directory).mkdir(parents=True)
        shutil.copy(file, tmp_path / directory)
    command = make_dl_driver_argv(
        "load=package/libwheel_plugin.so", "call", f"lookup=handle,{VERSION_FUNCTION}"
    )
    assert_traced(command, [131, 131], env={"LD_LIBRARY_PATH": ""})


def test_library_renamed_by_auditwheel_is_traced():
    assert_traced(
        make_dl_driver_argv(
            "load=librenamed_cublas_plugin.so", "call", f"lookup=handle,{VERSION_FUNCTION}"
        ),
        [132, 132],
    )


def test_lookups_distinguish_instances_of_one_release():
    lookup = f"lookup=handle,{VERSION_FUNCTION}"
    command = make_dl_driver_argv(
        "load=libplugin13.so", f"load={SECOND_CUBLAS}", lookup, f"load={RENAMED_CUBLAS}", lookup
    )
    assert_traced([*command, "select_library=0", "call", lookup], [131, 132, 13, 13])


def test_global_instance_stays_loaded_while_linked_callers_use_it():
    loads = ["load=libcublas.so.13", f"load_global={SECOND_CUBLAS}", "load=libplugin13.so"]
    assert_traced(
        make_dl_driver_argv(
            *loads, "call", "select_library=1", "unload", "select_library=2", "call"
        ),
        [131, 131],
    )


@pytest.mark.parametrize("load", ["load", "load_global"])
@pytest.mark.parametrize("releases", [(12, 13), (13, 12)])
def test_callers_of_cuda_12_and_13_reach_their_own_release(releases, load):
    call_steps = ["call", "tail_call", f"lookup=handle,{VERSION_FUNCTION}"]
    loads = [f"{load}=libplugin{release}.so" for release in releases]
    command = make_dl_driver_argv(
        *loads, "select_library=0", *call_steps, "select_library=1", *call_steps
    )
    # The mock gets its version from cublasLt, so this also checks the nested call's release.
    assert_traced(command, [release for release in releases for _ in call_steps])


@pytest.mark.parametrize("release", [12, 13])
def test_release_specific_functions_are_traced(release):
    table = (SOURCE_DIRECTORY / "trace/api/other_releases.txt").read_text()
    expected = sorted((name, len(name)) for name in re.findall(r"^cu\w+", table, re.MULTILINE))
    environment = make_library_env(TESTS_BUILD_DIRECTORY / f"others{release}")
    output = run_and_compare_output(
        make_linkage_argv(f"calls_others{release}", "call"), environment
    )
    assert sorted(parse_statuses(output)) == expected
    assert [call["function"] for call in read_log()] == [name for name, _ in parse_statuses(output)]
    assert_trace_complete()


@pytest.mark.parametrize("preload_list", ["$LD_PRELOAD:libwrapper.so", "libwrapper.so:$LD_PRELOAD"])
def test_other_preloaded_wrapper_receives_each_call(preload_list):
    command = make_linkage_argv("linked", "call", f"lookup=default,{VERSION_FUNCTION}")
    script = ["sh", "-c", f'LD_PRELOAD={preload_list} exec "$@"', "sh", *command]
    assert run_and_compare_output(script).split() == ["1013", "1013"]
    assert len(read_calls(VERSION_FUNCTION)) == 2
    assert_trace_complete()


def test_program_is_traced_after_clearenv():
    assert_traced(make_linkage_argv("linked", "clear_environment", "call"), [13])


def test_errno_is_changed_only_by_the_real_library():
    run_and_compare_output(make_client_argv("calls", "preserves_errno"), MOCK_ENV)
    assert len(read_log()) == 4
    rule = "cublasSgemm:error=INTERNAL_ERROR"
    assert (
        "fired once"
        in record_trace(make_client_argv("calls", "preserves_errno"), "--inject", rule).stderr
    )


@pytest.mark.parametrize(
    ("failure", "message"),
    [("fail_dlopen", "No such file or directory, errno 2"), ("fail_dlsym", "no_such_function")],
)
def test_first_call_preserves_pending_dlerror_message(failure, message):
    command = make_linkage_argv("linked", failure, "call", "print_dlerror", "print_dlerror")
    _, first, second = run_and_compare_output(command).splitlines()
    assert message in first
    assert second == "no message, errno 0"


def test_first_call_sets_no_dlerror_message():
    assert (
        run_and_compare_output(make_linkage_argv("linked", "call", "print_dlerror"))
        == "13\nno message, errno 0\n"
    )


def test_successful_dlopen_clears_preserved_dlerror_message():
    command = make_linkage_argv(
        "linked", "fail_dlopen", "call", "load=libdlsym_caller.so", "print_dlerror"
    )
    assert run_and_compare_output(command) == "13\nno message, errno 0\n"


LEGACY_SCRIPT = """
import _ctypes, ctypes
from ctypes import c_float

def fail(cublas):
    cublas.cublasSgemm(78, 78, 2, 2, 2, c_float(1), None, 2, None, 2, c_float(0), None, 1)

cublas = ctypes.CDLL("libcublas.so.13")
fail(cublas)
print(cublas.cublasGetError(), cublas.cublasGetError())
fail(cublas)
_ctypes.dlclose(cublas._handle)
print(ctypes.CDLL("libcublas.so.13").cublasGetError())
"""


def test_legacy_error_is_cleared_by_reading_and_by_unloading():
    assert run_and_compare_output([sys.executable, "-c", LEGACY_SCRIPT]) == "7 0\n0\n"
    failures = [call["status"] for call in read_calls("cublasSgemm")]
    assert failures == ["CUBLAS_STATUS_INVALID_VALUE"] * 2


def test_fault_is_injected_into_dlsym_caller():
    command = make_dl_driver_argv(
        "load=libcublas.so.13", *[f"lookup=handle,{VERSION_FUNCTION}"] * 2
    )
    result = run_blastrace("inject", "cublasGetVersion:when=2", "--", *command, env=LINKAGE_ENV)
    assert result.stdout.split() == ["13", "0"]
