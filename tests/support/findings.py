"""Reduces the JSON output of `check` to the values that tests compare."""

from support.cli import read_findings


def read_single_finding(*options):
    (finding,) = read_findings(*options)
    return finding


def read_finding_summaries(*options):
    """Returns the (id, severity, count) of each finding, in output order."""
    return [(item["id"], item["severity"], item["count"]) for item in read_findings(*options)]
