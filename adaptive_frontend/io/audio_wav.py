"""WAV, RF64 and W64 files, read by libsndfile.

It takes a cut file or a stale header for a shorter recording, so the size that the header states is checked here.
"""

import io
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from .audio_source import Decoded, FileView, ends_early
from .samples import BLOCK_VALUES

_READ_AS = {"PCM_16": "int16", "PCM_32": "int32", "DOUBLE": "float64"}
_READ_AS |= dict.fromkeys(["PCM_U8", "PCM_24", "ULAW", "ALAW", "FLOAT"], "float32")
_INTEGERS, _FLOATS, _EXTENSIBLE = 1, 3, 0xFFFE  # format tags
_WRAP = 1 << 32  # a plain WAV file's sizes have 32 bits
_MOST_PADDING = 4096  # bytes after the samples, from recorders that fill the disk's last block
_LOW_BYTES = (
    "keeps its samples in the low bytes of wider ones (as S24_LE does with 4 bytes), against the WAV standard; "
    "save it as packed 24-bit (S24_3LE), 16-bit or 32-bit"
)


class _Header(NamedTuple):
    """What libsndfile reads but does not pass on."""

    byte_order: str
    coding: int
    bytes_per_second: int
    bytes_per_frame: int
    bits: int
    valid_bits: int
    start: int  # of the samples
    size: int  # of the samples, in bytes, as stated


def is_wav(first_bytes: bytes) -> bool:
    return first_bytes[8:12] == b"WAVE" or first_bytes[24:28] == b"wave"


def wav_blocks(file: Any, name: str, offset: float) -> Iterator[Decoded] | None:
    """From `offset` seconds on, or None for a file that only FFmpeg reads, such as ADPCM or 64-bit integers."""
    from soundfile import LibsndfileError, SoundFile

    file.seek(0)
    try:
        sound = SoundFile(file)
    except LibsndfileError as error:
        if "'RIFF' chunk" in error.error_string:  # it met a second one, where FFmpeg would stop without a word
            raise ValueError(f"{name} has a stale header: it is two files end to end; join them in an editor") from None
        if _read(file, 0, 4) == b"RIFX":  # FFmpeg would take big-endian samples for little-endian ones
            raise ValueError(f"{name} holds no audio that can be read ({error.error_string})") from None
        return None
    with sound:
        header = _header(_read(file, 0, file.tell()), sound.format)  # libsndfile has stopped at the samples
        size = _true_size(file, name, header)
        # libsndfile takes a W64 file of floats for integers, if its header is the extensible kind.
        if sound.subtype not in _READ_AS or (header.coding == _FLOATS and sound.subtype.startswith("PCM")):
            return None
        # A frame size that the byte rate bears out is no slip of the writer's.
        needed = sound.channels * -(-header.bits // 8)
        if (
            header.coding == _INTEGERS
            and needed < header.bytes_per_frame == header.bytes_per_second // sound.samplerate
        ):
            raise ValueError(f"{name} {_LOW_BYTES}")
        samples = SoundFile(
            FileView(file, header.start, size),
            format="RAW",
            subtype=sound.subtype,
            endian="BIG" if header.byte_order == ">" else "LITTLE",
            samplerate=sound.samplerate,
            channels=sound.channels,
        )
    return _blocks(samples, name, offset, padded=sound.subtype == "PCM_32" and header.valid_bits <= 24)


def _read(file: Any, position: int, size: int) -> bytes:
    file.seek(position)
    return file.read(size)


def _header(content: bytes, container: str) -> _Header:
    order = ">" if content.startswith(b"RIFX") else "<"
    chunk_header = 24 if container == "W64" else 8
    form = content[content.find(b"fmt ") + chunk_header :].ljust(26, b"\0")
    tag, per_second, per_frame, bits, valid_bits, inner_tag = struct.unpack_from(order + "H6xIHH2xH4xH", form)
    start = content.rfind(b"data", 0, len(content) - chunk_header + 4) + chunk_header
    if container == "W64":
        size = max(int.from_bytes(content[start - 8 : start], "little") - chunk_header, 0)
    elif container == "RF64":
        size = int.from_bytes(content[28:36], "little")
    else:
        size = int.from_bytes(content[start - 4 : start], "big" if order == ">" else "little")
    return _Header(
        byte_order=order,
        coding=inner_tag if tag == _EXTENSIBLE else tag,
        bytes_per_second=per_second,
        bytes_per_frame=per_frame,
        bits=bits,
        valid_bits=valid_bits if tag == _EXTENSIBLE and valid_bits else bits,
        start=start,
        size=size,
    )


def _true_size(file: Any, name: str, header: _Header) -> int:
    """Of the samples, in bytes."""
    stated, held = header.size, file.seek(0, io.SEEK_END) - header.start
    if held <= 0:
        raise ValueError(f"{name} holds no audio")
    if stated < _WRAP:
        stated += max(held - stated, 0) // _WRAP * _WRAP  # past 4 GiB, the size has wrapped round
    rest = held - stated
    if 0 <= rest <= min(_MOST_PADDING, stated) or (rest > 0 and _are_notes(file, header, stated, rest)):
        return stated
    counts_its_header = -rest in (header.start, header.start - 8) or 0 < -rest < header.bytes_per_frame
    if counts_its_header or _is_placeholder(header.size):
        return held
    held_s, stated_s = (size / max(header.bytes_per_second, 1) for size in (held, stated))
    if rest < 0:
        raise ValueError(ends_early(name, held_s, stated_s))
    raise ValueError(
        f"{name} has a stale header: it states {stated_s:.3f} s, but the file has room for {held_s:.3f} s. "
        "If the rest is sound, mend it with: sox --ignore-length IN.wav OUT.wav"
    )


def _are_notes(file: Any, header: _Header, size: int, rest: int) -> bool:
    """Whether the `rest` after `size` bytes of samples starts as a chunk of notes or a music player's tag does."""
    after = _read(file, header.start + size, 16).lstrip(b"\0").ljust(8, b"\0")  # a chunk may follow some padding
    name, length = struct.unpack_from(header.byte_order + "4sI", after)
    is_chunk = (
        name.replace(b" ", b"").replace(b"_", b"").isalnum() and name not in (b"RIFF", b"data") and length <= rest
    )
    return is_chunk or after.startswith((b"ID3", b"TAG", b"APETAGEX")) or after[:4] in (b"list", b"junk", b"bext")


def _is_placeholder(size: int) -> bool:
    """Recorders that stop short, or write to a pipe, leave zero or about the largest size there is."""
    return size == 0 or any(abs(size - largest) <= 1 << 16 for largest in (1 << 31, 1 << 32, 1 << 63, 1 << 64))


def _blocks(sound: Any, name: str, offset: float, *, padded: bool) -> Iterator[Decoded]:
    """`padded` samples have 32 bits, of which the lowest 8 should be unused."""
    with sound:
        position = sound.seek(max(min(round(offset * sound.samplerate), sound.frames - 1), 0))
        while len(samples := sound.read(BLOCK_VALUES // sound.channels, _READ_AS[sound.subtype], always_2d=True)):
            if padded and (samples & 0xFF).any() and -(1 << 24) <= samples.min() <= samples.max() < 1 << 24:
                raise ValueError(f"{name} {_LOW_BYTES}")
            yield Decoded(samples, sound.samplerate, position, progress=(position + len(samples)) / sound.frames)
            position += len(samples)
