"""Locates the build under test. BLASTRACE_BUILD overrides the checkout's build/."""

import json
import os
from pathlib import Path
from typing import Any

BENCH_DIRECTORY = Path(__file__).resolve().parent
BUILD_DIRECTORY = Path(os.environ.get("BLASTRACE_BUILD", BENCH_DIRECTORY.parents[1] / "build"))
BLASTRACE = BUILD_DIRECTORY / "bin/blastrace"
PROGRAM_DIRECTORY = BUILD_DIRECTORY / "tools/bench"

Command = list[str | Path]


def read_build_config() -> Any:
    """Needs a build with -DBLASTRACE_TESTS=ON."""
    return json.loads((BUILD_DIRECTORY / "tests/build.json").read_text())


def make_record_prefix(*options: str, build_directory: Path = BUILD_DIRECTORY) -> Command:
    return [build_directory / "bin/blastrace", "record", *options, "--"]
