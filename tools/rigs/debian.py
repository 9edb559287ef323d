"""Small Debian systems in folders, built once and kept, and throwaway copies of them."""

import hashlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

PROJECT = Path(__file__).parents[2]
CACHE = Path("/var/cache/hand-kiosk-rigs")
SUITE = "trixie"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
# What Raspberry Pi OS Lite has before the installer runs, as far as a door needs it.
BASE = ["systemd", "systemd-sysv", "dbus", "python3", "ca-certificates", "openssh-server", "sudo"]
CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"


def run(*words: str | Path) -> None:
    subprocess.run(words, check=True)


def debian_root(packages: Sequence[str], *options: str) -> Path:
    recipe = ["--variant=apt", f"--include={','.join(packages)}", *options, SUITE]
    root = CACHE / f"{SUITE}-{hashlib.sha256(str(recipe).encode()).hexdigest()[:12]}"
    if not root.exists():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            run("mmdebstrap", "--quiet", *recipe, Path(folder, "root"))
            Path(folder, "root").rename(root)
    return root


@contextmanager
def folder_in_memory() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        run("mount", "-t", "tmpfs", "-o", "mode=700", "rig", folder)
        try:
            yield Path(folder)
        finally:
            run("umount", "--lazy", folder)


@contextmanager
def scratch_copy(root: Path) -> Iterator[Path]:
    """A copy that reaches package registries as this machine does, with the project in /src."""
    with folder_in_memory() as folder:
        copy = folder / "root"
        run("cp", "--archive", root, copy)
        for name in ("etc/resolv.conf", CERTIFICATES):
            shutil.copyfile(Path("/", name), copy / name)
        (copy / "etc/pip.conf").write_text(f"[global]\ncert = /{CERTIFICATES}\n")
        copy_project(copy / "src")
        yield copy


def copy_project(target: Path) -> None:
    """Copy what a clone would hold, with the changes that are not committed yet."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=PROJECT, text=True).split("\0"):
        if (PROJECT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, target / name)
