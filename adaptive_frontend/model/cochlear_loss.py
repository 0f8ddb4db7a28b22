"""An audiogram as damage to the human ear's bands.

Lost outer hair cells flatten the active filter. That takes away the gain for soft sound, and with it compression and
sharp tuning, but leaves loud sound as it was. The rest of the loss is plain attenuation.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import gammachirp as model

OUTER_HAIR_CELL_SHARE = 0.8  # of a loss in dB, until those cells have no gain left to lose. An audiogram cannot tell
NORMAL_THRESHOLD_DB = 4.0  # dB SPL at the filters: about where a young listener just hears a mid-frequency tone
FULL_RECRUITMENT_DB = 100.0  # at this level the outer hair cells add nothing, so their health does not matter
_HEALTHS = np.linspace(1, 0, 21)


class Damage(NamedTuple):
    """For each band."""

    health: np.ndarray  # of the outer hair cells, from 1 down to 0
    scale: np.ndarray  # the factor on the band's output


def damage(centres: np.ndarray, fr: np.ndarray, listener_fr: np.ndarray, loss_db: np.ndarray) -> Damage:
    """With this, a tone `loss_db` above the normal threshold gives the output that one at that threshold did."""

    def gain_db(level_db: ArrayLike, health: ArrayLike) -> np.ndarray:
        f2 = model.active_centre_hz(fr, level_db)
        return 20 * np.log10(np.abs(model.active_response(centres, f2, health)))

    def recruitment_db(health: ArrayLike) -> np.ndarray:
        return gain_db(FULL_RECRUITMENT_DB, 1) - gain_db(FULL_RECRUITMENT_DB, health)

    normal_db = gain_db(_tone_level_db(centres, listener_fr, NORMAL_THRESHOLD_DB), 1)
    raised = _tone_level_db(centres, listener_fr, NORMAL_THRESHOLD_DB + loss_db)

    def lost_db(health: ArrayLike) -> np.ndarray:
        return normal_db - gain_db(raised, health) - recruitment_db(health)

    by_band = lost_db(_HEALTHS[:, None]).T
    wanted = OUTER_HAIR_CELL_SHARE * loss_db
    health = np.array([_health_for(*each) for each in zip(wanted, by_band, strict=True)])
    attenuation_db = loss_db - lost_db(health)
    return Damage(health, scale=10 ** ((recruitment_db(health) - attenuation_db) / 20))


def _health_for(wanted_db: float, lost_db: np.ndarray) -> float:
    if wanted_db <= 0:
        return 1.0
    if wanted_db >= lost_db.max():
        return 0.0
    return float(np.interp(wanted_db, lost_db, _HEALTHS))


def _tone_level_db(frequency_hz: np.ndarray, listener_fr: np.ndarray, spl_db: ArrayLike) -> np.ndarray:
    """About the level that a band reads for a steady tone."""
    decay = np.log(2) / (model.HALF_LIFE_SECONDS * frequency_hz)  # in nepers, from one peak to the next
    held = np.maximum(-np.expm1(-decay) / decay, 1 / np.pi)  # on average; at least a half-wave's mean
    peak = held * np.sqrt(2) * 10 ** ((np.asarray(spl_db) - model.NOMINAL_LEVEL_DB) / 20)
    s1, s2 = model.passive_response(frequency_hz, listener_fr), model.listening_response(frequency_hz, listener_fr)
    return np.minimum(model.level_db(peak * np.abs(s1), peak * np.abs(s2)), FULL_RECRUITMENT_DB)
