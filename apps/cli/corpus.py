"""`analyze` on many files."""

from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import typer

from adaptive_frontend.analysis.saving import WRITERS
from adaptive_frontend.corpus.executors import cluster_executor, local_executor, usable_cores
from adaptive_frontend.corpus.files import MANIFEST_NAME, find_audio
from adaptive_frontend.corpus.job import Job, Record
from adaptive_frontend.corpus.run import run_corpus, with_common_bands
from adaptive_frontend.model.settings import Settings

from .terminal import duration_text, print_table, progress

FAILURES_SHOWN = 10


class _Tally:
    def __init__(self, most_failures: int) -> None:
        self.statuses: Counter[str] = Counter()
        self.seconds: dict[Any, float] = defaultdict(float)  # by rate and channels
        self.files: Counter[Any] = Counter()
        self.failures: list[str] = []
        self._most_failures = most_failures

    def add(self, record: Record) -> None:
        self.statuses[record.status] += 1
        if record.sample_rate:
            self.files[record.sample_rate, record.channels] += 1
            self.seconds[record.sample_rate, record.channels] += record.duration_s or 0
        if record.error and len(self.failures) < self._most_failures:
            self.failures.append(
                record.error if record.error.startswith(record.file) else f"{record.file}: {record.error}"
            )


def analyze_corpus(
    inputs: list[Path],
    out: Path,
    settings: Settings,
    options: dict[str, Any],
    workers: int | None,
    scheduler: str | None,
) -> None:
    if out.is_file() or (out.suffix.lower()[1:] in WRITERS and not out.is_dir() and not options["dry_run"]):
        raise ValueError(f"-o must name a folder when there are many inputs, not {out}")
    root, sources = find_audio(inputs)
    job = Job(root, out.absolute(), with_common_bands(settings, root, sources), **options)
    workers = min(workers or usable_cores(), len(sources))
    open_executor = partial(cluster_executor, scheduler) if scheduler else partial(local_executor, workers)
    tally = _Tally(len(sources) if job.dry_run else FAILURES_SHOWN)

    with progress(f"{len(sources)} files") as show:

        def report(record: Record) -> None:
            tally.add(record)
            show(tally.statuses.total() / len(sources))

        try:
            run_corpus(job, sources, open_executor, report)
        except KeyboardInterrupt:
            typer.echo("Interrupted. Run the same command again to go on from here.", err=True)
            raise typer.Exit(130) from None

    if job.dry_run:
        rows = [(*form, count, duration_text(tally.seconds[form])) for form, count in sorted(tally.files.items())]
        print_table(("Rate (Hz)", "Channels", "Files", "Duration"), rows)
    for failure in sorted(tally.failures):
        typer.echo(f"Failed: {failure}", err=True)
    counts = ", ".join(f"{count} {status}" for status, count in sorted(tally.statuses.items()))
    typer.echo(
        f"{counts}; {duration_text(sum(tally.seconds.values()))} of audio; "
        f"{job.settings.bands} bands from {job.settings.low:g} to {job.settings.high:g} Hz"
    )
    if not job.dry_run:
        typer.echo(f"Each file's status is in {out / MANIFEST_NAME}")
    if tally.statuses["failed"]:
        raise typer.Exit(1)
