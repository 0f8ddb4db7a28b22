"""The information rate of speech from a chorus of talkers: Van Kuyk, Kleijn and Hendriks (2017).

A chorus here is a list of sentences, each an aligned array `(talkers, rows, features)`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh, eigvalsh
from scipy.spatial.distance import cdist

from ..io.typed_table import read_text
from ..kernels.warping import warp
from ..model.criterion import WHOLE_SPEECH_BETA
from ..model.settings import Settings
from .corpus import RATE, Corpus, Recording, talker_of
from .representations import ROWS_PER_SECOND, cochleagram, floored_log, gammatone_spectra, spectrogram

STACKS = 1, 2, 4, 6, 8, 10, 20, 30, 40
KEPT_EIGENVALUE = 0.005  # of the largest; also the variance of the bottleneck's regularising noise
BOTTLENECK_STACK, BOTTLENECK_WEIGHT = 10, 10.0  # the paper says only that its weight is far above 1
LEAST_TALKERS, MAX_SENTENCE_SECONDS, MAX_CHORUS_SECONDS = 4, 60, 1800
MAX_STACKED_FEATURES = 6000
BASELINE = "log gammatone spectra (the paper's)"
Chorus = Sequence[np.ndarray]


class Bottleneck(NamedTuple):
    """In bit/s. The lower the `value`, the better the representation."""

    value: float
    chorus_information: float  # I(Z; M̃)
    speech_information: float  # I(S; M̃)


class InformationRate(NamedTuple):
    sentences: int
    talkers: float  # the mean for a sentence
    capacities: dict[str, list[float]]  # bit/s at each of STACKS
    bottlenecks: dict[str, Bottleneck]  # best first


def _stacked(rows: np.ndarray, stack: int) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(rows, (stack, rows.shape[1])).reshape(len(rows) - stack + 1, -1)


def _projected(chorus: Chorus, stack: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The message's variances, and each talker's speech and the others' mean in the message space (eq. 10, 11)."""
    chorus = [sentence for sentence in chorus if sentence.shape[1] >= stack]
    if not chorus or stack * chorus[0].shape[2] > MAX_STACKED_FEATURES:
        raise ValueError(
            f"{stack} stacked rows need sentences that long, and at most {MAX_STACKED_FEATURES // stack} bands"
        )
    messages = np.concatenate([_stacked(sentence.mean(axis=0), stack) for sentence in chorus])  # eq. 13
    variances, directions = eigh(np.atleast_2d(np.cov(messages.T)))
    kept = variances > KEPT_EIGENVALUE * variances[-1]
    speech, others = [], []
    for sentence in chorus:
        talkers = np.array([_stacked(talker, stack) @ directions[:, kept] for talker in sentence])
        speech.append(np.concatenate(talkers))
        others.append(np.concatenate((talkers.sum(axis=0) - talkers) / (len(talkers) - 1)))
    return variances[kept], np.concatenate(speech), np.concatenate(others)


def _log2_volume(rows: np.ndarray, extra: np.ndarray | float = 0.0) -> float:
    covariance = np.atleast_2d(np.cov(rows.T))
    variances = eigvalsh(covariance + np.diag(np.broadcast_to(extra, len(covariance))))
    if variances[0] <= 1e-12 * variances[-1]:
        raise ValueError("the talkers do not differ, or say too little, so the rate has no bound")
    return float(np.log2(variances).sum())


def capacity(chorus: Chorus, stack: int, rows_per_second: float = ROWS_PER_SECOND) -> float:
    """Eq. 12, in bit/s, with the leave-one-out production noise of eq. 14."""
    _, speech, others = _projected(chorus, stack)
    return rows_per_second / (2 * stack) * (_log2_volume(speech) - _log2_volume(speech - others))


