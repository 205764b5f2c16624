"""A buffer behind a cache that is not coherent: bytes cross only on `flush` and `invalidate`.

As in PYNQ, an allocation is an array over mapped memory. Any array derived from it gets a device address from the
distance between the two in the host's memory, even if it is a copy that the device cannot reach.
"""

import numpy as np


def ask(*request):
    print(*request, flush=True)
    return [int(number) for number in input().split()]


class PynqBuffer(np.ndarray):
    def __array_finalize__(self, parent):
        self.device_address = getattr(parent, "device_address", None)
        if self.device_address is not None:
            self.device_address += self.ctypes.data - parent.ctypes.data

    def freebuffer(self):
        self.freed = True

    def flush(self):
        ask("store", self.device_address, *self.tobytes())

    def invalidate(self):
        self.flat = np.frombuffer(bytes(ask("load", self.device_address)), self.dtype)


def allocate(shape, dtype, device_address):
    """Unlike PYNQ's, it is told the address."""
    mapping = memoryview(bytearray(int(np.prod(shape)) * np.dtype(dtype).itemsize))
    array = PynqBuffer(shape, dtype, buffer=mapping)
    array.device_address, array.freed = device_address, False
    return array
