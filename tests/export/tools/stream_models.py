"""Drives an exported design's streams with cocotbext-axi, knowing only its manifest: python3 stream_models.py MANIFEST

The kernels are `running_sum` and `shade`, from streams.rs.
"""

import json
import logging
import os
import sys
from itertools import accumulate
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from bus_models import Host, main, pauses
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource
from references import Launch

# What the kernels' assertions refuse.
MARKED_ITEM = 0xFFFF
MARKED_PIXEL = 0xFF
# Ample for all that is inside a design to come out through a sink that pauses.
SETTLING_CYCLES = 300


class Bench:
    """A source on the design's one input and a sink on its one output, which both pause at random."""

    def __init__(self, dut: Any, manifest: dict[str, Any], random: np.random.Generator) -> None:
        self.dut, self.manifest, self.random = dut, manifest, random
        self.clock, self.reset_pin = (dut[manifest[pin]["port"]] for pin in ("clock", "reset"))
        buses = {it["direction"]: AxiStreamBus.from_prefix(dut, it["interface"]) for it in manifest["streams"]}
        # With one lane, an item of a frame is a whole TDATA.
        self.source = AxiStreamSource(buses["input"], self.clock, self.reset_pin, False, byte_lanes=1)
        self.sink = AxiStreamSink(buses["output"], self.clock, self.reset_pin, False, byte_lanes=1)
        for model in (self.source, self.sink):
            model.set_pause_generator(pauses(random))
        [self.fault_code] = [fault["code"] for fault in manifest["faults"] if "marked" in fault["message"]]

    async def reset(self) -> None:
        self.reset_pin.value = 0
        await ClockCycles(self.clock, 3)
        self.reset_pin.value = 1
        await ClockCycles(self.clock, 2)

    def items(self, count: int, end: int) -> list[int]:
        return [int(item) for item in self.random.integers(0, end, count)]

    def set_argument(self, value: int) -> None:
        [argument] = self.manifest["arguments"]
        self.dut[argument["port"]].value = value

    async def stops_with_a_fault(self) -> None:
        """The code shows, and nothing comes out any more, until a reset."""
        fault = self.dut[self.manifest["free_running"]["fault_port"]]
        await ClockCycles(self.clock, SETTLING_CYCLES)
        assert fault.value == self.fault_code
        self.sink.clear()
        await self.source.send(AxiStreamFrame([1, 2, 3]))
        await ClockCycles(self.clock, SETTLING_CYCLES)
        assert fault.value == self.fault_code and self.sink.empty()
        self.source.clear()
        await self.reset()
        assert fault.value == 0


def running_sums(gain: int, items: list[int]) -> list[int]:
    return [total % (1 << 32) for total in accumulate(gain * item for item in items)]


async def launched_sums(bench: Bench) -> None:
    host = Host(bench.dut, bench.manifest, bench.random)
    await bench.reset()
    packets = [bench.items(count, MARKED_ITEM) for count in (70, 1, 90, 33)]
    packets[2][40] = MARKED_ITEM
    # All wait at the port from the start, so each launch must stop at its own TLAST.
    for packet in packets:
        await bench.source.send(AxiStreamFrame(packet))
    await host.set("global_interrupt_enable", 1)
    await host.set("interrupt_enable", 1)
    for packet, gain in zip(packets, bench.items(4, 1 << 16), strict=True):
        await host.start(Launch([1, 1, 1], {"gain": gain}, {}))
        await RisingEdge(host.interrupt)
        assert bench.sink.idle(), "a packet is left open at done"
        if MARKED_ITEM in packet:
            assert await host.get("fault") == bench.fault_code and bench.sink.count() <= 1
            bench.sink.clear()
        else:
            assert list(bench.sink.recv_nowait().tdata) == running_sums(gain, packet)
            assert await host.get("fault") == 0 and bench.sink.empty()
        await host.set("interrupt_status", 1)
    assert bench.source.idle()


async def free_running_sums(bench: Bench) -> None:
    for gain in bench.items(2, 1 << 16):
        bench.set_argument(gain)
        await bench.reset()
        packets = [bench.items(count, MARKED_ITEM) for count in (50, 1, 1, 2, 31)]
        for packet in packets:
            await bench.source.send(AxiStreamFrame(packet))
        for packet in packets:
            assert list((await bench.sink.recv()).tdata) == running_sums(gain, packet)
        await bench.source.send(AxiStreamFrame([5, 6, 7, 8, MARKED_ITEM, 9]))
        await bench.stops_with_a_fault()


async def free_running_shades(bench: Bench) -> None:
    layout = bench.manifest["streams"][1]["layout"]
    shift = {field["name"]: 8 * field["offset"] for field in layout["fields"]}
    for bias in bench.items(2, 1 << 8):
        bench.set_argument(bias)
        await bench.reset()
        for count in (40, 1, 17):
            pixels, user = [bench.items(3, MARKED_PIXEL) for _ in range(count)], bench.items(count, 2)
            await bench.source.send(AxiStreamFrame([int.from_bytes(it, "little") for it in pixels], tuser=user))
            frame = await bench.sink.recv(compact=False)
            assert list(frame.tdata) == [r << shift["red"] | (g + b + bias) << shift["sum"] for r, g, b in pixels]
            assert list(frame.tuser) == [1 - bit for bit in user]
        await bench.source.send(AxiStreamFrame([MARKED_PIXEL]))
        await bench.stops_with_a_fault()


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def streams(dut: Any) -> None:
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
    manifest = json.loads(Path(os.environ["MANIFEST"]).read_text())
    bench = Bench(dut, manifest, np.random.default_rng(int(os.environ.get("SEED", "1"))))
    Clock(bench.clock, 10, "ns").start(start_high=False)
    free_running = {"running_sum": free_running_sums, "shade": free_running_shades}
    await (free_running[manifest["kernel"]] if manifest["free_running"] else launched_sums)(bench)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(__file__).stem)
