"""What the office last learnt of each door's health, and how long a door has been in trouble."""

from copy import replace
from datetime import datetime

import msgspec

from kiosk.bundle.check_in import Concern, LiveReport, LockState
from kiosk_admin.site.store import Site

OVERDUE_SECONDS = 300
MOST_CONCERNS = 20
LONGEST_TEXT = 1000


class Health(msgspec.Struct, frozen=True, kw_only=True):
    lock: LockState | None = None
    unlocked_until: datetime | None = None
    concerns: list[Concern] = []
    silence: str | None = None  # why the door cannot be heard
    refusal: str | None = None  # why sync could not give it the last bundle
    trouble_since: float | None = None
    alerted: bool = False  # the webhook has been told of trouble, and not yet of its end

    def all_concerns(self) -> list[Concern]:
        return [
            *([Concern("contact", self.silence, "")] if self.silence else []),
            *([Concern("changes", self.refusal, "")] if self.refusal else []),
            *self.concerns,
        ]

    def faults(self) -> list[Concern]:
        return [concern for concern in self.all_concerns() if concern.level == "fault"]

    def is_overdue(self, now: float) -> bool:
        return self.trouble_since is not None and now - self.trouble_since >= OVERDUE_SECONDS

    def after(self, news: LiveReport | Concern | str) -> "Health":
        """`news` is the door's report, why it cannot be believed, or why there is none."""
        kept = Health(trouble_since=self.trouble_since, alerted=self.alerted)
        if isinstance(news, str):
            return replace(kept, silence=news)
        if isinstance(news, Concern):
            return replace(kept, concerns=[_shortened(news)])
        faults_first = sorted(news.concerns, key=lambda concern: concern.level != "fault")
        return replace(
            self,
            lock=news.lock,
            unlocked_until=news.unlocked_until,
            concerns=[_shortened(concern) for concern in faults_first[:MOST_CONCERNS]],
            silence=None,
        )

    def dated(self, now: float) -> "Health":
        return replace(self, trouble_since=(self.trouble_since or now) if self.faults() else None)


def _shortened(concern: Concern) -> Concern:
    part, cause, remedy = (
        text[:LONGEST_TEXT] for text in (concern.part, concern.cause, concern.remedy)
    )
    return Concern(part, cause, remedy, concern.level)


def stored_health(site: Site) -> dict[int, Health]:
    """By the door's id. A door that was never asked has none."""
    rows = site.db.execute("SELECT id, health FROM doors WHERE health IS NOT NULL")
    return {door_id: msgspec.json.decode(text, type=Health) for door_id, text in rows}


def store_health(site: Site, door_id: int, health: Health) -> None:
    text = msgspec.json.encode(health).decode()
    site.db.execute("UPDATE doors SET health = ? WHERE id = ?", (text, door_id))
