"""All that is asked of pyclarity. Sound here is at `RATE`, and RMS 1 is `FULL_SCALE_DB` dB SPL."""

from typing import Any

import numpy as np

from ..model.audiogram import Audiogram

RATE = 24000  # its model's own rate. It would resample others by a ratio of whole kHz, which is wrong for 44.1.
FULL_SCALE_DB = 100.0
INSTALL = "pip install --no-deps pyclarity"
_AUDIOGRAM_HZ = 250, 500, 1000, 2000, 4000, 6000
_NAL_R_ORDER = 140  # as in HASQI's own reference


def require() -> None:
    try:
        import clarity.evaluator.haspi
        import clarity.evaluator.hasqi  # noqa: F401
    except ImportError as error:
        raise ValueError(f"scores need pyclarity, which did not load ({error}). Install it with: {INSTALL}") from None


def _theirs(audiogram: Audiogram, ear: str) -> Any:
    from clarity.utils.audiogram import Audiogram as TheirAudiogram

    return TheirAudiogram(audiogram.thresholds(_AUDIOGRAM_HZ, ear), np.array(_AUDIOGRAM_HZ))


def nal_r(sound: np.ndarray, audiogram: Audiogram, ear: str) -> np.ndarray:
    """The Clarity challenges' linear aid, with its delay taken out."""
    from clarity.enhancer.nalr import NALR

    aid = NALR(_NAL_R_ORDER, RATE)
    taps, _ = aid.build(_theirs(audiogram, ear))
    return aid.apply(taps, sound)[_NAL_R_ORDER // 2 :][: len(sound)]


def better_ear(reference: np.ndarray, heard: dict[str, np.ndarray], audiogram: Audiogram) -> tuple[float, float]:
    """The highest HASPI and the highest HASQI of the ears in `heard`."""
    from clarity.evaluator.haspi import haspi_v2
    from clarity.evaluator.hasqi import hasqi_v2

    # pyclarity dithers with numpy's global generator. Seeding it makes scores repeatable.
    callers_state, scores = np.random.get_state(), []  # noqa: NPY002
    try:
        for ear, sound in heard.items():
            np.random.seed(0)  # noqa: NPY002
            arguments = reference, RATE, sound, RATE, _theirs(audiogram, ear)
            scores.append([metric(*arguments, level1=FULL_SCALE_DB)[0] for metric in (haspi_v2, hasqi_v2)])
    finally:
        np.random.set_state(callers_state)  # noqa: NPY002
    haspi, hasqi = np.max(scores, axis=0).tolist()
    return haspi, hasqi
