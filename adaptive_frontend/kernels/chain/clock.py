"""Where the chain is in time, and values that glide from step to step."""

from dataclasses import dataclass
from typing import NamedTuple

from ..jit import helper

GLIDE_SHARE = 0.1  # of the way to its target that a glide covers in each step
GLIDE_END = 1e-4  # this near its target, a glide jumps to it


@dataclass
class Clock:
    sample_rate: float
    step_samples: int
    now: int = 0  # samples so far


class Piece(NamedTuple):
    """The samples that are passing through the chain."""

    start: int  # the number of the first, counted from the start of the stream
    phase: int  # how far into its step that is
    length: int


@dataclass
class Glide:
    """A value that moves in a straight line across each step, so that changing it makes no click."""

    before: float = 0.0  # at the start of this step
    after: float = 0.0  # at its end


@helper
def move(glide: Glide, value: float, now: int) -> None:
    """Reach `value` by the end of the step that starts `now`. A stream starts there."""
    glide.before = glide.after if now else value
    glide.after = value


@helper
def approach(glide: Glide, target: float, now: int) -> None:
    """Cover part of the way to `target` in the step that starts `now`. A stream starts on target."""
    gap = target - glide.after
    move(glide, glide.after + GLIDE_SHARE * gap if now and abs(gap) > GLIDE_END else target, now)


@helper
def value_at(glide: Glide, clock: Clock, phase: int) -> float:
    """The value for the sample that lies `phase` into the step."""
    return glide.before + (glide.after - glide.before) * (phase + 1) / clock.step_samples
