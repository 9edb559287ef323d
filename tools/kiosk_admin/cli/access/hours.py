"""Commands for times: schedules and holidays."""

from collections.abc import Sequence

import click

from kiosk.command_line import CommandList
from kiosk_admin.cli.site_access import opened, say, say_changed

app = click.Group()
schedules = CommandList(help="Make weekly schedules.")
holidays = CommandList(help="Mark days on which a schedule keeps only its holiday hours.")
app.add_command(schedules, "schedule")
app.add_command(holidays, "holiday")

last_day_argument = click.argument(
    "last_day", required=False, help="The last day, for a run of days."
)


@schedules.command("set")
@click.argument("name")
@click.argument("hours", nargs=-1, required=True)
@click.pass_context
def set_schedule(context: click.Context, name: str, hours: Sequence[str]) -> None:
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
@click.argument("name")
@click.pass_context
def remove_schedule(context: click.Context, name: str) -> None:
    """Delete a schedule that nothing uses.

    Example: kiosk-admin schedule remove office
    """
    from kiosk_admin.site.access import schedules

    with opened(context) as site:
        schedules.remove_schedule(site, name)
    say(f"Removed the schedule {name}.")


@holidays.command("add")
@click.argument("day")
@last_day_argument
@click.option("--name", default="holiday", help="What to call it in `rules`.")
@click.pass_context
def add_holiday(context: click.Context, day: str, last_day: str | None, name: str) -> None:
    """Mark a day, or a run of days, as a holiday.

    Example: kiosk-admin holiday add 2031-12-24 2031-12-26 --name Christmas
    """
    from kiosk_admin.site.access import schedules

    with opened(context) as site:
        days = schedules.parse_run_of_days(day, last_day or day, site.today())
        schedules.add_holidays(site, days, name)
    say_changed(f"Holiday from {days[0]} to {days[-1]}.")


@holidays.command("remove")
@click.argument("day")
@last_day_argument
@click.pass_context
def remove_holiday(context: click.Context, day: str, last_day: str | None) -> None:
    """Make a holiday an ordinary day again.

    Example: kiosk-admin holiday remove 2031-12-24
    """
    from kiosk_admin.site.access import schedules

    with opened(context) as site:
        days = schedules.parse_run_of_days(day, last_day or day, site.today())
        schedules.remove_holidays(site, days)
    say_changed(f"No holiday from {days[0]} to {days[-1]}.")
