"""Colours, pens and type sizes."""

from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication, QGraphicsItem

_DARK = {"paper": "#14161b", "ink": "#e8e8e8", "faint": "#8a909c", "well": "#262a33", "alarm": "#ff5252"}
_DARK |= {"level": "#56b4e9", "beta": "#ffb000", "sparsest": "#3ddc97", "ghost": "#4a505c"}
_LIGHT = {"paper": "#ffffff", "ink": "#1a1a1a", "faint": "#70757e", "well": "#e9ebef", "alarm": "#d01818"}
_LIGHT |= {"level": "#0072b2", "beta": "#c84b00", "sparsest": "#007f5c", "ghost": "#cdd1d8"}


@dataclass(frozen=True)
class Theme:
    dark: bool = True
    projector: bool = False  # larger type and thicker lines
    screen_height: int = 800

    def colour(self, role: str) -> QColor:
        return QColor((_DARK if self.dark else _LIGHT)[role])

    def pen(self, role: str, *, thin: bool = False, **options: Any) -> Any:
        return pg.mkPen(self.colour(role), width=1 if thin else 3 if self.projector else 2, **options)

    def font(self, scale: float = 1.0, *, bold: bool = False) -> QFont:
        font = QFont(QApplication.font())
        font.setPixelSize(round(scale * (max(17, self.screen_height / 47) if self.projector else 13)))
        font.setBold(bold)
        return font

    def palette(self) -> QPalette:
        palette, role = QPalette(self.colour("well"), self.colour("paper")), QPalette.ColorRole
        for text in role.WindowText, role.Text, role.ButtonText:
            palette.setColor(text, self.colour("ink"))
            palette.setColor(QPalette.ColorGroup.Disabled, text, self.colour("faint"))
        palette.setColor(role.Base, self.colour("well"))
        palette.setColor(role.Highlight, self.colour("level"))
        return palette

    def style_axis(self, axis: Any, label: str | None = None, role: str = "ink") -> None:
        axis.setPen(self.pen("faint", thin=True))
        axis.setTextPen(self.colour("ink"))
        axis.setTickFont(self.font())
        axis.setStyle(tickLength=4, maxTickLevel=0, hideOverlappingLabels=False)
        if label is not None:
            axis.setLabel(label, color=self.colour(role).name(), **{"font-size": f"{self.font().pixelSize()}px"})
        for item in axis, axis.label:  # drawn once, not sixty times a second
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def style_title(self, plot: Any, text: str, role: str = "ink") -> None:
        size = f"{self.font().pixelSize()}px"
        plot.setTitle(text, color=self.colour(role).name(), size=size, bold=True, justify="left")
        plot.titleLabel.item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)


def still_plot(layout: Any, row: int, column: int = 0) -> Any:
    """A plot that the mouse does not move."""
    plot = layout.addPlot(row, column, enableMenu=False)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    for side in "left", "right", "bottom":
        plot.getAxis(side).setSIPrefixEnableRanges(())  # or half a second would read 500
        plot.getAxis(side).enableAutoSIPrefix(False)
    plot.disableAutoRange()
    return plot


def add_line(plot: Any) -> Any:
    """A line with gaps at NaN. Drawing it as segments keeps a thick pen fast."""
    line = pg.PlotCurveItem(connect="finite")
    line.setSegmentedLineMode("on")
    plot.addItem(line)
    return line


def set_ticks(axis: Any, positions: Any, values: Any = None) -> None:
    values = positions if values is None else values
    axis.setTicks([[(float(position), f"{value:g}") for position, value in zip(positions, values, strict=True)]])
