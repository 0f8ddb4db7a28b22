"""A stand-in for python-sounddevice on a Windows laptop. Its rules are those of PortAudio's source files, as named."""

from types import SimpleNamespace

APIS = "MME", "Windows DirectSound", "Windows WASAPI", "Windows WDM-KS"
ARRAY = "Microphone Array (Intel Smart Sound Technology)"
USB, SPEAKERS, HEADPHONES = "Microphone (USB Audio)", "Speakers (Realtek Audio)", "Headphones (USB Audio)"
# The name, inputs, outputs and rate. The first input and the first output are the defaults.
LAPTOP = (ARRAY, 2, 0, 48000), (USB, 1, 0, 16000), (SPEAKERS, 0, 2, 48000), (HEADPHONES, 0, 2, 44100)


class PortAudioError(Exception):
    pass


class Windows:
    PortAudioError = PortAudioError
    WasapiSettings = SimpleNamespace
    default = SimpleNamespace(hostapi=0)
    _ffi = SimpleNamespace(cast=lambda kind, address: address)

    def __init__(self, hardware=LAPTOP, apis=APIS):
        self.apis, self.devices, self.opened = apis, [], []
        self.microphone_allowed, self.busy = True, set()
        for number, api in enumerate(apis):
            mappers = [("Microsoft Sound Mapper - Input", 2, 0, 0), ("Microsoft Sound Mapper - Output", 0, 2, 0)]
            for name, inputs, outputs, rate in [*mappers, *hardware] if api == "MME" else hardware:
                info = {"index": len(self.devices), "hostapi": number}
                info |= {"max_input_channels": inputs, "max_output_channels": outputs}
                # pa_win_wmme.c: names are cut to MAXPNAMELEN - 1, and 44.1 kHz is the first rate that it tries.
                info |= {"name": name[:31], "default_samplerate": 44100.0} if api == "MME" else {}
                self.devices.append({"name": name, "default_samplerate": float(rate)} | info)

    def query_devices(self):
        return self.devices

    def query_hostapis(self):
        def first(api, role):
            usable = (each for each in self.devices if each["hostapi"] == api and each[f"max_{role}_channels"])
            return next((each["index"] for each in usable), -1)

        return [
            {"name": name, "default_input_device": first(i, "input"), "default_output_device": first(i, "output")}
            for i, name in enumerate(self.apis)
        ]

    def _StreamBase(self, kind, *, samplerate, device, channels, extra_settings, **_):
        roles = ["input", "output"] if kind == "duplex" else [kind]
        ends = [self.devices[number] for number in (device if kind == "duplex" else [device])]
        if len({end["hostapi"] for end in ends}) > 1:  # pa_front.c
            raise PortAudioError("Illegal combination of I/O devices", -9993)
        wasapi = self.apis[ends[0]["hostapi"]] == "Windows WASAPI"
        if extra_settings and not wasapi:  # pa_front.c
            raise PortAudioError("Incompatible host API specific stream info", -9984)
        for role, end, count in zip(roles, ends, channels if kind == "duplex" else [channels], strict=True):
            if count > end[f"max_{role}_channels"]:
                raise PortAudioError("Invalid number of channels", -9998)
            converts = not wasapi or (extra_settings and extra_settings.auto_convert)
            if samplerate != end["default_samplerate"] and not converts:  # pa_win_wasapi.c, GetClosestFormat
                raise PortAudioError("Invalid sample rate", -9997)
            if role == "input" and not self.microphone_allowed:
                raise PortAudioError("Unanticipated host error", -9999, (end["hostapi"], -2147024891, ""))
            if end["name"] in self.busy:
                raise PortAudioError("Device unavailable", -9985)
        self.opened.append([(end["index"], self.apis[end["hostapi"]]) for end in ends])
        return SimpleNamespace(start=lambda: None, close=lambda: None, active=True, latency=(0.01, 0.01))
