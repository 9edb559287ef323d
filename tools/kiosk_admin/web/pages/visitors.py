"""Add a visitor in one step, and set the limits within which a receptionist may."""

from kiosk.times import parse_day_or_moment
from kiosk_admin.operations import reception, visitors
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.site.names.newcomers import SimilarName
from kiosk_admin.web.routes import Routes, Who
from kiosk_admin.web.visit import Reply, Visit, redirect

routes = Routes()


@routes.get("/visitors", Who.STAFF)
def visitors_page(visit: Visit) -> Reply:
    limits = reception.read_limits(visit.site)
    return visit.render(
        "people/visitor.html",
        doors=list(DOORS.names(visit.site).values()),
        limits=limits,
        stored=_as_typed(limits),
        is_similar=isinstance(visit.form.cause, SimilarName),
    )


@routes.post("/visitors", Who.STAFF, visitors_page)
def add_visitor(visit: Visit) -> Reply:
    form, site = visit.form, visit.site
    doors, every_door = form.chosen("doors"), form.ticked("every_door")
    if not doors and not every_door:
        raise form.mistake("doors", "tick at least one door")
    wanted = visitors.Visit(
        () if every_door else doors, every_door, form["start"], form["end"], form["hours"]
    )
    # Each part is tried alone first, so that a complaint appears beside its own field.
    with form.blaming("start"):
        parse_day_or_moment(form["start"] or "today", site.now())
    with form.blaming("hours"):
        visitors.daily_hours(form["hours"])
    with form.blaming("end"):
        visitors.period(site, wanted)
        if not visit.login.is_administrator:
            reception.check_period(site, wanted)
    add = visitors.add_visitor if visit.login.is_administrator else reception.add_visitor
    with form.blaming("name"):
        given = add(site, form["name"], wanted, different_person=form.ticked("different_person"))
    text = f"Give this PIN to {given.person.name}. It is not shown again."
    return redirect(f"/people/{given.person.id}", text, given.pin)


@routes.post("/visitors/limits", Who.ADMINISTRATOR, visitors_page)
def save_limits(visit: Visit) -> Reply:
    form, site = visit.form, visit.site
    with site.transaction():
        limits = reception.read_limits(site)
        typed = _as_typed(limits) | form.edits(_as_typed(limits))
        with form.blaming("days"):
            days = reception.parse_days(typed["days"])
        with form.blaming("hours"):
            doors = sorted(form.ticks_shown("doors", limits.doors))
            reception.set_limits(site, reception.Limits(doors, typed["hours"], days))
    return redirect("/visitors", "Saved the receptionists' limits.")


def _as_typed(limits: reception.Limits) -> dict[str, str]:
    return {"hours": limits.hours, "days": str(limits.days)}
