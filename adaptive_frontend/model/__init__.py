"""What is computed, written to be checked against the papers: settings, level curve, bandwidth laws and audiograms."""
