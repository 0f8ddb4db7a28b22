"""Finds a corpus's recordings, gives each an output name of its own, and tells when a file has changed."""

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
    ".wv", ".ape", ".amr", ".3gp", ".weba", ".mpga", ".ac3", ".eac3", ".tta", ".voc", ".wv1", ".wv2",
    # Video, for its sound
    ".mkv", ".mov", ".m4v", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".asf", ".flv", ".ogv", ".3g2", ".mxf",
}  # fmt: skip
MANIFEST_NAME = "manifest.csv"
ABSENT = "absent"  # the state of a file that is not there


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
            if _is_folder(entry):
                yield from _walk(entry.path, (*ancestors, real))
            elif entry.name[entry.name.rfind(".") :].lower() in AUDIO_SUFFIXES:
                yield entry.path


def _is_folder(entry: os.DirEntry) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself, say; if it is named like a recording, it fails as one
        return False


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


def recording_state(path: str) -> str:
    """Changes when a recording does. Tools that copy a file's size and time cannot copy its `ctime`."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return ABSENT
    return f"{status.st_size}@{status.st_mtime_ns}@{status.st_ctime_ns}"


def output_state(path: str) -> str:
    """Changes when a file is written to or replaced, even by a link, but not when it is renamed."""
    try:
        status = os.lstat(path)
    except OSError:
        return ABSENT
    return f"{status.st_size}@{status.st_mtime_ns}"
