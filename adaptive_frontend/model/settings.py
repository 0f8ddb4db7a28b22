"""The settings that every interface shares."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..checks import MAX_BANDS, MAX_BETA, MAX_RATE, MIN_BETA, number, whole_number
from .curve import PAPER_CURVE, LevelCurve

FRAME_SECONDS = 0.016
SHAPES = ("gabor", "gammatone")
SPARSEST = "sparsest"
STREAM_REFERENCE_DB = 76.0  # conversation is 65 dB SPL, and its loudest frame lies 11 dB higher


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Checked, frozen settings. Frequencies are in Hz, `hop` in seconds, levels in dB SPL."""

    bands: int = 64
    low: float = 100.0
    high: float | None = None  # None: min(7000, 0.44 × sample rate)
    hop: float = 0.004
    q0: float = 2.0
    min_bandwidth: float = 125.0
    shape: str = "gabor"
    full_scale_db: float = 94.0
    # None: measured on a whole recording, 76 in a stream. A tuple has one value per channel.
    reference_db: float | tuple[float, ...] | str | None = None
    beta: LevelCurve | float | str = PAPER_CURVE

    def __post_init__(self) -> None:
        checked = {
            "bands": whole_number("bands", self.bands, 1, MAX_BANDS),
            "low": number("low", self.low, 10, MAX_RATE / 2, "Hz"),
            "high": None if self.high is None else number("high", self.high, 10, MAX_RATE / 2, "Hz"),
            "hop": number("hop", self.hop, 0.001, 0.032, "seconds"),
            "q0": number("q0", self.q0, 0.5, 50),
            "min_bandwidth": number("min_bandwidth", self.min_bandwidth, 5, 4000, "Hz"),
            "full_scale_db": number("full_scale_db", self.full_scale_db, -200, 200, "dB SPL"),
            "reference_db": _checked_reference(self.reference_db),
            "beta": _checked_beta(self.beta),
        }
        if not isinstance(self.shape, str) or self.shape not in SHAPES:
            raise ValueError(f"shape must be one of {', '.join(SHAPES)}, not {self.shape!r}")
        self.__dict__.update(checked)

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> Self:
        """From a caller's keyword arguments, naming any that is not a setting."""
        if unknown := keywords.keys() - cls.__dataclass_fields__.keys():
            raise ValueError(f"{min(unknown)} is not a setting; choose from {', '.join(cls.__dataclass_fields__)}")
        return cls(**keywords)

    def referred_to(self, reference_db: Any) -> Self:
        """A copy with another reference. Quicker than `dataclasses.replace`, which would check every setting again."""
        changed = object.__new__(type(self))
        changed.__dict__.update(self.__dict__, reference_db=_checked_reference(reference_db))
        return changed

    def keywords(self) -> dict[str, Any]:
        """The settings as keyword arguments: `FrontEnd(rate, **result.settings.keywords())`."""
        return dict(self.__dict__)

    def to_dict(self) -> dict[str, Any]:
        """The settings in JSON's types."""
        beta = self.beta.to_dict() if isinstance(self.beta, LevelCurve) else self.beta
        return self.keywords() | {"beta": beta}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        beta = stored["beta"]
        return cls.of(stored | {"beta": LevelCurve.from_dict(beta) if isinstance(beta, dict) else beta})


def _checked_reference(reference_db: Any) -> float | tuple[float, ...] | str | None:
    if isinstance(reference_db, np.ndarray):
        reference_db = reference_db.tolist()
    if reference_db is None or reference_db == "max":
        return reference_db
    if isinstance(reference_db, str):
        raise ValueError(f'reference_db must be a level in dB SPL, "max" or None, not {reference_db!r}')
    if isinstance(reference_db, list | tuple):
        return tuple(number("reference_db", value, -500, 500, "dB SPL") for value in reference_db)
    return number("reference_db", reference_db, -500, 500, "dB SPL")


def _checked_beta(beta: Any) -> LevelCurve | float | str:
    if isinstance(beta, str) and beta != SPARSEST:
        raise ValueError(f'beta must be a LevelCurve, a number or "{SPARSEST}", not {beta!r}')
    return beta if isinstance(beta, LevelCurve | str) else number("beta", beta, MIN_BETA, MAX_BETA)
