"""Writes the Verilog of LiteDRAM's controller and its model of a board's DDR3, behind one 128-bit AXI port.

Usage: controller.py BOARD FILE
"""

import sys
from typing import Any

from litedram.common import PhySettings, get_default_cl, get_default_cwl, get_sys_latency, get_sys_phase
from litedram.core import LiteDRAMCore
from litedram.frontend.axi import LiteDRAMAXI2Native, LiteDRAMAXIPort
from litedram.modules import MT41K64M16, MT41K128M16
from litedram.phy.model import SDRAMPHYModel
from litex.build.generic_platform import Pins
from litex.build.sim import SimPlatform
from migen import ClockDomain, Module

# Fewer rows than the chips have: the same timing in 32 MiB.
ROWS = 2048


def chip(model: type, clock_hz: float, rate: str) -> Any:
    return type("Chip", (model,), {"nrows": ROWS})(clock_hz, rate)


def arty_a7() -> tuple[Any, Any]:
    ddr3 = chip(MT41K128M16, 100e6, "1:4")
    return ddr3, SDRAMPHYModel(ddr3, data_width=16, clk_freq=ddr3.clk_freq)


def versa_ecp5() -> tuple[Any, Any]:
    """The model stands in for `ECP5DDRPHY`, which needs the device's primitives, and takes its settings."""
    ddr3 = chip(MT41K64M16, 75e6, "1:2")
    phases = 2
    period = 1 / (phases * ddr3.clk_freq)
    cl = get_default_cl("DDR3", period)
    cwl = get_default_cwl("DDR3", period)
    settings = PhySettings(
        phytype="SDRAMPHYModel",
        memtype="DDR3",
        databits=16,
        dfi_databits=64,
        nphases=phases,
        rdphase=get_sys_phase(phases, get_sys_latency(phases, cl), cl),
        wrphase=get_sys_phase(phases, get_sys_latency(phases, cwl), cwl),
        cl=cl,
        cwl=cwl,
        read_latency=get_sys_latency(phases, cl) + 10,
        write_latency=get_sys_latency(phases, cwl),
    )
    return ddr3, SDRAMPHYModel(ddr3, settings, clk_freq=ddr3.clk_freq)


def main(board: str, file: str) -> None:
    ddr3, phy = {"arty_a7": arty_a7, "versa_ecp5": versa_ecp5}[board]()
    core = LiteDRAMCore(phy, ddr3.geom_settings, ddr3.timing_settings, ddr3.clk_freq)
    axi = LiteDRAMAXIPort(data_width=128, address_width=32, id_width=1)
    platform = SimPlatform("SIM", [("clk", 0, Pins(1)), ("rst", 0, Pins(1))])
    platform.add_extension(axi.get_ios("axi"))

    top = Module()
    top.clock_domains.cd_sys = ClockDomain("sys")
    top.submodules += [phy, core, LiteDRAMAXI2Native(axi, core.crossbar.get_port(data_width=128))]
    top.comb += [top.cd_sys.clk.eq(platform.request("clk")), top.cd_sys.rst.eq(platform.request("rst"))]
    top.comb += axi.connect_to_pads(platform.request("axi"), mode="slave")

    fragment = top.get_fragment()
    platform.finalize(fragment)
    platform.get_verilog(fragment, name="dram", regular_comb=False).write(file)


main(*sys.argv[1:])
