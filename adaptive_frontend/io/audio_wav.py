"""WAV files. libsndfile reads the samples; it does not notice a cut file or a stale header, so that is done here."""

import io
import os
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .audio_source import Decoded, FileView, ends_early
from .samples import BLOCK_VALUES

_PCM, _EXTENSIBLE = 1, 0xFFFE
_UNCOMPRESSED = _PCM, 3, 6, 7  # format tags: integers, floats, A-law and µ-law
_READ_AS = {"PCM_16": "int16", "PCM_32": "int32", "DOUBLE": "float64"}  # the rest as float32
_WRAP = 1 << 32  # a plain WAV file's sizes have 32 bits
_MOST_PADDING = 4096  # bytes after the last chunk, from recorders that fill the disk's last block
_LOW_BYTES = (
    "keeps its samples in the low bytes of wider ones (as S24_LE does with 4 bytes), against the WAV standard; "
    "save it as packed 24-bit (S24_3LE), 16-bit or 32-bit"
)


class _Dialect(NamedTuple):
    byte_order: str
    first_chunk: int = 12
    chunk_header: str = "4sI"  # name and size, for `struct`
    size_overhead: int = 0  # W64 counts a chunk's header in its size
    alignment: int = 2


_DIALECTS = {
    b"RIFF": _Dialect("<"),
    b"RF64": _Dialect("<"),
    b"BW64": _Dialect("<"),
    b"RIFX": _Dialect(">"),
    b"riff": _Dialect("<", first_chunk=40, chunk_header="4s12xQ", size_overhead=24, alignment=8),
}


class _Chunk(NamedTuple):
    name: bytes
    start: int  # of its content
    size: int


class _Format(NamedTuple):
    """The fields of the `fmt ` chunk. The last three count only if `tag` is `_EXTENSIBLE`."""

    tag: int
    channels: int
    sample_rate: int
    bytes_per_second: int
    bytes_per_frame: int
    bits: int
    valid_bits: int
    speakers: int
    inner_tag: int

    @property
    def coding(self) -> int:
        return self.inner_tag if self.tag == _EXTENSIBLE else self.tag

    @property
    def padding_bits(self) -> int:
        return self.bits - self.valid_bits if self.tag == _EXTENSIBLE and 0 < self.valid_bits < self.bits else 0


