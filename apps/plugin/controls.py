"""The plugin's controls and meters, in the order of `af_control` in adaptive_frontend.h."""

from typing import NamedTuple

from adaptive_frontend import Processor

HOST_CONTROLS = 6  # hosts show the first six; the seventh, the output's calibration, belongs to the format
METERS = slice(7, 10)  # those that are LV2 ports


class Control(NamedTuple):
    name: str
    label: str
    initial: float
    least: float
    most: float
    toggle: bool = False


def controls(processor: Processor) -> list[Control]:
    settings, betas = processor.settings, processor.machine.rule.betas.tolist()
    full_scale_db, reference_db = settings.full_scale_db, float(settings.reference_db)  # type: ignore[arg-type]
    return [
        Control("bypass", "Bypass", 0, 0, 1, toggle=True),
        Control("output_gain_db", "Output gain (dB)", 0, -60, 20),
        Control(
            "full_scale_db",
            "Input calibration (dB SPL at RMS 1)",
            full_scale_db,
            min(60, full_scale_db),
            max(140, full_scale_db),
        ),
        Control(
            "reference_db", "Reference level (dB SPL)", reference_db, min(30, reference_db), max(120, reference_db)
        ),
        Control("adaptive", "Adaptive beta", 1, 0, 1, toggle=True),
        Control("fixed_beta", "Fixed beta", betas[(len(betas) - 1) // 2], betas[0], betas[-1]),
        Control("output_full_scale_db", "Output calibration", processor.max_output_db, 40, 200),
        Control("latency", "Latency (samples)", 0, 0, 2000),
        Control("beta", "Current beta", betas[-1], 0.3, 1.6),
        Control("level_db", "Level (dB SPL)", 0, 0, 140),
        Control("faults", "NaNs and rule errors", 0, 0, 1e18),
    ]
