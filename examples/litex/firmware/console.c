#include "console.h"

#include <generated/csr.h>

static void put(char letter) {
    while (uart_txfull_read()) {}
    uart_rxtx_write(letter);
}

void print(const char *text) {
    for (; *text; text++) {
        if (*text == '\n') put('\r');
        put(*text);
    }
}

static void print_number(uint64_t number) {
    if (number >= 10) print_number(number / 10);
    put('0' + number % 10);
}

void print_figure(const char *label, uint64_t number, const char *unit) {
    print(label);
    print(": ");
    print_number(number);
    if (*unit) put(' ');
    print(unit);
    print("\n");
}

void require(bool holds, const char *why) {
    if (holds) return;
    print("FAIL: ");
    print(why);
    print("\n");
    for (;;) {}
}

uint64_t now(void) {
    timer0_uptime_latch_write(1);
    return timer0_uptime_cycles_read();
}
