"""Ten minutes of the live window."""

import psutil

from .measure import heading, report
from .window import listening, run_for


def main():
    heading()
    with listening(700) as window:
        run_for(70)  # until the minute of history is full
        before = psutil.Process().memory_info().rss
        run_for(600)
        source, growth = window.session.source, psutil.Process().memory_info().rss - before
        report(
            "Audio lost in 11 minutes", 1000 * source.lost_seconds, " ms", at_most=0, note=f"{source.dropouts} dropouts"
        )
        report("Growth of memory over the last 10", growth / 2**20, " MB", at_most=5)
