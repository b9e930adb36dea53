"""Records clients that run on the fake driver and the fake CUPTI."""

from support.cli import read_babeltrace_events, record_trace
from support.paths import BUILD_DIRECTORY, MOCK_ENV, make_client_argv


def make_environment(*library_directories, **variables):
    paths = [str(BUILD_DIRECTORY / "tests" / name) for name in (*library_directories, "fake_gpu")]
    return {"LD_LIBRARY_PATH": ":".join([*paths, MOCK_ENV["LD_LIBRARY_PATH"]])} | variables


def record_scenario(*scenario, options=(), program="fake_work", env=None):
    return record_trace(
        make_client_argv(program, *scenario), *options, env=env or make_environment()
    )


def read_events(event_name):
    return [
        fields for name, fields in read_babeltrace_events() if name == f"blastrace:{event_name}"
    ]
