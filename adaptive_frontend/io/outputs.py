"""A command's output files: checked before the work, and published together after it.

A file that the user named may be replaced. One whose name we chose, such as the .png beside a result, is replaced
only if we wrote it and it has not changed since. A hidden list in its folder holds a fingerprint of each such file.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from .atomic import held_back, make_folder, real_path, refuse_irregular, refuse_overwriting

FINGERPRINTS_NAME = ".adaptive-frontend-wrote"


@contextmanager
def command_outputs(
    *, inputs: Iterable[str | PathLike[str]] = (), named: Sequence[Path] = (), unnamed: Sequence[Path] = ()
) -> Iterator[None]:
    """Write these files within the block, with `atomic_write`. They appear when it ends, or after an error, not at all.

    `named` are the outputs whose names the user typed, and `unnamed` the rest. Their folders are made.
    """
    outputs = [*named, *unnamed]
    refuse_overwriting(inputs, outputs)
    _refuse_users_files(unnamed)
    for path in outputs:
        make_folder(path.parent)
        refuse_irregular(path)
    with held_back() as drafts:
        yield
        _refuse_users_files(unnamed)  # again, since the work may have taken hours
        to_remember = set(map(real_path, unnamed))
        for draft in drafts:
            if (target := real_path(draft.target)) in to_remember:
                remember(target.parent, target.name, Path(draft.partial))
        for draft in drafts:
            draft.publish()


def not_ours(path: str | PathLike[str], others: int = 0) -> ValueError:
    """The refusal to replace `path`, and as many `others` like it."""
    more = f" (and {others} more like it)" if others else ""
    return ValueError(
        f"{path} would be replaced{more}, and adaptive-frontend has no record of writing it as it is now; "
        "move or delete it, or choose another -o"
    )


def _refuse_users_files(paths: Sequence[Path]) -> None:
    for path in paths:
        target = real_path(path)
        if is_users(target.parent, target.name):
            raise not_ours(path)


def is_users(folder: Path, name: str) -> bool:
    """Whether `folder / name` is a file that is not as we left it."""
    return (folder / name).is_file() and _fingerprint(name, folder / name) not in _remembered(folder)


def remember(folder: Path, name: str, content: Path) -> None:
    """Note that `folder / name` is ours for as long as it holds what the file `content` holds now."""
    if (fingerprint := _fingerprint(name, content)) not in _remembered(folder):
        with (folder / FINGERPRINTS_NAME).open("ab") as file:  # appending lets commands share a folder
            file.write(fingerprint + b"\n")


def _fingerprint(name: str, content: Path) -> bytes:
    """The name counts too: a file that the user renamed in order to keep it is theirs."""
    with content.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(name))).hexdigest().encode()


def _remembered(folder: Path) -> list[bytes]:
    with suppress(FileNotFoundError):
        return (folder / FINGERPRINTS_NAME).read_bytes().split()
    return []
