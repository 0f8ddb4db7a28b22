"""From audio files to result files: one, or a whole corpus on many workers."""
