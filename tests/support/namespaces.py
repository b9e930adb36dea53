"""Private mount and network namespaces, in which a test can change the host's resources."""

import os
from pathlib import Path

import pytest

from support.process import run_process, start_process

IS_ROOT = os.geteuid() == 0
NAMESPACE_OPTIONS = ["--mount", "--net"]
MOUNT_TMPFS = "mount --no-mtab -t tmpfs none"


class IsolatedHost:
    """Namespaces with an empty /dev/shm and /run, which last until the test ends."""

    def __init__(self, shm_size="2g"):
        user_options = [] if IS_ROOT else ["--map-root-user"]
        script = f"{MOUNT_TMPFS} -o size={shm_size} /dev/shm && {MOUNT_TMPFS} /run"
        holder = start_process(
            "unshare", *user_options, *NAMESPACE_OPTIONS, "sh", "-c", f"{script} && echo && cat"
        )
        if holder.stdout.readline() != "\n":
            pytest.skip(f"needs a mount namespace: {holder.stderr.read().strip()}")
        user_options = [] if IS_ROOT else ["--user", "--preserve-credentials"]
        self.nsenter_argv = [
            "nsenter",
            f"--target={holder.pid}",
            *user_options,
            *NAMESPACE_OPTIONS,
            "--root",
            "--wd",
        ]

    def run(self, *command, **options):
        return run_process(*self.nsenter_argv, *command, **options)

    def start(self, *command, **options):
        return start_process(*self.nsenter_argv, *command, **options)

    def add_disk(self, name, size):
        Path(name).mkdir()
        self.run(*MOUNT_TMPFS.split(), "-o", f"size={size}", name)
        return Path(name).resolve()

    def set_cpus(self, count):
        Path("possible").write_text(f"0-{count - 1}\n")
        self.run("mount", "--no-mtab", "--bind", "possible", "/sys/devices/system/cpu/possible")

    def list_files(self, *directories):
        return self.run("find", *directories, "-mindepth", "1").stdout.splitlines()
