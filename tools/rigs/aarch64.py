"""Check a door on a Pi's processor: `python -m rigs.aarch64 [SITE PICTURE...]`.

The door's libraries must have wheels for Raspberry Pi OS at their locked versions. Under qemu-user,
as a Pi 4, a gallery made on this machine must then give this machine's verdicts.
"""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from kiosk_admin.demo.synthetic import write_stills
from kiosk_admin.enrolment.gallery import write_site_gallery
from kiosk_admin.site.store import open_site
from rigs.debian import PROJECT, debian_root, run

PYTHON = "3.13"  # Trixie's
SCORE_TOLERANCE = 0.5  # scores are in standard deviations of strangers


def door_requirements() -> list[str]:
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    wanted = [*project["dependencies"], *extras["door"], *extras["mqtt"], *extras["osdp"]]
    return [name for name in wanted if not name.startswith("systemd-python")]  # from apt


def install_wheels(target: Path) -> None:
    run(
        *(sys.executable, "-m", "uv", "pip", "install", "--quiet"),
        f"--constraints={PROJECT / 'requirements.lock'}",
        *("--only-binary=:all:", f"--python-version={PYTHON}", f"--target={target}"),
        "--python-platform=aarch64-manylinux_2_40",  # the newest that uv names; Trixie has 2.41
        *door_requirements(),
    )
    print(f"The door's libraries resolve for aarch64 and Python {PYTHON}.")


def emulated_python(libraries: Path) -> list[str]:
    # Debian 13's qemu-user is static, so it runs from its folder on any Linux.
    qemu = debian_root(["qemu-user"], "--variant=extract") / "usr/bin/qemu-aarch64"
    system = debian_root(
        ["base-files", "python3", "libstdc++6"], "--variant=extract", "--arch=arm64"
    )
    path = f"PYTHONPATH={libraries}{os.pathsep}{PROJECT}"
    python = f"{system}/usr/bin/python{PYTHON}"
    return [str(qemu), "-cpu", "cortex-a72", "-L", str(system), "-E", path, python, "-s"]


def synthetic_case(folder: Path) -> tuple[Path, list[Path]]:
    """A site of one person, a new picture of them, and one of a stranger."""
    admin = [sys.executable, "-m", "kiosk_admin", f"--site={folder / 'site'}"]
    run(*admin, "init")
    run(*admin, "enroll", "--consent=synthetic", "Ada", *write_stills(folder, 1, [0, 1]))
    return folder / "site", [*write_stills(folder, 1, [2]), *write_stills(folder, 2, [0])]


def verdicts(python: list[str], gallery: Path, pictures: list[Path]) -> list[dict[str, Any]]:
    script = Path(__file__).with_name("verdicts.py")
    lines = subprocess.check_output([*python, script, gallery, *pictures], text=True)
    return [json.loads(line) for line in lines.splitlines()]


def compare(folder: Path, site_folder: Path, pictures: list[Path]) -> bool:
    install_wheels(folder / "libraries")
    gallery = folder / "gallery"
    gallery.mkdir()
    with open_site(site_folder) as site:
        write_site_gallery(site, gallery)
    native = verdicts([sys.executable], gallery, pictures)
    emulated = verdicts(emulated_python(folder / "libraries"), gallery, pictures)
    # Two machines that both admit nobody would agree, and show nothing.
    agree = any(verdict["person"] for verdict in native)
    for picture, here, there in zip(pictures, native, emulated, strict=True):
        print(picture.name, here, there, sep="\n  ")
        agree &= here["person"] == there["person"]
        agree &= abs(here["score"] - there["score"]) <= SCORE_TOLERANCE
    return agree


def main() -> None:
    given = [Path(word) for word in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as name:
        site, pictures = (given[0], given[1:]) if given else synthetic_case(Path(name))
        if not compare(Path(name), site, pictures):
            sys.exit("The verdicts differ, or nobody was admitted.")
    print("The verdicts are the same.")


if __name__ == "__main__":
    main()
