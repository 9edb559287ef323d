"""What happened: the doors' events, visits, who should enrol again, and the audit log."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

from kiosk.errors import KioskError
from kiosk_admin.operations.logs import audit, events, reports
from kiosk_admin.site.names.named import DOORS
from kiosk_admin.web.paging import Pager
from kiosk_admin.web.routes import Routes, Who
from kiosk_admin.web.visit import Reply, Visit

routes = Routes()

KINDS = {
    "": "Everything",
    "granted,denied": "Entries and refusals",
    "granted": "Entries",
    "denied": "Refusals",
    "alarm,alarm_ended": "Alarms",
    "fault,recovered": "Faults",
    "unlocked,locked": "Unlocking and locking",
    "opened,closed": "Opening and closing",
    "action": "Commands",
}


@routes.get("/events", Who.STAFF)
def events_page(visit: Visit) -> Reply:
    before = visit.form["before"] or None
    page = _filtered(visit, events.EventFilter, lambda f: events.event_page(visit.site, f, before))
    doors = DOORS.names(visit.site).values()
    return visit.render("reports/events.html", page=page, doors=doors, kinds=KINDS.items())


@routes.post("/events/export", Who.ADMINISTRATOR, None, doing="Writing the events")
def export_events(visit: Visit) -> Reply:
    found = events.all_events(visit.site, events.EventFilter(**_typed(visit, events.EventFilter)))
    path = visit.scratch.new_file("events.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        events.write_events_csv(visit.site, found, file)
    return Reply(download=path)


@routes.get("/visits", Who.STAFF)
def visits_page(visit: Visit) -> Reply:
    days = _filtered(visit, events.EventFilter, lambda f: reports.daily_totals(visit.site, f))
    return visit.render("reports/visits.html", days=days, doors=DOORS.names(visit.site).values())


@routes.get("/visits/people", Who.STAFF)
def monthly_page(visit: Visit) -> Reply:
    found = []
    try:
        found = reports.monthly_visits(visit.site, visit.form["month"])
    except KioskError as error:
        visit.form.mistake("month", str(error))
    pager = Pager.of(visit, len(found))
    return visit.render("reports/monthly.html", found=pager.part_of(found), pager=pager)


@routes.get("/people/struggling", Who.STAFF)
def struggling_page(visit: Visit) -> Reply:
    found = reports.struggling(visit.site)
    pager = Pager.of(visit, len(found))
    return visit.render("people/struggling.html", found=pager.part_of(found), pager=pager)


@routes.get("/audit", Who.ADMINISTRATOR)
def audit_page(visit: Visit) -> Reply:
    before = visit.form["before"] or None
    page = _filtered(visit, audit.AuditFilter, lambda f: audit.audit_page(visit.site, f, before))
    return visit.render("reports/audit.html", page=page)


def _typed(visit: Visit, kind: type) -> dict[str, Any]:
    typed = {each.name: visit.form[each.name] for each in fields(kind)}
    return {name: [text] if name == "kinds" else text for name, text in typed.items() if text}


def _filtered[Filter, Found](
    visit: Visit, kind: type[Filter], query: Callable[[Filter], Found]
) -> Found | None:
    """Run a query with the filters in the address. A complaint goes beside the filter at fault."""
    typed = _typed(visit, kind)
    try:
        return query(kind(**typed))
    except KioskError as error:
        visit.problem = str(error)
    for name, text in typed.items():
        try:
            query(kind(**{name: text}))
        except KioskError as error:
            visit.form.mistake(name, str(error))
            visit.problem = ""
    return None
