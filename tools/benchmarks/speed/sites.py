"""Sites of any size: the hands that will be shown, and filler for the rest."""

import os
import shutil
from functools import cache, partial
from pathlib import Path

from benchmarks.speed.cache import REAL_HANDS, SOURCE, cached
from benchmarks.speed.filler import filler_crops
from benchmarks.speed.probes import owners
from kiosk_admin.demo.synthetic import write_stills
from kiosk_admin.enrolment.enrol import Terms, enrol_files
from kiosk_admin.enrolment.folders import Applicant
from kiosk_admin.enrolment.gallery import write_site_gallery
from kiosk_admin.site.hands import add_hand, add_picture
from kiosk_admin.site.people import add_person, record_consent
from kiosk_admin.site.store import Site, create_site, open_site
from kiosk_admin.workers import on_every_core

WALKER_SEEDS = (1, 2, 3, 4)
REAL_WALKER = REAL_HANDS / "videos" / "palm-then-back-bending-fingers.mp4"
DOOR_GALLERY = Path("cache", "gallery-door")
CONSENT = "a benchmark"
FILLERS_PER_WORKER = 300
CONFIG = """state_dir = "state"
camera.source = "{source}"
board.driver = "simulated"
door.unlock_seconds = 0.1
"""


@cache
def site_of(hands: int) -> Path:
    """A cached site, with all that it derives up to date. Change only a copy."""
    folder = cached(f"site-{hands}", partial(_fill, hands))
    with open_site(folder) as site:
        site.db.execute("DELETE FROM scorer WHERE hand_ids IS NULL")  # of an earlier release
        shutil.rmtree(gallery := folder / DOOR_GALLERY, ignore_errors=True)
        gallery.mkdir(parents=True)
        write_site_gallery(site, gallery)
    return folder


def gallery_of(hands: int) -> Path:
    """That site's gallery, as the files that a door has."""
    return site_of(hands) / DOOR_GALLERY


def copy_site(hands: int, folder: Path) -> Path:
    skipped = shutil.ignore_patterns(DOOR_GALLERY.name)
    copy = shutil.copytree(site_of(hands), folder / "site", ignore=skipped)
    os.sync()  # or the first command to save a change would wait for the whole copy
    return Path(copy)


def fillers(site: Site, *, learnt: bool) -> list[str]:
    """The names of those whose hand the scorer has learnt from, or has not."""
    return site.column(
        "SELECT name FROM people JOIN hands ON person_id = people.id WHERE name LIKE 'Person %' "
        "AND hands.id IN (SELECT value FROM scorer, json_each(hand_ids)) = ? ORDER BY hands.id",
        learnt,
    )


def write_config(folder: Path, source: Path) -> Path:
    (path := folder / "kiosk.toml").write_text(CONFIG.format(source=source))
    return path


def _fill(hands: int, folder: Path) -> None:
    walkers = [Applicant(f"Walker {n}", write_stills(folder.parent, n)) for n in WALKER_SEEDS]
    if SOURCE == "real":
        walkers.append(Applicant("Real walker", [REAL_WALKER]))
    shown = [Applicant(hand.name, hand.enrolled) for hand in owners()[: hands * 2 // 5]]
    with create_site(folder) as site:
        enrol_files(site, walkers + shown, Terms(CONSENT))
        _add_filler(site, hands - site.value("SELECT count(*) FROM hands"))


def _add_filler(site: Site, count: int) -> None:
    """With no templates yet: the site derives them from the crops, as after an upgrade."""
    made = on_every_core(filler_crops, range(count), count // FILLERS_PER_WORKER)
    with site.transaction():
        for number, crops in enumerate(made):
            person_id = add_person(site, f"Person {number}")
            record_consent(site, person_id, CONSENT)
            hand_id = add_hand(site, person_id, "right palm")
            for crop in crops:
                add_picture(
                    site,
                    hand_id,
                    image=crop.jpeg,
                    landmarks=crop.landmarks,
                    feature_version=0,
                    template=b"",
                )
