"""The processor's chain. Each stage has a file with its tables, its state and its step; `machine` runs them in order.

Time passes in steps of about a millisecond, at whose start gains are chosen. Sound passes in pieces, which are steps
cut short where a caller's block ends. No stage depends on where pieces are cut, so neither does the output.
"""
