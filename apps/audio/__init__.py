"""Audio devices through PortAudio, with their compiled callbacks. Nothing here uses Qt."""
