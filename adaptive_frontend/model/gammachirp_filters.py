"""The gammachirp as recursive filters at a sample rate: their coefficients, and the responses that these give.

Every resonator is kept as a position u and its change v, and steps by
`u, v = u + v, inertia·v + input − stiffness·u`.
Unlike the textbook form, this stays accurate in float32 when the frequency is a tiny share of the sample rate.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import gammachirp as model
from .settings import MAX_LEVEL_DB

# The passive filter's poles: their distance from fr, and their damping, in units of b1·ERB(fr). They serve every band
# and rate, and are those for which the least-squares fit below is best, from 100 Hz to 5.5 kHz at 16 and 48 kHz.
POLES = np.array([(-0.368, 13.058), (-0.974, 4.841), (-1.818, 1.264), (-0.936, 0.704), (0.091, 0.518), (-0.386, 0.504)])
# Our one addition to the model, whose passive filters pass DC and rumble only about 27 dB down: there, mains hum would
# modulate the highest bands. Each band starts with a second-order high-pass at this share of its fr.
RUMBLE_SHARE = 1 / 25
DEGREE = 3  # of the polynomials that give the active filter's coefficients from the level


def resonator(frequency_hz: ArrayLike, damping_hz: ArrayLike, sample_rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Inertia and stiffness."""
    pole = np.exp(2 * np.pi * (1j * np.asarray(frequency_hz) - damping_hz) / sample_rate)
    return 2 * pole.real - 1, np.abs(1 - pole) ** 2


def _denominator(inertia: np.ndarray, stiffness: np.ndarray, delay: np.ndarray) -> np.ndarray:
    """A resonator's input over its position one sample later, where `delay` is z⁻¹."""
    return (1 - delay) * (1 - inertia * delay) + stiffness * delay**2


def unit_delay(frequency_hz: ArrayLike, sample_rate: float) -> np.ndarray:
    return np.exp(-2j * np.pi * np.asarray(frequency_hz) / sample_rate)


class Passive(NamedTuple):
    """Resonators in series. Both outputs are weighted sums of the positions and changes of all but the first."""

    inertia: np.ndarray  # (bands, resonators)
    stiffness: np.ndarray
    weights: np.ndarray  # (bands, 2·resonators − 2): of u and v in turn, for the passive filter itself
    listening_weights: np.ndarray  # for the second path from which the level is read
    rumble_inertia: np.ndarray  # (bands,): of the high-pass before them
    rumble_stiffness: np.ndarray

    def response(self, delay: np.ndarray) -> np.ndarray:
        """Of the passive filter. The last axis of `delay` is the bands', or of length one."""
        high_pass = (1 - delay) ** 2 / _denominator(self.rumble_inertia, self.rumble_stiffness, delay)
        return high_pass * (_states(self.inertia, self.stiffness, delay) * self.weights).sum(axis=-1)


def _states(inertia: np.ndarray, stiffness: np.ndarray, delay: np.ndarray) -> np.ndarray:
    """The response of each u and v after the first resonator's, on a new last axis."""
    delay = delay[..., None]
    positions = np.cumprod(delay / _denominator(inertia, stiffness, delay), axis=-1)[..., 1:]
    return np.stack([positions, positions * (1 / delay - 1)], axis=-1).reshape(*positions.shape[:-1], -1)


def passive_filters(fr: np.ndarray, sample_rate: float) -> Passive:
    """Fits the weights to the model's complex responses, by least squares in relative error."""
    width, nyquist = model.passive_width_hz(fr), sample_rate / 2
    shifts, dampings = POLES.T
    inertia, stiffness = resonator(fr[:, None] + shifts * width[:, None], dampings * width[:, None], sample_rate)

    band_top, floor_top = np.minimum(fr + 3 * width, nyquist), np.minimum(fr + 30 * width, nyquist)
    grid = np.concatenate([np.linspace(0, band_top, 56), np.geomspace(band_top, floor_top, 16)])  # (points, bands)
    states = _states(inertia, stiffness, unit_delay(grid, sample_rate))
    # No causal filter follows the model right up to Nyquist, and far above the band little depends on it.
    care = np.where(grid > 0.84 * nyquist, 0.1, 1) * np.where(grid > fr + 16 * width, 0.3, 1)

    passive = model.passive_response(grid, fr)
    gain = np.abs(passive)
    notch_limit = 1e-3 / (1 + ((grid - fr) / (4 * width)) ** 2) ** 2  # a deep notch need not be matched to its bottom
    weights = _fit(states, passive, care * (0.35 + np.sqrt(gain)) / np.maximum(gain, notch_limit))

    listening = model.listening_response(grid, fr)
    gain = np.abs(listening)
    listening_weights = _fit(states, listening, care / (gain + 0.05 * gain.max(axis=0)))

    butterworth = RUMBLE_SHARE * fr / np.sqrt(2)  # its frequency and its damping are equal
    rumble_inertia, rumble_stiffness = resonator(butterworth, butterworth, sample_rate)
    to_unit_gain = np.sqrt(rumble_inertia + rumble_stiffness)[:, None]  # the radius of its poles
    return Passive(
        inertia=inertia,
        stiffness=stiffness,
        weights=weights * to_unit_gain,
        listening_weights=listening_weights * to_unit_gain,
        rumble_inertia=rumble_inertia,
        rumble_stiffness=rumble_stiffness,
    )


