// Drives `saxpy` from a host whose cache is not coherent, and whose master reaches one page.

#include "pipe.h"

#define BASE UINT64_C(0x140000000)

// The page as the host sees it. Bytes cross only when the driver calls a hook.
static float page[1024];
static int flushes, invalidations;

#define SAXPY_WINDOW_BASE BASE
#define SAXPY_WINDOW_BYTES sizeof page
#define SAXPY_FLUSH(address, bytes) (flushes++, store(address, &page[(address - BASE) / 4], bytes))
#define SAXPY_INVALIDATE(address, bytes) (invalidations++, load(address, &page[(address - BASE) / 4], bytes))
#include "saxpy.h"

int main(void) {
    int writes = 0;
    const saxpy_device device = {read_register, write_register, &writes};
    const saxpy_range range = {{2, 1, 1}, {0, 0, 0}}, too_long = {{3, 1, 1}, {0, 0, 0}}, none = {{0, 1, 1}, {0, 0, 0}};
    const saxpy_arguments good = {3, {BASE, 2}, {BASE + 4088, 2}}, empty = {3, {0, 0}, {8, 0}};
    const saxpy_buffer outside[] = {{BASE - 4, 2}, {BASE + 4092, 2}, {BASE + 4096, 1}, {0x40000000, 2}, {BASE, 1025}};
    float *x = page, *y = &page[1022];

    for (int i = 0; i < 5; i++) {
        const saxpy_arguments read = {3, outside[i], empty.y}, written = {3, empty.x, outside[i]};
        assert(saxpy_run(&device, &range, &read) == SAXPY_BAD_ARGUMENT);
        assert(saxpy_run(&device, &range, &written) == SAXPY_BAD_ARGUMENT);
    }
    assert(writes == 0 && saxpy_run(&device, &none, &empty) == SAXPY_OK && flushes + invalidations == 0);

    x[0] = 1, x[1] = 2, y[0] = 10, y[1] = 20;
    assert(saxpy_run(&device, &range, &good) == SAXPY_OK && y[0] == 13 && y[1] == 26);
    assert(flushes == 2 && invalidations == 1);

    y[0] = 100;
    assert(saxpy_poll(&device) == SAXPY_OK && y[0] == 100);
    assert(saxpy_start(&device, &range, &good) == SAXPY_OK);
    while (saxpy_poll(&device) == SAXPY_BUSY) {}
    assert(y[0] == 103 && y[1] == 32);

    assert(saxpy_run(&device, &too_long, &good) == SAXPY_FAULT && invalidations == 3);
    return 0;
}
