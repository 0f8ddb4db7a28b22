"""The one table of controls and meters. It gives Python's properties, the plugins' ports and the window's sliders."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from ...checks import MAX_BETA, MIN_BETA

MAX_NOISE_REDUCTION_DB = 30


class Control(NamedTuple):
    """A number that can be set, or for a meter only read, while a processor runs."""

    name: str
    label: str
    unit: str
    default: float
    least: float
    most: float
    toggle: bool = False  # 0 is off and 1 is on
    meter: bool = False


def _control(label: str, unit: str, default: float, least: float, most: float, **kind: bool) -> Any:
    details = {"label": label, "unit": unit, "default": default, "least": least, "most": most}
    return field(default=default, metadata=details | kind)


@dataclass
class Panel:
    bypass: float = _control("Bypass", "", 0, 0, 1, toggle=True)
    output_gain_db: float = _control("Output gain", "dB", 0, -60, 20)
    full_scale_db: float = _control("Input calibration", "dB SPL at RMS 1", 94, 60, 140)
    reference_db: float = _control("Reference level", "dB SPL", 76, 30, 120)
    adaptive: float = _control("Adaptive beta", "", 1, 0, 1, toggle=True)
    fixed_beta: float = _control("Fixed beta", "", 0.75, MIN_BETA, MAX_BETA)
    output_full_scale_db: float = _control("Output calibration", "dB SPL at RMS 1", 94, 40, 200)
    volume_db: float = _control("Volume", "dB", 0, -60, 0)  # unlike the output gain, it lowers the ceiling too
    mute: float = _control("Mute", "", 0, 0, 1, toggle=True)
    noise_reduction_db: float = _control("Noise reduction", "dB", 0, 0, MAX_NOISE_REDUCTION_DB)  # the deepest cut

    latency: float = _control("Latency", "samples", 0, 0, 4000, meter=True)
    beta: float = _control("Current beta", "", 0.75, MIN_BETA, MAX_BETA, meter=True)  # of the left ear
    level_db: float = _control("Level", "dB SPL", 0, 0, 140, meter=True)  # of the left ear's last frame
    howl: float = _control("Howl: switch Mute on and off", "", 0, 0, 1, toggle=True, meter=True)  # 1 if it has muted
    faults: float = _control("NaNs and rule errors", "", 0, 0, 1e18, meter=True)


CONTROLS = tuple(Control(each.name, **each.metadata) for each in fields(Panel))


@dataclass
class Faults:
    """How often each thing has gone wrong. All of them give silence."""

    bad_samples: int = 0  # NaN or infinite, from the input or from a stage
    bad_gains: int = 0  # NaN or +inf
    failed_calls: int = 0  # a rule or stage raised an exception
