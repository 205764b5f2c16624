// Solves the same problem on the processor alone and with the accelerator, checks both, and prints what they took.

#include "console.h"
#include "launch.h"
#include "poisson.h"

#include <generated/csr.h>
#include <generated/mem.h>
#include <irq.h>

// What the solver's tolerance leaves of the error, with a margin.
#define ALLOWED_ERROR 2e-4f
// On a board the firmware itself lies at the start of main_ram.
#define FREE_MAIN_RAM (MAIN_RAM_BASE + (1 << 20))
#define TIMED_LAUNCHES 16

static volatile uint32_t interrupts;

// crt0.S calls this on every trap.
void isr(void) {
    require((int32_t)csrr(mcause) < 0, "the processor took an exception");
    interrupts += clear_interrupt();
}

static void attach_accelerator(bool in_session) {
    attach(RELAX_CONTROL_BASE, RELAX_WINDOW_BASE, RELAX_WINDOW_BYTES, in_session);
}

static void relax_on_accelerator(const grid *grid, uint32_t colour) {
    require(launch(grid, colour, grid->n / 2 - 1, grid->n - 2), "a launch was refused, or faulted");
}

// Gives the sweeps.
static uint32_t time_solve(const char *label, const grid *grid, half_sweep *relax) {
    clear(grid);
    const uint64_t start = now();
    const uint32_t sweeps = solve(grid, relax);
    print_figure(label, now() - start, "cycles");
    return sweeps;
}

// The mean over launches of one work-item, each with the other colour than the last.
static void time_launch(const char *label, const grid *grid, bool in_session) {
    attach_accelerator(in_session);
    bool succeeded = launch(grid, 1, 1, 1);
    const uint64_t start = now();
    for (uint32_t i = 0; i < TIMED_LAUNCHES; i++) succeeded &= launch(grid, i % 2, 1, 1);
    print_figure(label, (now() - start) / TIMED_LAUNCHES, "cycles");
    require(succeeded, "a launch of one point failed");
}

// The stopwatch needs the interrupt, whose handler costs cycles, so this is a solve of its own.
static void time_accelerator(const grid *grid) {
    clear(grid);
    enable_interrupt(true);
    irq_setmask(1 << RELAX_INTERRUPT);
    irq_setie(1);
    const uint32_t sweeps = solve(grid, relax_on_accelerator);
    irq_setie(0);
    enable_interrupt(false);
    require(interrupts == 2 * sweeps, "not every launch raised one interrupt");
    print_figure("the accelerator is busy", stopwatch_cycles_read(), "cycles");
}

int main(void) {
    // The processor works in cached memory, and the accelerator in its window.
    const grid cached = grid_at(FREE_MAIN_RAM, SIZE), shared = grid_at(RELAX_WINDOW_BASE, SIZE);
    print_figure("points on a side", SIZE, "");
    const uint32_t sweeps = time_solve("on the processor alone", &cached, relax_on_processor);

    attach_accelerator(true);
    require(!launch(&cached, 0, 1, 1), "the driver took buffers outside its window");
    require(time_solve("with the accelerator", &shared, relax_on_accelerator) == sweeps, "the sweeps differ");
    for (uint32_t at = 0; at < SIZE * SIZE; at++) require(shared.u[at] == cached.u[at], "the two solutions differ");
    const float error = largest_error(&shared);
    require(error < ALLOWED_ERROR, "the solution is not the analytic one");
    print_figure("sweeps", sweeps, "");
    print_figure("largest error", (uint32_t)(error * 1e6f + 0.5f), "millionths");

    time_accelerator(&shared);
    time_launch("a launch of one point", &shared, false);
    time_launch("the same in a session", &shared, true);
    print("PASS\n");
    return 0;
}
