"""The recordings that are scored, and the scenes that are mixed from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import resample_poly

from ..checks import checked_rate
from ..io.audio import read_audio
from ..model.audiogram import Audiogram
from .clarity import FULL_SCALE_DB

QUIET = "quiet"
LEAD_IN_SECONDS = 3.0
MIN_SECONDS, MAX_SECONDS = 1.0, 60.0  # pyclarity needs about 50 MB for each second


class Sound(NamedTuple):
    samples: np.ndarray
    rate: int

    def at_rate(self, rate: int) -> np.ndarray:
        return resample_poly(self.samples.astype(float), rate, self.rate)


def at_level(samples: np.ndarray, level_db: float) -> np.ndarray:
    return samples * (10 ** ((level_db - FULL_SCALE_DB) / 20) / samples.std())


def named_sounds(kind: str, given: Any) -> dict[str, Any]:
    """From a path or a pair of samples and rate, or from a list or a dict of those."""
    if isinstance(given, Mapping):
        return {str(name): each for name, each in given.items()}
    several = [given] if _is_path(given) or _is_pair(given) else given
    if isinstance(several, np.ndarray) or not np.iterable(several):
        raise ValueError(f"{kind} must be a file, a pair (samples, sample_rate), or a list of those")
    return {str(each) if _is_path(each) else f"{kind} {i + 1}": each for i, each in enumerate(several)}


def _is_path(value: Any) -> bool:
    return isinstance(value, str | PathLike)


def _is_pair(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2 and isinstance(value[1], int | float | np.number)


def load(name: str, source: Any, channel: int | str | None, seconds: float) -> Sound:
    """The first `seconds` of one channel."""
    if _is_path(source):
        samples, rate = read_audio(source, channel=channel, duration=seconds)
    elif _is_pair(source):
        rate = round(checked_rate(source[1]))
        samples = np.asarray(source[0], float)[: round(seconds * rate)]
    else:
        raise ValueError(f"{name} must be a file or a pair (samples, sample_rate)")
    if samples.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} has {samples.shape[1]} channels, and scores take one: choose a channel, or mix them")
    if len(samples) < MIN_SECONDS * rate:
        raise ValueError(f"{name} is shorter than the {MIN_SECONDS:g} s that a score needs")
    if not 0 < samples.std() < np.inf:
        raise ValueError(f"{name} is silent or holds NaN, so it cannot be brought to a level")
    return Sound(samples.reshape(-1), rate)


def named_audiograms(given: Any) -> dict[str, Audiogram]:
    """From an audiogram or a standard one's name, or from a list or a dict of those."""
    if not isinstance(given, Mapping):
        several = given if isinstance(given, list | tuple) else [given]
        given = {each if isinstance(each, str) else f"audiogram {i + 1}": each for i, each in enumerate(several)}
    return {name: each if isinstance(each, Audiogram) else Audiogram.standard(each) for name, each in given.items()}


class Scene(NamedTuple):
    level_db: float  # of the speech, in dB SPL
    noise: str
    snr_db: float


@dataclass(frozen=True)
class Scenes:
    levels_db: Sequence[float]
    noises: Mapping[str, Sound]
    snrs_db: Sequence[float]
    quiet: bool  # whether speech is also heard without noise

    def __iter__(self) -> Iterator[Scene]:
        for level_db in self.levels_db:
            if self.quiet:
                yield Scene(level_db, QUIET, np.inf)
            for noise, snr_db in product(self.noises, self.snrs_db):
                yield Scene(level_db, noise, snr_db)

    def mix(self, speech: Sound, scene: Scene) -> tuple[Sound, int]:
        """What the microphone hears, and how many of its first samples are lead-in, in which an aid can settle.

        The lead-in is the end of the same speech. Noise that is too short is repeated.
        """
        lead_in = round(LEAD_IN_SECONDS * speech.rate)
        mixed = np.pad(at_level(speech.samples.astype(float), scene.level_db), (lead_in, 0), "wrap")
        if scene.snr_db < np.inf:
            noise = np.resize(self.noises[scene.noise].at_rate(speech.rate), len(mixed))
            if not (spread := noise[lead_in:].std()):
                raise ValueError(f"{scene.noise} is silent while the speech lasts")
            mixed += noise * (10 ** ((scene.level_db - scene.snr_db - FULL_SCALE_DB) / 20) / spread)
        return Sound(mixed, speech.rate), lead_in
