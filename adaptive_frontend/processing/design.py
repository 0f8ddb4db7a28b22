"""From a processor's settings to its `Machine`, in silence."""

import math
import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..design.gabor import Group, gabor_tables
from ..design.synthesis import resynthesis_basis
from ..kernels.chain.calls import Calls, Dials, Parameters
from ..kernels.chain.clock import Clock, Glide
from ..kernels.chain.compressor import new_compressor
from ..kernels.chain.fader import new_fader
from ..kernels.chain.feedback_path import FeedbackPath
from ..kernels.chain.fir import Fir
from ..kernels.chain.history import new_history
from ..kernels.chain.levels import Bands, Frame, Levels
from ..kernels.chain.limiter import new_limiter
from ..kernels.chain.machine import Layout, Machine
from ..kernels.chain.noise_reducer import new_noise_reducer
from ..kernels.chain.panel import CONTROLS, Control, Faults, Panel
from ..kernels.gabor import POINTS
from ..kernels.packing import pack
from ..kernels.vectors import LANES, whole_vectors
from ..model.settings import FRAME_SECONDS, Settings
from ..model.speech import speech_offsets_db
from ..model.tuning import frame_law
from .feedback import design_canceller, design_howl
from .parameters import merged
from .settings import ChainSettings
from .user_function import UserFunction

STEP_SECONDS = 0.001
MAX_LOOKAHEAD_SECONDS, LOOKAHEAD_SHARE = 0.0005, 1 / 8  # the limiter's part of the delay; the filter needs the rest


def design_machine(settings: ChainSettings) -> Machine:
    """Its tables are shared with other machines: `pack` copies them."""
    rate = settings.sample_rate
    clock = Clock(sample_rate=rate, step_samples=round(STEP_SECONDS * rate))
    bands = _bands(settings.bank.referred_to(None), rate, clock.step_samples)
    levels, count = _levels(bands, rate), len(bands.centres_hz)
    lookahead = int(min(MAX_LOOKAHEAD_SECONDS * rate, LOOKAHEAD_SHARE * settings.delay_samples))
    half = settings.delay_samples - lookahead - settings.stage_delay_samples
    parameters = parameters_of(settings)

    def calls(functions: Sequence[Any], sizes: Sequence[int]) -> Calls:
        contexts = [
            function.new_context(_slots(function, parameters), clock, size)
            for function, size in zip(functions, sizes, strict=True)
        ]
        blocks = [np.zeros(0, np.uint8), *(pack(context)[0] for context in contexts)]
        return Calls(offsets=np.cumsum([block.size for block in blocks])[:-1], contexts=np.concatenate(blocks))

    return Machine(
        panel=Panel(**{control.name: control.default for control in controls_of(settings, bands)}),
        dials=Dials(
            settings=np.array([each.default for each in parameters]),
            ranges=np.array([each.most - each.least for each in parameters]),
        ),
        layout=Layout(microphones=settings.microphones, linked=settings.linked, ears=0),
        clock=clock,
        faults=Faults(),
        wet=Glide(),
        path=_path(settings.feedback_path, clock),
        canceller=design_canceller(
            clock, settings.microphones if settings.feedback_cancellation else 0, bands.centres_hz[-1]
        ),
        before=calls(settings.before, inputs_before(settings)),
        history=new_history(2, max(2 * half, 2 * bands.lag.max(), levels.frame.samples), clock.step_samples),
        bands=bands,
        levels=levels,
        compressor=new_compressor(count),
        noise_reducer=new_noise_reducer(count),
        rules=calls(settings.rules, [count] * len(settings.rules)),
        fir=_fir(tuple(bands.centres_hz), rate, half, clock.step_samples),
        after=calls(settings.after, [1] * len(settings.after)),
        howl=design_howl(settings.howl_muting, count, with_canceller=settings.feedback_cancellation),
        fader=new_fader(),
        limiter=new_limiter(settings.max_output_db, lookahead, clock),
        gains_db=np.zeros((2, count)),
        sound=np.zeros((settings.microphones, 2, whole_vectors(clock.step_samples))),
        ports=np.zeros(2 * settings.microphones + 2),
    )


def inputs_before(settings: ChainSettings) -> list[int]:
    """How many signals each `before` stage gets: the first combines the microphones."""
    return [settings.microphones if i == 0 else 1 for i in range(len(settings.before))]


