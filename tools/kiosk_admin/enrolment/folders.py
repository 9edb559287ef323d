"""Turn what the administrator names into a list of files for each person."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from kiosk.errors import KioskError
from kiosk.files import is_folder
from kiosk.names import name_key
from kiosk_admin.site.names.named import clean_name

MAX_FILES = 50_000
MAX_FILES_PER_PERSON = 200

# What Windows, macOS, phones and file servers leave among pictures, besides hidden files.
LITTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir"}
SIDECAR_SUFFIXES = {".aae", ".xmp", ".thm"}


@dataclass(frozen=True)
class Applicant:
    name: str
    files: list[Path]


@dataclass(frozen=True)
class Refusal:
    source: str  # a file, a folder or a camera
    reason: str


def applicant_with(name: str, paths: Iterable[Path]) -> Applicant:
    """One person. A folder among the paths stands for all the files below it."""
    name = clean_name(name)
    files: dict[Path, None] = {}
    for file in files_among(paths):
        files[file] = None
        if len(files) > MAX_FILES_PER_PERSON:
            raise KioskError(
                f"more than {MAX_FILES_PER_PERSON} files for one person; five of each hand will do"
            )
    if not files:
        raise KioskError(f"no pictures or videos of {name}")
    return Applicant(name, list(files))


def applicants_in(folder: Path) -> tuple[list[Applicant], list[Refusal]]:
    """A person for each subfolder, named for it."""
    paths = [path for path in sorted(folder.iterdir()) if not _is_litter(path)]
    if not any(is_folder(path) for path in paths):
        raise KioskError(
            f"{folder} has no subfolders. --folder needs one for each person, named for them; "
            "for one person, give NAME FILE..."
        )
    applicants: dict[str, Applicant] = {}
    refusals, count = [], 0
    for path in paths:
        try:
            if not is_folder(path):
                raise KioskError("not in a person's subfolder")
            if namesake := applicants.get(name_key(path.name)):
                raise KioskError(f"the same name as {namesake.name}; merge them, or rename one")
            applicant = applicants[name_key(path.name)] = applicant_with(path.name, [path])
            count += len(applicant.files)
        except KioskError as error:
            refusals.append(Refusal(str(path), str(error)))
        if count > MAX_FILES:
            raise KioskError(f"{folder} holds more than {MAX_FILES:,} files; enrol it in parts")
    return list(applicants.values()), refusals


def _is_litter(path: Path) -> bool:
    name = path.name.lower()
    return name.startswith(".") or name in LITTER or path.suffix.lower() in SIDECAR_SUFFIXES


def files_among(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if is_folder(path):
            for folder, subfolders, names in os.walk(path, onerror=_refuse_folder):
                subfolders[:] = sorted(name for name in subfolders if not _is_litter(Path(name)))
                files = (Path(folder, name) for name in sorted(names))
                yield from (file for file in files if not _is_litter(file))
        elif not _is_litter(path):
            yield path


def _refuse_folder(error: OSError) -> None:
    raise KioskError(f"cannot read {error.filename}: {error.strerror}") from error
