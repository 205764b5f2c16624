#include "launch.h"

#include "relax_litex.h"

static relax_device device;
static relax_session session;
static bool has_session;

// The C driver has its window from LiteX's headers.
void attach(uintptr_t base, uintptr_t window_base, uintptr_t window_bytes, bool in_session) {
    (void)window_base, (void)window_bytes;
    device = relax_mmio((void *)base);
    relax_session_open(&session, &device);
    has_session = in_session;
}

bool launch(const grid *grid, uint32_t colour, uint32_t columns, uint32_t rows) {
    const uint32_t points = grid->n * grid->n;
    const relax_range range = {.global = {columns, rows, 1}};
    const relax_arguments arguments = {
        .source = {(uintptr_t)grid->source, points},
        .u = {(uintptr_t)grid->u, points},
        .largest_change = {(uintptr_t)grid->largest_change, 1},
        .n = grid->n,
        .colour = colour,
        .omega = grid->omega,
    };
    if (has_session) return relax_session_run(&session, &range, &arguments) == RELAX_OK;
    return relax_run(&device, &range, &arguments) == RELAX_OK;
}

void enable_interrupt(bool enabled) { relax_enable_interrupt(&device, enabled); }

bool clear_interrupt(void) { return relax_clear_interrupt(&device); }
