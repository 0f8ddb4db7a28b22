"""The option --input-level-db, which every command that takes a recording's level shares."""

from collections.abc import Container
from typing import Annotated

import typer

InputLevel = Annotated[
    float | None, typer.Option(help="Calibrate each recording so that its RMS is this dB SPL.", min=0, max=140)
]


def refuse_two_calibrations(input_level_db: float | None, keywords: Container[str]) -> None:
    """`keywords` are the settings that were given as options."""
    if input_level_db is not None and "full_scale_db" in keywords:
        raise ValueError("give --input-level-db or --full-scale-db, not both")
