"""The commands `analyze` and `demo`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from .options import Channel, Mix, chosen_channel, with_settings
from .terminal import duration_text, progress

_CORPUS = "Folders"


class Format(StrEnum):
    NPZ = "npz"
    MAT = "mat"
    CSV = "csv"


def demo(
    out: Annotated[Path, typer.Option("--out", "-o", help="Where the picture goes (.png, .pdf or .svg).")] = Path(
        "demo.png"
    ),
) -> None:
    """Analyse a few seconds of bundled speech, and draw the picture."""
    import tempfile

    from adaptive_frontend import DEMO_SPEECH, analyze, read_audio
    from adaptive_frontend.corpus.convert import Summary
    from adaptive_frontend.io.figures import figure_format

    figure_format(out)
    if out == Path("demo.png") and not os.access(".", os.W_OK):
        out = Path(tempfile.mkdtemp(prefix="adaptive-frontend-")) / out
    samples, sample_rate = read_audio(DEMO_SPEECH)
    result, summary = analyze(samples, sample_rate), Summary(sample_rate, channels=1)
    summary.add(result)
    result.plot(out, samples=samples)
    _print_summary('"He might even have been made amiable himself" (LibriVox)', summary, [out])


@with_settings()
def analyze(
    inputs: Annotated[list[Path], typer.Argument(metavar="IN...", help="An audio file, or files and folders.")],
    out_name: Annotated[
        str | None, typer.Option("--out", "-o", help="A .npz, .mat or .csv file; for many inputs, a folder.")
    ] = None,
    plot: Annotated[bool, typer.Option("--plot", help="Draw a .png beside each result.")] = False,
    picture: Annotated[Path | None, typer.Option(help="Draw one file's picture here: .png, .pdf or .svg.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Also write one file's time, level and β here.")] = None,
    channel: Channel = None,
    mix: Mix = False,
    format: Annotated[Format | None, typer.Option(help="Default npz.", case_sensitive=False)] = None,
    workers: Annotated[
        int | None,
        typer.Option("--workers", "-j", min=1, max=1024, help="Default: all cores.", rich_help_panel=_CORPUS),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this dask cluster.", rich_help_panel=_CORPUS)
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List rates, channels and unreadable files.", rich_help_panel=_CORPUS)
    ] = False,
    *,
    settings: dict[str, Any],
) -> None:
    """Turn recordings into cochleagrams and β tracks."""
    from adaptive_frontend import Settings

    checked, selected = Settings.of(settings), chosen_channel(channel, mix)
    out, into_folder = Path(out_name) if out_name else None, (out_name or "").endswith(("/", os.sep))
    if out is None and not dry_run:
        raise ValueError("say where the result goes, with -o")
    if out and len(inputs) == 1 and not (inputs[0].is_dir() or into_folder or out.is_dir() or dry_run or scheduler):
        if not out.suffix:
            out = out.with_suffix(f".{format or 'npz'}")
        if format and out.suffix.lower() != f".{format}":
            raise ValueError(f"--format {format} does not match {out}")
        _analyze_one(inputs[0], out, checked, selected, picture or (out.with_suffix(".png") if plot else None), csv)
        return
    if picture or csv:
        raise ValueError("--picture and --csv name one file's output; for many files, use --plot and --format csv")
    from .corpus import analyze_corpus

    options = {"format": str(format or "npz"), "channel": selected, "plot": plot, "dry_run": dry_run}
    analyze_corpus(inputs, out or Path(), checked, options, workers, scheduler)


def _analyze_one(
    source: Path, out: Path, settings: Any, channel: int | str | None, picture: Path | None, csv: Path | None
) -> None:
    from adaptive_frontend.corpus.convert import convert
    from adaptive_frontend.io.audio import AudioFile

    audio, outputs = AudioFile(source, channel=channel), [path for path in (out, csv, picture) if path]
    for path in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)
    with progress("Analysing") as show:
        summary = convert(audio, out, settings, picture=picture, track_csv=csv, on_progress=show)
    _print_summary(str(source), summary, outputs)


def _print_summary(name: str, summary: Any, outputs: list[Path]) -> None:
    channels = f"{summary.channels} channel{'s' * (summary.channels > 1)}"
    delays_ms = 1000 * summary.last_part.delays([summary.lowest_beta, summary.highest_beta])
    delays = f"  delay      {delays_ms.min():.1f} to {delays_ms.max():.1f} ms by band, not removed\n"
    typer.echo(
        f"{name}\n"
        f"  duration   {duration_text(summary.duration)} at {summary.sample_rate} Hz, {channels}\n"
        f"  reference  {', '.join(f'{value:.1f}' for value in summary.reference_db)} dB SPL\n"
        f"  β          {summary.lowest_beta:.2f} to {summary.highest_beta:.2f}\n"
        f"{delays if delays_ms.any() else ''}"
        f"  wrote      {', '.join(map(str, outputs))}"
    )
