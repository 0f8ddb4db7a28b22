"""What the chain lets in, from a microphone or from a user's stage."""

import numpy as np

from ...checks import MAX_SAMPLE
from ..jit import helper
from .panel import Faults

LEAST_SAMPLE = 1e-18  # smaller ones are dropped, since denormals would slow every multiplication


@helper
def admit(source: np.ndarray, stride: int, target: np.ndarray, faults: Faults) -> None:
    """Fill `target` from every `stride`th sample of `source`. What is not a finite number becomes silence."""
    bad = 0
    for i in range(len(target)):
        sample = source[np.uint64(i * stride)]
        finite = abs(sample) < np.inf
        bad += 0 if finite else 1
        target[i] = min(max(sample, -MAX_SAMPLE), MAX_SAMPLE) if finite and abs(sample) > LEAST_SAMPLE else 0.0
    faults.bad_samples += bad
