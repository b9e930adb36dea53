"""Tests that each form of site= selects the same calls in a rule and in --where."""

import json
import re

import pytest
from support.cli import read_findings, read_log, record_trace, run_blastrace
from support.paths import BUILD_CONFIG, INCLUDE_OPTIONS
from support.process import run_process

# Each call has its own `n`, and fails with INVALID_VALUE because lda is 0. Call 1 is inlined.
SOURCES = {
    "include/helpers.h": """#include <cublas_v2.h>
#define GEMV(n) cublasSgemv(handle, CUBLAS_OP_N, 1, n, &one, 0, 0, 0, 1, &one, 0, 1)
static const float one = 1;
[[gnu::always_inline]] static inline void helper(cublasHandle_t handle) { GEMV(1); }
""",
    "src/solve.c": """#include <helpers.h>
void solve(cublasHandle_t handle) { helper(handle); }
void refine(cublasHandle_t handle) { GEMV(2); }
""",
    "plugin/solve.c": """#include <helpers.h>
void plugin_solve(cublasHandle_t handle) { GEMV(3); }
""",
    "src/main.c": """#include <helpers.h>

void solve(cublasHandle_t), refine(cublasHandle_t), plugin_solve(cublasHandle_t);
int main(void) {
    cublasHandle_t handle;
    cublasCreate(&handle);
    solve(handle);
    refine(handle);
    plugin_solve(handle);
    GEMV(4);
    return cublasDestroy(handle);
}
""",
}
CALL_SIZES = [1, 2, 3, 4]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Builds and records the program. Its debug information has relative paths, from build/."""
    root = tmp_path_factory.mktemp("project").resolve()
    for name, text in SOURCES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    build = root / "build"
    build.mkdir()
    compiler = ["cc", "-g", "-I../include", *INCLUDE_OPTIONS]
    link = [BUILD_CONFIG["libraries"][0], "-Wl,--allow-shlib-undefined"]
    library = build / "libplugin.so.1"
    for arguments in (
        ["-shared", "-fPIC", "../plugin/solve.c", "-o", library],
        ["../src/main.c", "../src/solve.c", library, "-o", "app"],
    ):
        run_process(*compiler, *arguments, *link, cwd=build, env={})
    record_trace([build / "app"], "--standin", "-o", root / "trace", env={})
    return root


def find_return_offset(module, function):
    disassembly = run_process("objdump", "--disassemble", "--no-show-raw-insn", module).stdout
    pattern = rf"<{function}>:\n(?:.+\n)*?.*call.*cublasSgemv.*\n\s*(\w+):"
    return f"0x{re.search(pattern, disassembly)[1]}"


def get_injected_sizes(project, site):
    """Runs one rule per call, so that the message of each shows whether the site matched."""
    rules = [f'cublasSgemv(n={size}):site="{site}"' for size in CALL_SIZES]
    command = ["inject", *rules, "--standin", "--", project / "build/app"]
    stderr = run_blastrace(*command, env={}, status=None).stderr
    outcomes = dict(re.findall(r"rule 'cublasSgemv\(n=(\d)\).*' (fired|never fired)", stderr))
    assert sorted(map(int, outcomes)) == CALL_SIZES, stderr
    return [size for size in CALL_SIZES if outcomes[str(size)] == "fired"]


@pytest.mark.parametrize(
    ("site", "expected_sizes"),
    [
        # Files and lines
        ("solve.c", [1, 2, 3]),
        ("solve.c:2", [1, 3]),
        ("src/solve.c:2", [1]),
        (" plugin/solve.c ", [3]),
        ("{root}/src/solve.c:3", [2]),
        ("{root}/build/../src/main.c", [4]),
        ("./src/solve.c:3", [2]),
        ("../src/solve.c", [1, 2]),
        # Globs and letter case
        ("s*.c:3", [2]),
        ("src/*.c", [1, 2, 4]),
        ("SRC/Solve.C:3", [2]),
        # Functions, printed names and inlined frames
        ("REFINE", [2]),
        ("*solve", [1, 3]),
        ("refine (solve.c:3)", [2]),
        ("helper", [1]),
        ("include/helpers.h:4", [1]),
        ("solve", [1]),
        # Modules
        ("app", [1, 2, 4]),
        ("libplugin.so", [3]),
        ("build/LIBPL*.SO.1", [3]),
        ("app+{refine_offset}", [2]),
        ("{root}/build/APP+{refine_offset}", [2]),
        ("libplugin.so+{plugin_offset}", [3]),
        # Parts of a component or of a line number
        ("olve.c", []),
        ("rc/solve.c", []),
        ("/src/solve.c", []),
        ("main.c:1", []),
        ("plugin.so", []),
        ("app+0x1", []),
        # An inlined caller
        ("helper < src/solve.c:2", [1]),
    ],
)
def test_rule_and_where_select_the_same_calls(project, site, expected_sizes):
    if "{" in site:
        site = site.format(
            root=project,
            refine_offset=find_return_offset(project / "build/app", "refine"),
            plugin_offset=find_return_offset(project / "build/libplugin.so.1", "plugin_solve"),
        )
    assert get_injected_sizes(project, site) == expected_sizes

    options = [project / "trace", f'--where=cublasSgemv(site="{site}")']
    assert [call["args"]["n"] for call in read_log(*options)] == expected_sizes
    result = run_blastrace("check", "--format=json", *options, status=1 if expected_sizes else 0)
    assert json.loads(result.stdout)["calls"] == len(expected_sizes)


def test_where_accepts_an_unquoted_path(project):
    [finding] = read_findings(project / "trace", "--where=*(site=src/solve.c:3)")
    assert finding["site"] == "refine (solve.c:3)"


@pytest.mark.parametrize("command", ["log", "report", "check"])
def test_where_rejects_a_caller_that_the_trace_does_not_have(project, command):
    site = "refine<main.c:8"
    assert get_injected_sizes(project, site) == [2]
    result = run_blastrace(command, project / "trace", f'--where=*(site="{site}")', status=2)
    assert f'--where cannot evaluate site="{site}"' in result.stderr
