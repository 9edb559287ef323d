"""Ask a running door, or tell it to act. Each call makes a connection of its own."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing

import msgspec

from kiosk import control
from kiosk.config import Config, SocketName
from kiosk.control import sockets
from kiosk.errors import KioskError
from kiosk.events.record import Event, EventQuery
from kiosk.ipc.messages import encode_line

SILENCE_SECONDS = 10.0


class DoorUnreachable(KioskError):
    """The daemon is stopped or frozen, or this user may not open its socket."""


class DoorStopped(DoorUnreachable):
    """Nothing listens on the socket."""


class DoorClient:
    def __init__(self, config: Config, silence_seconds: float = SILENCE_SECONDS) -> None:
        self._config = config
        self._silence_seconds = silence_seconds

    def status(self) -> control.Status:
        return self._ask("look", control.AskStatus(), control.Status)

    def act(self, action: control.AnyAction) -> str:
        """Return what the door did, or raise KioskError with its reason for refusing."""
        dated = msgspec.structs.replace(action, asked_at=time.monotonic())
        return self._ask("act", dated, control.Done).text

    def follow(self, credentials: bool = False) -> Generator[control.Update]:
        """Updates as they come, starting with a Status. Raises DoorUnreachable at their end."""
        request = control.Follow(credentials)
        with closing(self._answers("act" if credentials else "look", request)) as answers:
            for answer in answers:
                if isinstance(answer, control.Update):
                    yield answer

    def displays(self) -> Generator[control.Display]:
        """What the person at the door is told, at least every two seconds, and nothing else."""
        with closing(self._answers("display", control.Follow())) as answers:
            yield from (answer for answer in answers if isinstance(answer, control.Display))

    def events(self, query: EventQuery) -> Iterator[Event]:
        """Stored events with their names. `control.event_reader` needs no running door."""
        with closing(self._answers("look", control.AskEvents(query))) as answers:
            for page in answers:
                if not isinstance(page, control.Events) or not page.events:
                    return
                yield from page.events

    def _ask[Expected](
        self, name: SocketName, request: control.Request, expected: type[Expected]
    ) -> Expected:
        with closing(self._answers(name, request)) as answers:
            answer = next(answers)
        if not isinstance(answer, expected):
            raise KioskError(f"the door answered with {type(answer).__name__}")
        return answer

    def _answers(self, name: SocketName, request: control.Request) -> Generator[control.Answer]:
        path = self._config.socket_path(name)
        decoder = msgspec.json.Decoder(control.Answer)
        try:
            with sockets.connect(path, self._silence_seconds) as door, door.makefile("rb") as lines:
                door.sendall(encode_line(request))
                while (line := lines.readline()).endswith(b"\n"):
                    answer = decoder.decode(line)
                    if isinstance(answer, control.Refused):
                        raise KioskError(answer.text)
                    yield answer
        except (FileNotFoundError, ConnectionRefusedError) as error:
            raise DoorStopped("the door is not running: try `systemctl start kiosk`") from error
        except PermissionError as error:
            group = self._config.socket_group(name)
            remedy = f"use sudo, or join the group {group}" if group else "use sudo"
            raise DoorUnreachable(f"you may not open {path}", remedy) from error
        except OSError as error:
            raise DoorUnreachable(f"the door does not answer: {error}") from error
        except msgspec.DecodeError as error:
            raise DoorUnreachable(f"the door runs another release: restart it ({error})") from error
        raise DoorUnreachable("the door closed the connection")
