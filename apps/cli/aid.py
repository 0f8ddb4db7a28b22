"""The command `aid`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from .fitting import with_fitting
from .options import Channel, Mix, chosen_channel
from .terminal import duration_text, progress

_LIVE = "Live"


@with_fitting
def aid(
    source: Annotated[Path | None, typer.Argument(metavar="[IN]", help="A mono or stereo recording.")] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="A .wav, .flac or .w64 file.")] = None,
    plot: Annotated[bool, typer.Option("--plot", help="Draw the fitting, as measured, in a .png beside OUT.")] = False,
    input_units: Annotated[
        bool, typer.Option("--input-units", help="Write float in the input's units, for scoring, not for listening.")
    ] = False,
    input_level_db: Annotated[
        float | None, typer.Option(help="Calibrate so that the recording's RMS is this dB SPL.", min=0, max=140)
    ] = None,
    channel: Channel = None,
    mix: Mix = False,
    live: Annotated[
        bool, typer.Option("--live", help="From a microphone to headphones.", rich_help_panel=_LIVE)
    ] = False,
    window: Annotated[bool, typer.Option("--window", help="In the live window.", rich_help_panel=_LIVE)] = False,
    device: Annotated[str | None, typer.Option(help="Part of the input's name.", rich_help_panel=_LIVE)] = None,
    output_device: Annotated[str | None, typer.Option(help="Part of the output's name.", rich_help_panel=_LIVE)] = None,
    binaural: Annotated[
        bool, typer.Option("--binaural", help="One microphone for each ear.", rich_help_panel=_LIVE)
    ] = False,
    output_full_scale_db: Annotated[
        float | None,
        typer.Option(help="dB SPL at the ear of an output with RMS 1.", min=40, max=160, rich_help_panel=_LIVE),
    ] = None,
    *,
    fitting: Any,
) -> None:
    """Run a hearing aid on a recording, or live. A research tool, not a medical device."""
    if live or window:
        if source or out or plot or input_units or input_level_db or mix or channel is not None:
            raise ValueError("--live takes a microphone, and none of the options for files")
        from ..audio.duplex import AidSetup
        from .aid_live import run_live

        run_live(AidSetup(fitting, device, output_device, binaural, output_full_scale_db), window)
        return
    if not source or not out:
        raise ValueError("give a recording and -o OUT, or --live")
    if device or output_device or binaural or output_full_scale_db:
        raise ValueError("--device, --output-device, --binaural and --output-full-scale-db go with --live")

    from adaptive_frontend.io.atomic import refuse_overwriting
    from adaptive_frontend.io.audio import AudioFile

    outputs = [out, out.with_suffix(".png")][: 1 + plot]
    refuse_overwriting([source, *fitting.sources], outputs)
    audio = AudioFile(source, channel=chosen_channel(channel, mix))
    if audio.channels > 2:
        raise ValueError(f"{source} has {audio.channels} channels; pick one with --channel, or --mix them")
    if input_level_db is not None:
        if "full_scale_db" in fitting.keywords:
            raise ValueError("give --input-level-db or --full-scale-db, not both")
        fitting.keywords["full_scale_db"] = input_level_db - _level_dbfs(audio)
    out.parent.mkdir(parents=True, exist_ok=True)
    _process_file(audio, out, fitting, input_units)
    if plot:
        from adaptive_frontend.hearing.plot import plot_fitting
        from adaptive_frontend.io.figures import save_figure

        save_figure(plot_fitting(fitting, audio.sample_rate), outputs[1])
    typer.echo(f"  wrote      {', '.join(map(str, outputs))}")


class _Meter:
    def __init__(self) -> None:
        self.energy, self.count = 0.0, 0

    def add(self, block: Any) -> Any:
        self.energy += float((block.astype(float) ** 2).sum())
        self.count += block.size
        return block

    @property
    def level_dbfs(self) -> float:
        from adaptive_frontend.analysis.result import decibels

        return float(decibels(self.energy / self.count))


def _level_dbfs(audio: Any) -> float:
    meter = _Meter()
    for block in audio.blocks():
        meter.add(block)
    if not meter.energy:
        raise ValueError(f"{audio.path} is silent, so --input-level-db cannot calibrate it")
    return meter.level_dbfs


def _process_file(audio: Any, out: Path, fitting: Any, input_units: bool) -> None:
    from adaptive_frontend.errors import explain
    from adaptive_frontend.io.sound_out import write_sound

    ears = 2 if fitting.ears_differ else audio.channels
    output_db = None if input_units else fitting.max_output_db
    processor = fitting.build(audio.sample_rate, channels=ears, output_full_scale_db=output_db)
    input_db = processor.settings.full_scale_db
    before, after = _Meter(), _Meter()

    def delayed() -> Iterator[Any]:
        with progress("Processing") as show:
            for block in audio.blocks(show):
                try:
                    yield processor.process(before.add(block).repeat(ears // audio.channels, axis=1))
                except Exception as error:
                    raise ValueError(f"the rule failed: {explain(error)}") from None
        yield processor.flush()

    def aligned() -> Iterator[Any]:
        early = processor.delay_samples
        for block in delayed():
            yield after.add(block[early:])
            early = max(early - len(block), 0)

    write_sound(out, aligned(), audio.sample_rate, ears, as_float=input_units)
    output_db = output_db or input_db
    typer.echo(
        f"{audio.path}\n"
        f"  duration   {duration_text(after.count / ears / audio.sample_rate)} at {audio.sample_rate} Hz; "
        f"the {1000 * processor.delay_samples / audio.sample_rate:.1f} ms of delay is taken out\n"
        f"  input      {before.level_dbfs + input_db:.1f} dB SPL, where RMS 1 is {input_db:.1f} dB SPL\n"
        f"  output     {after.level_dbfs + output_db:.1f} dB SPL, where RMS 1 is {output_db:.1f} dB SPL; "
        f"{'left and right' if ears == 2 else 'mono'}, peaks limited to {fitting.max_output_db:g} dB SPL"
    )
    if processor.bad_gains:
        typer.echo(f"Warning: a rule gave NaN {processor.bad_gains} times, and each silenced a band.", err=True)
