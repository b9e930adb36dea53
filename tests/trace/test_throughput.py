"""A shorter run of stress/throughput.py."""

import pytest
from stress.throughput import measure_throughput
from support.paths import BUILD_CONFIG


@pytest.fixture(scope="module")
def result():
    return measure_throughput(200_000 if BUILD_CONFIG["sanitize"] else 1_000_000)


def test_8_threads_at_full_speed_lose_no_event(result):
    assert result.is_lossless(), result


@pytest.mark.skipif(BUILD_CONFIG["sanitize"] != "", reason="a sanitizer adds memory")
def test_private_memory_is_small_and_does_not_grow(result):
    assert result.has_bounded_memory(), result
