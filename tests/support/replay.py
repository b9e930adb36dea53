"""Helpers for the tests of `blastrace replay`, with and without a GPU."""

import json
from pathlib import Path

from support.cli import read_log, run_blastrace
from support.paths import BUILD_CONFIG
from support.process import run_process


def run_replay(*options, **process_options):
    output = run_blastrace("replay", "--format=json", *options, **process_options).stdout
    return json.loads(output)["rows"]


def get_call_key(call):
    """Returns the call's function, status and inputs. An address is reduced to null or non-null."""
    arguments = {
        name: value != "0x0" if str(value).startswith("0x") else value
        for name, value in call["args"].items()
        if not name.startswith(("result_value", "return_value", "bufferOnHost"))
    }
    return json.dumps([call["function"], call["status"], arguments], sort_keys=True)


def read_distinct_calls(directory, selector="@compute"):
    return {get_call_key(call) for call in read_log(directory, "--where", selector)}


def compile_program(source, *options):
    """Builds an emitted program with -Werror and the libraries that its first comment lists."""
    build_command = next(
        line for line in Path(source).read_text().splitlines() if "cc FILE.c" in line
    )
    names = [word[2:] for word in build_command.split() if word.startswith("-l")]
    paths = {Path(path).name.split(".")[0][3:]: path for path in BUILD_CONFIG["libraries"]}
    includes = [f"-isystem{directory}" for directory in BUILD_CONFIG["includes"].split(";")]
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-Wl,--allow-shlib-undefined"]
    libraries = [paths.get(name, f"-l{name}") for name in names]
    run_process("cc", *flags, *includes, source, *libraries, *options, "-o", "program", env={})
    return ["./program"]
