"""Drives an exported design with cocotbext-axi, knowing only its manifest: python3 bus_models.py DIR/KERNEL.json"""

import json
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam, AxiResp
from cocotbext.axi.sparse_memory import SparseMemory
from references import LAUNCHES, Launch

PAGE = 4096
# Bytes on each side of a buffer, which no launch may change.
GUARD = 128


def pauses(random: np.random.Generator) -> Iterator[bool]:
    """Mostly short pauses, and a few long ones."""
    while True:
        yield from [False] * int(random.integers(1, 8))
        yield from [True] * int(random.choice([1, 1, 1, 2, 2, 3, 3, 20]))


class Host:
    def __init__(self, dut: Any, manifest: dict[str, Any], random: np.random.Generator) -> None:
        self.manifest, self.random = manifest, random
        self.offsets = {register["name"]: register["offset"] for register in manifest["registers"]}
        self.bits = {name: 1 << position for name, position in manifest["control_bits"].items()}
        self.buffers = [argument for argument in manifest["arguments"] if argument["kind"] == "buffer"]
        self.clock, self.reset_pin, self.interrupt = (
            dut[manifest[pin]["port"]] for pin in ("clock", "reset", "interrupt")
        )
        assert {port["name"]: len(dut[port["name"]]) for port in manifest["ports"]} == {
            port["name"]: port["bits"] for port in manifest["ports"]
        }
        self.memory = SparseMemory(1 << 62)
        self.masters = [bus["name"] for bus in manifest["interfaces"] if bus["protocol"] == "axi4"]
        self.write_offers = [dut[f"{name}_awvalid"] for name in self.masters]
        self.addresses: dict[str, int] = {}
        self.images: dict[str, bytes] = {}

        [slave] = [bus["name"] for bus in manifest["interfaces"] if bus["protocol"] == "axi4-lite"]
        timing = (self.clock, self.reset_pin, bool(manifest["reset"]["active_level"]))
        self.control = AxiLiteMaster(AxiLiteBus.from_prefix(dut, slave), *timing)
        rams = [AxiRam(AxiBus.from_prefix(dut, name), *timing, mem=self.memory) for name in self.masters]
        for model in [self.control, *rams]:
            write, read = model.write_if, model.read_if
            for channel in (write.aw_channel, write.w_channel, write.b_channel, read.ar_channel, read.r_channel):
                channel.set_pause_generator(pauses(random))

    async def reset(self, cycles: int) -> None:
        self.reset_pin.value = self.manifest["reset"]["active_level"]
        await ClockCycles(self.clock, cycles)
        self.reset_pin.value = 1 - self.manifest["reset"]["active_level"]
        await ClockCycles(self.clock, 2)

    async def write(self, offset: int, data: bytes) -> None:
        assert (await self.control.write(offset, data)).resp == AxiResp.OKAY

    async def set(self, register: str, word: int) -> None:
        await self.write(self.offsets[register], word.to_bytes(4, "little"))

    async def get(self, register: str) -> int:
        return int(await self.control.read_dword(self.offsets[register]))

    def place(self, launch: Launch, boundary: int) -> None:
        """Lays each buffer across a multiple of `boundary` above 4 GiB, aligned only to its element."""
        for index, buffer in enumerate(self.buffers):
            line = ((2 * index + 1) << 32) + boundary
            before = int(self.random.integers(1, len(launch.arguments[buffer["name"]]) - 1)) | 1
            self.addresses[buffer["name"]] = line - before * buffer["layout"]["bytes"]

    async def start(self, launch: Launch) -> None:
        group = self.manifest["launch"]["group"] or [32, 1, 1]
        for d, size in enumerate(launch.global_size):
            await self.set(f"global_size_{d}", size)
            await self.set(f"local_size_{d}", group[d])
            await self.set(f"num_groups_{d}", -(-size // group[d]))
        for argument in self.manifest["arguments"]:
            name, scalar = argument["name"], argument["scalar"]
            data = np.asarray(launch.arguments[name], f"<{scalar[0]}{int(scalar[1:]) // 8}").tobytes()
            if argument["kind"] == "buffer":
                self.images[name] = self.random.bytes(GUARD) + data + self.random.bytes(GUARD)
                self.memory.write(self.addresses[name] - GUARD, self.images[name])
                await self.set(argument["length_register"], len(data) // argument["layout"]["bytes"])
                data = self.addresses[name].to_bytes(8, "little")
            await self.write(argument["offset"], data)
        await self.set("control", self.bits["start"])

    def check_memory(self, launch: Launch) -> None:
        for name, image in self.images.items():
            data = launch.results[name].tobytes() if name in launch.results else image[GUARD:-GUARD]
            assert self.memory.read(self.addresses[name] - GUARD, len(image)) == image[:GUARD] + data + image[-GUARD:]

    async def run_with_interrupt(self, launch: Launch) -> None:
        await self.set("global_interrupt_enable", 1)
        await self.set("interrupt_enable", 1)
        await self.start(launch)
        assert self.interrupt.value == 0
        await RisingEdge(self.interrupt)
        self.check_memory(launch)
        assert await self.get("control") == self.bits["done"] | self.bits["idle"] | self.bits["ready"]
        assert await self.get("control") == self.bits["idle"]
        assert (await self.get("fault"), await self.get("interrupt_status"), self.interrupt.value) == (0, 1, 1)
        await self.set("interrupt_status", 1)
        assert (await self.get("interrupt_status"), self.interrupt.value) == (0, 0)

    async def run_with_polling(self, launch: Launch) -> None:
        await self.set("interrupt_enable", 0)
        await self.start(launch)
        while not await self.get("control") & self.bits["done"]:
            await ClockCycles(self.clock, 20)
        self.check_memory(launch)
        assert (await self.get("fault"), self.interrupt.value) == (0, 0)

    async def reset_in_mid_run(self, launch: Launch) -> None:
        """Strikes for one cycle, while a write is on its way."""
        await self.start(launch)
        await RisingEdge(self.write_offers[0])
        await ClockCycles(self.clock, int(self.random.integers(1, 6)))
        await self.reset(1)
        assert (await self.get("control"), await self.get("fault"), self.interrupt.value) == (self.bits["idle"], 0, 0)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def launches(dut: Any) -> None:
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
    manifest = json.loads(Path(os.environ["MANIFEST"]).read_text())
    assert manifest["format_version"] == 1
    random = np.random.default_rng(int(os.environ.get("SEED", "1")))
    first, second, aborted, last = (LAUNCHES[manifest["kernel"]](random) for _ in range(4))
    host = Host(dut, manifest, random)
    Clock(host.clock, 10, "ns").start(start_high=False)
    await host.reset(3)

    host.place(first, PAGE * int(random.integers(1, 1000)))
    await host.run_with_interrupt(first)
    # The same addresses with other data, which nothing in a cache may outlive.
    await host.run_with_polling(second)
    host.place(last, 1 << 32)
    await host.reset_in_mid_run(aborted)
    await host.run_with_interrupt(last)


def main(path: Path, module: str) -> None:
    """Runs the one test of `module` on the design whose manifest is at `path`."""
    manifest, runner = json.loads(path.read_text()), get_runner("icarus")
    top, folder = manifest["name"], path.with_suffix(".build")
    runner.build(
        sources=[path.parent / manifest["verilog"]], hdl_toplevel=top, build_dir=folder, timescale=("1ns", "1ns")
    )
    results = runner.test(module, top, build_dir=folder, extra_env={"MANIFEST": str(path)})
    # The simulator's own exit code says nothing of the tests.
    sys.exit(get_results(results) != (1, 0))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(__file__).stem)
