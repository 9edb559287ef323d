"""What a stopped daemon would meet if it started now."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from kiosk.access.rules import Rules
from kiosk.bundle.installed import InstalledBundle, load_installed
from kiosk.bundle.pairing import load_pairing
from kiosk.config import BoardConfig
from kiosk.diagnostics.checks.running_door import (
    PUSH_A_BUNDLE,
    REMEDIES,
    broken_installation,
    check_bundle,
    check_clock,
    check_overrides,
)
from kiosk.diagnostics.finding import Finding, fault_from
from kiosk.door.clock import clock_matters, clock_trust
from kiosk.door.stored.overrides import LOSS, load_overrides
from kiosk.errors import KioskError
from kiosk.hardware.gpio import find_chip


def check_board(board: BoardConfig, devices: Path = Path("/dev")) -> Finding:
    if board.driver == "simulated":
        return Finding("board", "ok", "simulated, so no real lock moves")
    try:
        chip = find_chip(board.chip, devices)
    except KioskError as error:
        remedy = error.remedy or "check the keys under [board]"
        return Finding("board", "fault", f"GPIO: {error.cause}", remedy)
    if taken := _pins_in_use(chip, board):
        remedy = "stop that program, turn off that overlay, or choose other pins under [board]"
        return Finding("board", "fault", "; ".join(taken), remedy)
    return Finding("board", "ok", f"{chip}, and its pins are free")


def _pins_in_use(path: Path, board: BoardConfig) -> list[str]:
    import gpiod

    taken = []
    with gpiod.Chip(str(path)) as chip:
        for name, pin in board.pins().items():
            if pin >= chip.get_info().num_lines:
                taken.append(f"`{name}_pin` {pin} is not on {path}")
            elif (line := chip.get_line_info(pin)).used:
                taken.append(f"`{name}_pin` {pin} is held by {line.consumer or 'the kernel'}")
    return taken


def check_state(state_dir: Path) -> Iterator[Finding]:
    if os.access(state_dir, os.F_OK) and not os.access(state_dir, os.R_OK | os.X_OK):
        yield Finding("state", "fault", f"no permission to read {state_dir}", "use sudo")
        return
    bundle = None
    try:
        bundle = load_installed(state_dir)
        yield _check_installed(bundle) if bundle else _check_absent(state_dir)
    except KioskError as error:
        yield fault_from("bundle", error, PUSH_A_BUNDLE)
    except ImportError as error:
        yield broken_installation(error)
    trust = clock_trust(state_dir, bundle.built_at if bundle else None)
    matters = bool(bundle and clock_matters(bundle.rules, bundle.door_name))
    yield check_clock(trust.trusted, trust.reason, matters)
    yield from _check_stored_overrides(state_dir, bundle.rules if bundle else Rules())


def _check_stored_overrides(state_dir: Path, rules: Rules) -> Iterator[Finding]:
    try:
        overrides = load_overrides(state_dir)
    except KioskError as error:
        yield fault_from("state", error, REMEDIES["state"])
    else:
        if overrides.lost:
            yield Finding("state", "fault", LOSS.cause, f"start the door, {LOSS.remedy}")
        blocked = sorted(rules.name_of(key) or key for key in overrides.blocked - rules.erased)
        yield from check_overrides(overrides.lockdown, overrides.hours_ended, blocked)


def _check_installed(bundle: InstalledBundle) -> Finding:
    from kiosk.bundle.trial import try_bundle

    try_bundle(bundle)
    built = datetime.fromtimestamp(bundle.built_at, UTC)
    return check_bundle(bundle.number, built, len(bundle.rules.people))


def _check_absent(state_dir: Path) -> Finding:
    if load_pairing(state_dir):
        return Finding("bundle", "fault", "no bundle is installed", PUSH_A_BUNDLE)
    remedy = f"run `kiosk pair FILE` on a file from `kiosk-admin pairing`, then {PUSH_A_BUNDLE}"
    return Finding("bundle", "fault", "no bundle is installed, and the door is not paired", remedy)
