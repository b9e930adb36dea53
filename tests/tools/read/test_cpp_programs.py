"""Tests C++ call sites, with the debug information of both GCC and Clang."""

import json
import shutil

import pytest
from support.cli import read_log, record_trace, run_blastrace
from support.paths import BUILD_CONFIG, find_line_number
from support.process import compile_client
from support.sweep import INJECT_CLIENT_DIRECTORY, run_sweep

SOURCE = INJECT_CLIENT_DIRECTORY / "templates.cpp"
MEMBER_LINE = find_line_number(SOURCE, "in a member")
LAMBDA_LINE = find_line_number(SOURCE, "in a lambda")
SWEEP_OPTIONS = ["--standin", "--only=cublasSscal"]


@pytest.fixture(params=["g++", "clang++-22"])
def compiler(request):
    return shutil.which(request.param) or pytest.skip(f"no {request.param}")


def build_client(compiler, text=None):
    options = ["-std=c++23", BUILD_CONFIG["libraries"][3]]
    compile_client(SOURCE.name, text or SOURCE.read_text(), *options, compiler=compiler)


def get_sscal_sizes(calls):
    return [call["args"]["n"] for call in calls if call["function"] == "cublasSscal_v2"]


def count_checked_calls(where):
    return json.loads(run_blastrace("check", "--format=json", where).stdout)["calls"]


def test_site_matches_with_or_without_scopes_and_template_arguments(compiler):
    build_client(compiler)
    record_trace(["./templates"], "--standin", env={})
    sites = [call["site"] for call in read_log("--where=cublasSscal")]
    assert sites[0] == f"algebra::Scaler<float>::scale<1> (templates.cpp:{MEMBER_LINE})"
    assert sites[2].startswith("algebra::shrink::")
    assert sites[2].endswith(f"::operator() (templates.cpp:{LAMBDA_LINE})")
    expected_sizes = {
        "scale": [1, 2],
        "Scaler::scale": [1, 2],
        "Scaler<double>::scale<2>": [2],
        "algebra::shrink": [3, 3],
        "SCALER<*>::sc*": [1, 2],
        "Scaler<fl*": [1],
        sites[0]: [1],
    }
    for site, expected in expected_sizes.items():
        where = f'--where=cublasSscal(site="{site}")'
        assert get_sscal_sizes(read_log(where)) == expected, site
        assert count_checked_calls(where) == len(expected), site
    for site, expected in (expected_sizes | {"scale<1> < main": [1]}).items():
        record_trace(["./templates"], "--standin", f'--inject=cublasSscal:site="{site}"', env={})
        assert get_sscal_sizes(read_log("--failed")) == expected, site


def test_unquoted_scope_operator_is_rejected():
    result = run_blastrace("inject", "cublasSscal:site=algebra::shrink", "--", "true", status=125)
    assert "double quotes" in result.stderr


def test_sweep_omits_standard_library_frames_and_warns(compiler):
    build_client(compiler)
    result = run_sweep(*SWEEP_OPTIONS, "--", "./templates")
    assert not any("std::" in point["callers"] for point in result["points"])
    [warning] = result["warnings"]
    assert "the 2 calls" in warning
    assert f"templates.cpp:{LAMBDA_LINE}" in warning


def test_accept_file_is_stable_after_adding_lambda_and_parameter(compiler):
    build_client(compiler)
    run_sweep(*SWEEP_OPTIONS, "--write-accept=known", "--", "./templates", status=0)
    edited = SOURCE.read_text().replace("    apply([]", "    apply([](int) {});\n    apply([]")
    build_client(compiler, edited.replace("char *)", "char *, int = 0)"))
    run_sweep(*SWEEP_OPTIONS, "--accept=known", "--", "./templates", status=0)
