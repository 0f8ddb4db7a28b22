"""The text files that go with a library: LV2's Turtle, and an openMHA configuration."""

import re
from collections.abc import Sequence

from .controls import HOST_CONTROLS, METERS, Control

_PREFIXES = """@prefix doap: <http://usefulinc.com/ns/doap#> .
@prefix lv2: <http://lv2plug.in/ns/lv2core#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""


def turtle_string(text: str) -> str:
    return '"' + re.sub(r"[^A-Za-z0-9 ().,-]", lambda match: f"\\U{ord(match[0]):08X}", text) + '"'


def lv2_manifest(uri: str, binary: str, layouts: Sequence[str]) -> str:
    entry = "\n<{}#{}> a lv2:Plugin ; lv2:binary <{}> ; rdfs:seeAlso <plugin.ttl> .\n"
    return _PREFIXES + "".join(entry.format(uri, layout, binary) for layout in layouts)


def _control_port(control: Control, direction: str) -> str:
    text = (
        f'a lv2:{direction}Port, lv2:ControlPort ; lv2:symbol "{control.name}" ;\n'
        f"        lv2:name {turtle_string(control.label)} ;\n"
        f"        lv2:default {control.initial:f} ; lv2:minimum {control.least:f} ; lv2:maximum {control.most:f}"
    )
    if control.name == "latency":
        return text + " ;\n        lv2:designation lv2:latency ; lv2:portProperty lv2:reportsLatency, lv2:integer"
    return text + " ; lv2:portProperty lv2:toggled" * control.toggle


def lv2_plugins(uri: str, name: str, controls: list[Control], layouts: Sequence[str]) -> str:
    text = _PREFIXES
    for layout in layouts:
        ports = [_control_port(control, "Input") for control in controls[:HOST_CONTROLS]]
        ports += [_control_port(control, "Output") for control in controls[METERS]]
        for direction in "In", "Out":
            for side in ("",) if layout == "mono" else (" left", " right"):
                symbol = f"{direction}{side}".lower().replace(" ", "_")
                ports.append(
                    f'a lv2:{direction}putPort, lv2:AudioPort ; lv2:symbol "{symbol}" ; lv2:name "{direction}{side}"'
                )
        listed = ", ".join(f"[\n        lv2:index {i} ; {port}\n    ]" for i, port in enumerate(ports))
        text += (
            f"\n<{uri}#{layout}> a lv2:Plugin, lv2:DynamicsPlugin ;\n"
            f"    doap:name {turtle_string(f'{name} ({layout})')} ;\n"
            '    rdfs:comment "Made with adaptive-frontend: a research tool, not a medical device." ;\n'
            "    lv2:optionalFeature lv2:hardRTCapable ;\n"
            f"    lv2:port {listed} .\n"
        )
    return text


def openmha_example(identifier: str, sample_rate: float, controls: list[Control]) -> str:
    values = (("no", "yes")[int(c.initial)] if c.toggle else f"{c.initial:.9g}" for c in controls[:HOST_CONTROLS])
    variables = "".join(f"mha.{c.name} = {value}\n" for c, value in zip(controls, values, strict=False))
    return (
        "# Processes a stereo in.wav, whose samples are pascals, into a float out.wav, also in pascals:\n"
        '#   MHA_LIBRARY_PATH="$PWD;$MHA_LIBRARY_PATH" mha "?read:example.cfg" cmd=start cmd=quit\n'
        "# That output can exceed full scale, so scale it down before listening.\n"
        f"nchannels_in = 2\nfragsize = 64\nsrate = {sample_rate:g}\nmhalib = {identifier}\n{variables}"
        "iolib = MHAIOFile\nio.in = in.wav\nio.out = out.wav\nio.output_sample_format = 32_bit_float\n"
    )
