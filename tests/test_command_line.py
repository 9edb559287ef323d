import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.programs import run_module

COUNT_THREADS = """
from kiosk_admin.cli.main import app, main

@app.command()
def threads():
    import numpy, threadpoolctl
    print(max((pool["num_threads"] for pool in threadpoolctl.threadpool_info()), default=1))

main()
"""


def test_a_command_multiplies_matrices_on_one_thread():
    environment = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    command = [sys.executable, "-c", COUNT_THREADS, "threads"]
    assert subprocess.check_output(command, env=environment, text=True) == "1\n"


@pytest.mark.parametrize("program", ["kiosk", "kiosk_admin"])
def test_each_program_tells_its_release(program):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert run_module(program, "--version").stdout == f"hand-kiosk {project['version']}\n"


def test_completion_is_installed_once_and_bash_loads_it(tmp_path):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    settings = os.environ | {"HOME": str(tmp_path), "SHELL": "/bin/bash", "PATH": path}
    for _ in range(2):
        subprocess.run(["kiosk", "--install-completion"], env=settings, check=True)

    assert (tmp_path / ".bashrc").read_text().count("_KIOSK_COMPLETE") == 1
    subprocess.run(["bash", "-c", ". ~/.bashrc; complete -p kiosk"], env=settings, check=True)
