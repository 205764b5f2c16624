"""What the simulated SoC and the board's have in common: the accelerator, a stopwatch for it, and the firmware."""

from pathlib import Path
from typing import Any

import firmware
from litex.gen import LiteXModule
from litex.soc.interconnect.csr import CSRStatus
from migen import If, Signal
from relax_litex import add_relax


class Stopwatch(LiteXModule):
    """Counts as `Run::cycles` does: from the answer to a start until the interrupt."""

    def __init__(self, pins: dict[str, Any]) -> None:
        self.cycles = CSRStatus(32, description="The sum over all launches that ended with an interrupt.")
        starts = pins["s_axi_control_awvalid"] & pins["s_axi_control_awready"] & (pins["s_axi_control_awaddr"] == 0)
        elapsed, was_raised = Signal(32), Signal()
        self.sync += [
            If(starts, elapsed.eq(0)).Else(elapsed.eq(elapsed + 1)),
            was_raised.eq(pins["interrupt"]),
            If(pins["interrupt"] & ~was_raised, self.cycles.status.eq(self.cycles.status + elapsed)),
        ]


def add_accelerator(soc: Any) -> None:
    accelerator = add_relax(soc)
    soc.stopwatch = Stopwatch(accelerator.pins)


def build_firmware(folder: Path, region: str, size: int, driver: str) -> Path:
    """`driver` is "c" or "rust": the language of the part that launches the kernel."""
    launcher = {"c": "launch.c", "rust": "launch.rs"}[driver]
    sources = [firmware.SOURCES / name for name in ("main.c", "poisson.c", launcher)]
    return firmware.build(folder, region, sources, [f"-DSIZE={size}"])
