"""The doors at a glance, with unlock and lockdown."""

from kiosk.errors import KioskError
from kiosk.times import parse_length
from kiosk_admin.operations.fleet import locks, status
from kiosk_admin.operations.fleet.webhook import set_webhook, webhook_url
from kiosk_admin.operations.logs.events import EventFilter, event_page
from kiosk_admin.printing.sign import render_sign
from kiosk_admin.site.self_enrolment.queue import list_waiting
from kiosk_admin.web.routes import Routes, Who
from kiosk_admin.web.visit import Reply, Visit, redirect

routes = Routes()

LATEST_EVENTS = 8
DONE: dict[locks.Order, str] = {
    "unlock": "Unlocked",
    "end_unlock": "Locked",
    "resume_hours": "Opening hours apply again at",
    "lockdown": "Locked down",
    "end_lockdown": "Ended the lockdown at",
}


@routes.get("/", Who.STAFF)
def first_page(visit: Visit) -> Reply:
    return redirect("/doors")


@routes.get("/doors", Who.STAFF)
def doors_page(visit: Visit) -> Reply:
    site = visit.site
    doors = status.door_statuses(site)
    return visit.render(
        "doors/list.html",
        doors=sorted(doors, key=lambda door: door.health not in ("fault", "silent")),
        events=event_page(site, EventFilter(kinds=("granted", "denied")), size=LATEST_EVENTS).items,
        waiting=len(list_waiting(site)),
    )


@routes.post("/doors/order/{order}", Who.ADMINISTRATOR, doors_page, doing="Telling the doors")
def give_order(visit: Visit) -> Reply:
    visit.form.typed["order"] = visit.parts["order"]
    return _order(visit, visit.form.one_of("order", DONE))


@routes.get("/doors/more", Who.ADMINISTRATOR)
def more_page(visit: Visit) -> Reply:
    doors = [door.name for door in status.door_statuses(visit.site) if door.address]
    return visit.render("doors/more.html", doors=doors, webhook=webhook_url(visit.site) or "")


@routes.get("/doors/sign", Who.STAFF)
def sign_page(visit: Visit) -> Reply:
    return Reply(render_sign(), is_for_print=True)


@routes.post("/doors/more/unlock", Who.ADMINISTRATOR, more_page, doing="Telling the doors")
def unlock_for_a_while(visit: Visit) -> Reply:
    with visit.form.blaming("length"):
        seconds = parse_length(visit.form["length"]).total_seconds()
    return _order(visit, "unlock", seconds)


@routes.post("/doors/more/alerts", Who.ADMINISTRATOR, more_page)
def save_alerts(visit: Visit) -> Reply:
    with visit.site.transaction(), visit.form.blaming("url"):
        for url in visit.form.edits({"url": webhook_url(visit.site) or ""}).values():
            set_webhook(visit.site, url or None)
    return redirect("/doors/more", "Saved.")


def _order(visit: Visit, order: locks.Order, seconds: float | None = None) -> Reply:
    names = None if visit.form.ticked("every_door") else visit.form.chosen("door")
    if names == []:
        raise visit.form.mistake("door", "tick at least one door")
    outcomes = locks.order_doors(visit.site, names, order, visit.login.name, seconds)
    obeyed = ", ".join(each.door for each in outcomes if each.done)
    done = f"{DONE[order]} {obeyed}."
    if failed := [f"{each.door} did not obey: {each.text}" for each in outcomes if not each.done]:
        raise KioskError("\n".join([*failed, done] if obeyed else failed))
    return redirect("/doors", done)
