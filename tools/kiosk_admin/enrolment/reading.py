"""Read many files into shots, on every core."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from kiosk.vision.finder import HandFinder
from kiosk_admin.enrolment.folders import Refusal
from kiosk_admin.enrolment.pictures import UnreadableFile, find_in_picture
from kiosk_admin.enrolment.shots import Shot, explain, take_shot
from kiosk_admin.enrolment.video_files import VIDEO_SUFFIXES
from kiosk_admin.enrolment.videos import shots_in_video
from kiosk_admin.workers import on_every_core

PICTURES_PER_WORKER = 20  # about what could be read while a worker starts

shared_finder = cache(HandFinder)  # one for each process


def read_files(paths: list[Path]) -> Iterator[list[Shot] | Refusal]:
    """An answer for each file, in order."""
    videos = sum(map(_is_video, paths))
    return on_every_core(_read_file, paths, videos + len(paths) // PICTURES_PER_WORKER)


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _read_file(path: Path) -> list[Shot] | Refusal:
    try:
        if _is_video(path):
            return shots_in_video(path, shared_finder())
        shot = take_shot(str(path), *find_in_picture(path, shared_finder()))
    except UnreadableFile as error:
        return Refusal(str(path), error.reason)
    return [shot] if isinstance(shot, Shot) else Refusal(str(path), explain(shot))
