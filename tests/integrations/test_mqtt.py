"""`kiosk mqtt` between the real door process and a real mosquitto, over TLS."""

import gc
import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime

import jinja2
import pytest

from kiosk.config import MqttConfig
from kiosk.control import Lockdown
from kiosk.integrations.mqtt.broker import Broker, BrokerLost
from tests.support.broker import Mosquitto
from tests.support.door import ScriptedDoor, rules_with
from tests.support.programs import freeze, kiosk, wait_for
from tests.support.servers import background

pytestmark = pytest.mark.slow

# From Home Assistant's pages on MQTT discovery and on each platform: required keys, then others.
COMMON_KEYS = {"availability_topic", "device", "name", "origin", "qos", "unique_id"}
SENSOR_KEYS = {"device_class", "entity_category", "value_template"}
SENSOR_KEYS |= {"json_attributes_topic", "json_attributes_template"}
PLATFORM_KEYS = {
    "lock": ({"command_topic"}, {"command_template", "retain", "state_topic", "value_template"}),
    "event": ({"state_topic", "event_types"}, set()),
    "sensor": ({"state_topic"}, SENSOR_KEYS),
    "binary_sensor": ({"state_topic"}, SENSOR_KEYS),
}


class Building:
    """A broker, a door, the link between them, and a subscriber in Home Assistant's place."""

    def __init__(self, folder, stack):
        self.folder, self.stack, self.mosquitto = folder, stack, Mosquitto(folder)
        self.port, self.heard = self.mosquitto.port, []
        self.start_broker()
        self.door = stack.enter_context(ScriptedDoor(folder / "door", rules_with()))
        self.subscriber = stack.enter_context(self.mosquitto.subscriber(self.heard))

    def start_broker(self):
        self.broker = self.stack.enter_context(self.mosquitto.running())

    @contextmanager
    def link(self, expect="broker: connected", **keys):
        usual = {"host": "127.0.0.1", "port": self.port, "door_id": "front", "username": "door"}
        keys = usual | {"password_file": "../password", "ca_file": "../ca.pem"} | keys
        table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items() if value)
        config = self.door.folder / "link.toml"
        config.write_text(f"{self.door.config_path.read_text()}\n[mqtt]\n{table}")
        (log := self.folder / "link.log").write_text("")
        with background([sys.executable, "-m", "kiosk", "--config", config, "mqtt"], log) as link:
            self.wait_until_it_says(expect)
            self.wait_until_it_says("door: connected")
            yield link
        assert "Traceback" not in log.read_text(), log.read_text()

    def wait_until_it_says(self, words):
        wait_for(lambda: words in (self.folder / "link.log").read_text())

    def latest(self, topic):
        return dict(self.heard).get(topic)

    def wait_until(self, availability):
        wait_for(lambda: self.latest("kiosk/front/availability") == availability)

    def events(self):
        return [json.loads(body) for topic, body in self.heard if topic == "kiosk/front/event"]

    def entities(self):
        found = ((topic.split("/"), body) for topic, body in self.heard if body)
        return {(t[1], t[3]): json.loads(body) for t, body in found if t[0] == "homeassistant"}

    def shown(self, *key):
        """An entity's state, worked out from its discovery message as Home Assistant does."""
        entity = self.entities()[key]
        body = self.latest(entity["state_topic"])
        return body and jinja2.Template(entity["value_template"]).render(
            value_json=json.loads(body)
        )

    def press_unlock(self, seconds_ago=0, retain=False):
        lock = self.entities()["lock", "lock"]
        sent_at = datetime.fromtimestamp(time.time() - seconds_ago, UTC)
        body = jinja2.Template(lock["command_template"]).render(value="UNLOCK", now=lambda: sent_at)
        self.subscriber.publish(lock["command_topic"], body, 1, retain).wait_for_publish(30)


@pytest.fixture
def building(tmp_path):
    with ExitStack() as stack:
        yield Building(tmp_path, stack)


