"""Inspects the processes that a test started, through /proc."""

import contextlib
import os
import signal
from pathlib import Path


def read_process_status(pid):
    """Returns the fields of /proc/PID/status, or {} if the process does not exist."""
    with contextlib.suppress(OSError):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        return {name: value.strip() for name, value in (line.split(":", 1) for line in lines)}
    return {}


def is_alive(pid):
    return not read_process_status(pid).get("State", "Z").startswith("Z")


def list_descendants(ancestor):
    """Returns {pid: name} for each descendant, with parents before their children."""
    statuses = {
        int(path.name): read_process_status(path.name) for path in Path("/proc").glob("[0-9]*")
    }

    def walk(parent):
        for pid, status in statuses.items():
            if status.get("PPid") == str(parent):
                yield pid, status["Name"]
                yield from walk(pid)

    return dict(walk(ancestor))


def find_descendant(ancestor, name):
    return next(
        pid for pid, process_name in list_descendants(ancestor).items() if process_name == name
    )


def kill_process_tree(ancestor):
    for pid in [ancestor, *list_descendants(ancestor)]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def read_process_variable(pid, name):
    variables = Path(f"/proc/{pid}/environ").read_text().split("\0")
    return next(entry.split("=", 1)[1] for entry in variables if entry.startswith(f"{name}="))
