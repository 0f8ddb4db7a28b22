"""The commands `live` and `devices`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .options import Channel, Mix, chosen_channel, with_settings
from .terminal import print_table


@with_settings(without=("hop",))
def live(
    file: Annotated[Path | None, typer.Argument(help="Play this recording in a loop, instead of listening.")] = None,
    device: Annotated[str | None, typer.Option(help="Part of the input's name; `devices` lists them.")] = None,
    channel: Channel = None,
    mix: Mix = False,
    *,
    settings: dict[str, Any],
) -> None:
    """Speak, and watch the filters adapt."""
    from ..live.launch import open_window

    open_window(file=file, device=device, channel=chosen_channel(channel, mix), settings=settings)


def devices() -> None:
    """List audio inputs and outputs."""
    from ..audio.portaudio import list_devices

    rows = [
        (each.name, each.inputs, each.outputs, each.sample_rate, ", ".join(each.default_for)) for each in list_devices()
    ]
    if not rows:
        raise OSError("no audio device was found; plug one in, or start the sound server")
    print_table(("Name", "Inputs", "Outputs", "Rate (Hz)", "Default"), rows)
