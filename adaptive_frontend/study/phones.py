"""β* and h for each phone and class, and within phones: Analyses 1 and 2 of Deloche (2020)."""

import logging
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from ..io.arpabet import CLASS_OF
from ..io.labels import Segment
from .corpus import RATE, SLICE, Corpus, Reservoir
from .dictionaries import WHOLE_RANGE, Dictionaries, Estimate, audible
from .phonetics import RELEASED, halves, spoken

PHONE_SAMPLES, CLASS_SAMPLES, STEPS, LEAST_OCCURRENCES = 400, 800, 8, 10
MAX_PHONES = 400
STEP_PHONES = "ah", "ey", "m", "ch", "jh", "dh", "d", "k", "p", "t", "f", "z", "s", "sh"  # those of Fig 6


class PhoneStudy(NamedTuple):
    """Intervals are 70%. The halves of a release are `t_rl` (with the burst) and `t_rl2`, and so for classes."""

    phones: dict[str, Estimate]
    classes: dict[str, Estimate]
    steps: dict[str, list[Estimate]]
    class_of: dict[str, str]  # for those of `phones` that are ARPAbet


class _Phone(NamedTuple):
    name: str
    is_arpabet: bool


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
    phones: dict[_Phone, Reservoir] = defaultdict(lambda: Reservoir(PHONE_SAMPLES, rng))
    steps: dict[_Phone, Reservoir] = defaultdict(lambda: Reservoir(PHONE_SAMPLES, rng))
    classes: dict[str, Reservoir] = defaultdict(lambda: Reservoir(CLASS_SAMPLES, rng))
    class_of: dict[_Phone, str] = {}
    not_arpabet = set()
    for recording in corpus:
        followed = {recording.spelling(name) for name in steps_for}
        if not recording.is_arpabet:
            not_arpabet.add(recording.path)
        for segment in spoken(recording):
            for part in segment, *(halves(segment) if segment.phone in RELEASED else ()):
                if (slices := _slices(recording.filtered, part, _random_place(part, rng))) is not None:
                    phones[phone := _Phone(part.phone, recording.is_arpabet)].add(slices)
                    if recording.is_arpabet and segment.phone in CLASS_OF:
                        class_of[phone] = CLASS_OF[segment.phone]
                        classes[class_of[phone] + part.phone.removeprefix(segment.phone)].add(slices)
            if (
                segment.phone in followed
                and (slices := _slices(recording.filtered, segment, np.linspace(0, 1, STEPS))) is not None
            ):
                steps[_Phone(segment.phone, recording.is_arpabet)].add(slices[None])
        if len(phones) > MAX_PHONES:
            raise ValueError(f"the labels hold more than {MAX_PHONES} names; are they words, and not phones?")
    if not_arpabet:
        logging.getLogger("adaptive_frontend").warning(
            "The labels of %d recording(s), such as %s, are not ARPAbet, so their phones are put in no class.",
            len(not_arpabet),
            min(not_arpabet),
        )

    def name_of(phone: _Phone) -> str:
        """Where two alphabets use a name, they may mean different sounds by it."""
        is_shared = not phone.is_arpabet and phone._replace(is_arpabet=True) in phones
        return f"/{phone.name}/" if is_shared else phone.name

    def estimate(slices: np.ndarray) -> Estimate:
        return dictionaries.estimate(dictionaries.costs(slices))

    if not _common(phones):
        raise ValueError(
            f"no phone is labelled {LEAST_OCCURRENCES} times; put a .PHN, .TextGrid or .lab file beside each recording"
        )
    return PhoneStudy(
        phones={name_of(phone): estimate(rows) for phone, rows in _common(phones)},
        classes={name: estimate(rows) for name, rows in _common(classes)},
        steps={name_of(phone): [estimate(rows[:, step]) for step in range(STEPS)] for phone, rows in _common(steps)},
        class_of={phone.name: name for phone, name in class_of.items()},
    )


def _common(samples: dict[Any, Reservoir]) -> list[tuple[Any, np.ndarray]]:
    return [(key, samples[key].rows) for key in sorted(samples) if samples[key].seen >= LEAST_OCCURRENCES]
