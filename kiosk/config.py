"""A door's configuration: one TOML file, in which a mistake is named with its key."""

import copy
import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, field

from kiosk.errors import KioskError

DEFAULT_PATH = Path("/etc/kiosk/kiosk.toml")

Pin = Annotated[int, Meta(ge=0, le=53)]
Port = Annotated[int, Meta(ge=1, le=65535)]
Group = Annotated[str, Meta(pattern=r"^[^\x00]+\Z")]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table of the file. An unknown key is an error, so that a misspelt one is not ignored."""


class CameraConfig(Section, frozen=True):
    source: str
    width: Annotated[int, Meta(ge=320, le=4096)] = 1280
    height: Annotated[int, Meta(ge=240, le=4096)] = 960
    frames_per_second: Annotated[int, Meta(ge=5, le=120)] = 30
    focus_metres: Annotated[float, Meta(ge=0.1, le=10)] = 0.35
    expose_for_hand: bool = True

    @property
    def is_file(self) -> bool:
        return not (
            self.source == "picamera2" or self.source.startswith("/dev/") or self.source.isdigit()
        )


OutputName = Literal["relay", "green_light", "amber_light", "red_light", "buzzer", "lamp"]
InputName = Literal["exit_button", "contact", "fire", "tamper"]

# Pins that a Pi holds high, or low, from power-on until the door takes them.
PULLED_UP_PINS = range(2, 9)
PULLED_DOWN_PINS = [pin for pin in range(9, 28) if pin not in (14, 15)]  # not the serial port
PI_HEADER_PREFIXES = ("pinctrl-rp1", "pinctrl-bcm")


class BoardConfig(Section, frozen=True):
    driver: Literal["gpiod", "simulated"]
    chip: Annotated[str, Meta(min_length=1)] | None = None  # by default a Pi 4's or 5's header
    relay_pin: Pin = 17
    relay_active_low: bool = False
    green_light_pin: Pin | None = None
    amber_light_pin: Pin | None = None
    red_light_pin: Pin | None = None
    buzzer_pin: Pin | None = None
    lamp_pin: Pin | None = None
    exit_button_pin: Pin | None = None
    exit_button_normally_closed: bool = False
    contact_pin: Pin | None = None
    contact_normally_closed: bool = True
    fire_pin: Pin | None = None
    fire_normally_closed: bool = False
    tamper_pin: Pin | None = None
    tamper_normally_closed: bool = True
    wiegand_d0_pin: Pin | None = None
    wiegand_d1_pin: Pin | None = None
    debounce_seconds: Annotated[float, Meta(ge=0.001, le=0.5)] = 0.02

    def pins(self) -> dict[str, int]:
        """Each wired part's pin, by the name of its key less `_pin`."""
        keys = msgspec.structs.asdict(self).items()
        return {key[:-4]: pin for key, pin in keys if key.endswith("_pin") and pin is not None}

    def __post_init__(self) -> None:
        users: dict[int, str] = {}
        for name, pin in self.pins().items():
            if (other := users.setdefault(pin, name)) != name:
                raise ValueError(f"`{other}_pin` and `{name}_pin` both use pin {pin}")
        if (self.wiegand_d0_pin is None) != (self.wiegand_d1_pin is None):
            raise ValueError("a reader needs both `wiegand_d0_pin` and `wiegand_d1_pin`")
        safe_pins = PULLED_UP_PINS if self.relay_active_low else PULLED_DOWN_PINS
        is_pi_header = self.chip is None or self.chip.startswith(PI_HEADER_PREFIXES)
        if self.driver == "gpiod" and is_pi_header and self.relay_pin not in safe_pins:
            raise ValueError(
                f"`relay_pin` {self.relay_pin} would unlock the door while the Pi boots: with "
                f"`relay_active_low` = {str(self.relay_active_low).lower()}, use one of "
                + ", ".join(map(str, safe_pins))
            )


class DoorConfig(Section, frozen=True):
    unlock_seconds: Annotated[float, Meta(ge=0.1, le=60)] = 5.0
    held_open_seconds: Annotated[float, Meta(ge=0.1, le=3600)] = 30.0
    stuck_button_seconds: Annotated[float, Meta(ge=0.1, le=3600)] = 30.0
    continuous_duty: bool = False
    decided_by: Literal["kiosk", "panel"] = "kiosk"
    most_events: Annotated[int, Meta(ge=100, le=10_000_000)] = 1_000_000
    look_group: Group | None = None
    act_group: Group | None = None
    pictures_group: Group | None = None


