"""The gammatone bank: four complex one-pole stages for each band, a vector of bands at a time."""

from typing import NamedTuple

import numpy as np

from .jit import helper
from .pooling import Pool, add_weighted
from .recursive import LEAST_POWER, block_dc, weigh_run
from .vectors import WIDTH, Vector, fma, load, splat, splat_at, store, store_complex


class GammatoneTables(NamedTuple):
    poles: np.ndarray  # (betas, vectors, 3, WIDTH): the pole's real and imaginary parts, and a stage's input gain
    dc_pole: float


class GammatoneState(NamedTuple):
    stages: np.ndarray  # (vectors, 8, WIDTH): real and imaginary parts of each stage
    gains: np.ndarray  # (vectors, WIDTH): the gain of one stage when they last ran
    offset: np.ndarray  # (1,): the input's running mean
    work: np.ndarray  # (3, samples): input without DC, and its weights in the earlier and the later row


@helper
def _stage(pole: tuple[Vector, ...], re: Vector, im: Vector, in_re: Vector, in_im: Vector) -> tuple[Vector, Vector]:
    real, imaginary, minus_imaginary, _ = pole
    return fma(real, re, fma(minus_imaginary, im, in_re)), fma(real, im, fma(imaginary, re, in_im))


@helper
def _step(pole: tuple[Vector, ...], z: tuple[Vector, ...], sample: Vector) -> tuple[Vector, ...]:
    re0, im0 = _stage(pole, z[0], z[1], pole[3] * sample, splat(-0.0))  # adding −0 is no work at all
    re1, im1 = _stage(pole, z[2], z[3], re0, im0)
    re2, im2 = _stage(pole, z[4], z[5], re1, im1)
    re3, im3 = _stage(pole, z[6], z[7], re2, im2)
    return re0, im0, re1, im1, re2, im2, re3, im3


@helper
def _load(tables: GammatoneTables, state: GammatoneState, beta: int, vector: int) -> tuple[Vector, ...]:
    """The pole and the stages of one vector of bands.

    Each stage has unit gain at the centre, so that a centred tone does not notice a change of β. To save work, all
    four gains are applied at the input. A stage's state therefore holds the gains of the stages after it too, and
    is rescaled here when they change.
    """
    poles, at = tables.poles, (beta * tables.poles.shape[1] + vector) * 3 * WIDTH
    imaginary, gain = load(poles, at + WIDTH), load(poles, at + 2 * WIDTH)
    pole = load(poles, at), imaginary, splat(0) - imaginary, (gain * gain) * (gain * gain)
    once = gain / load(state.gains, vector * WIDTH)
    twice, thrice = once * once, once * once * once
    store(state.gains, vector * WIDTH, gain)
    z, at = state.stages, vector * 8 * WIDTH
    return pole, (
        thrice * load(z, at), thrice * load(z, at + WIDTH),
        twice * load(z, at + 2 * WIDTH), twice * load(z, at + 3 * WIDTH),
        once * load(z, at + 4 * WIDTH), once * load(z, at + 5 * WIDTH),
        load(z, at + 6 * WIDTH), load(z, at + 7 * WIDTH),
    )  # fmt: skip


@helper
def _save(state: GammatoneState, vector: int, z: tuple[Vector, ...]) -> None:
    for i in range(8):
        store(state.stages, (vector * 8 + i) * WIDTH, z[i])


@helper
def pool_span(
    tables: GammatoneTables,
    beta: int,
    state: GammatoneState,
    pool: Pool,
    samples: np.ndarray,
    start: int,
    hop_samples: float,
) -> None:
    """Filter `samples`, the first of which is number `start`, and pool every sample's power."""
    work, width = state.work, state.work.shape[1]
    gain = np.sqrt(2.0)  # a complex band passes half a sine's amplitude
    block_dc(tables.dc_pole, state.offset, samples, gain, work[0])
    first = 0
    while first < len(samples):
        row, end, later_weight = weigh_run(start, first, len(samples), hop_samples, work[1], work[2])
        for vector in range(len(state.stages)):
            pole, z = _load(tables, state, beta, vector)
            earlier = later = splat(0)
            for i in range(first, end):
                z = _step(pole, z, splat_at(work, i))
                power = fma(z[6], z[6], fma(z[7], z[7], splat(LEAST_POWER)))
                earlier = fma(splat_at(work, width + i), power, earlier)
                later = fma(splat_at(work, 2 * width + i), power, later)
            _save(state, vector, z)
            add_weighted(pool, row, vector * WIDTH, end - first - later_weight, earlier)
            add_weighted(pool, row + 1, vector * WIDTH, later_weight, later)
        first = end


@helper
def write_span(
    tables: GammatoneTables,
    beta: int,
    state: GammatoneState,
    samples: np.ndarray,
    out: np.ndarray,
    at: int,
) -> None:
    """Filter `samples` into `out`, which is `(samples, channels, 2·bands)`, from the flat index `at`."""
    block_dc(tables.dc_pole, state.offset, samples, 2.0, state.work[0])  # the magnitude is then a sine's amplitude
    stride, bands = out.shape[1] * out.shape[2], out.shape[2] // 2
    for vector in range(len(state.stages)):
        pole, z = _load(tables, state, beta, vector)
        band = vector * WIDTH
        for i in range(len(samples)):
            z = _step(pole, z, splat_at(state.work, i))
            store_complex(out, at + i * stride + 2 * band, z[6], z[7], bands - band)
        _save(state, vector, z)
