// Requests to the simulated board, for hosts in C and C++.

#ifndef PIPE_H
#define PIPE_H

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

static inline uint32_t answer(void) {
    uint32_t word = 0;
    fflush(stdout);
    assert(scanf("%" SCNu32, &word) == 1);
    return word;
}

static inline uint32_t read_register(void *writes, uint32_t offset) {
    (void)writes;
    printf("read %" PRIu32 "\n", offset);
    return answer();
}

// Counts itself in the int at `writes`.
static inline void write_register(void *writes, uint32_t offset, uint32_t word) {
    ++*(int *)writes;
    printf("write %" PRIu32 " %" PRIu32 "\n", offset, word);
    answer();
}

static inline void store(uint64_t address, const void *from, uint64_t bytes) {
    printf("store %" PRIu64, address);
    for (uint64_t at = 0; at < bytes; at++) printf(" %d", ((const unsigned char *)from)[at]);
    puts("");
    answer();
}

static inline void load(uint64_t address, void *to, uint64_t bytes) {
    printf("load %" PRIu64 "\n", address);
    for (uint64_t at = 0; at < bytes; at++) ((unsigned char *)to)[at] = (unsigned char)answer();
}

#endif
