// Clocks the SoC and prints its serial output, until the firmware's last line gives the exit status.
//
// Usage: Vsim MAX_CYCLES

#include "Vsim.h"

#include <cstdio>
#include <string>

int main(int, char **arguments) {
    const unsigned long long max_cycles = std::stoull(arguments[1]);
    Vsim soc;
    soc.serial_source_ready = 1;
    std::string line;
    for (unsigned long long cycle = 0; cycle < max_cycles; cycle++) {
        soc.clk = 0;
        soc.eval();
        soc.clk = 1;
        soc.eval();
        if (!soc.serial_source_valid || soc.serial_source_data == '\r') continue;
        if (soc.serial_source_data != '\n') {
            line += static_cast<char>(soc.serial_source_data);
            continue;
        }
        std::puts(line.c_str());
        std::fflush(stdout);
        if (line == "PASS") return 0;
        if (line.rfind("FAIL", 0) == 0) return 1;
        line.clear();
    }
    std::printf("FAIL: the firmware has not ended after %llu cycles\n", max_cycles);
    return 1;
}
