"""The site's time zone, by a name that every door knows too."""

import re
from importlib import resources

import tzlocal

from kiosk.errors import KioskError
from kiosk.names import name_key
from kiosk_admin.site.names.named import nearest

_USE_A_CITY = "name a city that keeps your time all year, such as Europe/Athens or America/Chicago"


def find_timezone(name: str) -> str:
    """Only a city is ever suggested: Etc/GMT+2 is UTC-2, and EST has no daylight saving."""
    # The package's list, not the system's: "localtime" is a zone there, and differs at each door.
    zones = resources.files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
    wanted = name_key(name).replace(" ", "_")
    if wanted in ("est", "mst"):
        raise KioskError(f"the time zone {name!r} has no daylight saving", _USE_A_CITY)
    for zone in zones:
        if name_key(zone) == wanted:
            return zone
    if re.search(r"\d", wanted):
        raise KioskError(f"{name!r} is an offset, and not a time zone", _USE_A_CITY)
    cities = {zone.rpartition("/")[2]: zone for zone in zones if re.match(r"(?!Etc).*/", zone)}
    city = nearest(wanted.rpartition("/")[2], cities, cutoff=0.82)
    advice = f"did you mean {cities[city]!r}?" if city else _USE_A_CITY
    raise KioskError(f"no time zone named {name!r}", advice)


def local_timezone() -> str:
    try:
        return find_timezone(tzlocal.get_localzone_name() or "UTC")
    except (KioskError, LookupError, ValueError) as error:
        raise KioskError(
            "cannot tell this computer's time zone; give one, as in --timezone Europe/London"
        ) from error
