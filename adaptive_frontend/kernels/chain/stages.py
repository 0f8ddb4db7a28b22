"""Users' stages, which work on the waveform before or after the gains."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float64x1, Float64x2, unpacker
from .calls import Call, Calls, Dials, Parameters, context_address, follow, succeeds
from .clock import Clock, Glide, Piece, value_at
from .panel import Faults
from .samples import admit


@dataclass
class Stretch:
    sample_rate: float
    full_scale_db: float = 0.0
    length: int = 0  # how many samples of `sound` and `result` this call has


class StageContext(NamedTuple):
    """All that a stage reads and writes."""

    call: Call
    parameters: Parameters
    stretch: Stretch
    state: Float64x2  # (ears, size)
    sound: Float64x2  # (samples, inputs)
    result: Float64x1
    dry: Float64x2  # (ears, the stage's delay + 1): a ring of its first input, which bypass plays in its place


unpack_stage = unpacker(StageContext)


@helper
def apply_stages(
    stages: Calls,
    dials: Dials,
    clock: Clock,
    wet: Glide,
    full_scale_db: float,
    ear: int,
    piece: Piece,
    sound: np.ndarray,
    faults: Faults,
) -> None:
    """Pass a piece of `sound`, `(microphones, ears, samples)`, through the stages, and leave the result in sound[0]."""
    for which in range(len(stages.offsets)):
        address = context_address(stages, which)
        stage, done = unpack_stage(address), 0
        stage.stretch.full_scale_db = full_scale_db
        while done < piece.length:
            now = piece.start + done
            # While a parameter moves, the stage gets one sample at a time, so that its sound has no steps in it.
            moving = follow(stage.parameters, dials, ear, 1 / clock.sample_rate, now)
            length = stage.stretch.length = 1 if moving else piece.length - done
            for i in range(length):
                for row in range(stage.sound.shape[1]):
                    stage.sound[i, row] = sound[row, ear, done + i]
            worked = succeeds(stage.call, address, ear, now / clock.sample_rate, faults)

            dry = stage.dry[ear]
            for i in range(length):
                dry[(now + i) % len(dry)] = sound[0, ear, done + i]
                share = value_at(wet, clock, piece.phase + done + i)
                staged = stage.result[i] if worked and share > 0 else 0.0
                stage.result[i] = share * staged + (1 - share) * dry[(now + i + 1) % len(dry)]
            admit(stage.result, 1, sound[0][ear][done : done + length], faults)
            done += length
