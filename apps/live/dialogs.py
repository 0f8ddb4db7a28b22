"""Questions for the user, each over whichever window is active."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMessageBox


def file_to_open(title: str, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(QApplication.activeWindow(), title, "", kinds)
    return Path(name) if name else None


def file_to_save(title: str, suffix: str) -> Path | None:
    name, _ = QFileDialog.getSaveFileName(
        QApplication.activeWindow(), title, f"adaptive-frontend{suffix}", f"*{suffix}"
    )
    if not name:
        return None
    return Path(name) if Path(name).suffix.lower() == suffix else unless_refused(Path(name + suffix))


def unless_refused(path: Path) -> Path | None:
    """For a file that the dialog did not ask about."""
    if not path.exists():
        return path
    box = QMessageBox(
        QMessageBox.Icon.Question, "Replace?", f"{path.name} exists. Replace it?", parent=QApplication.activeWindow()
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.No)
    return path if box.exec() == QMessageBox.StandardButton.Yes else None


def calibrator_level_db() -> float | None:
    level_db, accepted = QInputDialog.getDouble(
        QApplication.activeWindow(),
        "Calibrate",
        "Play a steady sound of known level, from a calibrator or beside a level meter.\nIts level, in dB SPL:",
        value=94,
        minValue=30,
        maxValue=140,
        decimals=1,
    )
    return level_db if accepted else None
