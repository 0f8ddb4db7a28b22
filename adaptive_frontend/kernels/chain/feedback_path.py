"""A simulated path from each ear's loudspeaker back to its microphones."""

from typing import NamedTuple

import numpy as np

from ..jit import helper
from ..packing import Float32x2
from ..vectors import WIDTH, fma, load, splat, total
from .clock import Piece
from .history import History, column


class FeedbackPath(NamedTuple):
    lag: int  # of the response's first tap, in samples. No piece may be longer, or it would have to hear itself.
    taps: Float32x2  # (microphones, taps): the response from there on, backwards; no taps if there is no path
    played: History  # what each loudspeaker got


@helper
def leak(path: FeedbackPath, ear: int, microphone: int, piece: Piece, gain: float, sound: np.ndarray) -> None:
    """Add to `sound` what a microphone hears of its ear's loudspeaker. `gain` is from output to input units."""
    taps, played = path.taps[microphone], path.played.samples[ear]
    oldest = column(path.played, piece.start) - path.lag - len(taps) + 1
    for i in range(piece.length):
        heard = splat(0)
        for tap in range(0, len(taps), WIDTH):
            heard = fma(load(taps, tap), load(played, oldest + i + tap), heard)
        sound[i] += gain * total(heard)
