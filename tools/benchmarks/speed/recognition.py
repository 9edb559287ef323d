"""The rows that compare recognition with the peer's."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import videos
from benchmarks.speed.cache import REAL_HANDS, SOURCE
from benchmarks.speed.probes import owners, strangers
from benchmarks.speed.sides import ask, medians
from benchmarks.speed.sites import gallery_of, site_of
from benchmarks.speed.table import Row
from benchmarks.speed.walk_ups import rounds, site_for
from benchmarks.speed.worker import RATE
from kiosk.matching.gallery import Gallery
from kiosk.matching.matcher import SHORTLIST_HANDS
from kiosk.matching.template import read_hand
from kiosk_admin.enrolment.pictures import find_in_picture
from kiosk_admin.enrolment.reading import shared_finder
from kiosk_admin.site.people import find_person
from kiosk_admin.site.store import open_site

SHOWN_OWNERS = 40  # a site of 100 hands has them all
ROUNDS = 3

# A site, a video, and the order of its frames unless it plays as it is.
type Showing = tuple[Path, Path, list[int] | None]


def _pictures() -> dict[str, list[Path]]:
    return {
        "an owner": [hand.later[0] for hand in owners()[:SHOWN_OWNERS]] * ROUNDS,
        "a stranger": [hand.later[0] for hand in strangers()] * ROUNDS,
    }


def tracked() -> Iterator[Row]:
    site = site_of(1000)
    for who, pictures in _pictures().items():
        steady, moving, tracking = medians(
            pictures,
            lambda path: ask("ours", "tracked_verdict", site, path),
            lambda path: ask("ours", "tracked_verdict", site, path, True),
            lambda path: ask("peer", "tracking", path),
        )
        work = f"Tracked frame to verdict, 1,000 hands, {who}"
        yield Row(work, steady, "ms", 1, ("MediaPipe's tracking", tracking))
        yield Row("The same if the hand has just moved far", moving, "ms", None, ("", tracking))


def growth() -> Iterator[Row]:
    for who, pictures in _pictures().items():
        large, small = medians(
            pictures,
            lambda path: ask("ours", "tracked_verdict", site_of(10_000), path),
            lambda path: ask("ours", "tracked_verdict", site_of(100), path),
        )
        work = f"Tracked frame to verdict, 10,000 hands, {who}"
        yield Row(work, large, "ms", 1.5, ("100 hands", small))


def shortlist() -> Iterator[Row]:
    """Of every later picture of every owner. One that is refused for its quality is not ranked."""
    listed = []
    gallery = Gallery(gallery_of(10_000))
    with open_site(site_of(10_000)) as site:
        people = {hand.name: find_person(site, hand.name) for hand in owners()}
    for shown in owners():
        for path in shown.later if (person := people[shown.name]) else ():
            frame, hand = find_in_picture(path, shared_finder())
            if person and hand and (template := read_hand(frame, hand).template):
                rows = gallery.ranker.shortlist(template.features, gallery.ranked, SHORTLIST_HANDS)
                listed.append(person.id.encode() in gallery.person_ids[rows])
    work = f"Right hand in the shortlist, 10,000 hands ({sum(listed)} of {len(listed)})"
    yield Row(work, 100 * sum(listed) / len(listed), "%", 99.5, at_least=True)


def still() -> Iterator[Row]:
    ours, from_file = medians(
        [path for pictures in _pictures().values() for path in pictures],
        lambda path: ask("ours", "still", site_of(1000), path),
        lambda path: ask("peer", "still", path),
    )
    work = "Still picture, file to verdict, 1,000 hands"
    yield Row(work, ours, "ms", 1.2, ("MediaPipe, given the file,", from_file))


def _watch(showings: list[Showing], admits: bool | None = True) -> list[float]:
    return medians(
        showings,
        lambda showing: ask("ours", "watch", *showing, admits),
        lambda showing: ask("peer", "watch", *showing[1:]),
    )


def walk_up() -> Iterator[Row]:
    def row(name: str, showings: list[Showing], admits: bool | None = True) -> Row:
        ours, peer = _watch(showings, admits)
        return Row(f"CPU for a walk-up, {name}", ours, "ms", 0.5, ("MediaPipe's tracking", peer))

    yield row("drawn, 5 s", [(site_of(1000), videos.walk_up(), None)] * ROUNDS)
    if SOURCE == "real":
        real: list[Showing] = [
            (site_for(number), each.clip.path, each.file_order)
            for number, turns in enumerate(rounds())
            for each in turns
        ]
        yield row(f"{len(real)} real ones", real, admits=None)
        slow = REAL_HANDS / "videos" / "back-bending-fingers.mp4"
        yield row("a slow real one, 10 s", [(site_of(1000), slow, None)] * ROUNDS)


def idle() -> Iterator[Row]:
    ours, peer = _watch([(site_of(1000), videos.empty_scene(), None)] * ROUNDS, admits=False)
    yield Row("CPU for 10 s of an empty scene", ours, "ms", 0.1, ("MediaPipe", peer))
    # At worst, the hand came just after the frame before the first that shows it.
    moments = [(frame - 1) / RATE for frame in videos.APPEARANCES]
    delays = ask("ours", "notice", site_of(1000), videos.appearing_hands(), moments)
    yield Row(f"A hand is noticed, the slowest of {len(delays)}", max(delays), "ms", 150)


def features() -> Iterator[Row]:
    for job, work, library, target in (
        ("msalbp_of_finger", "MSALBP of one finger, 30×150", "scikit-image", 0.25),
        ("bsif_of_knuckle", "BSIF, 17×17 and 12 bits, on 160×180", "`cv2.filter2D`", 0.5),
    ):
        ours, peer = medians(
            [(job, hand.later[0]) for hand in strangers()],
            lambda words: ask("ours", *words),
            lambda words: ask("peer", *words),
        )
        yield Row(work, ours, "ms", target, (library, peer))
