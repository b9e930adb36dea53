"""Tests which sockets a process can bind with the LTTng shim preloaded."""

import errno
import sys

import pytest
from support.paths import BUILD_DIRECTORY
from support.process import run_process

BIND_SCRIPT = """
from socket import *
try:
    {}
    print(0)
except OSError as error:
    print(error.errno)
"""


@pytest.mark.parametrize(
    ("statement", "expected_errno"),
    [
        ("socket(AF_INET, SOCK_STREAM).bind(('127.0.0.1', 0))", errno.EADDRINUSE),
        ("socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE).bind((0, 0))", 0),
    ],
    ids=["tcp", "netlink"],
)
def test_shim_rejects_bind_only_for_ip_sockets(statement, expected_errno):
    shim = BUILD_DIRECTORY / "lib/blastrace/private-daemon.so"
    result = run_process(
        sys.executable, "-c", BIND_SCRIPT.format(statement), env={"LD_PRELOAD": str(shim)}
    )
    assert int(result.stdout) == expected_errno
