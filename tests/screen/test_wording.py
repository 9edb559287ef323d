import tomllib
from typing import get_args

import pytest

from kiosk.config import ScreenConfig
from kiosk.control import Display, Signal
from kiosk.control.refusals import REFUSALS
from kiosk.diagnostics.checks.doctor import examine
from kiosk.errors import KioskError
from kiosk.ipc.messages import Hint
from kiosk.matching.matcher import NOT_RECOGNISED
from kiosk.screen.view import view_of
from kiosk.screen.wording import SHIPPED, load_words
from tests.support.door import write_config

ENGLISH = load_words(ScreenConfig())


def test_everything_that_the_door_can_signal_has_words_and_no_words_are_spare():
    displays = [Display(signal=s, hint=h) for s in get_args(Signal) for h in get_args(Hint)]
    displays += [Display(signal="refused", reason=reason) for reason in REFUSALS]
    displays += [Display(signal="enrol_confirm", by_code=True)]
    assert {view_of(display, ENGLISH).say for display in displays} == ENGLISH.keys()


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.toml")), ids=lambda path: path.stem)
def test_a_shipped_language_is_whole(path):
    assert tomllib.loads(path.read_text()).keys() == ENGLISH.keys()


@pytest.mark.parametrize(
    ("display", "lines"),
    [
        (Display(signal="wait", wait_seconds=7), ("Please wait", "Try again in 7 s")),
        (Display(signal="refused", reason="revoked"), ENGLISH["no_entry"]),
        (Display(signal="refused", reason=NOT_RECOGNISED), ENGLISH["not_recognised"]),
        (Display(signal="lockdown", hint="closer"), ENGLISH["lockdown"]),
    ],
)
def test_the_page_says_one_thing(display, lines):
    view = view_of(display, ENGLISH)
    assert (view.headline, view.note) == lines


def test_a_file_from_notepad_changes_only_its_own_lines(tmp_path):
    (file := tmp_path / "fr.toml").write_bytes('\ufeffcloser = "Plus près"\r\n'.encode())
    words = load_words(ScreenConfig(language="fr", words_file=file))
    assert words == ENGLISH | {"closer": ("Plus près", "")}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'clsoer = "x"', "unknown key 'clsoer'"),
        (b'closer = ""', "'closer' must be"),
        (b'granted = "Hello {nmae}"', "cannot fill in {nmae}; its only placeholder is {name}"),
        (b'wait = ["Wait", "{seconds s"]', "'wait' cannot fill in {"),
        (b'no_entry = "Sorry, {name}"', "takes no placeholder"),
        (b"closer = 3", "'closer' must be"),
        (b'closer = "' + b"x" * 121 + b'"', "120"),
        (b"closer = x", "line 1"),
        ('closer = "près"'.encode("cp1252"), "UTF-8"),
    ],
)
def test_a_mistake_in_the_words_is_named(tmp_path, content, cause):
    (file := tmp_path / "words.toml").write_bytes(content)
    with pytest.raises(KioskError, match=cause):
        load_words(ScreenConfig(words_file=file))


def test_doctor_names_a_mistake_in_the_words(tmp_path):
    (tmp_path / "words.toml").write_text('granted = "Hello {nmae}"')
    findings = examine(write_config(tmp_path, screen={"words_file": "words.toml"}))
    found = next(finding for finding in findings if finding.part == "screen")
    assert (found.level, found.text.endswith("cannot fill in {nmae}")) == ("fault", True)


def test_offline_words_serve_only_while_no_door_runs(tmp_path):
    (file := tmp_path / "words.toml").write_text('offline = "Back soon"')
    words = load_words(ScreenConfig(words_file=file))
    assert view_of(None, words).headline == "Back soon"
    assert view_of(Display(signal="out_of_order"), words) == view_of(None, ENGLISH)


def test_an_unknown_language_lists_those_that_ship():
    with pytest.raises(KioskError, match="choose from de, en"):
        load_words(ScreenConfig(language="xx"))
