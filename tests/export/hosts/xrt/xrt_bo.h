// A buffer with a copy on the host: bytes cross only on `sync`.

#pragma once

#include "../pipe.h"

#include <memory>
#include <vector>

enum xclBOSyncDirection { XCL_BO_SYNC_BO_TO_DEVICE, XCL_BO_SYNC_BO_FROM_DEVICE };

namespace xrt {

class bo {
public:
    bo() = default;
    // Unlike XRT's, it is told its address.
    bo(uint64_t address, size_t bytes) : address_(address), host_(std::make_shared<std::vector<char>>(bytes)) {}

    explicit operator bool() const { return host_ != nullptr; }
    size_t size() const { return host_->size(); }
    uint64_t address() const { return address_; }
    template <typename Pointer> Pointer map() { return reinterpret_cast<Pointer>(host_->data()); }

    void sync(xclBOSyncDirection direction) {
        if (direction == XCL_BO_SYNC_BO_TO_DEVICE) store(address_, host_->data(), size());
        else load(address_, host_->data(), size());
    }

    // Where XRT puts its copy of a buffer that is in a bank which the kernel does not reach, or 0.
    uint64_t copy_address = 0;

private:
    uint64_t address_ = 0;
    std::shared_ptr<std::vector<char>> host_;
};

}