def _fit(states: np.ndarray, target: np.ndarray, importance: np.ndarray) -> np.ndarray:
    """Real weights for each band. `states` is `(points, bands, weights)`."""
    columns, wanted = (states * importance[..., None]).transpose(1, 0, 2), (target * importance).T[..., None]
    norms = np.linalg.norm(columns, axis=1, keepdims=True)
    columns = columns / norms
    adjoint = columns.conj().transpose(0, 2, 1)
    ridge = 1e-9 * np.eye(states.shape[-1])  # keeps out large weights that cancel, which float32 could not follow
    return np.linalg.solve((adjoint @ columns).real + ridge, (adjoint @ wanted).real)[..., 0] / norms[:, 0]


def active_polynomials(
    centres: np.ndarray, fr: np.ndarray, health: np.ndarray, scale: np.ndarray, sample_rate: float
) -> np.ndarray:
    """The active filter against level, as `(DEGREE + 1, bands, 13)`, lowest power first.

    Each of its four sections adds a resonator's position to its input. The last axis holds their inertias, their
    stiffnesses, how strongly the input drives each, and then the band's gain. The variable is level / MAX_LEVEL_DB.
    """
    shares = (1 - np.cos(np.linspace(0, np.pi, 12))) / 2  # closer near the ends, where a fit would stray
    f2 = model.active_centre_hz(fr, MAX_LEVEL_DB * shares[:, None])
    poles, zeros, damping = model.active_sections(f2, health)
    nyquist = sample_rate / 2
    inertia, stiffness = resonator(np.minimum(poles, nyquist), damping, sample_rate)
    drive = resonator(np.minimum(zeros, nyquist), damping, sample_rate)[1] - stiffness
    sections = _polynomials(shares, np.concatenate([inertia, stiffness, drive], axis=-1))

    # The gain is fitted last, so that at the centre it makes up for sampling and for the other polynomials' errors.
    fitted = np.polynomial.polynomial.polyval(shares[:, None, None], sections, tensor=False)
    got = np.abs(_sections_response(fitted, unit_delay(centres, sample_rate)))
    gain = scale * np.abs(model.active_response(centres, f2, health)) / got
    return np.concatenate([sections, _polynomials(shares, gain[..., None])], axis=-1)


def _polynomials(x: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Fits along the first axis, with the least relative error."""
    size = np.abs(values) + 0.05 * np.abs(values).max(axis=0) + 1e-30
    importance = np.moveaxis(size.max(axis=0) / size, 0, -1)[..., None]
    powers = np.vander(x, DEGREE + 1, increasing=True) * importance
    wanted, transposed = np.moveaxis(values, 0, -1)[..., None] * importance, powers.swapaxes(-1, -2)
    return np.moveaxis(np.linalg.solve(transposed @ powers, transposed @ wanted)[..., 0], -1, 0)


def _sections_response(coefficients: np.ndarray, delay: np.ndarray) -> np.ndarray:
    response = np.ones(1, complex)
    for section in range(4):
        inertia, stiffness, drive = (coefficients[..., section + 4 * i] for i in range(3))
        response = response * (1 + drive * delay / _denominator(inertia, stiffness, delay))
    return response


def active_response(polynomials: np.ndarray, level_db: ArrayLike, delay: np.ndarray) -> np.ndarray:
    """Of the active filter held at this level, with the band's gain."""
    share = np.asarray(level_db)[..., None] / MAX_LEVEL_DB
    coefficients = np.polynomial.polynomial.polyval(share, polynomials, tensor=False)
    return coefficients[..., -1] * _sections_response(coefficients, delay)


def quadrature_pair(centres: np.ndarray, sample_rate: float) -> np.ndarray:
    """The coefficients `(2, bands)` of two all-pass filters, whose outputs are 90° apart around each centre.

    The model's band is a real signal. These turn it into a complex one, whose magnitude is the envelope.
    """
    corners = np.tan(np.pi * centres / sample_rate) * np.array([[np.sqrt(2) + 1], [np.sqrt(2) - 1]])
    return (corners - 1) / (corners + 1)


def all_pass_response(coefficient: np.ndarray, delay: np.ndarray) -> np.ndarray:
    return (coefficient + delay) / (1 + coefficient * delay)
