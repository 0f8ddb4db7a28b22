"""Runs a job over a corpus: skips what is finished, survives what fails, and writes the manifest."""

import statistics
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..analysis.recording import analyze
from ..errors import explain
from ..io.atomic import PARTIAL_SUFFIX
from ..io.audio import AudioFile
from ..io.tables import write_table
from ..model.bands import centres_hz
from ..model.settings import Settings
from .files import MANIFEST_NAME, Item, name_outputs
from .job import Job, Record, run_batch
from .journal import not_ours, open_journal

BATCH_FILES, BATCH_BYTES = 32, 2 << 20  # enough work to hide a task's overhead, little enough to share evenly
RATE_SAMPLE_FILES = 25
MANIFEST_COLUMNS = Record._fields[:-1]
OpenExecutor = Callable[[], AbstractContextManager[tuple[Executor, int]]]


def with_common_bands(settings: Settings, root: Path, sources: Sequence[str]) -> Settings:
    """`settings` with `high` fixed, so that all files get the same centres: those of the median rate in a sample.

    It also runs the bank once, which refuses bad settings early and compiles for all workers.
    """
    rates = []
    for source in sources[:: -(-len(sources) // RATE_SAMPLE_FILES)]:
        with suppress(ValueError, OSError):
            rates.append(AudioFile(root / source).sample_rate)
    usable = [rate for rate in rates if rate > 2 * (settings.high or 0)]
    rate = statistics.median_high(usable or [192_000])
    high = settings.high or max(float(centres_hz(replace(settings, bands=2), rate)[-1]), settings.low)
    analyze(np.zeros(1), rate, **replace(settings, high=high, reference_db=None).keywords())
    return replace(settings, high=high)


def run_corpus(job: Job, sources: Sequence[str], open_executor: OpenExecutor, report: Callable[[Record], None]) -> None:
    """Give `report` one record for each of `sources`, in any order."""
    if job.dry_run:
        for record in _execute(job, name_outputs(sources), open_executor):
            report(record)
        return
    manifest = job.out / MANIFEST_NAME
    _refuse_another_manifest(manifest)
    job.out.mkdir(parents=True, exist_ok=True)
    with open_journal(job.out) as journal:
        if job.out.samefile(job.root):  # beside a.wav, a.csv may hold its labels
            journal.claim(job.out, (output for item in name_outputs(sources) for output in job.outputs(item)))

        def unfinished() -> Iterator[Item]:
            for item in name_outputs(sources):
                record = journal.get(item.source)
                if record and record.stamp == job.stamp(item, job.source_state(item)):
                    finish(record._replace(status="skipped"))
                else:
                    yield item

        def finish(record: Record) -> None:
            journal.put(record)
            report(record)

        try:
            with closing(_execute(job, unfinished(), open_executor)) as records:
                for record in records:
                    finish(record)
        finally:
            for partial in job.out.rglob(f".*{PARTIAL_SUFFIX}"):  # what killed workers left
                partial.unlink(missing_ok=True)
        rows = (row[:-1] for row in map(journal.get, sources) if row)
        write_table(manifest, MANIFEST_COLUMNS, rows)


def _refuse_another_manifest(path: Path) -> None:
    """Many corpora come with a manifest.csv of their own."""
    header = ",".join(MANIFEST_COLUMNS).encode()
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(header)) != header:
                raise not_ours(path)


def _batches(job: Job, items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = most = 0
    for item in items:
        batch.append(item)
        with suppress(OSError):
            size += (job.root / item.source).stat().st_size
        if len(batch) > most or size >= BATCH_BYTES:
            yield batch
            batch, size, most = [], 0, min(most + 1, BATCH_FILES - 1)  # a small corpus is shared out too
    if batch:
        yield batch


def _execute(job: Job, items: Iterable[Item], open_executor: OpenExecutor) -> Generator[Record, None, None]:
    """After a worker dies, the files in flight are tried again one at a time, to find the culprit."""
    batches = _batches(job, items)
    suspects: deque[Item] = deque()
    while True:
        with open_executor() as (executor, width):
            yield from _keep_busy(job, executor, width, batches, suspects)
        if not suspects:
            return
        while suspects:
            with open_executor() as (executor, _):
                yield from _one_at_a_time(job, executor, suspects)


def _keep_busy(
    job: Job, executor: Executor, width: int, batches: Iterator[list[Item]], suspects: deque[Item]
) -> Iterator[Record]:
    """Until the batches run out, or some are lost: those go to `suspects`."""
    running: dict[Future, list[Item]] = {}
    while True:
        while len(running) < 2 * width and not suspects and (batch := next(batches, None)):
            try:
                running[executor.submit(run_batch, job, batch)] = batch
            except BrokenExecutor:
                suspects.extend(batch)
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            batch = running.pop(future)
            if future.cancelled() or future.exception():
                suspects.extend(batch)
            else:
                yield from future.result()


def _one_at_a_time(job: Job, executor: Executor, suspects: deque[Item]) -> Iterator[Record]:
    """Until one of `suspects` takes its worker down again."""
    while suspects:
        item = suspects.popleft()
        try:
            yield from executor.submit(run_batch, job, [item]).result()
        except Exception as error:
            yield Record(item.source, "failed", error=f"its worker was lost ({explain(error)})")
            return
