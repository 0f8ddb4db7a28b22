"""A program that passes interleaved float32 sound through a library, from standard input to standard output.

Its arguments are the library, its number of inputs for two ears, the controls to set to 0, and its sample rates. It
creates the library at every rate, so that each self-check runs, and processes the sound at the first.
"""

import ctypes
import sys

SAMPLE_BYTES = 4


def main(path: str, inputs: int, zeroed: list[int], rates: list[float]) -> None:
    library, error = ctypes.CDLL(path), ctypes.c_char_p()
    library.af_create.restype = ctypes.c_void_p
    handles = [ctypes.c_void_p(library.af_create(ctypes.c_double(rate), 2, ctypes.byref(error))) for rate in rates]
    if error.value:
        sys.exit(error.value.decode())
    for control in zeroed:
        library.af_set(handles[0], control, ctypes.c_double(0))
    sound = bytearray(sys.stdin.buffer.read())
    first = ctypes.addressof(ctypes.c_char.from_buffer(sound))
    channels = (ctypes.c_void_p * inputs)(*range(first, first + SAMPLE_BYTES * inputs, SAMPLE_BYTES))
    frames = len(sound) // (SAMPLE_BYTES * inputs)
    library.af_process(handles[0], channels, channels, ctypes.c_size_t(inputs), ctypes.c_size_t(frames))
    sys.stdout.buffer.write(sound)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), [int(each) for each in sys.argv[3].split(",")], [*map(float, sys.argv[4:])])
