"""The tests in this directory pin the released interface: names, formats and exit statuses.

They do not depend on the wording of messages or help text. A difference from a file in golden/
breaks users' traces or scripts, unless it only adds a name.
"""

from pathlib import Path

import pytest

GOLDEN_DIRECTORY = Path(__file__).parent / "golden"


@pytest.fixture
def assert_matches_golden(tmp_path):
    """Returns a function that compares lines with a golden file, and saves them in tmp_path."""

    def compare_lines(file_name, lines):
        actual_path = tmp_path / f"{file_name}.actual"
        actual_path.write_text("".join(f"{line}\n" for line in lines))
        expected_lines = (GOLDEN_DIRECTORY / file_name).read_text().splitlines()
        assert actual_path.read_text().splitlines() == expected_lines, f"see {actual_path}"

    return compare_lines
