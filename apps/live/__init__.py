"""Live audio, and the window. Only this package needs PortAudio and Qt."""
