"""Hearing-aid prototyping: the processor, gain rules, audiograms and prescriptions."""
