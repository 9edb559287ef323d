"""Slips that tell invited people how to enrol, with their one-time codes."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from kiosk.access.invitations import QR_PREFIX

if TYPE_CHECKING:  # these libraries load late, since most invitations are not printed
    import numpy as np


@dataclass(frozen=True)
class Slip:
    name: str
    code: str | None
    expires: datetime


def qr_modules(code: str) -> "np.ndarray":
    """The code's QR symbol and its white margin, at one pixel for each square."""
    import cv2
    import numpy as np

    return np.pad(cv2.QRCodeEncoder.create().encode(QR_PREFIX + code), 2, constant_values=255)


def spaced(code: str) -> str:
    return " ".join(code[start : start + 4] for start in range(0, len(code), 4))


def render_slips(slips: Iterable[Slip], consent_text: str) -> str:
    import jinja2

    source = Path(__file__).with_name("slips.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True).render(
        slips=slips, consent_text=consent_text, spaced=spaced, qr_drawing=_qr_drawing
    )


def _qr_drawing(code: str) -> tuple[int, str]:
    """The side and the path of an SVG drawing."""
    modules = qr_modules(code)
    dark = zip(*(modules == 0).nonzero(), strict=True)
    return len(modules), "".join(f"M{x} {y}h1v1h-1z" for y, x in dark)
