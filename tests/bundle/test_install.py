import io
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kiosk.access.policy import decide
from kiosk.bundle.format import Label, read_manifest, read_parts, write_bundle
from kiosk.bundle.install import install
from kiosk.bundle.installed import BundleWatch
from kiosk.bundle.records import DamagedState
from kiosk.bundle.state import accept_memory_loss, memory_loss, pair
from kiosk.bundle.trial import try_bundle
from kiosk.errors import KioskError
from kiosk.matching.matcher import Matcher
from kiosk_admin.doors.keys import Keys, pairing_for
from kiosk_admin.enrolment.templates import templates_by_hand
from kiosk_admin.site.people import get_person
from kiosk_admin.site.removal import erase_person, revoke_person
from kiosk_admin.site.store import create_site, open_site
from tests.support.bundles import StillDoor, built, files_holding, template_samples
from tests.support.door import write_config
from tests.support.programs import admin, json_lines, kiosk, missing, wait_for
from tests.support.site import SEEDS, walk_up


def template_of(site, name):
    return next(iter(templates_by_hand(site, get_person(site, name).id).values()))[0]


def admitted(door, template):
    """Whom this door would let in, if anyone."""
    bundle = door.bundle
    person_id = Matcher(bundle.checked_gallery(bundle.feature_version)).identify(template).person_id
    allowed = person_id and decide(bundle.rules, person_id, None, None, shown={"hand"}).allowed
    return bundle.rules.name_of(person_id) if allowed else None


def resigned(site, changed_parts=(), **changed_label):
    """A bundle that the site did sign, as another release might have built it."""
    file, pairing, keys = io.BytesIO(built(site)), pairing_for(site), Keys(site)
    manifest = read_manifest(file, pairing)
    parts = {name: b"".join(chunks) for name, chunks in read_parts(file, manifest, pairing)}
    sources = {}
    for index, (name, content) in enumerate((parts | dict(changed_parts)).items()):
        sources[name] = site.cache_folder / str(index)
        sources[name].write_bytes(content)
    label = {key: getattr(manifest, key) for key in Label.__struct_fields__} | changed_label
    out = io.BytesIO()
    write_bundle(out, Label(**label), sources, keys.signing_key(), {pairing.key_id: pairing.key})
    return out.getvalue()


def foreign(site):
    with create_site(site.folder.with_name("other")) as other:
        return built(other)


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda site: built(site)[:-1], "cut off"),
        (lambda site: b"", "cut off"),
        (lambda site: flipped(built(site)), "altered"),
        (lambda site: built(site) + b"\0", "altered"),
        (lambda site: b"name,groups\n" * 9, "not a bundle"),
        (foreign, "another site"),
        (lambda site: resigned(site, number=5), "older"),
        (lambda site: resigned(site, feature_version="0"), "features of version 0"),
        (lambda site: resigned(site, {"gallery/scorer.onnx": b"junk"}), "does not load"),
        (lambda site: resigned(site, {"rules": b'{"curfew": 1}'}), "cannot read its rules"),
        (lambda site: resigned(site, {"rules": b'{"timezone": "Asia/New"}'}), "upgrade tzdata"),
    ],
)
def test_a_bad_bundle_is_refused_with_its_cause_and_the_old_one_works_on(site, door, make, cause):
    before, watch = door.bundle, BundleWatch(door.state)
    watch.changed()
    with pytest.raises(KioskError, match=cause):
        door.install(make(site))
    assert not watch.changed()
    assert list((door.state / "bundles").iterdir()) == [before.folder]
    assert admitted(door, template_of(site, "Ada")) == "Ada"
    assert door.install(built(site)).number > before.number


def test_the_same_bundle_is_taken_once(site, door):
    door.install(bundle := built(site))
    with pytest.raises(KioskError, match="already installed"):
        door.install(bundle)


def test_a_bundle_shows_no_name_id_template_or_key(site):
    ada, bundle = get_person(site, "Ada").id, built(site)
    secrets = [b'"Cleo"', ada.encode(), pairing_for(site).key, *template_samples(site, ada)]
    assert [secret for secret in secrets if secret in bundle] == []


def test_damage_to_any_file_is_noticed_and_the_same_bundle_mends_it(site, door):
    door.install(bundle := built(site))
    watch = BundleWatch(door.state)
    for path in [path for path in door.bundle.folder.rglob("*") if path.is_file()]:
        for damage in (lambda path: path.write_bytes(flipped(path.read_bytes())), Path.unlink):
            watch.changed()
            damage(path)
            assert watch.changed(), path
            with pytest.raises(DamagedState):
                try_bundle(door.bundle)
            door.install(bundle)
    assert admitted(door, template_of(site, "Ada")) == "Ada"


@pytest.mark.slow
def test_the_real_daemon_admits_nobody_on_a_gallery_with_one_wrong_bit(door):
    codes = door.bundle.folder / "gallery" / "codes.bin"
    codes.write_bytes(flipped(codes.read_bytes()))
    kiosk(write_config(door.config.parent, walk_up(SEEDS["Ada"])), "run")
    events = json_lines(kiosk(door.config, "events", "--json"))
    assert ("fault", "bundle") in [(event["kind"], event["reason"]) for event in events]
    assert "unlocked" not in [event["kind"] for event in events]


def test_a_door_that_loses_its_pairing_admits_nobody(door):
    (door.state / "pairing.json").unlink()
    with pytest.raises(DamagedState, match="not paired"):
        try_bundle(door.bundle)


