"""How late a request to open may be. Pipes, sockets and pins all queue while a door is frozen."""

FRESH_SECONDS = 2.0


def staleness(asked_at: float, now: float) -> str | None:
    """Why a request of that monotonic time is not to be obeyed. None while it is fresh."""
    age = now - asked_at
    if 0 <= age <= FRESH_SECONDS:
        return None
    return f"it waited {age:.1f} s for the door, and the limit is {FRESH_SECONDS:g} s"
