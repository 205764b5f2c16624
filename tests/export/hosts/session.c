// Drives `saxpy` in a session, from a host whose cache is not coherent, and counts the writes to registers.

#include "pipe.h"

#define BASE UINT64_C(0x140000000)

// The page as the host sees it. Bytes cross only when the driver calls a hook.
static float page[1024];
static int writes, invalidations;

#define SAXPY_FLUSH(address, bytes) store(address, &page[(address - BASE) / 4], bytes)
#define SAXPY_INVALIDATE(address, bytes) (invalidations++, load(address, &page[(address - BASE) / 4], bytes))
#include "saxpy.h"

// The nine sizes, seven words of arguments, and the start.
enum { ALL = 17 };

static const saxpy_device device = {read_register, write_register, &writes};
static saxpy_session session;
static float *const x = page, *const y = &page[1022];

static saxpy_arguments with(float a) {
    const saxpy_arguments arguments = {a, {BASE, 2}, {BASE + 4088, 2}};
    return arguments;
}

// Checks the result of a launch, and gives the writes that it took.
static int run(uint32_t items, float a) {
    const saxpy_range range = {{items, 1, 1}, {0, 0, 0}};
    const saxpy_arguments arguments = with(a);
    x[0] = 1, x[1] = 2, y[0] = 10, y[1] = 20, writes = 0;
    assert(saxpy_session_run(&session, &range, &arguments) == SAXPY_OK);
    assert(y[0] == 10 + a && y[1] == (items == 2 ? 20 + 2 * a : 20));
    return writes;
}

int main(void) {
    const saxpy_range two = {{2, 1, 1}, {0, 0, 0}}, singly = {{2, 1, 1}, {1, 1, 1}}, crowded = {{2, 1, 1}, {300, 1, 1}};
    const saxpy_range three = {{3, 1, 1}, {0, 0, 0}};
    saxpy_arguments arguments = with(4);
    saxpy_session_open(&session, &device);
    assert(run(2, 3) == ALL && run(2, 3) == 1 && run(2, 4) == 2);
    // The global and the local size.
    assert(run(1, 4) == 3 && run(2, 4) == 3);

    y[0] = 100, invalidations = 0;
    assert(saxpy_session_poll(&session) == SAXPY_OK && y[0] == 100 && invalidations == 0);

    // A refusal leaves the session as it was, and so does a fault.
    arguments.a = 5, arguments.x = arguments.y, writes = 0;
    assert(saxpy_session_run(&session, &three, &arguments) == SAXPY_BAD_ARGUMENT);
    arguments = with(4);
    assert(saxpy_session_run(&session, &crowded, &arguments) == SAXPY_BAD_RANGE && writes == 0 && run(2, 4) == 1);
    assert(saxpy_session_run(&session, &three, &arguments) == SAXPY_FAULT && run(2, 4) == 3);
    assert(saxpy_session_start(&session, &singly, &arguments) == SAXPY_OK);
    assert(saxpy_session_start(&session, &three, &arguments) == SAXPY_BUSY);
    while (saxpy_session_poll(&session) == SAXPY_BUSY) {}
    assert(run(2, 4) == 3);
    arguments.x.length = 0;
    assert(saxpy_session_run(&session, &two, &arguments) == SAXPY_FAULT && run(2, 4) == 2);

    // It notices a reset, and a plain poll, which clears a length.
    puts("reset");
    answer();
    assert(run(2, 4) == ALL && run(2, 4) == 1);
    assert(saxpy_poll(&device) == SAXPY_OK && run(2, 4) == ALL);

    // A plain launch relies on nothing that an earlier one wrote, and nor does a session that was opened again.
    arguments = with(7), y[0] = 10;
    assert(saxpy_run(&device, &two, &arguments) == SAXPY_OK && y[0] == 17);
    saxpy_session_open(&session, &device);
    assert(run(2, 4) == ALL);
    return 0;
}
