import json
import zipfile
from datetime import timedelta
from functools import cache
from pathlib import Path

import cv2
import pytest

from kiosk.access.invitations import code_holder, code_in_qr
from kiosk.access.pins import hash_pin
from kiosk.errors import KioskError
from kiosk.vision.finder import HandFinder
from kiosk_admin.demo.synthetic import draw_still
from kiosk_admin.enrolment.shots import take_shot
from kiosk_admin.enrolment.templates import pictures_for_doors
from kiosk_admin.operations import approvals, invitations
from kiosk_admin.operations.approvals import Approval
from kiosk_admin.operations.invitations import Offer
from kiosk_admin.printing.slips import qr_modules
from kiosk_admin.site.access.rules import site_rules
from kiosk_admin.site.names.newcomers import SimilarName
from kiosk_admin.site.people import add_person, get_person
from kiosk_admin.site.removal import erase_person
from kiosk_admin.site.self_enrolment.queue import WaitingCrop, enqueue, list_waiting
from tests.support.bundles import files_holding
from tests.support.site import enrol


@cache
def shot(seed):
    image = draw_still(seed, 5)
    return take_shot("a camera", image, HandFinder().find_all(image, None)[0])


def submit(site, name, seed):
    return approvals.submit(site, add_person(site, name), [shot(seed)], "reception", f"{name} said")


def lines(printed):
    return [json.loads(line) for line in printed.splitlines()]


def test_only_someone_with_no_card_or_pin_gets_a_code(site, run):
    run("add Ada")
    run("card add Ada 12:34")
    ada, ben = lines(run("invite Ada Ben --json"))
    assert (ada["code"], ada["is_new"], ben["is_new"]) == (None, False, True)
    rules = site_rules(site)
    assert code_holder(rules.invitations, hash_pin(ben["code"], rules.pin_salt)) == ben["person_id"]
    assert not files_holding(ben["code"].encode(), site.folder)
    assert lines(run("invite Ada --code --json"))[0]["code"]


def test_a_group_or_everyone_means_the_active_who_have_no_hand(site, run):
    enrol(site, "Ada", 1, takes=[0])
    submit(site, "Ben", 2)
    for line in ("add Cleo", "add Dan", "add Eve", "suspend Eve", "group add gym"):
        run(line)
    run("group join gym Ada Cleo")
    assert [each["name"] for each in lines(run("invite --group gym --json"))] == ["Cleo"]
    assert [each["name"] for each in lines(run("invite --all --json"))] == ["Cleo", "Dan"]


def test_a_visitor_is_invited_only_by_name(run):
    run("add Ada")
    run("visitor Guest --every-door")
    assert [each["name"] for each in lines(run("invite --all --json"))] == ["Ada"]
    assert [each["name"] for each in lines(run("invite Guest --json"))] == ["Guest"]


@pytest.mark.parametrize("part", ["image", "landmarks", "points"])
def test_a_damaged_enrolment_holds_up_no_other(site, part):
    crop = shot(2).crop
    too_few = json.loads(crop.landmarks) | {"points": [[1, 2, 3]], "world": [[1, 2, 3]]}
    image, landmarks = {
        "image": (b"no picture", crop.landmarks),
        "landmarks": (crop.jpeg, b"{}"),
        "points": (crop.jpeg, json.dumps(too_few).encode()),
    }[part]
    crops = [WaitingCrop(image, landmarks, None)]
    bad = enqueue(site, add_person(site, "Ben"), crops, source="door", made_at=0, consent="yes")
    outcome = approvals.approve(site, [bad, submit(site, "Ada", 1)], Approval())
    assert [each.name for each in outcome.enrolled] == ["Ada"]
    assert [each.reason for each in outcome.refusals] == [approvals.UNUSABLE]


def test_revoking_someone_leaves_no_copy_of_the_picture_that_waited(site, run):
    submit(site, "Ada", 1)
    run("approve --list")
    run("revoke Ada")
    assert not files_holding(shot(1).crop.jpeg[700:740], site.folder)


def test_a_doubtful_name_invites_nobody(site):
    add_person(site, "Ada Byron")
    with pytest.raises(SimilarName):
        invitations.invite(site, ["Zed", "Byron, Ada"], Offer())
    assert site.column("SELECT name FROM people") == ["Ada Byron"]
    assert not site_rules(site).invitations


def test_inviting_again_keeps_an_open_code_and_replaces_an_expired_one(site):
    def invited(lasts):
        return invitations.invite(site, ["Ada"], Offer(lasts))[0].code

    first = invited(timedelta(days=1))
    assert invited(timedelta(days=2)) == first
    site.db.execute("UPDATE invitations SET expires_at = unixepoch() - 1")
    assert invitations.list_invitations(site) == []
    assert invited(timedelta(days=2)) != first


