"""The door gives each recogniser the configuration that it started with.

The file may have been edited since, say to a test clip that was never checked against the board.
"""

import json
import os
from pathlib import Path

import msgspec

from kiosk.config import Config, load_config

VARIABLE = "KIOSK_RUNNING_CONFIG"


def hand_over(config: Config) -> dict[str, str]:
    """For the recogniser's environment."""
    return {VARIABLE: json.dumps(msgspec.to_builtins(config, enc_hook=str))}


def take_over(config_path: Path) -> Config:
    """Only a recogniser that no door started reads the file."""
    if VARIABLE not in os.environ:
        return load_config(config_path)
    return msgspec.convert(json.loads(os.environ[VARIABLE]), Config, dec_hook=lambda _, p: Path(p))
