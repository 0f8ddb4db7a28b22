"""The tables and the state at rest of the feedback canceller and of howl muting."""

from functools import lru_cache

import numpy as np

from ..kernels.chain.canceller import HOP_STEPS, Canceller, Work
from ..kernels.chain.clock import Clock, Glide
from ..kernels.chain.coherence import PARTS, Coherence
from ..kernels.chain.falls import LEVELS, MOST_PERIODS, RECENT, Falls
from ..kernels.chain.history import new_history
from ..kernels.chain.howl import Howl
from ..kernels.chain.peaks import BLOCKS, FLOOR_DB, Peaks
from ..kernels.chain.shifter import SECTIONS, Shifter, Turning
from ..kernels.chain.spectra import FLOOR_POWER, Fourier, Spectra
from ..kernels.chain.trial import Trial
from ..kernels.chain.watcher import Signs, Suspect, Watcher
from ..kernels.vectors import LANES, whole_vectors

# Nothing above the bank's top band is amplified, so feedback is cancelled a little beyond that, and at least this far.
LEAST_TOP_HZ, BEYOND_TOP_BAND = 12_000.0, 1.25
SHIFTED_HZ = 120.0, 10_000.0  # the range over which the frequency shift is clean
SLOW_TICK_STEPS = 12
RESTLESS_SQUARE = 4.0  # the mismatch at the start, so that no sound is calm before it has been heard
CANCELLER_PATIENCE_STEPS = 450  # how long howl muting, once it suspects a howl, leaves it to the canceller


def design_canceller(clock: Clock, microphones: int, top_band_hz: float) -> Canceller:
    """A canceller for this many microphones at each ear. With none, it is off and its arrays are empty."""
    step, hop = clock.step_samples, HOP_STEPS * clock.step_samples
    ears, inputs, pairs = 2 if microphones else 0, 2 * microphones, 4 * microphones
    top_hz = max(LEAST_TOP_HZ, BEYOND_TOP_BAND * top_band_hz)
    fourier = _fourier(hop, min(round(2 * hop * top_hz / clock.sample_rate), hop) if microphones else 0)
    bins, lags = fourier.analysis.shape[2], (PARTS + 1) * hop

    def spectra(signals: int, frames: int, past_samples: int) -> Spectra:
        return Spectra(
            sound=new_history(signals, past_samples, step),
            frames=np.zeros((signals, frames, 2 * bins)),
            whitened=np.zeros((signals, frames, 2 * bins)),
            recent_power=np.full((signals, bins), FLOOR_POWER),
            mean_power=np.full((signals, bins), FLOOR_POWER),
        )

    return Canceller(
        on=microphones > 0,
        fourier=fourier,
        played=spectra(ears, PARTS, lags),
        left_over=spectra(inputs, 1, 2 * hop),
        coherence=Coherence(
            cross=np.zeros((pairs, PARTS, 2 * bins)),
            of_part=np.zeros((pairs, PARTS + 1)),
            of_bin=np.zeros((pairs, bins)),
            at_long_delay=np.zeros((pairs, bins)),
            cleared_power=np.zeros((pairs, bins)),
        ),
        shifter=Shifter(
            all_pass=_quadrature_all_pass(clock.sample_rate),
            memory=np.zeros((ears, 2, SECTIONS)),
            turning=Turning(),
            dry=Glide(before=1.0, after=1.0),
            cosine=Glide(),
            sine=Glide(),
        ),
        work=Work(),
        in_use=np.zeros((pairs, PARTS + 1)),
        response=np.zeros((pairs, PARTS, 2 * bins)),
        variance=np.zeros((pairs, PARTS, bins)),
        unity_power=np.ones((pairs, bins)),
        noise_power=np.zeros((inputs, bins)),
        expected_power=np.zeros(bins),
        layers=np.zeros((pairs, 2, lags)),
        onset=np.sin(np.pi / 2 * np.clip(np.arange(3 * step) / step - 2, 0, 1)) ** 2,
        taps=np.zeros((pairs, lags)),
        echo=np.zeros((inputs, whole_vectors(step))),
        left=np.zeros((inputs, step)),
        heard_power=np.zeros(inputs),
        heard_peak=np.zeros(inputs),
        left_power=np.zeros(inputs),
    )


@lru_cache(maxsize=4)
def _fourier(hop: int, bins: int) -> Fourier:
    """Bin k is at k + ½ cycles a frame, so that none is at 0 Hz. Zeros fill the tables out to whole vectors."""

    def table(from_centre: np.ndarray) -> np.ndarray:
        angles = np.pi / hop * np.outer(from_centre, np.arange(bins) + 0.5)
        window = np.cos(np.pi / 2 * from_centre / hop)[:, None] ** 2
        return np.pad(np.array([np.cos(angles), -np.sin(angles)]) * window / hop, ((0, 0), (0, 0), (0, -bins % LANES)))

    synthesis = np.pad(table(np.arange(hop)).transpose(0, 2, 1), ((0, 0), (0, 0), (0, -hop % LANES)))
    return Fourier(analysis=table(np.arange(hop) + 0.5), synthesis=synthesis, halves=np.zeros((2, whole_vectors(hop))))


def _quadrature_all_pass(sample_rate: float) -> np.ndarray:
    """Two chains whose phases differ by 90° with equal ripple: their poles alternate on an elliptic integral."""
    low, high = np.tan(np.pi * np.minimum(SHIFTED_HZ, 0.46 * sample_rate) / sample_rate)
    grid = np.geomspace(low / 1000, high * 1000, 4000)
    integral = np.cumsum(grid / np.hypot(low, grid) / np.hypot(high, grid))
    poles = np.interp((np.arange(2 * SECTIONS) + 0.5) / (2 * SECTIONS), integral / integral[-1], grid)
    poles = poles.reshape(SECTIONS, 2).T
    return (poles - 1) / (poles + 1)


def design_howl(on: bool, bands: int, with_canceller: bool) -> Howl:
    """If it is off, its arrays are empty."""
    watched, recent = (2 * (bands + 1), RECENT) if on else (0, 0)

    def watcher(tick_steps: int, patience: int) -> Watcher:
        return Watcher(
            tick_steps=tick_steps,
            patience=patience,
            suspect=Suspect(),
            falls=Falls(
                bands_db=np.zeros((LEVELS, watched)),
                weights=np.zeros(watched),
                watched_db=np.zeros(LEVELS),
                falls_db=np.zeros(2 * recent),
                mismatch=np.full(whole_vectors(MOST_PERIODS / tick_steps) if on else 0, RESTLESS_SQUARE),
            ),
            peaks=Peaks(blocks_db=np.zeros((BLOCKS, watched)), tried_db=np.full(watched, FLOOR_DB)),
            trial=Trial(random=tick_steps),
        )

    return Howl(
        on=on,
        signs=Signs(),
        clipped=np.zeros(1),
        quick=watcher(1, patience=CANCELLER_PATIENCE_STEPS if with_canceller else 0),
        slow=watcher(SLOW_TICK_STEPS, patience=0),
        bands_db=np.zeros(watched),
        gains_db=np.zeros(watched),
    )
