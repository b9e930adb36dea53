"""Every function is exported, forwards its arguments unchanged, and records them correctly."""

import json
import math
import re
from collections import defaultdict

import pytest
from support.cli import (
    read_babeltrace_events,
    read_log,
    read_report_rows,
    record_trace,
    run_blastrace,
)
from support.paths import (
    BUILD_CONFIG,
    BUILD_DIRECTORY,
    PRELOAD,
    SOURCE_DIRECTORY,
    SPY_ENV,
    make_client_argv,
)
from support.process import run_process

EXPECTED_CALLS = json.loads((BUILD_DIRECTORY / "tests/doubles/generated/expected.json").read_text())
SUCCESS_OUTPUT = f"{len(EXPECTED_CALLS)} calls checked, 0 wrong\n"


def read_exports(library):
    listing = run_process("nm", "--dynamic", "--defined-only", "--format=posix", library).stdout
    return {line.split()[0] for line in listing.splitlines() if line.split()[1] != "A"}


def test_exports_match_nvidia_symbols_with_hidden_versions():
    nvidia_symbols = {
        symbol.replace("@@", "@")
        for library in BUILD_CONFIG["libraries"][:3]
        for symbol in read_exports(library)
        if symbol.startswith(("cublas", "cusolverDn"))
    }
    preload_symbols = {
        symbol for symbol in read_exports(PRELOAD) if symbol.startswith(("cublas", "cusolver"))
    }
    assert len(nvidia_symbols) > 1400
    assert nvidia_symbols - preload_symbols == set()
    assert [symbol for symbol in preload_symbols if "@@" in symbol or "@" not in symbol] == []

    other_releases = (SOURCE_DIRECTORY / "trace/api/other_releases.txt").read_text()
    extra_names = {s.split("@")[0] for s in preload_symbols} - {
        s.split("@")[0] for s in nvidia_symbols
    }
    assert extra_names <= set(re.findall(r"^cu\w+", other_releases, re.MULTILINE))


def test_preload_depends_only_on_libc():
    needed = re.findall(r"NEEDED.*\[(.*)\]", run_process("readelf", "-d", PRELOAD).stdout)
    assert [name for name in needed if not re.match(r"libc\.|ld-linux|lib\w*san\.", name)] == []


def test_arguments_are_forwarded_without_session():
    environment = SPY_ENV | {"LD_PRELOAD": str(PRELOAD), "LTTNG_HOME": "/nonexistent"}
    assert run_process(*make_client_argv("all_functions"), env=environment).stdout == SUCCESS_OUTPUT


def test_arguments_are_forwarded_when_rules_match():
    rule = "*:when=1000000"
    result = run_blastrace(
        "inject", rule, "--", *make_client_argv("all_functions"), env=SPY_ENV, status=125
    )
    assert result.stdout == SUCCESS_OUTPUT


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    directory = tmp_path_factory.mktemp("all_functions") / "trace"
    assert (
        record_trace(
            make_client_argv("all_functions"), "--all", "-o", directory, env=SPY_ENV
        ).stdout
        == SUCCESS_OUTPUT
    )
    return directory


def pair_with_expected(actual_calls):
    """Returns (expected call, recorded fields) for each call of a function with a prototype."""
    by_function = defaultdict(list)
    for function, fields in actual_calls:
        by_function[function].append(fields)
    pairs = [
        (call, by_function[call["function"]].pop(0))
        for call in EXPECTED_CALLS
        if call["is_declared"]
    ]
    assert len(pairs) > 2 * 1100
    assert not any(by_function.values())
    return pairs


def flatten_value(name, value):
    parts = value if isinstance(value, list) else [value]
    return zip((name, f"{name}_imag"), parts, strict=False)


def get_field_name(parameter):
    return "status_arg" if parameter == "status" else parameter


def parse_number(text):
    text = re.sub(r"\(.*container = (.*) \)", r"\1", text)
    return float(text) if "." in text or "e" in text else int(text, 0)


def test_babeltrace_shows_every_argument_and_result(trace):
    events = [
        (n.split(":"), fields)
        for n, fields in read_babeltrace_events(trace)
        if not n.startswith("blastrace")
    ]
    assert all(function.startswith(provider) for (provider, function), _ in events)
    for call, fields in pair_with_expected((function, fields) for (_, function), fields in events):
        for parameter, argument in call["arguments"].items():
            for name, value in flatten_value(get_field_name(parameter), argument["value"]):
                assert parse_number(fields[name]) == value, (call["function"], name)
            if argument["labels"]:
                assert fields[get_field_name(parameter)].split('"')[1] in argument["labels"]
        if call["result"] is not None:
            for name, value in flatten_value(
                "status" if call["is_status"] else "return_value", call["result"]
            ):
                assert parse_number(fields[name]) == value, (call["function"], name)
        assert "_STATUS_" in fields["status"]
        assert int(fields["host_ns"]) > 0


def matches_value(logged, value, labels=()):
    if isinstance(logged, str):
        return (
            logged in labels or logged == hex(value) or (len(logged) == 1 and ord(logged) == value)
        )
    return (
        math.isclose(logged, value, rel_tol=1e-7) if isinstance(value, float) else logged == value
    )


def test_log_shows_every_argument_and_the_values_behind_pointers(trace):
    values_read = 0
    for call, logged in pair_with_expected(
        (call["function"], call["args"]) for call in read_log(trace)
    ):
        for parameter, argument in call["arguments"].items():
            for name, value in flatten_value(get_field_name(parameter), argument["value"]):
                assert matches_value(logged[name], value, argument["labels"]), (
                    call["function"],
                    name,
                )
            for name, value in flatten_value(f"{parameter}_value", argument.get("points_to", [])):
                if logged.get(name) is not None:
                    assert matches_value(logged[name], value), (call["function"], name)
                    values_read += 1
    assert values_read > 800


def test_functions_with_no_prototype_are_counted(trace):
    private = {call["function"] for call in EXPECTED_CALLS if not call["is_declared"]}
    counted = {
        name: row["counted_only"]
        for name, row in read_report_rows(trace).items()
        if row["counted_only"]
    }
    assert len(private) > 200
    assert counted == dict.fromkeys(private, 2)