def test_the_door_appears_in_home_assistant_and_its_entities_follow_it(building):
    door = building.door
    with building.link() as link:
        building.wait_until(b"online")
        entities = building.entities()
        assert len({entity["unique_id"] for entity in entities.values()}) == 11
        for (platform, _), entity in entities.items():
            required, optional = PLATFORM_KEYS[platform]
            assert required <= set(entity) <= required | optional | COMMON_KEYS
        assert building.shown("lock", "lock") == "LOCKED"
        assert {building.shown(*key) for key in entities if key[0] == "binary_sensor"} == {"OFF"}

        door.set_input("contact", True)
        wait_for(lambda: building.shown("binary_sensor", "forced_open") == "ON")
        assert building.shown("binary_sensor", "contact") == "ON"
        door.set_input("contact", False)
        door.show_hand("ada")
        wait_for(lambda: building.shown("sensor", "latest_event") == "locked")
        granted = next(event for event in building.events() if event["event_type"] == "granted")
        assert granted["person_id"] == "ada"
        assert not any(b"Ada" in body for _, body in building.heard)
        door.set_input("fire", True)
        wait_for(lambda: building.shown("lock", "lock") == "UNLOCKED")
        door.rules_path.write_text("damaged")
        wait_for(lambda: building.shown("binary_sensor", "health") == "ON")

        door.stop()
        building.wait_until(b"offline")
        door.start()
        building.wait_until(b"online")
        link.kill()
        building.wait_until(b"offline")


def test_events_from_an_outage_of_the_broker_or_the_link_come_afterwards_in_order(building):
    door = building.door

    def make_events(count):
        for number in range(count):
            door.client.act(Lockdown(on=number % 2 == 0))

    with building.link(send_names=True) as link:
        building.wait_until(b"online")
        make_events(2)
        wait_for(building.events)
        building.broker.terminate()
        building.broker.wait()
        make_events(250)
        building.start_broker()
        wait_for(lambda: len(building.events()) >= 252)
        link.terminate()
        assert link.wait(30) == 0
        building.wait_until(b"offline")
    door.show_hand("ada")
    door.wait_for_events(1, "locked")
    with building.link(send_names=True):
        wait_for(lambda: building.events()[-1]["id"] == door.events()[-1].id)
    ids = list(dict.fromkeys(event["id"] for event in building.events()))
    assert ids == list(range(ids[0], ids[-1] + 1))
    assert "Ada" in [event["person"] for event in building.events()]


def test_only_a_fresh_command_to_a_door_that_allows_it_unlocks(building):
    door = building.door
    with building.link():
        building.wait_until(b"online")
        building.press_unlock()
        building.wait_until_it_says("remote_unlock` is off")
    building.press_unlock(seconds_ago=-4, retain=True)
    with building.link(remote_unlock=True):
        building.wait_until_it_says("it is retained")
        building.press_unlock(retain=True)
        building.press_unlock(seconds_ago=60)
        building.wait_until_it_says("seconds old")
        freeze(door.process)
        building.press_unlock()
        building.wait_until_it_says("command ignored: the door does not answer")
        door.process.send_signal(signal.SIGCONT)
        door.wait_for_events(1, "action")
        assert True not in door.relay_moves()

        building.press_unlock()
        door.wait_for_events(1, "locked")
        assert door.relay_moves().count(True) == 1
        assert "mqtt" in str(door.events("action"))


def test_a_wrong_password_or_an_unknown_certificate_is_named(building):
    with building.link(expect="check the user name", username="nobody"):
        pass
    with building.link(expect="CERTIFICATE_VERIFY_FAILED", ca_file=None):
        pass
    assert building.entities() == {}
    assert "MQTT is off" in kiosk(building.door.config_path, "mqtt", exit_code=1).stderr


# paho leaves the socket of a refused handshake to the garbage collector.
@pytest.mark.filterwarnings("ignore:unclosed <ssl.SSLSocket:ResourceWarning")
def test_a_private_ca_from_mosquittos_recipe_works_and_name_and_signer_are_checked(tmp_path):
    mosquitto = Mosquitto(tmp_path)
    authority = "req -new -x509 -extensions v3_ca -nodes -subj /CN=authority"
    for command in (  # as in mosquitto-tls(7), in place of the broker's own certificate
        f"{authority} -keyout ca.key -out ca.crt",
        f"{authority} -keyout other.key -out other.crt",
        "req -new -key key -subj /CN=localhost -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out ca.pem",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)

    def connect(host, ca_file):
        login = {"username": "door", "password_file": tmp_path / "password"}
        settings = MqttConfig(host, "front", mosquitto.port, ca_file=tmp_path / ca_file, **login)
        with closing(Broker(settings, print)) as broker:
            broker.connect()

    with mosquitto.running():
        connect("localhost", "ca.crt")
        with pytest.raises(BrokerLost, match="mismatch"):
            connect("127.0.0.1", "ca.crt")
        with pytest.raises(BrokerLost, match="CERTIFICATE_VERIFY_FAILED"):
            connect("localhost", "other.crt")
    gc.collect()
