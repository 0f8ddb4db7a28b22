"""The feedback canceller: it learns the path from each loudspeaker to each microphone, and subtracts what takes it.

A path is cut into overlapping parts along its delay. Each part has a response in each frequency bin, which a Kalman
filter learns from what the subtraction leaves. The filter's variance, which sets how fast it learns, is 0 until there
is evidence of feedback (coherence.py), so a part that carries none costs nothing and changes nothing.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float32x1, Float32x2, Float32x3, Float64x1, Int64x2
from ..vector_math import maximum, minimum
from ..vectors import WIDTH, fma, load, splat, splat_at, store, total
from .clock import Clock, Piece
from .coherence import PARTS, POOLED_BINS, Coherence, correlate, evidence, forget, is_suspect, slot_of
from .history import column, remember
from .panel import Faults
from .samples import admit
from .shifter import Shifter, turn
from .spectra import FLOOR_POWER, MOST_OVER_RECENT, Fourier, Spectra, add_frame, power_at, times_conjugate, to_taps

HOP_STEPS = 4
# Loop power is the square of the gain that a path would give the loop if it were not cancelled, averaged over the bins.
LEAST_PART_POWER = 1e-5  # a part with less is dropped
# The canceller works, with its frequency shift, for a while after a sign of feedback, and longer once it is sure.
SIGN_POWER, SIGN_STEPS = 0.03, 500
SURE_POWER, SURE_STEPS = 0.5, 10_000
OVERWHELMING_POWER = 300.0  # so much cannot be cancelled without ringing
OVERWHELMING_RATIO = 2000.0  # nor can a microphone's power be brought down so many times
LASTING_STEPS = 200  # being sure, or overwhelmed, counts once it has lasted so long
NOISE_SHARE = 0.3  # of each new frame in the power of the sound that is not feedback
NEW_IN_FRAME = 0.5  # frames overlap, so each tells only this much that is new
DRIFT = 1e-5  # the variance that a response gains in a hop, over its power
FADING = 0.02  # in each hop, of a response that is no larger than its own uncertainty
UNITY_RISE = 1.1  # the most in a hop: an onset reaches the microphone first, which looks like a fall in gain
LEAST_RESPONSE, MOST_VARIANCE = 1e-9, 1e8  # these keep float32 clear of denormals and of overflow
# If the subtraction leaves this many times the microphone's recent peak power, the paths shrink so much in a hop.
TOO_LOUD, SHRINKING = 2.0, 0.7
POWER_KEPT, PEAK_KEPT = 0.8, 0.995  # after one step


@dataclass
class Work:
    steps_left: int = 0  # at 0 the canceller only listens for signs of feedback, and the sound is untouched
    sure_steps: int = 0
    overwhelmed_steps: int = 0


class Canceller(NamedTuple):
    """A pair is a microphone and a loudspeaker: pair 2m + e is from ear e's loudspeaker to microphone m."""

    on: int
    fourier: Fourier
    played: Spectra  # of each loudspeaker, after the limiter
    left_over: Spectra  # of each microphone, after the subtraction
    coherence: Coherence
    shifter: Shifter
    work: Work

    in_use: Int64x2  # (pairs, parts + 1): 1 if a part carries feedback; the last is always 0
    response: Float32x3  # (pairs, parts, 2 × bins)
    variance: Float32x3  # (pairs, parts, bins)
    unity_power: Float32x2  # (pairs, bins): the power of a response that would make the loop's gain 1
    noise_power: Float32x2  # (microphones, bins)
    expected_power: Float32x1  # scratch, (bins,): the noise, plus the feedback that the variances allow for
    layers: Float32x3  # (pairs, 2, lags): the taps of the even parts, which do not overlap, and those of the odd
    onset: Float32x1  # a weight for each of the first taps: none at a lag under one step, and all from two steps on
    taps: Float32x2  # (pairs, lags): their sum. The first is at a lag of minus one step.

    echo: Float32x2  # (microphones, samples): the feedback that is expected in this step
    left: Float32x2  # (microphones, samples): what the subtraction left of the piece that is passing
    heard_power: Float64x1  # (microphones,)
    heard_peak: Float64x1
    left_power: Float64x1


@helper
def subtract(canceller: Canceller, microphone: int, piece: Piece, sound: np.ndarray, faults: Faults) -> None:
    """Take the expected feedback out of a piece of one microphone's `sound`."""
    echo = canceller.echo[microphone][piece.phase :]
    heard, left = canceller.heard_power[microphone], canceller.left_power[microphone]
    for i in range(piece.length):
        heard += sound[i] * sound[i]
        sound[i] -= echo[i]
        left += sound[i] * sound[i]
    canceller.heard_power[microphone], canceller.left_power[microphone] = heard, left
    admit(sound, 1, sound, faults)
    for i in range(piece.length):
        canceller.left[microphone, i] = sound[i]


