"""Shifts all frequencies up by a few hertz while the feedback canceller learns.

Without a shift, a voice or an instrument resembles what the loudspeaker played a moment ago just as feedback does.
With it, only feedback does.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float64x2, Float64x3
from .clock import Clock, Glide, Piece, move, value_at
from .samples import LEAST_SAMPLE

SHIFT_HZ = 10.0
SWITCH_SECONDS = 0.02
SECTIONS = 3


@dataclass
class Turning:
    angle: float = 0.0  # in radians
    share: float = 0.0  # of the shifted sound in the output


class Shifter(NamedTuple):
    all_pass: Float64x2  # (2, SECTIONS): two chains of first-order filters, whose outputs are a quarter cycle apart
    memory: Float64x3  # (ears, 2, SECTIONS)
    turning: Turning
    dry: Glide  # the weights of the plain sound and of the two chains
    cosine: Glide
    sine: Glide


@helper
def turn(shifter: Shifter, clock: Clock, wanted: bool) -> None:
    """Choose the weights that the coming step ends on."""
    turning, seconds = shifter.turning, clock.step_samples / clock.sample_rate
    if not wanted and shifter.dry.before == 1:
        return
    turning.share = min(max(turning.share + (seconds if wanted else -seconds) / SWITCH_SECONDS, 0.0), 1.0)
    turning.angle = (turning.angle + math.tau * SHIFT_HZ * seconds) % math.tau if turning.share else 0.0
    move(shifter.dry, 1 - turning.share, clock.now)
    move(shifter.cosine, turning.share * math.cos(turning.angle), clock.now)
    move(shifter.sine, turning.share * math.sin(turning.angle), clock.now)


@helper
def shift(shifter: Shifter, clock: Clock, ear: int, piece: Piece, sound: np.ndarray) -> None:
    if shifter.dry.before == 1 and shifter.dry.after == 1:
        return
    all_pass, memory = shifter.all_pass, shifter.memory[ear]
    for i in range(piece.length):
        sample, phase = sound[i] + LEAST_SAMPLE, piece.phase + i  # so that silence leaves no denormals in the memory
        sound[i] = (
            value_at(shifter.dry, clock, phase) * sample
            + value_at(shifter.cosine, clock, phase) * _through(all_pass[0], memory[0], sample)
            + value_at(shifter.sine, clock, phase) * _through(all_pass[1], memory[1], sample)
        )


@helper
def _through(all_pass: np.ndarray, memory: np.ndarray, sample: float) -> float:
    for section in range(SECTIONS):
        out = all_pass[section] * sample + memory[section]
        memory[section] = sample - all_pass[section] * out
        sample = out
    return sample
