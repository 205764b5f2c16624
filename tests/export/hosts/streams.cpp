// The headers of a design with streams, and of a free-running one.

#include "running_sum_xrt.hpp"
#include "shade.h"

int main() {
    uint32_t words[32] = {};
    const running_sum_range one = {{1, 1, 1}, {}}, two = {{2, 1, 1}, {}}, none = {{1, 0, 1}, {}};
    assert(running_sum_pack_range(&one, words));
    assert(!running_sum_pack_range(&two, words) && !running_sum_pack_range(&none, words));
    assert(std::strstr(shade_fault_text(2), "a marked pixel"));
}
