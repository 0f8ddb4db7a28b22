"""A real-time auditory filterbank whose filters widen as sound gets louder.

The level curve is in `curve`, the bandwidth law in `bands`, and the signal processing in `kernels`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .band_signals import Subbands as Subbands
    from .band_signals import SubbandStream as SubbandStream
    from .band_signals import subbands as subbands
    from .curve import LevelCurve as LevelCurve
    from .data import DEMO_SPEECH as DEMO_SPEECH
    from .front_end import FrontEnd as FrontEnd
    from .hearing.aid import HearingAid as HearingAid
    from .hearing.audiogram import Audiogram as Audiogram
    from .hearing.prescriptions import GainTable as GainTable
    from .hearing.processor import Processor as Processor
    from .hearing.rules import GainRule as GainRule
    from .io.audio import read_audio as read_audio
    from .io.results import load as load
    from .recording import analyze as analyze
    from .recording import analyze_file as analyze_file
    from .result import Analysis as Analysis
    from .settings import Settings as Settings

# Names load on first use, so that importing the package costs neither numpy nor numba.
_MODULE_OF = {
    "Analysis": "result",
    "Audiogram": "hearing.audiogram",
    "DEMO_SPEECH": "data",
    "FrontEnd": "front_end",
    "GainRule": "hearing.rules",
    "GainTable": "hearing.prescriptions",
    "HearingAid": "hearing.aid",
    "LevelCurve": "curve",
    "Processor": "hearing.processor",
    "Settings": "settings",
    "SubbandStream": "band_signals",
    "Subbands": "band_signals",
    "analyze": "recording",
    "analyze_file": "recording",
    "load": "io.results",
    "read_audio": "io.audio",
    "subbands": "band_signals",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
    return value


def __dir__() -> list[str]:
    return __all__