@pytest.mark.parametrize("lost", ["nothing", "memory.json", "bundles"])
def test_a_restored_site_lets_nobody_back_in(tmp_path, site, door, lost):
    backup = shutil.copytree(site.folder, tmp_path / "backup")
    ada, ben, cleo = (template_of(site, name) for name in ("Ada", "Ben", "Cleo"))
    samples = template_samples(site, get_person(site, "Cleo").id)
    assert any(files_holding(sample, door.state) for sample in samples)
    revoke_person(site, get_person(site, "Ben"))
    erase_person(site, get_person(site, "Cleo").id)
    number = door.install(built(site)).number
    if lost == "memory.json":
        (door.state / lost).write_bytes(b"?")
    if lost == "bundles":
        shutil.rmtree(door.state / lost)

    with open_site(backup) as restored:
        restored.set_setting("bundle_number", number)  # in life, the clock has moved on
        assert door.install(built(restored)).forgotten == 2
    assert [admitted(door, hand) for hand in (ada, ben, cleo)] == ["Ada", None, None]
    assert not any(files_holding(needle, door.state) for needle in [b'"Cleo"', *samples])


@pytest.mark.parametrize(
    "lost", [("memory.json", "bundles/*/receipt.json"), ("withdrawals.json",)], ids=str
)
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_door_that_has_lost_its_memory_admits_nobody_until_cleared(site, door, lost, harm):
    assert memory_loss(door.state) is None
    for pattern in lost:
        harm(next(door.state.glob(pattern)))
    with pytest.raises(DamagedState):
        try_bundle(door.bundle)
    with pytest.raises(KioskError, match="lost its memory"):
        door.install(built(site))
    assert "kiosk clear lost-state" in memory_loss(door.state).remedy
    accept_memory_loss(door.state)
    assert (memory_loss(door.state), door.bundle) == (None, None)
    assert door.install(built(site)).people == 3


def test_a_door_whose_bundles_and_memory_are_deleted_takes_no_old_bundle(site, door):
    old = built(site)
    revoke_person(site, get_person(site, "Ben"))
    door.install(built(site))
    shutil.rmtree(door.state / "bundles")
    (door.state / "memory.json").unlink()
    assert not pair(door.state, pairing_for(site))
    with pytest.raises(KioskError, match="lost its memory"):
        door.install(old)
    pair(door.state, pairing_for(site), reset=True)
    assert door.install(built(site)).people == 3


def test_a_door_that_never_had_a_bundle_has_lost_nothing(tmp_path, site):
    assert memory_loss(StillDoor(tmp_path / "new", site).state) is None


def test_another_site_takes_a_door_only_with_a_reset(tmp_path, site, door):
    assert not pair(door.state, pairing_for(site))
    with create_site(tmp_path / "other") as other:
        with pytest.raises(KioskError, match="another site"):
            pair(door.state, pairing_for(other))
        pair(door.state, pairing_for(other), reset=True)
    assert door.bundle is None


def test_installs_at_once_end_on_the_newest_and_a_reader_never_sees_a_gap(site, door):
    bundles = [built(site) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        installs = [pool.submit(install, door.state, io.BytesIO(bundle)) for bundle in bundles]
        seen = [door.bundle.number]
        while not all(future.done() for future in installs):
            seen.append(door.bundle.number)
    assert seen == sorted(seen)
    assert door.bundle.number == installs[-1].result().number


def test_a_kill_in_mid_install_leaves_the_old_bundle_and_the_next_install_clears_up(site, door):
    before, bundle = door.bundle, built(site)
    command = [sys.executable, "-m", "kiosk", "--config", door.config, "install", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(bundle[:-100])
        process.stdin.flush()
        wait_for(lambda: list(door.state.glob("bundles/incoming/gallery/*.bin")))
        process.kill()
    assert door.bundle == before
    door.install(bundle)
    assert list((door.state / "bundles").iterdir()) == [door.bundle.folder]


def test_the_commands_carry_a_site_to_a_door_in_private_files(tmp_path, site):
    door = StillDoor(tmp_path / "door", site)
    shutil.rmtree(door.state)
    admin(site.folder, "pairing", "--out", tmp_path / "pairing")
    admin(site.folder, "build", "--out", tmp_path / "bundle")
    assert "not paired" in kiosk(door.config, "install", tmp_path / "bundle", exit_code=1).stderr
    assert "another kind" in kiosk(door.config, "pair", tmp_path / "bundle", exit_code=1).stderr
    kiosk(door.config, "pair", tmp_path / "pairing")
    kiosk(door.config, "install", tmp_path / "bundle")
    assert "loads" in kiosk(door.config, "check-bundle").stdout
    paths = [tmp_path / "pairing", door.state, *door.state.rglob("*")]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


@pytest.mark.slow
def test_root_leaves_only_files_of_the_doors_own_user(site, door):
    if os.geteuid() != 0:
        missing("root")
    # This Python may lie where only root can read, so a trial as root first imports everything.
    script = (
        "import pathlib, kiosk.bundle.install as i, kiosk.bundle.trial as t, kiosk.cli.main;"
        f"t.try_bundle(i.load_installed(pathlib.Path({str(door.state)!r})));"
        "kiosk.cli.main.main()"
    )
    with tempfile.TemporaryDirectory() as folder:
        door = StillDoor(Path(folder, "door"), site)
        for path in [Path(folder), *Path(folder).rglob("*")]:
            os.chown(path, 54321, 54321)
        bundle = site.folder / "bundle"  # which only root can open
        bundle.write_bytes(built(site))
        command = [sys.executable, "-c", script, "--config", door.config, "install", bundle]
        subprocess.run(command, check=True)
        assert door.bundle
        assert {path.stat().st_uid for path in door.state.rglob("*")} == {54321}
