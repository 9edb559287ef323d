"""Figures for aiming and focusing the camera: live in a terminal, or drawn on one frame."""

from collections.abc import Iterable, Iterator

import msgspec
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from kiosk.diagnostics.camera.picture import verdict_on
from kiosk.recogniser.pictures import Picture

REFRESH_SECONDS = 0.2
MAP_COLUMNS, MAP_ROWS = 32, 12


class Figures(msgspec.Struct, frozen=True):
    verdict: str
    measured_on: str  # "hand" or "scene"
    brightness: float
    sharpness: float
    best_sharpness: float  # so far, on the same thing: turn the lens until they meet
    frames_per_second: float
    hand: list[tuple[float, float]] | None  # landmarks, as fractions of the frame


def figures_of(picture: Picture, best_sharpness: float = 0, rate: float = 0) -> Figures:
    points = picture.landmarks or []
    return Figures(
        verdict=verdict_on(picture),
        measured_on="hand" if points else "scene",
        brightness=round(picture.brightness, 1),
        sharpness=round(picture.sharpness, 2),
        best_sharpness=round(max(picture.sharpness, best_sharpness), 2),
        frames_per_second=round(rate, 1),
        hand=[(round(x / picture.width, 3), round(y / picture.height, 3)) for x, y in points]
        or None,
    )


def live_figures(pictures: Iterable[Picture]) -> Iterator[Figures]:
    best = {True: 0.0, False: 0.0}
    shown_at, frames = None, 0
    for picture in pictures:
        frames += 1
        on_hand = bool(picture.landmarks)
        best[on_hand] = max(best[on_hand], picture.sharpness)
        seconds = 0 if shown_at is None else picture.captured_at - shown_at
        if shown_at is None or seconds >= REFRESH_SECONDS:
            yield figures_of(picture, best[on_hand], frames / seconds if seconds else 0)
            shown_at, frames = picture.captured_at, 0


def figures_line(figures: Figures) -> str:
    return (
        f"brightness {figures.brightness:.0f}, sharpness {figures.sharpness:.2f}, {figures.verdict}"
    )


def dashboard(figures: Figures) -> Table:
    meters = Table.grid(padding=(0, 1))
    for name, value, most in (
        ("brightness", figures.brightness, 255),
        ("sharpness", figures.sharpness, figures.best_sharpness or 1),
    ):
        meters.add_row(
            name, ProgressBar(most, value, width=20, finished_style="green"), f"{value:g}"
        )
    meters.add_row("best so far", f"{figures.best_sharpness:g}")
    meters.add_row("measured on", f"the {figures.measured_on}")
    meters.add_row("frames/s", f"{figures.frames_per_second:.0f}")
    board = Table(show_header=False, caption=Text(figures.verdict, "bold"))
    board.add_row(Text(_hand_map(figures.hand or [])), meters)
    return board


def _hand_map(points: list[tuple[float, float]]) -> str:
    cells = {(int(x * MAP_COLUMNS // 1), int(y * MAP_ROWS // 1)) for x, y in points}
    return "\n".join(
        "".join("#" if (column, row) in cells else "." for column in range(MAP_COLUMNS))
        for row in range(MAP_ROWS)
    )