class Wav:
    """Where the samples of a WAV, RF64 or W64 file lie. One that is cut, or holds more than it states, is refused."""

    def __init__(self, file: Any, name: str) -> None:
        self._file, self._name, self._file_size = file, name, file.seek(0, io.SEEK_END)
        self._magic = self._read(0, 4)
        self._dialect = _DIALECTS[self._magic]
        chunks = {}
        for chunk in self._chunks(self._dialect.first_chunk):
            chunks[chunk.name] = chunk
            if b"data" in chunks and b"fmt " in chunks:
                break
        else:
            raise ValueError(f"{name} holds no audio: its header is incomplete or damaged")
        self._format = _Format(*self._unpack("HHIIHH2xHII", chunks[b"fmt "].start))
        self._data = chunks[b"data"]
        if b"ds64" in chunks:  # RF64 keeps the sizes here, with 64 bits
            self._data = self._data._replace(size=self._unpack("8xQ", chunks[b"ds64"].start)[0])
        self._size = self._true_size()
        self.states_its_size = self._size == self._data.size

    @staticmethod
    def starts_with(header: bytes) -> bool:
        return header[:4] in _DIALECTS and (header[8:12] == b"WAVE" or header[24:28] == b"wave")

    def _read(self, position: int, size: int) -> bytes:
        self._file.seek(position)
        return self._file.read(size)

    def _unpack(self, fields: str, position: int) -> tuple[Any, ...]:
        layout = struct.Struct(self._dialect.byte_order + fields)
        return layout.unpack(self._read(position, layout.size).ljust(layout.size, b"\0"))

    def _chunks(self, position: int) -> Iterator[_Chunk]:
        """Those from `position` on, for as long as they have names."""
        header_size = struct.calcsize("<" + self._dialect.chunk_header)
        while position + header_size <= self._file_size:
            # A chunk should start on a boundary, but some programs leave out the padding.
            for start in position + -position % self._dialect.alignment, position:
                name, size = self._unpack(self._dialect.chunk_header, start)
                chunk = _Chunk(name, start + header_size, max(size - self._dialect.size_overhead, 0))
                fits = name == b"data" or chunk.start + chunk.size <= self._file_size
                if fits and name.isascii() and name.decode().isprintable():
                    break
            else:
                return
            yield chunk
            position = chunk.start + chunk.size

    def _unexplained_bytes(self, position: int) -> int:
        """How much of the file from `position` on is neither a chunk of notes nor a music player's tag."""
        for chunk in self._chunks(position):
            if chunk.name in (b"RIFF", b"data"):  # another recording was appended
                break
            position = chunk.start + chunk.size
        is_tag = self._read(position, 9).removeprefix(b"\0").startswith((b"ID3", b"TAG", b"APETAGEX"))
        return 0 if is_tag else self._file_size - position

    def _true_size(self) -> int:
        """Of the samples, in bytes."""
        start, stated = self._data.start, self._data.size
        held = self._file_size - start
        if not held or not (stated or self._unexplained_bytes(start)):
            raise ValueError(f"{self._name} holds no audio")
        if stated < _WRAP:
            stated += max(held - stated, 0) // _WRAP * _WRAP  # past 4 GiB, the size has wrapped round
        if stated <= held and self._unexplained_bytes(start + stated) <= min(_MOST_PADDING, stated):
            return stated
        # Some programs count the header in the size of the samples.
        overcounts = stated - held in (start, start - 8) or 0 < stated - held < self._format.bytes_per_frame
        if overcounts or _is_placeholder(self._data.size):
            return held
        held_s, stated_s = (size / max(self._format.bytes_per_second, 1) for size in (held, stated))
        if stated > held:
            raise ValueError(ends_early(self._name, held_s, stated_s))
        raise ValueError(
            f"{self._name} has a stale header: it states {stated_s:.3f} s, but the file has room for {held_s:.3f} s. "
            "If the rest is sound, mend it with: sox --ignore-length IN.wav OUT.wav"
        )

    def blocks(self, offset: float) -> Iterator[Decoded] | None:
        """From `offset` seconds on, or None for a file that only FFmpeg reads, such as ADPCM or 64-bit integers."""
        import soundfile

        form = self._format
        needed_bytes = form.channels * -(-form.bits // 8)
        # A frame size that the byte rate bears out is no slip of the writer's.
        is_wider = needed_bytes < form.bytes_per_frame == form.bytes_per_second // max(form.sample_rate, 1)
        if form.coding == _PCM and is_wider:
            raise ValueError(f"{self._name} {_LOW_BYTES}")
        # libsndfile takes every extensible W64 file for integers.
        misread = self._magic == b"riff" and form.tag == _EXTENSIBLE and form.coding != _PCM
        if form.coding not in _UNCOMPRESSED or misread:
            return None
        try:
            return self._blocks(self._open_sound(), offset)
        except soundfile.LibsndfileError as error:
            if form.padding_bits or self._magic == b"RIFX":  # FFmpeg would garble these
                raise ValueError(f"{self._name} holds no audio that can be read ({error.error_string})") from None
            return None

    def _open_sound(self) -> Any:
        from soundfile import SoundFile

        self._file.seek(0)
        # Given a descriptor, libsndfile reads without calling back into Python.
        sound = SoundFile(os.dup(self._file.fileno()) if isinstance(self._file, io.FileIO) else self._file)
        if self.states_its_size:
            return sound
        with sound:
            return SoundFile(
                FileView(self._file, self._data.start, self._size),
                format="RAW",
                subtype=sound.subtype,
                endian="BIG" if self._magic == b"RIFX" else "LITTLE",
                samplerate=sound.samplerate,
                channels=sound.channels,
            )

    def _blocks(self, sound: Any, offset: float) -> Iterator[Decoded]:
        with sound:
            rate, step = sound.samplerate, BLOCK_VALUES // sound.channels
            length = min(sound.frames, self._size // (sound.channels * -(-self._format.bits // 8)))
            first = max(min(round(offset * rate), length - 1), 0)
            if first:
                sound.seek(first)
            for position in range(first, length, step):
                count = min(step, length - position)
                if sound.subtype == "PCM_24" and self._magic != b"RIFX":
                    samples = self._read_24_bits(position, count, sound.channels)
                else:
                    samples = sound.read(count, _READ_AS.get(sound.subtype, "float32"), always_2d=True)
                if len(samples) < count:
                    raise ValueError(ends_early(self._name, (position + len(samples)) / rate, length / rate))
                if sound.subtype == "PCM_32" and self._format.padding_bits >= 8 and _in_low_bytes(samples):
                    raise ValueError(f"{self._name} {_LOW_BYTES}")
                yield Decoded(samples, rate, position, progress=(position + count) / length)

    def _read_24_bits(self, position: int, count: int, channels: int) -> np.ndarray:
        """As int32: each sample with the byte before it, which is then cleared. libsndfile is three times slower."""
        frame = 3 * channels
        content = self._read(self._data.start + position * frame - 1, count * frame + 1)
        return np.ndarray(((len(content) - 1) // frame, channels), "<i4", content, strides=(frame, 3)) & ~0xFF


def _is_placeholder(size: int) -> bool:
    """Recorders that stop short, or write to a pipe, leave zero or about the largest size there is."""
    return size == 0 or any(abs(size - largest) <= 1 << 16 for largest in (1 << 31, 1 << 32, 1 << 63, 1 << 64))


def _in_low_bytes(samples: np.ndarray) -> bool:
    """The lowest byte should be padding. Here it is in use, and the highest holds no more than a sign."""
    highest = samples >> 24
    return bool((samples & 0xFF).any() and highest.min() >= -1 and highest.max() <= 0)
