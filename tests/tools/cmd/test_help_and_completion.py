"""Help, manual pages, completion and color."""

import os
import pty
import re

import pytest
from support.cli import record_trace, run_blastrace
from support.paths import BLASTRACE, BUILD_DIRECTORY, make_client_argv
from support.process import run_process, start_process, wait_for_process

COMMANDS = ["record", "report", "log", "check", "diff", "export", "replay", "inject", "sweep"]
COMMANDS += ["list", "doctor", "start", "stop", "snapshot"]


@pytest.mark.parametrize("command", COMMANDS)
def test_command_has_help_with_examples_and_manual_page(command):
    assert re.search(
        rf"(?s)Examples?:\n.*blastrace {command}", run_blastrace(command, "--help").stdout
    )
    page = (BUILD_DIRECTORY / f"share/man/man1/blastrace-{command}.1").read_text()
    topics = re.findall(r"(blastrace\\?-[a-z\\-]+)\(7\)", page)
    assert topics
    for topic in topics:
        assert (
            BUILD_DIRECTORY / f"share/man/man7/{topic.replace(chr(92), '')}.7"
        ).stat().st_size > 1000


@pytest.mark.parametrize(
    ("command_line", "expected"),
    [
        ("sw", ["sweep"]),
        ("rep", ["replay", "report"]),
        ("--gpu", ["--gpu-time"]),
        ("sweep --wr", ["--write-accept"]),
        ("report --by s", ["shape", "site"]),
        ("report --format=j", ["json"]),
        ("inject cublasSgemmS", ["cublasSgemmStridedBatched", "cublasSgemmStridedBatched_64"]),
        ("record --only cublasInit,cusolverDnSlas", ["cublasInit,cusolverDnSlaswp"]),
        ("log --where=@mat", ["@matmul"]),
        ("record --capture-range ", ["cuda"]),
        ("sweep --fail-on hung,cr", ["hung,crashed"]),
        ("report my-tra", []),
        ("inject cublasInit -- ./solver --", []),
    ],
)
def test_bash_completes_commands_options_and_functions(command_line, expected):
    script = """. "$1"; COMP_LINE="blastrace $3" COMP_POINT=1000 COMP_WORDBREAKS=' =@'
        _blastrace "$2"; echo "${COMPREPLY[*]}" """
    completion = BUILD_DIRECTORY / "share/bash-completion/completions/blastrace"
    output = run_process("bash", "-c", script, "bash", completion, BLASTRACE, command_line).stdout
    assert sorted(set(output.split())) == expected


def run_on_terminal(*arguments, **env):
    master_fd, slave_fd = pty.openpty()
    env = {"TERM": "xterm", "NO_COLOR": ""} | env
    wait_for_process(start_process(BLASTRACE, *arguments, stdout=slave_fd, env=env), status=None)
    os.close(slave_fd)
    with open(master_fd, "rb", buffering=0) as terminal:
        return terminal.read(4096).decode()


@pytest.mark.parametrize("command", ["log", "check"])
def test_color_is_used_only_on_capable_terminal(command):
    record_trace(make_client_argv("calls", "gemms", 1), "--inject=cublasSgemm", status=None)
    piped = run_blastrace(command).stdout
    colored = run_on_terminal(command)
    assert "\033[3" in colored
    assert re.sub("\033\\[\\d+m", "", colored).split() == piped.split()
    assert "\033" not in piped + run_on_terminal(command, NO_COLOR="1") + run_on_terminal(
        command, TERM="dumb"
    )


def test_help_accepts_command_name():
    assert run_blastrace("help", "report").stdout == run_blastrace("report", "--help").stdout
