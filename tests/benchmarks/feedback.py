"""The canceller's added stable gain, its cost in HASQI, how soon howl ends, and how often there are dips."""

from itertools import product, takewhile

import numpy as np

from ..conftest import SHARED
from ..feedback_loop import (
    AUDIOGRAMS,
    MUSIC,
    amplitude,
    band_pass_path,
    dips_db,
    hasqi_cost,
    in_a_room,
    random_howl,
    settles,
)
from .measure import heading, report

RATE = 24000
SOUNDS = {"speech": "speech/vctk/p227/p227_003.flac", "string orchestra": MUSIC[0], "trumpet": MUSIC[1]}
DELAYS = np.geomspace(0.002, 0.1, 8)
GAINS_DB = range(2, 42, 2)
LOOPS = {
    "2 to 30 ms": {"delays": (0.002, 0.03), "seconds": 4},
    "30 to 100 ms": {"delays": (0.03, 0.1), "seconds": 4},
    "100 to 300 ms": {"delays": (0.1, 0.3), "seconds": 10},
    "a room": {"delays": (0.005, 0.25), "seconds": 20, "ringing": 0.04},
}


def added_stable_gain_db(sound, path):
    """How far past the limit of the bare loop it settles from a cold start, at that gain and at each lower one."""
    stable = takewhile(lambda past_db: settles(sound, RATE, path, past_db, feedback_cancellation=True), GAINS_DB)
    return max(stable, default=0)


def main():
    heading()
    paths = [band_pass_path(seed, RATE, delay) for seed, delay in enumerate(DELAYS, 9000)]
    for name, file in SOUNDS.items():
        sound = in_a_room(SHARED / "audio" / file, RATE, 6)
        gains_db = [added_stable_gain_db(sound, path) for path in paths]
        note = f"median {np.median(gains_db):g}"
        report(f"Added stable gain, {name}, the worst path", min(gains_db), " dB", at_least=10, note=note)
    for name, file in SOUNDS.items():
        sound = in_a_room(SHARED / "audio" / file, RATE, 4)
        report(f"HASQI lost with no path, {name}", round(hasqi_cost(sound), 3), "", at_most=0.05)
        report("The same with a path of −15 dB", round(hasqi_cost(sound, path=paths[2] * amplitude(-15)), 3), "")

    for (name, loop), cancelling in product(LOOPS.items(), (True, False)):
        cases = enumerate(product(AUDIOGRAMS, ("balanced", "camfit"), (16000, 24000, 48000)), 9000)
        seconds = [
            random_howl(seed, rate, audiogram, prescription, **loop, feedback_cancellation=cancelling)[0]
            for seed, (audiogram, prescription, rate) in cases
        ]
        howls = [each for each in seconds if each]
        endless = sum(each > 0.9 * loop["seconds"] for each in howls)
        note = f"median {np.median(howls):.1f}; {endless} of {len(howls)} did not end"
        most = 1.5 if name == "2 to 30 ms" else None
        report(
            f"Longest howl, {name}, canceller {'on' if cancelling else 'off'}",
            max(howls),
            " s",
            at_most=most,
            note=note,
        )

    for folder, cancelling in product(("speech", "music", "noise"), (True, False)):
        sound = np.concatenate([in_a_room(path, 16000) for path in sorted((SHARED / "audio" / folder).rglob("*.flac"))])
        dips = dips_db(sound, feedback_cancellation=cancelling)
        name = f"Dips a minute with no path, {folder}, canceller {'on' if cancelling else 'off'}"
        report(
            name, len(dips) / (len(sound) / 16000 / 60), "", note=f"median {np.median(dips) if len(dips) else 0:.0f} dB"
        )
