"""Make a bundle of the site as it stands."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from kiosk.access.rules import Rules
from kiosk.bundle.format import LEDGER_PART, NOTICES_PART, RULES_PART, Label, write_bundle
from kiosk.bundle.installed import GALLERY_FOLDER
from kiosk.bundle.memory import Notice
from kiosk.files import is_file, make_private_folder, replacing
from kiosk.matching.template import FEATURE_VERSION
from kiosk_admin.backup.lost_builds import next_ledger
from kiosk_admin.doors.keys import Keys, live_key_ids, retired_key_ids
from kiosk_admin.enrolment.gallery import update_scorer, write_site_gallery
from kiosk_admin.enrolment.templates import refresh_templates
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.store import Site


def build_bundle(site: Site, out: Path, *, grant_again: bool = False) -> int:
    """Write a bundle, and return its number."""
    refresh_templates(site)  # the slow work first, while other commands can still use the site
    update_scorer(site)
    # One transaction, so that a higher number never holds an older state. It is committed before
    # the file gets its name, so that no two bundles share a number.
    with replacing(out) as file, site.transaction(), _workbench(site) as folder:
        keys = Keys(site)
        rules = site_rules(site)
        ledger = next_ledger(site, rules, grant_again=grant_again)
        (folder / LEDGER_PART).write_bytes(msgspec.json.encode(ledger))
        (folder / RULES_PART).write_bytes(msgspec.json.encode(rules))
        (folder / NOTICES_PART).write_bytes(msgspec.json.encode(_notices(site, keys, rules)))
        write_site_gallery(site, folder / GALLERY_FOLDER)

        paths = sorted(path for path in folder.rglob("*") if is_file(path))
        parts = {path.relative_to(folder).as_posix(): path for path in paths}
        label = Label(
            site_id=site.id,
            number=_next_number(site),
            built_at=time.time(),
            feature_version=str(FEATURE_VERSION),
        )
        door_keys = {key_id: keys.door_key(key_id) for key_id in sorted(live_key_ids(site))}
        write_bundle(file, label, parts, keys.signing_key(), door_keys)
    return label.number


def _next_number(site: Site) -> int:
    """The time as digits, so that a site restored from a backup still outnumbers its doors."""
    now = int(time.strftime("%Y%m%d%H%M%S", time.gmtime()))
    number = max(now, site.setting("bundle_number") + 1)
    site.set_setting("bundle_number", number)
    return number


@contextmanager
def _workbench(site: Site) -> Iterator[Path]:
    """The parts lie here in the clear. If a kill leaves them, an erasure still finds them."""
    folder = site.cache_folder / "bundle"
    shutil.rmtree(folder, ignore_errors=True)
    for new in (site.cache_folder, folder, folder / GALLERY_FOLDER):
        make_private_folder(new)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _notices(site: Site, keys: Keys, rules: Rules) -> list[Notice]:
    return [
        *(keys.notice("revoked", person_id) for person_id in rules.revoked),
        *(keys.notice("erased", person_id) for person_id in rules.erased),
        *(keys.notice("retired_key", key_id) for key_id in retired_key_ids(site)),
    ]
