// Poisson's equation on the unit square, with zero on its edge, by red-black over-relaxation.
//
// The source is chosen so that the solution is 16 x (1 - x) y (1 - y), for which the five-point stencil is exact.

#ifndef POISSON_H
#define POISSON_H

#include <stdint.h>

// launch.rs has the same struct.
typedef struct {
    // Each has n * n points.
    float *source, *u;
    // The bits of the largest change in the current sweep.
    uint32_t *largest_change;
    uint32_t n;
    float omega;
} grid;

// Updates the inner points of one colour, 0 or 1.
typedef void half_sweep(const grid *grid, uint32_t colour);

// Lays a grid out in the memory from `address`, and fills in its source.
grid grid_at(uintptr_t address, uint32_t n);

// Sets u to zero.
void clear(const grid *grid);

// Sweeps until no point changes by much, and gives the number of sweeps.
uint32_t solve(const grid *grid, half_sweep *relax);

// What the kernel does, in C.
void relax_on_processor(const grid *grid, uint32_t colour);

// How far u is from the analytic solution.
float largest_error(const grid *grid);

#endif
