"""What the demo shows, and how it checks that the door did right."""

import webbrowser
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from kiosk.errors import KioskError
from kiosk.events.record import Event
from kiosk_admin.demo import self_enrolment, synthetic
from kiosk_admin.demo.door import DemoDoor
from kiosk_admin.enrolment.enrol import Outcome, Terms, enrol_files
from kiosk_admin.enrolment.folders import Applicant
from kiosk_admin.enrolment.guided import Say
from kiosk_admin.operations.enrolment import enrol_at_webcam
from kiosk_admin.site.store import create_site

SEEDS = {"Ada": 1, "Ben": 2, "Cleo": 3}
STRANGER = 99
TERMS = Terms("the demo")
RELOCK_SECONDS = 4  # of empty doorway after an admission
VIDEO_LIMIT_SECONDS = 180
CAMERA_SECONDS = 45


@dataclass(frozen=True)
class Scene:
    caption: str
    seed: int
    admits: str | None
    is_photo: bool = False

    def frames(self) -> Iterator[np.ndarray]:
        if self.is_photo:
            return synthetic.photo_frames(self.seed)
        return synthetic.walk_up_frames(self.seed, linger=RELOCK_SECONDS if self.admits else 0)


SCENES = (
    Scene("Ada shows her open hand, bends her fingers, and opens them again.", SEEDS["Ada"], "Ada"),
    Scene("A stranger does the same.", STRANGER, None),
    Scene("Someone holds up a photograph of Ben's hand.", SEEDS["Ben"], None, is_photo=True),
    Scene("Ben comes himself.", SEEDS["Ben"], "Ben"),
)
AFTER_APPROVAL = Scene("Dora comes back.", self_enrolment.SEED, self_enrolment.NAME)


def play_synthetic(folder: Path, say: Say, *, browser: bool) -> None:
    say(f"In the office: drawing the hands of {', '.join(SEEDS)}, and enrolling them.")
    people = [Applicant(name, synthetic.write_stills(folder, seed)) for name, seed in SEEDS.items()]
    with create_site(folder / "site") as site:
        check_enrolled(enrol_files(site, people, TERMS))
        say("Drawing a video of the doorway, and bringing a signed bundle to the door.")
        frames = chain.from_iterable(scene.frames() for scene in SCENES)
        video = folder / "doorway.mp4"
        synthetic.write_video(video, chain(frames, self_enrolment.invite_and_film(site)))
        door = DemoDoor(folder, site, str(video))
        with _screen(door, say, browser=browser):
            _play(door, SCENES, say, self_enrolment.CAPTION)
            say("\nIn the office: collecting her enrolment, approving it, and updating the door.")
            check_enrolled(self_enrolment.collect_and_approve(site, door))
            door.update(site)
            synthetic.write_video(video, AFTER_APPROVAL.frames())
            _play(door, [AFTER_APPROVAL], say)
    say("\nThe door opened for Ada, Ben and Dora, and for neither the stranger nor the photograph.")
    say("To try your own hand: kiosk-admin demo --camera 0")


def _play(door: DemoDoor, scenes: Sequence[Scene], say: Say, *further_captions: str) -> None:
    captions = chain((scene.caption for scene in scenes), further_captions)
    with closing(door.run(VIDEO_LIMIT_SECONDS)) as events:
        check_story(scenes, list(_narrate(events, captions, say)))


def play_camera(folder: Path, camera: str, say: Say, *, browser: bool) -> None:
    say("In the office: enrolling your hand. It is deleted when the demo ends.")
    with create_site(folder / "site") as site:
        check_enrolled(enrol_at_webcam(site, "you", camera, TERMS, say))
        door = DemoDoor(folder, site, camera)
    with _screen(door, say, browser=browser), closing(door.run(CAMERA_SECONDS)) as events:
        say(f"\nYou have {CAMERA_SECONDS} seconds. Show your open hand, make a fist, and open it.")
        say("Then try someone else's hand, or a photograph of yours.")
        kinds = [event.kind for event in _narrate(events, iter(()), say)]
    if "granted" not in kinds:
        raise KioskError("the door never opened; its screen (--browser) shows what it is missing")
    say("\nThe door knew your hand. All that the demo kept of it is now deleted.")


def check_story(scenes: Iterable[Scene], events: list[Event]) -> None:
    wanted = [scene.admits for scene in scenes]
    attempts = [event for event in events if event.kind in ("granted", "denied")]
    admitted = [event.person if event.kind == "granted" else None for event in attempts]
    if admitted != wanted:
        did, should = (
            ", ".join(name or "refused" for name in names) for names in (admitted, wanted)
        )
        raise KioskError(f"the door did the wrong thing: [{did}] in place of [{should}]")
    moves = [event.kind for event in events if event.kind in ("granted", "unlocked", "locked")]
    if moves != ["granted", "unlocked", "locked"] * sum(name is not None for name in wanted):
        raise KioskError(f"the lock did the wrong thing: {', '.join(moves)}")


def check_enrolled(outcome: Outcome) -> None:
    for refusal in outcome.refusals:
        raise KioskError(f"enrolment refused {refusal.source}: {refusal.reason}")


@contextmanager
def _screen(door: DemoDoor, say: Say, *, browser: bool) -> Iterator[None]:
    with door.screen() as address:
        say("At the door: the real daemon, with its default settings and a simulated lock.")
        say(f"Watch its screen at {address}" + ("" if browser else " (--browser opens it)"))
        if browser:
            webbrowser.open(address)
        yield


def _narrate(events: Iterable[Event], captions: Iterator[str], say: Say) -> Iterator[Event]:
    """Each caption comes once the door is ready for its scene."""
    for event in events:
        if event.kind in ("granted", "denied", "unlocked", "locked", "fault", "enrolment"):
            about = {
                "enrolment": f"{event.reason} {event.detail}",
                "granted": event.person,
                "denied": event.reason,
                "fault": event.detail,
            }
            clock = f"{event.time.astimezone():%H:%M:%S}"
            say(f"  {clock}  {event.kind:10}{about.get(event.kind, '')}".rstrip())
        if event.kind in ("started", "denied", "locked") and (caption := next(captions, None)):
            say(f"\n{caption}")
        yield event
