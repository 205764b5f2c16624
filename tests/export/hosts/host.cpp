// Drives `mix` through its exported XRT header. The other headers only get to compile.

#include "event_xrt.hpp"
#include "fixed_group_xrt.hpp"
#include "mix_xrt.hpp"

template <typename Error>
static bool throws(mix_xrt::driver &driver, const mix_range &range, const mix_xrt::arguments &given, const char *words) {
    try {
        driver.run(range, given);
    } catch (const Error &error) {
        return std::strstr(error.what(), words) != nullptr;
    }
    return false;
}

int main() {
    mix_xrt::driver driver(xrt::device(), xrt::uuid{"mix_kernel.xml"});
    assert(driver.group_id() == 10);
    xrt::bo input(0x100000ffe, 80), table(0x200000004, 16), result(0x3ffffffc8, 280);
    for (int i = 0; i < 40; i++) input.map<uint16_t *>()[i] = static_cast<uint16_t>(1000 * i + 1);
    for (int i = 0; i < 4; i++) table.map<int32_t *>()[i] = i == 0 ? -70000 : i;
    const mix_range range = {{7, 5, 1}, {}};
    const mix_xrt::arguments good = {
        -300, input, {2, 3, 60000}, {200, 0, 0, 0, 0, 0, 0, 0, 5}, -9, true, table, 1.5f, result,
    };
    const auto with_input = [&](const xrt::bo &buffer) {
        mix_xrt::arguments changed = good;
        changed.in_ = buffer;
        return changed;
    };

    using refusal = std::invalid_argument;
    assert(throws<refusal>(driver, {{32, 32, 1}, {32, 32, 1}}, good, "range"));
    assert(throws<refusal>(driver, range, with_input(xrt::bo(0x100000ffe, 79)), "in_ must hold whole elements"));
    assert(throws<refusal>(driver, range, with_input(xrt::bo(0x3ffffffc6, 80)), "overlaps"));
    assert(xrt::register_writes == 0);

    assert(throws<mix_xrt::fault>(driver, range, with_input(xrt::bo(0x100000ffe, 40)), "kernels.rs:"));
    assert(throws<mix_xrt::fault>(driver, range, with_input(xrt::bo()), "kernels.rs:"));

    mix_xrt::arguments elsewhere = good;
    elsewhere.gru00f6u00dfe.copy_address = 0x500000000;
    assert(throws<std::runtime_error>(driver, {{0, 1, 1}, {}}, elsewhere, "on a copy"));

    driver.run(range, good);
    int64_t on_device[35];
    load(result.address(), on_device, sizeof on_device);
    assert(std::memcmp(result.map<void *>(), on_device, sizeof on_device) == 0);
}
