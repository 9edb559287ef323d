"""Read who is in each picture of a set from its path, and split the set in two."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from kiosk.command_line import printable
from kiosk.errors import KioskError
from kiosk.files import is_folder
from kiosk_admin.enrolment.folders import MAX_FILES, Refusal, files_among

# Each is matched, in any case, against a file's path below the set, less its extension.
NAMINGS = {
    "CASIA-MS": r"(.*/)?(?P<person>\d+)_(?P<hand>[lr])_(?P<band>\d+|wht)_\d+",
    "PolyU FKP": r"(.*/)?(?P<person>\d+)_(?P<hand>(left|right).(index|middle))/\d+(roi)?",
    "PolyU knuckles": r"(?P<part>(.*/)?[^/]*(dorsal|major|minor)[^/]*)/(?P<person>\d+)_\d+",
    "PERSON/HAND-NN": r"(?P<person>[^/]+)/(?P<hand>[^/]+)-\d+",
    "PERSON_NN": r"((.*/)?(session|2d)[^/]*/)?(?P<person>[a-z]*\d+)_\d+",
    "PERSON/ANYTHING": r"(?P<person>[^/]+)/.+",
}
# Al-Nima et al. use this one of CASIA-MS's six bands.
CASIA_BAND = "460"
ONE_FINGER = "finger"


class Region(NamedTuple):
    finger: str
    part: str


@dataclass(frozen=True)
class Sample:
    """One showing of a hand or finger: a picture, or a ready-cut file for each region."""

    person: str
    hand: str
    files: dict[Region, Path]

    @property
    def identity(self) -> str:
        return f"{self.person}/{self.hand}".rstrip("/")

    @property
    def path(self) -> Path:
        return next(iter(self.files.values()))


@dataclass(frozen=True)
class Dataset:
    name: str
    naming: str
    enrolled: list[Sample]
    probes: list[Sample]
    skipped: list[Refusal]
    split: str


def refuse(path: Path, reason: str) -> Refusal:
    """A path may hold bytes that are not text, for which JSON and HTML have no place."""
    return Refusal(printable(str(path)), reason)


def read_dataset(
    folder: Path, enrol: int | None = None, fuse: bool = False, pattern: str | None = None
) -> Dataset:
    """Enrol each hand's first `enrol` pictures, or else its first half, rounded up.

    With `fuse`, a person's n-th pictures of each finger are one sample.
    """
    paths = _list_files(folder)
    naming, matches = _match_names(paths, folder, pattern)
    # By person and hand, then by take. The files of one take differ only in what they show.
    shown: dict[tuple[str, str], dict[str, dict[Region, Path]]] = defaultdict(dict)
    skipped = []
    for path, match in zip(paths, matches, strict=True):
        names = {key: value for key, value in match.groupdict().items() if value} if match else {}
        if not match or "person" not in names:
            skipped.append(refuse(path, f"not named as {naming}"))
        elif names.get("band", CASIA_BAND) != CASIA_BAND:
            skipped.append(refuse(path, f"not of the {CASIA_BAND} nm band"))
        else:
            hand = names.get("hand", "").lower()
            region = Region((fuse and hand) or ONE_FINGER, _part_in(names.get("part", "crop")))
            takes = shown[names["person"], "" if fuse else hand]
            take = takes.setdefault(_take_of(match), {})
            if take.setdefault(region, path) != path:
                skipped.append(refuse(path, "another file has the same name or number"))

    enrolled, probes = [], []
    for (person, hand), takes in shown.items():
        samples = [Sample(person, hand, takes[take]) for take in sorted(takes, key=_counting_order)]
        middle = enrol or (len(samples) + 1) // 2
        enrolled += samples[:middle]
        probes += samples[middle:]
    split = f"the first {enrol or 'half'} of each identity's pictures enrolled, the rest as probes"
    return Dataset(printable(folder.resolve().name), naming, enrolled, probes, skipped, split)


def _list_files(folder: Path) -> list[Path]:
    if not is_folder(folder):
        raise KioskError(f"{folder} is not a folder")
    paths = []
    for path in files_among([folder]):
        paths.append(path)
        if len(paths) > MAX_FILES:
            raise KioskError(f"{folder} holds more than {MAX_FILES:,} files")
    return sorted(paths, key=_counting_order)


def _counting_order(name: Path | str) -> str:
    """As a person would sort: picture 2 before picture 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(name))


def _part_in(name: str) -> str:
    """The last of Attia's three regions that a folder's name mentions, or else that name."""
    parts = re.findall("dorsal|major|minor", name.lower()) or [name]
    return parts[-1].replace("dorsal", "whole")


def _take_of(match: re.Match[str]) -> str:
    """A file's name without its hand and part."""
    spans = [range(*match.span(key)) for key in ("hand", "part") if key in match.re.groupindex]
    return "".join(c for at, c in enumerate(match.string) if not any(at in span for span in spans))


def _match_names(
    paths: list[Path], folder: Path, pattern: str | None
) -> tuple[str, list[re.Match[str] | None]]:
    """The given pattern, or else the first naming that fits most of the files."""
    names = [path.relative_to(folder).with_suffix("").as_posix() for path in paths]
    for naming, expression in ({pattern: pattern} if pattern else NAMINGS).items():
        try:
            compiled = re.compile(expression, re.IGNORECASE)
        except re.error as error:
            raise KioskError(f"--naming is not a regular expression: {error}") from error
        if "person" not in compiled.groupindex:
            raise KioskError("--naming needs a group (?P<person>...)")
        matches = [compiled.fullmatch(name) for name in names]
        if sum(map(bool, matches)) > (0 if pattern else len(names) / 2):
            return naming, matches
    raise KioskError(
        f"the names of the {len(paths)} files in {folder} do not say whose they are; "
        "lay them out as PERSON/HAND-01.jpg, or give --naming"
    )
