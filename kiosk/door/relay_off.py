"""Lock the door after its daemon has gone, however it went."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from kiosk.bundle.records import read_record, write_record
from kiosk.config import Config, read_config
from kiosk.errors import KioskError
from kiosk.hardware.board import claim_pins
from kiosk.hardware.pins import Wiring, wiring_of
from kiosk.hardware.simulated import wires_folder

RECORD_FILE = "outputs.json"


class Outputs(msgspec.Struct, frozen=True):
    """The wiring that a run drives. The configuration may be edited, or broken, meanwhile."""

    driver: str
    chip: str | None
    folder: str
    wiring: Wiring


def _outputs_of(config: Config) -> Outputs:
    wiring = Wiring(wiring_of(config.board).outputs)
    return Outputs(config.board.driver, config.board.chip, str(wires_folder(config)), wiring)


def _runtime_record() -> Path | None:
    """systemd keeps this folder in memory, so it needs no disk and ends with the boot."""
    folder = os.environ.get("RUNTIME_DIRECTORY")
    return Path(folder.split(":")[0]) / RECORD_FILE if folder else None


@contextmanager
def outputs_on_record(config: Config) -> Iterator[None]:
    """Around the use of the board. Only a run that ends badly leaves a record on the disk."""
    in_memory = _runtime_record()
    path = in_memory or config.state_dir / RECORD_FILE
    with suppress(OSError):  # then `relay-off` goes by the configuration
        path.unlink(missing_ok=True)
        write_record(path, _outputs_of(config))
    yield
    if not in_memory:
        with suppress(OSError):
            path.unlink()


def _record_path(config_path: Path) -> Path | None:
    if in_memory := _runtime_record():
        return in_memory
    # Top-level keys come before the first table, so a mistake further down does not hide them.
    with suppress(OSError, tomllib.TOMLDecodeError, KeyError, TypeError):
        top = config_path.read_text("utf-8-sig", errors="replace").partition("\n[")[0]
        return config_path.resolve().parent / tomllib.loads(top)["state_dir"] / RECORD_FILE
    return None


def switch_off(config_path: Path) -> None:
    """It never guesses a pin or a polarity, since a wrong guess would unlock the door."""
    path, outputs = _record_path(config_path), None
    with suppress(KioskError):
        outputs = read_record(path, Outputs) if path else None
    # Not `load_config`: the lack of a lamp must not keep the relay on.
    outputs = outputs or _outputs_of(read_config(config_path))

    def put_at_rest(wiring: Wiring) -> None:
        claim_pins(outputs.driver, outputs.chip, Path(outputs.folder), wiring).close()

    put_at_rest(Wiring({"relay": outputs.wiring.outputs["relay"]}))
    with suppress(KioskError):  # trouble with a light must not keep the relay on
        put_at_rest(outputs.wiring)
    if path and path != _runtime_record():
        with suppress(OSError):
            path.unlink()
