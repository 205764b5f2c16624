"""An ECPIX-5 as Verilator can run it: a VexRiscv, LiteDRAM's controller, and its model of the board's DDR3."""

import logging
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from litedram.modules import MT41K256M16
from litedram.phy import ECP5DDRPHY
from litedram.phy.model import SDRAMPHYModel
from litex.build.generic_platform import Pins, Subsignal
from litex.build.sim import SimPlatform
from litex.soc.integration.builder import Builder
from litex.soc.integration.common import get_mem_data
from litex.soc.integration.soc_core import SoCCore
from litex_boards.platforms import lambdaconcept_ecpix5
from migen.genlib.io import CRG

CLOCK_HZ = 75_000_000
# Fewer rows than the chip has: the same timing in 32 MiB.
ROWS = 2048
ROM_BYTES = 0x10000
HARNESS = Path(__file__).resolve().parent / "harness.cpp"
VERILATOR_FLAGS = "--cc --exe --build --top-module sim -O3 --x-assign 0 --x-initial 0 -Wno-fatal -Wno-lint -Wno-style"


def make_soc(**options: Any) -> Any:
    """`options` are those of `SoCCore`."""
    logging.disable(logging.INFO)
    serial = [
        Subsignal(f"{end}_{signal}", Pins(bits))
        for end in ("source", "sink")
        for signal, bits in (("valid", 1), ("ready", 1), ("data", 8))
    ]
    platform = SimPlatform("SIM", [("clk", 0, Pins(1)), ("serial", 0, *serial)])
    soc = SoCCore(platform, CLOCK_HZ, uart_name="sim", timer_uptime=True, integrated_rom_size=ROM_BYTES, **options)
    soc.crg = CRG(platform.request("clk"))
    # The board's PHY needs the device's own cells. The model stands in for it, with its latencies.
    settings = ECP5DDRPHY(lambdaconcept_ecpix5.Platform().request("ddram"), CLOCK_HZ).settings
    chip = type("Chip", (MT41K256M16,), {"nrows": ROWS})(CLOCK_HZ, "1:2")
    soc.ddrphy = SDRAMPHYModel(chip, settings, clk_freq=CLOCK_HZ)
    soc.add_sdram("sdram", phy=soc.ddrphy, module=chip)
    return soc


def run(soc: Any, folder: Path, build_firmware: Callable[[], Path], max_cycles: int) -> None:
    """Runs firmware from the ROM, as the model of the DRAM needs no BIOS to set it up. Exits with its status."""

    def fill_rom(**_: Any) -> None:
        soc.init_rom("rom", get_mem_data(str(build_firmware()), soc.bus.data_width, "little"), auto_size=False)

    # LiteX calls this once it has written the headers.
    soc.init_mems = fill_rom
    builder = Builder(soc, output_dir=folder, compile_software=False)
    builder.build(run=False)

    gateware, log = Path(builder.gateware_dir), folder / "verilator.log"
    print(f"Compiling the SoC with Verilator, which writes {log}.")
    sources = [source for source, *_ in soc.platform.sources]
    jobs = ["-j", str(os.cpu_count()), "-MAKEFLAGS", "OPT_FAST=-O1"]
    with log.open("w") as output:
        command = ["verilator", *VERILATOR_FLAGS.split(), *jobs, *sources, HARNESS]
        subprocess.run(command, cwd=gateware, stdout=output, stderr=output, check=True)
    sys.exit(subprocess.run([gateware / "obj_dir/Vsim", str(max_cycles)], cwd=gateware, check=False).returncode)
