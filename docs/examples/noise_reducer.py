"""A noise reducer as a gain rule. Run this file, or pass --rule noise_reducer.py:reduce_noise."""

import numpy as np

import adaptive_frontend as af


def reduce_noise(levels_db, beta, state, bank):
    power, least_now, least_before = state[0], state[1], state[2]
    power += (10 ** ((levels_db - bank.speech_db) / 10) - power) * bank.step_seconds / 0.02 + 1e-20
    # The noise is the least power in this half second and the last, so an earlier silence is soon forgotten.
    if round(bank.time_seconds / bank.step_seconds) % 500 == 0:
        for band in range(len(power)):
            least_before[band], least_now[band] = least_now[band], np.inf
    np.minimum(least_now, power, least_now)
    return 20 * np.log10(np.maximum(1 - 3 * np.minimum(least_now, least_before) / power, 0.2))


if __name__ == "__main__":
    speech, rate = af.read_audio(af.DEMO_SPEECH)
    speech = np.tile(speech, 3)
    noisy = speech + np.random.default_rng(0).normal(0, speech.std() / 2, len(speech))
    cleaned = af.Processor(rate, reduce_noise).process_whole(np.r_[np.zeros(rate), noisy])[rate:]
    for name, sound in ("before", noisy), ("after", cleaned):
        print(f"{name}: {20 * np.log10(speech.std() / (sound - speech).std()):.1f} dB SNR")
