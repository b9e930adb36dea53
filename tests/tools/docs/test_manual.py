"""Checks the manual's links, options and examples against the product."""

import functools
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support.cli import record_trace, run_blastrace
from support.paths import (
    BLASTRACE,
    BUILD_CONFIG,
    BUILD_DIRECTORY,
    CLIENT_DIRECTORY,
    DEFAULT_TRACE,
    EXAMPLE,
    INCLUDE_OPTIONS,
    SOURCE_DIRECTORY,
    make_library_env,
)
from support.process import run_process

PAGES = {
    path.name: path
    for path in [SOURCE_DIRECTORY / "README.md", *(SOURCE_DIRECTORY / "docs").glob("*.md")]
}
for_each_page = pytest.mark.parametrize("page", sorted(PAGES))


def read_code_blocks(page):
    return "".join(re.findall(r"^```\w*\n(.*?)^```", PAGES[page].read_text(), re.S | re.M))


def read_anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@for_each_page
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / (file or page)
        assert target.exists()
        assert not anchor or anchor in read_anchors(target)


def test_readme_lists_every_page():
    listed = re.findall(r"\(docs/([\w-]+\.md)\)", PAGES["README.md"].read_text())
    assert set(listed) == set(PAGES) - {"README.md"}


@functools.cache
def read_help(command):
    return run_blastrace(command, "--help").stdout


@for_each_page
def test_commands_and_options_exist(page):
    for command, rest in re.findall(
        r"^(?:\$ |\w+ )?blastrace ([a-z]+)\b(.*)", read_code_blocks(page), re.M
    ):
        for option in re.findall(r"[ \[](--[a-z-]+)", re.split(r" -- | #|; | \| ", rest)[0]):
            assert re.search(rf" {option}\b", read_help(command)), (command, option)


EXAMPLE_NAMES = ("least_squares", "solver", "benchmark")
# check.md runs this client without its scenario argument.
API_MISUSE_SCRIPT = f"#!/bin/sh\nexec '{CLIENT_DIRECTORY}/api_misuse' errors_and_waste\n"
# These examples need a GPU, or a program that is not in the tree.
NOT_RUN = ("$ blastrace replay\n", "doctor", "./server")
# These lines of `diff` depend on timing noise.
NOISE_DEPENDENT_PREFIXES = ("At NEW's speed", "From first call to last")


def run_script(script):
    """Runs script in a directory with the programs and traces that the manual names."""
    if not Path(DEFAULT_TRACE).exists():
        for name in EXAMPLE_NAMES:
            Path(name).symlink_to(EXAMPLE)
        Path("api_misuse").write_text(API_MISUSE_SCRIPT)
        Path("api_misuse").chmod(0o755)
        run_process("tar", "-xf", SOURCE_DIRECTORY / "tests/traces/h100-examples-format-1.tar.xz")
        for _ in range(2):
            record_trace(["./least_squares"], "--standin")
    toolkit = shlex.join([*INCLUDE_OPTIONS, "-L.", "-Wl,--allow-shlib-undefined"])
    for library in map(Path, BUILD_CONFIG["libraries"]):
        run_process("ln", "-sf", library, library.name.split(".")[0] + ".so")
    script = re.sub(r"-I/usr/local/cuda\S* -L\S*", toolkit, script)
    env = make_library_env(BUILD_DIRECTORY / "lib/blastrace/standin")
    env["PATH"] = f"{BLASTRACE.parent}:{os.environ['PATH']}"
    return run_process("bash", "-c", script, env=env, status=None, stderr=subprocess.STDOUT)


def remove_numbers(text):
    number_pattern = r"\+?0x\w+|[+-]?[\d.]+( [num]?s\b)?|(?<= on )\S+(?= \(CPU)"
    lines = (
        line
        for line in text.splitlines()
        if not line.startswith(("$ ", "...", *NOISE_DEPENDENT_PREFIXES))
    )
    return [" ".join(re.sub(number_pattern, "", line).split()) for line in lines]


EXAMPLES_WITH_OUTPUT = [
    pytest.param(block, id=f"{page}: {block.splitlines()[0]}")
    for page in sorted(PAGES.keys() - {"README.md"})
    for block in re.findall(r"```\n(\$ (?:.*\n)*?)```", PAGES[page].read_text())
    if not any(marker in block for marker in NOT_RUN)
]


@pytest.mark.parametrize("block", EXAMPLES_WITH_OUTPUT)
def test_example_prints_documented_output(block):
    actual = " ".join(
        remove_numbers(run_script("\n".join(re.findall(r"^\$ (.*)", block, re.M))).stdout)
    )
    expected = remove_numbers(block)
    assert any(expected)
    assert [line for line in expected if line not in actual] == []


COMMAND_LINES = {
    line
    for page in PAGES
    for line in re.findall(r"^blastrace [^][\n]*$", read_code_blocks(page), re.M)
    if not re.search(r"\.\.\.|python3|ctest| job\b| old new|baseline", line)
}


@pytest.mark.parametrize("line", sorted(COMMAND_LINES))
def test_command_line_runs(line):
    result = run_script(line.replace("Sgemm", "Dgemm"))  # which is what the example calls
    expects_failure = line.startswith("blastrace inject")
    assert result.returncode == expects_failure, result.stdout
