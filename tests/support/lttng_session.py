"""Manual LTTng sessions on a session daemon that belongs to the test."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from support.paths import BUILD_DIRECTORY, MOCK_ENV, PRELOAD
from support.process import run_process, start_process, wait_until

ALL_EVENTS = "cublas:*,cusolver:*,blastrace:*"


class SessionDaemon:
    def __init__(self, home):
        self.home = home
        # Without this, root's daemon would be the global one, regardless of LTTNG_HOME.
        isolation = {"LD_PRELOAD": str(BUILD_DIRECTORY / "lib/blastrace/private-daemon.so")}
        self.env = {"LTTNG_HOME": home} | (isolation if os.geteuid() == 0 else {})
        self.process = start_process(
            "lttng-sessiond",
            "--no-kernel",
            env=self.env,
            start_new_session=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait_until(lambda: self.lttng("list", status=None).returncode == 0)

    def lttng(self, *arguments, **options):
        return run_process(
            "lttng", "--no-sessiond", "--group=none", *arguments, env=self.env, **options
        )

    def make_client_env(self, libraries=MOCK_ENV, **variables):
        """Returns the environment in which a program is traced by this daemon."""
        return libraries | {"LD_PRELOAD": str(PRELOAD), "LTTNG_HOME": self.home} | variables

    @contextlib.contextmanager
    def session(self, name, *rule, channel=()):
        """Records to the directory `name` for the duration of the with block."""
        self.lttng("create", name, "--output", Path(name).resolve())
        self.lttng("enable-channel", "--userspace", "-s", name, *channel, "channel")
        self.lttng("enable-event", "-u", "-s", name, "-c", "channel", *(rule or [ALL_EVENTS]))
        self.lttng("start", name)
        yield
        self.lttng("stop", name)
        self.lttng("destroy", "--no-wait", name)


@contextlib.contextmanager
def start_daemon():
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        daemon = SessionDaemon(home)
        try:
            yield daemon
        finally:
            os.killpg(daemon.process.pid, signal.SIGKILL)
            daemon.process.communicate()
