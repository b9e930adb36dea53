"""The expected range of each call of the client nvtx_ranges, by scenario and in order of n."""

from support.cli import read_calls

PUSHED_RANGES = ["copied", "wide é€😀", "ex", "wide ex", "copied", "kept", "x" * 255, "(unnamed)"]
EXPECTED_RANGES = {
    "nested": ["step", "layer", "step", None],
    "api_variants": [*PUSHED_RANGES, "started", "started wide", "started ex", None],
    "domains": ["in domain", "in default", "started", None],
    "threads": ["handed over", None, "worker", None],
    "empty_ranges": ["outer", "last"],
}


def read_call_ranges(*options):
    calls = sorted(read_calls("cublasSscal_v2", *options), key=lambda call: call["args"]["n"])
    return [call["range"] for call in calls]
