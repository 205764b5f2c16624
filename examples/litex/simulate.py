"""Builds the SoC and its firmware, and runs them in Verilator.

Usage: simulate.py FOLDER SIZE c|rust
"""

import sys
from pathlib import Path

import simulator
import system


def main(folder: Path, size: int, driver: str) -> None:
    soc = simulator.make_soc()
    system.add_accelerator(soc)
    # Some five times what the firmware takes, most of it on the processor alone.
    max_cycles = 10_000_000 + 10_000 * size**3
    simulator.run(soc, folder, lambda: system.build_firmware(folder, "rom", size, driver), max_cycles)


main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
