"""The devices to choose from: each one once, under a name of its own."""

import re
from collections import Counter
from typing import Any, NamedTuple

from . import pulse

ROLES = "input", "output"
WASAPI = "Windows WASAPI"
# These list WASAPI's devices again: with 90 ms of buffering or more, or for one program's exclusive use.
_OLDER_WINDOWS_APIS = "MME", "Windows DirectSound", "Windows WDM-KS"
_MME_NAME_LENGTH = 31
_APIS_THAT_NAME_HARDWARE = WASAPI, "Core Audio", "ASIO"
_ALSA_CARD = re.compile(r" \(hw:\d+,\d+\)")


class Device(NamedTuple):
    number: int  # PortAudio's
    name: str
    host_api: str
    inputs: int
    outputs: int
    sample_rate: int
    default_for: tuple[str, ...] = ()  # the roles in which it is its host API's default
    other_names: tuple[str, ...] = ()  # PortAudio's own, under this host API and those that we leave out
    endpoint: str | None = None  # Linux's sound server knows it by this name

    def channels(self, role: str) -> int:
        return self.inputs if role == "input" else self.outputs


def offered_devices(sounddevice: Any) -> list[Device]:
    """PortAudio's devices and the sound server's, with the preferred host API's first."""
    apis = sounddevice.query_hostapis()
    found = [_device(each, apis[each["hostapi"]]) for each in sounddevice.query_devices()]
    if any(each.host_api == WASAPI for each in found):
        preferred = WASAPI
        found = [each for each in found if each.host_api not in _OLDER_WINDOWS_APIS]
    else:
        preferred = apis[sounddevice.default.hostapi]["name"] if found else ""
    found.sort(key=lambda each: each.host_api != preferred)
    return _named_apart(found + _behind_the_sound_server(found))


def _device(info: dict[str, Any], api: dict[str, Any]) -> Device:
    name = info["name"]
    other_names = [name, f"{name} ({api['name']})"]
    if api["name"] == WASAPI:
        other_names += [name[:_MME_NAME_LENGTH], f"{name[:_MME_NAME_LENGTH]} (MME)"]
        other_names += [f"{name} ({older})" for older in _OLDER_WINDOWS_APIS]
    return Device(
        number=info["index"],
        name=name,
        host_api=api["name"],
        inputs=info["max_input_channels"],
        outputs=info["max_output_channels"],
        sample_rate=round(info["default_samplerate"]),
        default_for=tuple(role for role in ROLES if api[f"default_{role}_device"] == info["index"]),
        other_names=tuple(other_names),
    )


def _behind_the_sound_server(devices: list[Device]) -> list[Device]:
    return [
        plugin._replace(
            name=endpoint.description,
            inputs=endpoint.channels if role == "input" else 0,
            outputs=endpoint.channels if role == "output" else 0,
            default_for=(),
            other_names=(endpoint.name,),
            endpoint=endpoint.name,
        )
        for plugin in devices
        if plugin.name == pulse.PLUGIN
        for role in ROLES
        for endpoint in pulse.endpoints(role)
    ]


def _named_apart(devices: list[Device]) -> list[Device]:
    """Number the devices that share a name and a role, as two microphones of one model do."""
    named = []
    for i, device in enumerate(devices):
        alike = [j for j, other in enumerate(devices) if other.name == device.name and _share_a_role(other, device)]
        named.append(device._replace(name=f"{device.name} #{alike.index(i) + 1}") if len(alike) > 1 else device)
    return named


def _share_a_role(one: Device, other: Device) -> bool:
    return any(one.channels(role) and other.channels(role) for role in ROLES)


def pick(devices: list[Device], role: str, name: str | None) -> Device:
    """The "input" or "output" with this name or part of it, or else the default one."""
    usable = [each for each in devices if each.channels(role)]
    if not usable:
        raise OSError(f"no audio {role} was found; plug one in, or start the sound server")
    if name is None:
        return next((each for each in usable if role in each.default_for), usable[0])
    matches = (
        [each for each in usable if name == each.name]
        or [each for each in usable if name in each.other_names]
        or [each for each in usable if name.lower() in each.name.lower()]
    )
    if len(matches) != 1:
        choices = ", ".join(each.name for each in matches or usable)
        raise OSError(f"{'more than one' if matches else 'no'} audio {role} is called {name!r}; choose from {choices}")
    return matches[0]


def pick_pair(devices: list[Device], input_name: str | None, output_name: str | None) -> tuple[Device, Device]:
    """An input and an output under one host API, as PortAudio requires of a stream's two ends."""
    microphone, output = pick(devices, "input", input_name), pick(devices, "output", output_name)
    if microphone.host_api == output.host_api:
        return microphone, output
    if output_name is None:
        return microphone, pick([each for each in devices if each.host_api == microphone.host_api], "output", None)
    if input_name is None:
        return pick([each for each in devices if each.host_api == output.host_api], "input", None), output
    raise OSError(
        f"{microphone.name} ({microphone.host_api}) and {output.name} ({output.host_api}) belong to different "
        "sound systems; choose an input and an output from the same one"
    )


def identify(microphone: Device, devices: list[Device]) -> str | None:
    """A name that means this very microphone on another day too, or None if it could then be another.

    That is so of a name that stands for whatever is the default, and of two microphones of one model, which may
    swap places. On Linux this asks the sound server, whose answer changes when a microphone is plugged in.
    """
    if microphone.endpoint or microphone.name in pulse.FOLLOW_THE_DEFAULT:
        name, endpoints = microphone.endpoint or pulse.default_input(), pulse.endpoints("input")
        models = Counter(each.description for each in endpoints)
        return next((each.identity for each in endpoints if each.name == name and models[each.description] == 1), None)
    if microphone.host_api not in _APIS_THAT_NAME_HARDWARE and not _ALSA_CARD.search(microphone.name):
        return None
    models = Counter(_model(each) for each in devices if each.inputs and each.host_api == microphone.host_api)
    return microphone.name if models[_model(microphone)] == 1 else None


def _model(device: Device) -> str:
    """Its name without ALSA's card number, or the number that Windows gives a second one: "Mic (2- USB Audio)"."""
    return re.sub(r"\(\d+- ", "(", _ALSA_CARD.sub("", device.other_names[0]))
