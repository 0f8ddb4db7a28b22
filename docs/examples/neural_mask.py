"""A small neural network as a gain rule. Run this file, or pass --rule neural_mask.py:neural_mask.

It is a toy, which learns from three seconds of speech in white noise each time that the file is loaded. For real work,
train elsewhere and read the weights here with np.load: compiling the rule freezes them into it, and into a plugin.
"""

import numpy as np

import adaptive_frontend as af

speech, rate = af.read_audio(af.DEMO_SPEECH)
rng = np.random.default_rng(0)


def band_levels_db(sound):
    return af.trace(af.Processor(rate), sound).levels_db


# One hidden layer of random weights, and an output layer fitted to the share of each band's power that is speech.
noises = [rng.normal(0, speech.std() * 10 ** (-snr_db / 20), len(speech)) for snr_db in (0, 5, 10, 20)]
inputs = np.concatenate([band_levels_db(speech + noise) for noise in noises]) / 20 - 2.5
shares = np.concatenate([1 / (1 + 10 ** ((band_levels_db(noise) - band_levels_db(speech)) / 10)) for noise in noises])
W1, B1 = rng.normal(0, 0.25, (96, 32)), rng.normal(0, 0.5, 96)
W2 = np.linalg.lstsq(np.maximum(inputs @ W1.T + B1, 0), shares)[0].T.copy()


def neural_mask(levels_db, beta, state, bank):
    hidden = np.maximum(W1 @ (levels_db / 20 - 2.5) + B1, 0)
    state[0] += 0.3 * (W2 @ hidden - state[0])  # smoothed over a few steps
    return 20 * np.log10(np.clip(state[0], 0.1, 1))


if __name__ == "__main__":
    noisy = speech + rng.normal(0, speech.std() / 2, len(speech))  # new noise, but the speech that it learned from
    cleaned = af.Processor(rate, neural_mask).process_whole(noisy)
    for name, sound in ("before", noisy), ("after", cleaned):
        print(f"{name}: {20 * np.log10(speech.std() / (sound - speech).std()):.1f} dB SNR")
