"""Computes overheads and prints them as Markdown. Each figure is a median, with its range."""

import statistics
from collections.abc import Callable, Iterable, Sequence

UNTRACED = "untraced"
TIME_UNITS = (("s", 1e9), ("ms", 1e6), ("µs", 1e3))

# For each tool, the median time in ns of each of its processes.
Timings = dict[str, list[float]]


def format_duration(ns: float) -> str:
    unit, unit_ns = next((entry for entry in TIME_UNITS if abs(ns) >= entry[1]), ("ns", 1))
    return f"{ns / unit_ns:.3g} {unit}"


def format_ratio(value: float) -> str:
    return f"{value:.2f}"


def format_percent(value: float) -> str:
    return f"{value:.2%}"


def format_range(
    values: Sequence[float], format_value: Callable[[float], str] = format_duration
) -> str:
    median = format_value(statistics.median(values))
    if len(values) == 1:
        return median
    return f"{median} ({format_value(min(values))} to {format_value(max(values))})"


def compute_overheads(timings: Timings, tool: str, baseline: str = UNTRACED) -> list[float]:
    """Returns each of tool's times minus the median of baseline's."""
    return [ns - statistics.median(timings[baseline]) for ns in timings[tool]]


def compute_relative_overheads(timings: Timings, tool: str) -> list[float]:
    return [ns / statistics.median(timings[UNTRACED]) for ns in compute_overheads(timings, tool)]


def compute_overhead_ratios(timings: Timings, tool: str, peer: str) -> list[float]:
    """Returns each of tool's overheads divided by the median of peer's."""
    peer_ns = statistics.median(compute_overheads(timings, peer))
    return [ns / peer_ns for ns in compute_overheads(timings, tool)]


def format_nsys_ratio(timings: Timings) -> str:
    if min(compute_overheads(timings, "nsys")) <= 0:
        return "below the noise"
    return format_range(compute_overhead_ratios(timings, "blastrace", "nsys"), format_ratio)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|", flush=True)


def print_overheads(title: str, results: dict[str, Timings]) -> None:
    tools = list(dict.fromkeys(tool for timings in results.values() for tool in timings))[1:]
    rows = [
        [workload, format_range(timings[UNTRACED])]
        + [format_range(compute_overheads(timings, t)) if t in timings else "" for t in tools]
        + [format_nsys_ratio(timings)]
        for workload, timings in results.items()
    ]
    header = ["workload", UNTRACED, *(f"+ {tool}" for tool in tools), "blastrace ÷ nsys"]
    print_table(title, header, rows)
