"""Locates the source tree, the build, the test clients and the libraries that they load."""

import json
import os
from pathlib import Path

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2]
BUILD_DIRECTORY = Path(os.environ.get("BLASTRACE_BUILD", SOURCE_DIRECTORY / "build"))
BUILD_CONFIG = json.loads((BUILD_DIRECTORY / "tests/build.json").read_text())
INCLUDE_OPTIONS = [f"-I{directory}" for directory in BUILD_CONFIG["includes"].split(";")]
BLASTRACE = BUILD_DIRECTORY / "bin/blastrace"
PRELOAD = BUILD_DIRECTORY / "lib/libblastrace.so"
CLIENT_DIRECTORY = BUILD_DIRECTORY / "tests/bin"
EXAMPLE = BUILD_DIRECTORY / "tools/examples/least_squares"
DEFAULT_TRACE = "blastrace.data"


def make_library_env(*directories):
    """Returns an environment in which a client finds its libraries in these directories first."""
    paths = [
        *map(str, directories),
        str(BUILD_DIRECTORY / "tests/doubles"),
        os.environ.get("LD_LIBRARY_PATH"),
    ]
    return {"LD_LIBRARY_PATH": ":".join(filter(None, paths))}


MOCK_DIRECTORY = BUILD_DIRECTORY / f"tests/mock{BUILD_CONFIG['cuda_major']}"
MOCK_ENV = make_library_env(MOCK_DIRECTORY, BUILD_DIRECTORY / "lib/blastrace/standin")
SPY_ENV = make_library_env(BUILD_DIRECTORY / "tests/spy_only")
REAL_ENV = make_library_env(*{Path(library).parent for library in BUILD_CONFIG["libraries"]})


def make_client_argv(name, *arguments):
    return [CLIENT_DIRECTORY / name, *arguments]


def find_line_number(file, text):
    """Returns the number of the first line of file that contains text."""
    lines = (SOURCE_DIRECTORY / file).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def has_gpu():
    return Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists()
