// Launches the kernel through an exported driver. launch.c does so in C, and launch.rs in Rust.

#ifndef LAUNCH_H
#define LAUNCH_H

#include "poisson.h"

#include <stdbool.h>

// Takes the accelerator whose registers are at `base`. In a session, a launch writes only those that have changed.
void attach(uintptr_t base, uintptr_t window_base, uintptr_t window_bytes, bool in_session);

// Launches `columns` by `rows` work-items, waits, and tells whether they succeeded.
bool launch(const grid *grid, uint32_t colour, uint32_t columns, uint32_t rows);

void enable_interrupt(bool enabled);

// Tells whether one was pending.
bool clear_interrupt(void);

#endif
