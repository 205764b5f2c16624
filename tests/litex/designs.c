// The firmware of designs.py.

#include "console.h"
#include "drain_litex.h"
#include "event.h"
#include "feed_litex.h"
#include "guard_litex.h"
#include "increment_litex.h"

#include <generated/csr.h>
#include <irq.h>

#define BEATS 100

void isr(void) { require(false, "the processor took an exception"); }

// The buffers are dirty in the L2 beforehand, and what it holds of `y` is stale afterwards.
static void check_increment(uint32_t *x, uint32_t *y, uint32_t length, uint32_t seed) {
    const increment_device device = increment_mmio((void *)INCREMENT_CONTROL_BASE);
    const increment_range range = {.global = {length, 1, 1}};
    const increment_arguments arguments = {{(uintptr_t)x, length}, {(uintptr_t)y, length}};
    for (uint32_t i = 0; i < length; i++) x[i] = seed + i, y[i] = 0;
    require(increment_start(&device, &range, &arguments) == INCREMENT_OK, "increment did not start");
    // A prefetch could do the same.
    (void)*(volatile uint32_t *)&y[length - 1];
    increment_status status;
    do status = increment_poll(&device);
    while (status == INCREMENT_BUSY);
    require(status == INCREMENT_OK, "increment faulted");
    for (uint32_t i = length; i-- > 0;) require(y[i] == seed + i + 1, "a cached buffer is stale");
}

static void check_cached_buffers(void) {
    uint32_t *const ram = (uint32_t *)MAIN_RAM_BASE;
    const uint32_t cache_words = CONFIG_L2_SIZE / 4;
    // The buffers lie apart, then in the same lines of the L2, then off a line's start, and then exceed the L2.
    check_increment(ram, ram + 64, 16, 100);
    check_increment(ram, ram + cache_words, 64, 200);
    check_increment(ram + 3, ram + 512, 8, 300);
    check_increment(ram, ram + 2 * cache_words, cache_words + 64, 400);

    const increment_device device = increment_mmio((void *)INCREMENT_CONTROL_BASE);
    const increment_range range = {.global = {8, 1, 1}};
    increment_arguments arguments = {{MAIN_RAM_BASE, 8}, {MAIN_RAM_BASE + 64, 8}};
    uint64_t start = now();
    require(increment_run(&device, &range, &arguments) == INCREMENT_OK, "increment failed");
    print_figure("a launch on a cached line", now() - start, "cycles");
    // As LiteX's flush_l2_cache, which needs its libraries.
    start = now();
    for (uint32_t i = 0; i < 2 * cache_words; i++) (void)((volatile uint32_t *)ram)[i];
    print_figure("a flush of the whole L2", now() - start, "cycles");

    arguments.y.address = SRAM_BASE;
    require(increment_run(&device, &range, &arguments) == INCREMENT_BAD_ARGUMENT, "a buffer on the stack is taken");
}

static void start_feed(void) {
    const feed_device feed = feed_mmio((void *)FEED_CONTROL_BASE);
    const feed_range one = {.global = {1, 1, 1}};
    const feed_arguments arguments = {{ON_CHIP_RAM_BASE, BEATS}};
    require(feed_start(&feed, &one, &arguments) == FEED_OK, "feed did not start");
}

static void check_chain(uint16_t lambda) {
    uint16_t *const x = (uint16_t *)ON_CHIP_RAM_BASE;
    uint32_t *const y = (uint32_t *)(UNCACHED_RAM_BASE + UNCACHED_RAM_SIZE) - BEATS;
    for (uint32_t i = 0; i < BEATS; i++) x[i] = 7 * i, y[i] = 0;
    middle_arg_lambda_write(lambda);
    middle_restart_write(1);

    const drain_device drain = drain_mmio((void *)DRAIN_CONTROL_BASE);
    const drain_range one = {.global = {1, 1, 1}};
    const drain_arguments arguments = {{(uintptr_t)y, BEATS}};
    drain_enable_interrupt(&drain, true);
    irq_setmask(1 << DRAIN_INTERRUPT | 1 << FEED_INTERRUPT);
    require(drain_start(&drain, &one, &arguments) == DRAIN_OK && irq_pending() == 0, "drain did not start");
    start_feed();
    while (irq_pending() != 1 << DRAIN_INTERRUPT) {}
    require(drain_poll(&drain) == DRAIN_OK && drain_clear_interrupt(&drain), "drain faulted");
    for (uint32_t i = 0; i < BEATS; i++)
        require(y[i] == (((7 * i + lambda) ^ 0x0f00) | (i == BEATS - 1) << 16 | (i % 3 == 0) << 17), "a beat is wrong");
}

static void check_fault(void) {
    require(middle_fault_read() == 0, "the free-running design has stopped");
    *(uint16_t *)ON_CHIP_RAM_BASE = UINT16_MAX;
    start_feed();
    while (middle_fault_read() == 0) {}
    print(event_fault_text(middle_fault_read()));
    print("\n");
}

static void check_without_buffers(void) {
    const guard_device device = guard_mmio((void *)GUARD_CONTROL_BASE);
    const guard_range range = {.global = {5, 1, 1}};
    require(guard_run(&device, &range, &(guard_arguments){5}) == GUARD_OK, "a true assertion failed");
    require(guard_run(&device, &range, &(guard_arguments){4}) == GUARD_FAULT, "a false assertion held");
}

int main(void) {
    check_without_buffers();
    check_cached_buffers();
    check_chain(5);
    check_chain(1000);
    check_fault();
    print("PASS\n");
    return 0;
}
