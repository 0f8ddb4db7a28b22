"""Sounds at known levels, where RMS 1 is 94 dB SPL."""

import numpy as np

STANDARD = "N1", "N2", "N3", "N4", "N5", "S1", "S2", "S3"


def level_db(sound):
    return 94 + 10 * np.log10(np.mean(np.square(sound, dtype=float), axis=0) + 1e-30)


def at_level(sound, wanted_db):
    return sound * 10 ** ((wanted_db - level_db(sound)) / 20)


def white_noise(rate, seconds, wanted_db):
    return at_level(np.random.default_rng(0).normal(size=round(seconds * rate)), wanted_db)
