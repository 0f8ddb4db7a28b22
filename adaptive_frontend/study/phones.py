"""β* and h for each phone and class, and within phones: Analyses 1 and 2 of Deloche (2020)."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..io.labels import Segment
from .corpus import RATE, SLICE, Corpus, Reservoir
from .dictionaries import WHOLE_RANGE, Dictionaries, Estimate, audible
from .phonetics import CLASS_OF, RELEASED, halves, spoken

PHONE_SAMPLES, CLASS_SAMPLES, STEPS, LEAST_OCCURRENCES = 400, 800, 8, 10
MAX_PHONES = 400
STEP_PHONES = "ah", "ey", "m", "ch", "jh", "dh", "d", "k", "p", "t", "f", "z", "s", "sh"  # those of Fig 6


class PhoneStudy(NamedTuple):
    """Intervals are 70%. The halves of a release are `t_rl` (with the burst) and `t_rl2`, and so for classes."""

    phones: dict[str, Estimate]
    classes: dict[str, Estimate]
    steps: dict[str, list[Estimate]]


def _slices(filtered: np.ndarray, segment: Segment, places: np.ndarray) -> np.ndarray | None:
    """Slices whose centres lie these shares of the way through the segment."""
    centres = RATE * (segment.start + places * (segment.end - segment.start))
    starts = np.round(centres - SLICE / 2).astype(int)
    if starts.min() < 0 or starts.max() + SLICE > len(filtered):
        return None
    slices = filtered[starts[:, None] + np.arange(SLICE)]
    return slices if audible(slices).all() else None


def _random_place(segment: Segment, rng: np.random.Generator) -> np.ndarray:
    """Such that the slice lies within the segment, or is centred on one that is too short."""
    margin = SLICE / 2 / max((segment.end - segment.start) * RATE, SLICE)
    return rng.uniform(margin, 1 - margin, 1)


def study_phones(
    corpus: Corpus, dictionaries: Dictionaries | None = None, *, steps_for: tuple[str, ...] = STEP_PHONES
) -> PhoneStudy:
    dictionaries = dictionaries or Dictionaries(WHOLE_RANGE)
    rng = np.random.default_rng(dictionaries.seed)
    phones: dict[str, Reservoir] = defaultdict(lambda: Reservoir(PHONE_SAMPLES, rng))
    classes: dict[str, Reservoir] = defaultdict(lambda: Reservoir(CLASS_SAMPLES, rng))
    steps = {phone: Reservoir(PHONE_SAMPLES, rng) for phone in steps_for}
    for recording in corpus:
        for segment in spoken(recording):
            for part in segment, *(halves(segment) if segment.phone in RELEASED else ()):
                if (slices := _slices(recording.filtered, part, _random_place(part, rng))) is not None:
                    phones[part.phone].add(slices)
                    if segment.phone in CLASS_OF:
                        classes[CLASS_OF[segment.phone] + part.phone.removeprefix(segment.phone)].add(slices)
            if (
                segment.phone in steps
                and (slices := _slices(recording.filtered, segment, np.linspace(0, 1, STEPS))) is not None
            ):
                steps[segment.phone].add(slices[None])
        if len(phones) > MAX_PHONES:
            raise ValueError(f"the labels hold more than {MAX_PHONES} names; are they words, and not phones?")

    def common(samples: dict[str, Reservoir]) -> list[tuple[str, np.ndarray]]:
        return [(name, samples[name].rows) for name in sorted(samples) if samples[name].seen >= LEAST_OCCURRENCES]

    def estimate(slices: np.ndarray) -> Estimate:
        return dictionaries.estimate(dictionaries.costs(slices))

    if not common(phones):
        raise ValueError(
            f"no phone is labelled {LEAST_OCCURRENCES} times; put a .PHN, .TextGrid or .lab file beside each recording"
        )
    return PhoneStudy(
        {name: estimate(rows) for name, rows in common(phones)},
        {name: estimate(rows) for name, rows in common(classes)},
        {name: [estimate(rows[:, step]) for step in range(STEPS)] for name, rows in common(steps)},
    )
