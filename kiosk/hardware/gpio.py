"""The header of a Raspberry Pi, through gpiod."""

import errno
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kiosk.errors import KioskError
from kiosk.hardware.pins import Edge, Wiring

HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711")  # a Pi 5, a Pi 4
EDGE_BUFFER = 1024  # the kernel's most; a card is 34 edges


def _gpiod() -> Any:
    try:
        import gpiod
    except ImportError as error:
        raise KioskError("gpiod is not installed: install hand-kiosk[door]") from error
    return gpiod


def choose_chip(labels: Mapping[Path, str], label: str | None) -> Path | None:
    """By label alone, since a kernel update may renumber the chips."""
    wanted = (label,) if label else HEADER_LABELS
    return next((path for path, found in sorted(labels.items()) if found in wanted), None)


def find_chip(label: str | None, devices: Path = Path("/dev")) -> Path:
    """The chip's device file. It requests no line, so it never moves the relay."""
    gpiod = _gpiod()
    labels, forbidden = {}, []
    for path in sorted(devices.glob("gpiochip*")):
        try:
            with gpiod.Chip(str(path)) as chip:
                labels[path] = chip.get_info().label
        except PermissionError:
            forbidden.append(str(path))
        except OSError:
            continue  # not a GPIO chip, or unplugged just now
    if chosen := choose_chip(labels, label):
        return chosen
    if forbidden:
        raise KioskError(
            f"no permission for {', '.join(forbidden)}", "add the door's user to the group gpio"
        )
    raise KioskError(
        f"no GPIO chip is labelled {label or ' or '.join(HEADER_LABELS)} "
        f"(found: {', '.join(labels.values()) or 'none'})",
        "set `board.chip` to its label",
    )


class GpioPins:
    def __init__(self, label: str | None, wiring: Wiring) -> None:
        gpiod = _gpiod()
        line, settings = gpiod.line, gpiod.LineSettings
        self._values = {True: line.Value.ACTIVE, False: line.Value.INACTIVE}
        self._rising = gpiod.EdgeEvent.Type.RISING_EDGE
        pulled_up = {"direction": line.Direction.INPUT, "bias": line.Bias.PULL_UP}
        # The level goes in the request itself: setting it afterwards would click the relay.
        lines = {
            output.pin: settings(
                direction=line.Direction.OUTPUT, output_value=self._values[output.high_at_rest]
            )
            for output in wiring.outputs.values()
        }
        for switch in wiring.inputs.values():
            lines[switch.pin] = settings(edge_detection=line.Edge.BOTH, **pulled_up)
        # A Wiegand pulse is over before the kernel could tell its two edges apart.
        for pin in wiring.wiegand_pins:
            lines[pin] = settings(edge_detection=line.Edge.FALLING, **pulled_up)
        path = find_chip(label)
        try:
            self._request = gpiod.request_lines(
                str(path), lines, consumer="kiosk", event_buffer_size=EDGE_BUFFER
            )
        except (OSError, ValueError) as error:
            busy = getattr(error, "errno", None) == errno.EBUSY
            cause = "another program or driver holds one of them" if busy else error
            raise KioskError(
                f"cannot claim pins {sorted(lines)} of {path}: {cause}; see `gpioinfo`"
            ) from error

    def fileno(self) -> int:
        return self._request.fd

    def edges(self) -> list[Edge]:
        if not self._request.wait_edge_events(0):
            return []
        return [
            Edge(event.line_offset, event.event_type == self._rising, event.timestamp_ns / 1e9)
            for event in self._request.read_edge_events(EDGE_BUFFER)
        ]

    def is_high(self, pin: int) -> bool:
        return self._request.get_value(pin) == self._values[True]

    def drive(self, pin: int, high: bool) -> None:
        self._request.set_value(pin, self._values[high])

    def close(self) -> None:
        self._request.release()
