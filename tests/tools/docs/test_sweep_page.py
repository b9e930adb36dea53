"""Runs the CTest and GitHub Actions examples of docs/sweep.md on a project with one finding."""

import os
import re
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.paths import BLASTRACE, BUILD_CONFIG, SOURCE_DIRECTORY
from support.process import run_process

PAGE = (SOURCE_DIRECTORY / "docs/sweep.md").read_text()
(CTEST_EXAMPLE,) = re.findall(r"```cmake\n(.*?)```", PAGE, re.DOTALL)
(SWEEP_STEP,) = re.findall(r"name: Sweep\n +run: \|\n(.*?)\n +- uses", PAGE, re.DOTALL)
ACCEPT_FILE_TEXT = "".join(
    f"ignored cublasCreate_v2 {fault} 1 main (solver.c)\n" for fault in ("once", "persistent")
)


@pytest.fixture(autouse=True)
def create_project():
    Path("solver.c").write_text(
        "#include <cublas_v2.h>\nint main(void) { cublasHandle_t h; cublasCreate(&h); }\n"
    )
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 4.4)
        project(solver C)
        enable_testing()
        add_executable(solver solver.c)
        target_include_directories(solver PRIVATE {BUILD_CONFIG["includes"]})
        target_link_libraries(solver {BUILD_CONFIG["libraries"][0]})
        add_test(NAME solver COMMAND solver)
        {CTEST_EXAMPLE}""")
    Path("accepted.txt").touch()


def run_shell(script, status):
    env = {"PATH": f"{BLASTRACE.parent}:{os.environ['PATH']}"}
    return run_process("bash", "-ec", script, env=env, status=status)


def read_junit_failure_count(path):
    return int(ElementTree.parse(path).getroot().get("failures"))


def test_ctest_example_fails_until_finding_is_accepted():
    run_shell("cmake -S . -B build -DCMAKE_BUILD_TYPE=Debug && cmake --build build", 0)
    run_shell("ctest --test-dir build -L sweep", 8)
    assert read_junit_failure_count("build/solver_sweep.xml") == 2
    Path("accepted.txt").write_text(ACCEPT_FILE_TEXT)
    run_shell("ctest --test-dir build -L sweep", 0)
    assert read_junit_failure_count("build/solver_sweep.xml") == 0


def test_github_actions_step_fails_until_finding_is_accepted():
    assert "at main (solver.c:2)" in run_shell(textwrap.dedent(SWEEP_STEP), 1).stdout
    assert read_junit_failure_count("sweep.xml") == 2
    Path("accepted.txt").write_text(ACCEPT_FILE_TEXT)
    run_shell(textwrap.dedent(SWEEP_STEP), 0)