def parameters_of(settings: ChainSettings) -> tuple[Control, ...]:
    functions = *settings.before, *settings.rules, *settings.after
    return merged(control for function in functions for control in function.controls)


def controls_of(settings: ChainSettings, bands: Bands) -> tuple[Control, ...]:
    """The table of controls, with the defaults of these settings, and ranges that hold those defaults."""
    betas = bands.rule.betas.tolist()
    defaults: dict[str, Any] = {
        "full_scale_db": settings.bank.full_scale_db,
        "reference_db": settings.bank.reference_db,
        "output_full_scale_db": settings.output_full_scale_db,
        "noise_reduction_db": settings.noise_reduction_db,
        "fixed_beta": betas[(len(betas) - 1) // 2],
        "latency": settings.delay_samples,
        "beta": betas[bands.rule.first],
    }

    def adjusted(control: Control) -> Control:
        default = defaults.get(control.name, control.default)
        if control.name == "fixed_beta":  # there are atoms only for the curve's range
            return control._replace(default=default, least=betas[0], most=betas[-1])
        return control._replace(default=default, least=min(control.least, default), most=max(control.most, default))

    return tuple(map(adjusted, CONTROLS))


def _slots(function: UserFunction, parameters: tuple[Control, ...]) -> Parameters:
    slots = [parameters.index(control) for control in function.controls]
    return Parameters(slots=np.array(slots, np.int64), values=np.zeros((2, len(slots))))


@lru_cache(maxsize=8)
def _bands(settings: Settings, sample_rate: float, step_samples: int) -> Bands:
    law = frame_law(settings, sample_rate)
    centres, bandwidths, count = law.centres, law.table_bandwidths, len(law.centres)
    # At the full rate, because halving it would make the levels later.
    groups = [
        Group(first=first, end=min(first + LANES, count), octave=0, step=step_samples // POINTS)
        for first in range(0, count, LANES)
    ]
    atoms = gabor_tables(centres, bandwidths, sample_rate, groups, gain=math.sqrt(2))
    return Bands(
        rule=law.rule,
        atoms=atoms,
        first_band=np.array([*(group.first for group in groups), count]),
        lag=atoms.lags.max(axis=0) + (POINTS - 1) * atoms.step,
        centres_hz=centres,
        bandwidths_hz=bandwidths,
        speech_offsets_db=speech_offsets_db(centres, bandwidths, sample_rate),
    )


def level_lag_samples(bands: Bands) -> np.ndarray:
    """How old each band's level is when a rule sees it."""
    return np.repeat(bands.lag - (POINTS - 1) / 2 * bands.atoms.step, np.diff(bands.first_band))


def _levels(bands: Bands, sample_rate: float) -> Levels:
    return Levels(
        frame=Frame(samples=FRAME_SECONDS * sample_rate),
        frame_db=np.zeros(2),
        on_curve=np.full(2, bands.rule.first),
        table=np.full(2, bands.rule.first),
        bands_db=np.zeros((2, len(bands.centres_hz))),
        folded=np.zeros((2 * POINTS, whole_vectors(bands.atoms.lags.max()))),
        log_power=np.zeros(len(bands.centres_hz)),
    )


@lru_cache(maxsize=8)
def _fir(centres: tuple[float, ...], sample_rate: float, half: int, step_samples: int) -> Fir:
    basis = resynthesis_basis(np.array(centres), sample_rate, half)
    return Fir(
        half=half,
        basis=basis,
        ramp=np.arange(1, step_samples + LANES + 1) / step_samples,
        taps=np.zeros((2, 2, basis.shape[1])),
        amplitudes=np.zeros(len(basis) + LANES),
    )


def _path(response: np.ndarray, clock: Clock) -> FeedbackPath:
    heard = np.flatnonzero(response.any(axis=1))
    # Sound cannot come back in the sample in which it leaves, so a response that starts at once is made one later.
    lag = max(int(heard[0]), 1) if len(heard) else sys.maxsize
    taps = response[heard[0] : heard[-1] + 1] if len(heard) else response[:0]
    taps = np.pad(taps, ((0, whole_vectors(len(taps)) - len(taps)), (0, 0)))
    reach = lag + len(taps) if len(heard) else 0
    return FeedbackPath(lag=lag, taps=taps[::-1].T, played=new_history(2, reach, clock.step_samples))
