"""The invariant structure of Minematsu et al.: only the distances between sounds, which no affine map changes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.fft import dct

from .corpus import Corpus
from .representations import ROWS_PER_SECOND, cochleagram, floored_log, mel_spectra

VOWELS = "aa", "iy", "uw", "eh", "ow"  # English's nearest to the five of Japanese
CEPSTRA, LOW_PASS_HZ = 8, 2000
CENTRAL_SECONDS, LEAST_ROWS = 0.14, 6
PRIOR_ROWS = 10  # a segment is too short for its own covariance, so the talker's average counts as this many rows
MAX_TOKENS, SEQUENCES = 50, 100  # for each talker


class Recognition(NamedTuple):
    """Shares of five-vowel sequences, out of 120, that were recognised, with 95% intervals over talkers."""

    single: tuple[float, float, float]  # each vowel is one segment
    pooled: tuple[float, float, float]  # each vowel is all of a talker's segments
    distance: float  # from the training talker's pooled structure, on average
    structure: np.ndarray  # that structure


class StructureStudy(NamedTuple):
    training_talker: str
    talkers: int  # tested
    results: dict[str, Recognition]


def structure_of(segments: Sequence[np.ndarray], prior: np.ndarray | None = None) -> np.ndarray:
    """Bhattacharyya distances (eq. 2) between Gaussians fitted to `segments`, each `(rows, features)`.

    `prior` is a covariance towards which theirs are drawn.
    """
    means = np.array([segment.mean(axis=0) for segment in segments])
    weight, extra = (0, 0.0) if prior is None else (PRIOR_ROWS, PRIOR_ROWS * prior)
    covariances = np.array([(_scatter(each) + extra) / (len(each) - 1 + weight) for each in segments])
    gaps, averages = means[:, None] - means, (covariances[:, None] + covariances) / 2
    own = np.linalg.slogdet(covariances)[1]
    separation = (gaps * np.linalg.solve(averages, gaps[..., None])[..., 0]).sum(axis=-1)
    return np.maximum(separation / 8 + (np.linalg.slogdet(averages)[1] - (own[:, None] + own) / 2) / 2, 0)


def _scatter(segment: np.ndarray) -> np.ndarray:
    centred = segment - segment.mean(axis=0)
    return centred.T @ centred


def structure_distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Euclidean, between the upper triangles. Their square roots are used, which are lengths where eq. 2 is an area."""
    return np.sqrt(((np.sqrt(a) - np.sqrt(b)) ** 2).sum(axis=(-2, -1)) / 2)


def recognised(structures: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Whether each is nearer to `model` than to any reordering of its sounds. Size does not affect the choice."""
    words = np.array([model[np.ix_(order, order)] for order in permutations(range(len(model)))])
    return structure_distance(structures[:, None], words).argmin(axis=1) == 0


def _vowel_cepstra(
    corpus: Corpus, vowels: Sequence[str], settings: dict[str, Any]
) -> dict[str, dict[str, list[list[np.ndarray]]]]:
    """By representation, talker and vowel: each segment's central rows."""
    tokens: dict[str, dict[str, list[list[np.ndarray]]]] = defaultdict(
        lambda: defaultdict(lambda: [[] for _ in vowels])
    )
    for recording in corpus:
        names = [recording.spelling(vowel) for vowel in vowels]
        if not (segments := [segment for segment in recording.segments if segment.phone in names]):
            continue
        spectra = {
            "mel cepstra": mel_spectra(recording.samples),
            "cochleagram": cochleagram(recording.samples, settings),
        }
        for name, (power, centres) in spectra.items():
            for suffix, kept in ("", centres > 0), (" under 2 kHz", centres <= LOW_PASS_HZ):
                if kept.sum() <= CEPSTRA:
                    raise ValueError(f"bands must put more than {CEPSTRA} centres below {LOW_PASS_HZ} Hz")
                cepstra = dct(floored_log(power[:, kept]), norm="ortho")[:, 1 : 1 + CEPSTRA]
                for start, end, phone in segments:
                    trim = max(end - start - CENTRAL_SECONDS, 0) / 2
                    rows = cepstra[round((start + trim) * ROWS_PER_SECOND) : round((end - trim) * ROWS_PER_SECOND)]
                    known = tokens[name + suffix][recording.talker][names.index(phone)]
                    if len(rows) >= LEAST_ROWS and len(known) < MAX_TOKENS:
                        known.append(rows.copy())
    return tokens


def _structures(talker: list[list[np.ndarray]], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Those of random sequences of single segments, and that of all the segments pooled."""
    segments = [segment for vowel in talker for segment in vowel]
    prior = np.sum([_scatter(segment) for segment in segments], axis=0) / sum(len(each) - 1 for each in segments)
    single = [structure_of([vowel[rng.integers(len(vowel))] for vowel in talker], prior) for _ in range(SEQUENCES)]
    return np.array(single), structure_of([np.concatenate(vowel) for vowel in talker], prior)


def _mean_and_interval(scores: list[float], rng: np.random.Generator) -> tuple[float, float, float]:
    low, high = np.percentile(rng.choice(scores, (3000, len(scores))).mean(axis=1), [2.5, 97.5]).tolist()
    return float(np.mean(scores)), low, high


def study_structure(
    corpus: Corpus, *, vowels: Sequence[str] = VOWELS, train: str | None = None, seed: int = 0, **settings: Any
) -> StructureStudy:
    """Learn from one talker (`train` names the folder; by default the one with most vowels), and test on the rest."""
    if len(set(vowels)) != 5 or len(vowels) != 5:
        raise ValueError(f"vowels must be five different labels, not {' '.join(vowels)}")
    tokens = _vowel_cepstra(corpus, vowels, settings)
    counts = {talker: min(map(len, said)) for talker, said in next(iter(tokens.values()), {}).items() if all(said)}
    if len(counts) < 2:
        raise ValueError(
            f"this needs two talkers, each in a folder, with labelled {', '.join(vowels)}; found {len(counts)}"
        )
    if not (candidates := [talker for talker in counts if train in (None, Path(talker).name)]):
        raise ValueError(f"train must name the folder of a talker who says all five vowels, not {train!r}")
    teacher, results = max(candidates, key=counts.__getitem__), {}
    for name, talkers in tokens.items():
        rng = np.random.default_rng(seed)
        examples, model = _structures(talkers[teacher], rng)
        single_model = np.sqrt(examples).mean(axis=0) ** 2
        tested = [_structures(talkers[talker], rng) for talker in counts if talker != teacher]
        results[name] = Recognition(
            _mean_and_interval([recognised(single, single_model).mean() for single, _ in tested], rng),
            _mean_and_interval([recognised(pooled[None], model).mean() for _, pooled in tested], rng),
            float(np.mean([structure_distance(pooled, model) for _, pooled in tested])),
            model,
        )
    return StructureStudy(Path(teacher).name, len(counts) - 1, results)
