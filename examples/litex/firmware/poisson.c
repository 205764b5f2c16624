#include "poisson.h"

#include "console.h"

#define PI 3.14159265f
// The solver ends once no point changes by more than this.
#define TOLERANCE 1e-5f
#define MOST_SWEEPS 10000
#define PAGE_BYTES 4096

typedef union {
    float value;
    uint32_t bits;
} float_bits;

static float spacing(const grid *grid) { return 1.0f / (float)(grid->n - 1); }

// The solution is the product of this along x and along y. Its second derivative is -8.
static float bump(const grid *grid, uint32_t i) {
    const float x = (float)i * spacing(grid);
    return 4.0f * x * (1.0f - x);
}

grid grid_at(uintptr_t address, uint32_t n) {
    // The arrays lie in consecutive pages, as they do on sopencl's DRAM model, so that they meet in the same banks.
    const uintptr_t stride = (4 * n * n + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    grid grid = {(float *)address, (float *)(address + stride), (uint32_t *)(address + 2 * stride), n, 0};
    const float h = spacing(&grid);
    grid.omega = 2.0f / (1.0f + PI * h);
    for (uint32_t at = 0; at < n * n; at++)
        grid.source[at] = 8.0f * h * h * (bump(&grid, at % n) + bump(&grid, at / n));
    return grid;
}

void clear(const grid *grid) {
    for (uint32_t at = 0; at < grid->n * grid->n; at++) grid->u[at] = 0;
}

uint32_t solve(const grid *grid, half_sweep *relax) {
    for (uint32_t sweeps = 1;; sweeps++) {
        *grid->largest_change = 0;
        relax(grid, 0);
        relax(grid, 1);
        if ((float_bits){.bits = *grid->largest_change}.value < TOLERANCE) return sweeps;
        require(sweeps < MOST_SWEEPS, "the solver does not converge");
    }
}

void relax_on_processor(const grid *grid, uint32_t colour) {
    const uint32_t n = grid->n;
    const float *source = grid->source, omega = grid->omega;
    float *u = grid->u;
    uint32_t largest = *grid->largest_change;
    for (uint32_t y = 1; y < n - 1; y++) {
        for (uint32_t at = y * n + 1 + (y + colour) % 2; at < y * n + n - 1; at += 2) {
            const float change = omega * (0.25f * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + source[at]) - u[at]);
            const uint32_t size = (float_bits){.value = __builtin_fabsf(change)}.bits;
            u[at] += change;
            if (size > largest) largest = size;
        }
    }
    *grid->largest_change = largest;
}

float largest_error(const grid *grid) {
    float largest = 0;
    for (uint32_t at = 0; at < grid->n * grid->n; at++) {
        const float error = __builtin_fabsf(grid->u[at] - bump(grid, at % grid->n) * bump(grid, at / grid->n));
        // A NaN is the largest error of all.
        if (error > largest || error != error) largest = error;
    }
    return largest;
}
