"""Gains on a cochleagram's grid, back to sound."""

from typing import Any, Unpack

import numpy as np

from ..checks import checked_rate
from ..io.samples import ArrayBlocks
from ..model.law import TuningLaw
from ..model.settings import SettingKeywords, Settings, takes_settings
from ..model.tuning import tuning_law
from .resynthesis import Resynthesis
from .rows import row_count

MAX_GAIN = 1e6
CONVERSATION_DB = 65.0  # where a causal bank's delays change with the level, they are taken at this one


def resynthesis_for(law: TuningLaw, channels: int) -> Resynthesis:
    """A causal band shows a sound late, so its gains are applied that much earlier."""
    delays = np.maximum(law.delays(law.control_at(CONVERSATION_DB)), 0)
    typical = delays.reshape(-1, len(law.centres)).mean(axis=0)
    return Resynthesis(law.centres, typical, law.sample_rate, law.settings.hop, channels)


@takes_settings
def apply_mask(samples: Any, sample_rate: float, mask: Any, **settings: Unpack[SettingKeywords]) -> np.ndarray:
    """The sound with a gain in each cell of its cochleagram: float32, shaped like `samples` and aligned with it.

    `mask` holds amplitude gains, where 1 changes nothing and 0 silences. It is shaped like the `power` that `analyze`
    gives with the same settings. A mask of shape `(rows, bands)` serves every channel.
    """
    checked, sample_rate = Settings.of(settings), checked_rate(sample_rate)
    read, hop_samples = ArrayBlocks(samples, sample_rate), checked.hop * sample_rate
    mask = _shaped(mask, row_count(read.length, hop_samples), read.channels, checked)
    stream = resynthesis_for(tuning_law(checked, sample_rate), read.channels)

    out = np.empty((read.length, read.channels), np.float32)
    taken = rows_taken = done = 0
    for block in read():
        taken += len(block)
        rows = row_count(taken, hop_samples)
        sound = stream.process(block, _checked_gains(mask[rows_taken:rows], rows_taken))
        out[done : done + len(sound)] = sound
        rows_taken, done = rows, done + len(sound)
    out[done:] = stream.flush()
    return out.reshape(np.shape(samples))


def _shaped(mask: Any, rows: int, channels: int, settings: Settings) -> np.ndarray:
    """A view of shape `(rows, channels, bands)`."""
    array = np.asarray(mask)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"mask must hold real amplitude gains, not {array.dtype}")
    for_all, for_each = (rows, settings.bands), (rows, channels, settings.bands)
    if array.shape not in (for_all, for_each):
        transposed = "; it looks transposed, so pass mask.T" if array.shape == for_all[::-1] else ""
        advice = transposed or ": give apply_mask the settings that you gave analyze"
        raise ValueError(
            f"mask has shape {array.shape}, but with {settings.bands} bands and a hop of {settings.hop:g} s, "
            f"the cochleagram of these samples has shape {for_all if channels == 1 else for_each}{advice}"
        )
    return np.broadcast_to(array[:, None] if array.ndim == 2 else array, for_each)


def _checked_gains(gains: np.ndarray, first_row: int) -> np.ndarray:
    good = (gains >= 0) & (gains <= np.float32(MAX_GAIN))
    if not good.all():
        row, channel, band = np.argwhere(~good)[0]
        raise ValueError(
            f"mask holds {gains[row, channel, band]:g} at row {first_row + row}, band {band}; it must hold amplitude "
            f"gains from 0 to {MAX_GAIN:g}. From dB, they are 10 ** (gain_db / 20)"
        )
    return gains
