"""Drives `mix` through its exported PYNQ driver. The other drivers only get to check their ranges."""

import copy
import pickle
import struct

import event_pynq
import fixed_group_pynq
import free_group_pynq
import mix_pynq
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from pynq.buffer import PynqBuffer, allocate, ask


def buffer(address, values, dtype):
    array = allocate(len(values), dtype, address)
    array[:] = values
    return array


writes = []
driver = mix_pynq.Driver({"writes": writes})
# A view of a view of a row, which starts at 0x3_FFFF_FFC8.
result = allocate((2, 80), "u4", 0x3_FFFF_FFC8 - 336)[1].view("i8")[2:37].reshape(5, 7)
good = {
    "global_size": (7, 5),
    "int_": -300,
    "in_": buffer(0x1_0000_0FFE, range(1, 40_000, 1000), "u2"),
    "taps": [2, 3, 60_000],
    "window": struct.pack("<B7xQ", 200, 5),
    "shift": -9,
    "negate": True,
    "table": buffer(0x2_0000_0004, [-70_000, 1, 2, 3], "i4"),
    "gain": 1.5,
    "gru00f6u00dfe": result,
}

for words, change in [
    ("32 bits", {"global_size": (1 << 31, 1 << 31, 4)}),
    ("1 to 256", {"local_size": (32, 32)}),
    ("shift", {"shift": 1 << 31}),
    ("int_", {"int_": 1 << 15}),
    ("taps", {"taps": [1, 2]}),
    ("window", {"window": struct.pack("<B7xQ", 200, 1 << 32)}),
    ("aligned", {"in_": buffer(0x1_0000_0FFF, range(40), "u2")}),
    ("40 address bits", {"in_": buffer(0xFF_FFFF_FFFE, range(40), "u2")}),
    ("overlap", {"in_": buffer(0x3_FFFF_FFC6, range(40), "u2")}),
    ("dtype", {"in_": buffer(0x1_0000_0FFE, range(40), "i2")}),
    ("contiguous", {"in_": good["in_"][::2]}),
    ("pynq.allocate", {"in_": np.zeros(40, "u2")}),
    ("4 to 4", {"table": good["table"][:3]}),
]:
    with pytest.raises(ValueError, match=words):
        driver.start(**good | change)

x, freed = good["in_"], buffer(0x1_0000_0FFE, range(40), "u2")
view_of_freed = freed[1:]
freed.freebuffer()
copies = [x.copy(), x.copy()[1:], copy.deepcopy(x), x * 2, (x * 2)[1:], -x, x[[0, 1]], x[x > 1], x.flatten()]
copies += [x.astype("u4").view("u2"), np.sort(x), x.cumsum(dtype="u2"), x[::2].ravel(), np.empty_like(x)]
# Without the driver's check each of these would launch on the address that it was given.
assert all(each.device_address is not None for each in copies)
views = [x[::-1], x.reshape(5, 8).T, np.broadcast_to(x[:1], 40, subok=True), as_strided(x, (41,), subok=True)]
strangers = [np.asarray(x).view(PynqBuffer), pickle.loads(pickle.dumps(x)), np.ma.array(x).copy(), list(x)]
for wrong in [*copies, *views, *strangers, freed, view_of_freed]:
    with pytest.raises(ValueError, match="in_ must be an array from pynq.allocate"):
        driver.start(**good | {"in_": wrong})

for module, size, group, words in [
    (fixed_group_pynq, (9, 6), None, "whole number"),
    (fixed_group_pynq, (8, 6), (2, 2), "fixes"),
    (free_group_pynq, 12, None, "give local_size"),
    (free_group_pynq, 12, 5, "whole number"),
]:
    with pytest.raises(ValueError, match=words):
        module.Driver({"writes": writes}).start(size, buffer(64, [0] * 48, "u1"), local_size=group)
assert not writes
assert "'wide' range" in str(event_pynq.FaultError(2))

with pytest.raises(mix_pynq.FaultError, match="kernels.rs:"):
    driver.run(**good | {"in_": good["in_"][:20]})

driver.enable_interrupt()
driver.start(**good)
with pytest.raises(RuntimeError, match="running"):
    driver.start(**good)
with pytest.raises(TimeoutError):
    driver.wait(timeout=-1)
driver.wait()
assert ask("interrupt") == [1] and driver.clear_interrupt() and ask("interrupt") == [0]
assert result.tobytes() == bytes(ask("load", result.device_address))