@helper
def record(canceller: Canceller, played: np.ndarray, ears: int, microphones: int, piece: Piece) -> None:
    """End a piece, of which the loudspeakers got `played`."""
    remember(canceller.played.sound, played, ears, piece)
    remember(canceller.left_over.sound, canceller.left, microphones, piece)


@helper
def step_canceller(canceller: Canceller, clock: Clock, ears: int, microphones: int, howling: bool) -> None:
    """Learn from the sound so far, and predict the coming step's feedback. A hop's work is spread over its steps.

    `howling` says that howl muting has signs of feedback, which may be sooner than the canceller's own.
    """
    c, (frame, phase) = canceller, divmod(clock.now // clock.step_samples, HOP_STEPS)
    working, suspect, loop_power, strained = c.work.steps_left > 0, howling, 0.0, False
    if phase == 1:  # three steps before the microphones' frame ends, so the first part is centred on a lag of three
        for ear in range(ears):
            add_frame(c.fourier, c.played, ear, clock.now, slot_of(frame + 1, 0))
    for microphone in range(microphones):
        heard = c.heard_power[microphone]
        c.heard_peak[microphone] = min(max(c.heard_peak[microphone] * PEAK_KEPT, heard), MOST_OVER_RECENT * heard)
        if phase == 0:
            add_frame(c.fourier, c.left_over, microphone, clock.now, 0)
            for ear in range(ears):
                pair = 2 * microphone + ear
                _follow_gain(c, microphone, ear)
                correlate(c.coherence, pair, c.left_over.whitened[microphone][0], c.played.whitened[ear], frame)
                suspect |= is_suspect(c.coherence, pair, c.left_over.mean_power[microphone], working)
            if working:
                loop_power = max(loop_power, _learn(c, microphone, ears, frame))
        strained |= heard > OVERWHELMING_RATIO * c.left_power[microphone]
        _predict(c, clock, microphone, ears, phase)
        c.heard_power[microphone] = heard * POWER_KEPT + FLOOR_POWER
        c.left_power[microphone] = c.left_power[microphone] * POWER_KEPT + FLOOR_POWER
    if phase == 0:
        if suspect and not working:
            forget(c.coherence, c.played.whitened)  # sound from before the shift cannot tell feedback from music
        _plan(c.work, suspect, loop_power, strained)
    turn(c.shifter, clock, c.work.steps_left > 0)


@helper
def _plan(work: Work, suspect: bool, loop_power: float, strained: bool) -> None:
    work.sure_steps = work.sure_steps + HOP_STEPS if loop_power > SURE_POWER else 0
    needed = SURE_STEPS if work.sure_steps > LASTING_STEPS else SIGN_STEPS if suspect or loop_power > SIGN_POWER else 0
    work.steps_left = max(work.steps_left - HOP_STEPS, needed)
    overwhelming = strained or loop_power > OVERWHELMING_POWER  # it comes and goes with the compressor's gain
    steps = work.overwhelmed_steps + (HOP_STEPS if overwhelming else -1)
    work.overwhelmed_steps = min(max(steps, 0), LASTING_STEPS + HOP_STEPS)


@helper
def hears_no_feedback(canceller: Canceller) -> bool:
    return canceller.on > 0 and canceller.work.steps_left == 0


@helper
def is_sure(canceller: Canceller) -> bool:
    """Whether it is cancelling a path that has lately been near howling."""
    return canceller.work.steps_left > SIGN_STEPS


@helper
def is_overwhelmed(canceller: Canceller) -> bool:
    return canceller.work.overwhelmed_steps > LASTING_STEPS


@helper
def _follow_gain(c: Canceller, microphone: int, ear: int) -> None:
    unity = c.unity_power[2 * microphone + ear]
    for k in range(0, len(unity), WIDTH):
        ratio = load(c.left_over.mean_power[microphone], k) / load(c.played.mean_power[ear], k)
        store(unity, k, minimum(minimum(ratio, splat(MOST_VARIANCE)), load(unity, k) * splat(UNITY_RISE)))


@helper
def _learn(c: Canceller, microphone: int, ears: int, frame: int) -> float:
    """Learn one microphone's paths from its latest frame, and return their loop power."""
    left, noise, expected = c.left_over.frames[microphone][0], c.noise_power[microphone], c.expected_power
    for k in range(0, len(noise), WIDTH):
        store(noise, k, fma(splat(NOISE_SHARE), power_at(left, k) - load(noise, k), load(noise, k)))
        store(expected, k, load(noise, k) + splat(FLOOR_POWER))
    for ear in range(ears):
        for part in range(PARTS):
            _doubt(c, microphone, ear, part, c.played.frames[ear][slot_of(frame, part)])
    loop_power = 0.0
    for ear in range(ears):
        for part in range(PARTS):
            if c.in_use[2 * microphone + ear, part]:
                loop_power += _correct(c, microphone, ear, part, c.played.frames[ear][slot_of(frame, part)])
    return loop_power


@helper
def _doubt(c: Canceller, microphone: int, ear: int, part: int, played: np.ndarray) -> None:
    """Raise a part's variance to the power of the response that the evidence says is still missing."""
    pair, found = 2 * microphone + ear, splat(0)
    variance, expected = c.variance[pair][part], c.expected_power
    for k in range(0, len(variance), WIDTH):
        share = evidence(c.coherence, pair, part, k)
        store(variance, k, maximum(load(variance, k), share * load(c.unity_power[pair], k)))
        store(expected, k, fma(load(variance, k), power_at(played, k), load(expected, k)))
        found = found + share
    if total(found) > 0:
        c.in_use[pair, part] = 1


@helper
def _correct(c: Canceller, microphone: int, ear: int, part: int, played: np.ndarray) -> float:
    """One step of the Kalman filter, in each bin of a part. It returns the part's loop power."""
    pair, left, loop_power = 2 * microphone + ear, c.left_over.frames[microphone][0], splat(0)
    response, variances, bins = c.response[pair][part], c.variance[pair][part], len(c.expected_power)
    too_loud = c.left_power[microphone] > TOO_LOUD * c.heard_peak[microphone]
    for k in range(0, bins, WIDTH):
        variance, power = load(variances, k), power_at(response, k)
        gain = variance / load(c.expected_power, k)
        uncertain = maximum(variance - power, splat(0)) / (variance + splat(LEAST_RESPONSE**2))
        kept = splat(SHRINKING) if too_loud else splat(1) - splat(FADING) * uncertain
        real, imaginary = times_conjugate(left, played, k)
        store(response, k, fma(gain, real, fma(kept, load(response, k), splat(LEAST_RESPONSE))))
        store(response, bins + k, fma(gain, imaginary, fma(kept, load(response, bins + k), splat(LEAST_RESPONSE))))
        learnt = splat(NEW_IN_FRAME) * gain * power_at(played, k) + splat(FADING) * uncertain
        store(variances, k, fma(splat(DRIFT), power, variance - learnt * variance) + splat(LEAST_RESPONSE**2))
        loop_power = loop_power + (power + variance) / load(c.unity_power[pair], k)

    part_power = total(loop_power) / POOLED_BINS
    if part_power < LEAST_PART_POWER or c.work.steps_left <= HOP_STEPS:
        for k in range(bins):
            response[k] = response[bins + k] = variances[k] = 0
        c.in_use[pair, part] = 0
        _renew_taps(c, pair, part)
    return part_power


@helper
def _renew_taps(c: Canceller, pair: int, part: int) -> None:
    hop = c.fourier.analysis.shape[1]
    even, odd, taps = c.layers[pair][0][part * hop :], c.layers[pair][1][part * hop :], c.taps[pair][part * hop :]
    to_taps(c.fourier, c.response[pair][part], odd if part % 2 else even)
    for i in range(2 * hop):
        taps[i] = even[i] + odd[i]
    if part == 0:  # a sharp cut would spread this part's response over all frequencies
        for i in range(len(c.onset)):
            taps[i] *= c.onset[i]


@helper
def _predict(c: Canceller, clock: Clock, microphone: int, ears: int, phase: int) -> None:
    """Filter what was played. No path is shorter than a step, so that has all been played already."""
    echo, step, hop = c.echo[microphone], clock.step_samples, c.fourier.analysis.shape[1]
    for i in range(0, step, WIDTH):
        store(echo, i, splat(0))
    if not c.work.steps_left:  # then no part is in use
        return
    for ear in range(ears):
        pair, played = 2 * microphone + ear, c.played.sound.samples[ear]
        for part in range(phase, PARTS, HOP_STEPS):
            if c.in_use[pair, part]:
                _renew_taps(c, pair, part)
        for part in range(PARTS + 1):  # a hop of taps holds the first half of one part and the last of the one before
            if c.in_use[pair, part] or (part and c.in_use[pair, part - 1]):
                first = max(part * hop, 2 * step)
                newest = column(c.played.sound, clock.now) + step - first
                _add_filtered(c.taps[pair][first : (part + 1) * hop], played, newest, echo[:step])


@helper
def _add_filtered(taps: np.ndarray, sound: np.ndarray, newest: int, out: np.ndarray) -> None:
    """`out[i] += Σ taps[j] × sound[newest + i − j]`. The taps go in fours; up to three at the start are left out."""
    for i in range(0, len(out), WIDTH):
        a, b, c, d = load(out, i), splat(0), splat(0), splat(0)
        for j in range(len(taps) % 4, len(taps), 4):
            a = fma(splat_at(taps, j), load(sound, newest + i - j), a)
            b = fma(splat_at(taps, j + 1), load(sound, newest + i - j - 1), b)
            c = fma(splat_at(taps, j + 2), load(sound, newest + i - j - 2), c)
            d = fma(splat_at(taps, j + 3), load(sound, newest + i - j - 3), d)
        store(out, i, (a + b) + (c + d))
