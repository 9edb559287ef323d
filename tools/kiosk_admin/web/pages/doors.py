"""The doors at a glance."""

from kiosk_admin.operations.doors import door_states
from kiosk_admin.web.routes import Routes, Who
from kiosk_admin.web.visit import Reply, Visit, redirect

routes = Routes()


@routes.get("/", Who.STAFF)
def first_page(visit: Visit) -> Reply:
    return redirect("/doors")


@routes.get("/doors", Who.STAFF)
def doors_page(visit: Visit) -> Reply:
    return visit.render("doors/list.html", doors=door_states(visit.site))
