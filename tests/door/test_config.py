import re
from pathlib import Path

import msgspec
import pytest

from kiosk.config import Config, load_config
from kiosk.errors import KioskError
from kiosk.ipc.handover import hand_over, take_over
from tests.support.door import write_config


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"board": {"lamp_pin": 17}}, "`relay_pin` and `lamp_pin` both use pin 17"),
        ({"board": {"fire_pin": 5, "contact_pin": 5}}, "`contact_pin` and `fire_pin`"),
        ({"board": {"wiegand_d0_pin": 5}}, "both `wiegand_d0_pin` and `wiegand_d1_pin`"),
        ({"board": {"relay_pin": 99}}, "`board.relay_pin`"),
        ({"board": {"relay_activ_low": True}}, "`relay_activ_low`"),
        ({"board": {"driver": "gpiod", "relay_active_low": True}}, "`relay_pin` 17 would unlock"),
        ({"board": {"driver": "gpiod", "relay_pin": 4}}, "`relay_pin` 4 would unlock"),
        ({"board": {"driver": "gpiod", "relay_pin": 14}}, "`relay_pin` 14 would unlock"),
        ({"board": {"driver": "gpiod", "chip": "pinctrl-rp1", "relay_pin": 4}}, "would unlock"),
        ({"board": {"chip": ""}}, "`board.chip`"),
        ({"board": {"driver": "GPIO"}}, "`board.driver`; use one of 'gpiod', 'simulated'"),
        ({"osdp": {"card_bits": 30}}, "`osdp.card_bits`; use one of 26, 34"),
        ({"door": {"unlock_seconds": 600}}, "`door.unlock_seconds`"),
        ({"door": {"unlock_seconds": "5"}}, "`door.unlock_seconds`"),
        ({"door": {"look_group": "staff"}}, "need a `socket_dir`"),
        ({"door": {"act_group": "a\0"}}, "`door.act_group`"),
        ({"top": {"socket_dir": 5}}, "`socket_dir`"),
        ({"top": {"state_dir": "~/door"}}, "in full, without ~ - at `state_dir`"),
    ],
)
def test_a_mistake_is_named_with_its_key(tmp_path, tables, words):
    with pytest.raises(KioskError, match=re.escape(words)):
        load_config(write_config(tmp_path, **tables))


@pytest.mark.parametrize("value", ["[" * 2000, "9" * 5000], ids=["deep", "long"])
def test_a_value_beyond_the_parser_is_a_mistake_and_no_crash(tmp_path, value):
    (path := tmp_path / "kiosk.toml").write_text(f"state_dir = {value}")
    with pytest.raises(KioskError, match="mistake in"):
        load_config(path)


def test_the_reference_names_every_key():
    def keys(kind):
        for field in getattr(kind, "fields", ()):
            tables = [t for t in getattr(field.type, "types", [field.type]) if hasattr(t, "fields")]
            yield from keys(tables[0]) if tables else [field.name]

    page = (Path(__file__).parents[2] / "docs/configuration.md").read_text()
    names = list(keys(msgspec.inspect.type_info(Config)))
    assert "relay_pin" in names
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_recogniser_gets_the_very_configuration_that_the_door_started_with(tmp_path, monkeypatch):
    tables = {"mqtt": {"host": "h", "door_id": "d"}, "osdp": {"device": "a", "key_file": "k"}}
    path = write_config(tmp_path / "Zoë", board={"lamp_pin": 18}, **tables)
    config = load_config(path)
    monkeypatch.setenv(*hand_over(config).popitem())
    path.write_text("half edited")
    assert take_over(path) == config
