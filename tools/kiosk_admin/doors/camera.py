"""Frames for a guided enrolment, from a door's camera over SSH."""

import os
import subprocess
from collections.abc import Generator
from contextlib import suppress
from typing import cast

import cv2
import msgspec
import numpy as np

from kiosk.camera.frame import Frame, Image
from kiosk.errors import KioskError
from kiosk.recogniser.pictures import Picture
from kiosk_admin.doors.registry import Door
from kiosk_admin.doors.ssh import explain_failure, remote_command


def door_frames(door: Door) -> Generator[Frame]:
    """The door sends a picture for each line that it gets, so none waits in the network."""
    pipe = subprocess.PIPE
    command = remote_command(door, "send-pictures")
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as ssh:
        assert ssh.stdin and ssh.stdout and ssh.stderr
        try:
            for line in ssh.stdout:
                if line.startswith(b'{"type"') and line.endswith(b"\n"):  # not a login script's
                    yield _decode(line, door)
                    with suppress(OSError):  # the reason comes on its stderr
                        os.write(ssh.stdin.fileno(), b"\n")
            raise KioskError(f"{door.name}: {explain_failure(ssh.wait(), ssh.stderr.read())}")
        finally:
            ssh.kill()


def _decode(line: bytes, door: Door) -> Frame:
    with suppress(msgspec.DecodeError, cv2.error):
        picture = msgspec.json.decode(line, type=Picture)
        image = cv2.imdecode(np.frombuffer(picture.jpeg, np.uint8), cv2.IMREAD_COLOR)
        if image is not None:
            return Frame(cast(Image, image), picture.captured_at)
    raise KioskError(f"{door.name} sent a picture that cannot be read; is it on this release?")
