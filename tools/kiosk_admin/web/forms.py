"""What was typed into a form, what is wrong with it, and what someone else changed meanwhile."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from multidict import MultiDict

from kiosk.errors import KioskError

WAS = "was:"  # starts the name of a hidden field that holds the value which the page first showed


class Mistake(Exception):
    """The form's `errors` say what is wrong. The page is shown again, with what was typed."""


@dataclass
class Form:
    typed: MultiDict[str] = field(default_factory=MultiDict)
    files: list[Path] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    cause: KioskError | None = None  # what an operation raised
    conflicts: set[str] = field(default_factory=set)
    _placed: set[str] = field(default_factory=set)

    def __getitem__(self, name: str) -> str:
        return self.typed.get(name, "").strip()

    def secret(self, name: str) -> str:
        return self.typed.get(name, "")

    def ticked(self, name: str) -> bool:
        return bool(self[name])

    def chosen(self, name: str) -> list[str]:
        return self.typed.getall(name, [])

    def required(self, name: str, message: str = "fill this in") -> str:
        if not self[name]:
            raise self.mistake(name, message)
        return self[name]

    def one_of[Choice: str](self, name: str, choices: Iterable[Choice]) -> Choice:
        for choice in choices:
            if choice == self[name]:
                return choice
        raise self.mistake(name, "choose one of these")

    def mistake(self, name: str, message: str) -> Mistake:
        self.errors[name] = message
        return Mistake()

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        """Show an operation's complaint beside this field."""
        try:
            yield
        except KioskError as error:
            self.cause = error
            raise self.mistake(name, str(error)) from error

    def place_error(self, name: str) -> str:
        """For a field that is being drawn."""
        self._placed.add(name)
        return self.errors.get(name, "")

    def unplaced_errors(self) -> list[str]:
        return [error for name, error in self.errors.items() if name not in self._placed]

    def edits(self, stored: Mapping[str, str]) -> dict[str, str]:
        """The fields that this person changed. Call it in the transaction that stores them.

        The others keep their `stored` values, so two people who edit at once lose nothing. If both
        changed the same field, the second is told, and may then save again.
        """
        edited = {name: self[name] for name in stored if self._is_edited(name)}
        for name, text in edited.items():
            if stored[name] not in (self[WAS + name], text):
                self.conflicts.add(name)
                change = f"changed this to “{stored[name]}”" if stored[name] else "cleared this"
                self.errors[name] = f"someone else has just {change}; save again to replace that"
        if self.conflicts:
            raise Mistake
        return edited

    def ticks_changed(self, name: str) -> tuple[list[str], list[str]]:
        """The boxes that this person ticked, and those that they cleared."""
        now, before = set(self.chosen(name)), set(self.chosen(WAS + name))
        return sorted(now - before), sorted(before - now)

    def shown(self, name: str, stored: str | None = None) -> str:
        """What a field holds when the page is drawn. `stored` is for a field that edits a value."""
        return self[name] if stored is None or self._is_edited(name) else stored

    def first_shown(self, name: str, stored: str) -> str:
        unseen = self._is_edited(name) and name not in self.conflicts
        return self[WAS + name] if unseen else stored

    def ticks_shown(self, name: str, stored: Iterable[str]) -> set[str]:
        added, cleared = self.ticks_changed(name)
        return {*stored, *added} - {*cleared}

    def _is_edited(self, name: str) -> bool:
        return self[name] != self[WAS + name]
