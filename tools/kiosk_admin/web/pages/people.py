"""Find people, add them, and change their details, cards, PIN and status."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from kiosk.errors import KioskError
from kiosk.times import parse_date
from kiosk_admin.operations import access, credentials, people, removal
from kiosk_admin.operations.logs.events import activity
from kiosk_admin.operations.search import FILTERS, search_people
from kiosk_admin.site import hands
from kiosk_admin.site.details import Details, describe
from kiosk_admin.site.exporting import export_person
from kiosk_admin.site.fields import parse_card
from kiosk_admin.site.names.named import GROUPS, NONE
from kiosk_admin.site.names.newcomers import SimilarName
from kiosk_admin.site.people import (
    PersonRecord,
    get_person,
    get_unrevoked,
    newcomer_groups,
    record_consent,
)
from kiosk_admin.site.removal import withdraw_consent
from kiosk_admin.site.self_enrolment.queue import list_waiting
from kiosk_admin.web.paging import Pager, first_row
from kiosk_admin.web.routes import Routes, Who
from kiosk_admin.web.visit import Reply, Visit, redirect

routes = Routes()

PERSON = "/people/{id:[0-9a-f]{16}}"
FIELDS = ("name", "staff_number", "valid_from", "valid_until", "unlock_seconds", "no_fist")
COPIES = "Also delete the pictures that they were enrolled from, and earlier backups and exports."


@routes.get("/people", Who.STAFF)
def people_page(visit: Visit) -> Reply:
    form, first = visit.form, first_row(visit)
    only = [form["only"]] if form["only"] else []
    # A card's number is enough to copy the card, so a receptionist cannot probe for one.
    by_card = visit.login.is_administrator
    found = search_people(visit.site, form["q"], only, form["group"], first, by_card=by_card)
    return visit.render(
        "people/list.html",
        found=found,
        pager=Pager(first, found.total),
        filters=FILTERS.items(),
        groups=GROUPS.names(visit.site).values(),
    )


@routes.get("/people/new", Who.ADMINISTRATOR)
def new_person_page(visit: Visit) -> Reply:
    return visit.render("people/new.html", **_details_form(visit, None))


@routes.post("/people/new", Who.ADMINISTRATOR, new_person_page)
def add_person(visit: Visit) -> Reply:
    form, site = visit.form, visit.site
    with site.transaction():
        with form.blaming("name"):
            sure = form.ticked("different_person")
            added = people.add(site, form["name"], Details(groups=()), different_person=sure)
        # A box that was left ticked counts too, but "default" gives way to any other group.
        groups = sorted(
            form.chosen("groups"), key=lambda each: each not in form.chosen("was:groups")
        )
        _save(visit, added.person.id, {name: form[name] for name in FIELDS[1:]}, groups, [])
    return redirect(f"/people/{added.person.id}", f"Added {added.person.name}.")


@routes.get(PERSON, Who.STAFF)
def person_page(visit: Visit) -> Reply:
    profile = people.profile(visit.site, person_in(visit).id)
    return visit.render(
        "people/person.html",
        profile=profile,
        activity=activity(visit.site, profile.person.id),
        is_waiting=_is_waiting(visit, profile.person),
        may_enrol=may_enrol(visit, profile.person),
        **_details_form(visit, profile.person),
    )


@routes.post(PERSON, Who.ADMINISTRATOR, person_page)
def change_person(visit: Visit) -> Reply:
    form, site = visit.form, visit.site
    with site.transaction():
        person = person_in(visit)
        edits = form.edits(_as_typed(person))
        if (name := edits.pop("name", None)) is not None:
            with form.blaming("name"):
                sure = form.ticked("different_person")
                people.rename(site, person.id, name, different_person=sure)
        joined, left = form.ticks_changed("groups")
        _save(visit, person.id, edits, joined, [each for each in left if each in person.groups])
    return _done(visit, "Saved.")


@routes.post(f"{PERSON}/suspend-until", Who.ADMINISTRATOR, person_page)
@routes.post(f"{PERSON}/suspend", Who.ADMINISTRATOR, person_page)
def suspend(visit: Visit) -> Reply:
    with visit.form.blaming("until"):
        person = people.suspend(visit.site, person_in(visit).id, visit.form["until"])
    return _done(visit, f"{person.name} is suspended.")


@routes.post(f"{PERSON}/resume", Who.ADMINISTRATOR, person_page)
def resume(visit: Visit) -> Reply:
    person = people.set_status(visit.site, person_in(visit).id, "active")
    return _done(visit, f"{person.name} is active again.")


@routes.post(f"{PERSON}/revoke", Who.ADMINISTRATOR, person_page)
def revoke(visit: Visit) -> Reply:
    person = people.revoke(visit.site, person_in(visit).id)
    return _done(visit, f"{person.name} is revoked for good.")


@routes.post(f"{PERSON}/erase", Who.ADMINISTRATOR, None, doing="Erasing")
def erase(visit: Visit) -> Reply:
    removal.erase(visit.site, person_in(visit).id)
    return redirect("/people", f"Erased. {COPIES} Take them off your list, if you import one.")


@routes.post(f"{PERSON}/export", Who.ADMINISTRATOR, person_page)
def export(visit: Visit) -> Reply:
    path = visit.scratch.new_file("personal-data.zip")
    export_person(visit.site, person_in(visit), path)
    return Reply(download=path)


@routes.post(f"{PERSON}/cards", Who.ADMINISTRATOR, person_page)
def add_card(visit: Visit) -> Reply:
    with visit.form.blaming("card"):
        added = credentials.add_card(visit.site, person_in(visit).id, visit.form["card"])
    return _done(visit, f"Added card {added.card}.")


@routes.post(f"{PERSON}/cards/remove", Who.ADMINISTRATOR, person_page)
def remove_card(visit: Visit) -> Reply:
    with visit.site.transaction():
        if parse_card(visit.form["card"]) not in person_in(visit).cards:
            raise KioskError("they no longer have that card")
        removed = credentials.remove_card(visit.site, visit.form["card"])
    return _done(visit, f"Card {removed.card} no longer opens any door.")


@routes.post(f"{PERSON}/pin", Who.ADMINISTRATOR, person_page)
def set_pin(visit: Visit) -> Reply:
    new = credentials.set_pin(visit.site, person_in(visit).id)
    return _done(visit, f"Give this PIN to {new.holder.name}. It is not shown again.", new.pin)


@routes.post(f"{PERSON}/pin/remove", Who.ADMINISTRATOR, person_page)
def remove_pin(visit: Visit) -> Reply:
    credentials.remove_pin(visit.site, person_in(visit).id)
    return _done(visit, "Removed the PIN.")


@routes.post(f"{PERSON}/hands/remove", Who.ADMINISTRATOR, person_page)
def remove_hand(visit: Visit) -> Reply:
    person = person_in(visit)
    hand_id = visit.form.one_of("hand", map(str, person.hand_ids))
    hands.remove_hand(visit.site, person.id, int(hand_id))
    return _done(visit, "Removed the hand.")


@routes.post(f"{PERSON}/consent", Who.ADMINISTRATOR, person_page)
def renew_consent(visit: Visit) -> Reply:
    until = day_in(visit, "consent_until")
    with visit.site.transaction(), visit.form.blaming("consent"):
        person = get_unrevoked(visit.site, person_in(visit).id)
        record_consent(visit.site, person.id, visit.form["consent"], until)
    return _done(visit, "Recorded the consent.")


@routes.post(f"{PERSON}/consent/withdraw", Who.ADMINISTRATOR, person_page, doing="Erasing")
def erase_hands(visit: Visit) -> Reply:
    withdraw_consent(visit.site, person_in(visit).id)
    return _done(visit, f"Erased their hands. {COPIES}")


def person_in(visit: Visit) -> PersonRecord:
    """The person whose id is in the address."""
    if not visit.site.value("SELECT 1 FROM people WHERE id = ?", visit.parts["id"]):
        raise KioskError("there is no such person; they may have been erased")
    return get_person(visit.site, visit.parts["id"])


def day_in(visit: Visit, name: str) -> date | None:
    with visit.form.blaming(name):
        return parse_date(visit.form[name], visit.site.today()) if visit.form[name] else None


def may_enrol(visit: Visit, person: PersonRecord) -> bool:
    return person.status != "revoked" and (
        visit.login.is_administrator or not (person.hand_ids or _is_waiting(visit, person))
    )


def _is_waiting(visit: Visit, person: PersonRecord) -> bool:
    return any(each.person_id == person.id for each in list_waiting(visit.site))


def _done(visit: Visit, text: str, secret: str = "") -> Reply:
    return redirect(f"/people/{visit.parts['id']}", text, secret)


def _details_form(visit: Visit, person: PersonRecord | None) -> dict[str, Any]:
    return {
        "stored": _as_typed(person) if person else dict.fromkeys(FIELDS, ""),
        "groups": GROUPS.names(visit.site).values(),
        "stored_groups": person.groups if person else newcomer_groups(visit.site),
        "is_similar": isinstance(visit.form.cause, SimilarName),
    }


def _as_typed(person: PersonRecord) -> dict[str, str]:
    typed = {name: describe(person, name)[1] if getattr(person, name) else "" for name in FIELDS}
    return typed | {"no_fist": "yes" if person.no_fist else ""}


def _save(
    visit: Visit, person_id: str, typed: Mapping[str, str], joined: list[str], left: list[str]
) -> None:
    """Store a field at a time, so that a complaint appears beside its own field."""
    form, site = visit.form, visit.site
    if {"valid_from", "valid_until"} <= typed.keys():  # or the old last day could bar the new first
        people.change(site, person_id, Details(valid_until=None))
    for name, text in typed.items():
        with form.blaming(name):
            no_fist = bool(text) if name == "no_fist" else None
            people.change(site, person_id, people.read_details(site, {name: text or NONE}, no_fist))
    with form.blaming("groups"):
        for group in left:
            access.leave_group(site, group, [person_id])
        for group in joined:
            access.join_group(site, group, [person_id])
