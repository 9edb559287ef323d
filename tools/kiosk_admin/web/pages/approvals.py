"""Approve the enrolments that wait, and invite people to enrol themselves at a door."""

from datetime import timedelta

from kiosk.errors import KioskError
from kiosk_admin.operations import approvals, invitations, waiting
from kiosk_admin.site.names.named import GROUPS
from kiosk_admin.site.self_enrolment.invitations import consent_text
from kiosk_admin.site.self_enrolment.queue import list_waiting
from kiosk_admin.web.pages.enrolment import warnings_of
from kiosk_admin.web.pages.people import PERSON, person_in, person_page
from kiosk_admin.web.paging import Pager
from kiosk_admin.web.rendering import count
from kiosk_admin.web.routes import Routes, Who
from kiosk_admin.web.visit import Reply, Visit, redirect

routes = Routes()

DAYS = {str(days): timedelta(days) for days in (14, 1, 7, 30, 90)}


@routes.get("/approvals", Who.ADMINISTRATOR)
def approvals_page(visit: Visit) -> Reply:
    queued = list_waiting(visit.site)
    pager = Pager.of(visit, len(queued))
    return visit.render("approvals/waiting.html", waiting=pager.part_of(queued), pager=pager)


@routes.get("/approvals/{id:[0-9]{1,18}}.jpg", Who.ADMINISTRATOR)
def waiting_picture(visit: Visit) -> Reply:
    return Reply(waiting.picture(visit.site, int(visit.parts["id"])), content_type="image/jpeg")


@routes.post("/approvals", Who.ADMINISTRATOR, approvals_page, doing="Checking the hands")
def decide(visit: Visit) -> Reply:
    form = visit.form
    chosen = [each.id for each in list_waiting(visit.site) if str(each.id) in form.chosen("ids")]
    if not chosen:
        raise KioskError("tick at least one enrolment that is still waiting")
    if form.one_of("verdict", ("approve", "reject")) == "reject":
        waiting.reject(visit.site, *chosen)
        return redirect("/approvals", f"Rejected {count(len(chosen), 'enrolment')}.")
    approval = approvals.Approval(form["earlier"] == "replace", form["earlier"] == "add")
    outcome = approvals.approve(visit.site, chosen, approval, visit.progress.track)
    done = f"Approved {count(len(outcome.enrolled), 'enrolment')}."
    return redirect("/approvals", done, warnings=warnings_of(outcome))


@routes.get("/invitations", Who.ADMINISTRATOR)
def invitations_page(visit: Visit) -> Reply:
    invited = invitations.list_invitations(visit.site)
    pager = Pager.of(visit, len(invited))
    return visit.render(
        "approvals/invitations.html",
        invited=pager.part_of(invited),
        pager=pager,
        groups=GROUPS.names(visit.site).values(),
        days=DAYS,
        consent_text=consent_text(visit.site),
    )


@routes.post("/invitations", Who.ADMINISTRATOR, invitations_page, doing="Inviting")
def invite_many(visit: Visit) -> Reply:
    form = visit.form
    lasts = DAYS[form.one_of("days", DAYS)]
    offer = invitations.Offer(lasts, form["consent"] or None, form.ticked("with_code"))
    invited = invitations.invite(
        visit.site, [], offer, group=form["group"] or None, everyone_without_hand=True
    )
    if not invited:
        raise form.mistake("group", "nobody there is active and without a hand")
    return redirect("/invitations", f"Invited {count(len(invited), 'person', 'people')}.")


@routes.post(f"{PERSON}/invite", Who.ADMINISTRATOR, person_page)
def invite_one(visit: Visit) -> Reply:
    with visit.site.transaction():
        [invited] = invitations.invite(visit.site, [person_in(visit).id], invitations.Offer())
    proof = "this one-time code" if invited.code else "their card or PIN"
    text = f"{invited.name} can enrol at a door until {invited.expires:%F}, with {proof}."
    return redirect(f"/people/{invited.person_id}", text, invited.code or "")


@routes.post("/invitations/cancel", Who.ADMINISTRATOR, invitations_page)
def cancel(visit: Visit) -> Reply:
    name = invitations.cancel(visit.site, visit.form["person"])
    return redirect("/invitations", f"Cancelled the invitation of {name}.")


@routes.post("/invitations/consent", Who.ADMINISTRATOR, invitations_page)
def change_consent_text(visit: Visit) -> Reply:
    with visit.site.transaction(), visit.form.blaming("text"):
        for text in visit.form.edits({"text": consent_text(visit.site)}).values():
            invitations.set_consent_text(visit.site, text)
    return redirect("/invitations", "Saved the consent text.")


@routes.post("/invitations/slips", Who.ADMINISTRATOR, invitations_page, doing="Drawing the slips")
def slips(visit: Visit) -> Reply:
    invited = invitations.list_invitations(visit.site)
    return Reply(invitations.slips_page(visit.site, invited), is_for_print=True)
