import msgspec

from kiosk.ipc.messages import Flicker, LampTick
from tests.lamp.test_pattern import switch_times
from tests.support.programs import wait_for


def test_the_door_flickers_tells_the_recogniser_and_leaves_the_lamp_off(door):
    door.say(Flicker(True))
    wait_for(lambda: len(door.wires.changes("lamp")) >= 5)
    door.say(Flicker(False), door.verdict(None))
    door.wait_for_events(1, "denied")
    wait_for(lambda: not door.status().outputs["lamp"])
    changes = door.wires.changes("lamp")

    def heard():
        lines = (door.folder / "heard").read_bytes()
        return switch_times(msgspec.json.Decoder(LampTick).decode_lines(lines))

    wait_for(lambda: len(heard()) == len(changes))
    assert all(told <= moved for told, (_, moved) in zip(heard(), changes, strict=True))
