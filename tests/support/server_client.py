"""Runs tests/clients/server/server.c under `blastrace record`, and sends it commands."""

from support import fake_gpu
from support.cli import read_log
from support.paths import BLASTRACE, CLIENT_DIRECTORY, MOCK_ENV, make_client_argv
from support.process import start_process, wait_for_process

GEMM = "cublasSgemm_v2"
# The values of k for which tests/doubles/mock.h fails, crashes or hangs.
ALLOC_FAILURE_SIZE, CRASH_SIZE, HANG_SIZE = 665, 666, 667


class RecordedServer:
    def __init__(self, *options, uses_fake_gpu=False, env=None, launcher=()):
        name = "fake_server" if uses_fake_gpu else "server"
        command = [
            *launcher,
            *make_client_argv(name, "serve", CLIENT_DIRECTORY / "libprofiling_driver.so"),
        ]
        environment = (fake_gpu.make_environment() if uses_fake_gpu else MOCK_ENV) | (env or {})
        self.process = start_process(BLASTRACE, "record", *options, "--", *command, env=environment)
        self.pid = int(self.process.stdout.readline() or self.process.stderr.read())

    def send(self, command, argument):
        """Returns the next line of the server's output."""
        print(command, argument, file=self.process.stdin, flush=True)
        return self.process.stdout.readline()

    def execute(self, command, argument=0):
        assert self.send(command, argument) == "done\n"

    def finish(self, status=0):
        """Waits for the exit, and returns the stderr of `record`."""
        return wait_for_process(self.process, status).stderr


def read_gemm_sizes(*options):
    """Returns n of each GEMM in a trace, which is the server's sequence number."""
    return [call["args"]["n"] for call in read_log(*options, "--where=@matmul")]


def inclusive_range(first, last):
    return list(range(first, last + 1))
