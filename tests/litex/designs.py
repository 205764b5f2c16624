"""Runs designs.c in the example's simulated SoC, with the designs of kernels.rs.

Usage: designs.py FOLDER
"""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "examples/litex"))

import firmware
import simulator
from drain_litex import add_drain
from event_litex import add_event
from feed_litex import add_feed
from guard_litex import add_guard
from increment_litex import add_increment
from litex.soc.interconnect.stream import Endpoint


def main(folder: Path) -> None:
    soc = simulator.make_soc()
    first, second = (Endpoint([("data", 16), ("user", 1)]) for _ in range(2))
    add_feed(soc, memory="on_chip", streams={"größe": first})
    add_event(soc, name="middle", streams={"in": first, "out": second}, values={"mask": 0x0F00})
    add_drain(soc, size=1 << 20, streams={"from": second})
    add_guard(soc)
    add_increment(soc, memory="cached")
    simulator.run(soc, folder, lambda: firmware.build(folder, "rom", [HERE / "designs.c"], []), 5_000_000)


main(Path(sys.argv[1]))
