"""Exports a processor as a native library: the same kernels, and thin C glue for each host."""
