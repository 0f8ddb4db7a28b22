"""Audio files, results, labels and audiograms."""
