"""Files appear whole or not at all, and never replace an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import BinaryIO

PARTIAL_SUFFIX = ".adaptive-frontend-partial"


@contextmanager
def atomic_write(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the name `path` only if the block ends without an error."""
    target = Path(path)
    if target.is_symlink():  # write through it, not over it
        target = target.resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is not a regular file, so it cannot be the output")
    partial = target.with_name(f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("x+b") as file:
            yield file
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename, error.filename2 = os.fspath(path), None
        raise
    finally:
        if partial.exists():
            partial.unlink()


def refuse_overwriting(inputs: Iterable[str | PathLike[str]], outputs: Iterable[str | PathLike[str]]) -> None:
    """Raise if an output is one of the inputs, under any name, or if two outputs are one file."""
    targets = [Path(output) for output in outputs]
    for target, other in combinations(targets, 2):
        if target.resolve() == other.resolve():
            raise ValueError(f"{target} is named for two outputs; choose another name for one")
    existing = [target for target in targets if target.exists()]
    for source in map(Path, inputs if existing else ()):
        for target in existing:
            if source.exists() and target.samefile(source):
                raise ValueError(f"{target} is an input, so it cannot be the output; choose another name")
