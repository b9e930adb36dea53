"""Runs sweeps, and compares their verdicts with the "sweep:" comments of a client's source."""

import json
import re

from support.cli import run_blastrace
from support.paths import SOURCE_DIRECTORY

FAULT_KINDS = ["once", "persistent", "info"]
INJECT_CLIENT_DIRECTORY = SOURCE_DIRECTORY / "tests/clients/inject"


def run_sweep(*arguments, status=1, env=None, **options):
    result = run_blastrace(
        "sweep", "--format=json", *arguments, status=status, env=env or {}, **options
    )
    return json.loads(result.stdout)


def read_expected_verdicts(source_name):
    """Maps (line numbers of a statement, fault) to the verdict in its "sweep:" comment."""
    expected = {}
    first_line = 1
    source = (INJECT_CLIENT_DIRECTORY / source_name).read_text()
    for number, line in enumerate(source.splitlines(), 1):
        if marker := re.search(r"/\* sweep: ([a-z ]+) \*/", line):
            lines = tuple(range(first_line, number + 1))
            for fault, verdict in zip(FAULT_KINDS, marker[1].split(), strict=False):
                expected[lines, fault] = verdict
        if marker or re.search(r"[;{}]( */\*.*)?$", line):
            first_line = number + 1
    return expected


def assert_expected_verdicts(points, source_name):
    expected = read_expected_verdicts(source_name)
    actual = {}
    for point in points:
        callers = [
            int(n) for n in re.findall(rf"\({re.escape(source_name)}:(\d+)\)", point["callers"])
        ]
        lines = next((span for n in callers for span, _ in expected if n in span), tuple(callers))
        assert (lines, point["fault"]) not in actual, point
        actual[lines, point["fault"]] = point["verdict"]
    other_points = [p for p in points if p["verdict"] != "reported"]
    assert actual == expected, "\n".join(
        f"{p['verdict']} {p['callers']}: {p['evidence']}" for p in other_points
    )
