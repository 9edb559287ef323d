"""One connection to the broker. Nothing is queued beyond its end, in either direction."""

import ssl
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from kiosk.config import MqttConfig
from kiosk.errors import KioskError
from kiosk.integrations.link import read_secret, say
from kiosk.integrations.mqtt.topics import topic

KEEPALIVE_SECONDS = 15
ANSWER_SECONDS = 15.0


class BrokerLost(KioskError):
    """The broker cannot be reached, or refuses. Connect again."""


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Checks the broker's chain of signatures, its dates and its name."""
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise KioskError(f"cannot use `mqtt.ca_file` {ca_file}: {error}") from error
    # The strict profile demands extensions that Mosquitto's own recipe for a CA leaves out.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


class Broker:
    def __init__(self, mqtt: MqttConfig, on_command: Callable[[bytes, bool], None]) -> None:
        self._mqtt = mqtt
        self._changed = threading.Condition()
        self._answers = 0
        self._lost: str | None = None
        client = self._client = Client(
            CallbackAPIVersion.VERSION2,
            f"hand-kiosk-{mqtt.door_id}",
            protocol=MQTTv5,
            reconnect_on_failure=False,
        )
        if mqtt.tls:
            client.tls_set_context(tls_context(mqtt.ca_file))
        if mqtt.password_file:
            client.username_pw_set(mqtt.username, read_secret(mqtt.password_file))
        client.will_set(topic(mqtt, "availability"), "offline", qos=1, retain=True)
        client.on_connect = client.on_publish = self._on_answer
        client.on_subscribe = self._on_subscribe
        client.on_disconnect = lambda *_: self._lose("the connection has ended")
        client.on_message = lambda _client, _data, m: on_command(bytes(m.payload), m.retain)

    def connect(self) -> None:
        mqtt = self._mqtt
        port = mqtt.port or (8883 if mqtt.tls else 1883)
        try:
            self._client.connect(mqtt.host, port, KEEPALIVE_SECONDS, clean_start=True)
        except (OSError, ValueError) as error:
            raise BrokerLost(f"cannot reach {mqtt.host}:{port}: {error}") from error
        self._client.loop_start()
        self._await_answers(1)
        # Without this option the broker hides the flag of a retained command that arrives live.
        options = SubscribeOptions(qos=0, retainAsPublished=True)
        self._client.subscribe(topic(mqtt, "command"), options=options)
        self._await_answers(1)

    def publish(self, messages: Iterable[tuple[str, bytes]], retain: bool) -> None:
        """Return once the broker has accepted them all, in this order."""
        sent = [self._client.publish(name, payload, 1, retain) for name, payload in messages]
        self._await_answers(len(sent))

    def close(self) -> None:
        """Leave, and have the broker publish the last will."""
        self._client.disconnect(ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message"))
        self._client.loop_stop()

    def _await_answers(self, count: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._lost or self._answers >= count, ANSWER_SECONDS)
            if self._lost or self._answers < count:
                raise BrokerLost(self._lost or "it does not answer")
            self._answers -= count

    def _on_answer(self, _client: Client, _data: Any, _id: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure:
            self._lose(f"it refuses: {reason}; check the user name, password and rights")
        else:
            self._count_answer()

    def _on_subscribe(self, _client: Client, _data: Any, _id: int, reasons: Any, _: Any) -> None:
        if reasons[0].is_failure:
            say(f"broker: it passes on no commands: {reasons[0]}")
        self._count_answer()

    def _count_answer(self) -> None:
        with self._changed:
            self._answers += 1
            self._changed.notify()

    def _lose(self, cause: str) -> None:
        with self._changed:
            self._lost = self._lost or cause
            self._changed.notify()
