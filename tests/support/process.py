"""Starts processes and waits for them."""

import os
import subprocess
import time
from pathlib import Path

from support.paths import BUILD_CONFIG, INCLUDE_OPTIONS, MOCK_ENV, PRELOAD

started_processes = []


def add_sanitizer_runtime(env):
    """Adds the sanitizer's runtime to LD_PRELOAD after libblastrace.so, as the command does."""
    if not BUILD_CONFIG["sanitizer_runtime"] or "LD_PRELOAD" not in env:
        return env
    preloads = f"{PRELOAD}:{BUILD_CONFIG['sanitizer_runtime']}"
    return env | {"LD_PRELOAD": env["LD_PRELOAD"].replace(str(PRELOAD), preloads)}


def start_process(*command, env=MOCK_ENV, **options):
    env = add_sanitizer_runtime(env)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen(
        [str(argument) for argument in command],
        env=os.environ | env,
        text=True,
        **(pipes | options),
    )
    started_processes.append(process)
    return process


def wait_for_process(process, status=0, text=None, timeout_seconds=300):
    """Writes text to its stdin and waits for it. Asserts its exit status unless status is None."""
    try:
        stdout, stderr = process.communicate(text, timeout_seconds)
    finally:
        process.kill()
    assert status in (None, process.returncode), f"{process.args}\n{stdout}\n{stderr}"
    assert ": runtime error: " not in (stderr or ""), stderr  # beside ASan, UBSan has no log file
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run_process(*command, status=0, text=None, **options):
    return wait_for_process(start_process(*command, **options), status, text)


def compile_client(file_name, source, *options, compiler="cc"):
    """Writes source to file_name, and compiles it with -g to an executable named by its stem."""
    Path(file_name).write_text(source)
    link = [BUILD_CONFIG["libraries"][0], "-Wl,--allow-shlib-undefined"]
    run_process(
        compiler,
        "-g",
        file_name,
        *INCLUDE_OPTIONS,
        *link,
        *options,
        "-o",
        Path(file_name).stem,
        env={},
    )


def wait_until(condition, timeout_seconds=20):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"the condition was false for {timeout_seconds} s"
        time.sleep(0.02)
