"""The front end's definition, evaluated plainly: float64, every sample, atoms of ±7σ. It imports no product code."""

import numpy as np
from scipy.signal import fftconvolve


def centres(sample_rate, bands=64, low=100.0, high=None):
    high = high or min(7000, 0.44 * sample_rate)
    return (np.geomspace(1 + 0.00437 * low, 1 + 0.00437 * high, bands) - 1) / 0.00437


def bandwidth(centre, beta, q0=2.0, min_bandwidth=125.0):
    return np.maximum(centre / (q0 * np.maximum(centre / 1000, 1) ** beta), min_bandwidth)


def frame_edges(length, sample_rate):
    starts = np.round(np.arange(length / (0.016 * sample_rate) + 1) * 0.016 * sample_rate).astype(int)
    return np.append(starts[starts < length], length)


def frame_levels_db(samples, sample_rate):
    frames = np.split(np.asarray(samples, float), frame_edges(len(samples), sample_rate)[1:-1])
    return 10 * np.log10(np.maximum([frame.var() for frame in frames], 1e-20)) + 94


def atom(centre, width, sample_rate):
    sigma = np.sqrt(np.log(10) / 2) / (np.pi * width)
    half = int(np.ceil(7 * sigma * sample_rate))
    time = np.arange(-half, half + 1) / sample_rate
    envelope, carrier = np.exp(-(time**2) / (4 * sigma**2)), np.exp(2j * np.pi * centre * time)
    taps = envelope * (carrier - np.sum(envelope * carrier) / np.sum(envelope))
    return taps / np.sum(taps / carrier)


def gabor_band(samples, sample_rate, centre, frame_betas, margin=0, **law):
    """One band at every sample from −margin to len + margin; outside the recording, β is the nearest frame's."""
    edges = frame_edges(len(samples), sample_rate) + margin
    edges[0], edges[-1] = 0, len(samples) + 2 * margin
    widths = bandwidth(centre, np.asarray(frame_betas), **law)
    runs = np.flatnonzero(np.diff(widths, prepend=0, append=0))
    atoms = {width: atom(centre, width, sample_rate) for width in np.unique(widths)}
    pad = max(map(len, atoms.values())) // 2
    padded = np.pad(np.asarray(samples, float), margin + pad)
    pieces = []
    for first, start, end in zip(runs[:-1], edges[runs[:-1]], edges[runs[1:]], strict=True):
        taps = atoms[widths[first]]
        half = len(taps) // 2
        piece = padded[pad + start - half : pad + end + half]
        if len(piece) > 4000:
            pieces.append(fftconvolve(piece, taps, "valid"))
        else:
            pieces.append(np.convolve(piece, taps.real, "valid") + 1j * np.convolve(piece, taps.imag, "valid"))
    return np.concatenate(pieces)


def pooled(power, length, sample_rate, hop, margin):
    """Hann averages of `power`, which is (samples, bands) from −margin on."""
    rows = []
    for row in range(int(np.ceil(round(length / sample_rate / hop, 6)))):
        samples = np.arange(np.ceil((row - 1) * hop * sample_rate), (row + 1) * hop * sample_rate).astype(int)
        weights = 1 + np.cos(np.pi * (samples / sample_rate / hop - row))
        rows.append(weights @ power[samples + margin] / weights.sum())
    return np.array(rows)


def gabor_cochleagrams(samples, sample_rate, frequencies, frame_betas, hops, **law):
    margin = int(max(hops) * sample_rate) + 2
    bands = [gabor_band(samples, sample_rate, centre, frame_betas, margin, **law) for centre in frequencies]
    power = 2 * np.abs(np.stack(bands, axis=1)) ** 2
    return [pooled(power, len(samples), sample_rate, hop, margin) for hop in hops]


def error_db(power, expected, percentile=99):
    """Over the cells within 60 dB of the loudest."""
    assert power.shape == expected.shape
    cells = expected > expected.max() * 1e-6
    return np.percentile(np.abs(10 * np.log10(power[cells] / expected[cells])), percentile)
