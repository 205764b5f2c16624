// The serial port and the cycle counter of a LiteX SoC.

#ifndef CONSOLE_H
#define CONSOLE_H

#include <stdbool.h>
#include <stdint.h>

void print(const char *text);

// Prints the line "label: number unit".
void print_figure(const char *label, uint64_t number, const char *unit);

// Unless `holds`, prints "FAIL: why" and stops.
void require(bool holds, const char *why);

// The cycles since reset.
uint64_t now(void);

#endif
