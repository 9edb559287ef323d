"""Is the lamp strong enough? Measured on a recorded hand, with what to change if it is not."""

import numpy as np

from kiosk.camera.exposure import CLIPPED_LEVEL, level_at
from kiosk.diagnostics.finding import Finding
from kiosk.diagnostics.recordings.file import frames_of
from kiosk.lamp.history import LampHistory
from kiosk.lamp.meter import LEAST_RISE, ReflectionMeter
from kiosk.lamp.pattern import TICK_SECONDS
from kiosk.recogniser.recording import Recording

AMPLE_RISE = 0.35  # a lamp that adds half again is measured at this or more
SHORTEST_SECONDS = 1.5
LEAST_BITS = 5.0  # with less, the rise may be the hand's own movement
STRENGTHEN = (
    "move the lamp nearer to the hand, aim it at the palm, fit a brighter one, or shade the hand "
    "from daylight"
)


def judge_lamp(recording: Recording) -> Finding:
    lamp = LampHistory()
    meter = ReflectionMeter(lamp)
    levels = []
    for frame, shot in frames_of(recording):
        for tick in shot.ticks:
            lamp.record(tick)
        if shot.is_in_attempt:
            outline = np.array(shot.landmarks) if shot.landmarks else None
            meter.see(frame, outline)
            levels.append(0.0 if outline is None else level_at(frame.image, outline))
    seen = meter.measure()
    if seen.seconds < SHORTEST_SECONDS:
        remedy = "run `kiosk wiring-test lamp` again, and hold the hand still for longer"
        return Finding("lamp", "warning", "the hand was not seen for long enough", remedy)
    rate = (len(levels) - 1) / seen.seconds
    adds = f"adds {seen.rise:.0%} to the light on the hand"
    if np.median(levels) > CLIPPED_LEVEL:
        remedy = "move the lamp further from the hand, or fit a diffuser"
        return Finding("lamp", "fault", "the hand is overexposed, which hides the flashes", remedy)
    if seen.bits < LEAST_BITS or seen.rise < LEAST_RISE:
        text = "the camera cannot see its flashes on the hand, so no hand will get in"
        return Finding("lamp", "fault", text, STRENGTHEN)
    if seen.rise < AMPLE_RISE:
        text = f"{adds}, so people will wait or be refused"
        return Finding("lamp", "warning", text, f"aim for 50%: {STRENGTHEN}")
    if rate < 0.9 / TICK_SECONDS:
        text = f"{adds}, but at {rate:.0f} frames a second the check is slow"
        remedy = "set `camera.frames_per_second` to 15 or more, and run `kiosk bench`"
        return Finding("lamp", "warning", text, remedy)
    return Finding("lamp", "ok", f"{adds}, which is enough")
