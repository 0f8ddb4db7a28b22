"""A hearing aid described apart from its sample rate, so that a file, a device or a plugin can choose that."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..model.audiogram import Audiogram
from ..processing.processor import Processor
from ..processing.rules import GainRule
from ..processing.settings import DEFAULT_MAX_OUTPUT_DB
from .aid import HearingAid


@dataclass(frozen=True)
class Fitting:
    audiogram: Audiogram | None = None
    rules: tuple[GainRule, ...] = ()
    aid_keywords: dict[str, Any] = field(default_factory=dict)  # those that only `HearingAid` takes
    keywords: dict[str, Any] = field(default_factory=dict)  # `Processor`'s
    sources: tuple[Path, ...] = ()  # the files that it was read from

    @property
    def max_output_db(self) -> float:
        return self.keywords.get("max_output_db", DEFAULT_MAX_OUTPUT_DB)

    @property
    def ears_differ(self) -> bool:
        return bool(self.audiogram and self.audiogram.left != self.audiogram.right and "ear" not in self.aid_keywords)

    def build(self, sample_rate: float, **overrides: Any) -> Processor:
        keywords: dict[str, Any] = self.keywords | overrides | {"gain_rule": self.rules}
        if self.audiogram or self.aid_keywords:
            return HearingAid(sample_rate, self.audiogram, **self.aid_keywords, **keywords)
        return Processor(sample_rate, **keywords)
