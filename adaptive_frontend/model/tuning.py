"""Picks the tuning law that settings describe. Nothing else needs to know which kinds there are."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from .bands import DEFAULT_TOP_HZ, centres_hz, erb_spaced
from .bandwidth_table import LEVELS_DB, BandwidthTable
from .curve import LevelCurve
from .frame_laws import BetaLaw, CurveLaw, ErbLaw, FrameLaw, SparsestLaw, TableLaw, constant_rule
from .human_law import HumanLaw
from .law import TuningLaw
from .settings import Settings


def tabulated(settings: Settings, sample_rate: float) -> Settings:
    """`settings` with the user's function, if they have one, replaced by its values at the bank's centres."""
    if isinstance(settings.tuning, str):
        return settings
    table = BandwidthTable.of(settings.tuning, centres_hz(settings, sample_rate), _levels_db(settings))
    return settings if table is settings.tuning else replace(settings, tuning=table)


def tabulated_for_any_rate(settings: Settings) -> Settings:
    """`tabulated`, before the sample rate is known. A low rate moves the centres, so the table is a fine one."""
    if isinstance(settings.tuning, str):
        return settings
    centres = centres_hz(settings, math.inf)
    if settings.high is None:
        centres = np.union1d(centres, erb_spaced(centres[0], DEFAULT_TOP_HZ, 100))
    return replace(settings, tuning=BandwidthTable.of(settings.tuning, centres, _levels_db(settings)))


def _levels_db(settings: Settings) -> tuple[float, ...]:
    return LEVELS_DB if settings.fixed_level_db is None else (settings.fixed_level_db,)


def tuning_law(settings: Settings, sample_rate: float) -> TuningLaw:
    """The same object for all settings that differ only in their reference."""
    return _law(tabulated(settings, sample_rate).referred_to(None), sample_rate)


def frame_law(settings: Settings, sample_rate: float) -> FrameLaw:
    """`tuning_law`, for code that works on Gabor or gammatone filters only."""
    law = tuning_law(settings, sample_rate)
    if not isinstance(law, FrameLaw):
        raise ValueError(f'tuning="{settings.tuning}" cannot be used here')
    return law


@lru_cache(maxsize=32)
def _law(settings: Settings, sample_rate: float) -> TuningLaw:
    match settings.tuning, settings.beta:
        case "human", _:
            return HumanLaw(settings, sample_rate)
        case "erb", _:
            return ErbLaw(settings, sample_rate)
        case BandwidthTable() as table, _:
            return TableLaw(settings, sample_rate, table)
        case _, LevelCurve() as curve:
            return CurveLaw(settings, sample_rate, curve)
        case _, float() as beta:
            return BetaLaw(settings, sample_rate, constant_rule(beta))
        case _:
            return SparsestLaw(settings, sample_rate)
