"""The options that tie samples to dB SPL, which several commands share."""

from collections.abc import Container
from typing import Annotated, Any

import typer

InputLevel = Annotated[
    float | None, typer.Option(help="Calibrate each recording so that its RMS is this dB SPL.", min=0, max=140)
]


def output_scale_option(help: str) -> Any:
    """--output-full-scale-db, with the range of the processor's control of that name."""
    return typer.Option(help=help, min=40, max=200)


def refuse_two_calibrations(input_level_db: float | None, keywords: Container[str]) -> None:
    """`keywords` are the settings that were given as options."""
    if input_level_db is not None and "full_scale_db" in keywords:
        raise ValueError("give --input-level-db or --full-scale-db, not both")
