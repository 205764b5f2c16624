"""Builds the SoC for LambdaConcept's ECPIX-5, and its firmware.

Usage: bitstream.py FOLDER SIZE c|rust
"""

import json
import shlex
import sys
from pathlib import Path

import system
from litex.soc.integration.builder import Builder
from litex_boards.targets.lambdaconcept_ecpix5 import BaseSoC


def main(folder: Path, size: int, driver: str) -> None:
    clock_hz = 1e6 * json.loads((folder / "relax.json").read_text())["clock"]["mhz"]
    soc = BaseSoC(device="85F", sys_clk_freq=clock_hz, integrated_rom_size=0x20000, timer_uptime=True)
    system.add_accelerator(soc)
    # The ROM holds LiteX's BIOS, which calibrates the DRAM and then loads the firmware into it.
    soc.init_mems = lambda **_: system.build_firmware(folder, "main_ram", size, driver)
    builder = Builder(soc, output_dir=folder)
    # With `timingstrict`, a missed clock fails the build.
    builder.build(timingstrict=True)

    print("\nThe bitstream meets timing. To run it on an ECPIX-5 with the 85F:\n")
    print("   ", shlex.join(["openFPGALoader", "--board", "ecpix5", builder.get_bitstream_filename(mode="sram")]))
    terminal = str(Path(sys.executable).with_name("litex_term"))
    print("   ", shlex.join([terminal, "--kernel", str(folder / "firmware.bin"), "/dev/ttyUSB1"]))
    print("\nFrom revision R03 on, the board is `ecpix5_r03`. Give your own serial port in the place of /dev/ttyUSB1,")
    print("and type `serialboot` at the prompt of the BIOS.")


main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
