"""Make a bundle of the site as it stands."""

import hashlib
import time
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import msgspec

from kiosk.bundle.format import LEDGER_PART, PATCH_PART, RULES_PART, Label, write_bundle
from kiosk.bundle.installed import GALLERY_FOLDER
from kiosk.matching.template import FEATURE_VERSION
from kiosk_admin.backup.lost_builds import WouldUndo, next_ledger
from kiosk_admin.doors.keys import Keys, live_key_ids
from kiosk_admin.doors.patches import make_patch, remember_gallery
from kiosk_admin.doors.withdrawals import first_parts
from kiosk_admin.enrolment.gallery import update_scorer, write_site_gallery
from kiosk_admin.enrolment.templates import pictures_for_doors, refresh_templates
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.output import writing_whole
from kiosk_admin.site.store import Site


def build_bundle(site: Site, out: Path, *, grant_again: bool = False) -> int:
    """Write a bundle, and return its number. After `WouldUndo`, `out` holds only withdrawals."""
    try:
        with writing_whole(out) as file:
            return write_site_bundle(site, file, grant_again=grant_again)
    except WouldUndo:
        with writing_whole(out) as file:
            write_withdrawals(site, file)
        raise


def write_site_bundle(
    site: Site,
    file: IO[bytes],
    *,
    grant_again: bool = False,
    with_gallery: bool = True,
    base_id: str = "",
) -> int:
    """Return its number. A bundle with no gallery suits only a door that has this `gallery_id`.

    With `base_id`, it may hold only the changes to that gallery, for a door that has it.
    """
    if with_gallery:  # the slow work first, while other commands can still use the site
        refresh_templates(site)
        update_scorer(site)
    # One transaction, so that a higher number never holds an older state. It is committed before
    # anyone gets the file, so that no two bundles share a number.
    with site.transaction(), site.workbench() as folder:
        rules = site_rules(site)
        parts: dict[str, bytes | Path] = {**first_parts(site)}
        parts[LEDGER_PART] = msgspec.json.encode(next_ledger(site, rules, grant_again=grant_again))
        parts[RULES_PART] = msgspec.json.encode(rules)
        if with_gallery:
            parts |= _gallery_parts(site, folder, base_id)
        return _write(site, file, parts, gallery_id(site))


def _gallery_parts(site: Site, folder: Path, base_id: str) -> Mapping[str, bytes | Path]:
    layout = write_site_gallery(site, folder)
    patch = make_patch(site, base_id, layout, folder)
    remember_gallery(site, gallery_id(site), layout)
    if patch:
        return {PATCH_PART: patch}
    return {f"{GALLERY_FOLDER}/{path.name}": path for path in sorted(folder.iterdir())}


def write_withdrawals(site: Site, file: IO[bytes]) -> int:
    """Write a small file that only takes access away, and return its number."""
    with site.transaction():
        return _write(site, file, first_parts(site))


def gallery_id(site: Site) -> str:
    """A digest of all that the gallery is made from."""
    with site.transaction(write=False):
        # A restored site uses the ids of pictures again, and the time tells those apart.
        hands = site.db.execute("SELECT id, added_at FROM hands ORDER BY id").fetchall()
        scorer = site.value("SELECT model FROM scorer")
        sources = (FEATURE_VERSION, scorer, pictures_for_doors(site), hands)
    return hashlib.sha256(msgspec.msgpack.encode(sources)).hexdigest()[:32]


def _write(
    site: Site, file: IO[bytes], parts: Mapping[str, bytes | Path], gallery_id: str = ""
) -> int:
    keys = Keys(site)
    label = Label(
        site_id=site.id,
        number=_next_number(site),
        built_at=time.time(),
        feature_version=str(FEATURE_VERSION),
        gallery_id=gallery_id,
    )
    door_keys = {key_id: keys.door_key(key_id) for key_id in sorted(live_key_ids(site))}
    write_bundle(file, label, parts, keys.signing_key(), door_keys)
    file.flush()
    return label.number


def _next_number(site: Site) -> int:
    """The time as digits, so that a site restored from a backup still outnumbers its doors."""
    now = int(time.strftime("%Y%m%d%H%M%S", time.gmtime()))
    number = max(now, site.setting("bundle_number") + 1)
    site.set_setting("bundle_number", number)
    return number
