"""What the front end accepts, and the checks that refuse the rest."""

from numbers import Real
from typing import Any

MIN_RATE, MAX_RATE = 8_000, 384_000
MIN_BETA, MAX_BETA = 0.3, 1.6
MAX_BANDS = 2048
MAX_CHANNELS = 256
MAX_TABLE_BYTES = 256 << 20
FLOOR_POWER = 1e-20  # 200 dB below full scale: keeps the level of silence finite
MAX_SAMPLE = 1e12  # far above unscaled 32-bit PCM, and its square still fits a float32


def number(name: str, value: Any, low: float, high: float, unit: str = "") -> float:
    """`value` as a float, or a ValueError that names the argument."""
    if isinstance(value, bool) or not isinstance(value, (float, int, Real)) or not low <= value <= high:  # type: ignore[operator]
        raise ValueError(f"{name} must be a number from {low:g} to {high:g} {unit}".rstrip() + f", not {value!r:.60}")
    return float(value)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int, or a ValueError that names the argument."""
    if not number(name, value, low, high).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    return int(value)


def checked_rate(sample_rate: Any) -> float:
    return number("sample_rate", sample_rate, MIN_RATE, MAX_RATE, "Hz")
