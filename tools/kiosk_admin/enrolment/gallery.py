"""The site's hands as a door gets them: a fitted scorer and a gallery."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np

from kiosk.files import exists, make_private_folder
from kiosk.matching.gallery import Entry, write_gallery
from kiosk.matching.matcher import Matcher
from kiosk.matching.template import FEATURE_VERSION
from kiosk_admin.enrolment.templates import (
    pictures_for_doors,
    read_entries,
    refresh_templates,
    warn_of_unusable_hands,
)
from kiosk_admin.site.store import Site

# A scorer ranks hands that it never saw, so it is refitted only after this much growth.
REFIT_GROWTH = 1.25
REFIT_HANDS = 4


def write_site_gallery(site: Site, folder: Path) -> None:
    """Write the gallery for a bundle, straight from the store, into an existing folder."""
    with _locked_with_scorer(site) as scorer:
        warn_of_unusable_hands(site)
        write_gallery(folder, scorer, read_entries(site, pictures_for_doors(site)))


def site_matcher(site: Site) -> Matcher:
    """The matcher that a door would have. Its gallery is cached until the hands change."""
    with _locked_with_scorer(site) as scorer:
        pictures = pictures_for_doors(site)
        digest = hashlib.sha256(msgspec.msgpack.encode((FEATURE_VERSION, scorer, pictures)))
        folder = site.cache_folder / f"gallery-{digest.hexdigest()[:32]}"
        if not exists(folder):
            for old in site.cache_folder.glob("gallery-*"):
                shutil.rmtree(old, ignore_errors=True)  # Windows keeps one that is in use
            partial = _new_cache_folder(site)
            write_gallery(partial, scorer, read_entries(site, pictures))
            for path in partial.iterdir():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            partial.rename(folder)
        return Matcher(folder)


@contextmanager
def scratch_matcher(site: Site, scorer: bytes, entries: Iterable[Entry]) -> Iterator[Matcher]:
    """A matcher of any hands. Its files lie where an erasure finds them, even after a kill."""
    with site.transaction():
        folder = _new_cache_folder(site)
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
        pictures = pictures_for_doors(site)
        hands = len({picture.hand_id for picture in pictures})
        if stored_scorer(site, hands):
            return
        forgettings = site.setting("forgettings")
        # A copy lets go of the rest of the template, which is far larger.
        features = [entry.template.features.copy() for entry in read_entries(site, pictures)]
    scorer = fit_scorer(features, [picture.hand_id for picture in pictures])
    with site.transaction():
        if site.setting("forgettings") == forgettings:  # or it has learnt from someone now erased
            replace = "INSERT OR REPLACE INTO scorer VALUES (1, ?, ?, ?)"
            site.db.execute(replace, (FEATURE_VERSION, hands, scorer))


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


def _new_cache_folder(site: Site) -> Path:
    make_private_folder(site.cache_folder)
    return Path(tempfile.mkdtemp(dir=site.cache_folder, prefix="gallery-"))
