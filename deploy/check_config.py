"""For the installer: check that the units can run a configuration, and print what is on."""

import grp
import os
import sys
import tomllib
from pathlib import Path
from typing import get_args

from kiosk.config import SocketName, load_config
from kiosk.errors import KioskError

path = Path(sys.argv[1])
try:
    config = load_config(path)
except KioskError as error:
    sys.exit(str(error).replace(str(path), "the configuration"))
if config.state_dir != Path("/var/lib/kiosk"):
    sys.exit('`state_dir` must be "/var/lib/kiosk", since the service may write nowhere else')
if config.socket_dir not in (None, Path("/run/kiosk")):
    sys.exit('`socket_dir` must be "/run/kiosk", since the service may write nowhere else')
if config.camera.is_file:
    video = Path(config.camera.source)
    if not (video.is_relative_to("/etc/kiosk") and os.access(video, os.R_OK)):
        sys.exit("`camera.source` is a video file, so the user kiosk must read it in /etc/kiosk")
own_groups = [group.gr_name for group in grp.getgrall() if group.gr_gid in os.getgroups()]
for name in get_args(SocketName):
    if config.socket_group(name) not in (None, *own_groups):
        sys.exit(f"`door.{name}_group` must be a group of the user kiosk: {', '.join(own_groups)}")

switched_on = list(tomllib.loads(path.read_text(encoding="utf-8-sig")))
if config.mqtt and config.mqtt.remote_unlock:
    switched_on.append("remote_unlock")
# The units name these groups.
sockets_needed: dict[str, list[SocketName]] = {
    "screen": ["pictures"],
    "mqtt": ["look"],
    "remote_unlock": ["act"],
    "osdp": ["act"],
}
for feature in switched_on:
    for name in sockets_needed.get(feature, []):
        if config.socket_group(name) != f"kiosk-{name}":
            sys.exit(f'`door.{name}_group` must be "kiosk-{name}", since `{feature}` is on')
print(*switched_on)
