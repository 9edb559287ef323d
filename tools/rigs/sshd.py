"""A real sshd on a loopback port, with keys of its own."""

import getpass
import os
import shlex
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def loopback_sshd(folder: Path, program: str = "/usr/sbin/sshd") -> Iterator[tuple[str, str]]:
    """Yield an address, and the ssh command that can log in there."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    for key in ("host", "office"):
        keygen = ["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", str(folder / key)]
        subprocess.run(keygen, check=True)
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/office.pub\nPasswordAuthentication no\nUsePAM yes\n"
        "MaxStartups 200\n"  # it stands for many doors
        f"SetEnv HOME={folder}\n"  # keeps this user's login scripts out of it
    )
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "ssh_config").write_text(
        f"IdentityFile {folder}/office\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {folder}/known_hosts\n"
    )
    command, log = [program, "-De", "-f", str(folder / "sshd_config")], folder / "sshd.log"
    with log.open("ab") as output, subprocess.Popen(command, stderr=output) as server:
        try:
            while "listening" not in log.read_text():
                if server.poll() is not None:
                    raise RuntimeError(f"sshd did not start: {log.read_text()}")
                time.sleep(0.02)
            ssh = shlex.join(["ssh", "-F", str(folder / "ssh_config")])
            yield f"{getpass.getuser()}@127.0.0.1:{port}", ssh
        finally:
            server.kill()
