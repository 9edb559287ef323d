"""Commands for times: schedules and holidays."""

from typing import Annotated

import typer

from kiosk.command_line import new_app
from kiosk_admin.cli.site_access import opened, say, say_changed

app = new_app("Hours.")
schedules = new_app("Make weekly schedules.")
holidays = new_app("Mark days on which a schedule keeps only its holiday hours.")
app.add_typer(schedules, name="schedule")
app.add_typer(holidays, name="holiday")

LastDay = Annotated[str | None, typer.Argument(help="The last day, for a run of days.")]


@schedules.command("set")
def set_schedule(context: typer.Context, name: str, hours: list[str]) -> None:
    """Make a schedule, or replace its hours.

    Days are mon to sun, daily, weekdays, weekends and holiday. Hours such as 22:00-06:00
    run into the next day.

    Example: kiosk-admin schedule set office mon-fri 08:00-12:00 13:00-18:00 sat 09:00-13:00
    """
    from kiosk_admin.site.access import schedules

    windows = schedules.parse_windows(" ".join(hours))
    with opened(context) as site:
        schedules.set_schedule(site, name, windows)
    say_changed(f"The schedule {name} is {schedules.format_windows(windows)}.")


@schedules.command("remove")
def remove_schedule(context: typer.Context, name: str) -> None:
    """Delete a schedule that nothing uses.

    Example: kiosk-admin schedule remove office
    """
    from kiosk_admin.site.access import schedules

    with opened(context) as site:
        schedules.remove_schedule(site, name)
    say(f"Removed the schedule {name}.")


@holidays.command("add")
def add_holiday(
    context: typer.Context,
    day: str,
    last_day: LastDay = None,
    name: Annotated[str, typer.Option(help="What to call it in `rules`.")] = "holiday",
) -> None:
    """Mark a day, or a run of days, as a holiday.

    Example: kiosk-admin holiday add 2031-12-24 2031-12-26 --name Christmas
    """
    from kiosk_admin.site.access import schedules

    with opened(context) as site:
        days = schedules.parse_run_of_days(day, last_day or day, site.today())
        schedules.add_holidays(site, days, name)
    say_changed(f"Holiday from {days[0]} to {days[-1]}.")


@holidays.command("remove")
def remove_holiday(context: typer.Context, day: str, last_day: LastDay = None) -> None:
    """Make a holiday an ordinary day again.

    Example: kiosk-admin holiday remove 2031-12-24
    """
    from kiosk_admin.site.access import schedules

    with opened(context) as site:
        days = schedules.parse_run_of_days(day, last_day or day, site.today())
        schedules.remove_holidays(site, days)
    say_changed(f"No holiday from {days[0]} to {days[-1]}.")
