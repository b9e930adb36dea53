"""Starts worker processes under each tool and interleaves them, so that drift affects all alike."""

import os
import random
import select
import signal
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from paths import Command
from tables import Timings


class Worker:
    """One process under one tool, in a temporary directory. worker.h has the protocol."""

    def __init__(self, command: Command) -> None:
        self.temp_directory = tempfile.TemporaryDirectory(prefix="blastrace-bench-")
        directory = Path(self.temp_directory.name)
        os.mkfifo(directory / "in")
        os.mkfifo(directory / "out")
        self.log_path = directory / "log"
        self.thread_id = 0
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "in", "out"],
                cwd=directory,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.request_fd = os.open(directory / "in", os.O_RDWR)
        self.reply_fd = os.open(directory / "out", os.O_RDWR | os.O_NONBLOCK)

    def time_workload(self, workload: str) -> float:
        os.write(self.request_fd, f"{workload}\n".encode())
        while not select.select([self.reply_fd], [], [], 1)[0]:
            if self.process.poll() is not None:
                log_tail = self.log_path.read_text()[-2000:]
                raise RuntimeError(f"{self.process.args!r} exited:\n{log_tail}")
        ns, thread_id = os.read(self.reply_fd, 100).split()
        self.thread_id = int(thread_id)
        return float(ns)

    def set_affinity(self, cpus: set[int]) -> None:
        """Pins only the measured thread. A tool's own threads can still run on any CPU."""
        os.sched_setaffinity(self.thread_id, cpus)

    def stop(self) -> None:
        os.close(self.request_fd)
        try:
            self.process.wait(3)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        os.close(self.reply_fd)
        self.temp_directory.cleanup()


def run_rounds(
    workers: list[Worker], workload: str, round_count: int, pool: ThreadPoolExecutor
) -> dict[Worker, float]:
    """Returns each worker's median time. Each round runs the workers in a new random order."""
    all_cpus = os.sched_getaffinity(0)
    list(pool.map(lambda worker: worker.time_workload(workload), workers))  # warm-up
    for worker in workers:
        worker.set_affinity(all_cpus if workload.startswith("threads") else {max(all_cpus)})
    samples: dict[Worker, list[float]] = {worker: [] for worker in workers}
    generator = random.Random(0)
    for _ in range(round_count):
        for worker in generator.sample(workers, len(workers)):
            samples[worker].append(worker.time_workload(workload))
    for worker in workers:
        worker.set_affinity(all_cpus)
    return {worker: statistics.median(times) for worker, times in samples.items()}


def make_commands(
    prefixes: dict[str, Command], worker: Command, process_count: int
) -> dict[str, list[Command]]:
    return {tool: [[*prefix, *worker]] * process_count for tool, prefix in prefixes.items()}


def measure_workloads(
    commands: dict[str, list[Command]], workloads: list[str], round_count: int
) -> dict[str, Timings]:
    """commands has, for each tool, one command for each process."""
    by_tool = {tool: list(map(Worker, tool_commands)) for tool, tool_commands in commands.items()}
    workers = [worker for tool_workers in by_tool.values() for worker in tool_workers]
    results = {}
    with ThreadPoolExecutor(len(workers)) as pool:
        try:
            for workload in workloads:
                medians = run_rounds(workers, workload, round_count, pool)
                results[workload] = {tool: [medians[w] for w in by_tool[tool]] for tool in by_tool}
        finally:
            list(pool.map(Worker.stop, workers))
    return results
