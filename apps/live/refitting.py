"""Refits a running aid without a blast in the listener's ears."""

import numpy as np

from adaptive_frontend import HearingAid
from adaptive_frontend.hearing.targets import Targets
from adaptive_frontend.model.speech import speech_density

from ..audio.duplex import QUIETEST_DB, Duplex

SPEECH_LEVELS_DB = np.array([50.0, 65.0, 80.0])  # soft, conversational and loud
HARMLESS_RISE_DB = 3.0


def _speech_gains_db(aid: HearingAid, targets: Targets) -> np.ndarray:
    """How much these targets raise the overall level of speech, as `(ears, levels)`."""
    centres, offsets_db = aid.frequencies, aid.machine.bands.speech_offsets_db.mean(axis=0)
    spacing_hz = np.gradient(centres) if len(centres) > 1 else 1.0
    shares = speech_density(centres) * spacing_hz + 1e-12
    gains_db = np.array([targets.gains_db(ear, SPEECH_LEVELS_DB, centres, offsets_db) for ear in targets.channels])
    return 10 * np.log10(np.average(10 ** (gains_db / 10), axis=-1, weights=shares))


def refit_gently(duplex: Duplex, aid: HearingAid, old: Targets, new: Targets) -> str:
    """If speech would get louder, first turn the volume down by as much. Returns what to tell the user of that."""
    rise_db = float((_speech_gains_db(aid, new) - _speech_gains_db(aid, old)).max())
    volume_db, note = duplex.volume_db, ""
    if rise_db > HARMLESS_RISE_DB:
        duplex.volume_db = volume_db - rise_db
        note = f"This fitting is up to {rise_db:.0f} dB louder, so the volume has been turned down."
        if volume_db - rise_db < QUIETEST_DB - HARMLESS_RISE_DB:
            duplex.muted = True
            note = f"Muted: this fitting is up to {rise_db:.0f} dB louder, more than the volume can be turned down."
    aid.refit(audiogram=new.audiogram, prescription=new.prescription)
    return note
