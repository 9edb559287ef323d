"""The manual cannot go stale: its commands run, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from kiosk.cli.main import app as door_app
from kiosk_admin.cli.main import app as admin_app

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
PROGRAMS = {"kiosk": door_app, "kiosk-admin": admin_app}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def examples(page):
    """Each `$` line of the page, with the output that the page shows under it."""
    return re.findall(r"^\$ (.*)\n((?:[^$\n].*\n)*)", "\n".join(blocks(page, "console")), re.M)


def commands_below(command, words):
    children = getattr(command, "commands", {})
    if not children:
        yield " ".join(words), command
    for name, child in children.items():
        yield from commands_below(child, [*words, name])


COMMANDS = dict(pair for name, top in PROGRAMS.items() for pair in commands_below(top, [name]))


def assert_known(line):
    """The line names a real command, and only options that it has."""
    program, *words = shlex.split(line, comments=True)
    command, options = PROGRAMS[program], set()
    for word in words:
        options |= {name for each in command.params for name in each.opts + each.secondary_opts}
        if word.startswith("--"):
            assert word.split("=")[0] in options, f"{line}: no {word}"
        command = getattr(command, "commands", {}).get(word, command)
    assert not hasattr(command, "commands") or "--install-completion" in words, line


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_order_and_print_what_it_shows(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for line, shown in examples(page):
        done = subprocess.run(
            ["bash", "-c", line],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        assert shown in done.stdout, line


def test_commands_that_need_a_door_or_a_network_at_least_exist():
    text = "\n".join(block for page in PAGES for block in blocks(page, "sh"))
    lines = re.findall(r"^(?:sudo )?(kiosk(?:-admin)? [^|;>\n]*)", text, re.MULTILINE)
    assert len(lines) > 20
    for line in lines:
        assert_known(line)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_in_its_help(name):
    _, heading, example = f"{COMMANDS[name].help}\n{COMMANDS[name].epilog}".partition("Example")
    assert heading
    assert name.split()[-1] in example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_shell_completes_a_commands_name(program):
    variable = f"_{program.upper().replace('-', '_')}_COMPLETE"
    typed = {variable: "bash_complete", "COMP_WORDS": f"{program} pai", "COMP_CWORD": "1"}
    script = Path(sys.executable).with_name(program)
    done = subprocess.run([script], env=os.environ | typed, capture_output=True, text=True)
    assert done.stdout.split() == [{"kiosk": "plain,pair", "kiosk-admin": "plain,pairing"}[program]]
