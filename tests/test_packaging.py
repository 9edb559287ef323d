"""The package as others get it: set up by make, built apart from the checkout, run outside it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def make(*words, folder=ROOT, **settings):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # which has uv
    environment = os.environ | {"PATH": path, "MAKEFLAGS": "", **settings}
    subprocess.run(["make", *words], cwd=folder, env=environment, check=True)


@pytest.mark.slow
@pytest.mark.real_time
def test_the_demo_runs_from_a_wheel_that_was_built_from_a_git_url(tmp_path):
    tools = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    make("install", f"FROM=git+{ROOT.as_uri()}", **tools)

    assert list(tmp_path.glob("tools/*/lib/*/site-packages/kiosk/vision/weights/LICENSE"))
    demo = [tmp_path / "bin" / "kiosk-admin", "demo"]
    done = subprocess.run(demo, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_environment_of_an_older_python_is_rebuilt_and_a_right_one_is_kept(tmp_path):
    for name in ("Makefile", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    python, marker = tmp_path / ".venv/bin/python", tmp_path / ".venv/has-demo"
    python.parent.mkdir(parents=True)
    python.write_text("#!/bin/sh\necho Python 3.11.7\n")
    python.chmod(0o755)
    (tmp_path / ".venv/pyvenv.cfg").touch()
    marker.touch()

    make(".venv/pyvenv.cfg", folder=tmp_path)
    wanted = (ROOT / ".python-version").read_text().strip()
    assert subprocess.check_output([python, "-V"], text=True).startswith(f"Python {wanted}.")
    assert not marker.exists()

    marker.touch()
    make(".venv/pyvenv.cfg", folder=tmp_path)
    assert marker.exists()


def test_the_lock_pins_every_library_and_names_no_index():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    pins = [line for line in lines if not line.startswith("#")]
    assert pins
    assert [pin for pin in pins if not re.fullmatch(r"[\w.-]+==[\w.]+( ; [^/]+)?", pin)] == []
