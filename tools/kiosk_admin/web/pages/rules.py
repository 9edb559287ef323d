"""Who may use which door when: groups, schedules, holidays and each door's own rules."""

import calendar
from collections.abc import Iterable, Iterator

from kiosk.access.rules import HOLIDAY, MINUTES_PER_DAY, Window
from kiosk.errors import KioskError
from kiosk_admin.operations import access
from kiosk_admin.operations.fleet.doors import set_door_rules
from kiosk_admin.site.access import schedules
from kiosk_admin.site.access.overview import overview
from kiosk_admin.site.access.rights import remove_group
from kiosk_admin.site.access.rules import read_schedules
from kiosk_admin.site.names.named import (
    DEFAULT_GROUP_ID,
    DOOR_GROUPS,
    DOORS,
    GROUPS,
    NONE,
    SCHEDULES,
    Named,
)
from kiosk_admin.site.store import Site
from kiosk_admin.web.pages.people import day_in
from kiosk_admin.web.routes import Routes, Who
from kiosk_admin.web.visit import Reply, Visit, redirect

routes = Routes()

ID = "{id:[0-9]{1,18}}"
GROUP, SCHEDULE, DOOR = f"/rules/groups/{ID}", f"/rules/schedules/{ID}", f"/rules/doors/{ID}"
DAYS = [*(name.lower() for name in calendar.day_name), "holidays"]

type Span = tuple[int, int, int]  # a day, and two minutes within it


@routes.get("/rules", Who.STAFF)
def rules_page(visit: Visit) -> Reply:
    site = visit.site
    with site.transaction(write=False):
        groups = GROUPS.names(site)
        return visit.render(
            "rules/overview.html",
            rules=overview(site),
            groups=groups,
            rights={name: _rights(site, name) for name in groups.values()},
            schedules=SCHEDULES.names(site),
            doors=DOORS.names(site),
            weeks=_weeks(site),
            today=str(site.today()),
        )


@routes.post("/rules/groups", Who.ADMINISTRATOR, rules_page)
def add_group(visit: Visit) -> Reply:
    with visit.form.blaming("name"):
        group_id = GROUPS.add(visit.site, visit.form["name"])
    return redirect(f"/rules/groups/{group_id}", "Added the group. Now allow it some doors.")


@routes.get(GROUP, Who.ADMINISTRATOR)
def group_page(visit: Visit) -> Reply:
    site = visit.site
    with site.transaction(write=False):
        name = _name_in(visit, GROUPS)
        return visit.render(
            "rules/group.html",
            name=name,
            rights=_rights(site, name),
            weeks=_weeks(site),
            places=list(map(_key_and_label, _places(site))),
            schedules=SCHEDULES.names(site).values(),
            is_removable=int(visit.parts["id"]) != DEFAULT_GROUP_ID,
        )


@routes.post(f"{GROUP}/allow", Who.ADMINISTRATOR, group_page)
def allow(visit: Visit) -> Reply:
    where = _chosen_doors(visit)
    schedule = visit.form.one_of("schedule", [NONE, *SCHEDULES.names(visit.site).values()])
    access.allow(visit.site, _name_in(visit, GROUPS), where, None if schedule == NONE else schedule)
    return redirect(str(visit.url.parent), "Saved.")


@routes.post(f"{GROUP}/disallow", Who.ADMINISTRATOR, group_page)
def disallow(visit: Visit) -> Reply:
    access.disallow(visit.site, _name_in(visit, GROUPS), _chosen_doors(visit))
    return redirect(str(visit.url.parent), "Took that right away.")


@routes.post(f"{GROUP}/remove", Who.ADMINISTRATOR, group_page)
def delete_group(visit: Visit) -> Reply:
    remove_group(visit.site, name := _name_in(visit, GROUPS))
    return redirect("/rules", f"Removed the group {name}.")


@routes.get("/rules/schedules/new", Who.ADMINISTRATOR)
@routes.get(SCHEDULE, Who.ADMINISTRATOR)
def schedule_page(visit: Visit) -> Reply:
    with visit.site.transaction(write=False):
        name = _name_in(visit, SCHEDULES) if "id" in visit.parts else None
        hours, weeks = _hours(visit), _weeks(visit.site)
    return visit.render("rules/schedule.html", name=name, hours=hours, weeks=weeks)


@routes.post("/rules/schedules/new", Who.ADMINISTRATOR, schedule_page)
@routes.post(SCHEDULE, Who.ADMINISTRATOR, schedule_page)
def save_schedule(visit: Visit) -> Reply:
    form, site = visit.form, visit.site
    with site.transaction():
        name = _name_in(visit, SCHEDULES) if "id" in visit.parts else form["name"]
        hours, windows = _hours(visit), set[Window]()
        for day, text in (hours | form.edits(hours)).items():
            with form.blaming(day):
                windows |= _parse_day(day, text)
        if "id" not in visit.parts:
            with form.blaming("name"):
                SCHEDULES.add(site, name)
        schedules.set_schedule(site, name, windows)
    return redirect("/rules", f"Saved the schedule {name}.")


