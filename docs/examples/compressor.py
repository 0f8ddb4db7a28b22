"""A 3:1 compressor as a gain rule. Run this file, or pass --rule compressor.py:compress."""

import numpy as np

import adaptive_frontend as af


def compress(levels_db, beta, state, bank):
    # Relative to speech at 65 dB SPL as the bank reads it now, so that a change of β does not move the gain.
    excess_db, smoothed_db = levels_db - bank.speech_db, state[0]
    seconds = np.where(excess_db > smoothed_db, 0.005, 0.05)  # attack and release
    smoothed_db += (excess_db - smoothed_db) * (1 - np.exp(-bank.step_seconds / seconds))
    return np.clip(10 - smoothed_db * (1 - 1 / 3), 0, 25)


if __name__ == "__main__":
    speech, rate = af.read_audio(af.DEMO_SPEECH)
    processor = af.Processor(rate, compress)
    for level_db in 55, 65, 75:
        sound = speech / speech.std() * 10 ** ((level_db - 94) / 20)
        print(f"{level_db} dB SPL in, {94 + 20 * np.log10(processor.process(sound).std()):.1f} out")
