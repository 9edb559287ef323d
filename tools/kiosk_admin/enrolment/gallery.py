"""The site's hands as a door gets them: a fitted scorer and a gallery."""

import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np

from kiosk.files import make_private_folder
from kiosk.matching.codes import CODES_BYTES, Codes
from kiosk.matching.gallery import CODES, SCORER, Entry, Gallery, write_gallery
from kiosk.matching.matcher import Matcher
from kiosk.matching.rank import Ranker
from kiosk.matching.template import FEATURE_VERSION
from kiosk_admin.enrolment.projections import Layout, project_site
from kiosk_admin.enrolment.templates import (
    hands_for_doors,
    pictures_of,
    read_entries,
    read_template,
    refresh_templates,
    warn_of_unusable_hands,
)
from kiosk_admin.site.store import WAIT_SECONDS, Site
from kiosk_admin.training.sample import training_hands

# A scorer ranks hands that it never saw, so it is refitted only after this much growth.
REFIT_GROWTH = 1.25
REFIT_HANDS = 4


class _StoredGallery(Gallery):
    """A gallery whose codes stay in the store. It may outlive the open site."""

    def __init__(self, site: Site, scorer: bytes) -> None:
        self.ranker = Ranker(scorer)
        index, self._picture_ids, _ = project_site(site, self.ranker)
        self.ranked, self.person_ids, self.hand_ids = index
        self._db = sqlite3.connect(site.path, timeout=WAIT_SECONDS, check_same_thread=False)
        weakref.finalize(self, self._db.close)

    def codes(self, row: int) -> Codes:
        return _codes(self._db, self._picture_ids.item(row))


def _codes(db: sqlite3.Connection, picture_id: int) -> Codes:
    """Blank for a picture that has been deleted, which then matches nobody."""
    template = read_template(db, picture_id)
    return template.codes if template else np.zeros(CODES_BYTES, np.uint8)


def write_site_gallery(site: Site, folder: Path) -> Layout:
    """Write the gallery for a bundle into an existing folder."""
    with _locked_with_scorer(site) as scorer:
        warn_of_unusable_hands(site)
        index, picture_ids, layout = project_site(site, Ranker(scorer))
        index.save(folder)
        (folder / SCORER).write_bytes(scorer)
        with (folder / CODES).open("wb") as file:
            file.writelines(_codes(site.db, key).data for key in picture_ids.tolist())
        return layout


def site_matcher(site: Site) -> Matcher:
    """The matcher that a door would have. Use it outside any transaction."""
    with _locked_with_scorer(site) as scorer:
        return Matcher(_StoredGallery(site, scorer))


@contextmanager
def scratch_matcher(site: Site, scorer: bytes, entries: Iterable[Entry]) -> Iterator[Matcher]:
    """A matcher of any hands. Its files lie where an erasure finds them, even after a kill."""
    with site.transaction():
        make_private_folder(site.cache_folder)
        folder = Path(tempfile.mkdtemp(dir=site.cache_folder, prefix="gallery-"))
        write_gallery(folder, scorer, entries)
        matcher = Matcher(folder)
    try:
        yield matcher
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def stored_scorer(site: Site, hands: int) -> bytes | None:
    """The site's scorer, if it will do for this many hands."""
    return site.value(
        "SELECT model FROM scorer WHERE feature_version = ? "
        "AND ? <= max(hand_count * ?, hand_count + ?)",
        *(FEATURE_VERSION, hands, REFIT_GROWTH, REFIT_HANDS),
    )


def fit_scorer(features: list[np.ndarray], hand_ids: list[int]) -> bytes:
    # scikit-learn takes longer to import than most commands take to run.
    from kiosk_admin.training.scorer import train_scorer

    return train_scorer(np.array(features), hand_ids)


def update_scorer(site: Site) -> None:
    """Refit if that is due. The site is not held meanwhile, so a revocation need not wait."""
    with site.transaction(write=False):
        hands = list(hands_for_doors(site))
        if stored_scorer(site, len(hands)):
            return
        forgettings, chosen = site.setting("forgettings"), training_hands(hands)
        pictures = pictures_of(site, chosen)
        # A copy lets go of the rest of the template, which is far larger.
        features = [entry.template.features.copy() for entry in read_entries(site, pictures)]
    scorer = fit_scorer(features, [picture.hand_id for picture in pictures])
    with site.transaction():
        if site.setting("forgettings") == forgettings:  # or it has learnt from someone now erased
            site.db.execute(
                "INSERT OR REPLACE INTO scorer VALUES (1, ?, ?, ?, ?)",
                (FEATURE_VERSION, len(hands), scorer, msgspec.json.encode(chosen).decode()),
            )


@contextmanager
def _locked_with_scorer(site: Site) -> Iterator[bytes]:
    """Hold the site, so that no erasure falls between reading its hands and writing them out."""
    refresh_templates(site)
    while True:
        update_scorer(site)
        with site.transaction():
            if scorer := stored_scorer(site, hands=0):
                yield scorer
                return
