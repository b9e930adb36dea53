"""The Python framework jobs in tests/gpu/jobs."""

import importlib.util
import sys

import pytest

from support.paths import SOURCE_DIRECTORY


def require_module(module):
    """Returns a mark that skips the test unless the module is installed."""
    return pytest.mark.skipif(not importlib.util.find_spec(module), reason=f"no {module}")


def make_module_param(module, *values):
    """Returns the test parameters (module, *values), skipped unless the module is installed."""
    return pytest.param(module, *values, marks=require_module(module))


def make_job_argv(file_name, *arguments):
    return [sys.executable, SOURCE_DIRECTORY / "tests/gpu/jobs" / file_name, *arguments]
