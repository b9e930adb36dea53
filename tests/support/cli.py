"""Runs blastrace and babeltrace2, and parses their output."""

import json
import re

from support.paths import BLASTRACE, DEFAULT_TRACE
from support.process import run_process


def run_blastrace(*arguments, **options):
    return run_process(BLASTRACE, *arguments, **options)


def record_trace(command, *options, **keywords):
    return run_blastrace("record", *options, "--", *command, **keywords)


def read_log(*options):
    return [
        json.loads(line)
        for line in run_blastrace("log", "--format=json", *options).stdout.splitlines()
    ]


def read_calls(function, *options):
    return [call for call in read_log(*options) if call["function"] == function]


def read_report(*options):
    return json.loads(run_blastrace("report", "--format=json", *options).stdout)


def read_report_rows(*options):
    return {row["function"]: row for row in read_report(*options)["rows"]}


def read_findings(*options):
    """Also asserts that the exit status is 1 exactly when a finding is an error."""
    result = run_blastrace("check", "--format=json", *options, status=None)
    assert result.stdout, result.stderr
    findings = json.loads(result.stdout)["findings"]
    assert result.returncode == any(finding["severity"] == "error" for finding in findings)
    return findings


def assert_trace_complete(*options):
    summary = read_report(*options)
    assert (summary["lost_events"], summary["warnings"]) == (0, [])


def parse_statuses(output):
    """Returns the (function, status) pairs that a client printed."""
    return [(name, int(n)) for name, n in re.findall(r"^(cu\w+) (\d+)$", output, re.MULTILINE)]


BABELTRACE_FIELD = re.compile(r'(\w+) = (\( [^)]* \)|"(?:[^"\\]|\\.)*"|\[.*\]|[^, ]+)')


def read_babeltrace_events(trace_directory=DEFAULT_TRACE):
    """Returns the name and the field texts of each event, as stock babeltrace2 prints them."""
    events = []
    for line in run_process("babeltrace2", trace_directory).stdout.splitlines():
        name, payload = re.search(r" (\w+:\w+): \{ cpu_id = \d+ \}, \{ (.*) \}$", line).groups()
        events.append((name, dict(BABELTRACE_FIELD.findall(payload))))
    return events
