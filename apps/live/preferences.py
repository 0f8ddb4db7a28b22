"""What the window remembers about each input device."""

from dataclasses import asdict, dataclass, fields
from urllib.parse import quote

from PySide6.QtCore import QSettings

from adaptive_frontend.model.settings import STREAM_REFERENCE_DB, Settings

FORMAT_VERSION = 1


@dataclass
class Levels:
    full_scale_db: float = Settings.full_scale_db
    reference_db: float = STREAM_REFERENCE_DB
    calibrated: bool = False

    @property
    def reference_dbfs(self) -> float:
        return self.reference_db - self.full_scale_db

    @property
    def unit(self) -> str:
        return "dB SPL" if self.calibrated else "dB, uncalibrated"


def user_store() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "adaptive-frontend", "live")


def _key(device: str, name: str) -> str:
    return f"device {quote(device, safe='')}/{name}"


def recall(store: QSettings, device: str) -> Levels:
    levels = Levels()
    for field in fields(Levels):
        stored = store.value(_key(device, field.name), getattr(levels, field.name), type=field.type)
        if abs(stored) <= 200:  # type: ignore[arg-type]
            setattr(levels, field.name, stored)
    return levels


def remember(store: QSettings, device: str, levels: Levels) -> None:
    store.setValue("format_version", FORMAT_VERSION)
    for name, value in asdict(levels).items():
        store.setValue(_key(device, name), value)
    store.sync()
