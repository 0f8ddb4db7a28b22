"""The canceller's added stable gain, its cost in HASQI, and how soon howl ends. About two minutes."""

from itertools import product, takewhile

import numpy as np

from ..conftest import SHARED
from ..feedback_loop import AUDIOGRAMS, MUSIC, amplitude, band_pass_path, hasqi_cost, in_a_room, random_howl, settles
from .measure import heading, report

RATE = 24000
SOUNDS = {"speech": "speech/vctk/p227/p227_003.flac", "string orchestra": MUSIC[0], "trumpet": MUSIC[1]}
DELAYS = np.geomspace(0.002, 0.1, 8)
GAINS_DB = range(2, 42, 2)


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

    for cancelling, delays in product((True, False), ((0.002, 0.03), (0.03, 0.1))):
        cases = enumerate(product(AUDIOGRAMS, ("balanced", "camfit"), (16000, 24000, 48000)), 9000)
        seconds = [
            random_howl(seed, rate, audiogram, prescription, delays, feedback_cancellation=cancelling)[0]
            for seed, (audiogram, prescription, rate) in cases
        ]
        name = f"Longest howl, paths up to {1000 * delays[1]:g} ms, canceller {'on' if cancelling else 'off'}"
        note = f"median {np.median([each for each in seconds if each]):.1f}"
        report(name, max(seconds), " s", at_most=1.5 if delays[1] == 0.03 else None, note=note)
