"""The shipped unit, with its sandbox, on real drivers. Run by tools/rigs/guest.py."""

import subprocess
import time
from pathlib import Path

import gpiod
import pytest

from kiosk.config import DEFAULT_PATH, load_config
from kiosk.control_client import DoorClient
from kiosk.hardware.gpio import find_chip
from tests.guest.devices import USB_CAMERA, pi_camera, plug_in_usb_camera, shell, unplug_usb_camera
from tests.support.programs import wait_for

RELAY, EXIT_BUTTON = 17, 5


def pin(number):
    device = Path("/sys/kernel/config/gpio-sim/pinctrl-rp1/dev_name").read_text().strip()
    return next(Path("/sys/devices/platform", device).glob(f"gpiochip*/sim_gpio{number}"))


def relay_is_on():
    return (pin(RELAY) / "value").read_text() == "1\n"


def press_exit_button():
    (pin(EXIT_BUTTON) / "pull").write_text("pull-down")
    wait_for(relay_is_on)
    (pin(EXIT_BUTTON) / "pull").write_text("pull-up")


def status():
    return DoorClient(load_config(DEFAULT_PATH)).status()


def camera_fault():
    return "".join(fault.cause for fault in status().faults if fault.part == "camera")


@pytest.fixture
def install(tmp_path):
    (pin(RELAY) / "pull").write_text("pull-down")  # as a Pi boots, whatever an earlier test left

    def install_example(source=USB_CAMERA):
        text = Path("deploy/kiosk.toml").read_text().replace("# exit_button", "exit_button")
        text = text.replace('"picamera2"', f'"{source}"').replace("seconds = 5", "seconds = 60")
        (tmp_path / "kiosk.toml").write_text(text)
        return shell(f"deploy/install.sh --config {tmp_path}/kiosk.toml")

    yield install_example
    print(shell("journalctl -b -u kiosk -n 40 -o cat"))
    shell("systemctl stop kiosk")
    unplug_usb_camera()


@pytest.mark.parametrize("signal", ["KILL", "STOP"])
def test_the_exit_button_drives_the_pin_and_it_drops_when_the_door_fails(install, signal):
    install()
    assert not relay_is_on()
    press_exit_button()
    shell(f"systemctl kill --kill-whom=main --signal={signal} kiosk")
    failed_at = time.monotonic()
    wait_for(lambda: not relay_is_on())
    print(f"The relay was off {time.monotonic() - failed_at:.1f} s after SIG{signal}.")
    assert time.monotonic() - failed_at < 10


def test_a_usb_camera_may_come_late_go_and_come_back(install):
    install()
    for _ in range(2):
        wait_for(camera_fault, seconds=40)
        plug_in_usb_camera()
        wait_for(lambda: status().camera and not camera_fault(), seconds=40)
        unplug_usb_camera()


def test_the_pi_camera_gives_frames_inside_the_sandbox(install):
    with pi_camera():
        install("picamera2")
        wait_for(lambda: status().camera, seconds=40)


def test_doctor_names_a_chip_that_is_forbidden_and_a_pin_that_is_taken(install):
    install()
    shell("systemctl stop kiosk")
    chip = find_chip(None)
    with gpiod.request_lines(str(chip), {RELAY: gpiod.LineSettings()}, consumer="another-program"):
        assert "another-program" in shell("! kiosk doctor")
    assert "group gpio" in shell(
        "chgrp root /dev/gpiochip*; ! kiosk doctor; chgrp gpio /dev/gpiochip*"
    )


@pytest.mark.parametrize("trouble", ["size=4k", "ro"])
def test_the_exit_button_works_on_a_disk_that_is_full_or_read_only(install, trouble):
    install()
    shell("systemctl stop kiosk")
    like_the_real_one = "mode=700,uid=$(id -u kiosk),gid=$(id -g kiosk)"
    shell(f"mount -t tmpfs -o {trouble},{like_the_real_one} none /var/lib/kiosk")
    try:
        subprocess.run(["cp", "/dev/zero", "/var/lib/kiosk/filler"], capture_output=True)
        shell("systemctl start kiosk")
        press_exit_button()
    finally:
        shell("systemctl stop kiosk; umount /var/lib/kiosk")
    assert not relay_is_on()
