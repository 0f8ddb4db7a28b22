"""A noise reducer as a gain rule. Run this file, or pass --rule noise_reducer.py:reduce_noise."""

import numpy as np

import adaptive_frontend as af


def reduce_noise(levels_db, beta, state, bank):
    power, noise = state[0], state[1]
    power += (10 ** ((levels_db - bank.speech_db) / 10) - power) * bank.step_seconds / 0.02
    if bank.time_seconds < 0.1:
        noise[:] = power
    noise[:] = np.minimum(power, (noise + 1e-9) * 10 ** (0.5 * bank.step_seconds))  # a minimum that rises 5 dB/s
    return 20 * np.log10(np.maximum(1 - 3 * noise / (power + 1e-12), 0.2))


if __name__ == "__main__":
    speech, rate = af.read_audio(af.DEMO_SPEECH)
    noisy = speech + np.random.default_rng(0).normal(0, speech.std() / 2, len(speech))
    cleaned = af.Processor(rate, reduce_noise).process_whole(noisy)
    for name, sound in ("before", noisy), ("after", cleaned):
        print(f"{name}: {20 * np.log10(speech.std() / (sound - speech).std()):.1f} dB SNR")
