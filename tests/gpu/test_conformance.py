"""Runs the stand-in's conformance program on NVIDIA's libraries."""

import json
import re

import pytest
from support.cli import run_blastrace
from support.paths import EXAMPLE, REAL_ENV, has_gpu, make_client_argv
from support.process import run_process

pytestmark = pytest.mark.skipif(not has_gpu(), reason="no GPU")


def test_nvidia_libraries_pass_conformance_program():
    output = run_process(*make_client_argv("conformance"), env=REAL_ENV).stdout
    assert re.fullmatch(r"\d{5,} cases, 0 mismatches\n", output)


def read_sweep_verdicts(*arguments):
    output = run_blastrace(
        "sweep", "--format=json", "-j6", *arguments, env=REAL_ENV, status=None
    ).stdout
    return {
        (point["function"], point["callers"], point["fault"]): point["verdict"]
        for point in json.loads(output)["points"]
    }


@pytest.mark.parametrize(
    "command",
    [[EXAMPLE], make_client_argv("conformance", "@(cublasDgemm_v2|cusolverDnDpotrf)")],
    ids=["example", "conformance"],
)
def test_sweep_verdicts_match_between_gpu_and_standin(command):
    on_gpu = read_sweep_verdicts("--", *command)
    on_standin = read_sweep_verdicts("--standin", "--", *command)
    for point, verdict in on_gpu.items():
        print(point, verdict, on_standin.get(point))
    assert len(on_gpu) >= 10
    assert "reported" in on_gpu.values()
    assert on_standin == on_gpu
