"""Audio in, audio out, with the user's gain rule."""

import ctypes
from typing import Any

import numpy as np

from ..checks import checked_rate, number, whole_number
from ..io.samples import checked_block
from ..kernels import processor as kernel
from ..kernels.packing import pack
from ..model.settings import SPARSEST, STREAM_REFERENCE_DB, Settings
from .machine import design_machine, level_lag_samples, with_rules
from .rules import as_rules

DEFAULTS = {"bands": 32, "min_bandwidth": 400.0}
DEFAULT_MAX_OUTPUT_DB = 110.0
MAX_PROCESSOR_BANDS = 256


def _checked_settings(keywords: dict[str, Any]) -> Settings:
    settings = Settings.of(DEFAULTS | keywords)
    if "hop" in keywords:
        raise ValueError("hop does not apply to a processor, whose rule is called every millisecond")
    if settings.beta == SPARSEST or settings.shape != "gabor":
        raise ValueError('a processor takes neither beta="sparsest" nor shape="gammatone"')
    if not isinstance(settings.reference_db, float | None):
        raise ValueError("reference_db must be one level in dB SPL: a processor cannot look ahead to measure it")
    whole_number("bands", settings.bands, 1, MAX_PROCESSOR_BANDS)
    return settings.referred_to(STREAM_REFERENCE_DB) if settings.reference_db is None else settings