class RecognitionConfig(Section, frozen=True):
    liveness: bool = True
    allow_video_replay: bool = False
    # How much the simulated lamp brightens a video file. At 0 the file is a replay.
    simulated_reflection: Annotated[float, Meta(ge=0, le=1)] = 0.0


class ScreenConfig(Section, frozen=True):
    port: Port = 8080
    language: Annotated[str, Meta(pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$")] = "en"
    words_file: Path | None = None


TopicName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*\Z", max_length=200)]


class MqttConfig(Section, frozen=True):
    host: Annotated[str, Meta(min_length=1, max_length=253)]
    door_id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+\Z", max_length=64)]
    port: Port | None = None  # 8883, or 1883 without TLS
    tls: bool = True
    ca_file: Path | None = None
    username: str | None = None
    password_file: Path | None = None
    topic_prefix: TopicName = "kiosk"
    discovery: bool = True
    discovery_prefix: TopicName = "homeassistant"
    send_names: bool = False  # an erasure cannot reach a broker's or a subscriber's history
    remote_unlock: bool = False

    def __post_init__(self) -> None:
        if (self.username is None) != (self.password_file is None):
            raise ValueError("`username` and `password_file` go together")
        if self.remote_unlock and self.username is None:
            raise ValueError("`remote_unlock` needs a broker that asks for a `username`")
        if self.ca_file and not self.tls:
            raise ValueError("`ca_file` has no use with `tls` = false")


class OsdpConfig(Section, frozen=True):
    device: Path
    key_file: Path
    address: Annotated[int, Meta(ge=0, le=126)] = 0
    baud_rate: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600
    card_bits: Literal[26, 34] = 26


SocketName = Literal["look", "act", "pictures", "display"]


class Config(Section, frozen=True):
    state_dir: Path
    camera: CameraConfig
    board: BoardConfig
    socket_dir: Path | None = None
    door: DoorConfig = field(default_factory=DoorConfig)
    recognition: RecognitionConfig = field(default_factory=RecognitionConfig)
    screen: ScreenConfig = field(default_factory=ScreenConfig)
    mqtt: MqttConfig | None = None
    osdp: OsdpConfig | None = None

    def __post_init__(self) -> None:
        if any(map(self.socket_group, get_args(SocketName))) and self.socket_dir is None:
            raise ValueError(
                "the groups under [door] need a `socket_dir`, such as /run/kiosk, "
                "because `state_dir` is private"
            )

    def socket_path(self, name: SocketName) -> Path:
        return (self.socket_dir or self.state_dir) / f"{name}.sock"

    def socket_group(self, name: SocketName) -> str | None:
        return getattr(self.door, "pictures_group" if name == "display" else f"{name}_group")


def _choices(message: str) -> str:
    """msgspec names a key that has a wrong word, but not the right words."""
    found = re.fullmatch(r"Invalid enum value .* - at `(\w+)\.(\w+)`", message)
    if not found:
        return ""
    table = Config.__annotations__[found[1]]
    section = next(iter(get_args(table)), table)
    return f"; use one of {', '.join(map(repr, get_args(section.__annotations__[found[2]])))}"


def load_config(path: Path) -> Config:
    """Read the file, and refuse a real door that a video would open unless it says so."""
    config = read_config(path)
    has_no_lamp = config.board.driver != "simulated" and config.board.lamp_pin is None
    if has_no_lamp and not config.recognition.allow_video_replay:
        raise KioskError(
            f"mistake in {path}: this door has no lamp, so a video of someone's hand would open it",
            "wire a lamp and set `lamp_pin` under [board], or accept the risk with "
            "`allow_video_replay = true` under [recognition]",
        )
    return config


def read_config(path: Path) -> Config:
    """Read the file. Relative paths in it count from the file's own folder."""
    folder = path.resolve().parent

    def decode_path(_: type, value: Any) -> Path:
        if not isinstance(value, str) or not value or "\0" in value:
            raise ValueError("Expected a path in quotes")
        if value.startswith("~"):  # the daemon and a technician have different homes
            raise ValueError("Expected a path in full, without ~")
        return folder / value

    try:
        text = path.read_text(encoding="utf-8-sig")
        config = msgspec.toml.decode(text, type=Config, dec_hook=decode_path)
    except OSError as error:
        raise KioskError(f"cannot read the configuration {path}: {error.strerror}") from error
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        message = re.sub(r"`\$\.", "`", str(error))
        raise KioskError(f"mistake in {path}: {message}{_choices(message)}") from error
    if config.camera.is_file:
        camera = copy.replace(config.camera, source=str(folder / config.camera.source))
        config = copy.replace(config, camera=camera)
    return config