def test_a_slip_keeps_text_as_text_and_its_qr_code_reads_back(site):
    invited = invitations.invite(site, ["<b>Ada"], Offer())
    assert "&lt;b&gt;Ada" in invitations.slips_page(site, invited)
    picture = qr_modules(invited[0].code).repeat(4, 0).repeat(4, 1)
    assert code_in_qr(cv2.QRCodeDetector().detectAndDecode(picture)[0]) == invited[0].code


def test_nothing_reaches_a_door_before_it_is_approved(site, run):
    assert run("approve --list --json") == ""
    submit(site, "Ada", 1)
    submit(site, "Ben", 2)
    listed = lines(run("approve --list --json"))
    assert [(each["name"], each["source"]) for each in listed] == [
        ("Ada", "reception"),
        ("Ben", "reception"),
    ]
    assert Path(listed[0]["picture"]).read_bytes() == shot(1).crop.jpeg
    run("approve")
    assert not pictures_for_doors(site)
    run("approve --all")
    assert len(pictures_for_doors(site)) == 2
    assert get_person(site, "Ben").consent == "Ben said"
    assert not list_waiting(site)
    assert not Path(listed[0]["picture"]).exists()


@pytest.mark.parametrize("owner_is_revoked", [False, True])
def test_a_hand_that_is_someone_elses_is_refused_and_goes_on_waiting(site, run, owner_is_revoked):
    enrol(site, "Ada", 1, takes=[0])
    if owner_is_revoked:
        run("revoke Ada")
    submit(site, "Mallory", 1)
    (refusal,) = lines(run("approve Mallory --json", exit_code=1))
    assert "already enrolled as Ada" in refusal["reason"]
    assert not get_person(site, "Mallory").hand_ids
    assert len(list_waiting(site)) == 1


def test_one_hand_under_two_names_goes_to_neither(site):
    ids = [submit(site, "Ada", 1), submit(site, "Ben", 1)]
    outcome = approvals.approve(site, ids, Approval())
    assert (len(outcome.enrolled), len(outcome.refusals)) == (0, 2)


def test_a_renewal_adds_to_the_hand_and_another_hand_needs_a_yes(site, run):
    ada = enrol(site, "Ada", 1, takes=[0])
    with pytest.raises(KioskError, match="has a hand already"):
        approvals.submit(site, ada, [shot(2)], "reception", "yes")
    for seed in (1, 2):
        crop = WaitingCrop(shot(seed).crop.jpeg, shot(seed).crop.landmarks, None)
        enqueue(site, ada, [crop], source="door front", made_at=1e9, consent="yes")
    run("approve Ada", exit_code=1)
    assert (len(get_person(site, "Ada").hand_ids), len(pictures_for_doors(site))) == (1, 2)
    run("approve Ada --add-hand")
    assert len(get_person(site, "Ada").hand_ids) == 2


@pytest.mark.parametrize(
    "command", ["erase --yes Ada", "consent withdraw --yes Ada", "approve --reject Ada"]
)
def test_deleting_leaves_no_trace_of_what_waited(site, run, command):
    submit(site, "Ada", 1)
    run("approve --list")
    stretch = shot(1).crop.jpeg[3000:3040]
    assert len(files_holding(stretch, site.folder)) == 2
    run(command)
    assert not files_holding(stretch, site.folder)


def test_a_revocation_ends_the_invitation_and_what_waits(site, run):
    submit(site, "Ada", 1)
    run("invite Ada")
    run("revoke Ada")
    assert not list_waiting(site)
    assert not site_rules(site).invitations


def test_an_erasure_during_the_approval_brings_nobody_back(site):
    waiting_id = submit(site, "Ada", 1)

    def erase_meanwhile(items, step, count):
        if step == "Sorting into hands":
            erase_person(site, get_person(site, "Ada").id)
        return items

    with pytest.raises(KioskError, match="meanwhile"):
        approvals.approve(site, [waiting_id], Approval(), erase_meanwhile)
    assert not site.column("SELECT id FROM people")


def test_a_persons_export_holds_what_waits(site, run, tmp_path):
    submit(site, "Ada", 1)
    run(f"export-person Ada --out {tmp_path / 'ada.zip'}")
    with zipfile.ZipFile(tmp_path / "ada.zip") as archive:
        assert archive.read("waiting-1/picture-1.jpg") == shot(1).crop.jpeg
