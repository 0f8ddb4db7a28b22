"""A corpus's own level curve: β* in each 5 dB bin, as in Fig 7 of Deloche (2020)."""

from typing import NamedTuple

import numpy as np

from ..checks import whole_number
from ..model.curve import PUBLISHED, LevelCurve
from .corpus import RATE, SLICE, Corpus, Recording, Reservoir
from .dictionaries import WHOLE_RANGE, Dictionaries, Estimate, audible
from .phonetics import RELEASED, halves, spoken

BIN_CENTRES_DB = np.array(PUBLISHED["full"][0])  # the two outer bins are open-ended
LEAST_SLICES = 30
FULL, NO_BURSTS = "full", "no-bursts"


class CurveFit(NamedTuple):
    curve: LevelCurve  # without bursts, if labels allow
    bins: dict[str, dict[float, Estimate]]  # for "full" and "no-bursts", by bin centre, with 90% intervals


def bin_of(relative_db: np.ndarray) -> np.ndarray:
    return np.digitize(relative_db, BIN_CENTRES_DB[:-1] + 2.5)


def speech_and_bursts(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Which frames are speech, and which touch a burst. Without labels, all that is audible counts as speech."""
    starts = np.arange(len(recording.frames)) * SLICE / RATE
    speech, bursts = np.full(len(starts), not recording.segments), np.zeros(len(starts), bool)
    for segment in spoken(recording):
        speech[slice(*np.searchsorted(starts + SLICE / RATE / 2, segment[:2]))] = True
        if segment.phone in RELEASED:
            burst = halves(segment)[0]
            bursts[slice(*np.searchsorted(starts, [burst.start - SLICE / RATE, burst.end]))] = True
    return speech & audible(recording.frames), bursts


def fit_curve(corpus: Corpus, dictionaries: Dictionaries | None = None, *, slices: int = 2500) -> CurveFit:
    """From a random sample of up to `slices` frames in each bin, so that memory does not grow with the corpus."""
    dictionaries, slices = (
        dictionaries or Dictionaries(WHOLE_RANGE),
        whole_number("slices", slices, LEAST_SLICES, 100_000),
    )
    rng = np.random.default_rng(dictionaries.seed)
    samples = {kind: [Reservoir(slices, rng) for _ in BIN_CENTRES_DB] for kind in (FULL, NO_BURSTS)}
    labelled = unlabelled = 0
    for recording in corpus:
        (speech, bursts), bins = speech_and_bursts(recording), bin_of(recording.relative_levels_db)
        labelled, unlabelled = labelled + bool(recording.segments), unlabelled + (not recording.segments)
        for kind, wanted in (FULL, speech), (NO_BURSTS, speech & ~bursts & bool(recording.segments)):
            for i, reservoir in enumerate(samples[kind]):
                reservoir.add(recording.frames[wanted & (bins == i)])
    estimates = {
        kind: {
            float(centre): dictionaries.estimate(dictionaries.costs(reservoir.rows), interval=90)
            for centre, reservoir in zip(BIN_CENTRES_DB, reservoirs, strict=True)
            if reservoir.seen >= LEAST_SLICES
        }
        for kind, reservoirs in samples.items()
    }
    if not (chosen := (labelled >= unlabelled and estimates[NO_BURSTS]) or estimates[FULL]):
        raise ValueError(f"the corpus is too short or silent: no 5 dB bin holds {LEAST_SLICES} frames of 16 ms")
    return CurveFit(LevelCurve(chosen, [round(estimate.beta, 3) for estimate in chosen.values()]), estimates)
