// Drives `mix` through its exported header. The other headers only get to check their ranges.

#include "event.h"
#include "fixed_group.h"
#include "free_group.h"
#include "mix.h"
#include "pipe.h"

#include <string.h>

static bool interrupt(void) {
    puts("interrupt");
    return answer();
}

// Plain memory stands in for the registers of an idle device.
static uint32_t page[1024];

static void *idle(void) {
    page[0] = 4;
    return page;
}

static void check_groups(void) {
    fixed_group_device fixed = fixed_group_mmio(idle());
    fixed_group_arguments fixed_ids = {{64, 48}};
    fixed_group_range partial = {{9, 6, 1}, {0, 0, 0}}, other = {{8, 6, 1}, {2, 2, 1}}, whole = {{8, 6, 1}, {0, 0, 0}};
    assert(fixed_group_start(&fixed, &partial, &fixed_ids) == FIXED_GROUP_BAD_RANGE);
    assert(fixed_group_start(&fixed, &other, &fixed_ids) == FIXED_GROUP_BAD_RANGE);
    assert(fixed_group_start(&fixed, &whole, &fixed_ids) == FIXED_GROUP_OK);
    const uint32_t sizes[9] = {8, 6, 1, 4, 2, 1, 2, 3, 1};
    assert(page[0] == 1 && memcmp(&page[6], sizes, sizeof sizes) == 0);

    free_group_device chosen = free_group_mmio(idle());
    free_group_arguments ids = {{64, 12}};
    free_group_range unchosen = {{12, 1, 1}, {0, 0, 0}}, uneven = {{12, 1, 1}, {5, 1, 1}}, even = {{12, 1, 1}, {6, 1, 1}};
    assert(free_group_start(&chosen, &unchosen, &ids) == FREE_GROUP_BAD_RANGE);
    assert(free_group_start(&chosen, &uneven, &ids) == FREE_GROUP_BAD_RANGE);
    assert(free_group_start(&chosen, &even, &ids) == FREE_GROUP_OK);
}

#define REFUSED(change) \
    wrong = good, wrong.change; \
    assert(mix_start(&device, &range, &wrong) == MIX_BAD_ARGUMENT)

int main(void) {
    int writes = 0;
    const mix_device device = {read_register, write_register, &writes};
    const mix_range range = {{7, 5, 1}, {0, 0, 0}};
    const mix_arguments good = {
        -300, {0x100000ffe, 40}, {2, 3, 60000}, {200, 0, 0, 0, 0, 0, 0, 0, 5}, -9, true, {0x200000004, 4}, 1.5f,
        {0x3ffffffc8, 35},
    };
    mix_arguments wrong;
    check_groups();

    const mix_range huge = {{1u << 31, 1u << 31, 4}, {0, 0, 0}}, crowded = {{32, 32, 1}, {32, 32, 1}};
    assert(mix_start(&device, &huge, &good) == MIX_BAD_RANGE && mix_start(&device, &crowded, &good) == MIX_BAD_RANGE);
    REFUSED(shift = INT64_C(1) << 31);
    REFUSED(window[12] = 1);
    REFUSED(in_.address = 0x100000fff);
    REFUSED(in_.address = 0xfffffffffe);
    REFUSED(in_.address = 0x3ffffffc6);
    REFUSED(table.length = 3);
    assert(writes == 0);

    wrong = good, wrong.in_.length = 20;
    assert(mix_run(&device, &range, &wrong) == MIX_FAULT && !interrupt());
    assert(strstr(mix_fault_text(mix_fault(&device)), "kernels.rs:"));

    mix_enable_interrupt(&device, true);
    assert(mix_start(&device, &range, &good) == MIX_OK);
    assert(mix_start(&device, &range, &good) == MIX_BUSY && mix_poll(&device) == MIX_BUSY);
    while (!interrupt()) {}
    assert(mix_poll(&device) == MIX_OK && mix_clear_interrupt(&device));
    assert(!mix_clear_interrupt(&device) && !interrupt());
    return 0;
}
