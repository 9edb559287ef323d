"""The page's words: a shipped language, and a site's own file on top of it."""

import re
from pathlib import Path
from typing import Annotated

import msgspec

from kiosk.config import ScreenConfig
from kiosk.errors import KioskError

SHIPPED = Path(__file__).with_name("words")
OFFLINE = "offline"  # an optional key: shown in place of `out_of_order` while no door is running
PLACEHOLDERS = {"granted": "{name}", "wait": "{seconds}"} | dict.fromkeys(
    ("enrol_offer", "enrol_lower_hand", "enrol_confirm", "enrol_confirm_code"), "{name}"
)

Headline = Annotated[str, msgspec.Meta(min_length=1, max_length=120)]
Note = Annotated[str, msgspec.Meta(max_length=120)]
Words = dict[str, tuple[str, str]]


def load_words(config: ScreenConfig) -> Words:
    """Whatever a translation leaves out stays English."""
    words = _read(SHIPPED / "en.toml")
    shipped = {path.stem: path for path in SHIPPED.glob("*.toml")}
    language = shipped.get(config.language.partition("-")[0].lower())
    if not language and not config.words_file:
        raise KioskError(
            f"no words for `screen.language` {config.language!r}: choose from "
            f"{', '.join(sorted(shipped))}, or translate {shipped['en']} as `screen.words_file`"
        )
    for path in filter(None, (language, config.words_file)):
        translated = _read(path)
        if unknown := sorted(translated.keys() - words.keys() - {OFFLINE}):
            raise KioskError(
                f"mistake in {path}: unknown key {unknown[0]!r}", f"see {shipped['en']}"
            )
        for key, lines in translated.items():
            _check_placeholders(path, key, lines)
        words |= translated
    return words


def _check_placeholders(path: Path, key: str, lines: tuple[str, str]) -> None:
    allowed = PLACEHOLDERS.get(key)
    for found in re.findall(r"\{[^{}]*\}|[{}]", "\n".join(lines)):
        if found != allowed:
            remedy = f"its only placeholder is {allowed}" if allowed else "it takes no placeholder"
            raise KioskError(f"mistake in {path}: {key!r} cannot fill in {found}", remedy)


def _read(path: Path) -> Words:
    try:
        table = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise KioskError(
            f"cannot read {path}: {error.strerror}", "check `screen.words_file` and the file's mode"
        ) from error
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise KioskError(
            f"mistake in {path}: {error}", "it must be TOML, saved as UTF-8"
        ) from error
    words = {}
    for key, lines in table.items():
        pair = (lines, "") if isinstance(lines, str) else lines
        try:
            words[key] = msgspec.convert(pair, tuple[Headline, Note])
        except msgspec.ValidationError as error:
            raise KioskError(
                f'mistake in {path}: {key!r} must be "headline" or ["headline", "note"]: {error}'
            ) from error
    return words
