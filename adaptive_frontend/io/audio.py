"""Reads audio files in blocks, with PyAV."""

import stat
from collections.abc import Callable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
import numpy as np

from ..checks import MAX_CHANNELS, MAX_RATE, MIN_RATE, whole_number
from .samples import BLOCK_VALUES, as_float32

KEEP_BYTES = 64 << 20  # a recording up to this size is decoded once, however often it is read
_OPTIONS = {"probesize": "32768", "protocol_whitelist": "none"}  # with no protocol, a playlist opens nothing
# FFmpeg searches 16-bit PCM for hidden compressed streams, slowly; one modest packet is enough for that.
_WAV_OPTIONS = _OPTIONS | {"max_size": "16384", "max_probe_packets": "1"}
# PyAV 18, the last for Python 3.11, must be told to pass over tags that are not UTF-8; later ones have no such option.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
_SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
# Containers whose header states a length, and by how many seconds a whole file may fall short of it.
_STATED_LENGTH = {"wav": 0, "flac": 0, "aiff": 0, "w64": 0, "au": 0, "wv": 0, "caf": 0.2, "mov": 0.2}
_UNFINISHED_SIZE = 0x7FFF0000  # recorders that cannot seek write this size or more, or else zero


class _Decoded(NamedTuple):
    samples: np.ndarray  # float32 (samples, channels)
    sample_rate: int
    progress: float  # the share of the file that has been read


class AudioFile:
    """An audio file, as float32 `(samples, channels)` blocks. `channel` picks one (from 0), or `"mix"`.

    A file that cannot be read whole and right raises ValueError, when opened or when the fault is reached.
    """

    def __init__(self, path: str | PathLike[str], *, channel: int | str | None = None) -> None:
        self.path = Path(path)
        decoder = _decode(self.path)
        first = next(decoder)
        self.sample_rate = first.sample_rate
        self.file_channels: int = first.samples.shape[1]
        self.channels = self.file_channels if channel is None else 1
        self._channel = None if channel is None else checked_channel(channel)
        if isinstance(self._channel, int) and self._channel >= self.file_channels:
            raise ValueError(f"{path} has no channel {channel}: it has {self.file_channels}, counted from 0")
        self._opened: Iterator[_Decoded] | None = chain([first], decoder)
        self._kept: list[_Decoded] | None = None

    def blocks(self, on_progress: Callable[[float], None] | None = None) -> Iterator[np.ndarray]:
        """The whole recording, from its start at every call. `on_progress` gets the share read so far."""
        source, self._opened = self._opened or self._kept or _decode(self.path), None
        kept, size = [], 0
        for decoded in source:
            size += decoded.samples.nbytes
            if size <= KEEP_BYTES:
                kept.append(decoded)
            else:
                kept.clear()
            yield self._selected(decoded.samples)
            if on_progress:
                on_progress(decoded.progress)
        self._kept = kept

    def _selected(self, samples: np.ndarray) -> np.ndarray:
        if self._channel is None:
            return samples
        if self._channel == "mix":
            return samples.mean(axis=1, keepdims=True)
        return samples[:, [int(self._channel)]]


def checked_channel(channel: int | str) -> int | str:
    if isinstance(channel, str) and channel != "mix":
        raise ValueError(f'channel must be a number from 0, or "mix", not {channel!r}')
    return channel if channel == "mix" else whole_number("channel", channel, 0, MAX_CHANNELS - 1)


def read_audio(path: str | PathLike[str], *, channel: int | str | None = None) -> tuple[np.ndarray, int]:
    """A whole file as float32, `(samples,)` or `(samples, channels)`, and its sample rate."""
    audio = AudioFile(path, channel=channel)
    samples = np.concatenate(list(audio.blocks()))
    return samples[:, 0] if audio.channels == 1 else samples, audio.sample_rate


def _decode(path: Path) -> Iterator[_Decoded]:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"{path} is {'a folder, not a file' if path.is_dir() else 'not a regular file'}")
    if not status.st_size:
        raise ValueError(f"{path} is empty: it holds no audio")
    with path.open("rb") as file:
        header = file.read(36)
        file.seek(0)
        options = _WAV_OPTIONS if header[8:12] == b"WAVE" else _OPTIONS
        try:
            with av.open(file, "r", container_options=options, **_ANY_TAGS) as container:
                yield from _blocks(_frames(container, file, header, path), path, lambda: file.tell() / status.st_size)
        except (av.FFmpegError, OSError) as error:
            cause = _BIG_ENDIAN if header.startswith(b"RIFX") else f"holds no audio that can be read ({error.strerror})"
            raise ValueError(f"{path} {cause}") from None


