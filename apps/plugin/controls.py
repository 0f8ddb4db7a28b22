"""A plugin's controls: the processor's one table, with the values that it has now as the defaults."""

from adaptive_frontend.kernels.chain.panel import Control
from adaptive_frontend.processing.processor import Processor

OUTPUT_SCALE = "output_full_scale_db"  # each format settles it, so only the C interface offers it


def plugin_controls(processor: Processor) -> list[Control]:
    """Controls, meters and users' parameters. A control's place in the list is its number in C."""
    return [
        control if control.meter else control._replace(default=processor.get(name))
        for name, control in processor.controls.items()
    ]


def in_hosts(control: Control) -> bool:
    return control.name != OUTPUT_SCALE


def label_with_unit(control: Control) -> str:
    return f"{control.label} ({control.unit})" if control.unit else control.label
