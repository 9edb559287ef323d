"""Real servers on loopback ports, each with a folder of its own."""

import socket
import subprocess
from contextlib import contextmanager

from rigs.sshd import loopback_sshd
from tests.support.programs import require


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def refusing_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@contextmanager
def background(command, log, **options):
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def sshd(folder):
    require("ssh-keygen")
    return loopback_sshd(folder, require("sshd"))
