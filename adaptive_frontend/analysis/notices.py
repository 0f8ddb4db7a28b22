"""What a user should know about a bank, and would not see in its output."""

import logging
from functools import lru_cache

from ..model.bands import DEFAULT_TOP_HZ
from ..model.frame_laws import FrameLaw
from ..model.law import TuningLaw
from ..model.settings import Settings
from ..model.tuning import tuning_law

WIDEBAND_RATE = 22_050  # from here on, a recording holds much that lies above the default bands
_TOP_NOTICE = (
    f"The bands stop at {DEFAULT_TOP_HZ:g} Hz by default, and this recording goes higher. "
    "To see more of it, set high (--high) to the highest centre that you want."
)
_told: set[str] = set()


def notices(settings: Settings, sample_rate: float) -> list[str]:
    return [
        notice
        for notice in (top_notice(settings, sample_rate), floor_notice(tuning_law(settings, sample_rate)))
        if notice
    ]


def top_notice(settings: Settings, sample_rate: float) -> str | None:
    return _TOP_NOTICE if settings.high is None and sample_rate >= WIDEBAND_RATE else None


@lru_cache(maxsize=32)
def floor_notice(law: TuningLaw) -> str | None:
    if not isinstance(law, FrameLaw) or not (floored := law.floored_bands(law.centres)).any():
        return None
    enough = law.bands_without_floor()
    remedy = f"{enough} bands would lift this floor, and max_dip_db=None" if enough else "max_dip_db=None"
    return (
        f"{floored.sum()} of the {len(floored)} bands are kept wider than the tuning asks, the lowest at "
        f"{law.centres[floored][0]:.0f} Hz, so that no tone is lost between two of them. {remedy} turns it off."
    )


def tell(notice: str | None) -> None:
    """Log a notice, unless this process has done so before."""
    if notice and notice not in _told:
        _told.add(notice)
        logging.getLogger("adaptive_frontend").warning(notice)