_BIG_ENDIAN = "is a big-endian (RIFX) WAV file of a kind that the decoder misreads; save it as plain WAV or FLAC"


def _audio_stream(container: Any, header: bytes, path: Path) -> Any:
    if not container.streams.audio:
        raise ValueError(f"{path} holds no audio")
    stream = container.streams.audio[0]
    if stream.codec_context is None:
        raise ValueError(f"{path} has a codec or a sample size that cannot be decoded; save it as 16, 24 or 32 bits")
    codec = stream.codec_context.name
    if codec in ("pcm_f24le", "pcm_f16le"):
        raise ValueError(
            f"{path} pads its samples to 4 bytes (24-bit S24_LE, say), which the decoder misreads; "
            "save it as packed 24-bit (S24_3LE), 16-bit or 32-bit"
        )
    if header.startswith(b"RIFX") and codec.endswith("le"):
        raise ValueError(f"{path} {_BIG_ENDIAN}")
    if codec == "flac":
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    return stream


def _frames(container: Any, file: BinaryIO, header: bytes, path: Path) -> Iterator[Any]:
    """Every decoded frame, with an error if any audio is missing."""
    stream = _audio_stream(container, header, path)
    seconds, damaged, cut_short, data_start, data_bytes = 0.0, False, False, None, 0
    for packet in container.demux(stream):
        if packet.size:
            data_start = packet.pos if data_start is None else data_start
            data_bytes += packet.size
            cut_short = packet.is_corrupt
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            damaged = seconds > 0  # tags before the first or after the last frame are not damage
            continue
        for frame in frames:
            if damaged:
                raise ValueError(f"{path} is damaged at {seconds:.3f} s")
            seconds += frame.samples / frame.sample_rate
            yield frame
    if not seconds:
        raise ValueError(f"{path} holds no audio")

    kind = container.format.name.split(",")[0]
    stated = float(stream.duration * stream.time_base) if stream.duration else 0.0
    if kind == "wav" and data_start:  # FFmpeg replaces a stated length that is too long, so read it here
        file.seek(data_start - 4)
        size = int.from_bytes(file.read(4), "big" if header.startswith(b"RIFX") else "little")
        unfinished = size == 0 or size >= _UNFINISHED_SIZE
        if header[12:16] == b"ds64":
            size, unfinished = int.from_bytes(header[28:36], "little"), False
        stated = 0.0 if unfinished or not cut_short else seconds * size / data_bytes
    if seconds < stated - _STATED_LENGTH.get(kind, stated) - 2 / frame.sample_rate:
        raise ValueError(f"{path} ends early: it holds {seconds:.3f} s of the {stated:.3f} s that its header states")
    if kind in ("w64", "caf") and cut_short:
        raise ValueError(f"{path} ends early, after {seconds:.3f} s")


def _blocks(frames: Iterator[Any], path: Path, progress: Callable[[], float]) -> Iterator[_Decoded]:
    """Frames joined into checked blocks."""
    pieces: list[np.ndarray] = []
    form, position, held = None, 0, 0

    def joined() -> _Decoded:
        samples = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
        if samples.dtype == np.int64:
            samples = samples * 2.0**-63
        return _Decoded(as_float32(samples, str(path), rate, position), rate, progress())

    for frame in frames:
        this_form = frame.sample_rate, frame.layout.nb_channels, frame.format.name
        if form is None:
            rate, channels, format_name = form = this_form
            sample_type, planar = np.dtype(_SAMPLE_TYPES[format_name.removesuffix("p")]), frame.format.is_planar
            if not MIN_RATE <= rate <= MAX_RATE:
                raise ValueError(f"{path} has a sample rate of {rate} Hz; it must be from {MIN_RATE} to {MAX_RATE}")
            if channels > MAX_CHANNELS:
                raise ValueError(f"{path} has {channels} channels, and the limit is {MAX_CHANNELS}")
        elif this_form != form:
            raise ValueError(f"{path} changes its sample rate, channels or format at {(position + held) / rate:.3f} s")
        if planar and channels > 1:
            pieces.append(np.stack([np.frombuffer(plane, sample_type, frame.samples) for plane in frame.planes], 1))
        else:
            pieces.append(np.frombuffer(frame.planes[0], sample_type, frame.samples * channels).reshape(-1, channels))
        held += frame.samples
        if held * channels >= BLOCK_VALUES:
            yield joined()
            pieces.clear()
            position, held = position + held, 0
    if held:
        yield joined()
