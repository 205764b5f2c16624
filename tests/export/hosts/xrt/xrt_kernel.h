// A kernel that knows its arguments from its XML alone. As in XRT, a run writes every register from 0x10 up, is
// complete whatever the fault register says, and a register can be read only under exclusive access.

#pragma once

#include "xrt_bo.h"
#include "xrt_device.h"

#include <cstring>
#include <fstream>
#include <stdexcept>

enum ert_cmd_state { ERT_CMD_STATE_COMPLETED = 4 };

namespace xrt {

inline int register_writes = 0;

struct kernel {
    enum class cu_access_mode { exclusive, shared };

    struct argument {
        size_t offset, bytes;
        bool is_buffer;
    };

    kernel(const device &, const uuid &xclbin, const std::string &name, cu_access_mode access) : mode(access) {
        std::ifstream xml(xclbin.xml);
        for (std::string line; std::getline(xml, line);) {
            const auto has = [&](const std::string &text) { return line.find(text) != line.npos; };
            const auto number = [&](const std::string &key) {
                return std::stoul(line.substr(line.find(" " + key + "=") + key.size() + 3), nullptr, 0);
            };
            assert(!has("<kernel ") || has("name=\"" + name + "\""));
            if (!has("<arg ")) continue;
            assert(number("id") == arguments.size());
            arguments.push_back({number("offset"), number("size"), number("addressQualifier") == 1});
        }
    }

    // Here the bank of an argument is its index.
    int group_id(int index) const { return arguments.at(index).is_buffer ? index : -1; }

    [[deprecated]] uint32_t read_register(uint32_t offset) const {
        if (mode != cu_access_mode::exclusive) throw std::runtime_error("shared access");
        return ::read_register(nullptr, offset);
    }

    cu_access_mode mode;
    std::vector<argument> arguments;
};

class run {
public:
    explicit run(const kernel &of) : arguments_(of.arguments), is_set_(of.arguments.size()) {}

    void set_arg(int index, const void *value, size_t bytes) {
        const kernel::argument argument = arguments_.at(index);
        assert(bytes == argument.bytes);
        words_.resize(std::max(words_.size(), (argument.offset + bytes) / 4));
        std::memcpy(&words_[argument.offset / 4], value, bytes);
        is_set_[index] = true;
    }

    void set_arg(int index, const bo &buffer) {
        const uint64_t address = buffer.copy_address ? buffer.copy_address : buffer.address();
        assert(buffer && arguments_.at(index).is_buffer);
        set_arg(index, &address, sizeof address);
    }

    void start() {
        for (const bool is_set : is_set_) assert(is_set);
        for (uint32_t word = 4; word < words_.size(); word++) write_register(&register_writes, 4 * word, words_[word]);
        write_register(&register_writes, 0, 1);
    }

    ert_cmd_state wait() const {
        while ((read_register(nullptr, 0) & 2) == 0) {}
        return ERT_CMD_STATE_COMPLETED;
    }

private:
    std::vector<kernel::argument> arguments_;
    std::vector<bool> is_set_;
    std::vector<uint32_t> words_;
};

}
