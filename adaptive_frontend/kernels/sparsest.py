"""The paper's own criterion on each frame: the β whose atoms give the least weighted L1 norm (eq. 8)."""

from typing import NamedTuple

import numpy as np

from .gabor import POINTS, GaborTables, fold, powers
from .jit import helper
from .vectors import LANES, WIDTH, fma, load, splat, sqrt, total


class Dictionary(NamedTuple):
    """Complex atoms on a regular grid of frequency and time, for evenly spaced candidates of β."""

    atoms: GaborTables
    weights: np.ndarray  # (candidates, times, frequencies): strategy C's γ over each atom's norm within the frame
    first_time: int  # in samples from the frame's start
    high_pass: np.ndarray  # second-order sections


class SearchState(NamedTuple):
    sections: np.ndarray  # (sections, 2)
    frame: np.ndarray  # the filtered frame in the middle, with zeros to each side
    folded: np.ndarray
    costs: np.ndarray  # (candidates,)


@helper
def _high_pass(sos: np.ndarray, memory: np.ndarray, samples: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(samples)):
        value = np.float64(samples[i])
        for k in range(len(sos)):
            filtered = sos[k, 0] * value + memory[k, 0]
            memory[k, 0] = sos[k, 1] * value - sos[k, 4] * filtered + memory[k, 1]
            memory[k, 1] = sos[k, 2] * value - sos[k, 5] * filtered
            value = filtered
        out[i] = value


@helper
def sparsest_share(dictionary: Dictionary, state: SearchState, samples: np.ndarray) -> float:
    """Where the frame's cost is least: 0 at the first candidate and 1 at the last."""
    atoms, weights, costs = dictionary.atoms, dictionary.weights, state.costs
    margin = len(state.frame) // 3
    middle = state.frame[margin : 2 * margin]
    for i in range(len(samples), len(middle)):
        middle[i] = 0
    _high_pass(dictionary.high_pass, state.sections, samples, middle)

    for candidate in range(len(costs)):
        costs[candidate] = 0
    step, times, frequencies = atoms.step[0], weights.shape[1], weights.shape[2]
    for first in range(0, times, POINTS):
        fold(state.frame, margin + dictionary.first_time + first * step, step, state.folded.shape[1], state.folded)
        for candidate in range(len(costs)):
            cost = splat(0)
            for lane in range(0, frequencies, WIDTH):
                group = lane // LANES
                offset, lags = atoms.offset[candidate, group] + lane % LANES, atoms.lags[candidate, group]
                power = powers(atoms.taps, offset, lags, state.folded)
                for i in range(POINTS):
                    weight = load(weights, (candidate * times + first + i) * frequencies + lane)
                    cost = fma(weight, sqrt(power[i]), cost)
            costs[candidate] += total(cost)

    best = 0
    for candidate in range(len(costs)):
        best = candidate if costs[candidate] < costs[best] else best
    shift = 0.0
    if 0 < best < len(costs) - 1:  # the vertex of the parabola through its neighbours
        below, above = costs[best - 1] - costs[best], costs[best + 1] - costs[best]
        shift = (below - above) / (2 * (below + above))
    return (best + shift) / (len(costs) - 1)


@helper
def forget(state: SearchState) -> None:
    """Clear the high-pass in silence, where it would decay into denormals."""
    for k in range(len(state.sections)):
        state.sections[k, 0] = state.sections[k, 1] = 0
