"""Judge the camera and its picture. `doctor` runs this as a program, because a camera can hang."""

import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import compress
from pathlib import Path

from kiosk.camera.source import CameraError, open_source
from kiosk.command_line import print_json
from kiosk.config import CameraConfig, Config, load_config
from kiosk.diagnostics.camera.picture import best_of, check_picture
from kiosk.diagnostics.camera.viewfinder import pictures
from kiosk.diagnostics.checks.running_door import bad_configuration
from kiosk.diagnostics.finding import Finding
from kiosk.errors import KioskError
from kiosk.recogniser.pictures import NoPictures

LOOK_SECONDS = 2.0


def check_camera(config: Config) -> Iterator[Finding]:
    try:
        picture = best_of(pictures(config), LOOK_SECONDS)
    except CameraError as error:
        yield Finding("camera", "fault", error.cause, error.remedy)
    except NoPictures as error:
        yield Finding("picture", "warning", f"not checked: {error}", "run `sudo kiosk doctor`")
    else:
        if picture is None:
            cause = f"{config.camera.source} holds no frames"
            yield Finding("camera", "fault", cause, "set `camera.source` to a camera")
        else:
            size = f"{picture.width}x{picture.height}"
            yield Finding("camera", "ok", f"{config.camera.source} gives {size} frames")
            if picture.mode:
                yield Finding("camera mode", "ok", picture.mode)
            yield check_picture(picture)


def gives_frames(node: Path) -> bool:
    with suppress(CameraError), open_source(CameraConfig(source=str(node))) as source:
        return source.read() is not None
    return False


def list_nodes(
    devices: Path = Path("/dev"), works: Callable[[Path], bool] = gives_frames
) -> Finding:
    """Most cameras have several nodes, and only one gives frames. Stable names come first."""
    stable = {link.resolve(): link for link in devices.glob("v4l/by-id/*")}
    nodes = [node for node in sorted(devices.iterdir()) if re.fullmatch(r"video\d+", node.name)]
    with ThreadPoolExecutor(len(nodes) + 1) as pool:
        working = list(compress(nodes, pool.map(works, nodes)))
    if not nodes:
        return Finding("camera nodes", "ok", f"there are none in {devices}")
    if not working:
        return Finding("camera nodes", "ok", f"{len(nodes)} in {devices}, and none gives frames")
    names = (f"{stable[node]} ({node})" if node in stable else str(node) for node in working)
    remedy = "set `camera.source` to one of them"
    return Finding("camera nodes", "warning", f"these give frames: {', '.join(names)}", remedy)


def main(job: str, config_path: str) -> None:
    try:
        config = load_config(Path(config_path))
    except KioskError as error:  # root could read it, but the door's user cannot
        print_json(bad_configuration(error))
        return
    for finding in check_camera(config) if job == "picture" else [list_nodes()]:
        print_json(finding)


if __name__ == "__main__":
    main(*sys.argv[1:])
