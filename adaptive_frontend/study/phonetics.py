"""Which labels are speech, and the releases of stops."""

from collections.abc import Iterator

import numpy as np

from ..io.arpabet import CLOSURES, PAUSES
from ..io.labels import Segment
from .corpus import RATE, Recording

RELEASED = {"b", "d", "g", "p", "t", "k", "jh", "ch"}  # the six stops have these names in IPA and SAMPA too
NOT_SPEECH = CLOSURES | PAUSES
# Where labels leave the closure inside the stop, its release is the steepest rise of high-passed power.
RISE_SAMPLES, LEAST_RISE_DB, LEAD_SECONDS = 64, 10.0, 0.002


def spoken(recording: Recording) -> Iterator[Segment]:
    """The phones, without silence or closures. A stop that shows no release is left out."""
    closures_marked = any(each.phone in CLOSURES | {"h#"} for each in recording.segments)
    for segment in recording.segments:
        if segment.phone in RELEASED and not closures_marked:
            if (start := _release(recording.filtered, segment)) is not None:
                yield segment._replace(start=start)
        elif segment.phone not in NOT_SPEECH:
            yield segment


def _release(filtered: np.ndarray, stop: Segment) -> float | None:
    first, span = max(round(stop.start * RATE) - RISE_SAMPLES, 0), RISE_SAMPLES
    energy = np.cumsum(filtered[first : round(stop.end * RATE)].astype(float) ** 2)
    if len(energy) <= 2 * span:
        return None
    before, after = energy[span:-span] - energy[: -2 * span], energy[2 * span :] - energy[span:-span]
    rises_db = 10 * np.log10((after + 1e-20) / (before + 1e-20))
    return (first + span + int(rises_db.argmax())) / RATE - LEAD_SECONDS if rises_db.max() >= LEAST_RISE_DB else None


def halves(release: Segment) -> tuple[Segment, Segment]:
    """The burst and the rest, named as in the paper."""
    middle = (release.start + release.end) / 2
    return Segment(release.start, middle, f"{release.phone}_rl"), Segment(middle, release.end, f"{release.phone}_rl2")