class Processor:
    """Measures band levels, asks `gain_rule` for gains every millisecond, and applies them.

    `gain_rule` is a function (see `GainRule`), a list of them whose gains add, or None for unity gain.
    `delay` is the whole algorithmic delay in seconds. No output sample exceeds `max_output_db` dB SPL, peak.
    With `linked`, both ears get the levels, β and limiting of the louder. Output is in the input's units,
    unless `output_full_scale_db` gives the dB SPL of an output with RMS 1. `settings` are `Settings`' keywords.
    """

    def __init__(
        self,
        sample_rate: float,
        gain_rule: Any = None,
        *,
        delay: float = 0.004,
        max_output_db: float = DEFAULT_MAX_OUTPUT_DB,
        linked: bool = False,
        channels: int | None = None,
        output_full_scale_db: float | None = None,
        **settings: Any,
    ) -> None:
        self._sample_rate, self._settings = checked_rate(sample_rate), _checked_settings(settings)
        self._delay_samples = int(number("delay", delay, 0.002, 0.010, "seconds") * self._sample_rate + 1e-6)
        self._declared_channels = None if channels is None else whole_number("channels", channels, 1, 2)
        max_output_db = number("max_output_db", max_output_db, 40, 140, "dB SPL")
        if output_full_scale_db is None:
            output_full_scale_db = self._settings.full_scale_db
        output_full_scale_db = number("output_full_scale_db", output_full_scale_db, -200, 200, "dB SPL")

        self.rules = as_rules(gain_rule)
        self._errors: list[BaseException] = []
        self._callbacks = [rule.callback(self._errors) for rule in self.rules]
        addresses = [ctypes.cast(callback, ctypes.c_void_p).value or 0 for callback in self._callbacks]
        machine = design_machine(self._settings.referred_to(None), self._sample_rate, self._delay_samples)
        machine = self._fitted(with_rules(machine, addresses, [rule.state_rows for rule in self.rules]))

        #: The packed `Machine` that the kernel runs, and views of its fields: what live audio and plugins take.
        self.block, self.machine = pack(machine._replace(linked=bool(linked), max_output_db=max_output_db))
        panel = self.machine.panel
        panel[kernel.CHANNELS] = self._declared_channels or 0
        panel[kernel.FULL_SCALE_DB] = self._settings.full_scale_db
        panel[kernel.OUTPUT_FULL_SCALE_DB] = output_full_scale_db
        panel[kernel.REFERENCE_DB] = self._settings.reference_db
        panel[kernel.BETA : kernel.BETA + 2] = machine.rule.betas[machine.cursor[kernel.BETA_INDEX]]
        self._silent, self._address = self.block.copy(), self.block.ctypes.data
        self._row_shape: tuple[int, ...] = ()  # that of the caller's blocks
        self._channels, self._sample_count = self._declared_channels, 0

    def __reduce__(self) -> Any:
        raise TypeError("a processor holds addresses of memory and code, so it cannot be copied; build another")

    def _fitted(self, machine: kernel.Machine) -> kernel.Machine:
        return machine

    def _admit(self, channels: int) -> None:
        if channels > 2:
            raise ValueError(f"block has {channels} channels; a processor takes one or two")

    def process(self, block: Any) -> np.ndarray:
        """Take `(samples,)` or `(samples, ears)`, and return as much audio, as float32, `delay_samples` late."""
        checked = checked_block(block, self._channels, self._sample_rate, self._sample_count, any_finite=True)
        if self._channels is None and len(checked):
            self._admit(checked.shape[1])
            self.machine.panel[kernel.CHANNELS] = self._channels = checked.shape[1]
        out, self._row_shape = np.empty_like(checked), checked.shape[1 : np.ndim(block)]
        kernel.process_array(self._address, checked, out)
        self._sample_count += len(out)
        if self.rules and self.machine.panel[kernel.RULE_ERRORS]:
            self.machine.panel[kernel.RULE_ERRORS] = 0
            raise self._errors.pop() if self._errors else ValueError(RULE_FAILED)
        return out if self._row_shape else out[:, 0]

    def flush(self) -> np.ndarray:
        """The last `delay_samples` of the output, which silence pushes out, shaped like the last block."""
        return self.process(np.zeros((self._delay_samples, *((2,) if self._channels == 2 else self._row_shape))))

    def process_whole(self, samples: Any) -> np.ndarray:
        """A recording from a fresh start, with the delay taken out, so that the output lines up with it."""
        self.reset()
        return np.concatenate([self.process(samples), self.flush()])[self._delay_samples :]

    def reset(self) -> None:
        """Forget all input, and the rules' state. `bypass` stays as it is."""
        bypass = self.bypass
        self.block[:] = self._silent
        self.bypass = bypass
        self._channels, self._sample_count = self._declared_channels, 0

    @property
    def sample_rate(self) -> float:
        return self._sample_rate

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def delay_samples(self) -> int:
        return self._delay_samples

    @property
    def max_output_db(self) -> float:
        return self.machine.max_output_db

    @property
    def frequencies(self) -> np.ndarray:
        """Band centres, in Hz."""
        return self.machine.centres.copy()

    @property
    def level_lag(self) -> np.ndarray:
        """How old each band's level is when a rule sees it, in seconds."""
        return level_lag_samples(self.machine) / self._sample_rate

    @property
    def bypass(self) -> bool:
        """If set, gains glide to 0 dB. The delay and the limiter stay."""
        return bool(self.machine.panel[kernel.BYPASS])

    @bypass.setter
    def bypass(self, bypass: bool) -> None:
        self.machine.panel[kernel.BYPASS] = bool(bypass)

    @property
    def beta(self) -> Any:
        """The latest β; like the next two, with a first axis of ears if there are two."""
        return self._by_ear(self.machine.panel[kernel.BETA : kernel.BETA + 2])

    @property
    def levels_db(self) -> np.ndarray:
        return self._by_ear(self.machine.levels_db)

    @property
    def gains_db(self) -> np.ndarray:
        return self._by_ear(self.machine.gains_db)

    @property
    def bad_gains(self) -> int:
        """How many times a rule gave NaN, which silences that band for the step."""
        return int(self.machine.panel[kernel.BAD_GAINS])

    def _by_ear(self, values: np.ndarray) -> Any:
        return values.copy() if self._channels == 2 else values[0].copy()


RULE_FAILED = (
    "gain_rule raised an exception: an index out of range, say, or a wrong number of gains. "
    "Run it as GainRule(function, compiled=False), or with --python-rule, to see where"
)
