"""Finds a corpus's recordings, and gives each an output name of its own."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

AUDIO_SUFFIXES = {
    ".wav", ".wave", ".bwf", ".w64", ".rf64", ".flac", ".sph", ".nist", ".aif", ".aiff", ".aifc", ".au", ".snd",
    ".caf", ".mp3", ".mp2", ".m4a", ".m4b", ".mp4", ".aac", ".ogg", ".oga", ".opus", ".spx", ".webm", ".mka", ".wma",
    ".wv", ".ape", ".amr", ".3gp",
}  # fmt: skip
MANIFEST_NAME = "manifest.csv"


class Item(NamedTuple):
    """Paths are strings here, which are a fifth of the size and the cost of `Path`s."""

    source: str  # relative to the corpus's root
    stem: str  # the output, relative to the output folder and without a suffix


def find_audio(inputs: Sequence[Path]) -> tuple[Path, list[str]]:
    """The folder that holds all `inputs`, and the recordings in them, relative to it.

    A folder that cannot be listed is returned like a recording, so that it fails in sight.
    """
    paths = [Path(os.path.abspath(path)) for path in inputs]  # noqa: PTH100 (links keep their names)
    for path in paths:
        path.stat()
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    prefix = len(str(root).rstrip(os.sep)) + 1
    found = {name[prefix:] for path in paths for name in (_walk(str(path), ()) if path.is_dir() else [str(path)])}
    if not found:
        raise ValueError(f"no audio files were found in {', '.join(map(str, inputs))}")
    return root, sorted(found, key=os.path.split)


def _walk(folder: str, ancestors: tuple[str, ...]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in ancestors:  # a link that loops
        return
    try:
        entries = os.scandir(folder)
    except OSError:
        yield folder
        return
    with entries:
        for entry in entries:
            if entry.name.startswith("."):  # such as the ._name.wav that macOS leaves beside name.wav
                continue
            if entry.is_dir():
                yield from _walk(entry.path, (*ancestors, real))
            elif entry.name[entry.name.rfind(".") :].lower() in AUDIO_SUFFIXES:
                yield entry.path


def _folded(name: str) -> str:
    """The name as the least discerning file system sees it."""
    return unicodedata.normalize("NFC", name).casefold()


def name_outputs(sources: Sequence[str]) -> Iterator[Item]:
    """`a.wav` gives `a`; beside `a.flac` they give `a.wav` and `a.flac`. `sources` are as `find_audio` sorts them."""
    for folder, group in groupby(sources, os.path.dirname):
        neighbours = list(group)
        stems = [os.path.splitext(source)[0] for source in neighbours]  # noqa: PTH122
        taken = set() if folder else {MANIFEST_NAME.removesuffix(".csv")}
        uses = Counter([*map(_folded, stems), *taken])
        for source, stem in zip(neighbours, stems, strict=True):
            name, copy = stem if uses[_folded(stem)] == 1 else source, 1
            while _folded(name) in taken:
                copy += 1
                name = f"{source}~{copy}"
            taken.add(_folded(name))
            yield Item(source, name)
