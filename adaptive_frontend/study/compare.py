"""Does adapting help? Each way of choosing β, scored on talkers that it was not fitted to."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..analysis.recording import analyze
from ..model.bands import triangles
from ..model.criterion import WHOLE_SPEECH_BETA
from ..model.curve import PAPER_CURVE
from ..model.settings import SPARSEST
from .corpus import RATE, Corpus
from .dictionaries import BOOTSTRAPS, DICTIONARIES, WHOLE_RANGE, Dictionaries
from .fit import BIN_CENTRES_DB, bin_of, speech_and_bursts

FOLDS, LEAST_TALKERS = 5, 3
_LEVELS_DB = np.arange(-44.75, 0, 0.5)  # costs are summed in cells of level; softer frames are not speech


class Gain(NamedTuple):
    """How much lower the cost is than with the best fixed β, in per cent, with a 95% interval over talkers."""

    percent: float
    low: float
    high: float


class Comparison(NamedTuple):
    best_fixed_beta: float
    at_edge: bool
    talkers: int
    gains: dict[str, Gain]


def _cost_at(costs: np.ndarray, grid: np.ndarray, betas: np.ndarray) -> np.ndarray:
    """Each row of `costs` at its own β, summed; the leading axes stay."""
    return (costs * triangles(betas, grid).T).sum(axis=(-2, -1))


def compare_rules(corpus: Corpus, dictionaries: Dictionaries | None = None) -> Comparison:
    """The dictionaries are random and real, and so independent of the regular, complex one that "sparsest" uses."""
    dictionaries = dictionaries or Dictionaries(WHOLE_RANGE)
    grid = dictionaries.betas
    by_level: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(_LEVELS_DB), DICTIONARIES)))
    sparsest: dict[str, float] = defaultdict(float)
    for recording in corpus:
        levels_db = recording.relative_levels_db
        if not (used := np.flatnonzero(speech_and_bursts(recording)[0] & (levels_db > _LEVELS_DB[0] - 0.25))).size:
            continue
        costs = dictionaries.costs(recording.frames[used])
        np.add.at(by_level[recording.talker], np.digitize(levels_db[used], _LEVELS_DB[:-1] + 0.25), costs)
        betas = analyze(recording.samples, RATE, beta=SPARSEST, bands=1, low=1000, hop=0.032).beta
        sparsest[recording.talker] += float(_cost_at(costs, grid, betas[used]))
    if len(by_level) < LEAST_TALKERS:
        raise ValueError(f"this needs {LEAST_TALKERS} talkers or more, each in a folder; found {len(by_level)}")

    sums, rng = np.array(list(by_level.values())), np.random.default_rng(dictionaries.seed)
    fixed, fitted, folds = np.empty(len(sums)), np.empty(len(sums)), rng.permutation(len(sums)) % FOLDS
    for fold in set(folds):
        known, held_out = sums[folds != fold].sum(axis=0), folds == fold
        fixed[held_out] = _cost_at(sums[held_out], grid, np.full(len(known), dictionaries.best_beta(known.sum(axis=0))))
        bins = np.array([known[bin_of(_LEVELS_DB) == i].sum(axis=0) for i in range(len(BIN_CENTRES_DB))])
        filled = bins.any(axis=1)
        curve = np.interp(_LEVELS_DB, BIN_CENTRES_DB[filled], dictionaries.best_beta(bins[filled]))
        fitted[held_out] = _cost_at(sums[held_out], grid, curve)

    draws = rng.integers(0, len(sums), (BOOTSTRAPS, len(sums)))

    def gain(costs: np.ndarray) -> Gain:
        resampled = 100 * (1 - costs[draws].sum(axis=1) / fixed[draws].sum(axis=1))
        return Gain(float(100 * (1 - costs.sum() / fixed.sum())), *np.percentile(resampled, [2.5, 97.5]).tolist())

    best = float(dictionaries.best_beta(sums.sum(axis=(0, 1))))
    rules = {
        f"fixed β = {WHOLE_SPEECH_BETA}": _cost_at(sums, grid, np.full(len(_LEVELS_DB), WHOLE_SPEECH_BETA)),
        "the paper's curve": _cost_at(sums, grid, PAPER_CURVE(_LEVELS_DB)),
        "a fitted curve": fitted,
        SPARSEST: np.array(list(sparsest.values())),
    }
    return Comparison(best, best in grid[[0, -1]], len(sums), {name: gain(costs) for name, costs in rules.items()})
