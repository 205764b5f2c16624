"""What `add_<k>` refuses, and where it puts what it takes. The designs are those that main.rs exports.

Usage: refusals.py FOLDER
"""

import sys
from pathlib import Path
from typing import Any

import pytest
from drain_litex import add_drain
from event_litex import add_event
from feed_litex import add_feed
from guard_litex import add_guard
from increment_litex import add_increment
from litedram.modules import MT41K64M16
from litedram.phy.model import SDRAMPHYModel
from litex.build.generic_platform import Pins
from litex.build.sim import SimPlatform
from litex.soc.integration.builder import Builder
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect.stream import Endpoint
from migen import Signal
from migen.genlib.io import CRG
from short_litex import add_short

MIB = 1 << 20


def make_soc(dram_pins: int | None = 16, **options: Any) -> Any:
    """The DRAM's word has eight times as many bits as it has data pins, and 16 of those give 32 MiB."""
    platform = SimPlatform("SIM", [("clk", 0, Pins(1))])
    soc = SoCCore(platform, 100e6, uart_name="stub", integrated_rom_size=0x8000, **options)
    soc.crg = CRG(platform.request("clk"))
    if dram_pins:
        chip = type("Chip", (MT41K64M16,), {"nrows": 2048})(100e6, "1:4")
        soc.phy = SDRAMPHYModel(chip, data_width=dram_pins)
        soc.add_sdram("sdram", phy=soc.phy, module=chip)
    return soc


def link(bits: int = 16) -> Any:
    return Endpoint([("data", bits)])


def assert_refused(soc: Any, add: Any, remedy: str, **options: Any) -> None:
    def state() -> Any:
        regions = {name: region.size for name, region in soc.bus.regions.items()}
        return regions, dict(soc.constants), dict(soc.irq.locs), len(soc._submodules)

    before = state()
    with pytest.raises(ValueError) as refusal:
        add(soc, **options)
    assert remedy in str(refusal.value) and state() == before


def test_a_master_must_suit_its_memory() -> None:
    soc = make_soc()
    assert_refused(soc, add_feed, "`Config::bus_bits(128)`", streams={"größe": link()})
    assert_refused(soc, add_increment, "`Config::bus_bits(32)`", memory="on_chip")
    assert_refused(soc, add_short, "`Config::address_bits(32)`")
    assert_refused(soc, add_increment, "'uncached', 'cached' or 'on_chip'", memory="dram")
    for size in (0, 2048, 3 * MIB):
        assert_refused(soc, add_increment, "a power of two", size=size)
    assert_refused(soc, add_increment, "a smaller `size`", size=32 * MIB)
    assert_refused(make_soc(dram_pins=64), add_increment, "`Config::bus_bits(512)`")
    assert_refused(make_soc(dram_pins=None), add_increment, "Call `add_sdram` first, or give `memory='on_chip'`")


def test_the_soc_must_suit_the_drivers() -> None:
    assert_refused(make_soc(bus_timeout=128), add_increment, "`bus_timeout` of at least 512")
    assert_refused(make_soc(cpu_type=None), add_increment, "Leave out `memory`", memory="cached")
    soc = make_soc()
    for name in ("uart", "sram", "csr", "a b"):
        assert_refused(soc, add_increment, "another `name`", name=name)
    soc.cpu.endianness = "big"
    assert_refused(soc, add_increment, "another `cpu_type`")


def test_streams_and_values_must_be_the_kernels() -> None:
    soc = make_soc(dram_pins=None)
    assert_refused(soc, add_event, "for ever on the stream `out`", streams={"in": link()})
    assert_refused(soc, add_event, "16 bits of `data`", streams={"in": link(), "out": link(8)})
    assert_refused(soc, add_event, "['in', 'out']", streams={"in": link(), "out": link(), "other": link()})
    streams = {"in": link(), "out": link()}
    assert_refused(soc, add_event, "['lambda', 'mask']", streams=streams, values={"gain": 1})
    for value in (65536, -32769, 0.5, Signal(17)):
        assert_refused(soc, add_event, "an integer of 16 bits", streams=streams, values={"mask": value})


def test_a_kernel_without_buffers_needs_no_memory() -> None:
    soc = make_soc(dram_pins=None)
    add_guard(soc)
    assert "guard_control" in soc.bus.regions and "uncached_ram" not in soc.bus.regions


@pytest.mark.parametrize("cpu_type", ["vexriscv", None])
def test_accelerators_share_a_window_that_main_ram_gives_up(cpu_type: str | None, tmp_path: Path) -> None:
    soc = make_soc(cpu_type=cpu_type)
    add_increment(soc)
    add_increment(soc, name="second")
    add_drain(soc, streams={"from": link()})
    assert_refused(soc, add_increment, "another `name`")
    assert_refused(soc, add_increment, "Leave out `size`", name="third", size=MIB)
    if cpu_type:
        assert_refused(soc, add_increment, "the same `memory`", name="third", memory="cached")
    Builder(soc, output_dir=tmp_path, compile_software=False).build(run=False)

    window = soc.bus.regions["uncached_ram"]
    assert (window.size, soc.bus.regions["main_ram"].size, window.cached) == (8 * MIB, 24 * MIB, False)
    for design in ("INCREMENT", "DRAIN"):
        assert [soc.constants[f"{design}_WINDOW_{what}"] for what in ("BASE", "BYTES")] == [window.origin, 8 * MIB]
    assert ("SECOND_INTERRUPT" in soc.constants) == (cpu_type is not None)
    assert (tmp_path / "gateware/increment.v").is_file()
    assert_refused(soc, add_increment, "before you build", name="third")


if __name__ == "__main__":
    sys.exit(pytest.main([__file__, "--quiet", "-p", "no:cacheprovider", "--basetemp", f"{sys.argv[1]}/pytest"]))