@routes.post(f"{SCHEDULE}/remove", Who.ADMINISTRATOR, schedule_page)
def delete_schedule(visit: Visit) -> Reply:
    schedules.remove_schedule(visit.site, name := _name_in(visit, SCHEDULES))
    return redirect("/rules", f"Removed the schedule {name}.")


@routes.get(DOOR, Who.ADMINISTRATOR)
def door_page(visit: Visit) -> Reply:
    return visit.render(
        "rules/door.html",
        name=_name_in(visit, DOORS),
        stored=_door_as_typed(visit),
        schedules=SCHEDULES.names(visit.site).values(),
    )


@routes.post(DOOR, Who.ADMINISTRATOR, door_page)
def save_door(visit: Visit) -> Reply:
    with visit.site.transaction(), visit.form.blaming("opening_hours"):
        edits = visit.form.edits(_door_as_typed(visit))
        second_factor = bool(edits["second_factor"]) if "second_factor" in edits else None
        name = _name_in(visit, DOORS)
        set_door_rules(visit.site, name, edits.get("opening_hours"), second_factor)
    return redirect("/rules", f"Saved the rules of {name}.")


@routes.post("/rules/holidays", Who.ADMINISTRATOR, rules_page)
def add_holiday(visit: Visit) -> Reply:
    form = visit.form
    first = str(day_in(visit, "first") or form.required("first"))
    with form.blaming("last"):
        days = schedules.parse_run_of_days(first, form["last"] or first, visit.site.today())
    with form.blaming("name"):
        schedules.add_holidays(visit.site, days, form["name"] or "holiday")
    return redirect("/rules", "Added the holiday.")


@routes.post("/rules/holidays/remove", Who.ADMINISTRATOR, rules_page)
def remove_holiday(visit: Visit) -> Reply:
    schedules.remove_holidays(visit.site, [visit.form["day"]])
    return redirect("/rules", f"{visit.form['day']} is an ordinary day again.")


def _name_in(visit: Visit, named: Named) -> str:
    if name := named.names(visit.site).get(int(visit.parts["id"])):
        return name
    raise KioskError(f"there is no such {named.noun}; it may have been removed")


def _places(site: Site) -> list[access.Doors]:
    return [
        *(access.Doors(doors=[name]) for name in DOORS.names(site).values()),
        *(access.Doors(door_groups=[name]) for name in DOOR_GROUPS.names(site).values()),
        access.Doors(every_door=True),
    ]


def _key_and_label(place: access.Doors) -> tuple[str, str]:
    if place.doors:
        return f"door:{place.doors[0]}", place.doors[0]
    if place.door_groups:
        return f"group:{place.door_groups[0]}", f"{place.door_groups[0]} (group of doors)"
    return "every", "Every door"


def _chosen_doors(visit: Visit) -> access.Doors:
    places = {_key_and_label(place)[0]: place for place in _places(visit.site)}
    return places[visit.form.one_of("doors", places)]


def _rights(site: Site, group: str) -> list[tuple[str, str, str | None]]:
    return [(*_key_and_label(each.where), each.schedule) for each in access.rights_of(site, group)]


def _door_as_typed(visit: Visit) -> dict[str, str]:
    door = overview(visit.site).doors[_name_in(visit, DOORS)]
    return {
        "opening_hours": door.opening_hours or NONE,
        "second_factor": "yes" * door.second_factor,
    }


def _hours(visit: Visit) -> dict[str, str]:
    schedule = read_schedules(visit.site).get(int(visit.parts.get("id", 0)))
    windows = schedule.windows if schedule else ()
    return {
        day: schedules.format_windows(w for w in windows if w.day == number).partition(" ")[2]
        for number, day in enumerate(DAYS)
    }


def _parse_day(day: str, text: str) -> set[Window]:
    if text and (not text[0].isdigit() or any(map(str.isalpha, text.replace("to", "")))):
        raise KioskError("write 24-hour times, as in 08:00-12:00 13:00-17:30")
    return schedules.parse_windows(f"{day} {text}") if text else set()


def _weeks(site: Site) -> dict[str | None, tuple[list[Span], str]]:
    """Each schedule, to draw and in words. None is for "at any time"."""
    return {None: ([(day, 0, MINUTES_PER_DAY) for day in range(len(DAYS))], "At any time")} | {
        each.name: (list(_spans(each.windows)), schedules.format_windows(each.windows))
        for each in read_schedules(site).values()
    }


def _spans(windows: Iterable[Window]) -> Iterator[Span]:
    for window in windows:
        yield window.day, window.start_minute, min(window.end_minute, MINUTES_PER_DAY)
        if window.end_minute > MINUTES_PER_DAY:
            next_day = HOLIDAY if window.day == HOLIDAY else (window.day + 1) % HOLIDAY
            yield next_day, 0, window.end_minute - MINUTES_PER_DAY
