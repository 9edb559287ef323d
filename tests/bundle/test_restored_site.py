"""A site that went back to a backup must not give back, unasked, what was taken away since."""

import shutil

import msgspec
import pytest

from kiosk.errors import KioskError
from kiosk_admin.doors.check_ins import learn_from
from kiosk_admin.enrolment.disputes import Claim, open_disputes
from kiosk_admin.operations.backup import back_up, restore
from kiosk_admin.site.people import get_person
from kiosk_admin.site.store import open_site
from tests.bundle.check_ins import carry_check_in, check_in_of, run
from tests.support.bundles import StillDoor, built, files_holding, template_samples

SET_UP = """door add front
card add Ada 1:1
pin set Ada
schedule set office mon-fri 08:00-18:00
door set front --opening-hours office
group add lab
allow lab --door front --schedule office
group join lab Ben"""
TAKEN_AWAY = {
    "consent withdraw --yes Ada": r"Ada: consent with no end; hand 1 \(",
    "consent renew Ada form --until 2031-01-01": "Ada: consent with no end\n",
    "remove-hand Ada 1": r"Ada: .*hand 1 \(",
    "suspend Ada": "Ada: not suspended\n",
    "card remove 1:1": "Ada: card 1:1\n",
    "pin remove Ada": "Ada: the PIN\n",
    "set Ada --valid-until 2031-01-01": "Ada: no last day\n",
    "set Ada --valid-from 2031-01-01": "Ada: no first day\n",
    "set Ada --no-fist": "Ada: the hand with no card or PIN\n",
    "group leave lab Ben": "Ben: group lab\n",
    "disallow lab --door front": "the rules: group lab at door front during mon,",
    "schedule set office mon 08:00-09:00": "the rules: group lab at door front during mon,",
    "holiday add 2031-12-25": "the rules: no holidays\n",
    "timezone Asia/Tokyo": "the rules: the time zone UTC\n",
    "door set front --opening-hours none": "door front: unlocked during mon,",
    "door set front --second-factor": "door front: no second factor\n",
}


@pytest.fixture
def front(tmp_path, site):
    run(site, SET_UP)
    door = StillDoor(tmp_path / "front", site, "front")
    door.install(built(site))
    return door


@pytest.fixture
def restored(tmp_path, site, front):
    """The site as it was before the test changed it."""
    with open_site(shutil.copytree(site.folder, tmp_path / "restored")) as restored:
        # In life, the clock has moved on.
        restored.set_setting("bundle_number", site.setting("bundle_number") + 1000)
        yield restored


@pytest.mark.parametrize("change", TAKEN_AWAY)
def test_what_was_taken_away_is_named_and_stays_away(site, front, restored, change):
    run(site, change)
    number = front.install(built(site)).number
    with pytest.raises(KioskError, match=r"restored from a backup.*check-in"):
        front.install(built(restored))
    assert front.bundle.number == number

    carry_check_in(front, restored)
    with pytest.raises(KioskError, match=TAKEN_AWAY[change]):
        built(restored)
    run(restored, change)
    assert front.install(built(restored)).number > number


def test_a_hand_that_was_disputed_since_is_named(site, front, restored):
    run(site, "suspend Ben")
    with site.transaction():
        open_disputes(site, [Claim("Ben", get_person(site, "Ada"), 1)])
    front.install(built(site))
    carry_check_in(front, restored)
    with pytest.raises(KioskError, match=r"Ada: .*hand 1 \("):
        built(restored)


def test_a_withdrawn_hand_reaches_no_door_again(tmp_path, site, front, restored):
    samples = template_samples(site, get_person(site, "Ada").id)
    run(site, "consent withdraw --yes Ada")
    front.install(built(site))
    with pytest.raises(KioskError):
        front.install(built(restored))
    assert not any(files_holding(sample, front.state) for sample in samples)


def test_revocations_and_new_rights_need_no_extra_step(site, front, restored):
    run(site, "revoke Ben\nerase --yes Cleo\ncard add Ada 2:2\ndoor add back")
    front.install(built(site))
    assert front.install(built(restored)).forgotten == 2
    assert front.bundle.rules.revoked == {get_person(site, "Ben").id}


def test_people_who_would_be_dropped_are_named_until_they_are_added_again(site, front, restored):
    run(site, "add Dev\nadd Eve\nsuspend Eve\nadd Fay\nrevoke Fay\ndoor add back")
    front.install(built(site))
    with pytest.raises(KioskError, match="drop 2 of the people"):
        front.install(built(restored))
    carry_check_in(front, restored)
    with pytest.raises(KioskError, match=r"drop these people.*:\n  Dev\n  Eve\nMake"):
        built(restored)
    run(restored, "add Dev\nadd Eve")
    with pytest.raises(KioskError, match=r"since:\n  Eve: not suspended\nMake"):
        built(restored)
    run(restored, "suspend Eve")
    assert front.install(built(restored)).forgotten == 0


def test_an_administrator_may_grant_it_again_and_is_asked_once(tmp_path, site, front, restored):
    shed = StillDoor(tmp_path / "shed", site)
    run(site, "suspend Ada")
    shed.install(built(site))
    run(site, "card remove 1:1")
    front.install(built(site))

    assert "after this site's backup" in carry_check_in(front, restored)[0]
    run(restored, f"build --grant-again --out {tmp_path / 'bundle'}")
    assert "backup" not in str(carry_check_in(shed, restored))
    for door in (front, shed):
        door.install(built(restored))
        ada = door.bundle.rules.people[get_person(site, "Ada").id]
        assert (ada.suspended, ada.cards) == (False, (65537,))


def test_the_latest_of_the_lost_bundles_counts(tmp_path, site, front, restored):
    shed = StillDoor(tmp_path / "shed", site)
    run(site, "suspend Ada")
    shed.install(built(site))
    run(site, "resume Ada")
    front.install(built(site))
    for door in (front, shed):
        carry_check_in(door, restored)
    assert shed.install(built(restored)).people == 3


def test_a_site_that_lost_nothing_grants_freely_at_a_door_that_missed_bundles(site, front):
    run(site, "suspend Ada")
    front.install(built(site))
    built(site)
    run(site, "resume Ada\ncard add Ada 2:2")
    assert "backup" not in str(carry_check_in(front, site))
    assert front.install(built(site)).people == 3


def test_going_back_over_the_site_names_even_what_no_door_was_told(tmp_path, site, front):
    back_up(site, tmp_path / "backup", "a passphrase for a test")
    run(site, "card remove 1:1")
    restore(tmp_path / "backup", site.folder, "a passphrase for a test", replace=True)
    with pytest.raises(KioskError, match="Ada: card 1:1\n"):
        built(site)


def test_a_door_cannot_hold_up_the_site_with_a_ledger_of_its_own(site, front):
    replace, check_in = msgspec.structs.replace, check_in_of(front)
    true = check_in.memory.ledger
    made_up = replace(true, history=frozenset("x"), rights=dict.fromkeys(true.rights, ()))
    assert not learn_from(
        site, [replace(check_in, memory=replace(check_in.memory, ledger=made_up))]
    )
    assert front.install(built(site)).people == 3
