"""The layering check, on small source trees with one defect each."""

import sys
from pathlib import Path

import pytest
from support.paths import SOURCE_DIRECTORY
from support.process import run_process

VALID_TREE = {
    "trace/low/CMakeLists.txt": "add_module()\n",
    "trace/low/first.h": "#include <stdio.h>\n",
    "trace/low/second.h": '#include "trace/low/first.h"\n',
    "trace/low/first.c": '#include "trace/low/first.h"\n',
    "trace/high/CMakeLists.txt": "add_module(\n  USES trace/low\n  LINKS m)\n",
    "trace/high/user.h": '#include "trace/low/second.h"\n',
    "tools/narrow/CMakeLists.txt": "add_module(USES trace/low/first.h)\n",
    "tools/narrow/main.c": '#include "trace/low/first.h"\n',
}


def check_layers(changed_files, status):
    for name, text in (VALID_TREE | changed_files).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    script = SOURCE_DIRECTORY / ".ci/check_layers.py"
    return run_process(sys.executable, script, ".", env={}, status=status).stderr.splitlines()


def test_valid_tree_passes():
    assert check_layers({}, status=0) == []


@pytest.mark.parametrize(
    "directive",
    ['#include "trace/high/user.h"', "#  include <trace/high/user.h>", '#embed "../high/user.h"'],
)
def test_include_of_undeclared_directory_fails(directive):
    errors = check_layers({"trace/low/third.c": f"\n{directive}\n"}, status=1)
    assert errors == ["trace/low/third.c:2: trace/low may not include trace/high/user.h"]


def test_declaring_one_header_does_not_allow_its_directory():
    errors = check_layers({"tools/narrow/main.c": '#include "trace/low/second.h"\n'}, status=1)
    assert errors == ["tools/narrow/main.c:1: tools/narrow may not include trace/low/second.h"]


def test_cycle_of_directories_fails():
    [error] = check_layers({"trace/low/CMakeLists.txt": "add_module(USES trace/high)"}, status=1)
    assert error.startswith("cycle of directories: ")


def test_cycle_of_files_within_a_directory_fails():
    [error] = check_layers({"trace/low/first.c": '#include "trace/low/second.h"\n'}, status=1)
    assert error.startswith("cycle of files: ")


def test_source_directory_without_a_library_fails():
    errors = check_layers({"tools/new/main.c": ""}, status=1)
    assert errors == ["tools/new has sources and no CMakeLists.txt"]