def bottleneck(chorus: Chorus, stack: int = BOTTLENECK_STACK, rows_per_second: float = ROWS_PER_SECOND) -> Bottleneck:
    """Eq. 1 for Gaussian variables. The speech S is a talker who was left out of the estimate M̃."""
    variances, speech, others = _projected(chorus, stack)
    noise, rate = KEPT_EIGENVALUE * variances[-1], rows_per_second / (2 * stack)
    kept = rate * float(np.log2(1 + variances / noise).sum())
    together = _log2_volume(np.hstack([speech, others]), np.repeat([0, noise], len(variances)))
    shared = rate * (_log2_volume(speech) + _log2_volume(others, noise) - together)
    return Bottleneck(kept - BOTTLENECK_WEIGHT * shared, kept, shared)


def alignment(reference: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each row of `reference`, the row of `other` that dynamic time warping pairs with it."""
    first, last = np.empty((2, len(reference)), np.int64)
    warp(cdist(reference - reference.mean(axis=0), other - other.mean(axis=0)), first, last)
    return (first + last) // 2


def _sentences(corpus: Corpus) -> Iterator[list[Recording]]:
    """Recordings say the same if their .txt files do or, without those, if they have the same name."""
    takes: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in corpus.files:
        text = next((file for suffix in (".txt", ".TXT") if (file := path.with_suffix(suffix)).is_file()), None)
        words = " ".join(re.findall(r"[^\W\d]+", read_text(text))) if text else ""  # TIMIT's start with numbers
        takes[(words or path.stem).lower()].setdefault(talker_of(path), path)
    for paths in takes.values():
        if len(paths) >= LEAST_TALKERS:
            recordings = [each for path in paths.values() for each in corpus.read(path)]
            if max((len(each.samples) for each in recordings), default=0) > MAX_SENTENCE_SECONDS * RATE:
                raise ValueError(
                    f"{recordings[0].path} or its like is over {MAX_SENTENCE_SECONDS} s; cut it into sentences"
                )
            if len(recordings := [each for each in recordings if each.samples.std() > 0]) >= LEAST_TALKERS:
                yield recordings


def information_rate(
    corpus: Corpus, on_progress: Callable[[float], None] = lambda share: None, **settings: Any
) -> InformationRate:
    """Of the paper's representation, and of our cochleagram with these `settings` and with a fixed β."""
    fixed = Settings.of(settings).retuned("paper", beta=WHOLE_SPEECH_BETA).keywords()
    representations: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        BASELINE: lambda samples: floored_log(gammatone_spectra(samples)),
        "log cochleagram": lambda samples: floored_log(cochleagram(samples, settings)[0]),
        f"log cochleagram at β = {WHOLE_SPEECH_BETA}": lambda samples: floored_log(cochleagram(samples, fixed)[0]),
        "log spectrogram": lambda samples: floored_log(spectrogram(samples)),
        "spectrogram": spectrogram,
    }
    sentences, seconds = [], 0.0
    for recordings in _sentences(corpus):
        sounds = sorted((each.samples / each.samples.std() for each in recordings), key=len)
        spectra = [representations[BASELINE](sound) for sound in sounds]
        # One alignment, to the take of median length, serves every representation.
        sentences.append(
            [(sound, alignment(spectra[len(sounds) // 2], rows)) for sound, rows in zip(sounds, spectra, strict=True)]
        )
        if (seconds := seconds + sum(map(len, sounds)) / RATE) > MAX_CHORUS_SECONDS:
            break
    if not sentences:
        raise ValueError(
            f"no sentence is said by {LEAST_TALKERS} talkers; give each talker a folder, and takes of one sentence "
            "the same name or the same .txt"
        )

    capacities, bottlenecks = {}, {}
    for i, (name, represent) in enumerate(representations.items()):
        chorus = [np.array([represent(sound)[rows] for sound, rows in sentence]) for sentence in sentences]
        bottlenecks[name] = bottleneck(chorus)
        if "spectrogram" not in name:
            capacities[name] = [capacity(chorus, stack) for stack in STACKS]
        on_progress((i + 1) / len(representations))
    ranked = dict(sorted(bottlenecks.items(), key=lambda item: item[1].value))
    return InformationRate(len(sentences), float(np.mean([len(each) for each in sentences])), capacities, ranked)
